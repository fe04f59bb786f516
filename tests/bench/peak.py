"""A site's busiest hour on a fast clock, with `maintain`, for each row of the sizing table.

The hour has a tenth of the day's visitors, and the root starts as full as the hours before would
have left it. A visit is a hello and three batches, each with an ID, over up to 20 minutes. The run
fails if a batch is refused, a visit is cut, or any figure differs from what was sent.

$VISITORS chooses rows, as in VISITORS="5000 50000".
"""

import datetime
import json
import os
import random
import re
from collections import defaultdict
from pathlib import Path

from harness import SOURCE, USAGELOG, Stack, event, new_id
from harness.clock import Clock
from harness.fastcgi import encode_request
from harness.processes import Server, children, wait_until
from harness.roots import line, run_json
from harness.truth import Truth, random_visit
from harness.verdicts import WRITTEN
from ingest import cpu_nanoseconds, memory_kib

MINUTE = datetime.timedelta(minutes=1)
BATCHES = 3
LONGEST_PAUSE_MINUTES = 10
CONNECTIONS = 16
POOL_LIMIT_MIB = 16
PATIENCE_SECONDS = 600


def manuals_rows():
    """The rows of the manual's sizing table: (visitors a day, new logs a minute, quota)."""
    manual = (SOURCE / "docs/limits.md").read_text().replace(",", "")
    return [tuple(map(int, row)) for row in re.findall(r"^\| (\d+) \| (\d+) \| (\d+) \|", manual,
                                                       re.MULTILINE)]


