"""A slow Redis holds up only the batches that it must decide, and is not taken for one that has
failed."""

import contextlib
import datetime
import fcntl
import itertools
import os
import re
import select
import signal
import socket
import threading
import time
from collections import Counter

import pytest

from harness import new_id, wait_until
from harness.clock import Clock
from harness.fastcgi import encode_request
from harness.verdicts import CREATION_LIMITED, QUOTA_FULL, UNAVAILABLE, WRITTEN
from test_storage import start_traced


class Relay:
    """A proxy for the stack's Redis. It calls `before_reply` before it passes on each reply."""

    def __init__(self, stack):
        self.before_reply = lambda: None
        self._redis = stack.redis
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}/0"
        threading.Thread(target=self._accept, daemon=True).start()
        stack.defer(self._listener.close)
        stack.defer(self._listener.shutdown, socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(
                ("127.0.0.1", self._redis.port)) as server:
            while True:
                for source in select.select([client, server], [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    if source is server:
                        self.before_reply()
                    (client if source is server else server).sendall(data)


def start_behind_relay(stack):
    relay = Relay(stack)
    stack.start_pool(USAGE_WORKERS=1, REDIS_URL=relay.url)
    wait_until(lambda: stack.probe("readyz").text.strip() == "ok")
    return relay, stack.pool.workers()[0]


class DistantRedis:
    """Starts a pool on a fake clock, which advances only by the delay given to each of Redis's
    replies. So a busy machine cannot change which of the pool's timeouts expire."""

    def __init__(self, stack):
        self._stack = stack
        self._relay = Relay(stack)
        self._now = datetime.datetime.utcnow().replace(microsecond=0)
        self._clock = Clock(stack, self._now, is_monotonic_too=True)
        self._clock.run_from(self._now)
        stack.configure(USAGE_WORKERS=1, REDIS_URL=self._relay.url)
        stack.redis.start()
        stack.pool.start(env=self._clock.environment)
        wait_until(lambda: stack.probe("readyz").text.strip() == "ok")
        self._advance(hours=1)
        # The pool needs a running clock to stop.
        stack.defer(self._clock.run_from, self._now + datetime.timedelta(hours=1))

    def _advance(self, **duration):
        self._now += datetime.timedelta(**duration)
        self._clock.set(self._now)

    @contextlib.contextmanager
    def delaying(self, milliseconds, held_reply=None):
        """Makes each reply take `milliseconds`. Reply number `held_reply` is also held back until
        the block ends. Yields a list that gains an item for each reply."""
        replies, may_pass = [], threading.Event()

        def before_reply():
            # Once the worker has answered this, it has noted the time at which it sent its call.
            self._stack.probe("healthz")
            self._advance(milliseconds=milliseconds)
            replies.append(self._now)
            if len(replies) == held_reply:
                may_pass.wait()
        self._relay.before_reply = before_reply
        try:
            yield replies
        finally:
            self._relay.before_reply = lambda: None
            may_pass.set()


def test_a_crowd_of_newcomers_is_served_though_redis_is_some_way_off(stack):
    relay, _ = start_behind_relay(stack)
    connections = [stack.fastcgi() for _ in range(50)]
    for connection in connections:
        connection.get("/")
    relay.before_reply = lambda: time.sleep(0.005)
    with stack.pool.paused():
        for connection in connections:
            connection.socket.sendall(encode_request())
    assert Counter(each.read_response().verdict for each in connections) == {WRITTEN: 50}


@pytest.mark.parametrize("limit, refusal", [("USAGE_MAX_NEW_LOGS_PER_MINUTE", CREATION_LIMITED),
                                            ("USAGE_MAX_LOGS", QUOTA_FULL)])
def test_a_crowd_that_passes_a_limit_is_refused_in_groups(stack, limit, refusal):
    relay = Relay(stack)
    stack.start_pool(USAGE_WORKERS=4, REDIS_URL=relay.url, **{limit: 5})
    connections = [stack.fastcgi() for _ in range(200)]
    for connection in connections:
        connection.get("/")
    replies = []
    relay.before_reply = lambda: replies.append(time.sleep(0.01))
    with stack.pool.paused():
        for connection in connections:
            connection.socket.sendall(encode_request())
    assert Counter(each.read_response().verdict for each in connections) == {
        WRITTEN: 5, refusal: 195}
    assert len(replies) < 70


@pytest.mark.parametrize("makes_logs, verdict", [(True, WRITTEN), (False, UNAVAILABLE)])
def test_the_creation_lock_is_waited_for_as_long_as_logs_are_being_made(stack, makes_logs, verdict):
    stack.start_pool(USAGE_WORKERS=4)
    connections = [stack.fastcgi() for _ in range(8)]
    with (stack.root / ".creation.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for connection in connections:
            connection.socket.sendall(encode_request())
        for _ in range(15):
            time.sleep(0.1)
            if makes_logs:
                stack.write_log(new_id())
        if not makes_logs:
            wait_until(lambda: all(select.select([each.socket], [], [], 0)[0]
                                   for each in connections), timeout=5)
    assert {each.read_response().verdict for each in connections} == {verdict}


def test_a_redis_that_is_far_away_admits_newcomers(stack):
    """At 75 ms a call, a newcomer has time for two calls and not for three."""
    redis = DistantRedis(stack)
    with redis.delaying(75) as replies:
        assert (stack.request().verdict, len(replies)) == (WRITTEN, 2)
    # A log is added behind Redis's back. Its count of logs is then recent but wrong, and finding
    # that out takes a third call.
    stack.write_log(new_id())
    with redis.delaying(75, held_reply=3):
        assert stack.request().verdict == UNAVAILABLE
    assert stack.probe("readyz").text.strip() == "ok"
    with redis.delaying(75) as replies:
        assert (stack.request().verdict, len(replies)) == (WRITTEN, 2)


def test_a_newcomer_that_runs_out_of_time_does_not_take_redis_for_lost(stack):
    redis = DistantRedis(stack)
    before = stack.pool.output()
    with redis.delaying(120, held_reply=2):
        assert stack.request().verdict == UNAVAILABLE
    assert stack.probe("readyz").text.strip() == "ok"
    assert stack.pool.output() == before


# A newcomer needs two calls to Redis, which share one timeout. So each is held up in turn.
@pytest.mark.parametrize("is_newcomer, held_reply", [(False, 1), (True, 1), (True, 2)])
def test_a_worker_that_was_held_up_does_not_blame_redis(stack, is_newcomer, held_reply):
    relay, worker = start_behind_relay(stack)
    log_id = None if is_newcomer else stack.write_log(new_id()).parent.name
    replies = itertools.count(1)

    def hold_up_once():
        if next(replies) == held_reply:
            os.kill(worker, signal.SIGSTOP)
            threading.Timer(0.4, os.kill, (worker, signal.SIGCONT)).start()
    relay.before_reply = hold_up_once
    assert stack.request(log_id=log_id).verdict == WRITTEN
    assert next(replies) > held_reply
    assert stack.request().verdict == WRITTEN


def test_with_redis_stalled_the_worker_asks_to_sleep_for_under_250_ms_and_only_once(stack):
    """A busy machine adds to any wait, so this reads the waits that the worker itself chose."""
    log_id = stack.write_log(new_id()).parent.name
    trace = start_traced(stack, "-s", "40", "-e", "trace=%desc,%network,/sleep,futex")
    wait_until(lambda: stack.probe("readyz").text.strip() == "ok")
    [worker], connection = stack.pool.workers(), stack.fastcgi()
    stack.redis.send(signal.SIGSTOP)
    for _ in range(2):
        assert connection.request(HTTP_COOKIE=stack.session_cookie(log_id)).verdict == WRITTEN
    assert stack.request().verdict == UNAVAILABLE
    wait_until(lambda: "Status: 503" in trace.read_text())

    calls = "\n".join(re.findall(rf"^{worker} +(.*)", trace.read_text(), re.MULTILINE))
    first, second = re.findall(r"events\.log.*?Status: 204", calls, re.DOTALL)
    assert not re.search(r"^(p?poll|p?select|\w*sleep)|FUTEX_WAIT_BITSET", first + second, re.M)
    waits = [list(map(int, re.findall(r"(\d+)(?:, NULL, 8)?\) += 0$", "\n".join(
        line for line in part.splitlines() if "epoll_" in line and "wait" in line), re.M)))
        for part in (first, second)]
    assert "EVALSHA" in first and waits[0] and sum(waits[0]) < 250
    assert "EVALSHA" not in second and sum(waits[1]) == 0


def test_a_call_that_redis_has_not_answered_holds_up_no_other_request(stack):
    redis = DistantRedis(stack)
    log_id = stack.write_log(new_id()).parent.name
    waiting = stack.fastcgi()
    with redis.delaying(0, held_reply=1) as replies:
        waiting.socket.sendall(encode_request(HTTP_COOKIE=stack.session_cookie(log_id)))
        wait_until(lambda: replies)
        assert stack.probe("healthz").status == 200
        assert not select.select([waiting.socket], [], [], 0)[0]
    assert waiting.read_response().verdict == WRITTEN
    assert len(stack.lines(log_id)) == 1
