"""Redis as it really behaves, under load: existing logs go on, and the pool heals by itself."""

import contextlib
import signal

import pytest

from harness import Load, burst, new_id, reserve_port, wait_until
from harness.bursts import fill_quota
from harness.verdicts import RATE_LIMITED, UNAVAILABLE, WRITTEN


@contextlib.contextmanager
def down(redis):
    redis.stop(signal.SIGKILL)
    yield
    redis.start()


@contextlib.contextmanager
def stalled(redis):
    redis.send(signal.SIGSTOP)
    yield
    redis.send(signal.SIGCONT)


@contextlib.contextmanager
def out_of_memory(redis):
    redis.command("CONFIG", "SET", "maxmemory", "1")
    yield
    redis.command("CONFIG", "SET", "maxmemory", "0")


@contextlib.contextmanager
def demoted(redis):
    redis.command("REPLICAOF", "127.0.0.1", reserve_port())
    yield
    redis.command("REPLICAOF", "NO", "ONE")


@contextlib.contextmanager
def given_a_password(redis):
    with redis.client() as client:
        client.config_set("requirepass", "changed")
        client.client_kill_filter(_type="normal", skipme=True)
        yield
        client.config_set("requirepass", "")


@contextlib.contextmanager
def denied_by_acl(redis):
    redis.command("ACL", "SETUSER", "default", "resetkeys")
    yield
    redis.command("ACL", "SETUSER", "default", "allkeys")


def lines_about_redis(stack):
    return [line for line in stack.pool.output().splitlines() if "Redis" in line]


@pytest.mark.parametrize("fault", [down, stalled, out_of_memory, demoted, given_a_password,
                                   denied_by_acl])
def test_while_redis_fails_existing_logs_go_on_and_none_is_made(stack, fault):
    stack.lift_limits()
    with Load(stack.start(USAGE_MAX_LOGS=20), pause=0.02) as load:
        load.wait_for(WRITTEN)
        with fault(stack.redis):
            load.wait_for(WRITTEN, times=20)
            assert burst(stack, 16) == {UNAVAILABLE: 16}
            assert stack.log_ids() == sorted(load.log_ids)
            assert stack.probe("readyz").text.strip() == "degraded"
            assert len(lines_about_redis(stack)) == 1
        fill_quota(stack)
        load.wait_for(WRITTEN)
    assert set(load.verdicts()) == {WRITTEN}
    load.verify()
    assert len(stack.log_ids()) == 20
    assert len(lines_about_redis(stack)) == 2


@pytest.mark.parametrize("command", ["FLUSHALL", "SCRIPT FLUSH", "CLIENT KILL TYPE normal"])
def test_redis_forgetting_again_and_again_never_lets_the_quota_pass(stack, command):
    stack.lift_limits()
    with Load(stack.start(USAGE_WORKERS=4, USAGE_MAX_LOGS=60)) as load:
        load.wait_for(WRITTEN)
        for _ in range(10):
            stack.redis.command(*command.split())
            burst(stack, 8)
        fill_quota(stack)
    assert set(load.verdicts()) == {WRITTEN}
    load.verify()
    assert len(stack.log_ids()) == 60


def test_a_redis_restored_from_an_old_snapshot_never_lets_the_quota_pass(stack):
    stack.start(USAGE_MAX_LOGS=20)
    burst(stack, 5)
    stack.redis.command("SAVE")
    burst(stack, 10)
    stack.redis.stop(signal.SIGKILL)
    stack.redis.start()
    fill_quota(stack)
    assert len(stack.log_ids()) == 20


def test_the_pool_starts_without_redis_and_limits_batches_by_itself(stack):
    log_id = stack.write_log(new_id()).parent.name
    stack.configure(USAGE_WORKERS=1)
    stack.pool.start()
    wait_until(lambda: "Redis" in stack.pool.output())
    stack.nginx.start()
    assert burst(stack, 150, log_id) == {WRITTEN: 120, RATE_LIMITED: 30}
    assert stack.request().verdict == UNAVAILABLE
    stack.redis.start()
    wait_until(lambda: stack.request().verdict == WRITTEN)
