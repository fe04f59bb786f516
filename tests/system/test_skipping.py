"""USAGE_SKIP_UNKNOWN: a frontend that is ahead of the schema loses only its new events."""

import json

import pytest

from harness import SOURCE, batch, event, new_id
from harness.roots import reading

GOOD = event("view_opened", view="graph")
SKIPPED = [
    (event("tool_used", tool="ruler"), "unknown_event", ""),
    (event("view_opened", view="graph", pane="left"), "fields", "view_opened"),
    (event("view_opened", view="flame"), "unknown_value", "view_opened"),
    (event("view_engaged", view="retired"), "retired_value", "view_engaged"),
    (event("report_loaded", kind="npe", source="local_tt_metal"), "local_only", "report_loaded"),
]
LOCAL_ONLY = SKIPPED[-1][0]


def skips(stack):
    return {name: count for name, count in stack.metrics().items()
            if name.startswith("usagelogd_skipped_events_total") and count}


def series(reason, name):
    return f'usagelogd_skipped_events_total{{reason="{reason}",event="{name}"}}'


def edit_schema(stack, change):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    change(schema)
    path.write_text(json.dumps(schema))


def retire_a_view(schema):
    view = schema["events"]["view_engaged"]["fields"]["view"]
    view["values"].append("retired")
    view["retired"] = ["retired"]


def test_each_kind_is_skipped_and_counted(stack):
    edit_schema(stack, retire_a_view)
    stack.start(USAGE_SKIP_UNKNOWN="true", ALLOWED_ORIGINS="https://other.example")
    log_id = new_id()
    visitor = stack.visitor(log_id)
    for _ in range(2):
        response = visitor.post(batch(GOOD, *(item for item, _, _ in SKIPPED), GOOD),
                                headers={"Origin": "https://other.example"})
        assert (*response.verdict, response.header("Usage-Skipped")) == (204, "written", "5")
    assert "Usage-Skipped" in response.header("Access-Control-Expose-Headers")
    assert [line.split()[-1] for line in stack.lines(log_id)] == ["view=graph"] * 4
    assert skips(stack) == {series(reason, name): 2 for _, reason, name in SKIPPED}
    assert stack.pool.output().count("an unknown value in view_opened.view, so that event") == 1
    assert visitor.post(batch(GOOD)).header("Usage-Skipped") is None


def test_any_other_batch_is_refused_as_without_skipping(stack):
    new = SKIPPED[0][0]
    bodies = [batch(new), batch(new, SKIPPED[2][0]), batch(GOOD, new, 7), batch(GOOD, 7, new),
              batch(GOOD, new, event("view_opened")), batch(GOOD, event("app_start")),
              batch(GOOD, *[new] * 50), batch(GOOD, new)[:-1]]

    def answers():
        return [(answer.status, answer.headers, answer.body)
                for answer in map(stack.request, bodies)]

    stack.start_pool()
    assert stack.request(batch(GOOD, new)).verdict == (422, "invalid")
    strict = answers()
    stack.configure(USAGE_SKIP_UNKNOWN="true")
    assert stack.pool.reload()
    assert answers() == strict
    assert (stack.log_ids(), skips(stack)) == ([], {})


@pytest.mark.parametrize("quiet", ["false", "true"])
def test_a_batch_that_is_not_written_skips_nothing(stack, quiet):
    stack.start_pool(USAGE_SKIP_UNKNOWN="true", USAGE_MAX_LOG_BYTES=10, USAGE_QUIET_REFUSALS=quiet)
    response = stack.request(batch(GOOD, SKIPPED[0][0]))
    assert (response.outcome, response.header("Usage-Skipped")) == ("log_full", None)
    assert skips(stack) == {}


def test_more_kinds_than_the_pool_has_names_for_are_all_counted(stack):
    names = [f"e{number}".ljust(64, "x") for number in range(147)]
    edit_schema(stack, lambda schema: schema["events"].update(
        {name: {**schema["events"]["view_opened"]} for name in names}))
    stack.start_pool(USAGE_SKIP_UNKNOWN="true")
    for start in range(0, len(names), 49):
        items = [event(name, view="flame") for name in names[start:start + 49]]
        assert stack.request(batch(GOOD, *items)).header("Usage-Skipped") == "49"
    counts = skips(stack)
    assert sum(counts.values()) == len(names)
    assert counts[series("unknown_value", names[0])] == 1 < counts[series("unknown_value", "")]


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n")])
def test_importing_the_frontends_page_and_reloading_records_its_new_events(stack, start, line_end):
    page = (SOURCE / "tests/system/fixtures/event-page.md").read_text()
    (stack.directory / "page.md").write_bytes((start + page.replace("\n", line_end)).encode())
    schema = stack.own_schema()
    visitor = stack.start(USAGE_SKIP_UNKNOWN="true").visitor()
    ahead = batch(event("help_opened"), GOOD, event("view_opened", view="kernels"),
                  event("filter_saved", table="tensors", shared="no"))
    assert visitor.post(ahead).header("Usage-Skipped") == "3"
    assert reading(stack) == ({("view_opened", "graph"): 1}, 0)
    assert "schema_behind" in stack.usagelog("status", "--format", "json").stdout

    schema.write_text(stack.usagelog("schema", "import", "page.md").stdout)
    assert stack.pool.reload()
    response = visitor.post(ahead)
    assert (response.outcome, response.header("Usage-Skipped")) == ("written", None)
    assert reading(stack) == ({("view_opened", "graph"): 2, ("view_opened", "kernels"): 1,
                               ("help_opened",): 1, ("filter_saved", "tensors", "no"): 1}, 0)
    assert "schema_behind" not in stack.usagelog("status", "--format", "json").stdout


def status(stack):
    return stack.usagelog("status", "--format", "json").stdout


def test_a_local_only_event_does_not_hide_what_lost_its_batch(stack):
    stack.start(USAGE_SKIP_UNKNOWN="true")
    for body in (batch(LOCAL_ONLY, GOOD, event("view_opened")), batch(LOCAL_ONLY),
                 batch(LOCAL_ONLY, event("tool_used"), event("view_opened", view="flame")),
                 batch(LOCAL_ONLY, GOOD, event("app_start"))):
        assert stack.request(body).verdict == (422, "invalid")
    counts = stack.metrics()
    for reason in ("fields", "local_only", "unknown_event", "server_only"):
        assert counts[f'usagelogd_invalid_requests_total{{reason="{reason}"}}'] == 1
    found = status(stack)
    for words in ("a missing field in view_opened.view", "an unknown event", "an unknown value"):
        assert words in found
    assert "local install" not in found


def test_without_skipping_a_local_only_event_is_a_problem(stack):
    stack.start().request(batch(GOOD, LOCAL_ONLY))
    assert "only a local install records in report_loaded.source" in status(stack)
    assert "set USAGE_SKIP_UNKNOWN=true" in stack.pool.output()


def test_a_refused_event_under_an_old_name_counts_under_the_new_one(stack):
    edit_schema(stack, lambda schema: schema.update(renamed={"view_used": "view_engaged"}))
    stack.start_pool(USAGE_SKIP_UNKNOWN="true").request(batch(GOOD, event("view_used", view="x")))
    assert skips(stack) == {series("unknown_value", "view_engaged"): 1}
