"""Filling a root by hand, and reading it back with `usagelog counts`."""

import json
import os
import time
from collections import Counter

from .batches import new_id

TIME = "2026-03-04T05:06:07Z"
# A log counts as idle since its last line or its file's time, whichever is earlier. Lines with this
# future time therefore let a test set the idle time through the file alone.
LATER = "2099-03-04T05:06:07Z"
NOW = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
RUN_ID = "3fa9c21e"
DAY_SECONDS = 24 * 3600


def line(name="view_opened", /, ts=TIME, count=None, **fields):
    """A line as the pool writes it or, given a count, as compact does."""
    pairs = "".join(f" {key}={value}" for key, value in fields.items())
    if count is None:
        return f"ts={ts} event={name} schema_version=1 run_id={RUN_ID}{pairs}\n"
    return f"ts={ts} event={name} schema_version=1{pairs} count={count}\n"


def opened(*views, **options):
    return "".join(line(view=view, **options) for view in views)


def add_log(stack, content, idle=0):
    """Writes a log that was last written `idle` seconds ago, and returns its ID."""
    log_id = new_id()
    os.utime(stack.write_log(log_id, content), (time.time() - idle,) * 2)
    return log_id


def run_json(stack, *arguments, **options):
    return json.loads(stack.usagelog(*arguments, "--format", "json", **options).stdout)


def samples(text):
    """The lines of Prometheus text that hold a figure."""
    return [sample for sample in text.splitlines() if not sample.startswith("#")]


def totals_in(counts):
    """The totals of `counts --format json`, keyed by (event, value, value, ...)."""
    return Counter({(total["event"], *total["fields"].values()): total["count"]
                    for total in counts["totals"]})


def reading(stack):
    """All that neither reclaim nor compact may change: the totals, and the malformed lines."""
    counts = run_json(stack, "counts")
    return totals_in(counts), counts["parse_errors"]


def files(stack):
    """The content of everything under the root, None for a directory."""
    return {str(path.relative_to(stack.root)): path.read_bytes() if path.is_file() else None
            for path in stack.root.rglob("*")}
