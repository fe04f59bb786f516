"""usagelog devices, on made-up /proc trees."""

import re
import socket

import pytest

from harness import SOURCE, USAGELOG
from harness.roots import samples

SAMPLE = f'tt_process_count{{hostname="{socket.gethostname()}"}}'


def make_proc(stack, devices):
    proc = stack.directory / "proc"
    proc.mkdir()
    for name, pids in devices.items():
        directory = proc / "driver/tenstorrent" / name
        directory.mkdir(parents=True)
        (directory / "pids").write_bytes(pids.encode())
    return proc


# These PIDs are above any that Linux hands out, or belong to init, so none is the command's own.
@pytest.mark.parametrize("devices, expected", [
    pytest.param({"0": "1\n4194304\n", "1": "4194304\n"}, 2, id="a PID on two devices"),
    pytest.param({"0": "0\n0\n1\n", "12": "0\n"}, 2, id="several zeros"),
    pytest.param({"0": "", "1": ""}, 0, id="idle devices"),
    pytest.param({"0": "\ufeff 1\r\n\r\n4194304"}, 2, id="an untidy list"),
    pytest.param({"0": "1\n", "version": "0\n"}, 1, id="a directory that is no device"),
])
def test_the_gauge_is_the_size_of_the_union(stack, devices, expected):
    result = stack.usagelog("devices", "--proc", make_proc(stack, devices))
    assert samples(result.stdout) == [f"{SAMPLE} {expected}"]
    assert result.stderr == ""


def test_our_own_pid_is_left_out(stack):
    proc = make_proc(stack, {"0": "0\n"})
    script = 'echo $$ >>"$1/driver/tenstorrent/0/pids"; exec "$0" devices --proc "$1"'
    assert samples(stack.run("sh", "-c", script, USAGELOG, proc).stdout) == [f"{SAMPLE} 1"]


MAJORS = "Character devices:\n  1 mem\n{}\nBlock devices:\n  7 loop\n"


def test_a_driver_too_old_to_list_pids_is_an_error(stack):
    proc = make_proc(stack, {})
    (proc / "devices").write_text(MAJORS.format("241 tenstorrent\n"))
    result = stack.usagelog("devices", "--proc", proc, check=False)
    assert (result.returncode, result.stdout) == (74, "")
    assert "tt-kmd 2.5.0" in result.stderr


@pytest.mark.parametrize("driver_is_loaded", [False, True])
def test_no_devices_is_a_warning_and_zero(stack, driver_is_loaded):
    proc = make_proc(stack, {})
    (proc / "devices").write_text(MAJORS.format("241 tenstorrent\n" * driver_is_loaded))
    if driver_is_loaded:
        (proc / "driver/tenstorrent").mkdir(parents=True)
    result = stack.usagelog("devices", "--proc", proc)
    assert samples(result.stdout) == [f"{SAMPLE} 0"]
    assert "no devices" in result.stderr


@pytest.mark.parametrize("damage, cause", [
    # Root can read a file of any mode, so this makes it unreadable by making it a directory.
    (lambda pids: (pids.unlink(), pids.mkdir()), "1/pids: Is a directory"),
    (lambda pids: pids.unlink(), "1/pids: No such file"),
    (lambda pids: pids.write_text("1\n-2\n"), "1/pids: line 2 is not a PID"),
    (lambda pids: pids.write_text("4194305\n"), "1/pids: line 1 is not a PID"),
    (lambda pids: pids.parents[3].rename(pids.parents[4] / "gone"), "No such file"),
])
def test_a_failed_scan_keeps_the_last_value(stack, damage, cause):
    proc = make_proc(stack, {"0": "0\n", "1": "1\n"})
    output = stack.directory / "devices.prom"
    stack.usagelog("devices", "--proc", proc, "--output", output)
    damage(proc / "driver/tenstorrent/1/pids")

    for arguments in (["--output", output], []):
        result = stack.usagelog("devices", "--proc", proc, *arguments, check=False)
        assert (result.returncode, result.stdout) == (74, "")
        assert cause in result.stderr
    assert samples(output.read_text()) == [f"{SAMPLE} 2"]


def test_the_file_suits_a_textfile_collector(stack):
    output = stack.directory / "devices.prom"
    stack.usagelog("devices", "--proc", make_proc(stack, {"0": "1\n"}), "--output", output)
    assert output.stat().st_mode & 0o777 == 0o644
    result = stack.run("promtool", "check", "metrics", input=output.read_text(), check=False)
    # Those who use the metric rely on its name, so promtool's complaint about it is expected.
    assert result.stderr.splitlines() == [
        'tt_process_count non-histogram and non-summary metrics should not have "_count" suffix']


def test_systemd_accepts_the_units_and_their_command_works(stack):
    units = [stack.directory / f"usagelog-devices.{kind}" for kind in ("service", "timer")]
    for unit in units:
        text = (SOURCE / "conf/systemd" / unit.name).read_text()
        unit.write_text(text.replace("/usr/bin/usagelog", str(USAGELOG))
                        .replace("/var/lib/usagelog", str(stack.directory)))
    verdict = stack.run("systemd-analyze", "verify", "--man=no", *units)
    assert "usagelog-devices" not in verdict.stderr

    command = re.search("^ExecStart=(.*)", units[0].read_text(), re.MULTILINE)[1]
    stack.run(*command.split(), "--proc", make_proc(stack, {"0": "1\n"}))
    assert samples((stack.directory / "devices.prom").read_text()) == [f"{SAMPLE} 1"]
