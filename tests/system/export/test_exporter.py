"""The exporter of a running pool, with real curl and an endpoint on loopback."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from harness import wait_until
from harness.pool import open_files
from harness.processes import children, is_running, program
from harness.receiver import TOKEN, opt_in

# The last push may delay a stop by at most 3 seconds. The extra time allows for a busy machine. The
# sum is still far below the 10 seconds that any other push may take.
STOP_SECONDS = 3 + 1.5


@pytest.fixture
def short_minute(stack):
    """An environment in which the pool's minute lasts 50 ms."""
    library = stack.directory / "short_minute.so"
    stack.run(program("cc"), "-shared", "-fPIC", "-o", library,
              Path(__file__).with_name("short_minute.c"))
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def exporters(master):
    return [pid for pid in children(master) if "anon_inode:[timerfd]" in open_files(pid)]


def settle(master, receiver, count=1):
    """Waits until that many pushes are over, and returns the exporter."""
    receiver.wait_for(count)
    [exporter] = exporters(master)
    wait_until(lambda: "memfd" not in str(open_files(exporter)), "the push's end")
    return exporter


def timed_stop(pool):
    start = time.monotonic()
    assert pool.stop() == 0
    return time.monotonic() - start


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_push_at_launch_and_one_at_stop_with_the_last_event(stack, receiver, number):
    stack.pool.start(start_new_session=True)
    exporter = settle(stack.pool.pid, receiver)
    assert not any(link.startswith("socket:") for link in open_files(exporter))
    os.kill(exporter, number)
    assert stack.request().outcome == "written"
    os.killpg(stack.pool.pid, number)
    assert stack.pool.process.wait() == 0
    assert [(push.total("app_start_total"), push.total("view_opened_total"))
            for push in receiver.pushes] == [(1, 0), (1, 1)]
    assert "warning" not in stack.pool.output() and TOKEN not in stack.pool.output()


def test_a_relaunch_is_the_same_series_and_no_reset(stack, receiver):
    for launches in (1, 2):
        settle(stack.pool.start().pid, receiver, 2 * launches - 1)
        stack.pool.stop()
    machine_id = json.loads((stack.root / "collection.json").read_text())["machine_id"]
    assert [push.total("app_start_total") for push in receiver.pushes] == [1, 1, 2, 2]
    assert all(machine_id in push.body for push in receiver.pushes)


def test_a_daemon_has_one_exporter(stack, receiver):
    with stack.pool.log.open("a") as log:
        stack.usagelogd("--daemon", stderr=log)
    master = int(re.search(r"ready: pid (\d+)", stack.pool.output())[1])
    try:
        settle(master, receiver)
    finally:
        os.kill(master, signal.SIGTERM)
        wait_until(lambda: not is_running(master), "the stop")
    assert len(receiver.pushes) == 2


def test_it_pushes_every_minute(stack, receiver, short_minute):
    stack.pool.start(env=short_minute)
    receiver.wait_for(3)
    stack.request()
    wait_until(lambda: receiver.pushes[-1].total("view_opened_total") == 1, "the new total")


def test_a_failure_is_logged_once_until_a_push_succeeds(stack, receiver, short_minute):
    stack.pool.start(env=short_minute)
    for status in (415, 200, 500):
        receiver.answer_with(status)
        receiver.wait_for(len(receiver.pushes) + 4)
    assert re.findall("export (?:failed|works).*", stack.pool.output()) == [
        "export failed: the answer was HTTP 415; the endpoint must accept OTLP/HTTP JSON",
        "export works again", "export failed: the answer was HTTP 500"]


def test_retry_after_is_obeyed_and_then_pushes_resume(stack, receiver, short_minute):
    receiver.answer_with(429, **{"Retry-After": 1})
    stack.pool.start(env=short_minute)
    first, second = (int(re.search(r'"timeUnixNano":"(\d+)"', receiver.wait_for(count).body)[1])
                     for count in (1, 2))
    assert second - first >= 10**9
    receiver.answer_with(200)
    stack.pool.wait_for_output("export works again")


@pytest.mark.parametrize("moved", [False, True])
def test_a_wait_holds_back_the_last_push_unless_it_goes_elsewhere(stack, receiver, moved):
    receiver.answer_with(429, **{"Retry-After": 3600})
    stack.pool.start().wait_for_output("asks for a wait of 3600 s")
    if moved:
        opt_in(stack, f"{receiver.url}/other")
    assert stack.pool.stop() == 0
    assert len(receiver.pushes) == 1 + moved


def test_an_unknown_key_is_warned_of_once(stack, receiver, short_minute):
    opt_in(stack, receiver.url, remote_write_token=TOKEN)
    stack.pool.start(env=short_minute)
    receiver.wait_for(3)
    assert stack.pool.output().count("ignored: remote_write_token;") == 1


