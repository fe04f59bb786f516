"""usagelog reclaim: what it takes, what the ledger keeps, and what it refuses."""

import fcntl
import json
import os
import re
import shutil
import stat
import time
from pathlib import Path

import pytest

from harness import SOURCE, new_id
from harness.roots import (DAY_SECONDS, LATER, RUN_ID, TIME, add_log, files, line, opened,
                           reading, run_json)

FIXTURES = Path(__file__).parent / "fixtures"
GRAPH = ("view_opened", "graph")
ONE_BATCH = opened("graph", "npe", ts=LATER)
TWO_BATCHES = ONE_BATCH + opened("graph", ts="2099-03-04T05:06:09Z")
ALL = ("reclaim", "--idle", "0s")
# The logs of which fixtures/ledger-1, -2 and -3 were made. Those files must never change.
KNOWN_LOGS = [
    opened("reports", "graph") + line("view_engaged", view="graph") + opened("graph", "reports")
    + opened("graph", ts="2026-03-01T00:00:00Z"),
    opened("reports") + opened("graph", count=5) + opened("npe") + "garbage\n" + opened("hologram"),
    "".join(line("report_loaded", ts=f"2026-03-0{day}T12:00:00Z", kind="npe", source="demo")
            for day in range(1, 9)) + "ts=2026",
    "",
]


def test_idle_is_seven_days_unless_given(stack):
    _, six_days, hour = (add_log(stack, ONE_BATCH, idle)
                         for idle in (7 * DAY_SECONDS + 5, 6 * DAY_SECONDS, 3600))
    future = add_log(stack, ONE_BATCH, idle=-3600)
    result = stack.usagelog("reclaim")
    assert "hosted" in result.stdout and str(stack.root) in result.stdout
    assert stack.log_ids() == sorted([six_days, hour, future])
    stack.usagelog("reclaim", "--idle", "61m")
    assert stack.log_ids() == sorted([hour, future])
    stack.usagelog(*ALL)
    assert stack.log_ids() == []
    assert reading(stack)[0][GRAPH] == 4


def ago(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds))


def test_the_idleness_of_a_copied_root_is_read_from_its_last_events(stack):
    old, recent = opened("graph", ts=ago(7 * DAY_SECONDS + 60)), opened("npe", ts=ago(3600))
    kept = [add_log(stack, content) for content in (old + recent, recent + old, "undated\n")]
    add_log(stack, old * 2)
    add_log(stack, "count=2 event=view_opened schema_version=1 view=npe " + old.split()[0] + "\n")
    assert run_json(stack, "reclaim")["idle_logs"] == 2 and stack.log_ids() == sorted(kept)


def test_max_age_takes_a_log_by_its_oldest_line_though_it_is_not_idle(stack):
    old, young, now = (opened("graph", ts=ago(age))
                       for age in (31 * DAY_SECONDS + 60, 31 * DAY_SECONDS - 60, 1860))
    for content in (old + now, now + old, old.replace("graph", "hologram") + now):
        add_log(stack, content)
    kept = add_log(stack, young + now)
    assert "too_old_logs" not in run_json(stack, "reclaim") and len(stack.log_ids()) == 4
    assert run_json(stack, "reclaim", "--max-age", "31d")["too_old_logs"] == 3
    assert stack.log_ids() == [kept] and reading(stack)[0][GRAPH] == 7


def test_compacting_does_not_put_off_max_age(stack):
    date = ago(3 * DAY_SECONDS)[:10]
    add_log(stack, opened("graph", ts=f"{date}T00:00:01Z") * 9
            + opened("graph", ts=f"{date}T23:59:59Z"))
    assert run_json(stack, "compact", "--over", 0)["compacted_logs"] == 1
    age = 3 * DAY_SECONDS + int(time.time()) % DAY_SECONDS
    assert run_json(stack, "reclaim", "--max-age", f"{age - 2}s")["too_old_logs"] == 1


