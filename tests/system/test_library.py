"""libusagelog, in real host processes."""

import re
import stat
import sys
import textwrap
from pathlib import Path

import pytest

from harness import PREFIX, USAGELOG, parse_line
from harness.emitters import LIBRARY, build, library_environment

LINE = re.compile(r"ts=\S{20} event=view_opened schema_version=1 run_id=[0-9a-f]{8} view=graph")
LINE_BYTES = 86
HOST = """
import ctypes, fcntl, os, pathlib, resource, shutil, signal, sys, threading
WRITTEN, OFF, INVALID, FULL, UNAVAILABLE = range(5)
library = ctypes.CDLL("libusagelog.so.0")
library.usagelog_problem.restype = ctypes.c_char_p
root = pathlib.Path(sys.argv[1])
log = root / "events.log"

def record(event, *strings, function=library.usagelog_record):
    fields = (ctypes.c_char_p * len(strings))(*strings)
    return function(event, fields, ctypes.c_size_t(len(strings) // 2))

def log_descriptors():
    return [int(fd.name) for fd in pathlib.Path("/proc/self/fd").iterdir() if fd.resolve() == log]

def emit(**options):
    return record(b"view_opened", b"view", b"graph", **options)
"""


@pytest.fixture(autouse=True)
def local_mode(stack):
    stack.use_local_mode()


def host(stack, script, **settings):
    """Runs the script, which makes its own assertions. The library must print nothing."""
    result = stack.run(sys.executable, "-I", "-c", HOST + textwrap.dedent(script), stack.root,
                       env={**library_environment(), **settings})
    assert (result.stdout, result.stderr) == ("", "")


def assert_lines(stack, count):
    lines = stack.lines()
    assert len(lines) == count and all(map(LINE.fullmatch, lines))


def test_it_exports_what_its_header_declares_and_no_more(stack):
    symbols = stack.run("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).stdout
    declared = re.findall(r"^\w.*\b(usagelog_\w+)\(", (PREFIX / "include/usagelog.h").read_text(),
                          re.MULTILINE)
    assert sorted(symbols.split()) == sorted(declared) == [
        "usagelog_enabled", "usagelog_problem", "usagelog_record", "usagelog_record_after_check"]
    assert "[libusagelog.so.0]" in stack.run("readelf", "-d", LIBRARY).stdout


def test_the_first_event_makes_a_private_log(stack):
    host(stack, """
        assert library.usagelog_enabled() == 1 and library.usagelog_problem() is None
        assert not root.parent.exists()
        assert record(b"mcp_tool_called", b"outcome", b"ok", b"tool", b"top_ops") == WRITTEN
    """, USAGE_FSYNC=1, USAGE_MISSPELLED=1)
    assert stack.lines()[0].endswith(" tool=top_ops outcome=ok")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (stack.root, stack.log_path())] == [
        0o700, 0o600]


def test_an_invalid_event_makes_nothing(stack):
    host(stack, r"""
        for event in [(b"view_open", b"view", b"graph"), (b"view_opened",), (None,),
                      (b"view_opened", b"view", b"graph\nts=1"), (b"view_opened", b"view", None),
                      (b"view_opened", None, b"graph"), (b"view_opened", *[b"view", b"graph"] * 2),
                      (b"view_opened", b"view", b"graph", b"user", b"x")]:
            assert record(*event) == INVALID, event
        assert library.usagelog_record(b"view_opened", None, ctypes.c_size_t(1)) == INVALID
    """)
    assert not list(stack.home.iterdir())


@pytest.mark.parametrize("name, value, problem", [
    ("USAGE_RECORDING_DISABLED", "true", None),
    ("USAGE_RECORDING_DISABLED", "please", None),
    ("SERVER_MODE", "true", None),
    ("SERVER_MODE", "perhaps", b"SERVER_MODE"),
    ("USAGE_SCHEMA", "absent.json", b"absent.json"),
])
def test_it_is_off_and_makes_nothing(stack, name, value, problem):
    host(stack, f"""
        assert library.usagelog_enabled() == 0
        assert emit() == emit(function=library.usagelog_record_after_check) == OFF
        problem = library.usagelog_problem()
        assert {problem} in problem if {problem} else problem is None
    """, USAGE_DIR=stack.root, **{name: value})
    assert not list(stack.home.iterdir())


def test_the_marker_is_noticed_by_the_next_event(stack):
    host(stack, """
        after_check = library.usagelog_record_after_check
        assert library.usagelog_enabled() == 1 and emit(function=after_check) == WRITTEN
        (root / "disabled").touch()
        assert emit(function=after_check) == OFF and library.usagelog_enabled() == 0
        (root / "disabled").unlink()
        assert emit() == WRITTEN and library.usagelog_enabled() == 1
        (root / "disabled").touch()
        assert emit() == OFF
    """)
    assert_lines(stack, 2)


