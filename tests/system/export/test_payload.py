"""What leaves the machine. PINNED and EXPORTED are privacy controls: changing either one, which a
wider export needs, calls for a privacy review."""

import json
import re
import socket
import time
from pathlib import Path

import pytest

from harness import SOURCE
from harness.processes import program
from harness.receiver import TOKEN, opt_in

ID = "0123456789abcdef0123456789abcdef"
LOG = """\
ts=2021-03-04T05:06:07Z event=view_opened schema_version=1 view=graph count=40
ts=2021-03-05T05:06:07Z event=app_start schema_version=1 run_id=3fa9c21e version=0.108.1 \
deployment_mode=container launch_mode=wheel os=linux python_version=3.10
ts=2021-03-05T05:06:08Z event=view_opened schema_version=1 run_id=3fa9c21e view=graph
ts=2021-03-05T05:06:09Z event=view_opened schema_version=1 run_id=3fa9c21e view=buffers
ts=2021-03-05T05:06:10Z event=report_loaded schema_version=1 run_id=3fa9c21e kind=npe source=demo
ts=2021-03-05T05:06:11Z event=view_opened schema_version=1 run_id=3fa9c21e view=/home/secret
"""

# Whitespace aside, this is the payload for LOG byte for byte.
PINNED = """
{"resourceMetrics": [{
  "resource": {"attributes": [
    {"key": "service.name", "value": {"stringValue": "ttnn-visualizer"}}]},
  "scopeMetrics": [{"scope": {"name": "ttnn_visualizer.usage_metrics"}, "metrics": [
    {"name": "ttnn_visualizer_app_start_total",
     "sum": {"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": [
       {"attributes": [{"key": "deployment_mode", "value": {"stringValue": "container"}},
                       {"key": "launch_mode", "value": {"stringValue": "wheel"}},
                       {"key": "machine_id", "value": {"stringValue": "<ID>"}},
                       {"key": "os", "value": {"stringValue": "linux"}},
                       {"key": "python_version", "value": {"stringValue": "3.10"}},
                       {"key": "version", "value": {"stringValue": "0.108.1"}}],
        "timeUnixNano": "<NOW>", "asInt": "1"}]}},
    {"name": "ttnn_visualizer_report_loaded_total",
     "sum": {"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": [
       {"attributes": [{"key": "kind", "value": {"stringValue": "npe"}},
                       {"key": "machine_id", "value": {"stringValue": "<ID>"}},
                       {"key": "source", "value": {"stringValue": "demo"}}],
        "timeUnixNano": "<NOW>", "asInt": "1"}]}},
    {"name": "ttnn_visualizer_view_opened_total",
     "sum": {"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": [
       {"attributes": [{"key": "machine_id", "value": {"stringValue": "<ID>"}},
                       {"key": "view", "value": {"stringValue": "buffers"}}],
        "timeUnixNano": "<NOW>", "asInt": "1"},
       {"attributes": [{"key": "machine_id", "value": {"stringValue": "<ID>"}},
                       {"key": "view", "value": {"stringValue": "graph"}}],
        "timeUnixNano": "<NOW>", "asInt": "41"}]}},
    {"name": "ttnn_visualizer_usage_collector_files_found",
     "gauge": {"dataPoints": [
       {"attributes": [{"key": "machine_id", "value": {"stringValue": "<ID>"}}],
        "timeUnixNano": "<NOW>", "asInt": "1"}]}},
    {"name": "ttnn_visualizer_usage_collector_parse_errors_total",
     "sum": {"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": [
       {"attributes": [{"key": "machine_id", "value": {"stringValue": "<ID>"}}],
        "timeUnixNano": "<NOW>", "asInt": "1"}]}},
    {"name": "ttnn_visualizer_usage_collector_scan_errors",
     "gauge": {"dataPoints": [
       {"attributes": [{"key": "machine_id", "value": {"stringValue": "<ID>"}}],
        "timeUnixNano": "<NOW>", "asInt": "0"}]}}]}]}]}
"""

