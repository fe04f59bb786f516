"""usagelog schema import, on a made-up page in the form of the visualizer's."""

import json
import random
from pathlib import Path

import pytest

from harness import batch, event
from harness.verdicts import WRITTEN

EX_DATAERR, EX_NOINPUT, EX_CONFIG = 65, 66, 78
SIX_EVENTS = Path(__file__).parent / "fixtures/six-events.json"
SHIPPED = SIX_EVENTS.read_text()
PAGE = (Path(__file__).parent / "fixtures/event-page.md").read_text()


@pytest.fixture(autouse=True)
def schema_from_before_the_page(stack):
    stack.configure(USAGE_SCHEMA=SIX_EVENTS)


def run_import(stack, page, *arguments, **options):
    (stack.directory / "page.md").write_bytes(page if isinstance(page, bytes) else page.encode())
    return stack.usagelog("schema", "import", "page.md", *arguments, **options)


def notes(result):
    return [line.removeprefix("usagelog: ") for line in result.stderr.splitlines()]


def small_schema(stack, field, **keys):
    schema = {"schema_version": 1, "service": "app",
              "events": {"e": {"origin": "client", "fields": {"f": field}}}, **keys}
    stack.own_schema().write_text(json.dumps(schema))
    return schema


def test_it_adds_what_the_page_adds_and_lists_every_difference(stack):
    expected = json.loads(SHIPPED)
    expected["events"]["view_opened"]["fields"]["view"]["values"].append("kernels")
    expected["events"]["report_loaded"]["fields"]["size"] = {
        "values": ["small", "large", "unknown"], "default": "unknown"}
    expected["events"]["filter_saved"] = {"origin": "client", "fields": {
        "table": {"values": ["operations", "tensors"]}, "shared": {"values": ["yes", "no"]}}}
    expected["events"]["help_opened"] = {"origin": "client", "fields": {}}
    result = run_import(stack, PAGE)
    assert json.dumps(json.loads(result.stdout)) == json.dumps(expected)  # in order, too
    assert notes(result) == [
        "added report_loaded.size, with the default unknown [widens the export]",
        "no longer on the page, and kept: report_load_failed.reason_class=permission",
        "added view_opened.view=kernels [widens the export]",
        "no longer on the page, and kept: mcp_tool_called",
        "added filter_saved, as a client event that is not exported",
        "added help_opened, as a client event that is not exported",
        "left out build_seen: the page has no plain list of the values of build",
        "4 added, 1 left out, 2 no longer on the page",
        "warning: the export widens by 3 values, which needs a privacy review"]


def test_the_schemas_text_is_kept_and_a_second_import_changes_nothing(stack):
    merged = run_import(stack, PAGE).stdout
    start, end = merged.index(',\n    "filter_saved"'), merged.index('"fields": {}\n    }')
    size = ',\n        "size": {"values": ["small", "large", "unknown"], "default": "unknown"}'
    assert (merged[:start] + merged[end:]).replace('"fields": {}\n    }', "").replace(
        ', "kernels"', "").replace(size, "") == SHIPPED
    (stack.directory / "merged.json").write_text(merged)
    again = run_import(stack, PAGE, "merged.json")
    assert again.stdout == merged and "size" not in again.stderr


@pytest.mark.parametrize("empty", ["{}", "{ }", "{\n}"])
def test_an_event_without_fields_gains_some(stack, empty):
    stack.own_schema().write_text('{"schema_version": 1, "service": "app", "events": '
                                  '{"e": {"origin": "client", "fields": %s}}}' % empty)
    result = run_import(stack, "## Recorded events\n### `e`\n- `f`: `unknown`, `a`\n- `g`: `b`")
    assert json.loads(result.stdout)["events"]["e"]["fields"] == {
        "f": {"values": ["unknown", "a"], "default": "unknown"},
        "g": {"values": ["b", "unknown"], "default": "unknown"}}


@pytest.mark.parametrize("words", ["a number of milliseconds", "`0-5`, `5-9`"])
def test_buckets_stay_as_they_are(stack, words):
    schema = small_schema(stack, {"buckets": [5]})
    result = run_import(stack, f"## Recorded events\n### `e`\n- `f`: {words}")
    assert json.loads(result.stdout) == schema


@pytest.mark.parametrize("layout", [{"separators": (",", ":")}, {"indent": "\t"},
                                    {"indent": 1, "sort_keys": True}])
def test_a_schema_in_any_layout_gives_the_same(stack, layout):
    expected = json.loads(run_import(stack, PAGE).stdout)
    text = json.dumps(json.loads(SHIPPED), **layout).replace('"values"', r'"\u0076alues"')
    stack.own_schema().write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert json.loads(run_import(stack, PAGE).stdout) == expected


@pytest.mark.parametrize("saved", [
    PAGE.replace("\n", "\r\n"), PAGE.replace("\n", "\r"), PAGE.replace("\n", " \t\n"),
    "\ufeff" + PAGE[PAGE.index("## Recorded"):], PAGE.replace("\n  ", "\n\t"),
    PAGE.replace("Recorded events", "Recorded Events"), PAGE.replace("`, `", "`,\u00a0`"),
], ids=["CRLF", "CR", "trailing space", "BOM", "tabs", "case", "no-break space"])
def test_a_page_saved_another_way_gives_the_same(stack, saved):
    clean, other = run_import(stack, PAGE), run_import(stack, saved)
    assert (other.stdout, other.stderr) == (clean.stdout, clean.stderr)


