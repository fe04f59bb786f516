"""The alerts under promtool, and the shipped scrape configuration under a real Prometheus."""

import json
import re
import shutil
import urllib.parse
import urllib.request
from datetime import datetime, timedelta

import pytest

from harness import batch, burst, event, wait_until
from harness.clock import Clock
from harness.processes import SEARCH_PATH, SOURCE, Server, program, reserve_port
from harness.roots import add_log, opened

CONF = SOURCE / "conf"
UP, PROBER_UP = 'up{job="usagelogd"}', 'up{job="usagelog-route"}'
PROBE = 'probe_success{job="usagelog-route"}'
PROBE_STATUS = 'probe_http_status_code{job="usagelog-route"}'
WRITTEN, UNAVAILABLE, LOG_FULL, LIMITED, QUOTA_FULL = (
    f'usagelogd_requests_total{{outcome="{outcome}"}}'
    for outcome in ("written", "unavailable", "log_full", "creation_limited", "quota_full"))
MTIME = 'node_textfile_mtime_seconds{file="/a/usagelog.prom"}'
SESSIONS = "ttnn_visualizer_usage_collector_sessions_total"
SCAN_ERRORS = "ttnn_visualizer_usage_collector_scan_errors"
READ_AT = "ttnn_visualizer_usage_collector_last_success_timestamp_seconds"
MALFORMED = "ttnn_visualizer_usage_collector_parse_errors_total"
COOKIES, OVERDUE = "usagelogd_cookies_not_returning", "usagelogd_retention_overdue_logs"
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
    SESSIONS: lambda minute: 500 + minute, SCAN_ERRORS: 0, READ_AT: lambda minute: 60 * minute,
    MALFORMED: 12, QUOTA_FULL: 2, COOKIES: 0, OVERDUE: 0}
