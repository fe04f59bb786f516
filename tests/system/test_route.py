"""The ingest route: what it accepts, each status, and the order of its checks."""

import calendar
import json
import re
import time

import pytest

from harness import EVENTS_PATH, PREFIX, VIEW_OPENED, Stack, batch, event, new_id, parse_line
from harness.verdicts import (CREATION_LIMITED, DISABLED, LOG_FULL, OPTED_OUT, QUOTA_FULL,
                              RATE_LIMITED, UNAVAILABLE, WRITTEN)

GRAPH = event("view_opened", view="graph")
MALFORMED = (400, "invalid")
OUTSIDE_SCHEMA = (422, "invalid")
FRIEND = "https://app.site.example"
LINE = "ts=2026-12-25T09:30:00Z event=view_opened schema_version=1 run_id=3fa9c21e view=graph\n"


@pytest.fixture(scope="module")
def site():
    """One running stack, for tests that change nothing but their own log."""
    with Stack() as stack:
        stack.lift_limits()
        yield stack.start(ALLOWED_ORIGINS=f"https://other.site.example, {FRIEND}")


def written_lines(site, body, **options):
    """The lines that a request writes, without their time and run_id."""
    log_id = new_id()
    response = site.visitor(log_id).post(body, **options)
    assert response.verdict == WRITTEN
    assert response.header("Cache-Control") == "no-store"
    return [re.sub(r"^ts=\S+ | run_id=\S+", "", line) for line in site.lines(log_id)]


def assert_refused(site, verdict, reason, body, method="POST", content_type="application/json"):
    counter = f'usagelogd_invalid_requests_total{{reason="{reason}"}}'
    logs, count = site.log_ids(), site.metrics().get(counter, 0)
    response = site.visitor().request(method, body=body, headers={"Content-Type": content_type})
    assert response.verdict == verdict
    assert response.header("Cache-Control") == "no-store"
    assert response.header("Content-Type").startswith("application/json")
    assert list(response.json()) == ["error"] and response.json()["error"]
    assert not response.cookies
    assert site.log_ids() == logs
    assert site.metrics()[counter] == count + 1
    return response


def test_a_batch_becomes_lines_in_order_with_one_utc_time(stack):
    stack.redis.start()
    stack.pool.start(env={"TZ": "XYZ-14"})
    log_id, before = new_id(), int(time.time())
    stack.request(batch(event("report_loaded", source="demo", kind="npe"), GRAPH), log_id)
    first, second = stack.lines(log_id)
    ts, run_id = parse_line(first)["ts"], parse_line(first)["run_id"]
    common = f"schema_version=1 run_id={run_id}"
    assert first == f"ts={ts} event=report_loaded {common} kind=npe source=demo"
    assert second == f"ts={ts} event=view_opened {common} view=graph"
    assert re.fullmatch("[0-9a-f]{8}", run_id)
    # The pool may read a clock that is a tick behind.
    assert before - 1 <= calendar.timegm(time.strptime(ts, "%Y-%m-%dT%H:%M:%SZ")) <= time.time()


def test_the_whole_vocabulary_of_the_frontend_is_accepted(site):
    views = ("reports operations operation_details tensors buffers graph performance npe mlir "
             "topology mcp").split()
    kinds = "profiler performance npe mlir cluster_descriptor".split()
    reasons = "unsupported_version missing_file parse_error too_large permission other".split()
    for events in (
            [event(name, view=view) for name in ("view_opened", "view_engaged") for view in views],
            [event("report_loaded", kind=kind, source=source)
             for kind in kinds for source in ("upload", "remote_sync", "demo")],
            [event("report_load_failed", kind=kind, reason_class=reason)
             for kind in kinds for reason in reasons]):
        assert [parse_line(line) for line in written_lines(site, batch(*events))] == [
            {"event": item["event"], "schema_version": "1", **item["details"]} for item in events]


