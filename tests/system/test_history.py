"""usagelog history: where its bounds may fall, its formats, funnels, and bad questions."""

import csv
import datetime
import json
import random
import re
from collections import Counter, defaultdict

import pytest

from harness import SOURCE
from harness.clock import Clock
from harness.roots import RUN_ID, add_log, files, line, opened, reading, run_json, totals_in
from harness.truth import (DAY, UNITS, Truth, bounds, days_in, end_of, histories, random_visit,
                           start_of)

ALL = ("reclaim", "--idle", "0s")
# For each kind of site, a function that draws the number of visitors on one day.
PACES = {
    "quiet": lambda generator: generator.choice([0] * 9 + [1, 1, 2]),
    "steady": lambda generator: generator.randrange(4),
    "bursty": lambda generator: generator.choice([0] * 12 + [1, 1, 4, 15]),
    "busy": lambda generator: generator.randrange(5, 12),
}


def fill(stack, generator, pace):
    truth, logs = Truth(), defaultdict(str)
    start = datetime.date(2024, 1, 1) + generator.randrange(400) * DAY
    regulars, newcomer_share = generator.choice([(3, 0.05), (12, 0.1), (40, 0.7)])
    for day in days_in(start, start + generator.choice([3, 20, 70, 230]) * DAY):
        today = set()
        for _ in range(pace(generator)):
            known = [visitor for visitor in list(logs)[-regulars:] if visitor not in today]
            is_new = not known or generator.random() < newcomer_share
            today.add(visitor := len(logs) if is_new else generator.choice(known))
            for name, fields in random_visit(generator):
                truth.add(visitor, day, name, fields)
                logs[visitor] += line(name, ts=f"{day}T05:06:07Z", **fields)
    for content in logs.values():
        add_log(stack, content)
    return truth


def check_bounds(truth, found, threshold):
    days = [bounds(period) for period in found["day"]["periods"]]
    cuts = set()
    for unit, history in found.items():
        periods = [bounds(period) for period in history["periods"]]
        assert periods[0][0] == start_of(unit, days[0][0])
        assert periods[-1][1] == end_of(unit, days[-1][1])
        assert all(end + DAY == start for (_, end), (start, _) in zip(periods, periods[1:]))
        for start, end in periods + [bounds(cohort) for cohort in history["cohorts"]]:
            cuts |= {start, end + DAY}
    for start, following in zip(sorted(cuts), sorted(cuts)[1:]):
        assert not 0 < len(truth.among(start, following - DAY)) < threshold

    def has_enough(unit):
        return not any(0 < len(truth.among(start_of(unit, day), end_of(unit, day))) < threshold
                       for day in truth.active)
    for unit in UNITS if has_enough("day") else ["week"] * has_enough("week"):
        assert all(bounds(period) == (start_of(unit, day := bounds(period)[0]), end_of(unit, day))
                   for period in found[unit]["periods"])
    for start, end in days:  # A joined period ends on a Thursday or a Sunday.
        assert start == end or end.weekday() in (3, 6)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("pace", PACES)
def test_no_period_singles_anyone_out_and_they_add_up_to_counts(stack, pace, seed):
    generator = random.Random(f"{pace} {seed}")
    truth = fill(stack, generator, PACES[pace])
    stack.usagelog("reclaim", "--idle", "9999w", "--keep", generator.randrange(20))
    for threshold in (1, 2, 5, 17):
        found = histories(stack, "--min-sessions", threshold)
        for history in found.values():
            truth.check(history)
            parts = [*history["periods"], {"totals": history["undated"]}]
            assert sum(map(totals_in, parts), Counter()) == reading(stack)[0]
            assert bool(history["periods"]) == (history["visitors"] >= threshold)
        if found["day"]["periods"]:
            check_bounds(truth, found, threshold)
        else:
            assert not re.search(r"20\d\d-", json.dumps(found))


def visit(stack, visitors, *dates, name="view_opened"):
    for _ in range(visitors):
        add_log(stack, "".join(line(name, ts=f"{date}T05:06:07Z", view="reports")
                               for date in dates))


def spans(stack, *options):
    return [(period["from"][5:], period["to"][5:], period["visitors"])
            for period in run_json(stack, "history", *options)["periods"]]


def test_quiet_days_are_joined_and_a_month_keeps_its_bounds_where_it_can(stack):
    visit(stack, 5, "2026-03-30", "2026-03-31", "2026-04-01", "2026-04-03")
    visit(stack, 1, "2026-04-04")
    visit(stack, 3, "2026-04-30")
    visit(stack, 3, "2026-05-01")
    visit(stack, 5, "2026-05-05")
    assert spans(stack, "--by", "day", "--until", "2026-04-05") == [
        ("03-30", "03-30", 5), ("03-31", "03-31", 5), ("04-01", "04-01", 5), ("04-02", "04-02", 0),
        ("04-03", "04-05", None)]
    assert spans(stack)[:2] == [("03-30", "04-05", 6), ("04-06", "04-12", 0)]
    assert spans(stack, "--by", "month") == [
        ("03-01", "03-31", 5), ("04-01", "05-03", None), ("05-04", "05-31", None)]


