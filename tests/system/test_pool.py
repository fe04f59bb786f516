"""The master and its workers: starting, listening, reloading and stopping."""

import contextlib
import fcntl
import grp
import os
import resource
import signal
import socket
import struct

import pytest

from harness import new_id, parse_line, reserve_port, wait_until
from harness.fastcgi import HEADER, FastCGI, encode_request
from harness.pool import open_files
from harness.processes import PATIENCE_SECONDS, children, is_running
from harness.verdicts import DISABLED, WRITTEN


def run_ids(stack):
    return {parse_line(line)["run_id"] for log_id in stack.log_ids()
            for line in stack.lines(log_id)}


def test_workers_share_one_run_id_that_lasts_as_long_as_the_launch(stack):
    stack.start_pool(USAGE_WORKERS=3)
    assert len(stack.pool.workers()) == 3
    for worker in stack.pool.workers():
        stack.request()
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not is_running(worker))
    assert stack.pool.reload()
    stack.request()
    assert len(run_ids(stack)) == 1
    stack.pool.stop()
    stack.start_pool().request()
    assert len(run_ids(stack)) == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGQUIT])
def test_a_stop_finishes_the_request_in_flight_and_exits_0(stack, number):
    log_id = new_id()
    connection, idle = stack.start_pool().fastcgi(), stack.fastcgi()
    for kept in (connection, idle):
        kept.request()
    workers = stack.pool.workers()
    with open("/proc/net/unix") as table:
        [listener] = {f"socket:[{row[6]}]" for row in map(str.split, table)
                      if row[-1] == str(stack.pool.socket) and int(row[3], 16)}

    def listens(worker):
        return listener in open_files(worker)
    assert all(map(listens, workers))
    with stack.write_log(log_id).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        connection.socket.sendall(encode_request(HTTP_COOKIE=stack.session_cookie(log_id)))
        wait_until(lambda: stack.pool.has_open(log))
        for pid in (stack.pool.pid, *workers):  # Signal them all, as a terminal or systemd does.
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        # A worker that has seen the signal closes its listener.
        wait_until(lambda: not any(map(listens, workers)), interval=0.001)
    assert connection.read_response().verdict == WRITTEN
    assert stack.pool.process.wait(PATIENCE_SECONDS) == 0
    assert not any(map(is_running, workers)) and not stack.pool.socket.exists()


def test_workers_do_not_outlive_the_master_and_its_socket_can_be_used_again(stack):
    workers = stack.start_pool().pool.workers()
    stack.pool.stop(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, workers)))
    assert stack.start_pool().request().verdict == WRITTEN


def test_a_start_waits_for_the_workers_of_a_killed_pool_to_let_the_socket_go(stack):
    stack.redis.start()
    with socket.socket(socket.AF_UNIX) as dying:
        dying.bind(str(stack.pool.socket))
        dying.listen()
        dying.settimeout(PATIENCE_SECONDS)
        stack.pool.start(wait=False)
        dying.accept()[0].close()  # The new pool has found the socket in use.
    stack.pool.wait_for_output("ready")
    assert stack.request().verdict == WRITTEN


