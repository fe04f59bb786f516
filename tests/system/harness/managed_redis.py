"""Stacks whose Redis is as providers run it: behind TLS, or in cluster mode."""

import re

from .certificates import make_certificate
from .processes import SOURCE
from .redis_server import TlsRedis


def trust(stack, certificate):
    """From now on, what the stack starts trusts this authority alone."""
    environment = stack.environment
    stack.environment = lambda extra=None: environment(
        {"SSL_CERT_FILE": certificate, **(extra or {})})


def add_tls_redis(stack, name, credentials):
    redis = TlsRedis(stack.directory / name, *credentials)
    stack.defer(redis.stop)
    return redis


def use(stack, redis):
    stack.redis = redis
    stack.configure(REDIS_URL=redis.url)
    return redis


def use_tls(stack, subject="IP:127.0.0.1"):
    """Gives the stack a Redis behind TLS, which has not been started."""
    credentials = make_certificate(stack, subject=subject)
    trust(stack, credentials[0])
    return use(stack, add_tls_redis(stack, "tls-redis", credentials))


def add_nodes(stack, count):
    return [stack.add_redis(f"node-{number}") for number in range(count)]


def add_the_manuals_user(redis, *changes):
    """Runs the manual's ACL SETUSER command, with `changes` appended. Returns a REDIS_URL that logs
    in as that user."""
    manual = (SOURCE / "docs/limits.md").read_text()
    line, = re.findall(r"^ +(ACL SETUSER .*)", manual, re.MULTILINE)
    redis.command(*line.split(), *changes)
    return f"redis://usagelog:PASSWORD@127.0.0.1:{redis.port}"
