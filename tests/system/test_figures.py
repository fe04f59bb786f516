"""Visits, and figures that neither reclaim nor an edit of the schema changes."""

import csv
import datetime
import fcntl
import json
import re
import resource
import shutil

import pytest

from harness import KEY, SOURCE, USAGELOG, batch, event, new_id, wait_until
from harness.clock import Clock
from harness.own_cookie import sign_own_cookie
from harness.roots import add_log, files, line, opened, run_json, totals_in
from harness.site import Site
from harness.volume import Volume

ALL = ("reclaim", "--idle", "0s")
FAILED = {"name": "report_load_failed", "kind": "npe", "reason_class": "other"}
LOADED = {"name": "report_loaded", "kind": "npe", "source": "demo"}


def at(time, name="view_opened", day="2026-03-04", **fields):
    return line(name, ts=f"{day}T{time}Z", **(fields or {"view": "graph"}))


def seconds(moment):
    return int(datetime.datetime.fromisoformat(f"{moment}+00:00").timestamp())


def one(name, **fields):
    return batch(event(name, **fields))


def history(stack, *options, **run_options):
    return run_json(stack, "history", "--by", "day", "--min-sessions", 1, *options, **run_options)


def day(stack):
    [period] = history(stack)["periods"]
    return period


def visits_by_total(period):
    return {tuple(total["fields"].values()): total["visits"] for total in period["totals"]}


def use_schema(stack, change=lambda schema: None):
    schema = json.loads((SOURCE / "data/events.json").read_text())
    change(schema)
    stack.own_schema().write_text(json.dumps(schema))


def merge_tensors(schema):
    for name in ("view_opened", "view_engaged"):
        view = schema["events"][name]["fields"]["view"]
        view["values"].remove("tensors")
        view["renamed"] = {"tensors": "graph"}


def declare(schema, *views):
    for view in views:
        schema["report"]["funnels"][view] = [
            {"event": "view_opened", "fields": {"view": [view]}}, {"event": "view_opened"}]


@pytest.mark.parametrize("times, visits", [
    (["10:00:00", "10:30:00", "11:00:00"], 1), (["10:00:00", "10:30:01"], 2),
    (["10:00:00", "08:00:00", "10:20:00"], 1), (["23:59:59", "23:59:60"], 1)])
def test_a_visit_ends_after_a_gap_of_over_30_minutes(stack, times, visits):
    add_log(stack, "".join(map(at, times)))
    assert day(stack)["visits"] == visits


def test_funnels_end_with_the_visit_and_visits_at_midnight(stack):
    add_log(stack, at("09:00:00", **FAILED) + at("09:01:00", **LOADED) + at("09:02:00", **FAILED)
            + at("09:03:00", **LOADED) + at("12:00:00", **FAILED) + at("13:00:00", **LOADED)
            + at("23:59:00", **FAILED) + at("00:01:00", day="2026-03-05", **LOADED))
    first, second = history(stack)["periods"]
    assert (first["visits"], first["funnels"]["failed_then_loaded"]) == (4, [3, 1])
    assert first["event_visits"] == {"report_loaded": 2, "report_load_failed": 3}
    assert (second["visits"], second["funnels"]["failed_then_loaded"]) == (1, [0, 0])