@pytest.mark.parametrize("change", [
    "log.unlink()",
    "shutil.rmtree(root)",
    "root.rename('moved')",
    "log.rename('moved'); log.touch()",
    "os.truncate(log, 0)",
])
def test_a_log_that_is_taken_away_is_made_again(stack, change):
    host(stack, f"assert emit() == emit() == WRITTEN; {change}; assert emit() == WRITTEN")
    assert_lines(stack, 1)


@pytest.mark.parametrize("change", ["log.symlink_to(os.path.abspath('moved'))", "os.mkfifo(log)"])
def test_only_a_regular_file_is_written(stack, change):
    host(stack, f"emit(); log.rename('moved'); {change}; assert emit() == UNAVAILABLE")
    assert (stack.directory / "moved").stat().st_size == LINE_BYTES


def test_a_relative_root_stays_where_it_was(stack):
    stack.root = stack.directory / "relative"
    host(stack, "emit(); os.chdir('home'); emit()", USAGE_DIR="relative")
    assert_lines(stack, 2)


@pytest.mark.parametrize("cap, count", [(3 * LINE_BYTES, 3), (3 * LINE_BYTES - 1, 2)])
def test_the_cap_is_exact(stack, cap, count):
    host(stack, f"assert [emit() for _ in range({count + 1})] == [WRITTEN] * {count} + [FULL]",
         USAGE_MAX_LOG_BYTES=cap)
    assert_lines(stack, count)


def test_another_writers_torn_line_is_closed(stack):
    host(stack, "emit(); log.open('ab', buffering=0).write(b'torn'); emit()")
    assert [line[:4] for line in stack.lines()] == ["ts=2", "torn", "ts=2"]


@pytest.mark.slow
def test_it_waits_for_the_lock_but_not_for_ever(stack):
    host(stack, """
        emit()
        holder = log.open()
        fcntl.flock(holder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert emit() == UNAVAILABLE

        def compact():
            shutil.copy(log, root / "new")
            (root / "new").rename(log)
            holder.close()
        threading.Timer(0.05, compact).start()
        assert emit() == WRITTEN
    """)
    assert_lines(stack, 2)


@pytest.mark.slow
def test_a_host_that_keeps_the_log_open_does_not_stop_compaction(stack):
    host(stack, f"""
        import subprocess
        assert [emit() for _ in range(100)] == [WRITTEN] * 100
        subprocess.run(["{USAGELOG}", "compact", "--over", "1"], check=True, capture_output=True)
        assert emit() == WRITTEN
    """)
    assert [parse_line(line).get("count") for line in stack.lines()] == ["100", None]


@pytest.mark.parametrize("room", [0, 10])
def test_a_file_size_limit_raises_no_signal_and_tears_no_line(stack, room):
    host(stack, f"""
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, ({LINE_BYTES + room},) * 2)
        assert [emit(), emit()] == [WRITTEN, UNAVAILABLE]
        assert not signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
        assert emit() == UNAVAILABLE and not signal.sigpending()
        signal.pthread_kill(threading.get_ident(), signal.SIGXFSZ)
        assert emit() == UNAVAILABLE and signal.sigpending() == {{signal.SIGXFSZ}}
    """)
    assert stack.log_path().stat().st_size == LINE_BYTES


def test_a_descriptor_that_the_host_takes_over_is_left_alone(stack):
    host(stack, """
        emit()
        [own] = log_descriptors()
        os.dup2(os.open("own", os.O_RDWR | os.O_CREAT), own)
        fcntl.flock(own, fcntl.LOCK_EX)
        assert emit() == WRITTEN
        assert os.path.samestat(os.fstat(own), os.stat("own")) and os.fstat(own).st_size == 0
        assert "FLOCK" in open(f"/proc/self/fdinfo/{own}").read()
    """)
    assert_lines(stack, 2)


def test_the_log_never_becomes_standard_output(stack):
    host(stack, """
        os.closerange(0, 2)
        emit()
        assert not os.path.exists("/proc/self/fd/1")
    """)
    assert_lines(stack, 1)


def test_a_child_does_not_share_its_parents_lock(stack):
    host(stack, """
        assert emit() == WRITTEN and log_descriptors()
        if os.fork() == 0:
            os._exit(len(log_descriptors()) or emit())
        assert os.wait()[1] == 0
    """)
    assert len({parse_line(line)["run_id"] for line in stack.lines()}) == 1
    assert_lines(stack, 2)


@pytest.mark.parametrize("cap", [1 << 30, 500 * LINE_BYTES])
def test_threads_forks_and_cancellation_lose_nothing(stack, cap):
    build(stack, Path(__file__).with_name("library_host.c"), "-pthread")
    result = stack.run("./program", stack.log_path(),
                       env={**library_environment(), "USAGE_MAX_LOG_BYTES": cap})
    assert_lines(stack, int(result.stdout))
    assert 500 * LINE_BYTES <= stack.log_path().stat().st_size <= cap
