"""A schema that grows: new events, fields with a default, and numeric fields. Each is followed
through every part of usagelog that handles it."""

import csv
import io
import itertools
import json
import re
from pathlib import Path

import pytest

from harness import SOURCE, batch, event
from harness.roots import add_log, line, run_json, samples, totals_in
from harness.verdicts import WRITTEN

SHIPPED = SOURCE / "data/events.json"
SIX_EVENTS = Path(__file__).parent / "fixtures/six-events.json"
SIZE = {"values": ["small", "large", "unknown"], "default": "unknown"}
DURATION = {"buckets": [20, 100, 1000], "unit": "ms", "default": "unknown"}
BUCKETS = ["0-20", "20-100", "100-1000", "1000+", "unknown"]
NUMBER_ERROR = "expected a number that is not negative, or one of the field's buckets"


def add_field(path, name, field, funnels=None):
    schema = json.loads(path.read_text())
    schema["events"]["report_loaded"]["fields"][name] = field
    schema["report"]["funnels"].update(funnels or {})
    path.write_text(json.dumps(schema))


def loaded(**details):
    return event("report_loaded", kind="npe", source="demo", **details)


def loaded_with(duration):
    """A batch in which the text `duration` is inserted as raw JSON."""
    return batch(loaded(duration="@")).replace(b'"@"', duration.encode())


def counted(stack):
    return totals_in(run_json(stack, "counts"))


def test_every_combination_of_the_later_events_is_written_and_counted(stack):
    earlier = json.loads(SIX_EVENTS.read_text())["events"]
    later = [event(name, **dict(zip(rule["fields"], values)))
             for name, rule in json.loads(SHIPPED.read_text())["events"].items()
             if name not in earlier
             for values in itertools.product(*(f["values"] for f in rule["fields"].values()))]
    assert (len({one["event"] for one in later}), len(later)) == (10, 59)
    visitor = stack.start().visitor()
    for some in later[:50], later[50:]:
        assert visitor.post(batch(*some)).verdict == WRITTEN
    assert counted(stack) == {(one["event"], *one["details"].values()): 1 for one in later}


def test_the_later_vocabulary_widens_the_export_by_five_tools_alone(stack):
    changes = stack.usagelog("schema", "diff", SIX_EVENTS, SHIPPED).stdout.splitlines()
    assert [change for change in changes if "[" in change] == [
        f"mcp_tool_called.tool={tool}: value added [widens the export]"
        for tool in ["zone_intervals", "noc_congestion", "late_deallocations", "critical_path",
                     "subgraph_between"]]


def add_failure_and_load(stack, **fields):
    add_log(stack, line("report_load_failed", kind="npe", reason_class="other")
            + line("report_loaded", kind="npe", source="demo", **fields))


def fill_and_reclaim(stack):
    """Twelve visitors fail a load and then load. Half of their logs go into the ledger."""
    for visitor in range(12):
        add_failure_and_load(stack)
        if visitor == 5:
            stack.usagelog("reclaim", "--idle", "30d")
    assert run_json(stack, "counts")["reclaimed_logs"] == 6


def without_size(value):
    if isinstance(value, dict):
        return {key: without_size(item) for key, item in value.items()
                if (key, item) != ("size", "unknown")}
    return [without_size(item) for item in value] if isinstance(value, list) else value


def test_a_field_is_added_with_one_edit_and_a_reload(stack):
    schema = stack.own_schema()
    fill_and_reclaim(stack)
    open_tab = stack.start().visitor()
    assert open_tab.post(batch(loaded())).verdict == WRITTEN
    stack.usagelog("snapshot", "--output", "before.snapshot")
    (stack.directory / "elsewhere").mkdir()
    elsewhere = {"USAGE_DIR": stack.directory / "elsewhere"}

    def figures():
        return [run_json(stack, "counts"), run_json(stack, "history"),
                json.loads(stack.usagelog("counts", "--format", "json", "--add", "before.snapshot",
                                          env=elsewhere).stdout)]

    before = figures()
    add_field(schema, "size", SIZE)
    assert "stop counting" not in stack.usagelogd("--check").stderr
    assert stack.pool.reload() and "stop counting" not in stack.pool.output()
    assert without_size(figures()) == before

    assert open_tab.post(batch(loaded(), loaded(size="large"))).verdict == WRITTEN
    totals = counted(stack)
    assert totals["report_loaded", "npe", "demo", "unknown"] == 14
    assert totals["report_loaded", "npe", "demo", "large"] == 1
    assert len(run_json(stack, "counts")["totals"]) == 3
    written = open_tab.get("/api/event-log/me/events.log").body.decode().splitlines()
    assert [text.split()[-1] for text in written] == ["source=demo", "size=unknown", "size=large"]


def test_check_names_what_a_schema_would_stop_counting(stack):
    schema = stack.own_schema()
    fill_and_reclaim(stack)
    add_field(schema, "size", {"values": ["small", "large"]})
    schema.write_text(schema.read_text().replace("report_load_failed", "load_failed"))
    warnings = [text.partition("under this schema, ")[2]
                for text in stack.usagelogd("--check").stderr.splitlines() if "counting" in text]
    assert sorted(warnings) == ["12 of them because it has no event report_load_failed",
                                "12 of them because report_loaded.size has no default"]


@pytest.fixture
def timed(stack):
    add_field(stack.own_schema(), "duration", DURATION)
    return stack


