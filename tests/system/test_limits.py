"""The three limits and the size cap are exact, through nginx with 4 workers."""

import shutil
import time

import pytest

from harness import VIEW_OPENED, batch, burst, event, new_id, wait_until
from harness.verdicts import CREATION_LIMITED, LOG_FULL, QUOTA_FULL, RATE_LIMITED, WRITTEN

MINUTE = 60


@pytest.fixture(autouse=True)
def four_workers(stack):
    stack.configure(USAGE_WORKERS=4)


def age_rates(stack, seconds):
    """Makes it look to Redis as if `seconds` had passed. It keeps each rate as a list of times in
    milliseconds."""
    with stack.redis.client() as client:
        for key in client.scan_iter(_type="list"):
            for index, moment in enumerate(client.lrange(key, 0, -1)):
                client.lset(key, index, int(moment) - seconds * 1000)


def test_exactly_120_batches_a_minute_for_each_log_also_after_a_flush(stack):
    stack.start()
    for _ in range(2):
        log_id = new_id()
        assert burst(stack, 200, log_id) == {WRITTEN: 120, RATE_LIMITED: 80}
        assert len(stack.lines(log_id)) == 120
        stack.redis.command("FLUSHALL")
    assert burst(stack, 200, log_id)[WRITTEN] <= 120


def test_exactly_60_new_logs_a_minute_also_after_a_flush(stack):
    stack.start()
    for total in (60, 120):
        assert burst(stack, 100) == {WRITTEN: 60, CREATION_LIMITED: 40}
        assert len(stack.log_ids()) == total
        stack.redis.command("FLUSHALL")


def test_exactly_1024_logs_also_after_a_flush(stack):
    stack.lift_limits()
    stack.start()
    assert burst(stack, 1000) == {WRITTEN: 1000}
    stack.redis.command("FLUSHALL")
    assert burst(stack, 100) == {WRITTEN: 24, QUOTA_FULL: 76}
    stack.redis.command("FLUSHALL")
    assert burst(stack, 50) == {QUOTA_FULL: 50}
    assert len(stack.log_ids()) == 1024
    assert stack.visitor(stack.log_ids()[0]).post().verdict == WRITTEN


@pytest.mark.slow(start_first=True)
def test_a_burst_on_both_sides_of_a_minutes_boundary_does_not_get_twice_the_rate(stack):
    stack.start()
    # Start in mid-minute. The first bursts then end within this minute, and those at the start of
    # the next come under 60 seconds later.
    wait_until(lambda: 10 < time.time() % MINUTE < 55)
    log_id, minute = new_id(), time.time() // MINUTE
    assert burst(stack, 120, log_id) + burst(stack, 59) == {WRITTEN: 179}
    time.sleep(max(0, (minute + 1) * MINUTE + 0.5 - time.time()))
    assert burst(stack, 120, log_id) == {RATE_LIMITED: 120}
    assert burst(stack, 60) == {CREATION_LIMITED: 60}


def test_the_window_slides_and_refusals_use_none_of_it(stack):
    stack.start()
    log_id = new_id()
    assert burst(stack, 70, log_id) + burst(stack, 19) == {WRITTEN: 89}
    age_rates(stack, 35)
    assert burst(stack, 100, log_id) == {WRITTEN: 50, RATE_LIMITED: 50}
    assert burst(stack, 60) == {WRITTEN: 40, CREATION_LIMITED: 20}
    for visitor in (stack.visitor(log_id), stack.visitor()):
        assert 1 <= int(visitor.post().header("Retry-After")) <= MINUTE - 35
    age_rates(stack, 26)
    # A worker remembers refusals by its own clock, which age_rates does not move.
    stack.pool.stop()
    stack.pool.start()
    assert burst(stack, 100, log_id) == {WRITTEN: 70, RATE_LIMITED: 30}
    assert burst(stack, 60) == {WRITTEN: 20, CREATION_LIMITED: 40}


def test_a_limited_client_is_served_once_retry_after_has_passed(stack):
    visitor = stack.start(USAGE_MAX_BATCHES_PER_MINUTE=1).visitor()
    visitor.post()
    age_rates(stack, 58)
    time.sleep(int(visitor.post().header("Retry-After") or 0))
    assert visitor.post().verdict == WRITTEN


def test_invalid_requests_use_none_of_any_rate(stack):
    stack.start(USAGE_MAX_BATCHES_PER_MINUTE=5, USAGE_MAX_NEW_LOGS_PER_MINUTE=2)
    log_id, invalid = new_id(), batch(event("unknown"))
    assert burst(stack, 20, log_id, invalid) + burst(stack, 20, None, invalid) == {
        (422, "invalid"): 40}
    assert burst(stack, 5, log_id) + burst(stack, 1) == {WRITTEN: 6}


