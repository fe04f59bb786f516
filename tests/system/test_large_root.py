"""A root so large that the pool counts it in the background, and keeps the quota all the same."""

import concurrent.futures
import os
import shutil
import time

import pytest

from harness import burst, new_id, wait_until
from harness.processes import program
from harness.verdicts import QUOTA_FULL, WRITTEN

LOGS = 2500


def add_logs(stack, count):
    for _ in range(count):
        stack.write_log(new_id())


@pytest.fixture
def large(stack):
    stack.lift_limits()
    add_logs(stack, LOGS)
    return stack


def test_no_newcomer_has_the_logs_counted_whatever_else_changes(large):
    if large.run(program("strace"), "-o", os.devnull, "true", check=False).returncode:
        pytest.skip("strace is not allowed here")
    trace = large.directory / "trace"
    large.configure(USAGE_MAX_LOGS=2 * LOGS)
    large.redis.start()
    large.pool.start(wrapper=[program("strace"), "--daemonize", "--follow-forks", "--seccomp-bpf",
                              "--trace=%%stat", "--output", trace])
    at_the_start = trace.read_text().count("events.log")
    for log_id in large.log_ids()[:5]:
        shutil.rmtree(large.root / log_id)
        large.redis.command("FLUSHALL")
        assert large.request().verdict == WRITTEN
    assert 0 < trace.read_text().count("events.log") - at_the_start < LOGS


def test_two_pools_fill_the_quota_exactly_while_redis_forgets(large):
    for _ in range(20):
        (large.root / new_id()).mkdir()  # These hold no log, and take no slot.
    large.start(USAGE_MAX_LOGS=LOGS + 150)
    other = large.add_pool("other").start()
    with concurrent.futures.ThreadPoolExecutor() as threads, large.fastcgi(other) as connection:
        first = threads.submit(burst, large, 150)
        second = []
        for _ in range(100):
            large.redis.command("FLUSHALL")
            second.append(connection.request().verdict)
    assert first.result()[WRITTEN] + second.count(WRITTEN) == 150
    assert len(large.log_ids()) == LOGS + 150
    assert large.request().verdict == QUOTA_FULL


def test_logs_that_are_copied_in_take_slots_and_those_that_are_deleted_free_them(large):
    def slow_newcomer():
        # Slow enough that these newcomers alone cannot fill the quota before the timeout.
        time.sleep(0.1)
        return large.request().verdict

    large.start_pool(USAGE_MAX_LOGS=LOGS + 200)
    assert large.request().verdict == WRITTEN
    add_logs(large, 200)
    wait_until(lambda: slow_newcomer() == QUOTA_FULL, timeout=10)
    for log_id in large.log_ids()[:200]:
        large.log_path(log_id).unlink()
    wait_until(lambda: slow_newcomer() == WRITTEN, timeout=10)
