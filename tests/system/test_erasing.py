"""Erasing, by the visitor or by `usagelog forget`, lowers no total and leaves nothing behind."""

import datetime
import fcntl
import os
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import KEY, USAGELOG, batch, event, new_id, wait_until
from harness.clock import Clock
from harness.own_cookie import sign_own_cookie
from harness.processes import children
from harness.roots import RUN_ID, add_log, files, opened, reading, run_json
from harness.verdicts import IGNORED, WRITTEN
from harness.volume import Volume
from test_retention_faults import (CHANGING_CALLS, CONTENTS, FIXTURES, LEDGER_FILES, RECLAIM,
                                   refill, run_with_fault, steps, strace, whole_reading)

ERASE = "/api/event-log/me/erase"
GRAPH = ("view_opened", "graph")
FIRST, SECOND = (f"{index:032x}" for index in range(2))  # The logs that refill() writes.
WORKING_FILES = LEDGER_FILES | {".creation.lock", ".tombstones"}
ARCHIVING = (*RECLAIM, "--archive", "archive")


def erase(stack, log_id):
    assert stack.request(b"", log_id, DOCUMENT_URI=ERASE).status == 303


def archived(stack):
    return sorted(path.read_text() for path in stack.directory.glob("archive/*"))


def assert_no_trace(stack, *log_ids):
    everything = files(stack)
    assert set(everything) <= WORKING_FILES
    assert not any(secret in str(everything) for secret in (RUN_ID, *log_ids))


def test_the_next_reclaim_counts_an_erased_log_with_its_note_and_never_archives_it(stack):
    refill(stack)
    expected = whole_reading(stack)
    erase(stack.start_pool(), FIRST)
    assert stack.log_ids() == [SECOND] and whole_reading(stack) == expected
    rehearsed = run_json(stack, "reclaim", "--idle", "9999d", "--dry-run")
    result = run_json(stack, "reclaim", "--idle", "9999d", "--archive", "archive")
    assert (result["reclaimed_logs"], result["resumed_logs"]) == (1, 0)
    assert rehearsed == {**result, "dry_run": True}
    assert archived(stack) == [] and whole_reading(stack) == expected
    stack.usagelog(*ARCHIVING)
    assert archived(stack) == [CONTENTS[1]]
    assert_no_trace(stack, FIRST)


@pytest.mark.parametrize("holder", [fcntl.LOCK_SH, fcntl.LOCK_EX])
def test_erasing_does_not_wait_for_the_ledgers_lock(stack, holder):
    log_id = add_log(stack, opened("graph"))
    stack.start_pool()
    with open(stack.root / ".ledger.lock", "a") as lock:
        fcntl.flock(lock, holder)
        erase(stack, log_id)
    assert stack.log_ids() == []


def test_erasing_waits_for_the_logs_lock_and_holds_nobody_up(stack):
    log_id = add_log(stack, opened("graph"))
    stack.start_pool(USAGE_WORKERS=1)
    threads_before = len(os.listdir(f"/proc/{stack.pool.workers()[0]}/task"))
    with open(stack.log_path(log_id), "a") as log, ThreadPoolExecutor() as threads:
        fcntl.flock(log, fcntl.LOCK_EX)
        erasing = threads.submit(erase, stack, log_id)
        wait_until(lambda: len(os.listdir(f"/proc/{stack.pool.workers()[0]}/task"))
                   > threads_before)
        assert stack.request().verdict == WRITTEN
        assert log_id in stack.log_ids() and not erasing.done()
        fcntl.flock(log, fcntl.LOCK_UN)
        erasing.result()
    assert log_id not in stack.log_ids()


