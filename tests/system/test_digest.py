"""usagelog digest, against usagelog history."""

import datetime
import html
import json
import re

import markdown_it
import pytest

from harness import SOURCE
from harness.roots import add_log, line, opened

MARKUP = "<b>x</b> *a* _b_ `c` [d](http://e) ![f] www.g.org @all #1 a|b ~h~ \\ &amp;"


def rows_of(text):
    """The cells of each row of the text's table, by the row's name."""
    table = text.split("\n\n")[1].splitlines()[1:]
    return {cells[0]: cells[1:] for cells in (re.split(" {2,}", row) for row in table)}


def edit_schema(stack, edit):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    edit(schema)
    path.write_text(json.dumps(schema))


def add_week(stack, day, visitors=5):
    ts = f"{day}T10:00:00Z"
    for _ in range(visitors):
        add_log(stack, opened("graph", ts=ts)
                + line("report_loaded", ts=ts, kind="npe", source="demo")
                + line("report_load_failed", ts=ts, kind="npe", reason_class="other"))


def count(period, event, **fields):
    return sum(total["count"] for total in period["totals"]
               if total["event"] == event and fields.items() <= total["fields"].items())


def share(part, whole):
    return f"{100 * part / whole:.1f}% ({part}/{whole})"


def figures_of(period):
    """What a digest should say of a period of history's JSON, with all its views and features."""
    schema = json.loads((SOURCE / "data/events.json").read_text())
    failed = count(period, "report_load_failed")
    return {
        "Visitors": period["visitors"], "Engaged visitors": period["engaged_visitors"],
        "New visitors": period["new_visitors"], "Visits": period["visits"],
        "Failure rate": share(failed, failed + count(period, "report_loaded")),
        **{f"View {view}": count(period, "view_opened", view=view)
           for view in schema["events"]["view_opened"]["fields"]["view"]["values"]},
        **{f"Feature {name}": count(period, name) for name in schema["report"]["features"]},
        **{f"Funnel {name}": share(steps[-1], steps[0])
           for name, steps in period["funnels"].items()},
    }


def test_its_figures_are_those_of_history(stack):
    monday = datetime.datetime.now(datetime.timezone.utc).date()
    monday -= datetime.timedelta(monday.weekday())
    stack.run(SOURCE / "scripts/synthetic-root", stack.root, "--logs", 400, "--days", 28,
              "--first-day", monday - datetime.timedelta(27))
    *_, earlier, last = json.loads(
        stack.usagelog("history", "--sealed", "--format", "json").stdout)["periods"]
    text = stack.usagelog("digest", "--marks", stack.root / ".synthetic-marks").stdout
    assert last["to"] < str(monday)
    assert f"{last['from']} to {last['to']}, beside {earlier['from']} to {earlier['to']}\n" in text

    rows, now, before = rows_of(text), figures_of(last), figures_of(earlier)
    for name, cells in rows.items():
        assert cells[:2] == [str(now[name]), str(before[name])]
    assert rows["Visits"][2] == f"{100 * (now['Visits'] / before['Visits'] - 1):+.0f}%"
    for kind in ("View ", "Feature "):
        largest = sorted((now[name] for name in now if name.startswith(kind)), reverse=True)
        assert [now[name] for name in rows if name.startswith(kind)] == largest[:5]
    assert len(rows) == 5 + 5 + 5 + 2
    marks = (stack.root / ".synthetic-marks").read_text().splitlines()
    [mark] = [mark for mark in marks if last["from"] <= mark[:10] <= last["to"]]
    assert text.endswith(f"\nMarks: {mark}\n")


@pytest.mark.parametrize("visitors, history, reason", [
    (0, True, "takes 5 visitors"), (4, True, "takes 5 visitors"), (5, False, "USAGE_HISTORY")])
def test_with_no_sealed_period_it_says_why(stack, visitors, history, reason):
    stack.configure(USAGE_HISTORY=str(history).lower())
    add_week(stack, "2020-03-02", visitors)
    text = stack.usagelog("digest").stdout
    assert "no sealed period" in text and reason in text and "2020" not in text


def test_it_follows_the_schema(stack):
    add_week(stack, "2020-03-02")
    edit_schema(stack, lambda schema: schema.pop("report"))
    assert rows_of(stack.usagelog("digest").stdout) == {name: ["5"] for name in [
        "Visitors", "New visitors", "Visits", "Event report_load_failed", "Event report_loaded",
        "Event view_opened"]}


def test_the_failure_rate_is_unknown_if_loads_do_not_fit_the_schema(stack):
    add_week(stack, "2020-03-02")
    edit_schema(stack, lambda schema: schema["events"]["report_loaded"]["fields"].update(
        size={"values": ["small"]}))
    assert rows_of(stack.usagelog("digest").stdout)["Failure rate"] == ["unknown"]


def test_joined_weeks_are_compared_by_the_day(stack):
    add_week(stack, "2020-03-02", 2)
    add_week(stack, "2020-03-09", 4)
    add_week(stack, "2020-03-16", 6)
    text = stack.usagelog("digest").stdout
    assert "Change a day" in text
    assert rows_of(text)["Visitors"] == ["6", "unknown"]
    assert rows_of(text)["Visits"] == ["6", "6", "+100%"]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_every_funnel_and_mark_and_the_refusals_fit_in_30_lines(stack, form):
    add_week(stack, "2020-02-24")
    add_week(stack, "2020-03-02")
    (stack.root / ".refused").write_text(f"2020-03-02 {0:08} {7:011}\n")
    views = ["reports", "operations", "tensors", "buffers", "graph", "npe"]
    pairs = [(first, second) for first in views for second in views][:32]
    funnels = {f"{first}_{second}": [{"event": "view_opened", "fields": {"view": [view]}}
                                     for view in (first, second)] for first, second in pairs}
    edit_schema(stack, lambda schema: schema["report"].update(funnels=funnels))
    marks = stack.directory / "marks"
    marks.write_text("".join(f"2020-03-0{2 + n % 7} v{n}x\n" for n in range(40)))
    text = stack.usagelog("digest", "--format", form, "--marks", marks).stdout
    assert len(text.splitlines()) <= 30
    assert all(name in text for name in [*funnels, *(f"v{n}x" for n in range(40))])
    assert "Refused batches: 7 in this period" in text


def test_labels_stay_text_in_markdown(stack):
    for _ in range(5):
        add_log(stack, opened("_a_", ts="2020-03-02T10:00:00Z"))
    edit_schema(stack, lambda schema: schema["events"]["view_opened"]["fields"]["view"][
        "values"].append("_a_"))
    marks, output = stack.directory / "marks", stack.directory / "digest.md"
    marks.write_text(f"2020-03-02 {MARKUP}\n")
    stack.usagelog("digest", "--format", "markdown", "--marks", marks, "--output", output)
    page = markdown_it.MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(
        output.read_text())
    assert "<td>View _a_</td>" in page
    assert html.escape(MARKUP).replace("@", "@\u2060") + "</li>" in page


def test_another_site_is_added_and_a_failed_read_writes_nothing(stack):
    add_week(stack, "2020-03-02")
    other = stack.directory / "other"
    stack.run(SOURCE / "scripts/synthetic-root", other, "--logs", 7, "--days", 1,
              "--first-day", "2020-03-02")
    assert rows_of(stack.usagelog("digest", "--add", other).stdout)["Visitors"] == ["12"]
    (stack.root / "ledger").write_text("damaged")
    result = stack.usagelog("digest", check=False)
    assert (result.returncode, result.stdout) == (65, "")
