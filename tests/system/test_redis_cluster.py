"""Cluster mode: the limits stay exact while the keys' slot moves, and when its master fails."""

import re
import signal
from pathlib import Path

import pytest

from harness import Load, burst, new_id, wait_until
from harness.bursts import fill_quota
from harness.certificates import make_certificate
from harness.managed_redis import add_nodes, add_the_manuals_user, add_tls_redis, trust, use
from harness.redis_server import Cluster
from harness.roots import run_json
from harness.verdicts import QUOTA_FULL, RATE_LIMITED, UNAVAILABLE, WRITTEN

pytestmark = pytest.mark.slow  # A new cluster takes no writes for two seconds.


def lines_about_redis(stack):
    return [line for line in stack.pool.output().splitlines() if "Redis" in line]


def redis_problems(stack):
    return [problem for problem in run_json(stack, "status")["problems"]
            if problem["name"].startswith("redis")]


def errors(node, code):
    counted = re.search(rf"errorstat_{code}:count=(\d+)", node.command("info errorstats").decode())
    return int(counted[1]) if counted else 0


def test_a_cluster_of_one_node(stack):
    cluster = use(stack, Cluster(add_nodes(stack, 1)))
    assert burst(stack.start(USAGE_MAX_NEW_LOGS_PER_ADDRESS=10), 5) == {WRITTEN: 5}
    keys = cluster.client().keys()
    assert keys and all(key.startswith(b"usagelog:{limits}") for key in keys)
    assert not lines_about_redis(stack) and not redis_problems(stack)

    stack.configure(REDIS_URL=add_the_manuals_user(cluster, "-cluster"))
    assert "other nodes" in run_json(stack, "status")["redis_unchecked"]

    stack.configure(REDIS_URL=cluster.url, USAGE_REDIS_PREFIX="{own}:")
    assert stack.pool.reload()
    assert burst(stack, 5) == {WRITTEN: 5}
    assert cluster.command("EXISTS", "{own}:new")

    stack.configure(USAGE_REDIS_PREFIX="{}")
    assert "USAGE_REDIS_PREFIX" in redis_problems(stack)[0]["remedy"]
    stack.configure(USAGE_REDIS_PREFIX=None, REDIS_URL=f"redis://127.0.0.1:{cluster.port}/1")
    assert "cluster has only /0" in redis_problems(stack)[0]["remedy"]


def test_no_fault_is_logged_as_over_until_new_logs_can_be_made(stack):
    cluster = use(stack, Cluster(add_nodes(stack, 1)))
    log_id = stack.write_log(new_id()).parent.name
    cluster.command("CLUSTER", "DELSLOTS", cluster.slot)
    stack.start()
    wait_until(lambda: burst(stack, 8) == {UNAVAILABLE: 8} and errors(cluster, "CLUSTERDOWN") > 6)
    assert stack.request(log_id=log_id).verdict == WRITTEN
    assert len(lines_about_redis(stack)) == 1
    assert "failover" in redis_problems(stack)[0]["remedy"]
    cluster.command("CLUSTER", "ADDSLOTS", cluster.slot)
    wait_until(lambda: stack.request().verdict == WRITTEN)
    assert len(lines_about_redis(stack)) == 2


def test_a_logs_rate_follows_its_key_to_another_node(stack):
    cluster = use(stack, Cluster(add_nodes(stack, 3)))
    source, target = cluster.owner, cluster.masters[1]
    log_id = stack.write_log(new_id()).parent.name
    urls = [add_the_manuals_user(node) for node in cluster.nodes]
    stack.start_pool(REDIS_URL=urls[0], USAGE_MAX_BATCHES_PER_MINUTE=40)
    assert "redis_unchecked" not in run_json(stack, "status")

    def post(count):
        return [stack.request(log_id=log_id).verdict for _ in range(count)]
    assert post(10) == [WRITTEN] * 10
    cluster.begin_migration(target)
    assert post(10) == [WRITTEN] * 10
    cluster.move_keys(target)
    assert post(10) == [WRITTEN] * 10
    cluster.end_migration(target)
    assert post(15) == [WRITTEN] * 10 + [RATE_LIMITED] * 5
    assert errors(source, "ASK") >= 10 and errors(source, "MOVED") > 0
    assert not lines_about_redis(stack)


