"""Faults of processes and of the volume, each under load.

Every test ends by comparing the files with the answers: no acknowledged batch is missing, torn or
interleaved, and no refused one is there.
"""

import contextlib
import os
import shutil
import signal

import pytest

from harness import Load, wait_until
from harness.fastcgi import encode_request
from harness.processes import is_running
from harness.verdicts import NO_POOL, UNAVAILABLE, WRITTEN
from harness.volume import Volume


@pytest.fixture(autouse=True)
def no_rate_limits(stack):
    stack.lift_limits()


@contextlib.contextmanager
def under_load(stack, **options):
    """The visitors are being recorded before the block, and must be again after it."""
    with Load(stack, **options) as load:
        load.wait_for(WRITTEN)
        yield load
        load.wait_for(WRITTEN)


def test_workers_killed(stack):
    with under_load(stack.start(USAGE_WORKERS=4), pause=0.002) as load:
        for count in (1, 2, 4):
            wait_until(lambda: len(stack.pool.workers()) == 4)
            for worker in stack.pool.workers()[:count]:
                os.kill(worker, signal.SIGKILL)
            load.wait_for(WRITTEN)
    load.verify(torn_logs=1)
    assert set(load.verdicts()) <= {WRITTEN, NO_POOL}
    wait_until(lambda: stack.metrics()["usagelogd_worker_restarts_total"] == 7)


def test_the_master_killed_and_started_again(stack):
    with under_load(stack.start(), pause=0.002) as load:
        workers = stack.pool.workers()
        stack.pool.stop(signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, workers)))
        load.wait_for(NO_POOL)
        stack.pool.start()
    load.verify(torn_logs=1)


def test_a_graceful_stop_writes_nothing_that_it_does_not_acknowledge(stack):
    with under_load(stack.start(), pause=0.002) as load:
        assert stack.pool.stop() == 0
        stack.pool.start()
    load.verify()
    assert sum(len(stack.lines(log_id)) for log_id in load.log_ids) == sum(
        load.acknowledged_events().values())


@pytest.mark.slow
def test_a_stopped_worker_is_replaced(stack):
    with under_load(stack.start(), pause=0.1) as load:
        stopped, healthy = stack.pool.workers()
        os.kill(stopped, signal.SIGSTOP)
        wait_until(lambda: not is_running(stopped) and len(stack.pool.workers()) == 2)
    load.verify(torn_logs=1)
    assert healthy in stack.pool.workers()


def test_20_reloads_one_with_a_bad_schema_fail_no_request(stack):
    schema = stack.own_schema()
    good = schema.read_text()
    with under_load(stack.start(USAGE_WORKERS=4), pause=0.002) as load:
        for number in range(20):
            schema.write_text(good[:100] if number == 9 else good)
            assert stack.pool.reload() == (number != 9)
            load.wait_for(WRITTEN, times=1)
    assert set(load.verdicts()) == {WRITTEN}
    load.verify()
    metrics = stack.metrics()
    assert sorted(count for name, count in metrics.items() if "reloads_total" in name) == [1, 19]
    assert metrics["usagelogd_worker_restarts_total"] == 0


def start_on_volume(stack):
    volume = Volume(stack)
    stack.redis.start()
    stack.pool.start(wrapper=volume.enter)
    stack.nginx.lift_edge_limits()
    stack.nginx.start()
    return volume


def test_a_full_disk(stack):
    volume = start_on_volume(stack)
    with under_load(stack) as load:
        volume.fill()
        load.wait_for(UNAVAILABLE)
        assert stack.request().verdict == UNAVAILABLE
        assert stack.log_ids() == sorted(load.log_ids), "a log that holds nothing takes a slot"
        assert stack.probe("readyz").status == 503
        volume.free()
    load.verify()
    assert stack.probe("readyz").status == 200


def test_a_read_only_volume(stack):
    volume = start_on_volume(stack)
    with under_load(stack) as load:
        wait_until(lambda: volume.remount("ro"))
        load.wait_for(UNAVAILABLE)
        assert stack.probe("readyz").status == 503
        assert volume.remount("rw")
    load.verify()


