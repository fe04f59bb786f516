"""Each way of reaching Redis."""

import contextlib
import signal
import socket
from pathlib import Path

import pytest

from harness import wait_until
from harness.certificates import make_certificate
from harness.managed_redis import add_tls_redis, trust, use, use_tls
from harness.verdicts import UNAVAILABLE, WRITTEN


def test_the_shipped_configuration_never_evicts(stack):
    assert stack.redis.start().client().config_get("maxmemory-policy") == {
        "maxmemory-policy": "noeviction"}


def test_a_database_number(stack):
    stack.start_pool(REDIS_URL=f"redis://127.0.0.1:{stack.redis.port}/3")
    assert stack.request().verdict == WRITTEN
    assert list(stack.redis.client().info("keyspace")) == ["db3"]


def test_outside_a_cluster_the_keys_have_no_hash_tag(stack):
    assert stack.start_pool().request().verdict == WRITTEN
    assert stack.redis.command("EXISTS", "usagelog:new")


def test_a_host_name(stack):
    if not Path("/etc/hosts").exists():
        pytest.skip("without /etc/hosts, localhost has no address")
    stack.start_pool(REDIS_URL=f"redis://localhost:{stack.redis.port}")
    assert stack.request().verdict == WRITTEN


@pytest.mark.parametrize("scheme", ["unix://", "redis+unix://"])
def test_a_unix_socket(stack, scheme):
    path = stack.directory / "redis.sock"
    stack.redis.start(f"unixsocket {path}")
    assert stack.start_pool(REDIS_URL=f"{scheme}{path}").request().verdict == WRITTEN


@pytest.mark.parametrize("credentials, verdict", [
    (":zq7%40%2F%3A%25s@", WRITTEN), ("pool:zq7-acl@", WRITTEN), (":zq7-wrong@", UNAVAILABLE),
    ("pool:zq7-wrong@", UNAVAILABLE), ("", UNAVAILABLE)])
def test_a_password_or_an_acl_user_confined_to_the_prefix(stack, credentials, verdict):
    stack.redis.start("requirepass zq7@/:%s",
                      "user pool on >zq7-acl ~usagelog:* +@all -@admin -@dangerous")
    stack.start_pool(REDIS_URL=f"redis://{credentials}127.0.0.1:{stack.redis.port}/1")
    assert stack.request().verdict == verdict
    assert "zq7" not in stack.pool.output()


@pytest.mark.parametrize("subject, trusted, verdict", [
    ("IP:127.0.0.1", True, WRITTEN), ("IP:127.0.0.1", False, UNAVAILABLE),
    ("DNS:another.example", True, UNAVAILABLE)])
def test_rediss_needs_a_trusted_certificate_for_that_host(stack, subject, trusted, verdict):
    redis = use_tls(stack, subject).start()
    authority = {} if trusted else {"SSL_CERT_FILE": make_certificate(stack, "other")[0]}
    stack.pool.start(env=authority)
    assert stack.request().verdict == verdict
    if verdict == UNAVAILABLE:
        assert "certificate" in stack.pool.output()
        assert "cmdstat_eval" not in redis.client().info("commandstats")


def test_the_env_file_may_name_the_authority_and_a_reload_changes_it(stack):
    credentials = make_certificate(stack)
    use(stack, add_tls_redis(stack, "tls-redis", credentials).start())
    stack.start_pool(SSL_CERT_FILE=stack.directory / "missing.pem")
    assert stack.request().verdict == UNAVAILABLE
    assert "SSL_CERT_FILE cannot be read" in stack.pool.output()
    stack.configure(SSL_CERT_FILE=credentials[0])
    assert "Redis" not in stack.usagelogd("--check").stderr
    assert stack.pool.reload()
    assert stack.request().verdict == WRITTEN


def test_a_user_and_a_socket_as_redis_py_writes_them(stack):
    path = stack.directory / "redis.sock"
    stack.redis.start(f"unixsocket {path}", "requirepass other", "user pool on >s@cret ~* +@all")
    stack.start_pool(REDIS_URL=f"unix://pool@{path}?db=0&password=s%40cret")
    assert stack.request().verdict == WRITTEN


