"""usagelog schema check and diff, and the manual's generated page."""

import json

import pytest

from harness import SOURCE
from harness.processes import program
from harness.roots import add_log, line, samples

SHIPPED = SOURCE / "data/events.json"
BREAKS = " [breaks old lines]"
WIDENS = " [widens the export]"
LISTED = {"values": ["a", "b"]}
RELEASE = {"shape": "release"}
MINOR = {"shape": "major_minor"}
DEFAULT = {**LISTED, "default": "a"}
NUMBER = {"buckets": [10, 20]}


def event(field=LISTED, **keys):
    return {"origin": "server", "export": True, "fields": {"f": field}, **keys}


def schema(e=None, **keys):
    return {"schema_version": 1, "service": "app", "events": {"e": e or event()}, **keys}


def diff(stack, old, new):
    for name, document in ("old.json", old), ("new.json", new):
        (stack.directory / name).write_text(json.dumps(document))
    return stack.usagelog("schema", "diff", "old.json", "new.json", check=False)


def test_the_manuals_page_of_events_is_current(stack):
    generated = stack.usagelog("schema", "gen", "markdown", SHIPPED).stdout
    assert (SOURCE / "docs/events.md").read_text() == generated, (
        "run: usagelog schema gen markdown data/events.json --output docs/events.md")


def test_check_reads_the_configured_schema_or_the_given_one(stack):
    own = stack.own_schema()
    own.write_text(json.dumps(schema(event({"values": ["a b"]}))))
    result = stack.usagelog("schema", "check", check=False)
    assert result.returncode == 78
    assert f'{own}: events.e: fields.f: values: item 1 ("a b")' in result.stderr
    result = stack.usagelog("schema", "check", SHIPPED, env={"SERVER_MODE": "nonsense"})
    assert result.stdout.startswith(f"{SHIPPED} is valid: ")


@pytest.mark.parametrize("words", ["", "lint", "check a b", "diff a", "gen", "gen rust",
                                   "check --output x", "init", "init My-App", "init a b"])
def test_a_wrong_call_is_a_usage_error(stack, words):
    result = stack.usagelog("schema", *words.split(), check=False)
    assert (result.returncode, result.stdout) == (64, "") and "expected" in result.stderr


def test_a_bad_schema_leaves_the_output_as_it_was(stack):
    assert diff(stack, schema(), {}).returncode == 78
    before = (stack.directory / "old.json").read_text()
    result = stack.usagelog("schema", "gen", "c", "new.json", "--output", "old.json", check=False)
    assert result.returncode == 78 and (stack.directory / "old.json").read_text() == before


@pytest.mark.parametrize("old, new, expected", [
    (event(), event({"values": ["b", "a"], "description": "x"}), []),
    (event(), event({"values": ["a", "b", "c"]}), ["e.f=c: value added" + WIDENS]),
    (event(export=False), event({"values": ["a", "b", "c"]}, export=False), ["e.f=c: value added"]),
    (event(), event({"values": ["a"]}),
     ['e.f=b: value removed; keep it and list it under "retired"' + BREAKS]),
    (event(), event({**LISTED, "retired": ["b"]}), ["e.f=b: retired"]),
    (event({**LISTED, "retired": ["b"]}), event(), ["e.f=b: no longer retired" + WIDENS]),
    (event(), event({**LISTED, "local_only": ["b"]}), ["e.f=b: now local only"]),
    (event(local_only=True), event(), ["e: now recorded on hosted sites too"]),
    (event(), event(origin="client"), ["e: now a client event"]),
    (event(export=False), event(), ["e: now exported" + WIDENS]),
    (event(), event(export=False), ["e: no longer exported"]),
    (event(), event(fields={}),
     ["e.f: field removed; keep it with a default, and stop sending it" + BREAKS]),
    (event(fields={}), event(),
     ['e.f: field added without a default; give it a "default"' + BREAKS + WIDENS]),
    (event(fields={}), event(DEFAULT), ["e.f: field added" + WIDENS]),
    (event(), event(DEFAULT), ["e.f: default added"]),
    (event(DEFAULT), event(),
     ["e.f: default removed; lines that lack the field would not count" + BREAKS]),
    (event(DEFAULT), event({**LISTED, "default": "b"}),
     ["e.f: default changed; lines that lack the field would count under it" + BREAKS]),
    (event(DEFAULT), event({"values": ["z", "b"], "default": "z", "renamed": {"a": "z"}}),
     ["e.f=a: renamed to z"]),
    *((event(NUMBER), event({"buckets": bounds}),
       ["e.f: bounds changed; add a field with the new ones instead" + BREAKS + WIDENS])
      for bounds in ([10], [10, 21], [10, 20, 30])),
    (event(NUMBER), event({**NUMBER, "unit": "s"}), ["e.f: unit changed, for stored lines too"]),
    (event({"values": ["0-10", "10-20", "20+", "unknown"]}), event(NUMBER),
     ["e.f: now takes numbers"]),
    (event(MINOR), event(RELEASE), ["e.f: a wider shape" + WIDENS]),
    (event(RELEASE), event(MINOR), ["e.f: a narrower shape" + BREAKS]),
    (event(RELEASE), event({"values": ["1.0"]}), ["e.f: a narrower shape" + BREAKS]),
    (event({"values": ["1.0", "1.0.1"]}), event(MINOR),
     ["e.f: a wider shape" + WIDENS,
      'e.f=1.0.1: value removed; keep it and list it under "retired"' + BREAKS]),
])
def test_diff_judges_each_change(stack, old, new, expected):
    result = diff(stack, schema(old), schema(new))
    assert result.stdout.splitlines()[:-1] == expected
    assert result.returncode == (65 if BREAKS in "".join(expected) else 0)