@pytest.mark.parametrize("change", ["log removed", "log replaced", "directory removed"])
def test_a_log_removed_or_replaced(stack, change):
    with under_load(stack.start()) as load:
        moved = {log_id: [stack.directory / log_id] for log_id in load.log_ids}
        for log_id, [kept] in moved.items():
            path = stack.log_path(log_id)
            os.link(path, kept)
            if change == "log removed":
                path.unlink()
            elif change == "log replaced":
                path.with_name("new").touch(0o600)
                path.with_name("new").replace(path)
            else:
                shutil.rmtree(path.parent.rename(stack.directory / "removed"))
        load.wait_for(WRITTEN, times=1)
        sizes = [kept.stat().st_size for [kept] in moved.values()]
    load.verify(moved)
    assert [kept.stat().st_size for [kept] in moved.values()] == sizes


def test_the_root_removed_and_replaced(stack):
    with under_load(stack.start()) as load:
        old = stack.root.rename(stack.directory / "old")
        load.wait_for(UNAVAILABLE)
        assert not stack.root.exists()
        stack.root.mkdir()
    load.verify({log_id: [old / log_id / "events.log"] for log_id in load.log_ids})
    assert stack.log_ids() == sorted(load.log_ids)


@pytest.mark.parametrize("kind", ["symlink", "dangling symlink", "FIFO"])
def test_something_else_in_a_logs_place(stack, kind):
    target, impostor = stack.directory / "target", stack.directory / "impostor"
    if kind == "FIFO":
        os.mkfifo(impostor)
    else:
        impostor.symlink_to(target)
    if kind == "symlink":
        target.touch()
    with under_load(stack.start()) as load:
        victim, *others = load.log_ids
        path, kept = stack.log_path(victim), stack.directory / "kept"
        os.link(path, kept)
        impostor.replace(path)
        load.wait_for(UNAVAILABLE, log_ids=[victim])
        load.wait_for(WRITTEN, log_ids=others)
        assert stack.probe("readyz").status == 200
        kept.replace(path)
    load.verify()
    assert target.read_text() == "" if kind == "symlink" else not target.exists()
    assert {attempt.verdict for attempt in load.attempts if attempt.log_id != victim} == {WRITTEN}
    assert len(stack.pool.output().splitlines()) < 6, "the fault was logged again and again"


@pytest.mark.parametrize("holds_a_log", [False, True])
def test_a_symlink_in_a_directorys_place_is_not_followed(stack, holds_a_log):
    target = stack.directory / "target"
    target.mkdir()
    if holds_a_log:
        (target / "events.log").touch()
    (stack.root / ("a" * 32)).symlink_to(target)
    assert stack.start_pool().request(log_id="a" * 32).verdict == UNAVAILABLE
    assert [path.stat().st_size for path in target.iterdir()] == [0] * holds_a_log


def test_peers_that_stall_halfway_hold_up_nobody_for_long(stack):
    request = encode_request()
    with under_load(stack.start(), pause=0.05) as load:
        for length in (3, 16, 40, len(request) - 20, len(request) - 1):
            for _ in range(2):
                stack.fastcgi().socket.sendall(request[:length])
    load.verify()
    assert set(load.verdicts()) == {WRITTEN}
    assert stack.metrics()["usagelogd_worker_restarts_total"] == 0


def test_peers_that_hang_up_or_talk_nonsense(stack):
    request = encode_request()
    absurd_lengths = b"\x01\x04\x00\x01\x00\x08\x00\x00" + b"\xff" * 8
    with under_load(stack.start()) as load:
        for data in (b"", request[:20], request[:-30], request, b"GET / HTTP/1.1\r\n\r\n",
                     request[:16] + absurd_lengths, bytes(64)):
            connection = stack.fastcgi()
            connection.socket.sendall(data)
            connection.close()
    load.verify()
    assert len(stack.log_ids()) <= len(load.log_ids) + 1, "a request that was cut short was written"
