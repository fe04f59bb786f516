"""What the pool does to the root, and the lock protocol that it shares with other programs."""

import fcntl
import os
import re
import resource
import select
import shutil
import signal
import struct
import stat
import time
from pathlib import Path

import pytest

from harness import batch, event, new_id, parse_line, wait_until
from harness.fastcgi import encode_request
from harness.processes import program
from harness.verdicts import LOG_FULL, QUOTA_FULL, UNAVAILABLE, WRITTEN

OLD_LINE = "ts=2026-12-24T17:02:11Z event=view_opened schema_version=1 view=graph count=412"
TORN_LINE = "ts=2026-12-24T17:02:11Z event=view_op"


@pytest.mark.parametrize("umask", [0, 0o077])
def test_directories_are_0700_files_0600_and_the_socket_0660(stack, umask):
    stack.redis.start()
    stack.pool.start(umask=umask)
    stack.request()
    assert stack.log_ids()
    for path in stack.root.rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
    assert stat.S_IMODE(stack.pool.socket.stat().st_mode) == 0o660


@pytest.mark.parametrize("content, kept", [(OLD_LINE + "\n", OLD_LINE), (TORN_LINE, TORN_LINE)])
def test_an_existing_log_is_appended_to_on_a_line_of_its_own(stack, content, kept):
    log_id = new_id()
    stack.start_pool(USAGE_WORKERS=1).request(log_id=log_id)
    stack.write_log(log_id, content)
    assert stack.request(log_id=log_id).verdict == WRITTEN
    old, new = stack.lines(log_id)
    assert old == kept and parse_line(new)["view"] == "operations"


def test_closing_a_torn_line_counts_towards_the_cap(stack):
    log_id, cap = new_id(), 65536
    stack.start_pool(USAGE_MAX_LOG_BYTES=cap).request(log_id=log_id)
    line = stack.log_path(log_id).stat().st_size
    path = stack.write_log(log_id, "x" * (cap - line))
    assert stack.request(log_id=log_id).verdict == LOG_FULL
    assert path.stat().st_size == cap - line


def test_a_batch_that_does_not_fit_is_not_written_in_part(stack):
    log_id, cap = new_id(), 65536
    path = stack.write_log(log_id, "\n" * (cap - 200))
    stack.start_pool(USAGE_MAX_LOG_BYTES=cap)
    assert stack.request(batch(*[event("view_opened", view="npe")] * 3), log_id).verdict == LOG_FULL
    assert path.stat().st_size == cap - 200
    assert stack.request(log_id=log_id).verdict == WRITTEN


@pytest.mark.parametrize("removed", ["log", "directory"])
def test_a_removed_log_is_made_again_by_the_next_request(stack, removed):
    log_id = new_id()
    connection, cookie = stack.start_pool().fastcgi(), stack.session_cookie(log_id)
    for _ in range(3):
        assert connection.request(HTTP_COOKIE=cookie).verdict == WRITTEN
        assert len(stack.lines(log_id)) == 1
        if removed == "log":
            stack.log_path(log_id).unlink()
        else:
            shutil.rmtree(stack.root / log_id)


def test_a_lock_that_stays_taken_for_a_second_is_503(stack):
    log_id = new_id()
    stack.start_pool()
    with stack.write_log(log_id).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        start = time.monotonic()
        assert stack.request(log_id=log_id).verdict == UNAVAILABLE
        assert time.monotonic() - start > 0.9
    assert stack.lines(log_id) == []
    assert stack.request(log_id=log_id).verdict == WRITTEN


def test_a_writer_that_waited_for_the_lock_follows_a_replaced_log(stack):
    log_id = new_id()
    connection = stack.start_pool().fastcgi()
    request = encode_request(HTTP_COOKIE=stack.session_cookie(log_id))
    replacement = stack.root / "replacement"
    replacement.write_text(OLD_LINE + "\n")
    with stack.write_log(log_id).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        connection.socket.sendall(request)
        wait_until(lambda: stack.pool.has_open(log), interval=0.001)
        replacement.rename(stack.log_path(log_id))
        fcntl.flock(log, fcntl.LOCK_UN)
        assert connection.read_response().verdict == WRITTEN
        assert log.read() == ""
    assert len(stack.lines(log_id)) == 2