def on(*values):
    return {"e": {"event": "e", "fields": {"f": list(values)}}}


@pytest.mark.parametrize("old, new, expected", [
    ({}, {"e": None}, "now a feature"),
    ({"e": None}, {}, "no longer a feature"),
    ({"e": None}, on("a"), "read against something else"),
    (on("a"), on("b"), "read against something else"),
    (on("a", "b"), on("b", "a"), None),
])
def test_diff_names_a_change_of_features(stack, old, new, expected):
    result = diff(stack, schema(report={"features": old}), schema(report={"features": new}))
    assert result.stdout.splitlines()[:-1] == [f"report.features.e: {expected}"] * bool(expected)


def test_init_starts_a_schema_and_replaces_no_file(stack):
    command = ["schema", "init", "my-app", "--output", "events.json"]
    stack.usagelog(*command, env={"SERVER_MODE": "nonsense"})
    path = stack.directory / "events.json"
    assert path.read_text() == stack.usagelog(*command[:3]).stdout
    result = stack.usagelog("schema", "check", path)
    assert "4 events of my-app, 0 exported" in result.stdout and result.stderr == ""
    assert {*json.loads(path.read_text())["report"]} == {"views", "features", "funnels"}
    path.write_text("edited")
    result = stack.usagelog(*command, check=False)
    assert (result.returncode, path.read_text()) == (73, "edited") and "exists" in result.stderr


def test_diff_sums_up_changes_to_the_whole_schema(stack):
    result = diff(stack, schema(), schema(
        service="other", events={"shared": event(), "kept_home": event(export=False)},
        report={"views": {"opened": "shared", "engaged": "shared", "field": "f"}}))
    assert (result.returncode, result.stdout.splitlines()) == (65, [
        "service: renamed, and every metric with it",
        "e: event removed; keep it, and stop emitting it" + BREAKS,
        "shared: event added" + WIDENS,
        "kept_home: event added",
        "report: other events or fields feed the report",
        "5 changes: 1 breaking, 1 widening."])


@pytest.mark.parametrize("name, field, warned", [
    *(("e", label, f"e.{label}: ") for label in ("job", "instance", "le", "quantile",
                                                 "exported_job", "otel_scope_name")),
    ("usage_collector_parse_errors", "f", "usage_collector_parse_errors: "),
    ("usage_collector", "f", "usage_collector: "),
    ("usage_collectors", "jobs", None),
])
def test_check_warns_of_names_that_clash_in_prometheus(stack, name, field, warned):
    stack.own_schema().write_text(json.dumps(schema(events={name: event(fields={field: LISTED})})))
    result = stack.usagelog("schema", "check")
    assert "is valid" in result.stdout
    assert f"warning: {warned}" in result.stderr if warned else result.stderr == ""


@pytest.mark.parametrize("name", ["parse_errors", "sessions", "visitors", "scan_errors"])
def test_the_textfile_stays_valid_with_an_event_named_like_our_own_metric(stack, name):
    name = f"usage_collector_{name}"
    stack.own_schema().write_text(json.dumps(schema(events={name: event(), "e": event()})))
    add_log(stack, line(name, f="a") + line("e", f="a"))
    text = stack.usagelog("counts", "--format", "prometheus").stdout
    stack.run(program("promtool"), "check", "metrics", input=text)
    assert {'app_e_total{f="a"} 1', "app_usage_collector_parse_errors_total 0"} <= {*samples(text)}