def test_keep_takes_single_batches_first_and_then_the_longest_idle(stack):
    order = [add_log(stack, content, idle) for content, idle in [
        (ONE_BATCH, 500), (ONE_BATCH, 70), (opened("graph", count=9, ts=LATER), 9000),
        (TWO_BATCHES, 8000), (opened("graph", ts=LATER) * 51, 7000), (ONE_BATCH, 20),
        (TWO_BATCHES, 10)]]
    for keep in reversed(range(len(order) + 1)):
        assert run_json(stack, "reclaim", "--keep", keep)["remaining_logs"] == keep
        assert stack.log_ids() == sorted(order[len(order) - keep:])


def test_a_dry_run_shows_what_the_real_one_does_and_changes_nothing(stack):
    contents = [ONE_BATCH + "junk\n", ONE_BATCH + "torn", TWO_BATCHES, TWO_BATCHES]
    for content, idle in zip(contents, (8 * DAY_SECONDS, 100, 300, 200)):
        add_log(stack, content, idle)
    before = files(stack)
    rehearsed = run_json(stack, "reclaim", "--keep", 1, "--dry-run", "--archive", "archive")
    assert files(stack) == before and not (stack.directory / "archive").exists()
    assert rehearsed == {
        "mode": "hosted", "root": str(stack.root), "dry_run": True, "reclaimed_logs": 3,
        "idle_logs": 1, "one_batch_logs": 1, "longest_idle_logs": 1, "resumed_logs": 0,
        "bytes": len("".join(contents[:3])), "events": 7, "malformed_lines": 1,
        "unfinished_lines": 1, "remaining_logs": 1, "busy_logs": 0, "failed_logs": 0}
    assert run_json(stack, "reclaim", "--keep", 1) == {**rehearsed, "dry_run": False}


def without_site(ledger):
    return re.sub(r"(?m)^(site|crc32) .*\n", "", ledger.read_text())


def test_the_ledger_is_written_in_format_3(stack):
    stack.configure(USAGE_SCHEMA=FIXTURES / "six-events.json")
    for content in KNOWN_LOGS:
        add_log(stack, content)
    stack.usagelog(*ALL)
    assert without_site(stack.root / "ledger") == without_site(FIXTURES / "ledger-3")
    assert stat.S_IMODE((stack.root / "ledger").stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["ledger-1", "ledger-1-rescued", "ledger-2", "ledger-3"])
def test_a_ledger_of_every_format_opens_for_good(stack, name):
    shutil.copy(FIXTURES / name, stack.root / "ledger")
    add_log(stack, opened("graph", ts=LATER))
    expected = {GRAPH: 9, ("view_opened", "reports"): 3, ("view_opened", "npe"): 1,
                ("view_engaged", "graph"): 1, ("report_loaded", "npe", "demo"): 8}
    assert reading(stack) == (expected, 2)
    assert run_json(stack, "reclaim")["reclaimed_logs"] == 0
    assert (stack.root / "ledger").read_text().startswith("usagelog-ledger 3\n")
    stack.usagelog(*ALL)
    assert reading(stack) == (expected, 2)
    assert run_json(stack, "counts")["reclaimed_logs"] == 5


@pytest.mark.parametrize("spoil, cause", [
    (lambda text: "", "damaged"),
    (lambda text: text[:text.rindex("step")], "damaged"),
    (lambda text: text.replace("logs 4", "logs 5"), "damaged"),
    (lambda text: text + "\n", "damaged"),
    (lambda text: text.replace("ledger 1", "ledger 4"), "needs a newer usagelog"),
])
def test_a_damaged_or_newer_ledger_stops_what_needs_it(stack, spoil, cause):
    ledger = stack.root / "ledger"
    spoilt = spoil((FIXTURES / "ledger-1").read_text())
    ledger.write_text(spoilt)
    log_id = add_log(stack, ONE_BATCH)
    for command in (["counts"], ALL, [*ALL, "--dry-run"]):
        result = stack.usagelog(*command, check=False)
        assert (result.returncode, result.stdout) == (65, "") and cause in result.stderr
    assert stack.log_ids() == [log_id] and ledger.read_text() == spoilt


