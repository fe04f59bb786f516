"""usagelog counts: reading, the formats, and what a failed read does."""

import csv
import fcntl
import json
import os
import pty
import stat
import subprocess
from collections import Counter

import pytest

from harness import SOURCE, new_id
from harness.processes import program
from harness.roots import add_log, files, line, opened, reading, run_json, samples, totals_in

GRAPH = ("view_opened", "graph")
GOOD = opened("graph")
PREFIX = "ttnn_visualizer"
SMALL_LOG = line("report_loaded", kind="npe", source="demo", count=17) + GOOD + "garbage\n"


def test_the_totals_of_a_synthetic_root_are_those_of_its_lines(stack):
    stack.run(SOURCE / "scripts/synthetic-root", stack.root, "--logs", 9, "--log-bytes", 300000)
    words = (text.split() for log_id in stack.log_ids() for text in stack.lines(log_id))
    expected = Counter(tuple(pair.partition("=")[2] for pair in [pairs[1], *pairs[4:]])
                       for pairs in words)
    assert reading(stack) == (expected, 0)


@pytest.mark.parametrize("command", [["status"], ["compact", "--over", 0],
                                     ["reclaim", "--idle", "0s"]])
def test_a_root_as_the_visualizer_writes_it(stack, command):
    log_id = add_log(stack, (
        "count=412 event=view_opened schema_version=1 ts=2026-01-02T03:04:05Z view=graph\n"
        "count=2 event=report_loaded kind=npe schema_version=1 source=local_tt_metal "
        "ts=2026-01-02T03:04:05Z\n"
        + line("report_loaded", kind="npe", source="local_tt_metal") + GOOD * 3))
    (stack.root / log_id / ".compaction.lock").touch()
    for name in (".quota.lock", ".creation-rate", ".compaction.lock", "events.log"):
        (stack.root / name).write_text(GOOD)
    (stack.root / "lost+found").mkdir()
    (stack.root / "lost+found/events.log").write_text(GOOD)
    assert stack.usagelog(*command).stderr == ""
    assert reading(stack) == ({GRAPH: 415, ("report_loaded", "npe", "local_tt_metal"): 3}, 0)
    assert (stack.root / ".creation-rate").read_text() == GOOD


@pytest.mark.parametrize("content, events, malformed", [
    pytest.param((GOOD * 3).replace("\n", "\r\n"), 3, 0, id="CRLF"),
    pytest.param("\ufeff" + GOOD * 3, 3, 0, id="a BOM"),
    pytest.param(f"\n{GOOD}\r\n  \n{GOOD}\n", 2, 0, id="blank lines"),
    pytest.param(f" {GOOD}".replace(" ", "  ").replace("\n", " \n") * 2, 2, 0, id="spaces"),
    pytest.param(f"{GOOD}what is this\n\0\0\0\xff\n{GOOD}", 2, 2, id="garbage"),
    pytest.param(GOOD * 2 + GOOD[:-1], 2, 0, id="a last line without its end"),
    pytest.param(GOOD * 2 + GOOD[:40] + "\n" + GOOD, 3, 1, id="a torn line that was closed"),
    pytest.param(GOOD + "x" * 500000 + GOOD * 3, 3, 1, id="a very long line"),
])
def test_untidy_logs_count_the_same_at_every_stage(stack, content, events, malformed):
    add_log(stack, content)
    for command in (["status"], ["compact", "--over", 0], ["reclaim", "--idle", "0s"]):
        stack.usagelog(*command)
        assert reading(stack) == ({GRAPH: events}, malformed)


def test_totals_never_wrap(stack):
    for _ in range(2):
        add_log(stack, opened("graph", count=2**63) + opened("npe", count=10**30) + opened("npe")
                + opened("mlir", count=2**62 + 1))
    expected = {GRAPH: 2**64 - 1, ("view_opened", "npe"): 2**64 - 1,
                ("view_opened", "mlir"): 2**63 + 2}
    for command in (["status"], ["compact", "--over", 0], ["reclaim", "--idle", "0s"]):
        stack.usagelog(*command)
        assert reading(stack) == (expected, 0)


