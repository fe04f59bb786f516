"""Load, reclaim, compact, counts and reloads, while every part is killed, paused or flushed.

$SOAK_EVENTS and $SOAK_FAULTS make the run longer, and $SOAK_SEED gives another series of faults.

Reclaim keeps only totals, so the totals must show what became of each batch. Each visitor therefore
posts in a "lane": a pair of field values that no other visitor uses. The events at the start of a
batch have part=first and the rest have part=second, and the place of that split changes from batch
to batch. After a batch whose answer was lost, the visitor takes a new lane. So a lane's two totals
must be exactly those of its acknowledged batches, plus at most the start of that one last batch.

In a second run each batch has an ID, and is sent until it is written. The totals must then be all
that was sent, plus only the starts of batches that a kill tore in two.
"""

import contextlib
import fcntl
import functools
import http.client
import itertools
import json
import os
import random
import secrets
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from harness import event, wait_until
from harness.processes import USAGELOG, children
from harness.verdicts import LOG_FULL, NO_ANSWER, QUOTA_FULL, WRITTEN

EVENTS = int(os.environ.get("SOAK_EVENTS", 150_000))
FAULTS = int(os.environ.get("SOAK_FAULTS", 40))
SEED = int(os.environ.get("SOAK_SEED", 1))
VISITORS = 12
QUOTA = 14
CAP_BYTES = 128 * 1024
BATCH_EVENTS = 50
LANE_DIGITS = 256
TEMPORARY_FAILURE = 75
SCHEMA = {"schema_version": 1, "service": "soak", "events": {"step": {
    "description": "A part of a batch.", "origin": "client", "fields": {
        "high": {"values": [f"n{digit}" for digit in range(LANE_DIGITS)]},
        "low": {"values": [f"n{digit}" for digit in range(LANE_DIGITS)]},
        "part": {"values": ["first", "second"]}}}}}


@dataclass
class Lane:
    number: int
    first: int = 0
    second: int = 0
    doubtful_split: int = 0  # The split of the batch whose answer was lost, or else 0.

    def fields(self, part):
        high, low = divmod(self.number, LANE_DIGITS)
        return {"high": f"n{high}", "low": f"n{low}", "part": part}

    def body(self, split, batch_id=None):
        first, second = (json.dumps(event("step", **self.fields(part)))
                         for part in ("first", "second"))
        items = [first] * split + [second] * (BATCH_EVENTS - split)
        member = f'"batch_id":"{batch_id}",' if batch_id else ""
        return f'{{{member}"events":[{",".join(items)}]}}'.encode()

    def check(self, totals):
        """Returns how many events it has beyond those that were acknowledged."""
        first, second = (totals.pop(tuple(self.fields(part).values()), 0)
                         for part in ("first", "second"))
        extra = first - self.first + second - self.second
        assert 0 <= extra <= (BATCH_EVENTS if self.doubtful_split else 0), (self, first, second)
        assert first - self.first == min(extra, self.doubtful_split), (self, first, second)
        return extra


def send(pid, number):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


