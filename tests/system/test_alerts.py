"""The alerts under promtool, and the shipped scrape configuration under a real Prometheus."""

import json
import re
import shutil
import urllib.parse
import urllib.request

import pytest

from harness import wait_until
from harness.processes import SEARCH_PATH, SOURCE, Server, program, reserve_port

CONF = SOURCE / "conf"
UP, PROBER_UP = 'up{job="usagelogd"}', 'up{job="usagelog-route"}'
PROBE = 'probe_success{job="usagelog-route"}'
PROBE_STATUS = 'probe_http_status_code{job="usagelog-route"}'
WRITTEN, UNAVAILABLE, LOG_FULL, LIMITED = (
    f'usagelogd_requests_total{{outcome="{outcome}"}}'
    for outcome in ("written", "unavailable", "log_full", "creation_limited"))
MTIME = 'node_textfile_mtime_seconds{file="/a/usagelog.prom"}'
SESSIONS = "ttnn_visualizer_usage_collector_sessions_total"
SCAN_ERRORS = "ttnn_visualizer_usage_collector_scan_errors"
REFUSED = 'usagelogd_invalid_requests_total{reason="unknown_value"}'
SKIPPED = 'usagelogd_skipped_events_total{reason="unknown_event"}'
LOCAL_REFUSED = 'usagelogd_invalid_requests_total{reason="local_only"}'
LOCAL_SKIPPED = 'usagelogd_skipped_events_total{reason="local_only"}'
RESTARTS = "usagelogd_worker_restarts_total"

# For each series, its value in each minute. None is no sample.
HEALTHY = {
    UP: 1, PROBER_UP: 1, PROBE: 1, PROBE_STATUS: 204, WRITTEN: lambda minute: 9 * minute,
    UNAVAILABLE: 3, LOG_FULL: 0, LIMITED: 40, REFUSED: 7, SKIPPED: 5, RESTARTS: 3,
    'usagelogd_invalid_requests_total{reason="method"}': lambda minute: minute,
    LOCAL_SKIPPED: lambda minute: minute, LOCAL_REFUSED: lambda minute: minute,
    "usagelogd_logs": lambda minute: 760 + 60 * (minute % 5),  # On the shipped reclaim schedule.
    "usagelogd_logs_quota": 1024, "usagelogd_redis_up": 1, "usagelogd_recording_enabled": 1,
    "usagelogd_volume_free_bytes": 300000000, MTIME: lambda minute: 60 * minute,
    'node_textfile_mtime_seconds{file="/a/other.prom"}': 0,
    SESSIONS: lambda minute: 500 + minute, SCAN_ERRORS: 0}


def rising(minute):
    return minute


def value_at(series, minute):
    return series(minute) if callable(series) else series


def changed(name, start, new, end=10**6):
    return {name: lambda minute: value_at(new if start <= minute < end else HEALTHY[name], minute)}


