"""Several sites together: usagelog snapshot, and --add."""

import re
import shutil
import stat

import pytest

from harness import SOURCE, Stack
from harness.roots import RUN_ID, add_log, files, line, opened, reading, run_json
from harness.truth import histories

SOME = ("reclaim", "--idle", "9999w", "--keep")


@pytest.fixture
def other():
    with Stack() as second:
        yield second


def snapshot_of(stack):
    path = stack.directory / "site.snapshot"
    assert stack.usagelog("snapshot", "--output", path).stdout == ""
    return path


def report(stack, *options):
    stack.usagelog("report", "--output", "report.html", *options)
    return re.sub(r'"coverage":\{.*?\}', "", (stack.directory / "report.html").read_text())


def test_sites_added_together_are_one_site_with_all_their_visitors(stack, other):
    with Stack() as whole, Stack() as third:
        whole.run(SOURCE / "scripts/synthetic-root", whole.root, "--logs", 240, "--days", 70)
        for index, log_id in enumerate(whole.log_ids()):
            shutil.copytree(whole.root / log_id, (stack, other, third)[index % 3].root / log_id)
        stack.usagelog(*SOME, 50)
        other.usagelog(*SOME, 20)
        before = files(other), files(third)
        for added in ([other.root, snapshot_of(third)], [third.root, snapshot_of(other)]):
            options = [word for path in added for word in ("--add", path)]
            assert histories(stack, *options) == histories(whole)
            assert report(stack, *options) == report(whole)
            assert run_json(stack, "counts", *options) == {
                **run_json(whole, "counts"), "files_found": 150, "reclaimed_logs": 90}
        assert (files(other), files(third)) == before
        assert histories(stack) != histories(whole)


def test_a_snapshot_is_private_and_holds_no_id_or_time_of_day(stack):
    add_log(stack, opened("graph", "npe") + line("odd", key=RUN_ID))
    path = snapshot_of(stack)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert not re.search(f"[0-9a-f]{{32}}|{RUN_ID}|05:06", path.read_text())


def test_a_snapshot_keeps_lines_that_only_its_reader_knows(stack, other):
    add_log(other, opened("hologram") * 2)
    path = stack.own_schema()
    path.write_text(path.read_text().replace('"topology",', '"topology", "hologram",'))
    assert run_json(stack, "counts", "--add", snapshot_of(other))["totals"][0]["count"] == 2


def test_other_peoples_local_installs_get_the_threshold(stack, other):
    for local in (stack, other):
        local.use_local_mode()
        local.write_log(None, opened("graph"))
    for path in (other.root, snapshot_of(other)):
        history = run_json(stack, "history", "--add", path)
        assert (history["visitors"], history["min_sessions"], history["periods"]) == (2, 5, [])


def twice(stack, other):
    """Yields lists of arguments for --add, each of which would count one site twice."""
    early = snapshot_of(other).rename(other.home / "early")
    yield [stack.root]
    yield [snapshot_of(stack)]
    yield [other.root, f"{other.root}/../root/"]
    yield [early, other.root]
    other.usagelog(*SOME, 0)
    yield [early, snapshot_of(other)]
    yield [other.root, shutil.copytree(other.root, other.home / "copy")]


def test_the_same_site_twice_is_refused(stack, other):
    for site in (stack, other):
        add_log(site, opened("graph"))
    for paths in twice(stack, other):
        result = stack.usagelog("counts", *(f"--add={path}" for path in paths), check=False)
        assert (result.returncode, result.stdout) == (64, "")
        assert f"--add {paths[-1]}: that site is counted already" in result.stderr


@pytest.mark.parametrize("command", ["counts", "history", "report"])
@pytest.mark.parametrize("spoil, status, cause", [
    (lambda path: path.unlink(), 66, "No such file"),
    (lambda path: path.unlink() or path.mkdir(), 66, "no log and no ledger"),
    (lambda path: path.write_text(""), 65, "the snapshot is damaged"),
    (lambda path: path.write_text(path.read_text()[:-40]), 65, "checksum"),
    (lambda path: path.write_text("usagelog-snapshot 4\n"), 65, "needs a newer usagelog"),
    (lambda path: shutil.copy(SOURCE / "tests/system/fixtures/ledger-2", path), 65,
     "this is a ledger"),
])
def test_a_bad_snapshot_gets_one_line_and_changes_nothing(stack, other, command, spoil, status,
                                                          cause):
    spoil(path := snapshot_of(other))
    (output := stack.home / "output").write_text("earlier")
    result = stack.usagelog(command, "--add", path, "--output", output, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (status, 1)
    assert f"--add {path}: " in result.stderr and cause in result.stderr
    assert list(stack.home.iterdir()) == [output] and output.read_text() == "earlier"


def test_a_new_site_adds_nothing_and_an_unreadable_log_is_found_in_its_own(stack, other):
    other.start_pool()
    assert run_json(stack, "counts", "--add", other.root)["totals"] == []
    other.log_path("0" * 32).mkdir(parents=True)
    result = stack.usagelog("history", "--add", other.root, check=False)
    assert result.returncode == 74 and f"in the added {other.root}: " in result.stderr


def test_a_snapshot_cannot_be_restored_as_the_ledger(stack):
    add_log(stack, opened("graph"))
    shutil.copy(snapshot_of(stack), stack.root / "ledger")
    result = stack.usagelog("counts", check=False)
    assert result.returncode == 65 and "this is a snapshot" in result.stderr


def test_a_snapshot_of_format_2_opens_for_good(stack):
    history = run_json(stack, "history", "--min-sessions", 1,
                       "--add", SOURCE / "tests/system/fixtures/snapshot-2")
    assert [period["visitors"] for period in history["periods"]] == [2, 3]
    assert reading(stack) == ({}, 0)