def test_the_table_of_visits_and_how_it_is_narrowed(stack):
    add_log(stack, opened("graph", "graph", "npe") + line("npe_playback_started"))
    add_log(stack, opened("npe") + at("05:06:07", **LOADED))

    def rows(word, *options):
        text = stack.usagelog("history", word, "--min-sessions", 1, "--format", "csv", *options)
        head, *body = csv.reader(text.stdout.splitlines())
        assert head[:3] + head[-1:] == ["from", "to", "event", word.replace("events", "count")]
        return {" ".join(filter(None, row[2:-1])): int(row[-1]) for row in body}, len(body)
    assert rows("visits") == ({
        "": 2, "report_loaded": 1, "report_loaded npe demo": 1, "view_opened": 2,
        "view_opened graph": 1, "view_opened npe": 2, "npe_playback_started": 1}, 7)
    assert rows("visits", "--event", "report_loaded", "--event", "npe_playback_started")[0] == {
        "report_loaded": 1, "report_loaded npe demo": 1, "npe_playback_started": 1}
    assert rows("events", "--where", "view=graph", "--where", " view = npe")[0] == {
        "view_opened graph": 2, "view_opened npe": 2}
    assert rows("visits", "--where", "kind=npe", "--where", "source=upload")[0] == {}
    [period] = history(stack, "--where", "view=npe")["periods"]
    assert (visits_by_total(period), period["visits"]) == ({("npe",): 2}, 2)
    table = stack.usagelog("history", "visits", "--min-sessions", 1).stdout
    assert re.search(r"2026-03-08 +2  \(all\)\n", table)
    assert re.search(r"1  view_opened +view=graph\n", table)


def test_since_takes_days_and_weeks_ago(stack):
    add_log(stack, "".join(at("10:00:00", day=f"2026-03-{number:02}") for number in range(1, 31)))
    clock = Clock(stack, "2026-03-30 12:00")
    for ago, first in (("7d", "2026-03-23"), ("4W", "2026-03-02"), ("99999w", "2026-03-01")):
        assert history(stack, "--since", ago, env=clock.environment)["periods"][0]["from"] == first


# Reclaim


@pytest.mark.parametrize("rule", [["--keep", 5], ["--max-age", "1s"], ["--over", 1]])
def test_reclaim_waits_for_a_visit_to_end(stack, rule):
    site = Site(stack)
    for visitor in range(5, 10):
        site.post(visitor)
        site.post(visitor, one("view_opened", view="npe"))
    site.clock.set("2026-03-02 12:00")
    for visitor in range(5):
        site.post(visitor, one(**FAILED))
    site.clock.set("2026-03-02 12:30")
    site.usagelog("reclaim", *rule)
    assert len(stack.log_ids()) == 5
    for visitor in range(5):
        site.post(visitor, one(**LOADED))
    assert (day(stack)["funnels"]["failed_then_loaded"], day(stack)["cut_visits"]) == ([5, 5], 0)


@pytest.mark.parametrize("take", [
    lambda site: site.usagelog("reclaim", "--keep", 0),
    lambda site: site.usagelog("reclaim", "--idle", "1m"),
    lambda site: site.usagelog("forget", site.parts("a")[1]),
    lambda site: site.connection.request(b"", DOCUMENT_URI="/api/event-log/me/erase",
                                         HTTP_COOKIE=f"usage_log={site.cookies['a']['usage_log']}"),
], ids=["keep", "idle", "forget", "erase"])
@pytest.mark.parametrize("time, cuts", [("09:30:00", 1), ("09:30:01", 0)])
def test_a_visit_that_is_cut_short_is_counted(stack, take, time, cuts):
    site = Site(stack)
    site.post("a")
    site.clock.set(f"2026-03-02 {time}")
    take(site)
    assert stack.log_ids() == []
    for _ in range(2):
        assert day(stack)["cut_visits"] == cuts
        assert any("USAGE_MAX_LOGS" in note for note in history(stack)["notes"]) == bool(cuts)
        stack.usagelog("reclaim")


def test_a_log_that_never_pauses_waits_until_midnight(stack):
    stack.configure(USAGE_MAX_LOG_BYTES=2000)
    clock, path = Clock(stack, "2026-03-04 23:59"), stack.write_log(new_id(), at("23:50:00") * 9)
    late = stack.write_log(new_id(), at("20:00:00") * 9)
    late.write_text(late.read_text() + at("23:58:00"))

    def reclaim():
        return run_json(stack, "reclaim", "--idle", "9999w", "--over", "auto",
                        env=clock.environment)["too_large_logs"]
    assert reclaim() == 0
    path.write_text(path.read_text() + at("00:10:00", day="2026-03-05"))
    late.write_text(late.read_text() + at("00:35:00", day="2026-03-05"))
    clock.set("2026-03-05 00:36")
    assert reclaim() == 1 and late.exists()
    assert [period["cut_visits"] for period in history(stack)["periods"]] == [0, 1]


