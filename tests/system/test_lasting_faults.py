"""Faults that hit only some requests: each is logged once, and holds up no other request."""

import fcntl
import os
import re
import resource
import signal

import pytest

from harness import SOURCE, new_id, wait_until
from harness.fastcgi import encode_request
from harness.verdicts import UNAVAILABLE, WRITTEN
from test_storage import start_slow_sync

ACL_COMMANDS = re.search(r"ACL SETUSER .* ~usagelog:\* (.*)",
                         (SOURCE / "docs/limits.md").read_text())[1]


def lines_with(stack, text):
    return [line for line in stack.pool.output().splitlines() if text in line]


@pytest.mark.parametrize("command", ["time", "rpush", "hset"])
def test_a_redis_that_denies_one_command_is_one_fault(stack, command):
    log_id = stack.write_log(new_id()).parent.name
    stack.redis.start(f"user pool on >secret ~usagelog:* {ACL_COMMANDS} -{command}")
    stack.start_pool(REDIS_URL=stack.redis.url.replace("//", "//pool:secret@"))
    for _ in range(5):
        assert stack.request(log_id=log_id).verdict == WRITTEN
        assert stack.request().verdict == UNAVAILABLE
    assert len(lines_with(stack, "Redis")) == 1
    assert stack.probe("readyz").text.strip() == "degraded"
    assert "Redis is unavailable" in stack.usagelogd("--check").stderr
    stack.redis.command("ACL", "SETUSER", "pool", f"+{command}")
    wait_until(lambda: stack.request().verdict == WRITTEN)
    assert stack.redis.command("KEYS", "*probe") == []


def test_a_log_without_room_beside_one_with_room_is_one_fault(stack):
    limit = 1 << 20
    cramped = stack.write_log(new_id(), "\n" * (limit - 10)).parent.name
    roomy = stack.write_log(new_id()).parent.name
    for worker in stack.start_pool().pool.workers():
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (limit, limit))
    for _ in range(3):
        assert stack.request(log_id=cramped).verdict == UNAVAILABLE
        assert stack.request(log_id=roomy).verdict == WRITTEN
    assert len(lines_with(stack, "be written")) == 1


def test_the_fault_of_bad_logs_is_over_only_when_all_of_them_work(stack):
    paths = [stack.log_path(new_id()) for _ in range(2)]
    stack.start_pool()
    for path in paths:
        path.mkdir(parents=True)
        assert stack.request(log_id=path.parent.name).verdict == UNAVAILABLE
    for path in reversed(paths):
        assert not lines_with(stack, "written again")
        path.rmdir()
        assert stack.request(log_id=path.parent.name).verdict == WRITTEN
    assert len(lines_with(stack, "written again")) == 1


def test_a_leased_log_holds_up_no_other(stack):
    """A file server that exports the root takes leases for its clients."""
    leased, other = (stack.write_log(new_id()).parent.name for _ in range(2))
    waiting = stack.start_pool(USAGE_WORKERS=1).fastcgi()
    stack.defer(signal.signal, signal.SIGIO, signal.signal(signal.SIGIO, signal.SIG_IGN))
    with stack.log_path(leased).open() as log:
        fcntl.fcntl(log, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        waiting.socket.sendall(encode_request(HTTP_COOKIE=stack.session_cookie(leased)))
        wait_until(lambda: fcntl.fcntl(log, fcntl.F_GETLEASE) == fcntl.F_UNLCK)
        assert stack.request(log_id=other).verdict == WRITTEN
    assert waiting.read_response().verdict == WRITTEN


def test_an_outage_of_redis_ends_though_the_worker_that_saw_it_is_gone(stack):
    stack.configure(USAGE_WORKERS=1)
    [worker] = stack.pool.start().workers()
    os.kill(worker, signal.SIGSTOP)
    stack.redis.start()
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: lines_with(stack, "Redis is back"), timeout=10)


def test_a_reload_that_loses_the_list_of_peers_is_refused(stack):
    """A pool that listens beyond loopback would then refuse every web server."""
    stack.start_pool(FCGI_WEB_SERVER_ADDRS="127.0.0.2")
    stack.configure(FCGI_WEB_SERVER_ADDRS="127.0.0.3")
    assert stack.pool.reload()
    stack.configure(FCGI_WEB_SERVER_ADDRS=None)
    assert not stack.pool.reload()
    assert lines_with(stack, "FCGI_WEB_SERVER_ADDRS")


@pytest.mark.slow
def test_a_sync_that_sticks_is_a_fault_until_it_ends(stack):
    _, waiting = start_slow_sync(stack, "14s")
    assert stack.probe("readyz").text.strip() == "ok"
    wait_until(lambda: lines_with(stack, "the volume does not answer"), timeout=14)
    assert stack.probe("readyz").text.strip() == "degraded"
    assert "the volume does not answer" in stack.usagelog("status", check=False).stdout
    assert waiting.read_response().verdict == WRITTEN
    wait_until(lambda: lines_with(stack, "the volume answers again"))
    assert len(lines_with(stack, "the volume")) == 2
    assert stack.probe("readyz").text.strip() == "ok"
