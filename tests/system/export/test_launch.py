"""What a local pool does at launch, and the manual's nginx example for it."""

import json
import os
import re
import stat

import pytest

from harness import SOURCE, parse_line, reserve_port
from harness.processes import Server, program
from harness.receiver import opt_in

OLD_LINE = "ts=2021-03-04T05:06:07Z event=view_opened schema_version=1 run_id=3fa9c21e view=npe\n"


def launch(stack, **variables):
    """The fields of the event that a launch records."""
    stack.pool.start(env=variables)
    assert stack.pool.stop() == 0
    return parse_line(stack.lines()[-1])


def test_one_app_start_with_the_pools_run_id_and_no_cookie_or_redis(stack):
    stack.pool.start(env={"TT_METAL_HOME": stack.directory, "APP_DATA_DIRECTORY": stack.directory,
                          "USAGE_APP_VERSION": "0.108.1", "USAGE_APP_PYTHON_VERSION": "3.10",
                          "USAGE_APP_LAUNCH_MODE": " Wheel "})
    assert stack.pool.reload()
    response = stack.request()
    assert response.outcome == "written" and not response.header("Set-Cookie")
    first, second = stack.lines()
    assert re.fullmatch(r"ts=\S+Z event=app_start schema_version=1 "
                        f"run_id={parse_line(second)['run_id']} version=0.108.1 "
                        "deployment_mode=tt_metal_home launch_mode=wheel os=linux "
                        "python_version=3.10", first)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in stack.home.rglob("*")} == {
        ".ttnn-visualizer": 0o700, "usage": 0o700, "events.log": 0o600}
    assert "warning" not in stack.pool.output()


def test_a_version_of_another_shape_is_unknown_and_each_launch_has_its_own_run(stack):
    first = launch(stack)
    second = launch(stack, USAGE_APP_VERSION="1.0+dev", USAGE_APP_PYTHON_VERSION="3.10.12")
    for fields in (first, second):
        assert (fields["version"], fields["python_version"], fields["launch_mode"]) \
            == ("unknown", "unknown", "source")
    assert first["run_id"] != second["run_id"]


def test_the_deployment_mode_without_tt_metal(stack):
    signs = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container")
    here = "container" if any(map(os.path.exists, signs)) else "local_upload"
    assert launch(stack, TT_METAL_HOME=" ")["deployment_mode"] == here
    assert launch(stack, container="podman")["deployment_mode"] == "container"


def test_a_bad_launch_mode_exits_78_before_anything_is_made(stack):
    result = stack.usagelogd(env={"USAGE_APP_LAUNCH_MODE": "pip"}, check=False)
    assert result.returncode == 78
    assert "USAGE_APP_LAUNCH_MODE must be one of: source, wheel, hosted" in result.stderr
    assert not os.listdir(stack.home) and not stack.pool.socket.exists()


def test_check_and_a_second_pool_record_nothing(stack):
    stack.usagelogd("--check")
    assert not os.listdir(stack.home)
    stack.pool.start()
    assert stack.usagelogd(check=False).returncode == 78
    assert len(stack.lines()) == 1


def test_with_recording_disabled_nothing_is_created(stack):
    stack.start_pool(USAGE_RECORDING_DISABLED="1")
    assert stack.request().outcome == "disabled"
    stack.pool.stop()
    assert not os.listdir(stack.home)


def test_under_the_marker_nothing_is_compacted_recorded_or_added(stack, receiver):
    stack.write_log(None, OLD_LINE * 100)
    opt_in(stack, receiver.url)
    stack.usagelog("disable")
    before = {path: path.read_bytes() for path in stack.root.iterdir()}
    stack.start_pool(USAGE_MAX_LOG_BYTES=len(OLD_LINE) * 100).pool.stop()
    assert {path: path.read_bytes() for path in stack.root.iterdir()} == before
    assert not receiver.pushes


@pytest.mark.parametrize("lines, left", [(70, 70), (80, 1), (100, 1)])
def test_a_log_near_the_cap_is_compacted_before_app_start(stack, lines, left):
    stack.write_log(None, OLD_LINE * lines)
    assert launch(stack, USAGE_MAX_LOG_BYTES=len(OLD_LINE) * 100)["event"] == "app_start"
    old = [parse_line(line) for line in stack.lines()[:-1]]
    assert (len(old), sum(int(fields.get("count", 1)) for fields in old)) == (left, lines)


def test_a_log_that_stays_full_gets_a_warning_and_the_pool_starts(stack):
    stack.write_log(None, "garbage\n" * 1024)
    stack.start_pool(USAGE_MAX_LOG_BYTES=8192)
    assert "app_start was not recorded: the log is full" in stack.pool.output()
    assert stack.log_path().read_text() == "garbage\n" * 1024


@pytest.mark.parametrize("declared", [False, True])
def test_a_schema_without_our_app_start_still_serves(stack, declared):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    schema["events"]["app_start"]["fields"]["colour"] = {"values": ["red"]}
    if not declared:
        del schema["events"]["app_start"]
    path.write_text(json.dumps(schema))
    assert stack.start_pool().request().outcome == "written"
    assert len(stack.lines()) == 1
    assert bool(re.search("warning.*colour", stack.pool.output())) == declared


def test_the_example_for_nginx(stack):
    example = (SOURCE / "conf/local-nginx.conf").read_text()
    port = reserve_port()
    for old, new in [("/run/user/1000/usagelogd.sock", stack.pool.socket),
                     ("127.0.0.1:8080", f"127.0.0.1:{port}"),
                     ("127.0.0.1:8000", f"127.0.0.1:{stack.flask_port}")]:
        assert old in example
        example = example.replace(old, str(new))
    (stack.home / "nginx.conf").write_text(("user root;" if os.geteuid() == 0 else "") + example)
    nginx = Server(stack.directory / "nginx.output")
    stack.defer(nginx.stop)
    stack.start_pool().start_flask(pages=[SOURCE / "tests/browser/client"])
    nginx.launch([program("nginx"), "-p", stack.home, "-c", "nginx.conf"])
    nginx.wait_for((stack.home / "nginx.pid").exists, "nginx listens")
    visitor = stack.visitor(port=port)
    assert visitor.post().verdict == (204, "written")
    assert visitor.get("/index.html").status == 200
    assert [parse_line(line)["event"] for line in stack.lines()] == ["app_start", "view_opened"]
