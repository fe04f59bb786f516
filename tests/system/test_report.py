"""The data in the file that usagelog report writes. tests/browser/ has the page itself."""

import datetime
import itertools
import json
import re

import pytest

from harness import SOURCE, batch, event, new_id

RUN_ID = "3fa9c21e"
WITHHELD = "withheld"


def lines(day, *events):
    return "".join(f"ts=2026-03-{day:02}T09:41:27Z event={name} schema_version=1 run_id={RUN_ID} "
                   f"{fields}\n" for name, _, fields in (event.partition(" ") for event in events))


def opens(*views):
    return [f"view_opened view={view}" for view in views]


def write_logs(stack, count, content):
    return [stack.write_log(new_id(), content) for _ in range(count)]


def make_report(stack, *options, status=0):
    path = stack.directory / "report.html"
    result = stack.usagelog("report", "--output", path, *options, check=False)
    assert result.returncode == status, result.stderr
    return path.read_text()


def data_of(page):
    return json.loads(re.search(r'id="report-data">(.*?)</script>', page)[1])


def report(stack, *options, status=0):
    return data_of(make_report(stack, *options, status=status))


def totals(data):
    return {(event["name"], *total["values"]): total["count"]
            for event in data["events"] for total in event["totals"]}


def reach(data):
    return {row["view"]: row["sessions"] for row in data["sessions"]["reach"] if row["sessions"]}


def steps(data):
    return {(step["from"], step["to"]): step["count"] for step in data["sessions"]["steps"]}


def active_days(data):
    return [group["sessions"] for group in data["sessions"]["active_days"]]


def coverage(data):
    return {name: count for name, count in data["coverage"].items() if count}


def edit_schema(stack, change):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    change(schema)
    path.write_text(json.dumps(schema))


@pytest.fixture
def known(stack):
    """Twelve sessions: two common kinds and one odd one."""
    write_logs(stack, 6, lines(1, *opens("reports"), "report_loaded kind=profiler source=upload",
                               *opens("operations"), "view_engaged view=operations"))
    write_logs(stack, 5, lines(1, *opens("reports", "graph"))
               + lines(9, "report_load_failed kind=npe reason_class=other",
                       *opens("operations", "operations")))
    write_logs(stack, 1, lines(1, *opens("mlir")) + lines(2, *opens("operations"))
               + lines(3, "mcp_tool_called tool=top_ops outcome=refused"))
    return stack


def test_every_figure_of_a_known_root(known):
    data = report(known, "--min-sessions", 1)
    assert totals(data) == {
        ("view_opened", "reports"): 11, ("view_opened", "operations"): 17,
        ("view_opened", "graph"): 5, ("view_opened", "mlir"): 1, ("view_engaged", "operations"): 6,
        ("report_loaded", "profiler", "upload"): 6, ("report_load_failed", "npe", "other"): 5,
        ("mcp_tool_called", "top_ops", "refused"): 1}
    assert data["sessions"]["total"] == 12
    assert reach(data) == {"reports": 11, "operations": 12, "graph": 5, "mlir": 1}
    assert steps(data) == {("reports", "operations"): 6, ("reports", "graph"): 5}
    assert active_days(data) == [6, 5, 1, 0]
    assert coverage(data) == {"live_logs": 12}


def test_active_days_fall_in_four_groups(stack):
    for days in range(1, 9):
        write_logs(stack, days, "".join(lines(day + 1, *opens("npe")) for day in range(days)))
    assert active_days(report(stack, "--min-sessions", 1)) == [1, 2, 3 + 4 + 5, 6 + 7 + 8]


def test_the_odd_session_is_withheld_and_so_is_what_would_reveal_it(known):
    data = report(known)
    assert reach(data) == {"reports": WITHHELD, "operations": 12, "graph": 5, "mlir": WITHHELD}
    assert steps(data) == {("reports", "operations"): 6, ("reports", "graph"): 5}
    assert active_days(data) == [6, WITHHELD, WITHHELD, WITHHELD]