def cpu_seconds(pid):
    """The CPU time of a process, including that of its children that have ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


class Hour:
    def __init__(self, stack, visitors, rate, quota):
        self.stack, self.visits = stack, visitors // 10
        self.generator = random.Random(1)
        self.truth = Truth()
        self.start = datetime.datetime.combine(datetime.date.today(), datetime.time(12)
                                               ) - datetime.timedelta(days=2)
        self.clock = Clock(stack, self.start)
        self.totals = stack.directory / "usagelog.prom"
        self.cookies = {}
        self.batches = 0
        stack.configure(USAGE_SCHEMA=os.environ["USAGE_SCHEMA"], USAGE_MAX_LOGS=quota,
                        USAGE_MAX_NEW_LOGS_PER_MINUTE=rate, USAGE_MAX_NEW_LOGS_PER_ADDRESS=10)
        self._add_earlier_visits(quota * 2 // 3)
        stack.redis.start()
        stack.pool.start(env=self.clock.environment)
        self.connections = [stack.fastcgi() for _ in range(CONNECTIONS)]
        self.maintain = Server(stack.directory / "maintain.output")
        stack.defer(self.maintain.stop)
        self.maintain.launch(
            [USAGELOG, "--env-file", stack.env_file, "maintain", "--metrics", self.totals],
            env=stack.environment({**self.clock.environment, "FAKETIME_DONT_FAKE_MONOTONIC": 0}))

    def _draw_events(self, visitor):
        events = random_visit(self.generator)
        for name, fields in events:
            self.truth.add(visitor, self.start.date(), name, fields)
        return events

    def _add_earlier_visits(self, count):
        for number in range(1, count + 1):
            stamp = f"{self.start - number * 60 * MINUTE / self.visits:%FT%TZ}"
            self.stack.write_log(new_id(), "".join(
                line(name, ts=stamp, **fields)
                for _ in range(BATCHES) for name, fields in self._draw_events(-number)))

    def _plan(self):
        """The visitors who arrive in each minute, and those who send a later batch in it."""
        arriving, returning = defaultdict(list), defaultdict(list)
        for visitor in range(self.visits):
            minute = self.generator.randrange(60)
            arriving[minute].append(visitor)
            for _ in range(BATCHES - 1):
                minute = min(minute + self.generator.randrange(LONGEST_PAUSE_MINUTES), 59)
                returning[minute].append(visitor)
        return arriving, returning

    def _post(self, visitors, body_for, verdict):
        """Posts for several visitors at once, but never twice at once for the same visitor."""
        waiting = list(visitors)
        while waiting:
            group = list(dict.fromkeys(waiting[:CONNECTIONS]))
            for visitor, connection in zip(group, self.connections):
                waiting.remove(visitor)
                address = f"2001:db8:{visitor & 0xffff:x}:{visitor >> 16:x}::1"
                connection.socket.sendall(encode_request(
                    body_for(visitor), HTTP_COOKIE=self.cookies.get(visitor), REMOTE_ADDR=address))
            for visitor, connection in zip(group, self.connections):
                response = connection.read_response()
                assert response.verdict == verdict, response
                if cookie := response.cookies.get("usage_log"):
                    self.cookies[visitor] = f"usage_log={cookie.value}"

    def _batch(self, visitor):
        self.batches += 1
        events = [event(name, **fields) for name, fields in self._draw_events(visitor)]
        return json.dumps({"batch_id": new_id(), "events": events}).encode()

    def _wait_for_maintain(self, now):
        second = int(now.replace(tzinfo=datetime.timezone.utc).timestamp())
        wait_until(lambda: self.totals.exists() and f" {second}\n" in self.totals.read_text()
                   and not children(self.maintain.pid), "maintain rests", timeout=PATIENCE_SECONDS)

    def _measure_root(self):
        """Returns the root's number of logs, its size in MiB, and its number of inodes."""
        sizes = [int(self.stack.run("du", "-s", option, self.stack.root,
                                    timeout=PATIENCE_SECONDS).stdout.split()[0])
                 for option in ("-m", "--inodes")]
        return sum(len(name) == 32 for name in os.listdir(self.stack.root)), *sizes

    def play(self):
        arriving, returning = self._plan()
        pool_kib = 0
        self._wait_for_maintain(self.start)
        before = cpu_seconds(self.maintain.pid)
        for minute in range(60):
            now = self.start + minute * MINUTE
            self.clock.set(now)
            # Redis runs on the real clock, so its count of new logs must be reset each minute.
            self.stack.redis.command("DEL", "usagelog:new")
            self._post(arriving[minute], lambda _: b'{"hello":true}', (204, "hello"))
            self._post(arriving[minute] + returning[minute], self._batch, WRITTEN)
            pool_kib = max(pool_kib, memory_kib(self.stack.pool))
            self._wait_for_maintain(now)
        logs, mib, inodes = self._measure_root()  # It is fullest now, just before a reclaim.
        pool_seconds = sum(map(cpu_nanoseconds, (self.stack.pool, self.stack.redis))) / 1e9
        print(f"  {self.batches:,} batches; then {logs:,} logs, {mib:,} MiB and {inodes:,} inodes\n"
              f"  Of one core: maintain {(cpu_seconds(self.maintain.pid) - before) / 3600:.2%}, "
              f"the pool and Redis {pool_seconds / 3600:.2%}. "
              f"The pool's PSS: {pool_kib / 1024:.1f} MiB", flush=True)
        assert pool_kib < POOL_LIMIT_MIB * 1024

    def check(self):
        assert self.stack.pool.stop() == self.maintain.stop() == 0
        assert not re.search("warning|error", self.maintain.output()), self.maintain.output()
        history = run_json(self.stack, "history", "--by", "day", timeout=PATIENCE_SECONDS)
        period, = history["periods"]
        assert period["cut_visits"] == period["refused_batches"] == 0
        self.truth.check(history)
        print("  No batch was refused, no visit was cut, and every figure is exact.")


def main():
    for visitors, rate, quota in manuals_rows():
        if str(visitors) in os.environ.get("VISITORS", str(visitors)).split():
            print(f"The peak hour of {visitors:,} visitors a day, with {rate:,} new logs a minute "
                  f"and a quota of {quota:,}", flush=True)
            with Stack() as stack:
                hour = Hour(stack, visitors, rate, quota)
                hour.play()
                hour.check()


if __name__ == "__main__":
    main()
