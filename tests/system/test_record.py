"""usagelog record."""

import pytest

VIEW = ("record", "view_opened", "view=graph")
START = "app_start deployment_mode=container launch_mode=wheel os=linux python_version=3.10"


@pytest.fixture(autouse=True)
def local_mode(stack):
    stack.use_local_mode()


def test_it_appends_fields_in_the_schemas_order(stack):
    result = stack.usagelog("record", *START.split(), "version=0.108.1")
    assert result.stdout == f"Recorded one event (local mode, root {stack.root}).\n"
    stack.usagelog("record", "report_loaded", "source=local_tt_metal", "kind=npe")
    assert [line.split(" ", 4)[4] for line in stack.lines()] == [
        "version=0.108.1 " + START.partition(" ")[2], "kind=npe source=local_tt_metal"]


@pytest.mark.parametrize("words, status, hint", [
    ("", 64, "expected an event"),
    ("view_open view=graph", 65, "view_opened, view_engaged"),
    ("view_opened", 65, "every field that the schema gives the event: view"),
    ("view_opened veiw=graph", 65, "veiw=graph: expected only the fields"),
    ("view_opened view=Graph", 65, "reports, operations"),
    ("view_opened view", 65, "reports, operations"),
    ("view_opened view=graph view=npe", 65, "each field once"),
    (START + " version=1.0+dev", 65, "such as 0.108.1, unknown"),
])
def test_a_wrong_event_names_the_choices_and_makes_nothing(stack, words, status, hint):
    result = stack.usagelog("record", *words.split(), check=False)
    assert result.returncode == status and hint in result.stderr
    assert not list(stack.home.iterdir())


def test_it_obeys_both_opt_outs(stack):
    result = stack.usagelog(*VIEW, env={"USAGE_RECORDING_DISABLED": "1"})
    assert "disabled by USAGE_RECORDING_DISABLED" in result.stdout
    assert not list(stack.home.iterdir())
    stack.usagelog("disable")
    assert "disabled by the marker" in stack.usagelog(*VIEW).stdout
    assert not stack.log_path().exists()


@pytest.mark.parametrize("settings, status, cause", [
    ({"SERVER_MODE": "true"}, 78, "SERVER_MODE"),
    ({"USAGE_MAX_LOG_BYTES": 50}, 73, "usagelog compact"),
    ({"USAGE_DIR": "usagelog.env"}, 74, "cannot write the log"),
])
def test_a_refusal_names_its_cause(stack, settings, status, cause):
    log = stack.write_log(None)
    result = stack.usagelog(*VIEW, env={"USAGE_DIR": stack.root, **settings}, check=False)
    assert result.returncode == status and cause in result.stderr
    assert log.read_text() == ""