def test_the_ledger_does_not_grow_with_the_sessions(stack):
    lengths = set()
    for logs in (1, 600):  # 600 logs take more than one round of reclaim.
        for _ in range(logs):
            add_log(stack, TWO_BATCHES)
        stack.usagelog(*ALL)
        lengths.add(len(re.sub(r"[0-9a-f]+\b", "", (stack.root / "ledger").read_text())))
    assert len(lengths) == 1 and reading(stack)[0][GRAPH] == 1202


def test_lines_ahead_of_the_schema_count_once_it_has_them(stack):
    schema_path = stack.own_schema()
    add_log(stack, opened("hologram") * 2 + opened("hologram", count=40) + line("waved", b=1, a=2))
    stack.usagelog(*ALL)
    assert reading(stack) == ({}, 4)
    original = schema_path.read_text()
    schema = json.loads(original)
    schema["events"]["view_opened"]["fields"]["view"]["values"].append("hologram")
    schema["events"]["view_engaged"]["fields"]["view"]["values"].append("hologram")
    schema["events"]["waved"] = {"origin": "client",
                                 "fields": {"b": {"values": ["1"]}, "a": {"values": ["2"]}}}
    schema_path.write_text(json.dumps(schema))
    assert reading(stack) == ({("view_opened", "hologram"): 42, ("waved", "1", "2"): 1}, 0)


def test_the_ledger_keeps_a_thousand_unknown_combinations_at_most(stack):
    for first in (0, 700, 5000):
        add_log(stack, opened(*(f"v{number}" for number in range(first, first + 2500)), "graph"))
        stack.usagelog(*ALL)
    assert (stack.root / "ledger").read_text().count(" view=v") == 1000
    assert reading(stack) == ({GRAPH: 3}, 7500)


def test_no_output_and_nothing_left_holds_an_id_a_run_id_or_a_time(stack):
    log_id, unreadable = new_id(), new_id()
    stray = "".join(line("odd", key=form.format(secret)) for form in ("{}", "in-{}.x")
                    for secret in (log_id, log_id.upper(), TIME, RUN_ID)) + line(f"e{log_id}")
    stack.write_log(log_id, TWO_BATCHES * 3 + stray + f"{log_id} {TIME}\n")
    (stack.root / log_id / ".events.draft").write_text(ONE_BATCH)
    (stack.root / new_id()).mkdir()
    stack.log_path(unreadable).mkdir(parents=True)
    commands = [["counts", "--format", name] for name in ("table", "json", "csv", "prometheus")]
    commands += [["status"], ["compact", "--over", 0], [*ALL, "--dry-run"], ALL]
    results = [stack.usagelog(*command, check=False) for command in commands * 2]
    shutil.rmtree(stack.root / unreadable)
    left = files(stack)
    assert set(left) == {"ledger", ".ledger.lock", ".ledger.made", ".ledger.queue", ".ledger.spare"}
    assert not re.search(f"[0-9a-fA-F]{{32}}|{RUN_ID}|2026-|05:06", str(left))
    for text in (result.stdout + result.stderr for result in results):
        assert not re.search(f"[0-9a-fA-F]{{32}}|{RUN_ID}|20[29][69]-|05:06", text)


