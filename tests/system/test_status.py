"""usagelog status: its figures, and a remedy for each problem."""

import os
import re

import pytest

from harness import new_id
from harness.roots import LATER, NOW, add_log, opened, run_json
from harness.volume import Volume

GOOD = opened("graph", ts=NOW)


def problems(status):
    assert all(problem["problem"] and problem["remedy"] for problem in status["problems"])
    # The machine's own disk is not the test's business.
    return {problem["name"] for problem in status["problems"]} - {"volume_nearly_full"}


def test_a_healthy_site(stack):
    stack.start_pool()
    add_log(stack, GOOD)
    stack.usagelog("reclaim", "--idle", "0s")
    add_log(stack, GOOD * 2 + "ts=")
    status = run_json(stack, "status")
    assert not problems(status) and status.pop("free_bytes") > 0
    del status["problems"], status["recent_outcomes"]
    assert status == {
        "mode": "hosted", "root": str(stack.root), "recording": "on", "logs": 1, "quota": 1024,
        "reclaimed_logs": 1, "full_logs": 0, "unreadable_logs": 0, "malformed_lines": 0,
        "unfinished_lines": 1, "bytes": 2 * len(GOOD) + 3, "redis": "up", "pool": "up"}


def test_problems_are_findings_with_remedies_and_no_failure(stack):
    stack.configure(USAGE_MAX_LOGS=2, USAGE_MAX_LOG_BYTES=400 * len(GOOD),
                    USAGE_RECORDING_DISABLED='may"be')
    add_log(stack, GOOD * 399)
    add_log(stack, "garbage\n")
    stack.usagelog("disable")
    status = run_json(stack, "status")
    assert (status["recording"], status["redis"], status["full_logs"]) == ("off", "down", 1)
    assert problems(status) == {"disabled_by_setting", "disabled_by_marker", "quota_full",
                                "full_logs", "malformed_lines", "redis_down", "pool_down"}
    table = stack.usagelog("status").stdout
    for words in ('may"be', "usagelog enable", "usagelog reclaim", "usagelog compact", "REDIS_URL"):
        assert words in table


@pytest.mark.parametrize("logs, quota, expected", [(10, 11, {"quota_nearly_full"}), (9, 10, set())])
def test_the_quota_is_a_problem_past_nine_tenths(stack, logs, quota, expected):
    stack.configure(USAGE_MAX_LOGS=quota)
    for _ in range(logs):
        add_log(stack, GOOD)
    assert problems(run_json(stack, "status")) - {"redis_down", "pool_down"} == expected


@pytest.mark.parametrize("name, code, spoil", [
    ("bad_ledger", 65, lambda stack: (stack.root / "ledger").touch()),
    ("root_missing", 66, lambda stack: stack.root.rmdir()),
    ("unreadable", 74, lambda stack: os.makedirs(stack.log_path(new_id()))),
])
def test_what_cannot_be_read_fails_the_command(stack, name, code, spoil):
    spoil(stack)
    assert stack.usagelog("status", check=False).returncode == code
    assert problems(run_json(stack, "status", check=False)) == {name, "redis_down", "pool_down"}


def test_a_full_volume_with_only_small_logs_gets_a_cure_that_works(stack):
    def remedy():
        found = run_json(stack, "status", wrapper=volume.enter)["problems"]
        return "".join(each["remedy"] for each in found if each["name"] == "volume_full")

    volume = Volume(stack)
    stack.pool.start(wrapper=volume.enter)
    for _ in range(100):
        add_log(stack, GOOD)
    volume.fill()
    stack.usagelog(*re.search(r"run usagelog (.*)\.$", remedy())[1].split(), wrapper=volume.enter)
    assert not remedy()
    volume.fill()
    assert remedy().startswith("The logs take none of it")


def test_local_mode_has_no_quota_or_redis_and_notices_a_hosted_root(stack):
    stack.use_local_mode()
    status = run_json(stack, "status")
    assert not problems(status) and not {"quota", "redis"} & set(status)
    assert not stack.root.exists()
    add_log(stack, GOOD)
    assert problems(run_json(stack, "status", check=False)) == {"hosted_logs_in_local_mode"}


def test_hosted_mode_notices_a_local_root(stack):
    stack.write_log(None, GOOD)
    assert "local_log_in_hosted_mode" in problems(run_json(stack, "status", check=False))


def test_events_from_the_future_are_a_problem(stack):
    add_log(stack, GOOD + opened("graph", ts=LATER))
    assert "future_dates" in problems(run_json(stack, "status"))