def test_a_posted_number_appears_nowhere_but_as_its_bucket(timed):
    visitor = timed.start().visitor()
    seen = []
    for number, verdict in [("7654321", 204), ("76.54321", 204), ("7654321e999", 204),
                            ("-7654321", 422), ('"7654321ms"', 422), ("[7654321]", 422)]:
        response = visitor.post(loaded_with(number))
        assert response.status == verdict
        seen += [response.body, str(response.headers).encode()]
    assert counted(timed) == {("report_loaded", "npe", "demo", "20-100"): 1,
                              ("report_loaded", "npe", "demo", "1000+"): 2}
    page = visitor.get("/api/event-log/me").body
    assert b"duration 1000+ ms" in page and b"never the exact number: 0-20 ms, " in page
    seen += [page, str(timed.metrics()).encode(),
             timed.usagelog("status", check=False).stdout.encode(),
             *(path.read_bytes() for path in timed.directory.rglob("*") if path.is_file())]
    assert not [text for text in seen if b"7654321" in text or b"76.54321" in text]


def test_what_is_no_number_gets_a_clear_answer_and_may_be_skipped(timed):
    timed.start_pool()
    for bad in ["-1", "-1e-9", "NaN", "Infinity", "null", "true", '"fast"', '""', "{}"]:
        response = timed.request(loaded_with(bad))
        assert (response.status, response.json()) == (422, {"error": NUMBER_ERROR})
    assert "correct the frontend" in timed.pool.output()
    assert "schema_behind" not in timed.usagelog("status", check=False).stdout
    timed.configure(USAGE_SKIP_UNKNOWN="true")
    assert timed.pool.reload()
    response = timed.request(batch(loaded(duration=-1), loaded(duration="0-20")))
    assert (response.verdict, response.header("Usage-Skipped")) == (WRITTEN, "1")


def test_a_field_with_values_takes_no_number(stack):
    add_field(stack.own_schema(), "size", {"values": ["1", "2"]})
    assert stack.start_pool().request(batch(loaded(size=1))).status == 422


def test_record_takes_a_number_and_never_repeats_it(timed):
    timed.use_local_mode()
    words = ["record", "report_loaded", "kind=npe", "source=demo"]
    for more in [["duration=99.9"], ["duration=1000+"], []]:
        timed.usagelog(*words, *more)
    assert [text.split()[-1] for text in timed.lines()] == [
        "duration=20-100", "duration=1000+", "duration=unknown"]
    for wrong, hint in [("duration=-4321", ", ".join(BUCKETS)), ("time=4321", "time: expected"),
                        ("time=4321ms", "time: expected"), ("4321", "source, duration"),
                        ("duration:4321", "source, duration")]:
        result = timed.usagelog(*words, wrong, check=False)
        assert result.returncode == 65 and hint in result.stderr and "4321" not in result.stderr


def test_buckets_are_in_their_own_order_in_every_output(timed):
    for bucket in sorted(BUCKETS) * 5:
        add_log(timed, line("report_loaded", kind="npe", source="demo", duration=bucket))

    def printed(*command):
        return timed.usagelog(*command).stdout

    assert [key[-1] for key in counted(timed)] == BUCKETS
    for command in ["counts"], ["history", "events"]:
        rows = csv.DictReader(io.StringIO(printed(*command, "--format", "csv")))
        assert [row["duration"] for row in rows] == BUCKETS
    assert [text.split("duration=")[1] for text in printed("counts").splitlines()
            if "duration=" in text] == BUCKETS
    assert [text.split('"')[1] for text in samples(printed("counts", "--format", "prometheus"))
            if "duration=" in text and text.endswith(" 5")] == BUCKETS


def test_the_visitors_page_has_each_bucket_once_and_in_order(timed):
    log_id = add_log(timed, "".join(
        line("report_loaded", kind="npe", source="demo", **fields)
        for fields in [{}, *({"duration": bucket} for bucket in sorted(BUCKETS))]))
    page = timed.start().visitor(log_id).get("/api/event-log/me").text
    assert re.findall(r"duration (\S+)(?: ms)? <b>(\d)", page) == [*zip(BUCKETS, "11112")]


def test_a_funnel_counts_a_line_without_the_field_under_its_default(stack):
    failed = {"event": "report_load_failed"}
    add_field(stack.own_schema(), "duration", DURATION, {
        name: [failed, {"event": "report_loaded", "fields": {"duration": [bucket]}}]
        for name, bucket in [("untimed", "unknown"), ("slow", "1000+")]})
    for fields in [{}] * 6 + [{"duration": "1000+"}] * 5:
        add_failure_and_load(stack, **fields)
    before = run_json(stack, "history")
    stack.usagelog("reclaim", "--idle", "30d")
    [period] = run_json(stack, "history")["periods"]
    assert [period["funnels"][name] for name in ["untimed", "slow"]] == [[11, 6], [11, 5]]
    assert [period] == before["periods"]


def test_a_launch_is_recorded_with_the_default_of_a_field_that_the_pool_does_not_know(stack):
    stack.use_local_mode()
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    schema["events"]["app_start"]["fields"]["size"] = SIZE
    path.write_text(json.dumps(schema))
    stack.start_pool()
    assert stack.lines()[0].endswith(" size=unknown")


def test_views_work_without_engagement(stack):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    del schema["report"]["views"]["engaged"]
    path.write_text(json.dumps(schema))
    stack.start_pool()
    for _ in range(5):
        assert stack.request(batch(event("view_opened", view="graph"))).verdict == WRITTEN
    stack.usagelog("report", "--output", "report.html")
    page = (stack.directory / "report.html").read_text()
    assert '"views":{"opened":"view_opened","engaged":null,' in page