def test_after_an_import_and_a_reload_the_new_events_are_recorded(stack):
    schema = stack.own_schema()
    ahead = batch(event("view_opened", view="kernels"), event("help_opened"),
                  event("report_loaded", kind="npe", source="demo", size="small"),
                  event("filter_saved", table="tensors", shared="no"))
    assert stack.start_pool().request(ahead).status == 422
    assert run_import(stack, PAGE, "--output", schema).stdout == ""
    assert stack.pool.reload()
    assert stack.request(ahead).verdict == WRITTEN
    assert len(stack.lines(*stack.log_ids())) == 4


@pytest.mark.parametrize("item, note", [
    ("### `e`\n- `f`: `a`, `old`", "left out e.f=old: the schema has retired it"),
    ('### `e`\n- `f`: `a`, `x", "y`', 'left out e.f=x", "y: a schema cannot hold such a value'),
    ("### `e`\n- `f`: anything, such as `b`", "left out e.f: the page has no plain list"),
    ("### `e`\n- `f`: `a` and many more", "left out e.f: the page has no plain list"),
    ("### `e`\n- `f`: `a`\n- `count`: `a`", "left out e.count: a field cannot be named count"),
    ("### `e`\n- `f`: `a`\n- `g`: any text", "left out e.g: the page has no plain list"),
    ("### `e`", "no longer on the page, and kept: e.f"),
    ("### `New\x1bEvent`", "left out New?Event: a schema cannot hold such a name"),
    ("### `n`\n- `run_id`: `a`", "left out n: a field cannot be named run_id"),
    ("### `n`\n- `f`, `g`: `a`", "left out n: the page has no plain list of the values of f"),
    ("### `n`\n- `f`: `a b`", "left out n: a schema cannot hold the value a b of f"),
    (f"### `n`\n- `f`: `{'a' * 999}`", "left out n: a schema cannot hold the value aaa"),
])
def test_what_cannot_be_added_is_named_and_changes_nothing(stack, item, note):
    schema = small_schema(stack, {"values": ["a", "old"], "retired": ["old"]})
    result = run_import(stack, f"## Recorded events\n{item}")
    assert json.loads(result.stdout) == schema
    assert note in result.stderr


def test_a_value_of_an_unexported_event_needs_no_review_and_a_clash_is_warned_of(stack):
    small_schema(stack, {"values": ["a"]})
    result = run_import(stack, "## Recorded events\n### `e`\n- `f`: `a`, `b`, `b`\n"
                               "### `n`\n- `job`: `a`")
    assert notes(result)[0] == "added e.f=b" and "review" not in result.stderr
    assert "warning: n.job: " in result.stderr


@pytest.mark.parametrize("page, cause", [
    ("", "docs/src/event-logging.md"), (SHIPPED, "docs/src/event-logging.md"),
    ("## Tools\n### `top_ops`\n- `by`: `time`", "under ## Recorded events"),
    ("<h2>Recorded events</h2><h3><code>a</code></h3>", "give the Markdown"),
    (PAGE.encode("utf-16"), "UTF-8"),
    ("## Recorded events\n### `n`\n" + "".join(f"- `f{i}`: `a`\n" for i in range(17)),
     "events.n: fields: expected an object with at most 16"),
], ids=["empty", "schema", "another page", "HTML", "UTF-16", "past a bound"])
def test_a_file_that_is_no_such_page_is_an_error_and_writes_nothing(stack, page, cause):
    schema = stack.own_schema()
    schema.write_text(SHIPPED)
    result = run_import(stack, page, "--output", schema, check=False)
    assert (result.returncode, schema.read_text()) == (EX_DATAERR, SHIPPED)
    assert cause in notes(result)[-1]


def test_a_missing_page_and_a_bad_schema_are_named(stack):
    result = stack.usagelog("schema", "import", "absent.md", check=False)
    assert result.returncode == EX_NOINPUT and "absent.md: No such file" in result.stderr
    result = run_import(stack, PAGE, "page.md", check=False)
    assert result.returncode == EX_CONFIG and "schema page.md: line 1" in result.stderr


def test_no_damage_to_the_page_breaks_old_lines_or_exports_an_event(stack):
    chance = random.Random(1)
    for _ in range(40):
        page = bytearray(PAGE.encode())
        for _ in range(30):
            page[chance.randrange(PAGE.index("- `version`"), len(page))] = chance.choice(
                b'`()#-:,."\\ \n\xff')
        run_import(stack, bytes(page), "--output", "new.json", errors="replace")
        changes = stack.usagelog("schema", "diff", SIX_EVENTS, "new.json").stdout.splitlines()[:-1]
        assert all(change.endswith((": event added", ": value added [widens the export]",
                                    ": field added [widens the export]"))
                   for change in changes)


def test_a_page_from_before_a_rename_brings_no_old_name_back(stack):
    schema = small_schema(stack, {"values": ["a"], "renamed": {"z": "a"}}, renamed={"d": "e"})
    schema["events"]["e"]["renamed"] = {"g": "f"}
    stack.own_schema().write_text(json.dumps(schema))
    result = run_import(stack, "## Recorded events\n### `d`\n- `g`: `z`, `n`")
    schema["events"]["e"]["fields"]["f"]["values"].append("n")
    assert json.loads(result.stdout) == schema
    assert notes(result) == ["added e.f=n", "1 added, 0 left out, 0 no longer on the page"]


@pytest.mark.parametrize("renamed", [{"y": "a", "z": "y"}, {"z": "y", "y": "a"},
                                     {"y": "a", "z": "a"}])
def test_renames_may_form_a_chain_or_merge_values(stack, renamed):
    schema = small_schema(stack, {"values": ["a"], "renamed": renamed})
    result = run_import(stack, "## Recorded events\n### `e`\n- `f`: `y`, `z`")
    assert json.loads(result.stdout) == schema
    assert notes(result) == ["0 added, 0 left out, 0 no longer on the page"]
