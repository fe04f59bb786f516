"""What --output may replace."""

import pytest

from harness.roots import add_log, files, opened

COMMANDS = ("snapshot", "counts", "history", "report")


@pytest.mark.parametrize("command", COMMANDS)
def test_no_output_takes_the_place_of_a_file_of_the_roots_own(stack, command):
    add_log(stack, opened("graph"))
    stack.usagelog("reclaim", "--idle", "0s")
    log_id = add_log(stack, opened("npe"))
    (stack.directory / "link").symlink_to(stack.root)
    before = files(stack)
    for name in ("ledger", "disabled", "collection.json", ".ledger.spare", ".tombstones",
                 f"{log_id}/events.log", f"{log_id}/.visitor", f"{log_id}/../ledger", "0" * 32):
        for root in (stack.root, stack.directory / "link"):
            result = stack.usagelog(command, "--output", root / name, check=False)
            assert result.returncode == 73 and "a file of its own" in result.stderr
    assert stack.usagelog(command, "--output", "ledger", cwd=stack.root, check=False).returncode
    assert files(stack) == before


def test_a_root_is_safe_before_its_first_ledger_and_from_commands_that_read_no_settings(stack):
    ledger = stack.root / "ledger"
    assert stack.usagelog("counts", "--output", ledger, check=False).returncode == 73
    assert stack.usagelog("maintain", "--report", ledger, check=False).returncode == 73
    stack.usagelog("reclaim")
    assert stack.usagelog("schema", "gen", "c", stack.own_schema(), "--output", ledger,
                          check=False).returncode == 73
    assert not ledger.exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_other_names_in_the_root_and_those_names_elsewhere_are_free(stack, command):
    add_log(stack, opened("graph"))
    for path in (stack.root / "usage.html", stack.directory / "ledger") * 2:
        stack.usagelog(command, "--output", path)
        assert path.stat().st_size > 0