def test_a_crash_dumps_no_core(stack):
    def allow_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
    stack.redis.start()
    stack.pool.start(preexec_fn=allow_cores)
    for worker in stack.pool.workers():
        assert resource.prlimit(worker, resource.RLIMIT_CORE) == (0, 0)
    stack.pool.send(signal.SIGABRT)
    assert os.waitid(os.P_PID, stack.pool.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_KILLED


def test_management_records_are_answered_and_the_connection_goes_on(stack):
    get_values, get_values_result, unknown_type = 9, 10, 11
    connection = stack.start_pool().fastcgi()
    names = b"\x0e\x00FCGI_MAX_CONNS\x05\x00OTHER\x0f\x00FCGI_MPXS_CONNS"
    connection.socket.sendall(HEADER.pack(1, get_values, 0, len(names), 0) + names)
    assert connection.read_record() == (
        get_values_result, b"\x0e\x04FCGI_MAX_CONNS4096\x0f\x01FCGI_MPXS_CONNS0")
    connection.socket.sendall(HEADER.pack(1, 99, 0, 0, 0) + encode_request())
    assert connection.read_record() == (unknown_type, bytes([99]) + bytes(7))
    assert connection.read_response().verdict == connection.request().verdict == WRITTEN


def start_with_128_descriptors(stack):
    stack.lift_limits()
    stack.configure(USAGE_WORKERS=1)
    stack.redis.start()
    stack.pool.start(wrapper=["prlimit", "--nofile=128:128"])


@pytest.mark.parametrize("fsync", ["false", "true"])
def test_a_burst_past_the_limit_on_descriptors_fails_no_batch(stack, fsync):
    stack.configure(USAGE_FSYNC=fsync)
    start_with_128_descriptors(stack)
    log_ids = [stack.write_log(new_id()).parent.name for _ in range(200)]
    with stack.pool.paused():
        connections = [stack.fastcgi() for _ in log_ids]
        for connection, log_id in zip(connections, log_ids):
            connection.socket.sendall(encode_request(HTTP_COOKIE=stack.session_cookie(log_id)))
    assert {connection.read_response().verdict for connection in connections} == {WRITTEN}
    assert stack.request().verdict == WRITTEN


def test_idle_peers_give_way_and_the_crowd_is_one_fault(stack):
    start_with_128_descriptors(stack)
    for _ in range(200):
        stack.fastcgi()
    assert stack.request().verdict == WRITTEN
    stack.pool.wait_for_output("connections are accepted again")
    assert stack.pool.output().count("connections") == 2


def test_a_second_pool_on_a_live_socket_refuses_to_start(stack):
    stack.start_pool()
    result = stack.usagelogd(check=False)
    assert result.returncode != 0 and str(stack.pool.socket) in result.stderr
    assert stack.request().verdict == WRITTEN


def test_a_file_in_the_sockets_place_is_not_removed(stack):
    stack.pool.socket.write_text("somebody's data")
    assert stack.usagelogd(check=False).returncode != 0
    assert stack.pool.socket.read_text() == "somebody's data"


def test_the_socket_belongs_to_the_named_group(stack):
    mine = [group for group in grp.getgrall() if os.geteuid() == 0 or group.gr_gid
            in (os.getegid(), *os.getgroups())]
    group = max(mine, key=lambda group: group.gr_gid != os.getegid())
    stack.start_pool(USAGE_SOCKET_GROUP=group.gr_name)
    assert stack.pool.socket.stat().st_gid == group.gr_gid


def test_it_listens_on_a_loopback_port(stack):
    port = reserve_port()
    stack.redis.start()
    stack.pool.start(env={"USAGE_LISTEN": f"127.0.0.1:{port}"})
    with FastCGI(("127.0.0.1", port)) as connection:
        assert connection.request().verdict == WRITTEN
    stack.usagelog("ping", env={"USAGE_LISTEN": f"127.0.0.1:{port}"})


def test_a_peer_that_is_not_listed_is_dropped(stack):
    port = reserve_port()
    stack.redis.start()
    stack.pool.start(env={"USAGE_LISTEN": f"127.0.0.1:{port}",
                          "FCGI_WEB_SERVER_ADDRS": "127.0.0.2,127.0.0.11"})
    with pytest.raises(ConnectionError), FastCGI(("127.0.0.1", port)) as connection:
        connection.request()
    with FastCGI(("127.0.0.1", port), source="127.0.0.11") as connection:
        assert connection.request().verdict == WRITTEN
    assert len(stack.log_ids()) == 1


def test_a_connection_that_is_not_kept_is_closed_after_its_answer(stack):
    connection = stack.start_pool().fastcgi()
    assert connection.request(keep=False).verdict == WRITTEN
    assert connection.socket.recv(1) == b""


def test_idle_kept_connections_hold_up_nobody(stack):
    stack.start_pool(USAGE_WORKERS=1, USAGE_RECORDING_DISABLED="true")
    connections = [stack.fastcgi() for _ in range(200)]
    for connection in connections[::-1] * 2:
        assert connection.request().verdict == DISABLED


def test_a_reload_applies_new_settings_on_connections_that_stay_open(stack):
    connection = stack.start_pool().fastcgi()
    assert connection.request().verdict == WRITTEN
    stack.configure(USAGE_RECORDING_DISABLED="true")
    assert stack.pool.reload()
    assert connection.request().verdict == DISABLED


def test_a_bad_reload_keeps_all_of_the_old_configuration_for_new_workers_too(stack):
    [worker] = stack.start_pool(USAGE_WORKERS=1).pool.workers()
    stack.configure(USAGE_RECORDING_DISABLED="true", SECRET_KEY="short")
    assert not stack.pool.reload()
    assert "SECRET_KEY" in stack.pool.output()
    assert stack.request().verdict == WRITTEN
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: not is_running(worker))
    assert stack.request().verdict == WRITTEN


