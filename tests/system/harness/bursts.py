"""A fixed number of requests through nginx, from concurrent clients."""

import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from .batches import VIEW_OPENED
from .processes import wait_until
from .verdicts import QUOTA_FULL

CLIENTS = 8


def burst(stack, count, log_id=None, body=VIEW_OPENED, fronts=None):
    """Posts to one log or, without an ID, as `count` newcomers. Returns a count of the verdicts."""
    cookie = stack.session_cookie(log_id) if log_id else None
    visitors = [stack.visitor(nginx=front)
                for front in itertools.islice(itertools.cycle(fronts or [stack.nginx]), CLIENTS)]

    def post(index):
        try:
            return [visitors[index].post(body, headers={"Cookie": cookie}).verdict
                    for _ in range(index, count, CLIENTS)]
        finally:
            visitors[index].close()
    with ThreadPoolExecutor(CLIENTS) as threads:
        return Counter(itertools.chain.from_iterable(threads.map(post, range(CLIENTS))))


def fill_quota(stack, fronts=None):
    """Posts as newcomers until all of a burst is refused for the quota."""
    wait_until(lambda: set(burst(stack, 16, fronts=fronts)) == {QUOTA_FULL}, "a full quota",
               interval=0.1)
