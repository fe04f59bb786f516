"""Two pools on one Redis and one root, as on two hosts, and failover by a real Sentinel."""

import signal

import pytest

from harness import Load, burst, new_id, reserve_port, wait_until
from harness.bursts import fill_quota
from harness.verdicts import CREATION_LIMITED, QUOTA_FULL, RATE_LIMITED, WRITTEN

# A Sentinel that was kept off the CPU for 2 s does nothing for the next 30.
FAILOVER_SECONDS = 90


def start_host(stack, name):
    """Starts a pool with an nginx of its own, and returns that nginx."""
    nginx = stack.add_nginx(f"nginx-{name}", stack.add_pool(f"pool-{name}").start())
    nginx.lift_edge_limits()
    return nginx.start()


def start_two_hosts(stack, **settings):
    stack.configure(**settings)
    stack.redis.start()
    return [start_host(stack, name) for name in "ab"]


def test_two_pools_share_the_batch_rate(stack):
    fronts = start_two_hosts(stack)
    assert burst(stack, 300, new_id(), fronts=fronts) == {WRITTEN: 120, RATE_LIMITED: 180}


def test_two_pools_share_the_rate_of_new_logs(stack):
    fronts = start_two_hosts(stack)
    assert burst(stack, 150, fronts=fronts) == {WRITTEN: 60, CREATION_LIMITED: 90}


def test_two_pools_share_the_quota(stack):
    for _ in range(900):
        stack.write_log(new_id())
    stack.lift_limits()
    fronts = start_two_hosts(stack)
    assert burst(stack, 200, fronts=fronts) == {WRITTEN: 124, QUOTA_FULL: 76}
    assert len(stack.log_ids()) == 1024


def test_a_cookie_from_one_pool_is_good_at_the_other(stack):
    first, second = (stack.visitor(nginx=front) for front in start_two_hosts(stack))
    second.cookies = first.cookies
    first.post()
    second.post()
    assert [len(stack.lines(log_id)) for log_id in stack.log_ids()] == [2]


class Replicated:
    """A primary and a replica behind a password, and a Sentinel that watches them."""

    def __init__(self, stack):
        common = ["requirepass secret", "masterauth secret", "repl-diskless-sync-delay 0"]
        self.primary = stack.redis.start(*common)
        self.replica = stack.add_redis("replica").start(
            *common, f"replicaof 127.0.0.1 {self.primary.port}")
        wait_until(lambda: self.replica.client(password="secret").info("replication")[
            "master_link_status"] == "up")
        self.sentinel = stack.add_redis("sentinel").start_sentinel(
            f"sentinel monitor usage 127.0.0.1 {self.primary.port} 1",
            "sentinel auth-pass usage secret", "sentinel down-after-milliseconds usage 1500",
            "sentinel failover-timeout usage 5000")
        wait_until(lambda: [replica for replica in self.sentinel.client().sentinel_slaves("usage")
                            if replica["master-link-status"] == "ok"])
        # The first Sentinel in the list is not running.
        self.url = (f"redis+sentinel://:secret@127.0.0.1:{reserve_port()},"
                    f"127.0.0.1:{self.sentinel.port}/usage/2")

    def cut_replication(self):
        """The replica then misses the latest writes, as it may in any failover."""
        self.primary.command("ACL", "SETUSER", "default", "-psync", "-sync", password="secret")
        self.primary.command("CLIENT", "KILL", "TYPE", "replica", password="secret")

    def wait_for_failover(self):
        wait_until(lambda: self.sentinel.client().sentinel_get_master_addr_by_name("usage")[1]
                   == self.replica.port, "the failover", FAILOVER_SECONDS)


@pytest.mark.slow
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_the_quota_holds_when_the_primary_fails_and_a_stale_replica_takes_over(stack, fault):
    redis = Replicated(stack)
    stack.lift_limits()
    stack.configure(REDIS_URL=redis.url, USAGE_MAX_LOGS=60)
    fronts = [start_host(stack, name) for name in "ab"]
    with Load(stack, pause=0.05, fronts=fronts) as load:
        load.wait_for(WRITTEN)
        redis.cut_replication()
        assert burst(stack, 30, fronts=fronts) == {WRITTEN: 30}
        redis.primary.send(fault)
        redis.wait_for_failover()
        fill_quota(stack, fronts)
    assert len(stack.log_ids()) == 60
    assert set(load.verdicts()) == {WRITTEN}
    load.verify()


@pytest.mark.slow
def test_the_quota_holds_while_two_pools_each_see_another_primary(stack):
    redis = Replicated(stack)
    stack.lift_limits()
    stack.configure(REDIS_URL=redis.url, USAGE_MAX_LOGS=60)
    fronts = [start_host(stack, "a")]
    assert burst(stack, 16, fronts=fronts) == {WRITTEN: 16}
    # Sentinel leaves the old primary writable for some seconds after this.
    redis.sentinel.command("SENTINEL", "FAILOVER", "usage")
    redis.wait_for_failover()
    fronts.append(start_host(stack, "b"))
    fill_quota(stack, fronts)
    assert len(stack.log_ids()) == 60
