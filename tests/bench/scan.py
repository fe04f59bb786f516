"""counts and report against wc -l, over synthetic logs in the page cache.

SCAN_LARGE=1 adds two roots of ten times the size, each of which needs 10 GiB of disk and memory.
"""

import os
import statistics
import time

from harness import SOURCE, Stack
from harness.processes import program
from harness.roots import reading

MIB = 1024 * 1024
ROUNDS = 7
PATIENCE_SECONDS = 900
COUNTS_LIMIT = 2  # Times wc -l.
REPORT_LIMIT = 3  # Times counts.
MEMORY_LIMIT_MIB = 32


def median_seconds(jobs):
    """The jobs take turns, so that a disturbance falls on them all. The first round warms up."""
    times = [[] for _ in jobs]
    for _ in range(ROUNDS + 1):
        for job, taken in zip(jobs, times):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def measure(logs, mib):
    with Stack() as stack:
        stack.configure(USAGE_SCHEMA=SOURCE / "data/events.json")
        events = stack.run(SOURCE / "scripts/synthetic-root", stack.root, "--logs", logs,
                           "--log-bytes", mib * MIB, timeout=PATIENCE_SECONDS).stdout
        os.sync()
        assert sum(reading(stack)[0].values()) == int(events)
        paths = [f"{log_id}/events.log" for log_id in stack.log_ids()]
        lines, counts, report = median_seconds([
            lambda: stack.run("wc", "-l", *paths, cwd=stack.root),
            lambda: stack.usagelog("counts"),
            lambda: stack.usagelog("report", "--output", "report.html")])
        peak = int(stack.usagelog("counts", wrapper=[program("time"), "-f", "%M"]).stderr) / 1024
    met = (counts <= COUNTS_LIMIT * lines and report <= REPORT_LIMIT * counts
           and peak < MEMORY_LIMIT_MIB)
    print(f"{f'{logs:,} x {mib} MiB':<18}{lines:>9.3f}{counts:>10.3f}{counts / lines:>7.2f}"
          f"{peak:>10.1f}{report:>10.3f}{report / counts:>7.2f}  {'met' if met else 'MISSED'}",
          flush=True)


def main():
    print(f"\nScanning on {len(os.sched_getaffinity(0))} cores, median of {ROUNDS}. The aims: "
          f"counts within {COUNTS_LIMIT} x wc -l and {MEMORY_LIMIT_MIB} MiB, report within "
          f"{REPORT_LIMIT} x counts.")
    print(f"{'Logs':<18}{'wc -l s':>9}{'counts s':>10}{'ratio':>7}{'peak MiB':>10}{'report s':>10}"
          f"{'ratio':>7}", flush=True)
    measure(1024, 1)
    if os.environ.get("SCAN_LARGE") == "1":
        measure(1024, 10)
        measure(10240, 1)


main()