def erase_unless_locked(stack, log_id):
    """Erases the log and returns True, unless the log has gone or a stopped command holds a lock
    that erasing needs."""
    try:
        with open(stack.log_path(log_id)) as log:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with open(stack.root / ".creation.lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError):
        return False
    erase(stack, log_id)
    return True


def interrupted_runs(stack, command, call):
    """Runs the command once for each time that it makes the system call `call` on the root. Each
    run is stopped after that call, while both logs are erased. Yields the run's result, and the
    contents of the logs that could not be erased. The command is held to one core, so that it has
    only one thread."""
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    trace = stack.directory / "trace"
    refill(stack)
    stack.usagelog(*command, wrapper=one_core + strace(stack, f"--trace={call}"))
    turns = [turn for turn, text in enumerate(trace.read_text().splitlines(), 1)
             if str(stack.root) in text]
    assert len(turns) >= 2
    for turn in turns:
        refill(stack)
        trace.write_text("")
        stopping = strace(stack, "-f", f"--trace={call}",
                          f"--inject={call}:signal=STOP:when={turn}")
        with ThreadPoolExecutor() as threads:
            result = threads.submit(run_json, stack, *command, wrapper=one_core + stopping)
            wait_until(lambda: "stopped by SIGSTOP" in trace.read_text())
            try:
                escaped = [content for log_id, content in zip((FIRST, SECOND), CONTENTS)
                           if not erase_unless_locked(stack, log_id)]
            finally:
                os.kill(int(trace.read_text().split()[0]), signal.SIGCONT)
        yield result.result(), escaped


@pytest.mark.parametrize("call", ["getdents64", "flock", "pread64"])
def test_a_reading_is_exact_wherever_an_erasure_finds_it(stack, call):
    command = ("history", "--by", "day", "--min-sessions", 1)
    refill(stack.start_pool())
    expected = run_json(stack, *command)
    for result, _ in interrupted_runs(stack, command, call):
        assert result == expected


@pytest.mark.parametrize("call", ["getdents64", "flock"])
def test_a_running_reclaim_neither_archives_nor_loses_an_erased_log(stack, call):
    refill(stack.start_pool())
    expected, outcomes = reading(stack), set()
    for _, escaped in interrupted_runs(stack, ARCHIVING, call):
        assert reading(stack) == expected
        stack.usagelog(*ARCHIVING)
        assert archived(stack) == sorted(escaped) and reading(stack) == expected
        assert_no_trace(stack)
        outcomes.add(len(escaped))
    assert 0 in outcomes and len(outcomes) > 1


@pytest.mark.parametrize("earlier", ["ledger-1", "ledger-2"])
def test_forget_killed_at_every_step(stack, earlier):
    ledger, command = (FIXTURES / earlier).read_bytes(), ("forget", FIRST)
    refill(stack, ledger)
    expected = whole_reading(stack)
    all_steps = list(steps(stack, command, CHANGING_CALLS))
    assert len(all_steps) > 15
    for step in all_steps:
        refill(stack, ledger)
        assert run_with_fault(stack, command, step, "signal=KILL").returncode == -9, step
        assert whole_reading(stack) == expected, step
        kept = CONTENTS if FIRST in stack.log_ids() else CONTENTS[1:]
        stack.usagelog(*ARCHIVING)
        assert archived(stack) == sorted(kept) and whole_reading(stack) == expected, step
        assert_no_trace(stack, FIRST)


def test_an_erased_log_is_counted_though_an_earlier_release_has_used_its_batch(stack):
    shutil.copy(FIXTURES / "ledger-1", stack.root / "ledger")
    log_id = add_log(stack, opened("graph") * 7)
    expected = reading(stack)
    assert "\nbatch 1\n" in (stack.root / "ledger").read_text()
    (stack.root / log_id).rename(stack.root / ".erased-00000001-0123456789abcdef")
    assert reading(stack) == expected
    stack.usagelog(*ARCHIVING)
    assert reading(stack) == expected and archived(stack) == []
    assert_no_trace(stack)


def test_a_batch_on_its_way_brings_no_log_back_on_any_host(stack):
    start = datetime.datetime.utcnow()
    clock, other = Clock(stack, start), stack.add_pool("other")
    stack.redis.start()
    for pool in (stack.pool, other):
        pool.start(env=clock.environment)
    old, unwritten = add_log(stack, opened("graph")), new_id()

    def post(log_id, seconds):
        clock.set(start + datetime.timedelta(seconds=seconds))
        return stack.fastcgi(other).request(HTTP_COOKIE=stack.session_cookie(log_id))

    for log_id in (old, unwritten):
        erase(stack, log_id)
    stack.usagelog(*RECLAIM)
    for log_id in (old, unwritten):
        answer = post(log_id, 59)
        assert (answer.verdict, answer.cookies) == (IGNORED, {})
        assert answer.header("Usage-Cookie") is None
    assert_no_trace(stack, old, unwritten)

    # A batch this late is not one that was in flight. The browser has kept its old ID, so it is
    # given another, and the batch is recorded.
    answer = post(old, 599)
    assert answer.verdict == WRITTEN
    assert stack.log_ids() == [answer.cookies["usage_log"].value.split(".")[1]] != [old]
    clock.set(start + datetime.timedelta(seconds=601))
    stack.usagelog("reclaim", env=clock.environment)
    assert ".tombstones" not in files(stack)


def test_a_flood_of_erasures_takes_bounded_room_and_displaces_no_real_one(stack):
    log_id = add_log(stack, opened("graph"))
    erase(stack.start_pool(), log_id)
    connection, now = stack.fastcgi(), int(time.time())
    for _ in range(1100):
        cookie = f"usage_log={sign_own_cookie(KEY, new_id(), now)}"
        assert connection.request(b"", DOCUMENT_URI=ERASE, HTTP_COOKIE=cookie).status == 303
    assert len(files(stack)[".tombstones"].splitlines()) == 1024
    stack.request(log_id=log_id)
    assert log_id not in stack.log_ids()


def test_a_damaged_file_of_tombstones_stops_nothing(stack):
    (stack.root / ".tombstones").write_bytes(b"\0\xff 1 2\n" + b"a" * 99999)
    log_id = new_id()
    assert stack.start_pool().request(log_id=log_id).verdict == WRITTEN
    erase(stack, log_id)
    assert stack.request(log_id=log_id).verdict == IGNORED


@pytest.mark.parametrize("fsync", ["false", "true"])
def test_erasing_beside_writes_compact_reclaim_and_kills(stack, fsync):
    """No log is idle, so reclaim only ever has erased ones to take."""
    stack.lift_limits()
    stack.start(USAGE_FSYNC=fsync)
    chance, stopping = random.Random(14), threading.Event()
    erased, verdicts, totals = [], [], []
    current = [sign_own_cookie(KEY, new_id(), int(time.time()))]

    def write():
        visitor = stack.visitor()
        verdicts.append(visitor.post(batch(event("view_opened", view="graph")),
                                     headers={"Cookie": f"usage_log={current[0]}"}).verdict)
        visitor.close()

    def erase_current():
        earlier = len(verdicts)
        wait_until(lambda: stopping.is_set() or len(verdicts) > earlier + 3)
        answer = stack.visitor().request("POST", ERASE, b"", {"Cookie": f"usage_log={current[0]}"})
        if answer.status == 303:
            erased.append(current[0].split(".")[1])
            current[0] = answer.cookies["usage_log"].value

    def kill_midway(*command):
        stack.run("timeout", "-s", "KILL", chance.uniform(0.002, 0.04), USAGELOG, "--env-file",
                  stack.env_file, *command, check=False)

    def repeat(job):
        while not stopping.is_set():
            job()

    jobs = [write, write, erase_current, lambda: totals.append(reading(stack)[0][GRAPH]),
            lambda: kill_midway("compact", "--over", 0),
            lambda: kill_midway("reclaim", "--archive", "archive")]
    with ThreadPoolExecutor(len(jobs)) as threads:
        running = [threads.submit(repeat, job) for job in jobs]
        try:
            for round_number in range(1, 4):
                wait_until(lambda: min(len(erased), len(totals)) >= 10 * round_number)
                os.kill(wait_until(lambda: children(stack.pool.pid))[0], signal.SIGKILL)
        finally:
            stopping.set()
        for job in running:
            job.result()
    wait_until(lambda: erase_current() or stack.log_ids() == [])
    stack.usagelog("reclaim", "--archive", "archive")
    totals.append(reading(stack)[0][GRAPH])
    assert totals == sorted(totals)
    assert 0 < verdicts.count(WRITTEN) <= totals[-1] <= len(verdicts) - verdicts.count(IGNORED)
    assert archived(stack) == []
    assert_no_trace(stack, *erased)


@pytest.mark.parametrize("form", ["{}", " {upper}\r\n", "\ufeff{}\n", "usage_log=1.{}.17.s.Ab-c\n"])
def test_forget_erases_and_reclaims_the_log_at_once(stack, form):
    log_id, other = (add_log(stack, opened("graph") * 3, idle=10**7) for _ in range(2))
    interrupted = stack.root / ".taken-00000001-0123456789abcdef"
    (stack.root / add_log(stack, opened("npe"))).rename(interrupted)
    expected = reading(stack)
    result = stack.usagelog("forget", "-", input=form.format(log_id, upper=log_id.upper()))
    assert log_id not in result.stdout + str(files(stack)) and result.stderr == ""
    assert reading(stack) == expected and stack.log_ids() == [other]
    assert not list(stack.root.glob(".erased-*"))
    stack.usagelog(*ARCHIVING)
    assert archived(stack) == [opened("graph") * 3, opened("npe")]


def test_a_forgotten_visitor_gets_a_fresh_id_with_the_next_batch(stack):
    visitor = stack.start(USAGE_COOKIE="flask").visitor()
    visitor.post()
    [old] = stack.log_ids()
    assert run_json(stack, "forget", old)["erased_logs"] == 1
    again = stack.usagelog("forget", old)
    assert "no log has that ID" in again.stderr
    assert [visitor.post().verdict for _ in range(2)] == [WRITTEN] * 2
    [fresh] = stack.log_ids()
    assert fresh != old and len(stack.lines(fresh)) == 2


def test_forget_works_on_a_full_disk(stack):
    volume = Volume(stack)
    stack.configure(USAGE_DIR=stack.root)
    log_id = add_log(stack, opened("graph"))
    stack.usagelog("reclaim", "--idle", "9999d")
    volume.fill()
    stack.usagelog("forget", log_id)
    assert stack.log_ids() == [] and reading(stack)[0][GRAPH] == 1


@pytest.mark.parametrize("operands", [[], ["-"], ["../" + FIRST[3:]], [FIRST + "0"],
                                      [FIRST, SECOND], [f"1.{FIRST}.5\n1.{SECOND}.5"]])
def test_forget_takes_exactly_one_id_and_repeats_none(stack, operands):
    refill(stack)
    before = files(stack)
    result = stack.usagelog("forget", *operands, input="", check=False)
    assert result.returncode == 64 and "0000" not in result.stderr and files(stack) == before


def test_forget_says_what_is_left_to_do(stack):
    refill(stack, b"damaged")
    result = stack.usagelog("forget", FIRST, check=False)
    assert result.returncode == 65 and "stay until reclaim succeeds" in result.stderr
    assert stack.log_ids() == [SECOND]
    stack.use_local_mode()
    assert stack.usagelog("forget", SECOND, check=False).returncode == 78


@pytest.mark.parametrize("is_known", [False, True])
def test_only_reclaim_erases_the_ledgers_dates_and_it_says_so(stack, is_known):
    def days():
        return [row for row in (stack.root / "ledger").read_text().splitlines() if "2026-" in row]

    stack.write_log(new_id(), opened("graph"))
    stack.usagelog("reclaim", "--idle", "0s")
    before, log_id = days(), new_id()
    if is_known:
        stack.write_log(log_id, opened("npe"))
    stack.configure(USAGE_HISTORY="false")
    stack.usagelog("forget", log_id)
    assert days() == before != []
    assert "would be erased" in stack.usagelog("reclaim", "--dry-run").stderr
    assert days() == before
    assert "every date has been erased" in stack.usagelog("reclaim").stderr
    assert days() == [] and stack.usagelog("reclaim").stderr == ""