KINDS = "profiler performance npe mlir cluster_descriptor"
VIEWS = "reports operations operation_details tensors buffers graph performance npe mlir " \
        "topology mcp"
# Every attribute that can be exported beside machine_id, with its values or its <shape>.
EXPORTED = {
    "app_start": {"version": "<release>", "python_version": "<major_minor>",
                  "deployment_mode": "tt_metal_home container local_upload",
                  "launch_mode": "source wheel hosted", "os": "darwin linux windows other"},
    "report_loaded": {"kind": KINDS, "source": "upload remote_sync local_tt_metal demo"},
    "report_load_failed": {
        "kind": KINDS,
        "reason_class": "unsupported_version missing_file parse_error too_large permission other"},
    "view_opened": {"view": VIEWS},
    "view_engaged": {"view": VIEWS},
    "mcp_tool_called": {
        "tool": "load_report top_ops op_breakdown program_cache zone_timings core_spread "
                "diff_reports find_operations operation_detail memory_profile tensor_flow "
                "operation_provenance errors dram_fallbacks l1_peak zone_intervals noc_congestion "
                "late_deallocations critical_path subgraph_between",
        "outcome": "ok refused error"},
}


@pytest.fixture
def push(stack, receiver):
    """Gives the body that the endpoint gets for a log."""
    def send(log=None):
        if log is not None:
            stack.write_log(None, log)
        stack.usagelog("push")
        return receiver.pushes[-1].body
    opt_in(stack, receiver.url, machine_id=ID)
    return send


def timeless(body):
    return re.sub(r'(?<="timeUnixNano":")\d+', "<NOW>", body)


def points(body):
    """Each metric's name, with the attributes and value of each of its points."""
    metrics = json.loads(body)["resourceMetrics"][0]["scopeMetrics"][0]["metrics"]
    return {metric["name"].removeprefix("ttnn_visualizer_"): [
        ({item["key"]: item["value"]["stringValue"] for item in point["attributes"]},
         int(point["asInt"]))
        for point in (metric.get("sum") or metric["gauge"])["dataPoints"]] for metric in metrics}


def line(name, **fields):
    pairs = "".join(f" {key}={value}" for key, value in fields.items())
    return f"ts=2021-03-04T05:06:07Z event={name} schema_version=1{pairs}\n"


def is_otlp(stack, body):
    check = Path(__file__).with_name("strict_otlp.mjs")
    return stack.run(program("node"), check, input=body, check=False).returncode == 0


def test_the_whole_payload_for_a_fixed_log(stack, push):
    before = int(time.time()) - 1
    body = push(LOG)
    assert timeless(body) == "".join(PINNED.split()).replace("<ID>", ID)
    [now] = set(re.findall(r'"timeUnixNano":"(\d+)"', body))
    assert before <= int(now) / 1e9 <= time.time()
    assert timeless(stack.usagelog("push", "--print").stdout) == timeless(body) + "\n"


def test_the_schema_exports_nothing_that_has_not_been_reviewed():
    schema = json.loads((SOURCE / "data/events.json").read_text())
    assert schema["service"] == "ttnn-visualizer"
    assert {name: {key: " ".join(field.get("values", [])) or f"<{field['shape']}>"
                   for key, field in event["fields"].items()}
            for name, event in schema["events"].items() if event.get("export")} == EXPORTED


def test_a_log_of_every_value_gives_exactly_the_reviewed_attributes(stack, push):
    examples = {"<release>": "0.108.1 unknown", "<major_minor>": "3.10 unknown"}
    expected = {name: {key: examples.get(values, values).split() for key, values in fields.items()}
                for name, fields in EXPORTED.items()}
    body = push("".join(line(name, **{key: values[i % len(values)] for key, values in each.items()})
                        for name, each in expected.items() for i in range(20)))
    sent = points(body)
    assert len(sent) == len(EXPORTED) + 3
    for name, fields in expected.items():
        assert {pair for attributes, _ in sent[f"{name}_total"] for pair in attributes.items()} \
            == {("machine_id", ID)} | {(key, value) for key in fields for value in fields[key]}
    assert is_otlp(stack, body)