def test_a_lasting_fault_is_logged_once_and_once_more_when_it_ends(stack):
    stack.start_pool(USAGE_WORKERS=4)
    connections = [stack.fastcgi() for _ in range(12)]
    quiet = len(stack.pool.output().splitlines())
    aside = stack.root.rename(stack.directory / "aside")
    assert {connection.request().verdict for connection in connections * 2} == {UNAVAILABLE}
    assert len(stack.pool.output().splitlines()) == quiet + 1
    aside.rename(stack.root)
    assert {connection.request().verdict for connection in connections * 2} == {WRITTEN}
    wait_until(lambda: len(stack.pool.output().splitlines()) > quiet + 1)
    assert len(stack.pool.output().splitlines()) == quiet + 2


def start_traced(stack, *options):
    """Starts a pool of one worker under strace, and returns the path of the trace."""
    trace = stack.directory / "trace"
    strace = [program("strace"), "-D", "-f", "-y", "-o", trace, *options]
    if stack.run(*strace, "true", check=False).returncode != 0:
        pytest.skip("tracing a process is not allowed here")
    stack.configure(USAGE_WORKERS=1)
    stack.redis.start()
    # LeakSanitizer cannot run under a tracer.
    stack.pool.start(wrapper=strace, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return trace


@pytest.mark.parametrize("fsync, syncs", [("true", 2), ("false", 0)])
def test_fsync_syncs_each_log_of_a_group_once_before_its_answers(stack, fsync, syncs):
    stack.configure(USAGE_FSYNC=fsync)
    log_ids = [stack.write_log(new_id()).parent.name for _ in range(2)]
    trace = start_traced(stack, "-s", "40", "-e", "trace=fsync,fdatasync,write,writev,%network")
    connections = [stack.fastcgi() for _ in range(10)]
    for connection in connections:
        connection.get("/api/event-log/healthz")
    [worker] = stack.pool.workers()
    os.kill(worker, signal.SIGSTOP)
    wait_until(lambda: "stopped by SIGSTOP" in trace.read_text())
    for connection, log_id in zip(connections, log_ids * 5):
        connection.socket.sendall(encode_request(HTTP_COOKIE=stack.session_cookie(log_id)))
    os.kill(worker, signal.SIGCONT)
    assert [connection.read_response().verdict for connection in connections] == [WRITTEN] * 10
    wait_until(lambda: trace.read_text().count("Status: 204") == 10)
    steps = re.findall(r"sync(?=\(\d+<\S*events\.log>)|Status: 204", trace.read_text())
    assert steps.count("sync") == syncs
    for end in range(len(steps) if syncs else 0):
        assert steps[:end].count("Status: 204") <= 5 * steps[:end].count("sync")


def test_fsync_makes_a_new_logs_name_last_too(stack):
    stack.configure(USAGE_FSYNC="true")
    trace, log_id = start_traced(stack, "-e", "trace=fsync,fdatasync"), new_id()
    assert stack.request(log_id=log_id).verdict == WRITTEN
    assert set(re.findall(r"sync\(\d+<(\S+)>", trace.read_text())) == {
        str(path.resolve()) for path in (stack.root, stack.root / log_id, stack.log_path(log_id))}


def test_a_batch_that_could_not_be_synced_is_not_acknowledged_or_kept(stack):
    stack.configure(USAGE_FSYNC="true")
    log_id = stack.write_log(new_id()).parent.name
    start_traced(stack, "-e", "inject=fsync,fdatasync:error=EIO")
    assert stack.request(log_id=log_id).verdict == UNAVAILABLE
    assert stack.lines(log_id) == []


def test_a_batch_whose_close_fails_is_not_acknowledged_or_kept(stack):
    """NFS may not report a full disk until close(). strace makes the root look like NFS."""
    path = stack.write_log(new_id(), OLD_LINE + "\n")
    nfs_magic = struct.pack("l", 0x6969).hex()
    start_traced(stack, "-P", path, "-P", stack.root, "-e", "inject=close:error=ENOSPC",
                 "-e", f"inject=fstatfs:poke_exit=@arg2={nfs_magic}")
    assert stack.request(log_id=path.parent.name).verdict == UNAVAILABLE
    assert path.read_text() == OLD_LINE + "\n"


def test_a_batch_that_cannot_be_taken_back_gets_no_answer(stack):
    """A 503 would have the client send it again."""
    stack.configure(USAGE_FSYNC="true")
    path = stack.write_log(new_id(), OLD_LINE + "\n")
    start_traced(stack, "-P", path, "-e", "inject=fdatasync,ftruncate:error=EIO")
    with pytest.raises(ConnectionError):
        stack.request(log_id=path.parent.name)
    assert stack.request().verdict == WRITTEN


def test_a_filesystem_that_cannot_sync_directories_takes_new_logs(stack):
    stack.configure(USAGE_FSYNC="true")
    trace = start_traced(stack, "-e", "trace=fsync", "-e", "inject=fsync:error=EINVAL")
    assert stack.request().verdict == WRITTEN
    assert "INJECTED" in trace.read_text()


def threads_in_a_delayed_call(stack):
    """Counts the worker's background threads that strace has stopped. It stops a thread briefly at
    every system call, and for a long time at one that it delays."""
    [worker] = stack.pool.workers()
    return sum(task.joinpath("stat").read_text().rpartition(")")[2].split()[0] == "t"
               for task in Path(f"/proc/{worker}/task").iterdir() if task.name != str(worker))


def send_batches(stack, log_ids):
    connections = [stack.fastcgi() for _ in log_ids]
    for connection, log_id in zip(connections, log_ids):
        connection.socket.sendall(encode_request(HTTP_COOKIE=stack.session_cookie(log_id)))
    return connections


def test_120_logs_are_synced_at_once(stack):
    stack.configure(USAGE_FSYNC="true")
    log_ids = [stack.write_log(new_id(), "\n").parent.name for _ in range(120)]
    start_traced(stack, "--seccomp-bpf", "-e", "trace=fdatasync",
                 "-e", "inject=fdatasync:delay_enter=60s")
    connections = send_batches(stack, log_ids)
    wait_until(lambda: threads_in_a_delayed_call(stack) == len(log_ids))
    assert not select.select([connection.socket for connection in connections], [], [], 0)[0]
    tracer = re.search(r"TracerPid:\s+(\d+)", Path(f"/proc/{stack.pool.pid}/status").read_text())
    stack.pool.stop(signal.SIGKILL)
    # Otherwise strace would keep running until the delay is over.
    os.kill(int(tracer[1]), signal.SIGKILL)


@pytest.mark.slow
def test_a_slow_sync_delays_only_its_own_visitor_whose_next_batch_waits_for_it(stack):
    stack.configure(USAGE_FSYNC="true")
    slow, other = (stack.write_log(new_id(), "\n") for _ in range(2))
    start_traced(stack, "-P", slow, "-e", "inject=fdatasync:delay_enter=2s")
    [first] = send_batches(stack, [slow.parent.name])
    wait_until(lambda: slow.stat().st_size > 1)
    [second] = send_batches(stack, [slow.parent.name])
    assert stack.request(log_id=other.parent.name).verdict == WRITTEN
    assert not select.select([first.socket], [], [], 0)[0]
    assert first.read_response().verdict == second.read_response().verdict == WRITTEN


def start_slow_sync(stack, delay):
    """Returns a log that is being synced, and the connection of the batch that is in it."""
    stack.configure(USAGE_FSYNC="true")
    path = stack.write_log(new_id(), "\n")
    start_traced(stack, "--seccomp-bpf", "-P", path, "-e", "trace=fdatasync",
                 "-e", f"inject=fdatasync:delay_enter={delay}")
    [connection] = send_batches(stack, [path.parent.name])
    wait_until(lambda: path.stat().st_size > 1)
    return path, connection


@pytest.mark.slow
def test_a_stop_finishes_a_slow_sync_and_refuses_the_batch_behind_it_unwritten(stack):
    path, first = start_slow_sync(stack, "3500ms")
    size = path.stat().st_size
    [second] = send_batches(stack, [path.parent.name])
    stack.pool.send(signal.SIGTERM)
    assert second.read_response().verdict == UNAVAILABLE
    assert first.read_response().verdict == WRITTEN
    assert stack.pool.process.wait() == 0
    assert path.stat().st_size == size


@pytest.mark.slow
def test_batches_behind_a_slow_sync_leave_the_descriptors_to_other_logs(stack):
    other = stack.write_log(new_id()).parent.name
    path, first = start_slow_sync(stack, "3s")
    resource.prlimit(stack.pool.workers()[0], resource.RLIMIT_NOFILE, (128, 128))
    waiting = send_batches(stack, [path.parent.name] * 30)
    assert stack.request(log_id=other).verdict == WRITTEN
    assert not select.select([first.socket], [], [], 0)[0]
    assert {each.read_response().verdict for each in (first, *waiting)} == {WRITTEN}
    assert path.read_text().count("event=") == 31


def test_the_logs_are_counted_only_on_demand_and_not_for_each_request(stack):
    stack.configure(USAGE_MAX_LOGS=3)
    log_ids = [stack.write_log(new_id()).parent.name for _ in range(3)]
    trace = start_traced(stack, "-e", "trace=getdents64")

    def counts():
        return len(re.findall(r"/root>.* = 0$", trace.read_text(), re.MULTILINE))
    assert stack.request(log_id=log_ids[0]).verdict == WRITTEN
    assert stack.probe("readyz").status == 200
    assert counts() == 0
    for _ in range(100):
        assert stack.request().verdict == QUOTA_FULL
        assert stack.metrics()["usagelogd_logs"] == 3
    assert 0 < counts() < 20


def test_the_root_itself_may_be_a_symlink(stack):
    link = stack.directory / "link"
    link.symlink_to(stack.root)
    assert stack.start_pool(USAGE_DIR=link).request().verdict == WRITTEN
    assert stack.log_ids()


def test_a_write_that_is_cut_short_leaves_no_partial_line(stack):
    log_id, limit = new_id(), 1 << 20
    path = stack.write_log(log_id, "\n" * (limit - 10))
    for worker in stack.start_pool().pool.workers():
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (limit, limit))
    assert stack.request(log_id=log_id).verdict == UNAVAILABLE
    assert path.stat().st_size == limit - 10


def test_a_locked_log_holds_up_no_other(stack):
    locked = new_id()
    waiting = stack.start_pool(USAGE_WORKERS=1).fastcgi()
    with stack.write_log(locked).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        waiting.socket.sendall(encode_request(HTTP_COOKIE=stack.session_cookie(locked)))
        assert stack.request().verdict == WRITTEN
    assert waiting.read_response().verdict == WRITTEN


def test_a_log_is_read_for_a_torn_line_only_after_another_writer(stack):
    path = stack.write_log(new_id(), "torn")
    trace = start_traced(stack, "-P", path, "-e", "trace=pread64")
    for foreign in ("", "", "", "torn again", ""):
        with path.open("a") as log:
            log.write(foreign)
        assert stack.request(log_id=path.parent.name).verdict == WRITTEN
    assert [line[:3] for line in stack.lines(path.parent.name)] == [
        "tor", "ts=", "ts=", "ts=", "tor", "ts=", "ts="]
    assert len(re.findall(r", 1, \d+\) += 1$", trace.read_text(), re.MULTILINE)) == 2