TURN_OFF = {
    "marker": lambda stack, url: stack.usagelog("disable"),
    "USAGE_RECORDING_DISABLED": lambda stack, url: stack.configure(USAGE_RECORDING_DISABLED="yes"),
    "enabled is false": lambda stack, url: opt_in(stack, url, enabled=False),
    "JSON boolean": lambda stack, url: opt_in(stack, url, enabled="no"),
    "no such file": lambda stack, url: (stack.root / "collection.json").unlink(),
    "cannot read the env file": lambda stack, url: stack.env_file.unlink(),
}


@pytest.mark.parametrize("cause", TURN_OFF)
def test_each_opt_out_stops_the_next_push_without_a_restart(stack, receiver, cause):
    settle(stack.pool.start().pid, receiver)
    TURN_OFF[cause](stack, receiver.url)
    assert stack.pool.stop() == 0
    assert len(receiver.pushes) == 1
    assert re.search(f"export is off: .*{cause}", stack.pool.output())


def test_the_marker_pauses_the_pushes_of_each_minute(stack, receiver, short_minute):
    stack.pool.start(env=short_minute)
    receiver.wait_for(2)
    stack.usagelog("disable")
    stack.pool.wait_for_output("export is off")
    count = len(receiver.pushes)
    time.sleep(0.3)  # Six of the pool's shortened minutes, in which there must be no push.
    assert len(receiver.pushes) == count
    stack.usagelog("enable")
    receiver.wait_for(count + 1)
    assert stack.pool.output().count("export is off") == 1


def test_turning_it_on_takes_a_new_launch(stack, receiver):
    opt_in(stack, receiver.url, enabled=False)
    stack.pool.start()
    opt_in(stack, receiver.url)
    assert stack.pool.reload()
    assert len(stack.pool.workers()) == 2
    stack.pool.stop()
    assert not receiver.pushes


def test_hosted_mode_never_pushes(stack, receiver):
    path = stack.root / "collection.json"
    content = path.read_bytes()
    stack.start_pool(SERVER_MODE="true", SECRET_KEY="k" * 32, USAGE_DIR=stack.root)
    assert stack.request().outcome == "written"
    assert len(stack.pool.workers()) == 2
    stack.pool.stop()
    assert (receiver.pushes, path.read_bytes()) == ([], content)
    assert not stack.log_path().exists()


def test_the_schema_changes_at_a_reload(stack, receiver):
    path = stack.own_schema()
    settle(stack.pool.start().pid, receiver)
    path.write_text(path.read_text().replace('"export": true', '"export": false'))
    assert stack.pool.reload()
    stack.pool.stop()
    assert [push.total("app_start_total") for push in receiver.pushes] == [1, 0]


@pytest.mark.slow
def test_a_last_push_that_hangs_delays_the_stop_by_3_seconds_at_most(stack, receiver):
    settle(stack.pool.start().pid, receiver)
    receiver.answering.clear()
    assert 2.5 < timed_stop(stack.pool) < STOP_SECONDS
    assert len(receiver.pushes) == 2


@pytest.mark.slow
def test_a_push_in_flight_delays_no_request_or_restart_and_becomes_the_last(stack, receiver):
    receiver.answering.clear()
    stack.pool.start()
    receiver.wait_for(1)
    [exporter] = exporters(stack.pool.pid)
    [curl] = children(exporter)
    assert re.search(r"SigBlk:\s+0+\n", Path(f"/proc/{curl}/status").read_text())
    os.kill(min(set(stack.pool.workers()) - {exporter}), signal.SIGKILL)
    stack.pool.wait_for_output("starting another")
    assert stack.request().outcome == "written" and is_running(curl)
    assert timed_stop(stack.pool) < STOP_SECONDS
    assert len(receiver.pushes) == 1
    wait_until(lambda: not is_running(curl), "curl's end")


def test_ctrl_c_lets_a_push_in_flight_finish(stack, receiver):
    receiver.answering.clear()
    stack.pool.start(start_new_session=True)
    receiver.wait_for(1)
    [curl] = children(*exporters(stack.pool.pid))
    os.killpg(stack.pool.pid, signal.SIGINT)
    wait_until(lambda: len(stack.pool.workers()) == 1, "the workers' end")
    assert is_running(curl)
    receiver.answering.set()
    assert stack.pool.process.wait() == 0
    assert "warning" not in stack.pool.output()


def test_it_is_restarted_and_neither_it_nor_curl_outlives_the_master(stack, receiver):
    os.kill(settle(stack.pool.start().pid, receiver), signal.SIGKILL)
    exporter = settle(stack.pool.pid, receiver, 2)
    assert "died of signal 9" in stack.pool.output()
    receiver.answering.clear()
    os.kill(exporter, signal.SIGKILL)
    receiver.wait_for(3)
    [exporter] = exporters(stack.pool.pid)
    [curl] = children(exporter)
    stack.pool.stop(signal.SIGKILL)
    wait_until(lambda: not is_running(exporter) and not is_running(curl), "their end")
