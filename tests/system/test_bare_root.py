"""An --output file keeps its figures when a root looks like a volume that is not mounted."""

import pytest

from harness.roots import add_log, opened

COMMANDS = [*(["counts", "--format", name] for name in ("table", "csv", "json", "prometheus")),
            *(["history", "--format", name] for name in ("table", "csv", "json")),
            ["history", "events"], ["history", "funnels"], ["snapshot"], ["report"]]


def fill(stack):
    for _ in range(5):
        add_log(stack, opened("topology") * 1357)


def unmount(stack):
    """Moves the root away, as if its volume were unmounted. In its place is only what a pool makes
    when it starts on an empty mount point. Returns the moved root."""
    mounted = stack.root.rename(stack.directory / "volume")
    stack.root.mkdir()
    stack.usagelog("reclaim")
    assert (stack.root / ".ledger.spare").exists()
    return mounted


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_figures_are_kept_until_the_file_is_removed(stack, command):
    path = stack.directory / "output"

    def write():
        return stack.usagelog(*command, "--output", path, check=False)
    assert [write().returncode for _ in range(2)] == [0, 0]
    fill(stack)
    assert write().returncode == 0
    before = path.read_text().splitlines()
    unmount(stack)
    for _ in range(2):
        result = write()
        assert result.returncode == 66 and "start afresh on purpose, remove" in result.stderr
    changed = set(path.read_text().splitlines()) - set(before)
    assert len(changed) <= 1 and all("errors" in line or "6785" in line for line in changed)
    path.unlink()
    assert [write().returncode for _ in range(2)] == [0, 0]


def test_a_ledger_alone_is_enough_and_standard_output_has_no_rule(stack):
    fill(stack)
    stack.usagelog("counts", "--output", "output")
    stack.usagelog("reclaim", "--idle", "0s")
    stack.usagelog("counts", "--output", "output")
    unmount(stack)
    assert "No events" in stack.usagelog("counts").stdout


@pytest.mark.parametrize("command", ["counts", "history", "report"])
def test_an_added_root_that_looks_unmounted_keeps_the_figures_too(stack, command):
    fill(stack)
    bare, own = stack.root, {"USAGE_DIR": unmount(stack)}
    stack.usagelog(command, "--add", bare, "--output", "output", env=own)
    before = (stack.directory / "output").read_text()
    result = stack.usagelog(command, "--add", bare, "--output", "output", env=own, check=False)
    assert result.returncode == 66 and f"--add {bare} holds no log" in result.stderr
    assert (stack.directory / "output").read_text() == before
