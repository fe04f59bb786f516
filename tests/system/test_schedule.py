"""The shipped timers, cron lines and alerts, with the programs that read them."""

import configparser
import os
import re
import shlex
import shutil
import time
import urllib.request
from pathlib import Path

import pytest

from harness import SOURCE, USAGELOG, burst, new_id, reserve_port
from harness.processes import SEARCH_PATH, Server, children, program
from harness.roots import DAY_SECONDS, LATER, add_log, line, opened, reading

CONF = SOURCE / "conf"
JOBS = ["reclaim", "compact", "counts"]
QUOTA = 1024
NEW_LOGS_PER_MINUTE = 60


def unit(name):
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string((CONF / "systemd" / name).read_text().replace("\\\n", ""))
    return parser


def arguments(job):
    """What the job's service runs, from the command's name on."""
    words = shlex.split(unit(f"usagelog-{job}.service")["Service"]["ExecStart"])
    return words[words.index(job):]


@pytest.mark.parametrize("job", JOBS)
def test_cron_and_systemd_run_the_same_command_and_it_works(stack, job):
    assert " ".join(arguments(job)) in (CONF / "usagelog.cron").read_text()
    stack.usagelog(*(Path(word).name for word in arguments(job)))


def test_the_service_and_the_timers_may_run_together(stack):
    for idle in [0] * 20 + [8 * DAY_SECONDS] * 200:
        add_log(stack, opened("graph", ts=LATER), idle=idle)
    service = Server(stack.directory / "maintain.output")
    stack.defer(service.stop)
    service.launch([USAGELOG, "--env-file", stack.env_file,
                    *(Path(word).name for word in arguments("maintain"))],
                   env=stack.environment(), cwd=stack.directory)
    for job in JOBS:
        stack.usagelog(*(Path(word).name for word in arguments(job)))
    service.wait_for(lambda: not children(service.pid), "its steps end")
    assert service.stop() == 0 and "failed" not in service.output()
    assert len(stack.log_ids()) == 20
    assert '{view="graph"} 220\n' in (stack.directory / "usagelog.prom").read_text()


def test_systemd_accepts_the_units(stack):
    for job in JOBS:
        for name in (f"usagelog-{job}.service", f"usagelog-{job}.timer"):
            text = (CONF / "systemd" / name).read_text()
            (stack.directory / name).write_text(re.sub(r"(?<=ExecStart=)\S+", str(USAGELOG), text))
    result = stack.run(program("systemd-analyze"), "verify", "--man=no",
                       *stack.directory.glob("usagelog-*"))
    assert "usagelog" not in result.stderr


@pytest.mark.parametrize("job", [*JOBS, "devices"])
def test_the_timers_fire_in_the_hour_that_summer_time_repeats(stack, job):
    calendar = unit(f"usagelog-{job}.timer")["Timer"]["OnCalendar"]
    text = stack.run(program("systemd-analyze"), "calendar", "--iterations=3",
                     "--base-time=2026-10-25 00:58:40 UTC", calendar,
                     env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}).stdout
    assert re.search(r"2026-10-25 01:0\d:\d\d UTC", text)


def test_node_exporter_serves_the_textfile_through_a_symlink(stack):
    add_log(stack, line("report_loaded", kind="npe", source="demo", count=17) + opened("graph"))
    written, textfiles = stack.directory / "usagelog.prom", stack.directory / "textfiles"
    stack.usagelog("counts", "--format", "prometheus", "--output", written)
    stack.run(program("promtool"), "check", "metrics", input=written.read_text())
    textfiles.mkdir()
    (textfiles / written.name).symlink_to(written)
    address = f"127.0.0.1:{reserve_port()}"
    exporter = Server(stack.directory / "exporter.output")
    stack.defer(exporter.stop)
    exporter.launch([shutil.which("node_exporter", path=SEARCH_PATH)
                     or program("prometheus-node-exporter"), f"--web.listen-address={address}",
                     "--collector.disable-defaults", "--collector.textfile",
                     f"--collector.textfile.directory={textfiles}"], env=stack.environment())
    exporter.wait_for_output("TLS is disabled")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    served = direct.open(f"http://{address}/metrics").read().decode()
    assert 'ttnn_visualizer_report_loaded_total{kind="npe",source="demo"} 17\n' in served
    assert "node_textfile_scrape_error 0\n" in served
    assert re.search(r'^node_textfile_mtime_seconds\{file="(.*/)?usagelog\.prom"\}', served, re.M)


def write_visitors(root, first_second, count):
    """Writes a log for each of `count` seconds. Every third has two batches. The others have one,
    like those of visitors who keep no cookie."""
    for second in range(first_second, first_second + count):
        directory = f"{root}/{new_id()}"
        os.mkdir(directory)
        log = os.open(f"{directory}/events.log", os.O_WRONLY | os.O_CREAT, 0o600)
        times = [second] if second % 3 else [second - 1, second]
        os.write(log, "".join(opened("graph" if at == second else "npe", ts=time.strftime(
            "%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))) for at in times).encode())
        os.utime(log, (second, second))
        os.close(log)


def test_hours_of_the_most_new_logs_never_fills_the_quota(stack):
    timer = unit("usagelog-reclaim.timer")["Timer"]
    minutes = int(re.fullmatch(r"\*:0/(\d+) UTC", timer["OnCalendar"])[1])
    # The quota must also have room for the visitors who come while the timer is late.
    late = int(re.fullmatch(r"(\d+)s", timer["AccuracySec"])[1]) * NEW_LOGS_PER_MINUTE // 60
    arrivals = minutes * NEW_LOGS_PER_MINUTE
    hours, start = 2, int(time.time()) - DAY_SECONDS
    for second in range(start, start + hours * 3600, minutes * 60):
        write_visitors(stack.root, second, arrivals)
        assert sum(len(name) == 32 for name in os.listdir(stack.root)) + late <= QUOTA
        stack.usagelog(*arguments("reclaim"))
    assert reading(stack)[0]["view_opened", "graph"] == hours * 60 * NEW_LOGS_PER_MINUTE

    # Send the next interval's visitors through the real pool, with the rate limits lifted.
    stack.lift_limits()
    assert burst(stack.start(), arrivals + late) == {(204, "written"): arrivals + late}