def test_roots_that_differ_only_in_a_rare_path_give_the_same_file(known):
    (odd,) = write_logs(known, 1, lines(1, *opens("mlir", "npe", "tensors", "operations")))
    first = make_report(known)
    odd.write_text(lines(1, *opens("mlir", "tensors", "npe", "operations")))
    assert make_report(known) == first


def test_the_order_of_withheld_steps_does_not_rank_them(stack):
    def withheld_steps(to_npe, to_mlir):
        for path in stack.root.glob("*/events.log"):
            path.unlink()
        write_logs(stack, to_npe, lines(1, *opens("reports", "npe")))
        write_logs(stack, to_mlir, lines(1, *opens("reports", "mlir")))
        write_logs(stack, 1, lines(1, *opens("graph", "npe", "mlir")))
        return [step for step, count in steps(report(stack)).items() if count == WITHHELD]

    assert withheld_steps(5, 9) == withheld_steps(9, 5) == [("reports", "npe"), ("reports", "mlir")]


def test_the_file_holds_no_id_run_id_time_or_path(known):
    page = make_report(known, "--min-sessions", 1)
    for secret in [*known.log_ids(), RUN_ID, "09:41", str(known.directory)]:
        assert secret not in page
    assert (known.directory / "report.html").stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("min_sessions", [1, 5])
def test_reclaiming_changes_only_the_coverage(known, min_sessions):
    before = report(known, "--min-sessions", min_sessions)
    for options, left in [(["--idle", "9999w", "--keep", 7], 7), (["--idle", "0s"], 0)]:
        known.usagelog("reclaim", *options)
        after = report(known, "--min-sessions", min_sessions)
        assert after["coverage"] == {**before["coverage"], "live_logs": left,
                                     "reclaimed_logs": 12 - left}
        assert {**after, "coverage": None} == {**before, "coverage": None}


def test_compacting_costs_only_the_steps_and_the_report_says_so(stack):
    visit = lines(1, *opens("reports", "graph") * 20) + lines(2, *opens("npe") * 20)
    write_logs(stack, 5, visit)
    before = report(stack)
    stack.usagelog("compact", "--over", 1)
    after = report(stack)
    assert steps(before) == {("reports", "graph"): 100, ("graph", "reports"): 95}
    assert after == {**before, "coverage": {**before["coverage"], "compacted_logs": 5},
                     "sessions": {**before["sessions"], "steps": [], "unordered": 5},
                     "history": after["history"]}
    assert "compacted" in after["history"]["notes"]["funnels"][0]
    assert after["history"]["day"]["totals"] == before["history"]["day"]["totals"]

    stack.usagelog("reclaim", "--idle", "0s")
    assert report(stack)["sessions"] == after["sessions"]


def test_the_report_notes_sessions_reclaimed_before_views_were_declared(known):
    edit_schema(known, lambda schema: schema.pop("report"))
    undeclared = report(known)
    assert (undeclared["views"], undeclared["loads"]) == (None, None)
    assert totals(undeclared)["view_opened", "graph"] == 5

    known.usagelog("reclaim", "--idle", "0s")
    known.configure(USAGE_SCHEMA=None)
    write_logs(known, 5, lines(1, *opens("npe")))
    data = report(known)
    assert (data["sessions"]["total"], data["sessions"]["unfollowed"]) == (17, 12)
    assert reach(data) == {"npe": 5}


def test_a_local_report_has_no_threshold_and_no_reach(stack):
    stack.use_local_mode()
    start = ("app_start version=0.108.1 deployment_mode=container launch_mode=wheel os=linux "
             "python_version=3.10")
    stack.write_log(None, lines(1, start) + lines(2, *opens("mlir", "npe")))
    data = report(stack, "--min-sessions", 9)
    assert (data["mode"], data["sessions"]["reach"]) == ("local", None)
    assert steps(data) == {("mlir", "npe"): 1}
    assert active_days(data) == [0, 1, 0, 0]
    assert totals(data)["app_start", "0.108.1", "container", "wheel", "linux", "3.10"] == 1


