"""usagelog compact, hosted and local."""

import fcntl
import os
import threading

from harness import new_id
from harness.roots import add_log, files, line, opened, reading, run_json

GRAPH = ("view_opened", "graph")
GOOD = opened("graph")
ALL = ("compact", "--over", 0)


def test_each_day_and_combination_becomes_one_summary(stack):
    kept = ["not  logfmt\r\n", opened("hologram"), "x" * 200000 + "\n"]
    late, next_day = "2026-03-04T23:59:59Z", "2026-03-05T00:00:00Z"
    log_id = add_log(stack, (
        GOOD + kept[0] + opened("graph", ts=late) + "\n" + opened("graph", count=10) + kept[1]
        + kept[2] + opened("graph", "graph", ts=next_day) + GOOD[:30]), idle=5000)
    before = stack.log_path(log_id).stat()
    result = run_json(stack, *ALL)
    after = stack.log_path(log_id).stat()
    assert stack.log_path(log_id).read_bytes().decode() == (
        "".join(kept) + opened("graph", ts=late, count=12) + opened("graph", ts=next_day, count=2)
        + GOOD[:30])
    assert (after.st_mtime_ns, after.st_mode) == (before.st_mtime_ns, before.st_mode)
    assert result == {"mode": "hosted", "root": str(stack.root), "compacted_logs": 1,
                      "saved_bytes": before.st_size - after.st_size, "unshrinkable_logs": 0,
                      "busy_logs": 0, "failed_logs": 0}


def test_by_default_it_takes_the_logs_over_half_the_cap(stack):
    stack.configure(USAGE_MAX_LOG_BYTES=200 * len(GOOD))
    half, over = add_log(stack, GOOD * 100), add_log(stack, GOOD * 101)
    stack.usagelog("compact")
    assert (len(stack.lines(half)), len(stack.lines(over))) == (100, 1)
    stack.usagelog("compact", "--over", "1K")
    assert len(stack.lines(half)) == 1


def test_it_says_how_many_it_could_not_shrink_and_leaves_them(stack):
    add_log(stack, "garbage\n" * 100)
    add_log(stack, opened("graph", count=7))
    before = files(stack)
    assert run_json(stack, *ALL)["unshrinkable_logs"] == 2
    assert files(stack) == before


def test_more_groups_than_it_holds_at_once(stack):
    times = [f"{year}-01-{day:02}T00:00:00Z" for year in range(1000, 1850) for day in range(1, 21)]
    add_log(stack, "".join(opened("graph", "graph", ts=ts) for ts in times))
    assert run_json(stack, *ALL)["compacted_logs"] == 1
    assert reading(stack) == ({GRAPH: 2 * len(times)}, 0)


def test_a_full_log_takes_batches_again_at_once(stack):
    log_id = add_log(stack, GOOD * 400)
    stack.start_pool(USAGE_MAX_LOG_BYTES=400 * len(GOOD))
    assert stack.request(log_id=log_id).verdict == (507, "log_full")
    stack.usagelog("compact")
    assert stack.request(log_id=log_id).verdict == (204, "written")
    assert sum(reading(stack)[0].values()) == 401


def test_a_locked_or_unreadable_log_is_reported_and_the_rest_shrink(stack):
    locked, free = add_log(stack, GOOD * 9), add_log(stack, GOOD * 9)
    with stack.log_path(locked).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        assert stack.usagelog(*ALL, check=False).returncode == 75
    assert (len(stack.lines(locked)), len(stack.lines(free))) == (9, 1)
    stack.log_path(new_id()).mkdir(parents=True)
    assert stack.usagelog(*ALL, check=False).returncode == 74
    assert len(stack.lines(locked)) == 1


def test_without_a_local_log_nothing_is_made(stack):
    stack.use_local_mode()
    assert run_json(stack, "compact")["mode"] == "local"
    assert not stack.root.exists()


def test_local_writers_that_take_no_lock_lose_nothing(stack):
    stack.use_local_mode()
    path = stack.write_log(None, GOOD * 9)
    stopping = threading.Event()
    written = []

    def write():
        while not stopping.wait(0.0005):
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
            stopping.wait(0.0002)
            written.append(os.write(descriptor, line("view_engaged", view="npe").encode()))
            os.close(descriptor)
    writers = [threading.Thread(target=write) for _ in range(2)]
    for writer in writers:
        writer.start()
    try:
        compacted = sum(run_json(stack, *ALL, check=False)["compacted_logs"] for _ in range(15))
    finally:
        stopping.set()
        for writer in writers:
            writer.join()
    assert compacted > 0
    assert reading(stack) == ({GRAPH: 9, ("view_engaged", "npe"): len(written)}, 0)


def test_a_local_log_that_a_writer_keeps_open_is_left_alone(stack):
    stack.use_local_mode()
    with stack.write_log(None, GOOD * 9).open("a") as log:
        assert stack.usagelog(*ALL, check=False).returncode == 75
        log.write(GOOD)
    assert list(files(stack)) == ["events.log"] and reading(stack) == ({GRAPH: 10}, 0)
