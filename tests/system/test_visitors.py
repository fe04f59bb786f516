"""A visitor still counts once after their log is reclaimed, because their dates are kept in the
cookie and in the .visitor file beside each new log. These tests use a real pool."""

import json
import re
import shutil

import pytest

from harness import KEY, SOURCE, batch, event, new_id
from harness.own_cookie import sign_own_cookie
from harness.roots import files, line, opened, run_json, totals_in
from harness.site import Site
from harness.verdicts import WRITTEN

ENGAGED = batch(event("view_engaged", view="graph"))
ALL = ("reclaim", "--idle", "0s")
MONDAY = 20514  # 2026-03-02, as the cookie spells it.


def test_only_a_written_batch_moves_the_days_on(stack):
    site = Site(stack, USAGE_MAX_LOG_BYTES=400)
    site.post("a")
    assert site.days("a") == [MONDAY, MONDAY, 0] and not site.post("a").cookies
    site.clock.set("2026-03-03 08:00")
    assert not site.post("a", batch(event("view_engaged", view="hologram"))).cookies
    site.post("a", ENGAGED)
    assert site.days("a") == [MONDAY, MONDAY + 1, MONDAY + 1]
    site.clock.set("2026-03-05 08:00")
    assert site.post("a", batch(*[event("view_opened", view="npe")] * 3)).status == 507
    assert site.days("a") == [MONDAY, MONDAY + 1, MONDAY + 1]
    site.post("a")
    assert site.days("a") == [MONDAY, MONDAY + 3, MONDAY + 1]


@pytest.mark.parametrize("note, first", [(None, MONDAY), (f"{MONDAY - 9}.{MONDAY - 8}.0\n",
                                                          MONDAY - 9)])
def test_a_cookie_without_days_takes_them_from_its_log(stack, note, first):
    site, log_id = Site(stack, "2026-03-09 09:00"), new_id()
    path = stack.write_log(
        log_id, opened("hologram", ts="2026-01-01T00:00:00Z")
        + "count=3 event=view_engaged schema_version=1 ts=2026-03-04T10:00:00Z view=npe\n"
        + opened("graph", ts="2026-03-02T10:00:00Z")
        + line("view_engaged", ts="2026-03-06T10:00:00Z", view="hologram"))
    if note:
        (path.parent / ".visitor").write_text(note)
    for _ in range(4):  # A client that does not keep the new cookie gets the same each time.
        site.cookies["a"] = {"usage_log": sign_own_cookie(KEY, log_id, (MONDAY + 7) * 86400)}
        site.post("a")
        assert site.days("a") == [first, MONDAY + 7, MONDAY + 2]


def test_between_two_logs_the_root_holds_nothing_about_a_visitor(stack):
    site = Site(stack)
    site.post("a", ENGAGED)
    assert set(path.name for path in site.log_path("a").parent.iterdir()) == {"events.log"}
    site.usagelog(*ALL)
    assert site.parts("a")[1] not in str(files(stack))
    site.clock.set("2026-03-04 08:00")
    site.post("a", ENGAGED)
    note = site.log_path("a").with_name(".visitor")
    assert note.read_text() == f"{MONDAY}.{MONDAY}.{MONDAY}\n"
    assert note.stat().st_mode & 0o777 == 0o600
    [week] = site.history()["periods"]
    assert (week["visitors"], week["engaged_visitors"], week["visitor_days"]) == (1, 1, 2)
    assert "usage_collector_sessions_total 2\n" in (
        text := stack.usagelog("counts", "--format", "prometheus").stdout)
    assert "usage_collector_visitors_total 1\n" in text


@pytest.mark.parametrize("remove", [
    lambda stack, log: shutil.rmtree(log.parent),
    lambda stack, log: log.unlink(),
    lambda stack, log: stack.run(SOURCE / "scripts/example-retention", stack.root, 0, stack.home),
], ids=["rm -r", "rm", "example-retention"])
def test_a_log_with_a_note_can_be_removed_by_hand(stack, remove):
    site = Site(stack)
    for visitor in "abc":
        site.post(visitor)
    site.usagelog(*ALL)
    for visitor in "ab":
        site.post(visitor)
    for visitor in "ab":
        remove(stack, site.log_path(visitor))
    assert site.post("a").verdict == WRITTEN
    site.usagelog("reclaim")
    assert [path.name for path in stack.root.iterdir() if path.is_dir()] == [site.parts("a")[1]]
    assert site.history()["visitors"] == 3


