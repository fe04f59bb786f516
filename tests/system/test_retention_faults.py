"""Reclaim and compact neither lose nor double a count: killed, failing, racing or out of room."""

import fcntl
import json
import os
import random
import re
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SOURCE, Load, new_id, wait_until
from harness.processes import program, without_privilege
from harness.roots import add_log, files, line, opened, reading, run_json
from harness.volume import Volume

FIXTURES = SOURCE / "tests/system/fixtures"
RECLAIM = ("reclaim", "--idle", "0s")
COMPACT = ("compact", "--over", 0)
LEDGER_FILES = {"ledger", ".ledger.lock", ".ledger.made", ".ledger.queue", ".ledger.spare"}
CONTENTS = [opened("graph", "npe", "graph") * 40 + "garbage\n", opened("mlir") * 3]
# With "?", strace passes over a call that this architecture lacks.
CHANGING_CALLS = ("openat,write,pwrite64,ftruncate,fallocate,fchmod,fchown,utimensat,fsync,"
                  "?renameat,renameat2,linkat,unlinkat")


@pytest.fixture
def volume(stack):
    small = Volume(stack)
    # Volume has changed stack.root to a path that reaches the volume from outside its namespace.
    stack.configure(USAGE_DIR=stack.root)
    return small


def strace(stack, *options):
    # LeakSanitizer cannot run under a tracer.
    return ["env", "ASAN_OPTIONS=detect_leaks=0", program("strace"), "-y", "-o",
            stack.directory / "trace", *options]


def trace(stack, command, calls):
    stack.usagelog(*command, wrapper=strace(stack, f"--trace={calls}"))
    return (stack.directory / "trace").read_text().splitlines()[:-1]


def steps(stack, command, calls=CHANGING_CALLS):
    """Runs the command, and yields each system call that it makes on the root or the archive as
    (name, n), where it is the command's nth call of that name."""
    seen = Counter()
    for call in trace(stack, command, calls):
        name = call.partition("(")[0]
        seen[name] += 1
        if re.search(r"/(root|archive)\b", call) and (name != "openat" or "O_CREAT" in call):
            yield name, seen[name]


def run_with_fault(stack, command, step, fault):
    injection = strace(stack, f"--trace={step[0]}", f"--inject={step[0]}:{fault}:when={step[1]}")
    return stack.usagelog(*command, wrapper=injection, check=False)