SPELLINGS = {
    "compact": b'{"events":[{"event":"view_opened","details":{"view":"graph"}}]}',
    "key order": b'{"events":[{"details":{"view":"graph"},"event":"view_opened"}]}',
    "spaces": b" \r\n\t" + json.dumps({"events": [GRAPH]}, indent="\t").encode() + b"\r\n",
    "escapes": rb'{"\u0065vents":[{"event":"view\u005Fopened","details":{"view":"gr\u0061ph"}}]}',
    "a BOM": b"\xef\xbb\xbf" + batch(GRAPH),
    "other keys": json.dumps({"a": {"events": [None, 1.5e3, "é"]}, "events": [GRAPH]}).encode(),
    "a huge number in another key": json.dumps({"n": 10 ** 30, "events": [GRAPH]}).encode(),
    "a NUL in another value": json.dumps({"n": "\0", "events": [GRAPH]}).encode(),
    "a lone surrogate in another value": json.dumps({"n": "\ud83d", "events": [GRAPH]}).encode(),
    "the last duplicate wins": b'{"events":7,' + batch(GRAPH)[1:],
    "exactly 16,384 bytes": batch(GRAPH).ljust(16384),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_of_a_batch_gives_the_same_line(site, spelling):
    assert written_lines(site, SPELLINGS[spelling]) == [
        "event=view_opened schema_version=1 view=graph"]


@pytest.mark.parametrize("content_type", [
    "application/json; charset=utf-8", "Application/JSON", "application/json ;a=b",
    "application/vnd.api+json", "application/LD+JSON; profile=x"])
def test_json_content_types_are_accepted(site, content_type):
    assert written_lines(site, VIEW_OPENED, headers={"Content-Type": content_type})


def test_fifty_events_are_accepted(site):
    assert len(written_lines(site, batch(*[GRAPH] * 50))) == 50


@pytest.mark.parametrize("content_type", [
    None, "text/plain", "text/plain; application/json", "text/json", "text/x+json",
    "application/jsonp", "application/json-seq", "application/x-www-form-urlencoded"])
def test_other_content_types_are_400(site, content_type):
    assert_refused(site, MALFORMED, "content_type", VIEW_OPENED, content_type=content_type)


BAD_JSON = {
    "no body": None, "empty": b"", "cut short": VIEW_OPENED[:-1], "two values": VIEW_OPENED * 2,
    "a NUL after it": VIEW_OPENED + b"\0", "a trailing comma": VIEW_OPENED[:-2] + b",]}",
    "not UTF-8": b'{"a":"\xff",' + VIEW_OPENED[1:], "very deep": b"[" * 16000,
    "a raw newline in a string": b'{"a":"\n",' + VIEW_OPENED[1:],
}


@pytest.mark.parametrize("case", BAD_JSON)
def test_broken_json_is_400(site, case):
    assert_refused(site, MALFORMED, "json", BAD_JSON[case])


@pytest.mark.parametrize("value", [
    [GRAPH], "events", None, {}, {"Events": [GRAPH]}, {"events": []}, {"events": GRAPH},
    {"events": None}, {"events": [GRAPH] * 51}, {"events": ["not an event"] * 51}])
def test_json_that_is_not_a_batch_is_400(site, value):
    assert_refused(site, MALFORMED, "batch", json.dumps(value).encode())


@pytest.mark.parametrize("reason, item", [
    ("event_shape", "view_opened"),
    ("event_shape", {"details": {"view": "graph"}}),
    ("event_shape", {**GRAPH, "ts": "2020-01-01T00:00:00Z"}),
    ("event_shape", {**GRAPH, "event": 7}),
    ("unknown_event", event("view_closed", view="graph")),
    ("unknown_event", event("View_Opened", view="graph")),
    ("server_only", event("mcp_tool_called", tool="top_ops", outcome="ok")),
    ("fields", event("view_opened")),
    ("fields", {"event": "view_opened"}),
    ("fields", event("view_opened", view="graph", count="9")),
    ("fields", event("report_loaded", kind="npe", view="graph")),
    ("unknown_value", event("view_opened", view="Graph")),
    ("unknown_value", event("view_opened", view="graph ")),
    ("unknown_value", event("view_opened", view="graph\0")),
    ("unknown_value", event("view_opened", view="graph\nts=0 event=view_opened")),
    ("unknown_value", event("view_opened", view=["graph"])),
    ("local_only", event("report_loaded", kind="npe", source="local_tt_metal"))])
def test_one_event_outside_the_schema_refuses_the_whole_batch(site, reason, item):
    assert_refused(site, OUTSIDE_SCHEMA, reason, batch(GRAPH, item, GRAPH))


def test_one_byte_too_many_is_413_before_the_type_is_looked_at(site):
    assert_refused(site, (413, "invalid"), "too_large", VIEW_OPENED.ljust(16385),
                   content_type="text/plain")


def test_a_huge_body_straight_to_the_pool_is_413(site):
    assert site.request(VIEW_OPENED.ljust(100000)).verdict == (413, "invalid")


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE", "PATCH"])
def test_other_methods_are_405(site, method):
    response = assert_refused(site, (405, "invalid"), "method", VIEW_OPENED, method=method)
    assert sorted(re.findall(r"\w+", response.header("Allow"))) == ["OPTIONS", "POST"]


def test_the_older_route_and_a_query_string_reach_the_same_log(site):
    log_id = new_id()
    site.visitor(log_id).post(path="/api/usage?instanceId=1")
    site.request(log_id=log_id, DOCUMENT_URI=None, REQUEST_URI=f"{EVENTS_PATH}?instanceId=1")
    assert len(site.lines(log_id)) == 2


@pytest.mark.parametrize("path", ["/", f"{EVENTS_PATH}/", f"/x{EVENTS_PATH}", "/api/usages", ""])
def test_any_other_path_is_404(site, path):
    assert site.request(DOCUMENT_URI=path).status == 404


def test_with_a_base_path_the_bare_routes_are_404(stack):
    stack.start_pool(BASE_PATH="/visualizer")
    for path, status in [("/visualizer/api/usage", 204), ("/api/usage", 404),
                         ("/visualizerapi/usage", 404)]:
        assert stack.request(DOCUMENT_URI=path).status == status


def cors_headers(response):
    return {name.lower(): value for name, value in response.headers
            if name.lower().startswith("access-control-")}


def test_an_allowed_origin_gets_cors_with_credentials(site):
    visitor = site.visitor()
    preflight = visitor.request("OPTIONS", headers={"Origin": FRIEND})
    assert preflight.verdict == (204, "preflight") and not preflight.cookies
    assert "POST" in preflight.header("Access-Control-Allow-Methods")
    assert "content-type" in preflight.header("Access-Control-Allow-Headers").lower()
    answers = [visitor.post(body, headers={"Origin": FRIEND}) for body in (VIEW_OPENED, b"{")]
    for response in (preflight, *answers):
        assert response.header("Access-Control-Allow-Origin") == FRIEND
        assert response.header("Access-Control-Allow-Credentials") == "true"
        assert "Origin" in response.header("Vary")
    assert "Usage-Outcome" in answers[0].header("Access-Control-Expose-Headers")


@pytest.mark.parametrize("origin", [None, "null", "*", f"{FRIEND}.evil.example", FRIEND[:-1],
                                    f"{FRIEND}:8443", FRIEND.replace("https", "http")])
def test_other_origins_get_no_cors(site, origin):
    preflight = site.visitor().request("OPTIONS", headers={"Origin": origin})
    assert preflight.verdict == (204, "preflight")
    assert preflight.header("Cache-Control") == "no-store"
    assert not cors_headers(preflight)
    assert not cors_headers(site.visitor().post(headers={"Origin": origin}))


def test_a_local_pool_behind_the_shipped_files_records_nothing(stack):
    stack.use_local_mode()
    stack.pool.start()
    stack.nginx.start()
    visitor = stack.visitor()
    assert visitor.post().verdict == UNAVAILABLE
    assert not any("view_opened" in log.read_text() for log in stack.root.rglob("*.log"))
    assert stack.request().verdict == WRITTEN
    (stack.root / "disabled").touch()
    assert visitor.post().verdict == UNAVAILABLE
    assert visitor.get(EVENTS_PATH).status == 405


@pytest.mark.parametrize("opt_out", ["setting", "marker"])
def test_an_opt_out_answers_any_body_with_no_cookie_file_or_redis(stack, opt_out):
    stack.start(USAGE_HONOR_GPC="true",
                USAGE_RECORDING_DISABLED="1" if opt_out == "setting" else None)
    if opt_out == "marker":
        (stack.root / "disabled").touch()
    files = list(stack.root.iterdir())
    visitor = stack.visitor()
    for body in (VIEW_OPENED, b"{", bytes(20000), batch(event("unknown"))):
        assert visitor.post(body).verdict == DISABLED
    assert visitor.post(headers={"DNT": "1"}).verdict == DISABLED
    assert visitor.get(EVENTS_PATH).status == 405
    assert visitor.request("OPTIONS").outcome == "preflight"
    assert not visitor.cookies
    assert list(stack.root.iterdir()) == files
    assert stack.redis.command("DBSIZE") == 0
    assert stack.metrics()["usagelogd_recording_enabled"] == 0


@pytest.mark.parametrize("header", ["Sec-GPC", "DNT"])
def test_privacy_headers_count_only_when_honoured(stack, site, header):
    assert site.visitor().post(headers={header: "1"}).verdict == WRITTEN
    visitor = stack.start(USAGE_HONOR_GPC="true").visitor()
    for body in (VIEW_OPENED, bytes(20000)):
        assert visitor.post(body, headers={header: "1"}).verdict == OPTED_OUT
    assert not visitor.cookies and not stack.log_ids()
    assert visitor.post(headers={header: "0, 1"}).verdict == OPTED_OUT
    assert visitor.post(headers={header: "0"}).verdict == WRITTEN


def test_any_of_several_gpc_headers_opts_out(stack):
    visitor = stack.start(USAGE_HONOR_GPC="true", BASE_PATH="/viz").visitor()
    for path in (f"/viz{EVENTS_PATH}?receipt=1", "/viz/api/usage?receipt=1"):
        for values in (["0", "1"], ["1", "0"], ["0", "2", "1"]):
            assert visitor.post(path=path, headers={"Sec-GPC": values}).verdict == OPTED_OUT
        answer = visitor.post(path=path, headers={"Sec-GPC": ["0", "0"]})
        assert answer.verdict == WRITTEN and "usagelog_seen" in answer.cookies
    assert len(stack.log_ids()) == 1
    assert visitor.post(path=f"/usagelog-every-header/viz{EVENTS_PATH}").status == 404
    stack.pool.stop()
    assert visitor.post(path=path, headers={"Sec-GPC": "0"}).verdict == (502, "unavailable")
    assert "api/" not in stack.nginx.logs()


def meet_each_refusal(stack):
    """Provokes each of REFUSALS in turn, and returns the responses. The requests give the pool more
    than one cause to refuse, so the answers show the order of its checks."""
    stack.start_pool(USAGE_MAX_LOGS=2, USAGE_MAX_NEW_LOGS_PER_MINUTE=1,
                     USAGE_MAX_BATCHES_PER_MINUTE=1, USAGE_MAX_LOG_BYTES=65536)
    limited, full = new_id(), new_id()
    assert stack.request(log_id=limited).verdict == WRITTEN
    stack.write_log(limited, LINE * 800)
    responses = [stack.request(), stack.request(log_id=limited)]
    stack.configure(USAGE_MAX_LOGS=1)
    assert stack.pool.reload()
    assert stack.request(batch(event("unknown"))).verdict == OUTSIDE_SCHEMA
    responses.append(stack.request())
    stack.write_log(full, LINE * 800)
    responses.append(stack.request(log_id=full))
    stack.redis.stop()
    return [*responses, stack.request()]


REFUSALS = [CREATION_LIMITED, RATE_LIMITED, QUOTA_FULL, LOG_FULL, UNAVAILABLE]


def test_refusals_come_in_order_with_an_error_and_a_cookie_for_a_new_id(stack):
    responses = meet_each_refusal(stack)
    assert [response.verdict for response in responses] == REFUSALS
    for response in responses:
        assert list(response.json()) == ["error"]
        assert response.header("Cache-Control") == "no-store"
        if response.status == 429:
            assert 1 <= int(response.header("Retry-After")) <= 60
    assert [list(response.cookies) for response in responses] == [
        ["usage_log"], [], ["usage_log"], [], ["usage_log"]]


def test_quiet_refusals_are_204_and_still_name_the_outcome(stack):
    stack.configure(USAGE_QUIET_REFUSALS="true")
    responses = meet_each_refusal(stack)
    assert [response.verdict for response in responses] == [(204, name) for _, name in REFUSALS]
    assert not any(response.body for response in responses)


def test_an_event_added_to_the_schema_is_accepted_after_a_reload(stack):
    path = stack.own_schema()
    log_id = new_id()
    visitor = stack.start().visitor(log_id)
    added = batch(event("theme_picked", theme="dark"), event("playback_started"),
                  {"event": "playback_started"})
    assert visitor.post(added).verdict == OUTSIDE_SCHEMA
    schema = json.loads(path.read_text())
    schema["events"]["playback_started"] = {"origin": "client", "fields": {}}
    schema["events"]["theme_picked"] = {
        "origin": "client", "fields": {"theme": {"values": ["dark", "neon"], "retired": ["neon"]}}}
    path.write_text(json.dumps(schema))
    assert stack.pool.reload()
    assert visitor.post(added).verdict == WRITTEN
    assert [list(parse_line(line).values())[1::3] for line in stack.lines(log_id)] == [
        ["theme_picked", "dark"], ["playback_started"], ["playback_started"]]
    assert_refused(stack, OUTSIDE_SCHEMA, "retired_value",
                   batch(event("theme_picked", theme="neon")))


def test_the_default_schema_is_the_installed_one(stack):
    assert str(next(PREFIX.rglob("events.json"))) in stack.usagelogd("--check").stdout