class Soak:
    def __init__(self, stack, roots=(None, None)):
        """`roots` has each pool's path to the root, if the two reach it by different mounts."""
        self.stack = stack
        self.random = random.Random(SEED)
        self.lanes, self.verdicts = [], []
        self.lane_numbers = itertools.count()
        self.commands = {}
        self.done = Counter()
        self.totals = {}
        self.stopping = threading.Event()
        self.retention_is_off = False
        schema = stack.directory / "soak.json"
        schema.write_text(json.dumps(SCHEMA))
        stack.lift_limits()
        stack.configure(USAGE_SCHEMA=schema, USAGE_MAX_LOGS=QUOTA, USAGE_MAX_LOG_BYTES=CAP_BYTES)
        stack.redis.start()
        self.pools = [stack.add_pool(name) for name in "ab"]
        self.roots = {pool: root or stack.root for pool, root in zip(self.pools, roots)}
        for pool in self.pools:
            self.start(pool)
        self.fronts = [stack.add_nginx(f"nginx-{index}", pool)
                       for index, pool in enumerate(self.pools)]
        for front in self.fronts:
            front.lift_edge_limits()
            # nginx goes on counting the connections that a killed worker had.
            front.edit("ingest.conf", "usagelog_connections 100;", "usagelog_connections 60000;")
            front.start()

    def start(self, server):
        if server in self.roots:
            server.start(env={"USAGE_DIR": self.roots[server]})
        else:
            server.start()

    def answered(self, verdict):
        return sum(seen[verdict] for seen in self.verdicts[:])

    def acknowledged(self):
        return sum(lane.first + lane.second for lane in self.lanes[:])

    # What goes on all the time, each in a thread

    def visit(self, index):
        visitor, lane = self.stack.visitor(nginx=self.fronts[index % len(self.fronts)]), None
        seen = Counter()
        self.verdicts.append(seen)
        for split in itertools.cycle(range(1, BATCH_EVENTS)):
            if not lane or lane.doubtful_split:
                while not self.stopping.is_set() and self.ask(visitor.request, "OPTIONS")[0] != 204:
                    time.sleep(0.02)
                self.lanes.append(lane := Lane(next(self.lane_numbers)))
            if self.stopping.is_set():
                return
            verdict = self.ask(visitor.post, lane.body(split))
            seen[verdict] += 1
            if verdict == WRITTEN:
                lane.first += split
                lane.second += BATCH_EVENTS - split
            elif verdict[0] in (None, 502, 504):
                lane.doubtful_split = split
            else:
                assert verdict[0] in (503, 507), verdict
                time.sleep(0.01)
            if verdict == LOG_FULL:
                visitor.cookies.clear()  # It comes back as a newcomer.

    @staticmethod
    def ask(request, argument):
        try:
            return request(argument).verdict
        except (OSError, http.client.HTTPException):
            return NO_ANSWER

    def run(self, name, *options):
        """Returns a command's output, or None if a fault has ended it."""
        self.commands[name] = process = subprocess.Popen(
            [USAGELOG, "--env-file", self.stack.env_file, name, *options], text=True,
            env=self.stack.environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate()
        assert process.returncode in (0, -signal.SIGKILL, TEMPORARY_FAILURE), errors
        self.done[name] += process.returncode == 0
        return output if process.returncode == 0 else None

    def retain(self, *command):
        if not self.retention_is_off:
            self.run(*command)

    def count(self):
        if (output := self.run("counts", "--format", "json")) is None:
            return False
        totals = {tuple(row["fields"][name] for name in ("high", "low", "part")): row["count"]
                  for row in json.loads(output)["totals"]}
        fallen = {key: count for key, count in self.totals.items() if totals.get(key, 0) < count}
        assert not fallen
        self.totals = totals
        return True

    def check_bounds(self):
        """Checks the quota and the size cap. It holds the creation lock while it lists the logs, so
        that none is made meanwhile and the listing cannot count too many."""
        with contextlib.suppress(FileNotFoundError, BlockingIOError), \
                open(self.stack.root / ".creation.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            assert len(self.stack.log_ids()) <= QUOTA
            self.done["looks at the quota"] += 1
        for log_id in self.stack.log_ids():
            with contextlib.suppress(FileNotFoundError):
                assert self.stack.log_path(log_id).stat().st_size <= CAP_BYTES

    def repeat(self, pause, function, *arguments):
        while not self.stopping.wait(pause):
            function(*arguments)

    # The faults

    def pause(self, signal_to):
        signal_to(signal.SIGSTOP)
        time.sleep(self.random.choice([0.01, 0.03, 0.1, 0.3]))
        signal_to(signal.SIGCONT)

    def child_of(self, server):
        """Returns a function that sends a signal to one of the server's workers."""
        pids, choice = children(server.pid), self.random.random()
        return lambda number: pids and send(pids[int(choice * len(pids))], number)

    def restart(self, server, number):
        server.stop(number)
        self.start(server)

    def reload(self, pool):
        """The env file is replaced in one step, since commands are reading it."""
        path, draft = self.stack.env_file, self.stack.directory / "draft.env"
        lines = [line for line in path.read_text().splitlines() if "USAGE_FSYNC" not in line]
        draft.write_text("\n".join([*lines, f"USAGE_FSYNC={self.random.random() < 0.3}\n"]))
        draft.replace(path)
        assert pool.reload()

    def stop_retention(self):
        """Stops reclaim and compact until batches have been refused for a full log and for a full
        quota."""
        before, self.retention_is_off = self.answered(QUOTA_FULL), True
        wait_until(lambda: self.answered(QUOTA_FULL) > before and self.answered(LOG_FULL))
        self.retention_is_off = False

    def running(self, name):
        """Waits until this command is running, and returns a function that sends it a signal."""
        wait_until(lambda: name in self.commands and self.commands[name].returncode is None,
                   interval=0.001)
        return self.commands[name].send_signal

    def faults(self):
        redis = self.stack.redis
        pool, front = self.random.choice(self.pools), self.random.choice(self.fronts)
        command = self.random.choice(["reclaim", "compact", "counts"])
        return {
            "worker killed": lambda: self.child_of(pool)(signal.SIGKILL),
            "worker paused": lambda: self.pause(self.child_of(pool)),
            "master killed": lambda: self.restart(pool, signal.SIGKILL),
            "master paused": lambda: self.pause(pool.send),
            "pool restarted": lambda: self.restart(pool, signal.SIGTERM),
            "pool reloaded": lambda: self.reload(pool),
            "Redis killed": lambda: self.restart(redis, signal.SIGKILL),
            "Redis paused": lambda: self.pause(redis.send),
            "keys flushed": lambda: redis.command("FLUSHALL"),
            "script flushed": lambda: redis.command("SCRIPT", "FLUSH"),
            "Redis's clients cut": lambda: redis.command("CLIENT", "KILL", "TYPE", "normal"),
            "nginx killed": lambda: self.child_of(front)(signal.SIGKILL),
            "nginx paused": lambda: self.pause(self.child_of(front)),
            "nginx reloaded": lambda: front.send(signal.SIGHUP),
            "retention stopped": self.stop_retention,
            "command killed": lambda: self.running(command)(signal.SIGKILL),
            "command paused": lambda: self.pause(self.running(command))}

    def inflict(self, threads):
        """Causes the faults, spread evenly over the run. Every kind comes once, in random order,
        before any comes again."""
        kinds = []
        for number in range(1, FAULTS + 1):
            faults = self.faults()
            kinds = kinds or self.random.sample(sorted(faults), len(faults))
            faults[kinds.pop()]()
            wait_until(lambda: any(thread.done() for thread in threads)
                       or self.acknowledged() >= EVENTS * number / FAULTS, "more events")
            if any(thread.done() for thread in threads):
                return


class SoakWithIds(Soak):
    """The pool recognises a repeated batch only while its log exists, and here reclaim takes logs
    that are in use. So reclaim is paused from before each kill until every batch has had a definite
    answer. Compaction goes on."""

    def __init__(self, stack):
        super().__init__(stack)
        self.sent = Counter()
        self.reclaiming = threading.Lock()
        self.drops_answers = self.finishing = False
        self.epoch = 0
        # For each visitor, the epoch in which it last sent a request that left no batch in doubt.
        # settle() starts a new epoch, and waits for every visitor to reach it.
        self.settled_in = [0] * VISITORS

    def visit(self, index):
        routes = [self.stack.visitor(nginx=front) for front in self.fronts]
        routes[1].cookies = routes[0].cookies
        seen, lane = Counter(), None
        self.verdicts.append(seen)
        for split in itertools.cycle(range(1, BATCH_EVENTS)):
            if self.finishing or self.stopping.is_set():
                return
            if not lane or lane.doubtful_split:
                self.lanes.append(lane := Lane(next(self.lane_numbers)))
            self.sent[index] += BATCH_EVENTS
            self.deliver(index, routes, lane, split, seen)

    def deliver(self, index, routes, lane, split, seen):
        body, in_doubt = lane.body(split, secrets.token_urlsafe()), False
        while not self.stopping.is_set():
            epoch, drops_answer = self.epoch, self.drops_answers and random.random() < 0.3
            visitor = random.choice(routes)
            try:
                answer = visitor.post(body if visitor.cookies else b'{"hello":true}')
            except (OSError, http.client.HTTPException):
                answer = None
            verdict = answer.verdict if answer else NO_ANSWER
            seen["repeat" if answer and answer.header("Usage-Repeat") else verdict] += 1
            if verdict[0] in (None, 502, 504):
                in_doubt, lane.doubtful_split = True, split
            elif verdict == WRITTEN and drops_answer:
                in_doubt = True
                continue
            elif verdict in (WRITTEN, LOG_FULL, QUOTA_FULL):
                # A repeat is never refused, so a refusal proves that no earlier copy was written.
                in_doubt = False
            else:
                assert verdict[0] == 503 or verdict[1] == "hello", verdict
            if not in_doubt:
                self.settled_in[index] = epoch
            if verdict == WRITTEN:
                lane.first += split
                lane.second += BATCH_EVENTS - split
                return
            if verdict == LOG_FULL:
                visitor.cookies.clear()
            time.sleep(0.01)

    def retain(self, *command):
        with self.reclaiming if command[0] == "reclaim" else contextlib.nullcontext():
            super().retain(*command)

    def settle(self):
        self.epoch += 1
        wait_until(lambda: min(self.settled_in) == self.epoch, "no batch is in doubt")

    def without_reclaim(self, fault):
        with self.reclaiming:
            self.settle()
            self.drops_answers = True
            fault()
            self.settle()
            self.drops_answers = False
            self.settle()

    def faults(self):
        faults = super().faults()
        for kind in ("worker killed", "master killed", "pool restarted", "nginx killed",
                     "nginx reloaded"):
            faults[kind] = functools.partial(self.without_reclaim, faults[kind])
        return faults

    def inflict(self, threads):
        super().inflict(threads)
        self.finishing = True
        wait_until(lambda: all(thread.done() for thread in threads[:VISITORS]), "the last batches")


def run_and_check(soak):
    start = time.monotonic()
    with ThreadPoolExecutor(VISITORS + 4) as executor:
        threads = [executor.submit(soak.visit, index) for index in range(VISITORS)] + [
            executor.submit(soak.repeat, *job) for job in [
                (0.1, soak.retain, "reclaim", "--idle", "1s", "--keep", str(QUOTA // 2)),
                (0.15, soak.retain, "compact"), (0.2, soak.count), (0.03, soak.check_bounds)]]
        try:
            soak.inflict(threads)
        finally:
            soak.stopping.set()
    for thread in threads:
        thread.result()

    assert soak.count()
    totals = dict(soak.totals)
    extras = [extra for lane in soak.lanes if (extra := lane.check(totals))]
    assert not totals
    verdicts = sum(soak.verdicts, Counter())
    print(f"seed {SEED}: {soak.acknowledged():,} events acknowledged through {FAULTS:,} faults in "
          f"{time.monotonic() - start:.0f} s; {dict(verdicts)}; {dict(soak.done)}")
    assert soak.acknowledged() >= EVENTS and all(soak.done.values())
    assert verdicts[QUOTA_FULL] and verdicts[LOG_FULL], "a limit was never reached"
    return extras


@pytest.mark.slow
def test_mixed_faults_lose_and_double_nothing_and_pass_no_limit(stack):
    run_and_check(Soak(stack))


@pytest.mark.slow
def test_batches_with_ids_that_are_sent_again_count_exactly_once(stack):
    soak = SoakWithIds(stack)
    torn = run_and_check(soak)
    sent = sum(soak.sent.values())
    print(f"{sent:,} events sent and {sum(soak.totals.values()):,} counted; "
          f"{soak.answered('repeat'):,} repeats; {len(torn)} torn writes")
    assert sum(soak.totals.values()) == sent + sum(torn) and soak.answered("repeat")
    assert all(events < BATCH_EVENTS for events in torn), "a whole batch was written twice"