# The schema


def lack_loads(schema):
    del schema["events"]["report_loaded"]
    schema["report"] = {"views": schema["report"]["views"]}


@pytest.mark.parametrize("mistake", [
    lack_loads, merge_tensors,
    lambda schema: schema["events"]["report_loaded"]["fields"].update(size={"values": ["large"]}),
    lambda schema: schema["events"]["view_opened"]["fields"]["view"]["values"].remove("npe")
    or schema["events"]["view_engaged"]["fields"]["view"]["values"].remove("npe"),
])
def test_a_reclaim_under_a_wrong_schema_changes_nothing(stack, mistake):
    def figures():
        stack.usagelog("report", "--output", "report.html", "--min-sessions", 1)
        page = (stack.directory / "report.html").read_text()
        return history(stack), json.loads(re.search(r'"report-data">(.*?)</script>', page)[1])[
            "sessions"]
    add_log(stack, opened("mlir"))
    stack.usagelog(*ALL)
    for _ in range(10):
        add_log(stack, at("09:00:00", **LOADED))
        add_log(stack, at("05:06:07", **FAILED) + opened("reports", "npe", "tensors", "graph")
                + at("05:06:08", **LOADED) + line("view_engaged", view="tensors"))
    expected = figures()
    use_schema(stack, mistake)
    stack.usagelog(*ALL)
    use_schema(stack)
    assert figures() == expected and expected[0]["visitors"] == 21


@pytest.mark.parametrize("is_merged_first, visits, funnel", [(True, 10, [10, 10]),
                                                             (False, None, [None, None])])
def test_the_visits_of_merged_values_are_exact_or_unknown(stack, is_merged_first, visits, funnel):
    for _ in range(10):
        add_log(stack, opened("graph", "tensors", "npe"))

    def merge():
        use_schema(stack, lambda schema: (merge_tensors(schema), declare(schema, "graph")))
    merge()
    assert visits_by_total(day(stack)) == {("graph",): 10, ("npe",): 10}
    if not is_merged_first:
        use_schema(stack, lambda schema: declare(schema, "graph", "tensors"))
    stack.usagelog(*ALL)
    merge()
    period = day(stack)
    assert (totals_in(period)["view_opened", "graph"], period["funnels"]["graph"]) == (20, funnel)
    assert visits_by_total(period) == {("graph",): visits, ("npe",): 10}
    assert period["event_visits"] == {"view_opened": 10}


def test_compacting_rewrites_no_name(stack):
    add_log(stack, opened("graph", "tensors") * 6)
    use_schema(stack, merge_tensors)
    assert run_json(stack, "compact", "--over", 0)["compacted_logs"] == 1
    use_schema(stack)
    period = day(stack)
    assert totals_in(period) == {("view_opened", "graph"): 6, ("view_opened", "tensors"): 6}
    assert [period[key] for key in ("visits", "event_visits", "cut_visits")] == [None] * 3
    assert set(visits_by_total(period).values()) == {None}


def test_engaged_figures_are_unknown_where_logs_were_reclaimed_without_the_views(stack):
    add_log(stack, opened("graph") + at("10:00:00", "view_engaged", "2026-03-11"))
    use_schema(stack, lambda schema: schema["report"].pop("views"))
    assert history(stack)["periods"][0]["engaged_visitors"] is None
    stack.usagelog(*ALL)
    use_schema(stack)
    found = history(stack, "--by", "week")
    assert [week["engaged_visitors"] for week in found["periods"]] == [0, None]
    assert (found["cohorts"][0]["returned"], found["cohorts"][0]["engaged"]) == ([1], [None])
    assert any("report.views" in note for note in found["notes"])