def test_the_mode_root_and_workers_change_only_at_a_restart(stack):
    other = stack.directory / "other"
    other.mkdir()
    with stack.env_file.open("a") as env_file:
        env_file.write(f"USAGE_DIR={stack.root}\n")
    stack.redis.start()
    stack.pool.start(env={"USAGE_DIR": None})
    with stack.env_file.open("a") as env_file:
        env_file.write(f"USAGE_DIR={other}\nUSAGE_WORKERS=5\nSERVER_MODE=false\n")
    stack.pool.reload()
    assert stack.request().verdict == WRITTEN
    assert len(stack.log_ids()) == 1 and not list(other.iterdir())
    assert len(stack.pool.workers()) == 2
    assert "restart" in stack.pool.output()


def master_behind(path):
    """The PID of the process that began to listen on the socket, which is the pool's master."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack("3i", credentials)[0]


def test_daemon_returns_once_the_pool_serves(stack):
    stack.redis.start()
    # Relative paths must go on meaning the same after it has detached.
    stack.configure(USAGE_DIR=stack.root.name, USAGE_SCHEMA=stack.own_schema().name)
    stack.pool.start("--daemon", "--env-file", stack.env_file.name, wait=False)
    assert stack.pool.process.wait(PATIENCE_SECONDS) == 0
    master = master_behind(stack.pool.socket)
    try:
        assert stack.request().verdict == WRITTEN
        assert os.getsid(master) != os.getsid(0) and len(children(master)) == 2
        stack.configure(USAGE_RECORDING_DISABLED="true")
        os.kill(master, signal.SIGHUP)
        wait_until(lambda: stack.metrics()["usagelogd_recording_enabled"] == 0)
    finally:
        os.kill(master, signal.SIGTERM)
        wait_until(lambda: not is_running(master))


def test_daemon_reports_a_bad_setting_in_the_foreground(stack):
    stack.configure(SECRET_KEY=None)
    result = stack.usagelogd("--daemon", check=False)
    assert result.returncode == 78 and "SECRET_KEY" in result.stderr


@pytest.mark.parametrize("abstract", [False, True])
def test_it_tells_systemd_when_it_is_ready_and_stopping(stack, abstract):
    name = f"{'@' if abstract else ''}{stack.directory}/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(name.replace("@", "\0"))
        systemd.settimeout(PATIENCE_SECONDS)
        stack.redis.start()
        stack.pool.start(env={"NOTIFY_SOCKET": name}, wait=False)
        assert b"READY=1" in systemd.recv(4096).splitlines()
        assert stack.request().verdict == WRITTEN
        stack.pool.stop()
        assert b"STOPPING=1" in systemd.recv(4096).splitlines()


def test_a_socket_from_systemd_wins_and_keeps_requests_over_a_restart(stack):
    path = stack.directory / "systemd.sock"
    stack.redis.start()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        hand_over = ["bash", "-c", f'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&{listener.fileno()}']
        for _ in range(2):
            with FastCGI(path) as waiting:
                waiting.socket.sendall(encode_request())
                stack.pool.start(wrapper=[*hand_over, "-"], pass_fds=[listener.fileno()])
                assert waiting.read_response().verdict == WRITTEN
            assert not stack.pool.socket.exists()
            assert stack.pool.stop() == 0


def test_it_serves_with_its_standard_streams_closed(stack):
    stack.redis.start()
    stack.pool.start(wrapper=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "-"], wait=False)
    wait_until(stack.pool.socket.exists)
    stack.usagelog("ping")
    log_id = new_id()
    assert stack.request(log_id=log_id).verdict == WRITTEN
    stack.redis.stop()  # This makes it print a warning, which must not land in a log.
    assert stack.request(log_id=log_id).verdict == WRITTEN
    assert [parse_line(line)["event"] for line in stack.lines(log_id)] == ["view_opened"] * 2