def test_the_archive_has_each_raw_log_under_a_random_name(stack):
    archive = stack.directory / "deep/archive"
    contents = [ONE_BATCH + "junk\ntorn", TWO_BATCHES]
    log_ids = [add_log(stack, content) for content in contents]
    # The archive hard-links a log only if its mode is 0600, so this one has to be copied.
    stack.log_path(log_ids[0]).chmod(0o644)
    stack.usagelog(*ALL, "--archive", archive)
    copies = list(archive.iterdir())
    assert sorted(copy.read_text() for copy in copies) == sorted(contents)
    for copy in copies:
        assert re.fullmatch(r"[0-9a-f]{16}\.log", copy.name) and copy.stem not in str(log_ids)
        assert stat.S_IMODE(copy.stat().st_mode) == 0o600


@pytest.mark.parametrize("archive", ["root", "root/archive", "usagelog.env"])
def test_an_unusable_archive_is_refused_before_anything_goes(stack, archive):
    add_log(stack, ONE_BATCH)
    before = files(stack)
    assert stack.usagelog(*ALL, "--archive", archive, check=False).returncode == 73
    assert files(stack) == before


def test_what_cannot_be_read_is_kept_and_the_rest_goes(stack):
    fifo, cluttered = new_id(), add_log(stack, ONE_BATCH)
    (stack.root / cluttered / "notes.txt").write_text("mine")
    (stack.root / fifo).mkdir()
    os.mkfifo(stack.log_path(fifo))
    result = stack.usagelog(*ALL, check=False)
    assert result.returncode == 74 and "files that are not logs" in result.stderr
    assert stack.log_ids() == [fifo] and cluttered not in str(files(stack))
    assert [path.read_text() for path in stack.root.glob(".taken-*/*")] == ["mine"]


def test_a_locked_log_is_left_and_the_next_goes_in_its_place(stack):
    oldest, _, newest = (add_log(stack, TWO_BATCHES, idle) for idle in (300, 200, 100))
    with stack.log_path(oldest).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        assert stack.usagelog("reclaim", "--keep", 2, check=False).returncode == 75
    assert stack.log_ids() == sorted([oldest, newest])


def test_it_refuses_local_mode_and_a_missing_root(stack):
    stack.root.rmdir()
    assert stack.usagelog(*ALL, check=False).returncode == 66
    assert not stack.root.exists()
    stack.use_local_mode()
    stack.write_log(None, ONE_BATCH)
    result = stack.usagelog(*ALL, check=False)
    assert result.returncode == 78 and "SERVER_MODE" in result.stderr
    assert list(files(stack)) == ["events.log"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act for another user")
def test_run_as_root_it_keeps_owners_and_modes(stack):
    kept = add_log(stack, TWO_BATCHES * 9)
    add_log(stack, ONE_BATCH, idle=8 * DAY_SECONDS)
    for path in [stack.root, *stack.root.rglob("*")]:
        os.chown(path, 4321, 8765)
    stack.log_path(kept).chmod(0o640)
    stack.usagelog("reclaim")
    assert run_json(stack, "compact", "--over", 0)["compacted_logs"] == 1
    assert stat.S_IMODE(stack.log_path(kept).stat().st_mode) == 0o640
    (stack.root / "ledger").chmod(0o640)
    assert {(path.stat().st_uid, path.stat().st_gid)
            for path in stack.root.rglob("*")} == {(4321, 8765)}
    stack.usagelog(*ALL)
    ledger = (stack.root / "ledger").stat()
    assert (ledger.st_uid, stat.S_IMODE(ledger.st_mode)) == (4321, 0o640)


def test_the_example_script_moves_only_idle_unlocked_logs(stack):
    moved = stack.directory / "moved"
    moved.mkdir()
    add_log(stack, ONE_BATCH, idle=700)
    locked, fresh = add_log(stack, TWO_BATCHES, idle=700), add_log(stack, TWO_BATCHES, idle=500)
    with stack.log_path(locked).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        stack.run(SOURCE / "scripts/example-retention", stack.root, 10, moved)
    assert sorted(os.listdir(stack.root)) == sorted([locked, fresh])
    assert [path.read_text() for path in moved.iterdir()] == [ONE_BATCH]