def test_a_local_install_that_never_recorded_has_an_empty_report(stack):
    stack.use_local_mode()
    data = report(stack)
    assert (data["problem"], totals(data), data["sessions"]["total"]) == (None, {}, 0)
    assert not stack.root.exists()


def test_damaged_and_full_logs_are_in_the_coverage(known):
    known.configure(USAGE_MAX_LOG_BYTES=65536)
    write_logs(known, 1, "garbage\n" * 3 + "x" * (65536 - 24))
    known.log_path(new_id()).mkdir(parents=True)
    data = report(known, status=74)
    assert data["coverage"].items() >= {"malformed_lines": 3, "full_logs": 1,
                                        "unreadable_logs": 1}.items()
    assert totals(data)["view_opened", "operations"] == 17


def test_a_damaged_ledger_gives_no_figures_rather_than_low_ones(known):
    known.usagelog("reclaim", "--keep", 7)
    (known.root / "ledger").write_text("damaged")
    page = make_report(known, status=65)
    data = data_of(page)
    assert "ledger" in data["problem"] and str(known.directory) not in page
    assert (totals(data), data["sessions"], data["coverage"]) == ({}, None, None)


def make_logs_unreadable(stack):
    for log in stack.root.glob("*/events.log"):
        log.unlink()
        log.mkdir()


@pytest.mark.parametrize("damage, status, cause", [
    (lambda stack: (stack.root / "ledger").write_text("damaged"), 65, "ledger"),
    (lambda stack: stack.root.rename(stack.directory / "unmounted"), 66, "missing"),
    (make_logs_unreadable, 74, "could not be read"),
])
def test_an_earlier_report_keeps_its_figures_and_says_why(known, damage, status, cause):
    edit_schema(known, lambda schema: schema["events"]["app_start"].update(description="</script>"))
    good = report(known)
    damage(known)
    page = make_report(known, status=status)
    assert cause in data_of(page)["stale"] and {**data_of(page), "stale": None} == good
    assert make_report(known, status=status) == page


@pytest.mark.parametrize("earlier", [
    lambda page: "",
    lambda page: page[:page.index('"events"')],
    lambda page: page.replace('"problem":null', '"problem":"an earlier one"'),
    lambda page: page.replace('"min_sessions":5', '"min_sessions":4'),
], ids=["empty", "cut short", "without figures", "with a lower threshold"])
def test_any_other_earlier_file_is_replaced(known, earlier):
    (known.directory / "report.html").write_text(earlier(make_report(known)))
    (known.root / "ledger").write_text("damaged")
    data = report(known, status=65)
    assert "ledger" in data["problem"] and (data["stale"], data["sessions"]) == (None, None)


def test_logs_that_are_all_unreadable_give_no_figures_rather_than_zeros(known):
    make_logs_unreadable(known)
    assert "could not be read" in report(known, status=74)["problem"]


def test_a_hosted_root_that_is_missing_is_not_taken_for_an_empty_one(stack):
    stack.root.rmdir()
    assert "missing" in report(stack, status=66)["problem"]


def test_a_total_past_63_bits_does_not_turn_negative(stack):
    write_logs(stack, 1, lines(1, *opens("npe")).replace(f"run_id={RUN_ID}", f"count={2 ** 63}"))
    assert totals(report(stack)) == {("view_opened", "npe"): 2 ** 63}


@pytest.mark.parametrize("options, complaint", [
    ([], "--output"),
    (["--output", "r.html", "--min-sessions", "0"], "--min-sessions"),
    (["--output", "r.html", "--min-sessions", "five"], "--min-sessions"),
    (["--output", "r.html", "--marks", "/dev/null", "--no-history"], "--no-history"),
])
def test_bad_options_write_nothing(stack, options, complaint):
    result = stack.usagelog("report", *options, check=False)
    assert (result.returncode, result.stdout) == (64, "")
    assert complaint in result.stderr and not (stack.directory / "r.html").exists()


