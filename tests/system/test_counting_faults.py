"""Counting at its edges: huge vocabularies, slow disks, runs that overlap, and unfinished lines."""

import itertools
import json
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import USAGELOG, batch, event, new_id, wait_until
from harness.processes import program
from harness.roots import LATER, add_log, line, opened, reading, run_json, samples
from harness.verdicts import UNAVAILABLE

ALL = ("reclaim", "--idle", "0s")
GRAPH = ("view_opened", "graph")
LIMIT = 1100000


def tracing(stack, *options):
    return ["env", "ASAN_OPTIONS=detect_leaks=0", program("strace"), "-f", "-o",
            stack.directory / "trace", *options]


def use_event(stack, **fields):
    stack.own_schema().write_text(json.dumps({"schema_version": 1, "service": "app", "events": {
        "e": {"origin": "client", "fields": {
            name: {"values": [str(value) for value in range(size)]}
            for name, size in fields.items()}}}}))


def assert_every_command_works(stack, events):
    for command in (["status"], ["report", "--output", "report.html"], ["history"], ALL):
        stack.usagelog(*command)
        assert reading(stack)[0].total() == events
    assert stack.log_ids() == [] and not list(stack.root.glob(".taken-*"))


def test_more_than_65536_combinations(stack):
    use_event(stack, a=10, b=10, c=10, d=10, e=10)
    add_log(stack, "".join(line("e", **dict(zip("abcde", f"{number:05}")))
                           for number in range(65537)))
    assert_every_command_works(stack, 65537)


def test_300_views_in_every_order(stack):
    path, generator = stack.own_schema(), random.Random(1)
    views = [f"v{number}" for number in range(300)]
    path.write_text(path.read_text().replace('"topology",', json.dumps(views)[1:-1] + ","))
    for _ in range(200):
        add_log(stack, opened(*generator.choices(views, k=1000)))
    assert_every_command_works(stack, 200000)


@pytest.mark.slow
def test_past_the_limit_the_message_names_it_and_retention_goes_on(stack):
    use_event(stack, a=34, b=34, c=34, d=34)
    lines = (f"ts={LATER} event=e schema_version=1 a={a} b={b} c={c} d={d}\n"
             for a, b, c, d in itertools.product(range(34), repeat=4))
    first = next(lines)
    add_log(stack, first + "".join(itertools.islice(lines, LIMIT - 1)), idle=300)
    add_log(stack, first + (beyond := next(lines)), idle=200)
    add_log(stack, first, idle=100)
    result = stack.usagelog(*ALL, "--format", "json", check=False)
    assert result.returncode == 74 and "limit of 1,100,000 combinations" in result.stderr
    assert json.loads(result.stdout)["events"] == LIMIT + 1 and stack.log_ids() == []
    assert [path.read_text() for path in stack.root.glob(".taken-*/*")] == [first + beyond]
    result = stack.usagelog("status", check=False)
    assert result.returncode == 74 and "limit of 1,100,000 combinations" in result.stdout


def test_an_older_reading_never_replaces_a_newer_one(stack):
    output = stack.home / "counts.json"
    command = ("counts", "--format", "json", "--output", output)
    add_log(stack, opened("graph") * 100)
    slow = tracing(stack, "--trace=fsync", "--inject=fsync:delay_enter=700ms:when=1")
    with ThreadPoolExecutor(1) as threads:
        first = threads.submit(stack.usagelog, *command, wrapper=slow)
        wait_until(lambda: (trace := stack.directory / "trace").exists()
                   and "fsync" in trace.read_text())
        add_log(stack, opened("graph") * 50)
        stack.usagelog(*command)
        first.result()
    assert json.loads(output.read_text())["totals"][0]["count"] == 150
    assert list(stack.home.iterdir()) == [output]


def test_a_killed_run_does_not_keep_its_turn(stack):
    output = stack.home / "counts.txt"
    killed = tracing(stack, "--trace=fsync", "--inject=fsync:signal=KILL")
    assert stack.usagelog("counts", "--output", output, wrapper=killed, check=False).returncode
    assert not output.exists() and len(list(stack.home.iterdir())) == 1
    stack.usagelog("counts", "--output", output)
    assert list(stack.home.iterdir()) == [output]