FAULTS = [
    ("PoolDown", {UP: 0, PROBE: 0, PROBE_STATUS: 502}),
    ("PoolDown", changed(UP, 10, None)),
    ("RouteDown", {PROBE: 0, PROBE_STATUS: 404}),
    ("RouteDown", {PROBE: 0, PROBE_STATUS: 502}),
    ("RouteDown", {PROBER_UP: 0, PROBE: None, PROBE_STATUS: None}),
    ("BatchesFailing", {UNAVAILABLE: rising}),
    ("BatchesFailing", {LOG_FULL: rising}),
    ("BatchesFailing", {WRITTEN: 50, UNAVAILABLE: lambda minute: minute // 14}),
    ("NewcomersLimited", {LIMITED: rising}),
    ("RecordingOff", {"usagelogd_recording_enabled": 0}),
    ("SchemaRefusals", {REFUSED: rising}),
    ("SchemaRefusals", {SKIPPED: rising}),
    ("SchemaRefusals", {LOCAL_SKIPPED: 0}),
    ("RouteDown", {PROBE: lambda minute: int(minute % 8 > 0),
                   PROBE_STATUS: lambda minute: 204 if minute % 8 else 429}),
    ("TotalsFell", changed(SESSIONS, 30, rising)),
    ("CountsStale", {MTIME: 0}),
    ("CountsStale", changed(MTIME, 10, None) | changed(SCAN_ERRORS, 10, None)),
    ("CountsStale", {MTIME: None, SCAN_ERRORS: None, SESSIONS: None}),
    ("CountsFailing", {SCAN_ERRORS: 1}),
    ("QuotaNearlyFull", {"usagelogd_logs": 930}),
    ("RedisDown", {"usagelogd_redis_up": 0}),
    ("LittleDisk", {"usagelogd_volume_free_bytes": 200000000}),
    ("WorkerRestarts", changed(RESTARTS, 60, 4)),
]


def scenario(changes, minutes, query, expected):
    def values(series):
        samples = (value_at(series, minute) for minute in range(minutes + 1))
        return " ".join("_" if sample is None else str(sample) for sample in samples)
    return {"interval": "1m",
            "input_series": [{"series": name, "values": values(series)}
                             for name, series in (HEALTHY | changes).items()],
            "promql_expr_test": [{"expr": f"group by (alertname) ({query})",
                                  "eval_time": f"{minutes}m",
                                  "exp_samples": [{"labels": f'{{alertname="Usagelog{name}"}}',
                                                   "value": 1} for name in expected]}]}


def check_rules(stack, scenarios, interval="1m"):
    path = stack.directory / "scenarios.yml"
    path.write_text(json.dumps({"rule_files": [str(CONF / "alerts.yml")], "tests": scenarios,
                                "evaluation_interval": interval}))
    stack.run(program("promtool"), "test", "rules", path, timeout=120)


def ever_fired(changes, minutes):
    return scenario(changes, minutes, f'max_over_time(ALERTS{{alertstate="firing"}}[{minutes}m])',
                    [])


def test_each_fault_raises_its_alert_and_no_other(stack):
    assert {name for name, _ in FAULTS} == set(
        re.findall(r"alert: Usagelog(\w+)", (CONF / "alerts.yml").read_text()))
    check_rules(stack, [scenario(changes, 65, 'ALERTS{alertstate="firing"}', [name])
                        for name, changes in FAULTS])


def test_steady_loss_on_a_site_with_little_traffic_raises_its_alert(stack):
    losses = {UNAVAILABLE: "BatchesFailing", LIMITED: "NewcomersLimited",
              REFUSED: "SchemaRefusals", SKIPPED: "SchemaRefusals"}
    check_rules(stack, [scenario({series: lambda minute: minute // 40}, 150,
                                 'ALERTS{alertstate="firing"}', [name])
                        for series, name in losses.items()])


def test_a_quiet_weekend_raises_nothing(stack):
    quiet = {name: value_at(series, 60) for name, series in HEALTHY.items() if name != MTIME}
    changes = {name: changed(name, 60, value)[name] for name, value in quiet.items()}
    check_rules(stack, [ever_fired(changes, 64 * 60)], interval="5m")


def test_a_restart_raises_nothing(stack):
    """The pool is away for two minutes, starts its counters again, and fails a few batches."""
    def restarted(name):
        def value(minute):
            if 30 <= minute < 32:
                return None
            before = value_at(HEALTHY[name], 32) if minute >= 32 and "_total" in name else 0
            return value_at(HEALTHY[name], minute) - before + 4 * (
                minute > 32 and name in (UNAVAILABLE, LIMITED))
        return value
    changes = {name: restarted(name) for name in HEALTHY if name.startswith("usagelogd_")}
    for name, value in ((UP, 0), (PROBE, 0), (PROBE_STATUS, 502)):
        changes |= changed(name, 30, value, end=32)
    check_rules(stack, [ever_fired(changes, 180)])


def test_the_pool_has_every_metric_that_the_alerts_use(stack):
    stack.start_pool().request()
    served = {name.partition("{")[0] for name in stack.metrics()}
    assert set(re.findall(r"usagelogd_\w+", (CONF / "alerts.yml").read_text())) <= served


def serve(stack, name, *command):
    address = f"127.0.0.1:{reserve_port()}"
    server = Server(stack.directory / f"{name}.output")
    stack.defer(server.stop)
    server.launch([*command, f"--web.listen-address={address}"], env=stack.environment())
    server.wait_for_output("TLS is disabled")
    return address


@pytest.fixture
def pending(stack):
    """Runs the shipped files, and gives a function: the alerts now due, and a probe's success."""
    stack.start().start_flask()
    blackbox = serve(stack, "blackbox", shutil.which("blackbox_exporter", path=SEARCH_PATH)
                     or program("prometheus-blackbox-exporter"),
                     f"--config.file={CONF / 'blackbox.yml'}", "--timeout-offset=0")
    text = (CONF / "prometheus.yml").read_text()
    for old, new in {"30s": "500ms", "127.0.0.1:9115": blackbox,
                     "127.0.0.1:9478": f"127.0.0.1:{stack.nginx.probe_port}",
                     "127.0.0.1:9100": f"127.0.0.1:{reserve_port()}",
                     "https://visualizer.example": stack.nginx.url,
                     "[alerts.yml, rules.yml]": f"[{CONF}/alerts.yml, {CONF}/rules.yml]"}.items():
        assert old in text
        text = text.replace(old, new)
    (stack.directory / "prometheus.yml").write_text(text)
    address = serve(stack, "prometheus", program("prometheus"),
                    f"--config.file={stack.directory}/prometheus.yml",
                    f"--storage.tsdb.path={stack.directory}/tsdb")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query():
        expression = urllib.parse.quote(
            f'ALERTS{{alertname=~".*(Pool|Route)Down"}} or {PROBE} == 1')
        try:
            answer = json.load(direct.open(f"http://{address}/api/v1/query?query={expression}"))
        except urllib.error.HTTPError:  # It is still starting.
            return None
        return {result["metric"].get("alertname", "probe_success")
                for result in answer["data"]["result"]}
    return query


def test_the_shipped_scrape_configuration_sees_a_real_stack_break(stack, pending):
    wait_until(lambda: pending() == {"probe_success"}, timeout=60)
    stack.pool.stop()
    wait_until(lambda: pending() == {"UsagelogPoolDown"}, timeout=60)
    stack.pool.start()
    stack.nginx.stop()
    stack.nginx.edit("example-site.conf", "include usagelog/routes.conf;", "")
    stack.nginx.start()
    wait_until(lambda: pending() == {"UsagelogRouteDown"}, timeout=60)
    assert stack.log_ids() == []
