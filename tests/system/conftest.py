"""Fixtures that every system test shares."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import Stack  # noqa: E402 (it has to follow the line above)


def pytest_collection_modifyitems(items):
    """A test that waits very long starts first, so that the others run in the meantime."""
    items.sort(key=lambda item: not any(mark.kwargs.get("start_first")
                                        for mark in item.iter_markers("slow")))


@pytest.fixture
def stack():
    """A private root, home and settings. No server runs until the test starts one."""
    with Stack() as private:
        yield private
