"""Each way of reaching Redis."""

from pathlib import Path

import pytest

from harness import reserve_port
from harness.certificates import make_certificate
from harness.verdicts import UNAVAILABLE, WRITTEN


def test_the_shipped_configuration_never_evicts(stack):
    assert stack.redis.start().client().config_get("maxmemory-policy") == {
        "maxmemory-policy": "noeviction"}


def test_a_database_number(stack):
    stack.start_pool(REDIS_URL=f"redis://127.0.0.1:{stack.redis.port}/3")
    assert stack.request().verdict == WRITTEN
    assert list(stack.redis.client().info("keyspace")) == ["db3"]


def test_a_host_name(stack):
    if not Path("/etc/hosts").exists():
        pytest.skip("without /etc/hosts, localhost has no address")
    stack.start_pool(REDIS_URL=f"redis://localhost:{stack.redis.port}")
    assert stack.request().verdict == WRITTEN


def test_a_unix_socket(stack):
    path = stack.directory / "redis.sock"
    stack.redis.start(f"unixsocket {path}")
    assert stack.start_pool(REDIS_URL=f"unix://{path}").request().verdict == WRITTEN


@pytest.mark.parametrize("credentials, verdict", [
    (":zq7%40%2F%3A%25s@", WRITTEN), ("pool:zq7-acl@", WRITTEN), (":zq7-wrong@", UNAVAILABLE),
    ("pool:zq7-wrong@", UNAVAILABLE), ("", UNAVAILABLE)])
def test_a_password_or_an_acl_user_confined_to_the_prefix(stack, credentials, verdict):
    stack.redis.start("requirepass zq7@/:%s",
                      "user pool on >zq7-acl ~usagelog:* +@all -@admin -@dangerous")
    stack.start_pool(REDIS_URL=f"redis://{credentials}127.0.0.1:{stack.redis.port}/1")
    assert stack.request().verdict == verdict
    assert "zq7" not in stack.pool.output()


def has_tls(stack):
    return "tls" in stack.usagelogd("--version").stdout


def test_rediss_is_clearly_refused_without_tls(stack):
    if has_tls(stack):
        pytest.skip("this build has TLS")
    stack.configure(REDIS_URL=f"rediss://127.0.0.1:{stack.redis.port}/0")
    result = stack.usagelogd(check=False)
    assert result.returncode == 78
    assert "REDIS_URL" in result.stderr and "TLS" in result.stderr


@pytest.mark.parametrize("subject, trusted, verdict", [
    ("IP:127.0.0.1", True, WRITTEN), ("IP:127.0.0.1", False, UNAVAILABLE),
    ("DNS:another.example", True, UNAVAILABLE)])
def test_rediss_needs_a_trusted_certificate_for_that_host(stack, subject, trusted, verdict):
    if not has_tls(stack):
        pytest.skip("this build's hiredis has no TLS")
    certificate, key = make_certificate(stack, subject=subject)
    authority = certificate if trusted else make_certificate(stack, "other")[0]
    port = reserve_port()
    stack.redis.start(f"tls-port {port}", f"tls-cert-file {certificate}", f"tls-key-file {key}",
                      "tls-auth-clients no")
    stack.configure(REDIS_URL=f"rediss://127.0.0.1:{port}/0")
    stack.pool.start(env={"SSL_CERT_FILE": authority})
    assert stack.request().verdict == verdict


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
