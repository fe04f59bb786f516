"""What --check and status say of a Redis that is set up wrongly, and the manual's own set-up."""

import re
import shlex

import pytest

from harness import burst, reserve_port, wait_until
from harness.managed_redis import add_the_manuals_user, use_tls
from harness.processes import SOURCE
from harness.roots import run_json
from harness.verdicts import CREATION_LIMITED, WRITTEN

GUIDE = (SOURCE / "docs/guide.md").read_text()
SPECIAL_SETUPS = (SOURCE / "docs/special-setups.md").read_text()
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


def use_the_manuals_user(stack, *changes):
    stack.configure(REDIS_URL=f"{add_the_manuals_user(stack.redis, *changes)}/1",
                    USAGE_MAX_NEW_LOGS_PER_ADDRESS=10)


def unchecked(stack):
    listed = run_json(stack, "status")["redis_unchecked"]
    assert listed in stack.usagelogd("--check").stderr
    assert listed in stack.usagelog("status").stdout
    return listed


def test_the_manuals_user_can_do_all_that_the_pool_does(stack):
    stack.redis.start()
    use_the_manuals_user(stack)
    assert burst(stack.start(), 12) == {WRITTEN: 10, CREATION_LIMITED: 2}
    assert complaints(stack)[1] == ""
    assert unchecked(stack) == "save, slowlog-max-len"


def test_with_the_manuals_user_the_warnings_come_from_info(stack):
    stack.redis.start("save 3600 1", "appendonly yes", EVICTING[0])
    use_the_manuals_user(stack)
    assert unchecked(stack) == "save, slowlog-max-len"
    stack.redis.command("BGSAVE", "SCHEDULE")
    wait_until(lambda: stack.redis.client().info()["rdb_last_bgsave_time_sec"] >= 0)
    for text in complaints(stack):
        assert 'needs: maxmemory-policy noeviction, save "", appendonly no' in text
    assert unchecked(stack) == "slowlog-max-len"


def test_filling_a_replica_is_not_taken_for_saving(stack):
    stack.redis.start("repl-diskless-sync yes", "repl-diskless-sync-delay 0")
    stack.add_redis("replica").start(f"replicaof 127.0.0.1 {stack.redis.port}")
    wait_until(lambda: stack.redis.client().info()["rdb_last_bgsave_time_sec"] >= 0)
    use_the_manuals_user(stack)
    assert complaints(stack)[1] == ""
    assert unchecked(stack) == "save, slowlog-max-len"


def test_a_redis_that_shows_nothing_is_used_and_said_to_be_unchecked(stack):
    stack.redis.start(EVICTING[0])
    use_the_manuals_user(stack, "-info")
    assert complaints(stack)[1] == ""
    assert unchecked(stack) == "maxmemory-policy, save, appendonly, slowlog-max-len"


def test_the_manuals_commands_set_one_directive_each_as_redis_6_needs(stack):
    stack.configure(USAGE_MAX_NEW_LOGS_PER_ADDRESS=10)
    stack.redis.start("save 3600 1", "slowlog-max-len 128")
    commands = [shlex.split(line) for line in re.findall(r"^redis-cli (.*)", GUIDE, re.MULTILINE)]
    assert all(len(words) <= 4 for words in commands)
    for words in commands:
        stack.redis.command(*words)
    assert complaints(stack) == ("", "")
    assert 'save ""' in (stack.redis.directory / "redis.conf").read_text()


def remedy(stack, **options):
    problem, = (problem for problem in run_json(stack, "status", **options)["problems"]
                if problem["name"] == "redis_down")
    assert problem["remedy"] in stack.usagelogd("--check", **options).stderr
    return problem["remedy"]


@pytest.mark.parametrize("directive, words", [
    ("maxmemory 1", "maxmemory"), ("replicaof 127.0.0.1 {port}", "master"),
    ("min-replicas-to-write 1", "replicas"), ("requirepass secret", "password"),
    ("user default on nopass ~other:* +@all", "ACL"),
    ("user default on nopass ~usagelog:log:* +@all", "ACL"),
    ("user default on nopass ~* +@all -hset", "ACL"), ("databases 1", "database")])
def test_the_remedy_fits_the_cause(stack, directive, words):
    stack.redis.start(directive.format(port=reserve_port()))
    stack.configure(REDIS_URL=f"redis://127.0.0.1:{stack.redis.port}/1")
    text = remedy(stack)
    assert words in text and "Start Redis" not in text


def test_the_remedies_for_tls(stack):
    redis = use_tls(stack).start()
    assert "SSL_CERT_FILE" in remedy(stack, env={"SSL_CERT_FILE": stack.env_file})
    stack.configure(REDIS_URL=f"redis://127.0.0.1:{redis.tls_port}")
    assert "rediss://" in remedy(stack)
    stack.configure(REDIS_URL=f"rediss://127.0.0.1:{redis.port}")
    assert "redis://" in remedy(stack)


def test_the_remedy_for_a_master_that_the_sentinel_does_not_know(stack):
    sentinel = stack.redis.start_sentinel()
    stack.configure(REDIS_URL=f"redis+sentinel://127.0.0.1:{sentinel.port}/usage")
    assert "Sentinels watch" in remedy(stack)


@pytest.mark.parametrize("credentials", ["", "pool:secret@"])
def test_a_redis_with_all_its_clients_says_so(stack, credentials):
    stack.redis.start("user pool on >secret ~* +@all")
    stack.configure(REDIS_URL=f"redis://{credentials}127.0.0.1:{stack.redis.port}/1")
    with stack.redis.client() as only_client:
        only_client.config_set("maxclients", 1)
        assert "maxclients" in remedy(stack)
        assert "max number of clients reached" in stack.usagelog("status").stdout


def test_a_redis_that_quotes_the_password_is_not_repeated(stack):
    stack.redis.start('rename-command AUTH ""')
    stack.configure(REDIS_URL=f"redis://:zq7-{'x' * 200}@127.0.0.1:{stack.redis.port}")
    assert "password" in remedy(stack) and "zq7" not in stack.usagelog("status").stdout


def test_a_sentinel_that_lacks_the_user_is_named_and_the_manuals_line_cures_it(stack):
    master = stack.redis.start()
    add_the_manuals_user(master)
    directives = ["requirepass other", f"sentinel monitor usage 127.0.0.1 {master.port} 1"]
    sentinel = stack.add_redis("sentinel").start_sentinel(*directives)
    stack.configure(REDIS_URL=f"redis+sentinel://usagelog:PASSWORD@127.0.0.1:{sentinel.port}/usage")
    line, = re.findall(r"^ +(user usagelog .*)", SPECIAL_SETUPS, re.MULTILINE)
    assert line in remedy(stack)
    assert f"the Sentinel at 127.0.0.1 port {sentinel.port}" in stack.usagelog("status").stdout
    sentinel.stop()
    sentinel.start_sentinel(*directives, line)
    assert stack.start_pool().request().verdict == WRITTEN


def test_the_check_leaves_nothing_in_redis(stack):
    stack.redis.start()
    assert complaints(stack) == ("", "")
    assert stack.redis.command("DBSIZE") == 0
