"""Every test here is of a local install."""

import pytest

from harness.receiver import Receiver, opt_in


@pytest.fixture(autouse=True)
def local_mode(stack):
    stack.use_local_mode()


@pytest.fixture
def receiver(stack, local_mode):
    """An endpoint that the install has opted in to."""
    endpoint = Receiver(stack)
    opt_in(stack, endpoint.url)
    return endpoint
