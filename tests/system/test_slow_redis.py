"""A Redis that works is not taken for one that has failed, though it or the worker is slow."""

import contextlib
import itertools
import os
import select
import signal
import socket
import threading
import time
from collections import Counter

import pytest

from harness import new_id, wait_until
from harness.fastcgi import encode_request
from harness.verdicts import WRITTEN


class Relay:
    """Stands before the stack's Redis, and calls `before_reply` for each of its replies."""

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


def test_a_crowd_of_newcomers_is_served_though_redis_is_some_way_off(stack):
    relay, worker = start_behind_relay(stack)
    connections = [stack.fastcgi() for _ in range(50)]
    for connection in connections:
        connection.get("/")
    relay.before_reply = lambda: time.sleep(0.005)
    os.kill(worker, signal.SIGSTOP)  # So that they all make one group.
    for connection in connections:
        connection.socket.sendall(encode_request())
    os.kill(worker, signal.SIGCONT)
    assert Counter(each.read_response().verdict for each in connections) == {WRITTEN: 50}


# A root's first newcomer takes three calls, of which the last two share one allowance of time.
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
