"""Real processes for system tests, private to one test and on loopback. See tests/README.md."""

from .batches import EVENTS_PATH, VIEW_OPENED, batch, event, new_id, parse_line
from .bursts import burst
from .load import Load
from .processes import PREFIX, SOURCE, USAGELOG, USAGELOGD, reserve_port, wait_until
from .stack import KEY, Stack

__all__ = [
    "EVENTS_PATH", "KEY", "Load", "PREFIX", "SOURCE", "Stack", "USAGELOG", "USAGELOGD",
    "VIEW_OPENED", "batch", "burst", "event", "new_id", "parse_line", "reserve_port", "wait_until",
]