def test_a_migration_that_stops_half_way_counts_as_redis_being_away(stack):
    cluster = use(stack, Cluster(add_nodes(stack, 3)))
    source, target = cluster.owner, cluster.masters[1]
    assert burst(stack.start(USAGE_WORKERS=1, USAGE_MAX_LOGS=20), 8) == {WRITTEN: 8}
    cluster.begin_migration(target)
    cluster.move_keys(target)
    assert stack.request().verdict == UNAVAILABLE
    assert errors(source, "TRYAGAIN") + errors(target, "TRYAGAIN") > 0
    assert stack.request(log_id=stack.log_ids()[0]).verdict == WRITTEN
    assert stack.probe("readyz").text.strip() == "degraded"
    assert "migration" in redis_problems(stack)[0]["remedy"]
    assert len(lines_about_redis(stack)) == 1
    cluster.end_migration(target)
    fill_quota(stack)
    assert len(stack.log_ids()) == 20


def test_the_quota_is_exact_while_the_slot_moves_back_and_forth_under_load(stack):
    cluster = use(stack, Cluster(add_nodes(stack, 3)))
    stack.lift_limits()
    with Load(stack.start(USAGE_WORKERS=4, USAGE_MAX_LOGS=40), pause=0.02) as load:
        load.wait_for(WRITTEN)
        for target in [*cluster.masters, *cluster.masters]:
            cluster.begin_migration(target)
            cluster.move_keys(target, most=5)
            assert set(burst(stack, 8)) <= {WRITTEN, QUOTA_FULL, UNAVAILABLE}
            cluster.end_migration(target)
            wait_until(lambda: UNAVAILABLE not in burst(stack, 8))
            assert len(stack.log_ids()) <= 40
        fill_quota(stack)
    assert all(errors(node, "ASK") + errors(node, "TRYAGAIN") > 0 for node in cluster.masters)
    assert set(load.verdicts()) == {WRITTEN}
    load.verify()
    assert len(stack.log_ids()) == 40


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_the_quota_is_exact_when_the_urls_own_node_fails_and_a_stale_replica_takes_over(stack,
                                                                                        fault):
    *masters, replica = add_nodes(stack, 4)
    cluster = Cluster(masters, "cluster-node-timeout 1500", "cluster-replica-validity-factor 0",
                      replica=replica)
    master = use(stack, cluster.owner)
    stack.lift_limits()
    with Load(stack.start(USAGE_MAX_LOGS=40), pause=0.05) as load:
        load.wait_for(WRITTEN)
        wait_until(lambda: replica.command("DBSIZE") > 8)
        master.command("ACL", "SETUSER", "default", "-psync", "-sync")
        master.command("CLIENT", "KILL", "TYPE", "replica")
        wait_until(lambda: burst(stack, 8) == {WRITTEN: 8})
        assert replica.command("DBSIZE") < master.command("DBSIZE")
        master.send(fault)
        fill_quota(stack)
        assert replica.client().info()["role"] == "master"
        load.wait_for(WRITTEN)
    assert set(load.verdicts()) == {WRITTEN}
    load.verify()
    assert len(stack.log_ids()) == 40


@pytest.mark.skipif(not Path("/etc/hosts").exists(), reason="localhost has no address")
def test_over_tls_a_node_may_bear_the_name_of_the_urls_host(stack):
    """In a provider's cluster, nodes announce their IP addresses, but their certificates have only
    the host name that is in the URL."""
    credentials = make_certificate(stack, subject="DNS:localhost")
    trust(stack, credentials[0])
    nodes = [add_tls_redis(stack, f"node-{number}", credentials) for number in range(3)]
    cluster = use(stack, Cluster(nodes, "tls-cluster yes"))
    stack.start_pool(REDIS_URL=f"rediss://localhost:{nodes[0].tls_port}")
    assert stack.request().verdict == WRITTEN
    assert cluster.command("DBSIZE") > 0 and errors(nodes[0], "MOVED") > 0
