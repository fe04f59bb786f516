"""usagelog maintain, on a clock that stands still until the test moves it."""

import base64
import datetime
import fcntl
import os
import signal
from pathlib import Path

import pytest

from harness.bursts import burst
from harness.clock import Clock
from harness.processes import USAGELOG, Server, children, wait_until
from harness.roots import DAY_SECONDS, LATER, add_log, opened, reading, run_json
from harness.verdicts import WRITTEN

GRAPH = 'ttnn_visualizer_view_opened_total{view="graph"}'
MAX_LOGS, NEW_LOGS_PER_MINUTE = 1024, 60


class Maintain(Server):
    def __init__(self, stack, *arguments, now=None):
        super().__init__(stack.directory / "maintain.output")
        self._now = now or datetime.datetime.now(datetime.timezone.utc)
        self._clock = Clock(stack, self._now)
        moved = {**self._clock.environment, "FAKETIME_DONT_FAKE_MONOTONIC": 0}
        self.launch([USAGELOG, "--env-file", stack.env_file, "maintain", *arguments],
                    env=stack.environment(moved))
        stack.defer(self.stop)
        self.wait_for_output("ready")

    def pass_time(self, **duration):
        self._now += datetime.timedelta(**duration)
        self._clock.set(self._now)

    def wait_for_first_steps(self):
        """maintain does not sleep until it has started its first steps, so this waits for that."""
        self.wait_for(lambda: ") S " in Path(f"/proc/{self.pid}/stat").read_text(), "it sleeps")

    def wait_for_rest(self):
        self.wait_for(lambda: not children(self.pid), "its steps end")


def holds(path, text):
    return path.exists() and text in path.read_text()


def fresh(*views):
    return opened(*views, ts=LATER)


def test_each_step_runs_at_the_start_and_then_at_its_own_pace(stack):
    metrics, report, archive = (stack.directory / name for name in ("prom", "html", "archive"))
    stack.configure(USAGE_MAX_LOG_BYTES=65536)
    add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    add_log(stack, opened("graph", ts="2020-01-01T00:00:00Z") + fresh("graph"))
    now = datetime.datetime.now(datetime.timezone.utc)
    large = add_log(stack, opened("tensors", ts=f"{now:%FT%TZ}") * 500)  # Its visit goes on.
    maintain = Maintain(stack, "--metrics", metrics, "--report", report, "--archive", archive,
                        now=now)
    maintain.wait_for(lambda: stack.log_ids() == [large] and len(stack.lines(large)) == 1
                      and holds(metrics, f"{GRAPH} 3") and report.exists(), "the first round")
    maintain.wait_for_rest()
    assert len(list(archive.iterdir())) == 2

    report.unlink()
    idle = add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    maintain.pass_time(minutes=1)
    maintain.wait_for(lambda: holds(metrics, f"{GRAPH} 4"), "the next counts")
    maintain.wait_for_rest()
    assert idle in stack.log_ids()
    maintain.pass_time(minutes=4)
    maintain.wait_for(lambda: idle not in stack.log_ids(), "the next reclaim")
    maintain.wait_for_rest()
    assert not report.exists()
    maintain.pass_time(minutes=55)
    maintain.wait_for(report.exists, "the next report")
    assert maintain.stop() == 0
    assert "error" not in maintain.output() and "warning" not in maintain.output()


