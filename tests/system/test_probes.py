"""healthz, readyz and metrics, and the commands that go with a running pool."""

import os
import re
import shutil
import signal

from harness import batch, burst, event, new_id, wait_until
from harness.processes import program
from harness.verdicts import DISABLED, WRITTEN

EX_UNAVAILABLE = 69


def readiness(stack):
    response = stack.probe("readyz")
    return response.status, response.text.strip()


def assert_promtool_accepts(stack):
    response = stack.probe("metrics")
    assert response.header("Content-Type").startswith("text/plain")
    stack.run(program("promtool"), "check", "metrics", input=response.text)


def test_readyz_follows_redis_and_the_volume_with_no_other_traffic(stack):
    stack.start_pool(USAGE_WORKERS=1)
    assert readiness(stack) == (200, "ok")
    stack.redis.stop()
    wait_until(lambda: readiness(stack) == (200, "degraded"))
    assert stack.metrics()["usagelogd_redis_up"] == 0
    shutil.rmtree(stack.root)
    assert readiness(stack) == (503, "unavailable")
    assert stack.probe("healthz").status == 200
    stack.root.mkdir()
    stack.redis.start()
    wait_until(lambda: readiness(stack) == (200, "ok"))


def test_the_metrics_cover_the_whole_pool_and_promtool_accepts_them(stack):
    stack.start(USAGE_WORKERS=4, USAGE_MAX_LOGS=20, USAGE_MAX_BATCHES_PER_MINUTE=30)
    burst(stack, 40, new_id())
    burst(stack, 25)
    burst(stack, 7, body=batch(event("ahead_of_the_schema")))
    expected = {
        'usagelogd_requests_total{outcome="written"}': 49,
        'usagelogd_requests_total{outcome="rate_limited"}': 10,
        'usagelogd_requests_total{outcome="quota_full"}': 6,
        'usagelogd_requests_total{outcome="invalid"}': 7,
        'usagelogd_requests_total{outcome="log_full"}': 0,
        'usagelogd_invalid_requests_total{reason="unknown_event"}': 7,
        'usagelogd_cookie_failures_total{cookie="own"}': 0,
        "usagelogd_request_duration_seconds_count": 72, "usagelogd_logs": 20,
        "usagelogd_logs_quota": 20, "usagelogd_redis_up": 1, "usagelogd_recording_enabled": 1,
        "usagelogd_worker_restarts_total": 0}
    metrics = stack.metrics()
    assert {name: metrics.get(name) for name in expected} == expected
    assert metrics["usagelogd_volume_free_bytes"] > 0
    assert all(name.startswith("usagelogd_") for name in metrics)
    assert_promtool_accepts(stack)


def test_counters_outlive_workers_and_reloads(stack):
    stack.start_pool().request()
    for worker in stack.pool.workers():
        os.kill(worker, signal.SIGKILL)
    wait_until(lambda: len(stack.pool.workers()) == 2
               and stack.metrics()["usagelogd_worker_restarts_total"] == 2)
    assert stack.pool.reload()
    assert stack.metrics()['usagelogd_requests_total{outcome="written"}'] == 1


def test_an_unknown_figure_is_absent(stack):
    stack.start_pool()
    shutil.rmtree(stack.root)
    metrics = stack.metrics()
    assert "usagelogd_logs" not in metrics and "usagelogd_volume_free_bytes" not in metrics
    assert_promtool_accepts(stack)


def test_ping_succeeds_while_the_pool_can_record_and_needs_no_key(stack):
    stack.start_pool(BASE_PATH="/visualizer", USAGE_WORKERS=1)
    stack.configure(SECRET_KEY=None)
    assert "ok" in stack.usagelog("ping").stdout
    stack.redis.stop()
    wait_until(lambda: "degraded" in stack.usagelog("ping").stdout)
    shutil.rmtree(stack.root)
    assert stack.usagelog("ping", check=False).returncode == EX_UNAVAILABLE
    stack.pool.stop()
    result = stack.usagelog("ping", check=False)
    assert result.returncode == EX_UNAVAILABLE and str(stack.pool.socket) in result.stderr


def test_ping_gives_up_on_a_pool_that_does_not_answer(stack):
    [worker] = stack.start_pool(USAGE_WORKERS=1).pool.workers()
    os.kill(worker, signal.SIGSTOP)
    result = stack.usagelog("ping", check=False)
    os.kill(worker, signal.SIGCONT)
    assert result.returncode == EX_UNAVAILABLE


def test_disable_and_enable_take_effect_at_the_next_request(stack):
    connection = stack.start_pool().fastcgi()
    for command, verdict in [("disable", DISABLED), ("disable", DISABLED), ("enable", WRITTEN),
                             ("enable", WRITTEN), ("disable", DISABLED)]:
        result = stack.usagelog(command)
        assert str(stack.root) in result.stdout and "hosted" in result.stdout
        assert (stack.root / "disabled").exists() == (verdict == DISABLED)
        assert connection.request().verdict == verdict


def test_disable_does_not_create_a_hosted_root(stack):
    shutil.rmtree(stack.root)
    assert stack.usagelog("disable", check=False).returncode != 0
    assert not stack.root.exists()


def test_keygen_prints_a_new_key_that_starts_without_a_warning(stack):
    stack.configure(SECRET_KEY=None)
    first, second = (stack.usagelog("keygen").stdout for _ in range(2))
    assert first != second and re.fullmatch(r"[\w-]{43,}\n", first)
    stack.start_pool(SECRET_KEY=first.strip())
    assert "keygen" not in stack.pool.output()