def test_a_client_event_that_awaits_its_review_is_not_sent(push):
    events = json.loads((SOURCE / "data/events.json").read_text())["events"]
    waiting = [line(name, **{key: field["values"][0] for key, field in event["fields"].items()})
               for name, event in events.items() if name not in EXPORTED]
    assert len(waiting) == 10
    assert timeless(push(LOG + "".join(waiting))) == timeless(push(LOG))


def test_a_line_that_lacks_a_field_is_sent_under_its_default(stack, push):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    schema["events"]["view_opened"]["fields"]["wait"] = {"buckets": [50], "default": "unknown"}
    path.write_text(json.dumps(schema))
    body = push("".join(line("view_opened", view="graph", **fields)
                        for fields in [{}, {"wait": "unknown"}, {"wait": "50+"}, {"wait": 75}]))
    assert [(attributes["wait"], count) for attributes, count in points(body)["view_opened_total"]
            ] == [("50+", 1), ("unknown", 2)]


def test_the_payload_fits_the_official_schema_and_a_sloppy_one_does_not(stack, push):
    body = push(LOG)
    assert is_otlp(stack, body)
    for right, wrong in [("isMonotonic", "is_monotonic"), ('"asInt":"41"', '"asInt":41'),
                         (':2,', ':"AGGREGATION_TEMPORALITY_CUMULATIVE",')]:
        assert not is_otlp(stack, body.replace(right, wrong))


def test_a_real_launch_gives_away_no_time_run_host_or_path(stack, receiver):
    stack.write_log(None, LOG)
    stack.pool.start(env={"TT_METAL_HOME": "/opt/secret", "USAGE_APP_VERSION": "1.0+secret"})
    body = timeless(receiver.wait_for(1).body)
    run_id = re.search(r"run_id=(\w+)", stack.lines()[-1])[1]
    for secret in (run_id, "3fa9c21e", "2021-", "1614834367", "secret", "/", "startTime", TOKEN,
                   f'"{socket.gethostname()}"'):
        assert secret not in body


def test_an_event_without_export_is_not_sent(stack, push):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    del schema["events"]["view_opened"]["export"]
    path.write_text(json.dumps(schema))
    body = push(LOG)
    assert "report_loaded" in body
    assert "view" not in body and "graph" not in body


def test_compaction_keeps_the_totals_and_deleting_the_log_resets_them(stack, push):
    before = timeless(push(LOG * 20))
    stack.usagelog("compact", "--over", "1")
    assert len(stack.log_path().read_text()) < len(LOG) * 10
    assert timeless(push()) == before
    stack.log_path().unlink()
    assert points(push()) == {f"usage_collector_{name}": [({"machine_id": ID}, 0)]
                              for name in ("files_found", "parse_errors_total", "scan_errors")}


def test_an_unreadable_log_sends_no_counter_that_would_read_as_a_reset(stack, receiver):
    stack.log_path().symlink_to(stack.env_file)
    assert "the payload has no totals" in stack.usagelog("push").stderr
    sent = points(receiver.pushes[0].body)
    assert sorted(sent) == ["usage_collector_files_found", "usage_collector_scan_errors"]
    assert sent["usage_collector_scan_errors"][0][1] == 1


def test_a_total_stops_at_the_largest_integer_of_otlp(push):
    body = push(line("view_opened", view="npe", count=2**63 - 1) * 2)
    assert points(body)["view_opened_total"][0][1] == 2**63 - 1


@pytest.mark.parametrize("series", [200, 240, 2000])
def test_a_payload_arrives_whole_on_either_side_of_curls_longest_line(push, series):
    body = push("".join(line("app_start", version=f"1.0.{i}", deployment_mode="container",
                             launch_mode="wheel", os="linux", python_version="3.10")
                        for i in range(series)))
    assert len(points(body)["app_start_total"]) == series