def use_ledger_of_an_edited_schema(stack):
    """Installs a ledger that release 0.2.0 (commit 0645c65) wrote. It reclaimed ten logs of 4 March
    under a schema with no `report`. Then it reclaimed ten of 11 March under a schema with the views
    and the funnels of declare(). Each visitor opened graph, tensors and npe, and engaged."""
    shutil.copy(SOURCE / "tests/system/fixtures/ledger-2-edited", stack.root / "ledger")


def test_format_2_has_no_engaged_visitors_for_the_days_that_it_did_not_follow(stack):
    use_ledger_of_an_edited_schema(stack)
    weeks = history(stack, "--by", "week")["periods"]
    assert [week["engaged_visitors"] for week in weeks] == [None, 10]


def test_two_funnels_of_format_2_that_are_one_today_are_unknown(stack):
    use_ledger_of_an_edited_schema(stack)
    use_schema(stack, lambda schema: declare(schema, "graph", "tensors"))
    assert history(stack)["periods"][-1]["funnels"]["graph"] == [10, 10]
    use_schema(stack, lambda schema: (merge_tensors(schema), declare(schema, "graph")))
    assert history(stack)["periods"][-1]["funnels"]["graph"] == [None, None]


# Dates


def test_a_line_from_the_future_is_undated_until_its_day_comes(stack):
    add_log(stack, opened("graph") + opened("npe", ts="2036-03-04T05:06:07Z"))
    for _ in range(2):
        found = history(stack)
        assert [period["visitors"] for period in found["periods"]] == [1]
        assert (found["undated"][0]["fields"], found["returned_visitors"]) == ({"view": "npe"}, 0)
        assert any("future" in note for note in found["notes"])
        assert "future_dates" in str(run_json(stack, "status")["problems"])
        stack.usagelog(*ALL)
    assert history(stack, env=Clock(stack, "2036-03-03 00:00").environment)["undated"] == []


@pytest.mark.parametrize("is_first", [False, True])
def test_a_cookies_future_day_does_not_stop_its_visitor_from_counting(stack, is_first):
    site = Site(stack)
    moments = ["2026-03-02 09:00"] * (not is_first) + [
        "2036-03-02 09:00", "2026-03-03 09:00", "2026-03-03 18:00", "2026-03-04 09:00"]
    for moment in moments:
        site.clock.set(moment)
        cookie = site.cookies.get("a", {}).get("usage_log")
        if cookie:  # Signed now, so that only its days are from the future.
            _, log_id, _, _, *days, _ = cookie.split(".")
            site.cookies["a"] = {
                "usage_log": sign_own_cookie(KEY, log_id, seconds(moment), days=days)}
        site.post("a")
        site.usagelog(*ALL)
    found = history(stack)
    assert [period["visitors"] for period in found["periods"]] == [1] * (3 - is_first)
    assert (found["visitors"], found["periods"][0]["new_visitors"]) == (1, 1)


def test_history_withholds_what_the_report_does(stack):
    for number in range(40):
        add_log(stack, opened("graph") + at("10:00:00", day="2026-03-05") * (number == 0))
    assert run_json(stack, "history")["returned_visitors"] is None
    assert re.search("Came back: +-\n", stack.usagelog("history").stdout)


def test_those_who_came_back_are_shown_whether_or_not_their_logs_were_split(stack):
    """Six visitors come on one day, twenty on two days, and one on three. Only the group of six
    could be withheld to hide that one. Even so, the number who came back (21) must be shown, both
    before and after a reclaim."""
    site = Site(stack)
    for date, visitors in (("02", 27), ("03", 21), ("04", 1)):
        site.clock.set(f"2026-03-{date} 09:00")
        for visitor in range(visitors):
            site.post(visitor)
    for _ in range(2):
        assert run_json(stack, "history")["returned_visitors"] == 21
        site.usagelog(*ALL)
        site.post(0)


# Refused batches


