"""Fixtures that every system test shares."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import Stack  # noqa: E402 (it has to follow the line above)


@pytest.fixture
def stack():
    """A private root, home and settings. No server runs until the test starts one."""
    with Stack() as private:
        yield private