def test_a_large_log_whose_visit_has_ended_is_reclaimed_before_compact_sees_it(stack):
    stack.configure(USAGE_MAX_LOG_BYTES=65536)
    add_log(stack, opened("tensors", ts="2026-03-02T10:00:00Z") * 500)
    with open(stack.root / ".ledger.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)  # Reclaim waits for it, and compact does not.
        maintain = Maintain(stack, "--max-age", "9999d")
        maintain.wait_for_first_steps()
        maintain.wait_for(lambda: len(children(maintain.pid)) == 1, "reclaim alone is left")
    maintain.wait_for(lambda: not stack.log_ids(), "the reclaim")
    period, = run_json(stack, "history", "--min-sessions", "1")["periods"]
    assert period["visits"] == 1


@pytest.mark.parametrize("bursts_a_minute", [1, 6])
def test_newcomers_at_the_full_rate_never_find_the_quota_full(stack, bursts_a_minute):
    """The test itself keeps to the rate of new logs, since Redis's clock cannot be moved. The root
    starts with 904 logs. If maintain reclaimed only every five minutes, the quota would be full in
    two."""
    stack.redis.start()
    stack.pool.start(env={"USAGE_MAX_NEW_LOGS_PER_MINUTE": 100000})
    stack.nginx.lift_edge_limits()
    stack.nginx.start()
    add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    maintain = Maintain(stack)
    maintain.wait_for(lambda: not stack.log_ids(), "the first reclaim")
    maintain.wait_for_rest()
    high_water = MAX_LOGS - 2 * NEW_LOGS_PER_MINUTE
    for _ in range(high_water):
        add_log(stack, fresh("graph"))

    minutes, size = 10, NEW_LOGS_PER_MINUTE // bursts_a_minute
    for _ in range(minutes * bursts_a_minute):
        assert burst(stack, size) == {WRITTEN: size}
        is_crowded = len(stack.log_ids()) > high_water
        maintain.pass_time(seconds=10)
        if is_crowded:
            maintain.wait_for(lambda: len(stack.log_ids()) <= high_water, "it reclaims")
            maintain.wait_for_rest()
        maintain.pass_time(seconds=60 / bursts_a_minute - 10)
    assert maintain.stop() == 0
    assert reading(stack)[0].total() == 1 + high_water + minutes * NEW_LOGS_PER_MINUTE


@pytest.mark.parametrize("setting, arguments, ages_left", [
    (None, [], [1, 20]), (" 2 W", [], [1]), ("0", [], [1, 20, 40]),
    ("2w", ["--max-age", "30d"], [1, 20])])
def test_the_longest_life_is_the_option_or_else_the_setting(stack, setting, arguments, ages_left):
    stack.configure(USAGE_MAX_AGE=setting)
    today = datetime.datetime.now(datetime.timezone.utc)
    ages = {add_log(stack, opened("graph", ts=f"{today - datetime.timedelta(age):%FT%TZ}")
                    + fresh("graph")): age
            for age in (1, 20, 40)}
    idle = add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    maintain = Maintain(stack, *arguments)
    maintain.wait_for(lambda: idle not in stack.log_ids(), "the first reclaim")
    maintain.wait_for_rest()
    assert sorted(ages[log_id] for log_id in stack.log_ids()) == ages_left


def test_a_failed_step_is_tried_again_and_holds_up_no_other(stack):
    metrics = stack.directory / "later" / "prom"
    add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    maintain = Maintain(stack, "--metrics", metrics)
    maintain.wait_for_output("counts failed (exit 73)")
    maintain.wait_for(lambda: not stack.log_ids(), "it reclaims")
    metrics.parent.mkdir()
    maintain.pass_time(seconds=5)
    maintain.wait_for_output("counts works again")
    assert holds(metrics, f"{GRAPH} 1")


def test_an_edited_quota_takes_effect(stack):
    for idle in [0] * 9 + [8 * DAY_SECONDS]:
        add_log(stack, fresh("graph"), idle=idle)
    maintain = Maintain(stack)
    maintain.wait_for(lambda: len(stack.log_ids()) == 9, "the first reclaim")
    stack.configure(USAGE_MAX_LOGS=9, USAGE_MAX_NEW_LOGS_PER_MINUTE=1)
    maintain.pass_time(seconds=10)
    maintain.wait_for(lambda: len(stack.log_ids()) == 6, "it keeps two thirds")


@pytest.mark.parametrize("spoiled", ["schema", "env file"])
def test_after_a_bad_edit_the_steps_go_on_with_what_last_loaded(stack, spoiled):
    metrics, schema = stack.directory / "prom", stack.own_schema()
    stack.configure(USAGE_MAX_LOGS=30)
    stack.redis.start()
    stack.pool.start()
    stack.nginx.start()
    assert burst(stack, 11) == {WRITTEN: 11}
    maintain = Maintain(stack, "--keep", "10", "--metrics", metrics)
    maintain.wait_for(lambda: len(stack.log_ids()) == 10 and metrics.exists(), "the first round")
    maintain.wait_for_rest()

    path = schema if spoiled == "schema" else stack.env_file
    good = path.read_text()
    path.write_text(good + "USAGE_MAX_LOGS=many\n")
    for _ in range(2):
        assert burst(stack, 15) == {WRITTEN: 15}
        maintain.pass_time(minutes=1)
        maintain.wait_for(lambda: len(stack.log_ids()) == 10, "it reclaims")
        maintain.wait_for_rest()
    assert holds(metrics, "} 41\n")
    assert maintain.output().count("keeping the last settings and schema") == 1
    assert "failed" not in maintain.output()

    path.write_text(good)
    maintain.pass_time(seconds=10)
    maintain.wait_for_output("load again")


def test_a_hung_step_is_killed_and_does_not_delay_the_end(stack):
    metrics = stack.directory / "prom"
    add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    with open(f"{metrics}.usagelog-draft", "w") as draft:
        # As if another run were writing the file. The counts step hangs on this lock.
        fcntl.flock(draft, fcntl.LOCK_EX)
        maintain = Maintain(stack, "--metrics", metrics)
        maintain.wait_for_first_steps()
        counts = wait_until(lambda: (steps := children(maintain.pid)) and len(steps) == 1
                            and not stack.log_ids() and steps[0], "counts alone")
        os.kill(counts, signal.SIGSTOP)
        maintain.pass_time(minutes=30)
        maintain.wait_for_output("counts failed (signal 9)")
        maintain.wait_for_rest()
        maintain.pass_time(seconds=5)
        wait_until(lambda: children(maintain.pid), "the next counts")
        assert maintain.stop() == 0


@pytest.mark.parametrize("arguments, settings, status, cause", [
    (["--idle", "7"], {}, os.EX_USAGE, "--idle"),
    (["--max-age", "soon"], {}, os.EX_USAGE, "--max-age"),
    (["--keep", "-1"], {}, os.EX_USAGE, "--keep"),
    ([], {"SERVER_MODE": "false"}, os.EX_CONFIG, "SERVER_MODE"),
])
def test_what_cannot_work_is_refused_at_the_start(stack, arguments, settings, status, cause):
    result = stack.usagelog("maintain", *arguments, env=settings, check=False)
    assert result.returncode == status and cause in result.stderr


@pytest.mark.parametrize("archive", ["root", "root/archive", "root/a/b/", "link/root/archive",
                                     "missing/../root/archive"])
@pytest.mark.parametrize("is_mounted", [True, False])
def test_an_archive_in_the_root_is_refused_at_the_start(stack, archive, is_mounted):
    (stack.directory / "link").symlink_to(".")
    if not is_mounted:
        stack.root.rmdir()
    before = sorted(stack.directory.rglob("*"))
    result = stack.usagelog("maintain", "--archive", archive, check=False)
    assert result.returncode == os.EX_CANTCREAT and "outside the root" in result.stderr
    assert sorted(stack.directory.rglob("*")) == before


def test_an_erased_log_is_deleted_within_seconds_and_no_other_is(stack):
    visitor = stack.start().visitor()
    assert visitor.post().verdict == WRITTEN
    maintain = Maintain(stack)
    maintain.wait_for(lambda: (stack.root / ".ledger.lock").exists(), "the first reclaim")
    maintain.wait_for_rest()
    idle = add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    stack.request(b"", DOCUMENT_URI="/api/event-log/me/erase",
                  HTTP_COOKIE=f"usage_log={visitor.cookies['usage_log']}")
    assert list(stack.root.glob(".erased-*/events.log"))
    maintain.pass_time(seconds=5)
    maintain.wait_for(lambda: not list(stack.root.glob(".erased-*")), "it deletes the log")
    maintain.wait_for_rest()
    assert stack.log_ids() == [idle] and reading(stack)[0].total() == 2


def test_too_little_room_is_warned_of(stack):
    assert "the quota may fill" in Maintain(stack, "--keep", "905").output()


@pytest.mark.parametrize("arguments, settings, words", [
    (["--max-age", "32d"], {}, "longer than the visitor's page promises"),
    (["--report", "usage.html", "--sealed"], {"USAGE_HISTORY": "false"}, "USAGE_HISTORY is false")])
def test_an_option_at_odds_with_a_setting_is_warned_of_and_logs_are_still_deleted(
        stack, monkeypatch, arguments, settings, words):
    monkeypatch.chdir(stack.directory)
    stack.configure(**settings)
    add_log(stack, fresh("graph"), idle=8 * DAY_SECONDS)
    maintain = Maintain(stack, *arguments)
    maintain.wait_for(lambda: not stack.log_ids(), "it reclaims")
    assert words in maintain.output()


def test_a_sealed_report_with_marks_is_served_only_to_those_who_log_in(stack):
    report, marks = stack.directory / "usage.html", stack.directory / "marks"
    marks.write_text("2020-01-01 v1\n")
    for _ in range(5):
        add_log(stack, opened("graph", ts="2020-01-01T00:00:00Z"))
    maintain = Maintain(stack, "--report", report, "--sealed", "--marks", marks)
    maintain.wait_for(lambda: holds(report, '"sealed":true'), "the report is written")
    assert '"label":"v1"' in report.read_text()

    stack.nginx.edit("report.conf", "alias /var/lib/usagelog/usage.html", f"alias {report}")
    stack.nginx.edit("example-site.conf", "# include usagelog/report", "include usagelog/report")
    stack.nginx.add_to_site("""satisfy any; allow all; expires 1h;
                               add_header Content-Security-Policy "default-src 'self'";""")
    stack.nginx.start()

    def fetch(login):
        header = "Basic " + base64.b64encode(login.encode()).decode()
        return stack.visitor().get("/usage-report", headers={"Authorization": header})

    assert stack.visitor().get("/usage-report").status == 401
    assert fetch("team:secret").status == 403  # There is no file of logins yet.
    (stack.nginx.directory / "usagelog.htpasswd").write_text("team:{PLAIN}secret\n")
    assert fetch("team:guess").status == 401
    page = fetch("team:secret")
    assert (page.status, page.text) == (200, report.read_text())
    assert [page.header(name) for name in ("Cache-Control", "Content-Security-Policy")] == [
        "no-store", None]


@pytest.mark.parametrize("option", [["--sealed"], ["--marks", "marks"]])
def test_an_option_for_a_report_that_is_not_written_is_refused(stack, option):
    result = stack.usagelog("maintain", *option, check=False)
    assert result.returncode == 64 and "need --report" in result.stderr