def test_since_and_until_choose_whole_periods_and_cohorts(stack):
    for date in ("2026-03-02", "2026-03-10", "2026-03-18"):
        visit(stack, 5, date, "2026-03-25")
    whole = run_json(stack, "history")
    part = run_json(stack, "history", "--since", "2026-03-15", "--until", " 2026-03-16 ")
    assert part == {**whole, "periods": whole["periods"][1:3], "cohorts": whole["cohorts"][1:]}
    assert spans(stack, "--since", "2026-03-30") == []


@pytest.mark.parametrize("time", ["1999-12-31T23:59:59Z", "2100-01-01T00:00:00Z", "2026-02-29",
                                  "2026-13-01T00:00:00Z", "2026-3-4", "yesterday"])
def test_an_event_with_no_real_date_is_undated(stack, time):
    add_log(stack, opened("graph", ts=time) + opened("npe", ts="2024-02-29"))
    for command in (["status"], ["compact", "--over", 0], ALL):
        stack.usagelog(*command)
        history = run_json(stack, "history", "--by", "day", "--min-sessions", 1)
        assert [period["from"] for period in history["periods"]] == ["2024-02-29"]
        assert history["undated"] == [
            {"event": "view_opened", "fields": {"view": "graph"}, "count": 1}]


def test_the_first_and_last_day_that_can_be_dated(stack):
    visit(stack, 1, "2000-01-01", "2000-01-03", "2099-12-31")
    stack.usagelog(*ALL)
    history = run_json(stack, "history", "--min-sessions", 1,
                       env=Clock(stack, "2099-12-31 12:00").environment)
    assert (history["periods"][0]["from"], history["periods"][-1]["to"]) == ("1999-12-27",
                                                                             "2100-01-03")
    assert history["cohorts"][0]["returned"] == [1] + [0] * 25


def test_a_local_install_has_no_threshold(stack):
    stack.use_local_mode()
    stack.write_log(None, opened("graph", ts="2026-03-02T05:06:07Z") + opened("npe"))
    assert spans(stack, "--by", "day", "--min-sessions", 9) == [
        ("03-02", "03-02", 1), ("03-03", "03-03", 0), ("03-04", "03-04", 1)]


def test_each_table_and_csv(stack):
    visit(stack, 5, "2026-03-02", "2026-03-09")
    visit(stack, 1, "2026-03-03", "undated", name="view_engaged")

    def rows(word):
        return stack.usagelog("history", word, "--format", "CSV").stdout.splitlines()
    first, second = "2026-03-02,2026-03-08", "2026-03-09,2026-03-15"
    assert rows("visitors") == ["from,to,visitors,engaged_visitors,new_visitors,visitor_days",
                                f"{first},6,1,6,6", f"{second},5,0,0,5"]
    assert rows("cohorts") == ["from,to,visitors,week,returned,engaged", f"{first},6,1,5,"]
    assert rows("funnels")[:3] == ["from,to,funnel,step,sessions",
                                   f"{first},list_load_engage,1,5", f"{first},list_load_engage,2,0"]
    assert rows("events")[0] == "from,to," + stack.usagelog(
        "counts", "--format", "csv").stdout.splitlines()[0]
    assert [[cell for cell in row if cell] for row in csv.reader(rows("events")[-2:])] == [
        ["2026-03-09", "2026-03-15", "view_opened", "reports", "5"],
        ["view_engaged", "reports", "1"]]
    for word, row in [("visitors", "2026-03-02 2026-03-08 6 1 6 6"),
                      ("cohorts", "2026-03-02 2026-03-08 6 -"),
                      ("funnels", "2026-03-02 2026-03-08 5 0 0"),
                      ("events", "undated 1 view_engaged view=reports")]:
        table = stack.usagelog("history", word).stdout
        assert row.split() in [text.split() for text in table.splitlines()]
        assert ("lower bound" in table) == (word in ("visitors", "cohorts"))
        assert not re.search(f"[0-9a-f]{{32}}|{RUN_ID}|05:06", table + "".join(rows(word)))


def test_a_field_called_from_does_not_hide_the_date(stack):
    stack.own_schema().write_text(json.dumps({"schema_version": 1, "service": "app", "events": {
        "moved": {"origin": "client", "fields": {"from": {"values": ["a"]}}}}}))
    assert stack.usagelog("history", "events", "--format", "csv").stdout == (
        "from,to,event,field.from,count\n")


def declare(stack, funnels):
    schema = json.loads((SOURCE / "data/events.json").read_text())
    schema["report"]["funnels"] = funnels
    stack.own_schema().write_text(json.dumps(schema))


def step(*views):
    return {"event": "view_opened", "fields": {"view": list(views)}}


def funnels(stack):
    history = run_json(stack, "history", "--min-sessions", 1)
    return history["periods"][0]["funnels"], [note for note in history["notes"] if "unnel" in note]


