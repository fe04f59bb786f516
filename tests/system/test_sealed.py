"""--sealed gives readings that may be handed out again and again."""

import json
import re

import pytest

from harness import SOURCE, Stack
from harness.clock import Clock
from harness.roots import add_log, opened, run_json


def visit(stack, visitors, *dates, view="graph"):
    for _ in range(visitors):
        add_log(stack, "".join(opened(view, "npe", ts=f"2026-{date}T10:00:00Z") for date in dates))


def sealed(stack, moment, *options):
    return run_json(stack, "history", "--sealed", *options,
                    env=Clock(stack, f"2026-{moment}").environment)


def spans(history):
    return [(period["from"][5:], period["to"][5:]) for period in history["periods"]]


def report(stack, *options, moment="03-10 12:00", check=True):
    path = stack.directory / "report.html"
    stack.usagelog("report", "--output", path, *options, check=check,
                   env=Clock(stack, f"2026-{moment}").environment)
    return path.exists() and json.loads(re.search(r'"report-data">(.*?)</script>',
                                                  path.read_text())[1])


def test_a_late_visitor_changes_no_output(stack):
    def outputs(moment):
        return [report(stack, "--sealed", moment=moment)] + [
            stack.usagelog("history", word, "--sealed", "--by", unit, "--format", name,
                           env=Clock(stack, f"2026-{moment}").environment).stdout
            for word, unit, name in [("events", "day", "table"), ("visits", "week", "csv"),
                                     ("visitors", "month", "table"), ("cohorts", "day", "json")]]
    visit(stack, 5, "02-23", "03-02")
    visit(stack, 5, "03-09")
    before = outputs("03-09 23:00")
    visit(stack, 1, "03-10", view="topology")
    add_log(stack, "junk\n" + opened("mlir", ts="undated") + opened("mlir", ts="2036-01-01") + "x")
    assert outputs("03-10 23:00") == before
    data, history = before[0], json.loads(before[-1])
    assert (data["sealed"], data["coverage"], data["sessions"]) == (True, None, None)
    assert (history["visitors"], history["returned_visitors"], history["undated"]) == (5, None, [])


def test_a_week_is_sealed_an_hour_after_it_ends_and_too_few_at_the_end_are_not(stack):
    visit(stack, 5, "03-04")
    visit(stack, 4, "03-11")
    found = sealed(stack, "03-09 01:00:00")
    assert spans(found) == [] and "Nothing is sealed yet" in found["notes"][0]
    for moment in ("03-09 01:00:01", "03-30 12:00"):
        assert spans(sealed(stack, moment)) == [("03-02", "03-08")]
    visit(stack, 1, "03-25")
    assert spans(sealed(stack, "03-30 12:00")) == [("03-02", "03-08"), ("03-09", "03-29")]


def test_a_month_appears_once_a_later_one_has_begun_to(stack):
    visit(stack, 5, "03-04", "03-25", "04-02")
    assert spans(sealed(stack, "04-03 12:00", "--by", "month")) == []
    assert spans(sealed(stack, "04-06 12:00", "--by", "month")) == [("03-01", "03-31")]


def test_nothing_is_sealed_that_an_added_snapshot_may_lack(stack):
    visit(stack, 5, "03-04", "03-11", "03-18")
    with Stack() as other:
        visit(other, 1, "03-04")
        other.usagelog("snapshot", "--output", stack.directory / "snapshot",
                       env=Clock(other, "2026-03-17 08:00").environment)
    assert spans(sealed(stack, "03-30 12:00", "--add", "snapshot"))[-1] == ("03-09", "03-15")
    # Format 2 does not say when it was taken, and this one has events up to 8 March.
    assert spans(sealed(stack, "03-30 12:00", "--min-sessions", 1, "--add",
                        SOURCE / "tests/system/fixtures/snapshot-2")) == [("02-23", "03-01")]


@pytest.mark.parametrize("spoil, options", [
    (lambda stack: (stack.root / "ledger").write_text("damaged"), []),
    (lambda stack: stack.log_path("0" * 32).mkdir(parents=True), []),
    (lambda stack: stack.configure(USAGE_SCHEMA="missing.json"), []),
    (lambda stack: None, ["--add", "missing"]),
    (lambda stack: None, ["--marks", "missing"]),
])
@pytest.mark.parametrize("was_sealed", [False, True])
def test_a_sealed_report_that_fails_keeps_only_sealed_figures(stack, spoil, options, was_sealed):
    visit(stack, 5, "03-04", "03-10")
    earlier = report(stack, *["--sealed"] * was_sealed)
    spoil(stack)
    later = report(stack, "--sealed", *options, check=False)
    if was_sealed:
        assert later["history"] == earlier["history"]
    else:
        assert not later or (later["history"] is None and later["sessions"] is None
                             and not any(event["totals"] for event in later["events"]))