def test_each_format(stack):
    add_log(stack, SMALL_LOG)
    assert stack.usagelog("counts").stdout == (
        "COUNT  EVENT          FIELDS\n"
        "   17  report_loaded  kind=npe source=demo\n"
        "    1  view_opened    view=graph\n\n"
        "Live logs:        1\nReclaimed logs:   0\nMalformed lines:  1\nScan errors:      0\n")
    assert run_json(stack, "counts") == {
        "service": "ttnn-visualizer",
        "totals": [
            {"event": "report_loaded", "fields": {"kind": "npe", "source": "demo"}, "count": 17},
            {"event": "view_opened", "fields": {"view": "graph"}, "count": 1}],
        "files_found": 1, "reclaimed_logs": 0, "parse_errors": 1, "scan_errors": 0}
    rows = csv.DictReader(stack.usagelog("counts", "--format", "CSV").stdout.splitlines())
    assert [{column: cell for column, cell in row.items() if cell} for row in rows] == [
        {"event": "report_loaded", "kind": "npe", "source": "demo", "count": "17"},
        {"event": "view_opened", "view": "graph", "count": "1"}]
    text = stack.usagelog("counts", "--format", "prometheus").stdout
    assert [sample for sample in samples(text) if not sample.endswith(("} 0", "_total 0"))] == [
        f'{PREFIX}_report_loaded_total{{kind="npe",source="demo"}} 17',
        f'{PREFIX}_view_opened_total{{view="graph"}} 1',
        f"{PREFIX}_usage_collector_sessions_total 1",
        f"{PREFIX}_usage_collector_visitors_total 1",
        f"{PREFIX}_usage_collector_files_found 1",
        f"{PREFIX}_usage_collector_parse_errors_total 1",
        f"{PREFIX}_usage_collector_scan_errors 0"]


def test_an_awkward_schema_stays_text(stack):
    stack.own_schema().write_text(json.dumps({"schema_version": 1, "service": "my-app", "events": {
        "bare": {"origin": "client", "description": 'back\\slash\nand "more"', "fields": {}},
        "sum": {"origin": "client",
                "fields": {"z": {"values": ["-1+2"]}, "a": {"values": ["x"], "retired": ["x"]}}}}}))
    add_log(stack, line("bare") + line("sum", z="-1+2", a="x"))
    text = stack.usagelog("counts", "--format", "prometheus").stdout
    stack.run(program("promtool"), "check", "metrics", input=text)
    assert samples(text)[:2] == ["my_app_bare_total 1", 'my_app_sum_total{a="x",z="-1+2"} 1']
    assert stack.usagelog("counts", "--format", "csv").stdout == (
        "event,a,z,count\nbare,,,1\nsum,x,'-1+2,1\n")


def test_the_local_log(stack):
    stack.use_local_mode()
    result = stack.usagelog("counts", "--format", "json")
    assert json.loads(result.stdout)["files_found"] == 0
    assert f"nothing has been recorded in {stack.root} (local mode)" in result.stderr
    assert not stack.root.exists()
    start = {"version": "0.108.1", "deployment_mode": "container", "launch_mode": "wheel",
             "os": "linux", "python_version": "3.10"}
    stack.write_log(None, line("app_start", **start)
                    + line("app_start", **{**start, "version": "x"}))
    assert reading(stack) == ({("app_start", *start.values()): 1}, 1)


@pytest.mark.parametrize("content", ["logs", "a ledger", "logs and a stray one", "the local log"])
def test_the_wrong_mode_is_refused_and_costs_no_file_its_figures(stack, content):
    local = content == "the local log"
    stack.configure(SERVER_MODE=None if local else "true")
    stack.write_log(None if local else new_id(), GOOD)
    if content == "a ledger":
        stack.usagelog("reclaim", "--idle", "0s")
    if content == "logs and a stray one":
        stack.write_log(None, opened("npe"))
    commands = [("counts", "--format", "prometheus", "--output", "usage.prom"),
                ("report", "--output", "usage.html"), ("compact",)]
    for command in commands:
        stack.usagelog(*command)
    before = files(stack), (stack.directory / "usage.html").read_text()
    stack.configure(SERVER_MODE="true" if local else None)
    for command in [*commands, ("reclaim",)]:
        result = stack.usagelog(*command, check=False)
        assert result.returncode == 78 and "SERVER_MODE" in result.stderr
    text = (stack.directory / "usage.prom").read_text()
    assert 'view="graph"} 1\n' in text and text.endswith("_scan_errors 1\n")
    assert (files(stack), (stack.directory / "usage.html").read_text()) == before


