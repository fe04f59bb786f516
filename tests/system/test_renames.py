"""The schema's `renamed`: old lines, the ledger and old tabs all count under the new names."""

import json
import re
import shutil

import pytest

from harness import SOURCE, Stack, batch, event, new_id
from harness.roots import add_log, line, reading, run_json
from harness.verdicts import WRITTEN

SHIPPED = SOURCE / "data/events.json"
# Three awkward renames: a view that a funnel names, a field whose new name sorts into another
# place, and the event that marks engagement.
NEW_NAMES = {"reports": "home", "reason_class": "cause", "view_engaged": "view_used"}


def with_new_names(text):
    return re.sub(rf"\b({'|'.join(NEW_NAMES)})\b", lambda match: NEW_NAMES[match[0]], text)


def renamed_schema():
    schema = json.loads(with_new_names(SHIPPED.read_text()))
    events = schema["events"]
    schema["renamed"] = {"view_engaged": "view_used"}
    events["report_load_failed"]["renamed"] = {"reason_class": "cause"}
    for name in ("view_opened", "view_used"):
        events[name]["fields"]["view"]["renamed"] = {"reports": "start", "start": "home"}
    return schema


def figures(stack):
    stack.usagelog("report", "--output", "report.html", "--min-sessions", 1)
    page = (stack.directory / "report.html").read_text()
    report = json.loads(re.search(r'id="report-data">(.*?)</script>', page)[1])
    return (reading(stack), run_json(stack, "history", "--by", "day"), report["sessions"],
            stack.usagelog("counts", "--format", "prometheus").stdout.split("files_found")[0])


def test_every_figure_goes_on_under_the_new_names(stack):
    with Stack() as always_new:
        stack.run(SOURCE / "scripts/synthetic-root", stack.root, "--logs", 150, "--days", 30)
        shutil.copytree(stack.root, always_new.root, dirs_exist_ok=True)
        for path in always_new.root.glob("*/events.log"):
            path.write_text(with_new_names(path.read_text()))
        always_new.own_schema().write_text(with_new_names(SHIPPED.read_text()))
        expected = figures(always_new)
    assert expected[0][0]["view_used", "home"] and expected[2]["steps"]

    stack.usagelog("reclaim", "--idle", "9999w", "--keep", 100)
    stack.own_schema().write_text(json.dumps(renamed_schema()))
    for log_id in stack.log_ids()[:40]:
        path = stack.log_path(log_id)
        path.write_text(with_new_names(path.read_text()))
    for keep in (100, 50, 0):
        stack.usagelog("reclaim", "--idle", "9999w", "--keep", keep)
        assert figures(stack) == expected


def test_an_old_tabs_posts_are_written_under_the_new_names(stack):
    path, log_id = stack.own_schema(), new_id()
    stack.start_pool()
    path.write_text(json.dumps(renamed_schema()))
    assert stack.pool.reload()
    response = stack.request(batch(event("view_engaged", view="reports"), event(
        "report_load_failed", kind="npe", reason_class="other")), log_id)
    assert response.verdict == WRITTEN
    assert [text.split()[1:2] + text.split()[4:] for text in stack.lines(log_id)] == [
        ["event=view_used", "view=home"], ["event=report_load_failed", "kind=npe", "cause=other"]]


def test_compacting_keeps_old_and_new_lines_together(stack):
    stack.own_schema().write_text(json.dumps(renamed_schema()))
    add_log(stack, line("view_engaged", view="reports") * 9 + line("view_used", view="start") * 9)
    assert run_json(stack, "compact", "--over", 0)["compacted_logs"] == 1
    assert reading(stack) == ({("view_used", "home"): 18}, 0)


def diff(stack, old, new):
    for name, schema in (("old.json", old), ("new.json", new)):
        (stack.directory / name).write_text(json.dumps(schema))
    result = stack.usagelog("schema", "diff", "old.json", "new.json", check=False)
    return result.returncode, [text for text in result.stdout.splitlines() if ": " in text]


def test_diff_knows_a_rename_and_that_it_must_stay(stack):
    status, changes = diff(stack, json.loads(SHIPPED.read_text()), renamed_schema())
    assert (status, changes[:4]) == (0, [
        "report_load_failed.reason_class: renamed to cause",
        "view_opened.view=reports: renamed to home",
        "view_engaged: renamed to view_used",
        "view_engaged.view=reports: renamed to home"])
    assert not any("report.funnels" in text or "feed the report" in text for text in changes)
    status, changes = diff(stack, renamed_schema(),
                           json.loads(with_new_names(SHIPPED.read_text())))
    assert status == 65 and sum("lost its meaning" in text for text in changes) == 6


def test_diff_says_that_an_edited_funnel_starts_afresh(stack):
    old, new = (json.loads(SHIPPED.read_text()) for _ in range(2))
    new["report"]["funnels"]["failed_then_loaded"].append({"event": "view_engaged"})
    status, changes = diff(stack, old, new)
    assert status == 0 and "failed_then_loaded: new steps, counted only in logs" in changes[1]


@pytest.mark.parametrize("renamed, cause", [
    (["a"], "renamed: expected at most"),
    ({"graph": "npe"}, 'the value "graph" is still listed'),
    ({"a": "hologram"}, '"a" does not lead to a listed value'),
    ({"a": "b", "b": "a"}, '"a" does not lead'),
    ({"a": 1}, '"a" does not lead'),
    ({"a b": "npe"}, 'no value can have been called "a b"'),
])
def test_a_bad_rename_is_refused_with_its_place(stack, renamed, cause):
    schema = json.loads(SHIPPED.read_text())
    schema["events"]["view_opened"]["fields"]["view"]["renamed"] = renamed
    stack.own_schema().write_text(json.dumps(schema))
    result = stack.usagelog("schema", "check", check=False)
    assert result.returncode == 78 and "events.view_opened: fields.view: " in result.stderr
    assert cause in result.stderr
