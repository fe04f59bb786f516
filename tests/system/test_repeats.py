"""A batch with an ID counts once, however often it is sent."""

import json
import re
import signal
import time

import pytest

from harness import KEY, Stack, event, new_id
from harness.clock import Clock
from harness.fastcgi import FastCGI, encode_request
from harness.own_cookie import sign_own_cookie
from harness.processes import program
from harness.response import Response
from harness.roots import run_json
from harness.verdicts import LOG_FULL, RATE_LIMITED, UNAVAILABLE, WRITTEN
from test_storage import start_traced

FIRST, REPEAT = (WRITTEN, None), (WRITTEN, "1")
MONDAY = 20514  # 2026-03-02


def body(number: int = 0, name: str = "view_opened", count: int = 1) -> bytes:
    return json.dumps({"batch_id": f"a-batch_ID{number:06}",
                       "events": [event(name, view="graph")] * count}).encode()


def result(response: Response) -> tuple:
    return response.verdict, response.header("Usage-Repeat")


class Sender:
    """One visitor, who has an ID already."""

    def __init__(self, stack: Stack) -> None:
        self.stack, self.id = stack, new_id()
        self.cookie = f"usage_log={sign_own_cookie(KEY, self.id, int(time.time()))}"

    def send(self, *arguments, **options) -> tuple:
        return result(self.stack.request(body(*arguments, **options), HTTP_COOKIE=self.cookie))

    def lines(self) -> int:
        return len(self.stack.lines(self.id))


def test_a_repeat_has_the_same_log_id_and_events(stack: Stack) -> None:
    sender = Sender(stack.start_pool())
    assert [sender.send(), sender.send(), sender.send(1), sender.send()] == [FIRST, REPEAT] * 2
    assert sender.send(name="view_engaged") == Sender(stack).send() == FIRST
    assert sender.lines() == 3
    stored = b"".join(path.read_bytes() for path in stack.root.rglob("*") if path.is_file())
    assert b"batch_ID" not in stored and "batch_ID" not in stack.pool.output()


def test_a_batch_without_a_usable_id_is_written_each_time_and_adds_no_file(stack: Stack) -> None:
    log_id = new_id()
    stack.start_pool()
    for batch_id in ("short", "short", 12345678901234567890, 12345678901234567890):
        unusable = json.dumps({**json.loads(body()), "batch_id": batch_id}).encode()
        assert result(stack.request(unusable, log_id)) == FIRST
    assert [path.name for path in (stack.root / log_id).iterdir()] == ["events.log"]


def test_the_last_256_are_known_after_compaction_a_restart_and_without_redis(stack: Stack) -> None:
    stack.lift_limits()
    sender = Sender(stack.start_pool())
    assert {sender.send(number) for number in range(400)} == {FIRST}
    stack.usagelog("compact", "--over", "0")
    compacted = sender.lines()
    stack.redis.stop()
    stack.pool.stop(signal.SIGKILL)
    stack.pool.start()
    assert {sender.send(number) for number in range(400 - 256, 400)} == {REPEAT}
    assert sender.lines() == compacted <= 2


@pytest.mark.parametrize("fsync", ["false", "true"])
def test_copies_that_reach_two_pools_together_are_written_once(stack: Stack, fsync: str) -> None:
    stack.lift_limits()
    pools = [stack.start_pool(USAGE_FSYNC=fsync).pool, stack.add_pool("other").start()]
    connections = [stack.fastcgi(pool) for pool in pools * 4]
    for _ in range(5):
        sender = Sender(stack)
        for number in range(3):  # The first copies also race to make the log.
            with pools[0].paused(), pools[1].paused():
                for connection in connections:
                    connection.socket.sendall(
                        encode_request(body(number), HTTP_COOKIE=sender.cookie))
            results = [result(connection.read_response()) for connection in connections]
            assert (results.count(FIRST), results.count(REPEAT)) == (1, 7)
        assert sender.lines() == 3


@pytest.mark.parametrize("compacts", [False, True])
@pytest.mark.parametrize("file, call, again", [
    (".batches", "pwrite64", FIRST), ("events.log", "write", FIRST),
    ("events.log", "close", REPEAT)])
def test_a_kill_at_each_step_leaves_one_copy(stack: Stack, file: str, call: str, again: tuple,
                                             compacts: bool) -> None:
    sender = Sender(stack.start_pool())
    assert sender.send(count=5) == FIRST
    stack.pool.stop()
    stack.redis.stop()
    start_traced(stack, "-P", stack.root / sender.id / file, "-e", f"inject={call}:signal=KILL")
    with pytest.raises(ConnectionError):
        sender.send(1, count=3)
    stack.pool.stop()
    stack.pool.start()
    assert stack.request(log_id=sender.id).verdict == WRITTEN
    if compacts:
        stack.usagelog("compact", "--over", "0")
    assert [sender.send(1, count=3), sender.send(1, count=3)] == [again, REPEAT]
    assert sum(row["count"] for row in run_json(stack, "counts")["totals"]) == 5 + 3 + 1