def test_the_synthetic_root_is_repeatable_valid_and_gives_a_small_file(stack):
    def generate(root):
        events = stack.run(SOURCE / "scripts/synthetic-root", root, "--logs", 30,
                           "--log-bytes", 65536).stdout
        return int(events), {path.parent.name: path.read_bytes() for path in root.glob("*/*")}

    events, logs = generate(stack.root)
    assert generate(stack.directory / "again") == (events, logs)
    assert all(65536 - 200 < len(log) <= 65536 for log in logs.values())
    page = make_report(stack)
    assert sum(totals(data_of(page)).values()) == events
    assert len(page.encode()) < 300 * 1024
    refusal = stack.run(SOURCE / "scripts/synthetic-root", stack.root, check=False)
    assert refusal.returncode == 1 and "not empty" in refusal.stderr


def dates_in(page):
    return set(re.findall(r"20\d\d-\d\d-\d\d", page))


def test_the_only_dates_are_the_bounds_of_periods_and_the_marks(known):
    (known.directory / "marks").write_text("2026-03-04 Release\n")
    periods = [period for by in ["day", "week", "month"] for period in json.loads(
        known.usagelog("history", "--by", by, "--format", "json").stdout)["periods"]]
    bounds = {period[end] for period in periods for end in ["from", "to"]}
    assert "2026-03-03" not in bounds  # Only the odd session was active then.
    page = make_report(known, "--marks", known.directory / "marks")
    assert dates_in(page) == bounds | {"2026-03-04"}


@pytest.mark.parametrize("options, setting", [(["--no-history"], None), ([], "false")])
def test_a_report_without_history_has_no_date_even_from_an_earlier_one(known, options, setting):
    dated = make_report(known)
    known.configure(USAGE_HISTORY=setting)
    page = make_report(known, *options)
    assert not dates_in(page)
    assert data_of(page) == {**data_of(dated), "history": None}

    (known.directory / "report.html").write_text(dated)
    (known.root / "ledger").write_text("damaged")
    assert not dates_in(make_report(known, *options, status=65))


@pytest.mark.parametrize("days_ahead, unfinished", [(-40, 0), (1, 1)])
def test_a_period_that_has_not_ended_is_flagged(stack, days_ahead, unfinished):
    day = datetime.datetime.now(datetime.timezone.utc).date() + datetime.timedelta(days_ahead)
    write_logs(stack, 5, lines(1, *opens("npe")).replace("2026-03-01", str(day)))
    history = report(stack)["history"]
    assert [history[by]["unfinished"] for by in ["day", "week", "month"]] == [unfinished] * 3
    assert history["has_stopped"] == (days_ahead < -7)


def test_those_who_came_back_do_not_uncover_a_rare_return_group(stack):
    for sessions, days in ((6, 1), (20, 2), (1, 4)):
        write_logs(stack, sessions, "".join(lines(day + 1, *opens("npe")) for day in range(days)))
    data = report(stack)
    assert data["history"]["returned_visitors"] == 21
    assert active_days(data) == [WITHHELD] * 4


@pytest.mark.parametrize("do, do_not, shown", [(5, 5, 5), (4, 9, WITHHELD), (9, 4, WITHHELD)])
def test_returning_and_engaging_are_withheld_as_reach_is(stack, do, do_not, shown):
    write_logs(stack, do, lines(1, *opens("npe")) + lines(2, "view_engaged view=npe"))
    write_logs(stack, do_not, lines(1, *opens("npe")))
    data = report(stack)
    assert data["history"]["returned_visitors"] == shown
    assert {"view": "npe", "sessions": do + do_not, "engaged": shown} in data["sessions"]["reach"]


def test_engaged_reach_does_not_give_away_the_few_who_only_opened(stack):
    write_logs(stack, 6, lines(1, *opens("npe"), "view_engaged view=npe"))
    write_logs(stack, 1, lines(1, *opens("npe")))
    write_logs(stack, 9, lines(1, *opens("graph")))
    assert {"view": "npe", "sessions": 7, "engaged": WITHHELD} in report(stack)["sessions"]["reach"]