def test_a_step_takes_a_later_event_and_a_visit_counts_once(stack):
    many = {f"f{number}": [step("graph")] * (2 + number) for number in range(7)}
    many |= {f"g{number}": [step("npe"), *[step("graph", "mlir")] * number] for number in (1, 2, 7)}
    declare(stack, many)
    add_log(stack, opened("graph", "npe", "mlir", "npe", "graph", "graph"))
    add_log(stack, opened("graph") * 20)
    found, notes = funnels(stack)
    assert found["f0"] == [2, 2] and found["f6"] == [2, 2, 2, 1, 1, 1, 1, 1] and not notes
    assert found["g1"] == [1, 1] and found["g7"] == [1, 1, 1, 1, 0, 0, 0, 0]
    stack.usagelog("compact", "--over", 1000)
    found, [note] = funnels(stack)
    assert found["f0"] == [1, 1] and "1 of the sessions have compacted lines" in note


def test_a_funnel_that_is_added_or_edited_is_unknown_where_logs_were_reclaimed(stack):
    declare(stack, {"kept": [step("graph", "mlir"), step("npe")], "edited": [step("npe")] * 2})
    add_log(stack, opened("graph", "npe", "npe"))
    stack.usagelog(*ALL)
    add_log(stack, opened("graph", "npe", "npe"))
    declare(stack, {"renamed": [step("mlir", "graph"), step("npe")],
                    "edited": [step("npe", "mcp")] * 2, "added": [step("graph", "mlir")] * 2})
    found, notes = funnels(stack)
    assert found == {"renamed": [2, 2], "edited": [None, None], "added": [None, None]}
    assert [note.split()[2] for note in notes] == ["edited", "added"]
    assert "added is partial: 1 of" in stack.usagelog("history", "funnels").stdout
    assert "2026-03-02,2026-03-08,added,1,\n" in stack.usagelog(
        "history", "funnels", "--format", "csv", "--min-sessions", 1).stdout


@pytest.mark.parametrize("declared, cause", [
    ([], "expected an object with at most 32"),
    ({"Big": [step("npe")] * 2}, "Big: a name must"),
    ({"f": [step("npe")]}, "f: expected a list of 2 to 8 steps"),
    ({"f": [step("npe")] * 9}, "2 to 8 steps"),
    ({"f": [step("npe"), {"event": "waved"}]}, 'step 2: event: "waved" is not an event'),
    ({"f": [step("npe"), "view_opened"]}, "step 2: expected an object"),
    ({"f": [step("npe"), step("hologram")]}, '"hologram" is not among'),
    ({"f": [step("npe"), step()]}, "view: expected a list"),
    ({"f": [step("npe"), {"event": "view_opened", "fields": {"view": "npe"}}]}, "expected a list"),
    ({"f": [step("npe"), {"event": "view_opened", "fields": {"kind": ["npe"]}}]}, "no field"),
    ({"f": [step("npe"), {"event": "view_opened", "field": {}}]}, 'unknown key "field"'),
    ({"f": [step("npe")] * 2, "g": [step("npe")] * 2}, "g: it has the same steps as f"),
])
def test_a_bad_funnel_gets_one_line(stack, declared, cause):
    declare(stack, declared)
    result = stack.usagelog("history", check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (78, "", 1)
    assert "report: funnels: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize("words, cause", [
    (["--since", "2026-02-30"], "--since: expected a real date"),
    (["--until", "03/04/2026"], "--until: expected a real date"),
    (["--since", "2026-03-02T10:00"], "--since: expected a real date"),
    (["--since", ""], "--since: expected a real date"),
    (["--since", "2026-03-02", "--until", "2026-03-01"], "2026-03-02 is after --until"),
    (["--by", "year"], "--by: expected day|week|month"),
    (["--min-sessions", "0"], "--min-sessions: expected"),
    (["--format", "prometheus"], "--format: expected"),
    (["people"], "expected events|visitors|cohorts|funnels"),
    (["events", "cohorts"], "unexpected argument cohorts"),
    (["events", "--event", "waved"], "--event waved: the schema has no such event"),
    (["visits", "--where", "view"], "expected FIELD=VALUE"),
    (["visits", "--where", "view=hologram"], "the field has no such value"),
    (["events", "--event", "view_opened", "--where", "kind=npe"], "no chosen event has such"),
    (["funnels", "--event", "view_opened"], "narrow only the tables events and visits"),
    (["--since", "7m"], "such as 7d or 4w"),
    (["-xy"], "unknown option -x"),
])
def test_a_bad_question_gets_one_line_and_changes_nothing(stack, words, cause):
    (output := stack.home / "history.csv").write_text("earlier")
    result = stack.usagelog("history", "--output", output, *words, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (64, 1) and cause in result.stderr
    assert list(stack.home.iterdir()) == [output] and output.read_text() == "earlier"


@pytest.mark.parametrize("command", ["history", "snapshot"])
def test_a_failed_read_writes_nothing(stack, command):
    visit(stack, 5, "2026-03-02")
    stack.log_path("0" * 32).mkdir(parents=True)
    before = files(stack)
    assert stack.usagelog(command, "--output", stack.home / "out", check=False).returncode == 74
    assert not list(stack.home.iterdir()) and files(stack) == before
