"""scripts/demo, the first command that a newcomer runs."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from harness import PREFIX, SOURCE, reserve_port, wait_until
from harness.processes import Server, children, is_running


@pytest.fixture
def demo(stack):
    server = Server(stack.directory / "demo.output")
    stack.defer(server.stop)
    # A setting left in the user's shell must not reach the demo.
    environment = stack.environment({"USAGELOG_PREFIX": PREFIX, "TMPDIR": stack.directory,
                                     "USAGE_RECORDING_DISABLED": "true"})
    # As from a terminal, even if the tests run in the background, where SIGINT is ignored.
    server.launch(["env", "--default-signal=INT", SOURCE / "scripts/demo", reserve_port()],
                  env=environment, start_new_session=True)
    server.wait_for_output("Ctrl-C")
    return server


def descendants(pid):
    return [found for child in children(pid) for found in (child, *descendants(child))]


def server_named(demo, name):
    def is_it(pid):
        with contextlib.suppress(OSError):  # The child may be a `sleep` that has just ended.
            return Path(f"/proc/{pid}/comm").read_text().startswith(name)

    return next(filter(is_it, children(demo.pid)))


def post_as_told(stack, demo):
    return stack.run("sh", "-c", re.search(r"curl -i (.*\\\n)*.*", demo.output())[0]).stdout


def test_it_shows_the_line_that_it_wrote_and_its_curl_command_adds_another(stack, demo):
    log = Path(re.search(r"\S+/[0-9a-f]{32}/events\.log", demo.output())[0])
    [line] = log.read_text().splitlines()
    assert "event=view_opened" in line and line in demo.output()
    assert "Usage-Outcome: written" in post_as_told(stack, demo)
    demo.wait_for_output(log.read_text().splitlines()[1])


def test_it_serves_a_report_that_says_it_is_synthetic(stack, demo):
    url = re.search(r"http://\S+/report\.html", demo.output())[0]
    page = stack.run("curl", "-qsSf", "--noproxy", "*", url).stdout
    assert '"service":"synthetic-example"' in page and '"label":"Release' in page


def test_an_erased_log_leaves_the_disk(stack, demo):
    log = Path(re.search(r"\S+/[0-9a-f]{32}/events\.log", demo.output())[0])
    url = re.search(r"http://\S+/api/event-log/", demo.output())[0]
    stack.run("curl", "-qsSf", "--noproxy", "*", "-b", log.parents[2] / "cookies", "-d", "",
              "-H", "Sec-Fetch-Site: same-origin", f"{url}me/erase")
    demo.wait_for_output("was erased")
    wait_until(lambda: not list(log.parents[1].rglob("events.log")))


@pytest.mark.parametrize("words, status, cause", [
    ("--schema", 64, "needs a value"),
    ("--sight .", 64, "unexpected --sight"),
    ("--schema=absent.json", 66, "usagelog schema init"),
    ("--site localhost:5173", 66, "such as http://localhost:5173"),
    ("--schema bad.json", 78, "bad.json: schema_version: expected"),
])
def test_a_wrong_call_is_named(stack, words, status, cause):
    (stack.directory / "bad.json").write_text("{}")
    result = stack.run(SOURCE / "scripts/demo", *words.split(), check=False,
                       env={"USAGELOG_PREFIX": PREFIX, "TMPDIR": stack.directory})
    assert result.returncode == status and cause in result.stderr
    assert not list(stack.directory.glob("usagelog-demo.*"))


def test_it_starts_a_stopped_redis_and_pool_again_and_keeps_the_log(stack, demo):
    log = Path(re.search(r"\S+/[0-9a-f]{32}/events\.log", demo.output())[0])
    os.kill(server_named(demo, "redis"), signal.SIGKILL)
    os.kill(server_named(demo, "usagelogd"), signal.SIGTERM)
    for name in ["redis", "usagelogd"]:
        demo.wait_for_output(f"{name} stopped")
        demo.wait_for_output(f"{name} is running again")
    assert "Usage-Outcome: written" in post_as_told(stack, demo)
    assert len(log.read_text().splitlines()) == 2


@pytest.mark.parametrize("ending", ["Ctrl-C", "kill", "nginx dies"])
def test_it_leaves_no_process_and_no_file_behind(stack, demo, ending):
    started = descendants(demo.pid)
    assert len(started) >= 6
    if ending == "Ctrl-C":
        os.killpg(demo.pid, signal.SIGINT)
    elif ending == "kill":
        demo.send(signal.SIGTERM)
    else:
        os.kill(server_named(demo, "nginx"), signal.SIGTERM)
    wait_until(lambda: demo.process.poll() is not None)
    assert demo.process.returncode == (1 if ending == "nginx dies" else 0)
    assert not any(map(is_running, started))
    assert not list(stack.directory.glob("usagelog-demo.*"))