def test_a_refusal_by_one_limit_uses_none_of_another(stack):
    stack.start(USAGE_MAX_LOGS=1, USAGE_MAX_NEW_LOGS_PER_MINUTE=3, USAGE_MAX_BATCHES_PER_MINUTE=5)
    log_id = new_id()
    assert burst(stack, 1) == {WRITTEN: 1}
    assert burst(stack, 20, log_id) == {QUOTA_FULL: 20}
    stack.configure(USAGE_MAX_LOGS=10)
    assert stack.pool.reload()
    assert burst(stack, 8, log_id) == {WRITTEN: 5, RATE_LIMITED: 3}
    assert burst(stack, 8) == {WRITTEN: 1, CREATION_LIMITED: 7}


def test_concurrent_first_batches_of_one_visitor_count_as_one_new_log(stack):
    stack.start(USAGE_MAX_LOGS=10, USAGE_MAX_NEW_LOGS_PER_MINUTE=10)
    for _ in range(10):
        assert burst(stack, 8, new_id()) == {WRITTEN: 8}


def test_one_address_cannot_use_up_the_new_logs(stack):
    stack.start(USAGE_MAX_NEW_LOGS_PER_ADDRESS=10, USAGE_MAX_NEW_LOGS_PER_MINUTE=11)
    assert burst(stack, 100) == {WRITTEN: 10, CREATION_LIMITED: 90}
    assert stack.visitor(stack.log_ids()[0]).post().verdict == WRITTEN
    assert stack.visitor(address="127.0.0.2").post().verdict == WRITTEN


@pytest.mark.parametrize("first, second, shared", [
    ("2001:db8:0:1::1", "2001:DB8:0:1:ffff:0:0:2", True),
    ("2001:db8:0:1::1", "2001:db8:0:2::1", False),
    ("::ffff:192.0.2.1", "192.0.2.1", True), ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
    ("64:ff9b::192.0.2.1", "64:ff9b::192.0.2.2", False), ("::1", "0.0.0.1", False),
    ("2001:db8::5efe:192.0.2.1", "192.0.2.1", False)])
def test_an_ipv6_network_counts_as_one_address(stack, first, second, shared):
    stack.start_pool(USAGE_MAX_NEW_LOGS_PER_ADDRESS=1)
    assert stack.request(REMOTE_ADDR=first).verdict == WRITTEN
    assert stack.request(REMOTE_ADDR=second).verdict == (CREATION_LIMITED if shared else WRITTEN)


def test_an_address_that_embeds_an_ipv4_one_counts_as_that(stack):
    stack.start_pool(USAGE_MAX_NEW_LOGS_PER_ADDRESS=1)
    assert stack.request(REMOTE_ADDR="192.0.2.1").verdict == WRITTEN
    for address in ("::ffff:0:192.0.2.1", "::192.0.2.1", "64:ff9b::192.0.2.1", "2002:c000:201:7::9",
                    "2001:0:4136:e378:8000:63bf:3fff:fdfe"):
        assert stack.request(REMOTE_ADDR=address).verdict == CREATION_LIMITED, address


def test_an_ipv6_48_gets_three_times_an_addresss_new_logs(stack):
    stack.start_pool(USAGE_MAX_NEW_LOGS_PER_ADDRESS=2)
    addresses = ["2001:db8:1::1"] * 4 + [f"2001:db8:1:{subnet}::1" for subnet in range(1, 7)]
    answers = [stack.request(REMOTE_ADDR=address) for address in addresses]
    assert [answer.verdict for answer in answers] == [
        *[WRITTEN] * 2, *[CREATION_LIMITED] * 2, *[WRITTEN] * 4, *[CREATION_LIMITED] * 2]
    assert 1 <= int(answers[-1].header("Retry-After")) <= MINUTE
    assert stack.request(REMOTE_ADDR="2001:db8:2::1").verdict == WRITTEN