def empty(directory):
    for path in directory.glob("*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def refill(stack, ledger=None):
    empty(stack.root)
    empty(stack.directory / "archive")
    if ledger:
        (stack.root / "ledger").write_bytes(ledger)
    for index, content in enumerate(CONTENTS):
        # Different modes, so that the archive links one and copies the other.
        stack.write_log(f"{index:032x}", content).chmod(0o640 if index else 0o600)
    (stack.log_path(f"{0:032x}").parent / ".visitor").write_text("20500.20507.0\n")


def whole_reading(stack):
    return reading(stack), run_json(stack, "history", "--by", "day", "--min-sessions", 1)


@pytest.mark.parametrize("fault", ["signal=KILL", "error=EIO"])
@pytest.mark.parametrize("earlier", [None, "ledger-1", "ledger-1-rescued", "ledger-2"])
def test_reclaim_stopped_at_every_step(stack, fault, earlier):
    archive = stack.directory / "archive"
    command = (*RECLAIM, "--archive", archive)
    ledger = earlier and (FIXTURES / earlier).read_bytes()
    refill(stack, ledger)
    expected = whole_reading(stack)
    all_steps = list(steps(stack, command, CHANGING_CALLS + ",pread64,read"))
    final_ledger = (stack.root / "ledger").read_text().splitlines()[2:-1]
    assert len(all_steps) > 25
    for step in all_steps:
        refill(stack, ledger)
        result = run_with_fault(stack, command, step, fault)
        assert result.returncode == -9 or fault != "signal=KILL", step
        assert whole_reading(stack) == expected, step
        stack.usagelog(*command)
        assert set(files(stack)) == LEDGER_FILES, step
        assert (stack.root / "ledger").read_text().splitlines()[2:-1] == final_ledger, step
        assert sorted(path.read_text() for path in archive.iterdir()) == sorted(CONTENTS), step


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_compact_stopped_at_every_step(stack, fault):
    refill(stack)
    expected, before = reading(stack), files(stack)
    all_steps = list(steps(stack, COMPACT))
    after = files(stack)
    assert len(all_steps) > 10
    for step in all_steps:
        refill(stack)
        result = run_with_fault(stack, COMPACT, step, fault)
        assert result.returncode == -9 or fault != "signal=KILL", step
        assert all(files(stack)[name] in (before[name], after[name]) for name in before), step
        assert reading(stack) == expected, step
        stack.usagelog(*COMPACT)
        assert {name: content for name, content in files(stack).items()
                if name not in LEDGER_FILES} == after, step


def order_of(calls, **patterns):
    """The names of the patterns that the calls match, in order, without repeats in a row."""
    names = [name for call in calls for name, pattern in patterns.items()
             if re.search(pattern, call)]
    return [name for name, previous in zip(names, [None, *names]) if name != previous]


def test_each_step_is_on_the_disk_before_the_next_relies_on_it(stack):
    refill(stack)
    assert order_of(
        trace(stack, COMPACT, CHANGING_CALLS), write=r"^write.*draft", sync=r"^fsync.*draft",
        rename=r"^rename", sync_directory=r"^fsync.*/[0-9a-f]{32}>",
    ) == ["write", "sync", "rename", "sync_directory"] * 2
    assert order_of(
        trace(stack, RECLAIM, CHANGING_CALLS), take=r"^rename.*taken", sync_root=r"^fsync.*/root>",
        write=r"^write.*spare", sync=r"^fsync.*spare", commit=r'^rename.*"ledger"',
        delete=r"^unlink.*taken",
    ) == ["take", "sync_root", "write", "sync", "commit", "sync_root", "delete"]


def test_several_of_each_at_once(stack):
    for _ in range(150):
        add_log(stack, CONTENTS[0])
    expected = reading(stack)
    with ThreadPoolExecutor(5) as threads:
        results = list(threads.map(lambda command: run_json(stack, *command),
                                   [COMPACT, COMPACT, RECLAIM, RECLAIM, RECLAIM]))
    assert sum(result.get("reclaimed_logs", 0) for result in results) == 150
    assert reading(stack) == expected
    stack.usagelog(*RECLAIM)
    assert set(files(stack)) == LEDGER_FILES


def test_a_reading_that_the_first_reclaim_overtakes_is_taken_again(stack):
    refill(stack)
    expected = reading(stack)
    listings = list(steps(stack, ["counts"], "getdents64"))
    (stack.directory / "trace").unlink()
    with ThreadPoolExecutor(1) as threads:
        # counts finds no lock and no ledger, and is then held up before it lists the logs.
        held = threads.submit(run_with_fault, stack, ["counts"], listings[0], "delay_enter=700ms")
        wait_until(lambda: (stack.directory / "trace").exists()
                   and "getdents64" in (stack.directory / "trace").read_text())
        stack.usagelog(*RECLAIM)
        assert re.search(rf"{expected[0]['view_opened', 'graph']} .*graph", held.result().stdout)


def test_a_shared_lock_holds_reclaim_off_as_a_backup_needs(stack):
    stack.usagelog("reclaim")
    log_ids = [add_log(stack, content) for content in CONTENTS]
    with ThreadPoolExecutor(1) as threads, (stack.root / ".ledger.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        running = threads.submit(stack.usagelog, *RECLAIM)
        queue = (stack.root / ".ledger.queue").stat().st_ino
        wait_until(lambda: re.search(rf"FLOCK.*WRITE.*:{queue} ", open("/proc/locks").read()))
        assert stack.log_ids() == sorted(log_ids)
    assert running.result() and stack.log_ids() == []


def test_a_lock_file_that_roots_backup_made_does_not_stop_reclaim(stack):
    add_log(stack, CONTENTS[0])
    expected = reading(stack)
    (stack.root / ".ledger.lock").touch(0o444)
    stack.usagelog(*RECLAIM, wrapper=without_privilege())
    assert stack.log_ids() == [] and reading(stack) == expected


@pytest.mark.parametrize("command", [RECLAIM, ("counts",)])
def test_a_lock_file_that_cannot_be_read_comes_with_its_remedy(stack, command):
    (stack.root / ".ledger.lock").touch(0)
    result = stack.usagelog(*command, wrapper=without_privilege(), check=False)
    assert result.returncode == 74 and "the root's owner" in result.stderr


@pytest.mark.parametrize("command", [RECLAIM, COMPACT])
def test_a_full_disk_with_the_spare(stack, volume, command):
    stack.usagelog("reclaim")
    for _ in range(3):
        # The log fills its last disk block exactly, so that block has no free bytes to use.
        add_log(stack, (CONTENTS[0] * 9).ljust(2**17, "\n"))
        expected = reading(stack)
        volume.fill()
        stack.usagelog(*command)
        assert reading(stack) == expected and shutil.disk_usage(stack.root).free > 100000
        volume.free()


def test_a_disk_that_filled_before_the_first_reclaim(stack, volume):
    stack.run(SOURCE / "scripts/synthetic-root", stack.root, "--logs", 12, "--log-bytes", 201000)
    expected = reading(stack)
    stack.start_pool()  # The pool makes the spare file, which reserves room for reclaim.
    volume.fill()
    stack.usagelog(*RECLAIM)
    assert reading(stack) == expected and stack.log_ids() == []


@pytest.mark.parametrize("ledger", [None, "ledger-1", "ledger-1-rescued"])
def test_a_reclaim_on_a_full_disk_killed_at_every_step(stack, volume, ledger):
    def fill():
        refill(stack, ledger and (FIXTURES / ledger).read_bytes())
        (stack.root / ".ledger.spare").write_bytes(bytes(2**17))
        volume.fill()
    fill()
    expected = reading(stack)
    for step in list(steps(stack, RECLAIM, CHANGING_CALLS.replace("fallocate,", ""))):
        fill()
        assert run_with_fault(stack, RECLAIM, step, "signal=KILL").returncode == -9
        assert reading(stack) == expected, step
        stack.usagelog(*RECLAIM)
        assert reading(stack) == expected and b"05:06" not in (stack.root / "ledger").read_bytes()
        assert set(files(stack)) == LEDGER_FILES | {"filler"}, step


def test_on_a_full_disk_a_batch_that_outgrows_the_spare_is_halved(stack, volume):
    path, views = stack.own_schema(), [f"{number:0>100}".replace("0", "v") for number in range(900)]
    path.write_text(path.read_text().replace('"topology",', json.dumps(views)[1:-1] + ","))
    stack.usagelog("reclaim")
    for first in range(0, 900, 90):
        add_log(stack, opened(*views[first:first + 90]) * 9)
    expected = reading(stack)
    volume.fill()
    assert run_json(stack, *RECLAIM)["events"] == 8100
    assert reading(stack) == expected and set(files(stack)) == LEDGER_FILES | {"filler"}


def test_with_no_free_space_at_all_it_fails_and_loses_nothing(stack, volume):
    add_log(stack, CONTENTS[0].ljust(2**16, "\n"))
    expected = reading(stack)
    volume.fill()
    result = stack.usagelog(*RECLAIM, check=False)
    assert result.returncode == 74 and "No space left" in result.stderr
    assert reading(stack) == expected
    volume.free()
    assert run_json(stack, *RECLAIM)["resumed_logs"] == 1
    assert reading(stack) == expected


def test_counts_needs_no_write_access(stack, volume):
    refill(stack)
    stack.usagelog("reclaim", "--keep", 1)
    assert volume.remount("ro")
    assert reading(stack)[0].total() == 123


@pytest.mark.parametrize("seed", range(3))
def test_random_appends_compactions_and_reclaims_agree_with_a_model(stack, seed):
    generator = random.Random(seed)
    log_ids = [new_id() for _ in range(5)]
    totals, malformed, days, ended = Counter(), 0, {}, Counter()
    for _ in range(60):
        action = generator.choice(["append"] * 4 + ["compact", "reclaim"])
        if action == "compact":
            stack.usagelog("compact", "--over", generator.randrange(2000))
        elif action == "reclaim":
            stack.usagelog("reclaim", "--keep", generator.randrange(5))
            for log_id in set(days) - set(stack.log_ids()):
                ended[min(len(days.pop(log_id)), 6)] += 1
        else:
            log_id = generator.choice(log_ids)
            stack.log_path(log_id).parent.mkdir(exist_ok=True)
            with stack.log_path(log_id).open("a") as log:
                for _ in range(generator.randrange(1, 9)):
                    name = generator.choice(["view_opened", "view_engaged"])
                    view = generator.choice(["graph", "npe", "mlir", "hologram", "no=value"])
                    day, count = generator.randrange(1, 9), generator.choice([None, None, 1, 412])
                    log.write(line(name, ts=f"2099-03-0{day}T10:00:00Z", count=count, view=view))
                    if view in ("hologram", "no=value"):
                        malformed += 1
                    else:
                        totals[name, view] += count or 1
                    if view != "no=value":
                        days.setdefault(log_id, set()).add(day)
        assert reading(stack) == (totals, malformed)
    kept = re.findall(r"sessions_active_\w+ (\d+)", (stack.root / "ledger").read_text())
    assert [int(sessions) for sessions in kept] == [ended[active] for active in range(1, 7)]


def loop_beside(load, jobs, enough):
    """Runs each job again and again under the load, until enough() or one of them fails."""
    stopping = threading.Event()

    def repeat(job):
        while not stopping.is_set():
            job()
    with load, ThreadPoolExecutor(len(jobs)) as threads:
        running = [threads.submit(repeat, job) for job in jobs]
        try:
            wait_until(lambda: enough() or any(job.done() for job in running), timeout=90)
        finally:
            stopping.set()
    for job in running:
        job.result()


def test_beside_a_busy_pool_the_totals_are_exact_and_never_go_down(stack):
    stack.lift_limits()
    load = Load(stack.start(), pause=0.002)
    readings, done = [], Counter()

    def change(*command):
        result = run_json(stack, *command)
        done.update({key: result.get(key, 0) for key in ("reclaimed_logs", "compacted_logs")})
    loop_beside(load, [lambda: change(*COMPACT), lambda: change(*RECLAIM),
                       lambda: change("reclaim", "--keep", 4),
                       lambda: readings.append(reading(stack))],
                lambda: len(readings) >= 60 and len(done) == 2 and min(done.values()) >= 40)
    readings.append(reading(stack))
    assert readings[-1] == (load.acknowledged_events(), 0)
    assert all(not earlier - later for (earlier, _), (later, _) in zip(readings, readings[1:]))
    assert set(load.verdicts()) == {(204, "written")}


def test_the_example_script_beside_a_busy_pool_loses_no_line(stack):
    stack.lift_limits()
    load = Load(stack.start(), pause=0.002)
    moved = stack.directory / "moved"
    moved.mkdir()
    script = SOURCE / "scripts/example-retention"
    loop_beside(load, [lambda: stack.run(script, stack.root, 0, moved)],
                lambda: len(os.listdir(moved)) >= 40)
    for path in moved.iterdir():
        add_log(stack, path.read_text())
    assert reading(stack) == (load.acknowledged_events(), 0)