def test_a_new_authority_is_trusted_without_a_restart(stack):
    use_tls(stack).start()
    authority = make_certificate(stack, "other")[0]
    stack.pool.start(env={"SSL_CERT_FILE": authority})
    assert stack.request().verdict == UNAVAILABLE
    (stack.directory / "server.pem").replace(authority)
    wait_until(lambda: stack.request().verdict == WRITTEN)


def test_sentinels_and_their_master_over_tls(stack):
    credentials = make_certificate(stack)
    trust(stack, credentials[0])
    master = use(stack, add_tls_redis(stack, "master", credentials).start())
    sentinel = add_tls_redis(stack, "sentinel", credentials).start_sentinel(
        "tls-replication yes", f"sentinel monitor usage 127.0.0.1 {master.tls_port} 1")
    stack.start_pool(REDIS_URL=f"rediss+sentinel://127.0.0.1:{sentinel.tls_port}/usage")
    assert stack.request().verdict == WRITTEN


def test_a_sentinel_that_wants_a_password_gets_the_masters(stack):
    master = stack.redis.start("requirepass secret")
    sentinel = stack.add_redis("sentinel").start_sentinel(
        "requirepass secret", f"sentinel monitor usage 127.0.0.1 {master.port} 1",
        "sentinel auth-pass usage secret")
    stack.start_pool(REDIS_URL=f"redis+sentinel://:secret@127.0.0.1:{sentinel.port}/usage")
    assert stack.request().verdict == WRITTEN


def pool_connections(redis):
    return {client["id"] for client in redis.client().client_list()
            if client["cmd"].startswith("eval")}


def test_a_stopped_sentinel_costs_no_newcomer_and_the_last_that_answered_is_asked_first(stack):
    master = stack.redis.start()
    first, second = (stack.add_redis(name).start_sentinel(
        f"sentinel monitor usage 127.0.0.1 {master.port} 2") for name in ("first", "second"))
    stack.start_pool(USAGE_WORKERS=1, REDIS_URL=(
        f"redis+sentinel://127.0.0.1:{first.port},127.0.0.1:{second.port}/usage"))
    assert stack.request().verdict == WRITTEN

    def close_the_connection_and_post():
        connection, = pool_connections(master)
        master.command("CLIENT", "KILL", "ID", connection)
        wait_until(lambda: pool_connections(master) - {connection}, "a new connection, unasked")
        assert stack.request().verdict == WRITTEN
    first.send(signal.SIGSTOP)
    close_the_connection_and_post()
    first.stop()
    with socket.create_server(("127.0.0.1", first.port)) as silent:
        close_the_connection_and_post()
        # The other Sentinel connects to this port too, but only the pool would ask for the master.
        silent.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                with silent.accept()[0] as caller:
                    assert b"get-master-addr" not in caller.recv(4096)


def test_a_connection_that_idles_out_costs_nothing(stack):
    stack.redis.start("timeout 1")
    stack.start_pool(USAGE_WORKERS=1)
    before = wait_until(lambda: pool_connections(stack.redis))
    wait_until(lambda: not before & pool_connections(stack.redis))
    assert stack.request().verdict == WRITTEN
    assert "Redis" not in stack.pool.output()


def test_a_reload_moves_the_pool_to_another_redis(stack):
    second = stack.add_redis("second").start()
    stack.redis.start()
    settings = stack.env_file.read_text()
    stack.env_file.write_text(f"{settings}REDIS_URL={stack.redis.url}\n")
    stack.pool.start(env={"REDIS_URL": None})
    stack.env_file.write_text(f"{settings}REDIS_URL={second.url}\n")
    assert stack.pool.reload()
    assert stack.request().verdict == WRITTEN
    assert stack.redis.command("DBSIZE") == 0 < second.command("DBSIZE")