# The same exporter also serves the totals of a second application.
TOTALS = (SESSIONS, SCAN_ERRORS, READ_AT, MALFORMED)
SECOND = {name.replace("ttnn_visualizer", "second"): HEALTHY[name] for name in TOTALS}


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
    ("CountsStale", changed(MTIME, 10, None) | changed(SCAN_ERRORS, 10, None)
     | changed(READ_AT, 10, None)),
    ("CountsStale", dict.fromkeys([MTIME, *TOTALS])),
    ("CountsStale", {MTIME: None, READ_AT: 0}),  # Scraped from /counts.
    ("MalformedLines", changed(MALFORMED, 30, 13)),
    ("CookiesNotReturning", {COOKIES: 1}),
    ("RetentionOverdue", {OVERDUE: 3}),
    ("QuotaFull", {"usagelogd_logs": 1024, QUOTA_FULL: rising}),
    ("NewcomersLimited", {"usagelogd_logs": lambda minute: min(700 + 110 * (minute % 5), 1024),
                          QUOTA_FULL: lambda minute: minute // 5}),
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


def test_the_totals_of_two_services_on_one_exporter_are_told_apart(stack):
    faults = [("TotalsFell", changed(SESSIONS, 30, rising)), ("CountsStale", {READ_AT: 0}),
              ("MalformedLines", changed(MALFORMED, 30, 13)), ("CountsFailing", {SCAN_ERRORS: 1})]
    check_rules(stack, [ever_fired(SECOND, 65)] + [
        scenario(changes | {series.replace("ttnn_visualizer", "second"): changes.get(
            series, HEALTHY[series]) for series in TOTALS}, 65, 'ALERTS{alertstate="firing"}',
            [name]) for name, changes in faults])


def test_a_quota_that_was_long_full_raises_nothing_after_its_cure(stack):
    cured = {QUOTA_FULL: lambda minute: min(minute, 120)} | changed("usagelogd_logs", 0, 1024, 120)
    since_the_cure = 'max_over_time(ALERTS{alertstate="firing"}[68m])'
    check_rules(stack, [scenario(cured, 190, since_the_cure, [])])


def test_a_schema_that_is_corrected_raises_nothing(stack):
    check_rules(stack, [ever_fired(changed(MALFORMED, 30, 4), 120)])


def test_steady_loss_on_a_site_with_little_traffic_raises_its_alert(stack):
    losses = {UNAVAILABLE: "BatchesFailing", LIMITED: "NewcomersLimited",
              REFUSED: "SchemaRefusals", SKIPPED: "SchemaRefusals"}
    check_rules(stack, [scenario({series: lambda minute: minute // 40}, 150,
                                 'ALERTS{alertstate="firing"}', [name])
                        for series, name in losses.items()])


def test_a_quiet_weekend_raises_nothing(stack):
    quiet = {name: value_at(series, 60) for name, series in HEALTHY.items()
             if name not in (MTIME, READ_AT)}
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


def run_prometheus(stack, edits, rule_edits=()):
    """Starts Prometheus on the shipped files. Returns a function that runs a query, and returns the
    alert or metric names in its result."""
    rules = (CONF / "alerts.yml").read_text()
    for pattern, new in rule_edits:
        rules = re.sub(pattern, new, rules)
    (stack.directory / "alerts.yml").write_text(rules)
    text = (CONF / "prometheus.yml").read_text()
    for old, new in {"127.0.0.1:9478": f"127.0.0.1:{stack.nginx.probe_port}",
                     "127.0.0.1:9115": f"127.0.0.1:{reserve_port()}",
                     "127.0.0.1:9100": f"127.0.0.1:{reserve_port()}", "30s": "500ms",
                     "https://visualizer.example": stack.nginx.url,
                     "rules.yml]": f"{CONF}/rules.yml]", **edits}.items():
        assert old in text
        text = text.replace(old, new)
    (stack.directory / "prometheus.yml").write_text(text)
    address = serve(stack, "prometheus", program("prometheus"),
                    f"--config.file={stack.directory}/prometheus.yml",
                    f"--storage.tsdb.path={stack.directory}/tsdb")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(expression):
        try:
            answer = json.load(direct.open(
                f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"))
        except urllib.error.HTTPError:  # It is still starting.
            return None
        return {result["metric"].get("alertname", result["metric"]["__name__"])
                for result in answer["data"]["result"]}
    return query


@pytest.fixture
def pending(stack):
    """A function that returns which of PoolDown and RouteDown are pending or firing, and also
    "probe_success" if the route's probe succeeds."""
    stack.start().start_flask()
    blackbox = serve(stack, "blackbox", shutil.which("blackbox_exporter", path=SEARCH_PATH)
                     or program("prometheus-blackbox-exporter"),
                     f"--config.file={CONF / 'blackbox.yml'}", "--timeout-offset=0")
    query = run_prometheus(stack, {"127.0.0.1:9115": blackbox})
    return lambda: query(f'ALERTS{{alertname=~".*(Pool|Route)Down"}} or {PROBE} == 1')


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


def test_real_problems_fire_their_alerts_in_a_real_prometheus_and_end_with_their_cures(stack):
    """The rules are edited to fire at once, and the totals are scraped from /counts."""
    def write_totals(**options):
        stack.usagelog("counts", "--format", "prometheus", "--output", totals, **options)

    def expect(*names):
        wanted = {f"Usagelog{name}" for name in names} | {SESSIONS}
        wait_until(lambda: query(f'{SESSIONS} or ALERTS{{alertstate="firing",'
                                 'alertname!~".*(RouteDown|LittleDisk|Limited)"}') == wanted,
                   f"only {names} fire", timeout=30)

    totals, schema = stack.directory / "totals.prom", stack.own_schema()
    stack.nginx.edit("probes.conf", "/var/lib/usagelog/usagelog.prom", str(totals))
    stack.lift_limits()
    stack.start()
    for number in range(100):  # Visitors who each send one batch.
        stack.request(REMOTE_ADDR=f"203.0.113.{number}")
    stack.request(batch(event("view_opened", view="graph"), event("view_opened", view="topology")))
    write_totals()
    query = run_prometheus(stack, {"job_name: node": "job_name: node\n    metrics_path: /counts",
                                   "127.0.0.1:9100": f"127.0.0.1:{stack.nginx.probe_port}"},
                           [(r"for: \d+m", "for: 0m"), (r"logs\[5m\]", "logs[1s]")])
    expect()

    add_log(stack, opened("graph", ts="2020-01-01T00:00:00Z"))
    good_schema = schema.read_text()
    schema.write_text(good_schema.replace('"topology",', ""))
    write_totals(env=Clock(stack, datetime.utcnow() - timedelta(minutes=16)).environment)
    schema.write_text(good_schema)
    stack.pool.stop()
    stack.start_pool(USAGE_MAX_LOGS=202)
    burst(stack, 100)
    expect("CookiesNotReturning", "RetentionOverdue", "MalformedLines", "CountsStale", "QuotaFull")

    stack.usagelog("reclaim", "--max-age", "31d", "--keep", 100)
    regular = stack.visitor()
    for _ in range(7):
        regular.post()
    write_totals()
    expect()