def test_a_batch_that_could_not_be_synced_has_not_used_its_id(stack: Stack) -> None:
    sender = Sender(stack)
    path = stack.write_log(sender.id, "\n")
    stack.configure(USAGE_FSYNC="true")
    start_traced(stack, "-P", path, "-e", "inject=fdatasync:error=EIO")
    assert sender.send() == (UNAVAILABLE, None)
    stack.pool.stop()
    stack.redis.stop()
    trace = start_traced(stack, "-P", path, "-e", "trace=fdatasync")
    assert [sender.send(), sender.send()] == [FIRST, REPEAT]
    assert trace.read_text().count("fdatasync(") == 2, "the first copy may not have been synced"


def synced(trace: str, stack: Stack, log_id: str) -> list:
    """The names of what was synced, and each rename, in their order."""
    names = {log_id: "directory", stack.root.name: "root"}
    found = re.findall(r"sync\(\d+<\S*/([^/]+)>|\b(rename)at2?\(", trace)
    return [names.get(name, name) or rename for name, rename in found]


def test_with_fsync_the_list_reaches_the_disk_before_the_lines(stack: Stack) -> None:
    """Otherwise a batch that is sent again after a power cut would count twice."""
    sender = Sender(stack)
    stack.write_log(sender.id, "\n")
    stack.configure(USAGE_FSYNC="true")
    trace = start_traced(stack, "-e", "trace=fsync,fdatasync")
    assert [sender.send(), sender.send(1, count=9)] == [FIRST, FIRST]
    assert stack.request(log_id=sender.id).verdict == WRITTEN
    assert synced(trace.read_text(), stack, sender.id) == [
        ".batches", "events.log", "directory", "root", ".batches", "events.log", "events.log"]

    trace = stack.directory / "compaction"
    stack.usagelog("compact", "--over", "0", wrapper=[
        "env", "ASAN_OPTIONS=detect_leaks=0", program("strace"), "-f", "-y", "-o", trace])
    steps = synced(trace.read_text(), stack, sender.id)
    assert steps.index(".batches") < steps.index("rename")


@pytest.mark.parametrize("setting, low, high, refusal", [
    ("USAGE_MAX_BATCHES_PER_MINUTE", 1, 100, RATE_LIMITED),
    ("USAGE_MAX_LOG_BYTES", 4096, 65536, LOG_FULL)])
def test_a_limit_refuses_no_repeat_and_uses_up_no_id(stack: Stack, setting: str, low: int,
                                                     high: int, refusal: tuple) -> None:
    sender = Sender(stack.start_pool(USAGE_WORKERS=1, **{setting: low}))
    assert sender.send(count=40) == FIRST
    for _ in range(2):  # The second time, the worker remembers that Redis has refused.
        assert sender.send(count=40) == REPEAT
        assert sender.send(1, count=40) == (refusal, None)
    stack.configure(**{setting: high})
    assert stack.pool.reload()
    assert sender.send(1, count=40) == FIRST
    assert sender.lines() == 80


@pytest.mark.parametrize("days", [(), (MONDAY - 7, MONDAY - 7, 0)])
def test_a_repeat_after_midnight_moves_the_days_to_its_first_day(stack: Stack, days: tuple) -> None:
    clock = Clock(stack, "2026-03-02 23:59:59")
    stack.redis.start()
    stack.pool.start(env=clock.environment)
    cookie = f"usage_log={sign_own_cookie(KEY, new_id(), (MONDAY + 1) * 86400 - 9, days=days)}"
    with FastCGI(stack.pool.socket) as connection:
        for expected in (FIRST, REPEAT):
            answer = connection.request(body(name="view_engaged"), HTTP_COOKIE=cookie)
            assert result(answer) == expected
            assert answer.cookies["usage_log"].value.split(".")[4:7] == [
                str(day) for day in (days[0] if days else MONDAY, MONDAY, MONDAY)]
            clock.set("2026-03-03 00:00:05")


@pytest.mark.parametrize("way", ["reclaim", "forget", "script"])
def test_the_list_goes_with_the_log(stack: Stack, way: str) -> None:
    sender = Sender(stack.start_pool())
    assert sender.send() == FIRST
    if way == "forget":
        stack.usagelog("forget", sender.id)
    elif way == "script":
        stack.log_path(sender.id).unlink()
    assert stack.usagelog("reclaim", "--idle", "0s").stderr == ""
    assert [path for path in stack.root.iterdir() if path.is_dir()] == []


def test_a_local_pool_knows_a_repeat_too(stack: Stack) -> None:
    stack.use_local_mode()
    stack.start_pool()
    assert [result(stack.request(body())) for _ in range(2)] == [FIRST, REPEAT]
