"""counts, history and report against wc -l, over synthetic logs in the page cache.

SCAN_LARGE=1 adds two roots of ten times the size, each of which needs 10 GiB of disk and memory.
"""

import datetime
import itertools
import json
import os
import random
import re
import statistics
import time
import zlib

from harness import SOURCE, Stack
from harness.processes import program
from harness.roots import add_log, line, reading

MIB = 1024 * 1024
ROUNDS = 7
PATIENCE_SECONDS = 900
COUNTS_LIMIT = 1.7  # As a multiple of the time that wc -l takes.
HISTORY_LIMIT = 2  # As a multiple of the time that counts takes.
REPORT_LIMIT = 3  # As a multiple of the time that counts takes.
MEMORY_LIMIT_MIB = 32
LEDGER_LIMIT_MIB = 12


def median_seconds(jobs):
    """The jobs take turns, so that a disturbance falls on them all. The first round warms up."""
    times = [[] for _ in jobs]
    for _ in range(ROUNDS + 1):
        for job, taken in zip(jobs, times):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def add_visits(ledger):
    """A ledger made from compacted lines has no visits. This adds them, with each event as a visit
    of its own, which is the most that there can be."""
    text = re.sub(r"(?m)^(day_visits|day_combinations|day_events|crc32) .*\n", "",
                  ledger.read_text())
    events = len(re.findall(r"(?m)^event ", text))
    for day, counts in re.findall(r"(?m)^day_totals (\S+) (.*)$", text):
        text += (f"day_visits {day} 200000\nday_combinations {day} {counts}\n"
                 f"day_events {day}{' 20000' * events}\n")
    ledger.write_text(f"{text}crc32 {zlib.crc32(text.encode()):08x}\n")


def add_ten_years(stack):
    """A ledger in which every combination that a hosted site records happens on every day, from 10
    to 10,000 times, and in which every week has newcomers who come back for half a year."""
    generator = random.Random(1)
    events = json.loads((SOURCE / "data/events.json").read_text())["events"]
    combinations = [(name, dict(zip(event["fields"], values)))
                    for name, event in events.items() if not event.get("local_only")
                    for values in itertools.product(*(field["values"]
                                                      for field in event["fields"].values()))]
    days = [datetime.date(2016, 1, 4) + datetime.timedelta(days=number) for number in range(3653)]
    for number, day in enumerate(days):
        add_log(stack, line(ts=f"{day}T10:00:00Z", view="reports") + "".join(
            line(name, ts=f"{day}T10:00:00Z", count=int(10 ** generator.uniform(1, 4)), **fields)
            for name, fields in combinations) + "".join(
            line("view_engaged", ts=f"{later}T10:00:00Z", view="graph")
            for later in days[number:number + 183:7]))
    stack.usagelog("reclaim", "--idle", "0s", timeout=PATIENCE_SECONDS)
    add_visits(stack.root / "ledger")
    return (stack.root / "ledger").stat().st_size / MIB


def peak_mib(stack, *command):
    return int(stack.usagelog(*command, wrapper=[program("time"), "-f", "%M"]).stderr) / 1024


def measure(logs, mib, with_ledger=False):
    with Stack() as stack:
        stack.configure(USAGE_SCHEMA=SOURCE / "data/events.json")
        ledger_mib = add_ten_years(stack) if with_ledger else 0
        earlier = reading(stack)[0].total()
        fresh = stack.directory / "fresh"
        events = stack.run(SOURCE / "scripts/synthetic-root", fresh, "--logs", logs,
                           "--log-bytes", mib * MIB, timeout=PATIENCE_SECONDS).stdout
        for path in fresh.iterdir():
            path.rename(stack.root / path.name)
        os.sync()
        assert reading(stack)[0].total() == earlier + int(events)
        paths = [f"{log_id}/events.log" for log_id in stack.log_ids()]
        lines, counts, history, report = median_seconds([
            lambda: stack.run("wc", "-l", *paths, cwd=stack.root),
            lambda: stack.usagelog("counts"),
            lambda: stack.usagelog("history"),
            lambda: stack.usagelog("report", "--output", "report.html")])
        peaks = [peak_mib(stack, "counts"),
                 peak_mib(stack, "history", "--by", "day", "--format", "json", "--output", "out")]
    met = (counts <= COUNTS_LIMIT * lines and history <= HISTORY_LIMIT * counts
           and report <= REPORT_LIMIT * counts and max(peaks) < MEMORY_LIMIT_MIB
           and ledger_mib < LEDGER_LIMIT_MIB)
    print(f"{f'{logs:,} x {mib} MiB':<16}{ledger_mib:>11.2f}{lines:>9.3f}{counts:>10.3f}"
          f"{counts / lines:>7.2f}{peaks[0]:>6.1f}{history / counts:>9.2f}{peaks[1]:>6.1f}"
          f"{report / counts:>8.2f}  {'met' if met else 'MISSED'}", flush=True)


def main():
    print(f"\nScanning on {len(os.sched_getaffinity(0))} cores, median of {ROUNDS}. The aims: "
          f"counts within {COUNTS_LIMIT} x wc -l, history within {HISTORY_LIMIT} x counts, both "
          f"within {MEMORY_LIMIT_MIB} MiB, and report within {REPORT_LIMIT} x counts.")
    print(f"{'Logs':<16}{'ledger MiB':>11}{'wc -l s':>9}{'counts s':>10}{'ratio':>7}{'MiB':>6}"
          f"{'history':>9}{'MiB':>6}{'report':>8}", flush=True)
    measure(1024, 1)
    measure(1024, 1, with_ledger=True)
    if os.environ.get("SCAN_LARGE") == "1":
        measure(1024, 10)
        measure(10240, 1)


main()