def test_marks_are_read_from_an_ordinary_file_and_put_in_order(known):
    marks = known.directory / "marks"
    marks.write_bytes("\ufeff# Releases\r\n 2026-03-09\tb  é \r\n\r\n2026-03-02 </script>\n"
                      "2026-03-09 a".encode())
    assert report(known, "--marks", marks)["marks"] == [
        {"date": "2026-03-02", "label": "</script>"}, {"date": "2026-03-09", "label": "b  é"},
        {"date": "2026-03-09", "label": "a"}]


@pytest.mark.parametrize("name, content, labels, warning", [
    ("CHANGELOG.MD", "# Changes\n## [1.2.0] - 2026-03-02\n- A fix\n", ["1.2.0"], ""),
    ("changes.txt", "## [1.2.0] - 2026-03-02\n", [], "has no mark"),
    ("marks", "2025-03-02 a\n2026-03-02 b\n", ["a", "b"], "the mark 2025-03-02 a is outside"),
    ("marks", "2025-03-02 a\n2062-03-02 b\n", ["a", "b"], "2 marks are outside all the periods"),
])
def test_marks_that_cannot_be_drawn_get_a_warning(known, name, content, labels, warning):
    marks, output = known.directory / name, known.directory / "report.html"
    marks.write_text(content)
    printed = known.usagelog("report", "--output", output, "--marks", marks).stderr
    assert warning in printed and bool(warning) == bool(printed)
    assert [mark["label"] for mark in data_of(output.read_text())["marks"]] == labels


@pytest.mark.parametrize("content, status, complaint", [
    (None, 66, "No such file"),
    (b"2026-03-02 a\n2026-02-30 b\n", 65, "line 2: expected a date and a label"),
    (b"2026-03-02", 65, "line 1: expected a date and a label"),
    (b"2026-03-022 a", 65, "line 1: expected a date and a label"),
    (b"2026-03-02 \xff", 65, "UTF-8"),
    (b"2026-03-02 a\0b", 65, "UTF-8"),
    (b"2026-03-02 " + b"a" * 201, 65, "longer than 200 bytes"),
    (b"2026-03-02 a\n" * 30000, 65, "larger than 256 KiB"),
], ids=range(8))
def test_bad_marks_are_named_and_leave_the_earlier_report(known, content, status, complaint):
    earlier = make_report(known)
    marks, output = known.directory / "marks", known.directory / "report.html"
    if content:
        marks.write_bytes(content)
    result = known.usagelog("report", "--output", output, "--marks", marks, check=False)
    assert result.returncode == status and complaint in result.stderr
    assert output.read_text() == earlier


def test_a_busy_year_with_every_combination_on_every_day_is_under_1_5_mib(stack):
    events = json.loads((SOURCE / "data/events.json").read_text())["events"]
    summaries = [" ".join([f"event={name} schema_version=1", *pairs, "count=150\n"])
                 for name, event in events.items() if not event.get("local_only")
                 for pairs in itertools.product(*([f"{field}={value}" for value in rule["values"]]
                                                  for field, rule in event["fields"].items()))]
    days = [datetime.date(2025, 1, 1) + datetime.timedelta(day) for day in range(365)]
    for day in days:
        write_logs(stack, 1, "".join(f"ts={day}T09:41:27Z {line}" for line in summaries))
    page = make_report(stack, "--min-sessions", 1)
    assert [len(row) for row in data_of(page)["history"]["day"]["totals"]] == [191] * 365
    assert len(page.encode()) < 1.5 * 2**20


def test_posts_without_a_cookie_pass_the_threshold_as_the_manual_warns(stack):
    stack.start()
    for _ in range(1 + 4):
        assert reach(report(stack)) in ({}, {"npe": WITHHELD})
        assert stack.visitor().post(batch(event("view_opened", view="npe"))).verdict[0] == 204
    assert reach(report(stack)) == {"npe": 5}
    assert "four posts without a cookie" in (SOURCE / "docs/report.md").read_text()
