"""Every test of test_limits.py again: over TLS, and on a cluster of three nodes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import test_limits
from harness import Stack
from harness.managed_redis import add_nodes, use, use_tls
from harness.redis_server import Cluster
from test_limits import four_workers  # noqa: F401 (a fixture)

TESTS = {name: test for name, test in vars(test_limits).items() if name.startswith("test_")}
# These tests wait for the real clock for up to a minute. To wait only once, the last test in this
# file runs each of them over TLS and on the cluster at the same time.
WAITING = [name for name, test in TESTS.items()
           if any(mark.kwargs.get("start_first") for mark in getattr(test, "pytestmark", []))]
globals().update({name: test for name, test in TESTS.items() if name not in WAITING})


@pytest.fixture(scope="module")
def shared_cluster():
    with Stack() as host:
        yield Cluster(add_nodes(host, 3))


def use_emptied(stack, cluster):
    cluster.command("FLUSHALL")
    cluster.command("CONFIG", "RESETSTAT")
    use(stack, cluster)


@pytest.fixture(params=["tls", "cluster"])
def stack(request, shared_cluster):
    with Stack() as private:
        if request.param == "tls":
            use_tls(private)
        else:
            use_emptied(private, shared_cluster)
        yield private


@pytest.mark.slow
@pytest.mark.parametrize("name", WAITING)
@pytest.mark.parametrize("stack", ["tls"], indirect=True)
def test_a_slow_limit_over_tls_and_on_a_cluster_at_once(stack, shared_cluster, name):
    with Stack() as second, ThreadPoolExecutor() as threads:
        second.configure(USAGE_WORKERS=4)
        use_emptied(second, shared_cluster)
        for outcome in [threads.submit(TESTS[name], each) for each in (stack, second)]:
            outcome.result()