def test_without_history_no_date_is_kept_and_earlier_ones_go(stack):
    site = Site(stack)
    site.post("a")
    site.usagelog(*ALL)
    stack.configure(USAGE_HISTORY="false")
    assert stack.pool.reload()
    stack.usagelog("reclaim")
    assert not re.search(rb"20\d\d-", (stack.root / "ledger").read_bytes())
    site.post("a")
    assert site.days("a") == [] and not site.log_path("a").with_name(".visitor").exists()
    before = site.history()
    site.usagelog(*ALL)
    assert site.history() == before and not re.search(r"20\d\d-", str(files(stack)))
    assert before["periods"] == [] and before["undated"][0]["count"] == 2
    assert "USAGE_HISTORY is false" in before["notes"][0]


def test_with_flasks_cookie_each_log_is_a_visitor_and_the_outputs_say_so(stack):
    site = Site(stack, USAGE_COOKIE="flask")
    for _ in range(2):
        site.post("a")
        site.usagelog(*ALL)
    assert list(site.cookies["a"]) == ["session"] and site.history()["visitors"] == 2
    for name in ("table", "csv", "json"):
        result = stack.usagelog("history", "--format", name)
        assert "Each log is a visitor for 2 of" in result.stdout + result.stderr


def test_what_the_first_release_stored_opens_whole(stack):
    """Release 0.1.0 (commit b312050) wrote the fixture, which must never change."""
    stored = json.loads((SOURCE / "tests/system/fixtures/first-release.json").read_text())
    for name, content in stored["root"].items():
        (stack.root / name).parent.mkdir(exist_ok=True)
        (stack.root / name).write_text(content)
    stack.own_schema().write_text(stored["schema"])

    def assert_same_counts(*formats):
        for name in formats:
            assert stack.usagelog("counts", "--format", name).stdout == stored["counts"][name]
    assert_same_counts("table", "json", "csv")
    assert set(stored["counts"]["prometheus"].splitlines()) < set(
        stack.usagelog("counts", "--format", "prometheus").stdout.splitlines())
    site = Site(stack, "2026-03-05 09:00", SECRET_KEY=stored["key"])
    site.usagelog("reclaim", "--idle", "30d")
    assert (stack.root / "ledger").read_text().startswith("usagelog-ledger 3\n")
    assert_same_counts("table", "json", "csv")

    before = site.history()
    for visitor, (log_id, cookie) in enumerate(stored["cookies"].items()):
        site.cookies[visitor] = {"usage_log": cookie}
        assert site.post(visitor).verdict == WRITTEN
        assert site.parts(visitor)[1] == log_id and site.days(visitor)[:2] == [MONDAY + 1,
                                                                               MONDAY + 3]
    site.usagelog(*ALL)
    after = site.history()
    assert after["visitors"] == before["visitors"] == 7 and after["undated"] == before["undated"]
    assert after["returned_visitors"] == before["returned_visitors"] + len(stored["cookies"])


def test_what_the_second_release_stored_opens_whole(stack):
    """Release 0.2.0 (commit 0645c65) wrote the fixture, which must never change."""
    stored = json.loads((SOURCE / "tests/system/fixtures/second-release.json").read_text())
    for name, content in stored["root"].items():
        (stack.root / name).parent.mkdir(exist_ok=True)
        (stack.root / name).write_text(content)
    (snapshot := stack.directory / "snapshot").write_text(stored["snapshot"])
    stack.own_schema().write_text(stored["schema"])
    site = Site(stack, "2026-03-18 09:00", SECRET_KEY=stored["key"])

    def released(history):
        """Keeps only the figures that 0.2.0 had too. It counted each whole log as one visit."""
        keys = stored["history"]["periods"][0]
        return {**history, "notes": None, "periods": [
            {**{key: period[key] for key in keys}, "totals": totals_in(period)}
            for period in history["periods"]]}
    for _ in range(2):
        history = site.history("--add", snapshot)
        assert released(history) == released(stored["history"])
        assert [(week["visits"], week["refused_batches"]) for week in history["periods"]] == [
            (None, None), (None, None), (3, 0)]
        assert run_json(stack, "counts", "--add", snapshot)["totals"] == stored["totals"]
        site.usagelog(*ALL)
    for visitor, (log_id, cookie) in enumerate(stored["cookies"].items()):
        site.cookies[visitor] = {"usage_log": cookie}
        assert site.post(visitor).verdict == WRITTEN and site.parts(visitor)[1] == log_id
    assert site.history("--add", snapshot)["visitors"] == stored["history"]["visitors"]