def test_a_batch_that_may_be_taken_back_is_not_counted(stack):
    log_id = new_id()
    path = stack.write_log(log_id, opened("graph") * 668)
    stack.configure(USAGE_FSYNC="true")
    stack.redis.start()
    stack.pool.start(wrapper=tracing(stack, "-D", "--trace=fdatasync",
                                     "--inject=fdatasync:error=EIO:delay_enter=1500ms"))
    with ThreadPoolExecutor(1) as threads:
        post = threads.submit(stack.request, batch(*[event("view_opened", view="graph")] * 50),
                              log_id)
        wait_until(lambda: len(stack.lines(log_id)) == 718)
        assert reading(stack)[0][GRAPH] == 668
        assert len(stack.lines(log_id)) == 718, "the sync ended too soon to prove anything"
        assert post.result().verdict == UNAVAILABLE
    assert path.read_text().count("\n") == 668


@pytest.mark.parametrize("left_over", [False, True], ids=["live logs", "logs of a failed run"])
def test_counts_goes_on_while_a_slow_archive_is_written(stack, left_over):
    for number in range(300):
        log_id = add_log(stack, opened("graph"))
        if left_over:
            (stack.root / log_id).rename(stack.root / f".taken-00000001-{number:016x}")
    archive = stack.home / "archive"
    slow = tracing(stack, "-D", "--trace=fsync", "--inject=fsync:delay_enter=150ms")
    reclaim = subprocess.Popen(
        [str(word) for word in (*slow, USAGELOG, "--env-file", stack.env_file, *ALL, "--archive",
                                archive)], env=stack.environment(), stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: list(archive.glob("*.log")))
        assert reading(stack)[0][GRAPH] == 300 and len(list(archive.iterdir())) < 100
    finally:
        reclaim.kill()
        reclaim.wait()
    stack.usagelog(*ALL, "--archive", archive)
    assert reading(stack)[0][GRAPH] == len(list(archive.iterdir())) == 300


@pytest.mark.parametrize("content, events, unfinished", [
    ((opened("graph") * 3)[:-1], 2, 1),
    (opened("graph") + (opened("graph") * 3000).replace("\n", "\r"), 1, 3000),
], ids=["no last line end", "CR alone"])
def test_counts_says_how_many_lines_have_no_end(stack, content, events, unfinished):
    add_log(stack, content)
    for command in (["status"], ALL):
        stack.usagelog(*command)
        warning = stack.usagelog("counts").stderr
        assert re.search(rf"\b{unfinished} of the lines are not counted.*no line end", warning)
        assert reading(stack) == ({GRAPH: events}, 0)
        assert f"{unfinished} of the lines are not" in stack.usagelog("history").stdout
        assert run_json(stack, "status")["unfinished_lines"] == unfinished


def test_prometheus_sees_the_first_events_of_a_combination_as_an_increase(stack):
    series = 'ttnn_visualizer_view_opened_total{view="npe"}'
    values = []
    for content in (opened("graph"), opened("npe") * 51):
        add_log(stack, content)
        text = stack.usagelog("counts", "--format", "prometheus").stdout
        values.append(dict(sample.split() for sample in samples(text))[series])
    (stack.directory / "test.yml").write_text(json.dumps({"tests": [{
        "interval": "1m",
        "input_series": [{"series": series, "values": f"{values[0]}x4 {values[1]}x5"}],
        "promql_expr_test": [{"expr": f"round(increase({series}[10m]))", "eval_time": "10m",
                              "exp_samples": [{"labels": '{view="npe"}', "value": 51}]}]}]}))
    stack.run(program("promtool"), "test", "rules", "test.yml")


@pytest.mark.parametrize("values, rows", [(500, 1000), (501, 1)])
def test_an_event_gets_zero_rows_up_to_a_thousand_combinations(stack, values, rows):
    use_event(stack, a=2, b=values)
    add_log(stack, line("e", a=1, b=7))
    found = samples(stack.usagelog("counts", "--format", "prometheus").stdout)
    assert len({sample.split()[0] for sample in found if sample.startswith("app_e_")}) == rows
    assert [sample for sample in found if '"1",b="7"' in sample] == ['app_e_total{a="1",b="7"} 1']
