"""--check and status notice a Redis that is set to forget a rate, or to remember an address."""

import pytest

from harness.roots import run_json

REMEMBERING = [('save 3600 1', 'save ""'), ("appendonly yes", "appendonly no"),
               ("slowlog-max-len 128", "slowlog-max-len 0")]
EVICTING = ("maxmemory-policy allkeys-lru", "maxmemory-policy noeviction")


def complaints(stack):
    """What --check says, and what status says."""
    problems = run_json(stack, "status")["problems"]
    return stack.usagelogd("--check").stderr, "".join(
        problem["problem"] for problem in problems if problem["name"] == "redis_misconfigured")


@pytest.mark.parametrize("directive, remedy", [*REMEMBERING, EVICTING])
def test_each_directive_is_named_alone(stack, directive, remedy):
    stack.configure(USAGE_MAX_NEW_LOGS_PER_ADDRESS=10)
    stack.redis.start(directive)
    for text in complaints(stack):
        assert [wanted for _, wanted in [*REMEMBERING, EVICTING] if wanted in text] == [remedy]


def test_all_are_named_at_once(stack):
    stack.configure(USAGE_MAX_NEW_LOGS_PER_ADDRESS=10)
    directives, remedies = zip(*REMEMBERING, EVICTING)
    stack.redis.start(*directives)
    assert all(remedy in text for text in complaints(stack) for remedy in remedies)


def test_without_the_limit_on_addresses_redis_may_remember(stack):
    stack.redis.start(*(directive for directive, _ in REMEMBERING))
    assert complaints(stack) == ("", "")


def test_a_redis_that_hides_its_configuration_is_judged_by_info(stack):
    stack.redis.start(EVICTING[0], "user default on nopass ~* +@all -config")
    assert all(EVICTING[1] in text for text in complaints(stack))