def test_the_figures_say_how_many_batches_were_refused(stack):
    site = Site(stack, USAGE_MAX_LOG_BYTES=300, USAGE_SKIP_UNKNOWN="true")
    unknown, known = event("view_opened", view="hologram"), event("view_opened", view="npe")
    outcomes = [site.post("a", body).outcome for body in (
        batch(known, unknown), batch(unknown), batch(*[known] * 9), b"junk", batch(known))]
    assert outcomes == ["written", "invalid", "log_full", "invalid", "written"]
    site.clock.set("2026-03-03 09:00")
    site.post("b")
    site.post("a", batch(*[known] * 9))
    stack.pool.stop()
    other = stack.add_pool("other")
    other.start(env=site.clock.environment)
    stack.fastcgi(other).request(batch(unknown))
    other.stop()
    for _ in range(2):
        found = history(stack)
        assert [period["refused_batches"] for period in found["periods"]] == [3, 2]
        assert any("refused 5 of the batches" in note for note in found["notes"])
        stack.usagelog("reclaim", "--idle", "9999w")
        assert "2026" not in (stack.root / ".refused").read_text()


@pytest.mark.slow
def test_refusals_reach_the_root_within_a_minute_of_there_being_room(stack):
    volume = Volume(stack)
    add_log(stack, opened("graph", ts=f"{datetime.datetime.utcnow():%Y-%m-%dT%H:%M:%SZ}"))
    stack.redis.start()
    stack.pool.start(wrapper=volume.enter)
    volume.fill()
    assert stack.request().outcome == "unavailable"
    volume.free()
    wait_until(lambda: "refused 1 of" in stack.usagelog("history", wrapper=volume.enter).stdout,
               timeout=60, interval=1)


def test_a_flood_is_not_counted_and_without_history_nothing_is(stack):
    stack.start_pool(USAGE_MAX_BATCHES_PER_MINUTE=1)
    log_id = new_id()
    assert [stack.request(log_id=log_id).outcome for _ in range(2)] == ["written", "rate_limited"]
    stack.configure(USAGE_HISTORY="false")
    assert stack.pool.reload()
    assert stack.request(one("view_opened", view="hologram")).outcome == "invalid"
    stack.pool.stop()
    assert ".refused" not in files(stack)


@pytest.mark.slow
def test_refusals_that_a_killed_reclaim_had_taken_are_kept_while_a_pool_holds_their_file(stack):
    add_log(stack, opened("graph", ts="2026-03-02T10:00:00Z"))
    (stack.root / ".refused").write_text("2026-03-02 00000001 00000000017\n"
                                         "2026-03-02 00000000 00000000003\n")
    with open(stack.root / ".refused") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        stack.usagelog("reclaim", "--idle", "0s")
    assert stack.log_ids() == []
    period, = run_json(stack, "history", "--min-sessions", 1)["periods"]
    assert period["refused_batches"] == 20


def test_reclaim_says_when_it_erases_the_days_of_refused_batches(stack):
    (stack.root / ".refused").write_text("2026-03-02 00000000 00000000017\n")
    stack.configure(USAGE_HISTORY="false")
    assert "every date has been erased" in stack.usagelog("reclaim").stderr
    assert "2026-" not in str(files(stack)) and stack.usagelog("reclaim").stderr == ""


# Snapshots


def test_a_snapshot_is_read_in_little_memory_and_other_files_are_refused_at_once(stack):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    limit = {} if "sanitizers" in str(USAGELOG) else {"preexec_fn": limit_memory}
    snapshot = (SOURCE / "tests/system/fixtures/snapshot-3").read_text()
    found = run_json(stack, "history", "--min-sessions", 1, "--add", "/dev/stdin", input=snapshot,
                     **limit)
    assert [(week["visitors"], week["visits"]) for week in found["periods"]] == [(2, 2), (3, None)]
    with (stack.directory / "huge").open("wb") as huge:
        huge.truncate(2 << 30)
    for path in ("huge", "/dev/zero"):
        result = stack.usagelog("counts", "--add", path, check=False, **limit)
        assert result.returncode == 65 and "does not start with its format" in result.stderr