def test_a_refused_log_is_refused_again_without_redis_or_the_disk_until_a_reload(stack):
    log_id = new_id()
    stack.start_pool(USAGE_WORKERS=1, USAGE_MAX_BATCHES_PER_MINUTE=1)
    assert [stack.request(log_id=log_id).verdict for _ in range(2)] == [WRITTEN, RATE_LIMITED]
    # After these steps Redis would admit the batch, and opening the log would fail. So only the
    # worker's memory can give RATE_LIMITED.
    age_rates(stack, MINUTE + 1)
    aside = stack.log_path(log_id).rename(stack.directory / "aside")
    stack.log_path(log_id).mkdir()
    refusal = stack.request(log_id=log_id)
    assert refusal.verdict == RATE_LIMITED and 1 <= int(refusal.header("Retry-After")) <= MINUTE
    stack.log_path(log_id).rmdir()
    aside.rename(stack.log_path(log_id))
    assert stack.pool.reload()
    assert stack.request(log_id=log_id).verdict == WRITTEN


def test_only_id_directories_that_hold_a_log_count_against_the_quota(stack):
    for _ in range(3):
        stack.write_log(new_id())
    for name in ("lost+found", "A" * 32, "a" * 31):
        stack.write_log(name)
    (stack.root / new_id()).mkdir()
    for name in (".quota.lock", ".creation-rate", new_id()):
        (stack.root / name).touch()
    stack.start(USAGE_MAX_LOGS=5)
    assert burst(stack, 8) == {WRITTEN: 2, QUOTA_FULL: 6}


def test_removing_a_log_frees_its_slot_within_10_seconds(stack):
    stack.start(USAGE_MAX_LOGS=3)
    assert burst(stack, 8) == {WRITTEN: 3, QUOTA_FULL: 5}
    shutil.rmtree(stack.root / stack.log_ids()[0])
    deadline = time.monotonic() + 10

    def admitted():
        overdue, verdict = time.monotonic() > deadline, stack.request().verdict
        assert verdict == WRITTEN or not overdue
        return verdict == WRITTEN
    wait_until(admitted)
    assert burst(stack, 8) == {QUOTA_FULL: 8}


def test_every_key_has_the_prefix_and_expires_and_refusals_add_none(stack):
    stack.start(USAGE_REDIS_PREFIX="site-a:", USAGE_MAX_NEW_LOGS_PER_MINUTE=5,
                USAGE_MAX_NEW_LOGS_PER_ADDRESS=10)
    burst(stack, 5)
    with stack.redis.client() as client:
        keys = set(client.keys())
        assert keys and all(key.startswith(b"site-a:") and client.ttl(key) != -1 for key in keys)
        for number in range(50):
            assert stack.request(REMOTE_ADDR=f"192.0.2.{number}").verdict == CREATION_LIMITED
        assert set(client.keys()) <= keys


@pytest.mark.parametrize("spare", [0, -1])
def test_no_log_passes_10_mib_by_a_byte(stack, spare):
    stack.start()
    log_id, cap = new_id(), 10 * 1024 * 1024
    stack.request(VIEW_OPENED, log_id)
    line = stack.log_path(log_id).stat().st_size
    path = stack.write_log(log_id, b"\n" * (cap - 20 * line - spare))
    fitting = 20 + spare
    assert burst(stack, 60, log_id) == {WRITTEN: fitting, LOG_FULL: 60 - fitting}
    assert path.stat().st_size == cap - spare - (20 - fitting) * line <= cap


@pytest.mark.parametrize("damage", ["another type", "times from a clock that was a day ahead"])
def test_a_stale_key_locks_nobody_out(stack, damage):
    stack.start_pool(USAGE_MAX_BATCHES_PER_MINUTE=1, USAGE_MAX_NEW_LOGS_PER_MINUTE=1,
                     USAGE_MAX_NEW_LOGS_PER_ADDRESS=1)
    log_id = new_id()
    assert stack.request(log_id=log_id).verdict == WRITTEN
    age_rates(stack, -86400)
    with stack.redis.client() as client:
        for key in client.keys():
            client.persist(key)
            if damage == "another type":
                client.set(key, "left by something else")
    assert stack.request(log_id=log_id).verdict == stack.request().verdict == WRITTEN


def test_logs_that_are_copied_in_count_at_once(stack):
    stack.start(USAGE_MAX_LOGS=10)
    assert burst(stack, 2) == {WRITTEN: 2}
    for _ in range(7):
        stack.write_log(new_id())
    assert burst(stack, 8) == {WRITTEN: 1, QUOTA_FULL: 7}


def test_a_root_swapped_for_a_fuller_one_does_not_pass_the_quota(stack):
    stack.start(USAGE_MAX_LOGS=10)
    assert burst(stack, 2) == {WRITTEN: 2}
    stack.root.rename(stack.directory / "old")
    for _ in range(9):
        stack.write_log(new_id())
    assert burst(stack, 8) == {WRITTEN: 1, QUOTA_FULL: 7}