def test_counts_writes_nothing_in_the_root(stack):
    add_log(stack, GOOD)
    before = files(stack)
    stack.usagelog("counts")
    assert files(stack) == before


def test_a_locked_log_is_read_without_waiting_for_it(stack):
    with stack.log_path(add_log(stack, GOOD)).open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        assert reading(stack) == ({GRAPH: 1}, 0)


def spoil_a_log(stack, make):
    path = stack.log_path(new_id())
    path.parent.mkdir()
    make(path)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("../other")])
def test_an_unreadable_log_is_counted_and_fails_the_command(stack, make):
    add_log(stack, GOOD)
    (stack.root / "other").write_text(GOOD)
    spoil_a_log(stack, make)
    result = stack.usagelog("counts", "--format", "json", check=False)
    counts = json.loads(result.stdout)
    assert (result.returncode, counts["files_found"], counts["scan_errors"]) == (74, 2, 1)
    assert totals_in(counts) == {GRAPH: 1}
    assert "cannot read 1 of the logs" in result.stderr


@pytest.mark.parametrize("name", ["table", "json", "csv", "prometheus"])
@pytest.mark.parametrize("status, spoil", [
    pytest.param(74, lambda stack: spoil_a_log(stack, os.mkfifo), id="an unreadable log"),
    pytest.param(65, lambda stack: (stack.root / "ledger").touch(), id="a damaged ledger"),
    pytest.param(66, lambda stack: stack.root.rename(stack.directory / "gone"), id="no root"),
])
def test_a_file_keeps_its_totals_when_a_read_fails(stack, name, status, spoil):
    output = stack.directory / "counts.out"
    log_id = add_log(stack, SMALL_LOG)
    assert stack.usagelog("counts", "--format", name, "--output", output, umask=0o077).stdout == ""
    assert stat.S_IMODE(output.stat().st_mode) == 0o644
    before = output.read_text()
    stack.log_path(log_id).unlink()
    spoil(stack)
    result = stack.usagelog("counts", "--format", name, "--output", output, check=False)
    assert result.returncode == status
    assert output.read_text() == (before if name == "csv" else "1".join(before.rsplit("0", 1)))


def test_a_failed_read_does_not_wait_on_an_output_that_is_a_pipe(stack):
    stack.root.rmdir()
    result = stack.usagelog("counts", "--output", "/proc/self/fd/1", check=False)
    assert result.returncode == 66 and "not a regular file" in result.stderr


def test_a_first_file_gets_no_partial_totals(stack):
    add_log(stack, GOOD)
    spoil_a_log(stack, os.mkfifo)
    stack.usagelog("counts", "--format", "prometheus", "--output", "new.prom", check=False)
    text = (stack.directory / "new.prom").read_text()
    assert "view_opened" not in text and text.endswith("_scan_errors 1\n")


@pytest.mark.parametrize("command", [["counts"], ["compact"], ["reclaim", "--idle", "0s"]])
def test_progress_shows_on_a_terminal_only(stack, command):
    add_log(stack, GOOD)
    controller, terminal = pty.openpty()
    stack.usagelog(*command, stdout=subprocess.DEVNULL, stderr=terminal)
    os.close(terminal)
    shown = os.read(controller, 4096)
    os.close(controller)
    assert b"ing logs: 0 of 1" in shown and shown.endswith(b" \r")
    add_log(stack, GOOD)
    assert stack.usagelog(*command).stderr == ""


@pytest.mark.parametrize("command, option, value", [
    ("counts", "--format", "xml"), ("status", "--format", "csv"), ("compact", "--over", "-1"),
    ("compact", "--over", "99999999999999G"), ("reclaim", "--idle", "7"),
    ("reclaim", "--idle", "1.5d"), ("reclaim", "--idle", ""), ("reclaim", "--keep", "many"),
])
def test_a_bad_option_is_named_and_nothing_changes(stack, command, option, value):
    add_log(stack, GOOD * 2, idle=10**7)
    before = files(stack)
    result = stack.usagelog(command, option, value, check=False)
    assert result.returncode == 64 and f"{option}: expected" in result.stderr
    assert files(stack) == before
