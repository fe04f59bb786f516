"""The man pages, the example env file, the settings page and completion agree with --help."""

import re

import pytest

from harness import KEY, PREFIX, SOURCE, USAGELOG, USAGELOGD

STALE = "run `make update-settings` in a build tree"


def squeezed(text):
    """Without what differs between the formats: line breaks and code marks."""
    return " ".join(text.replace("`", "").split())


def entries(help_text, pattern):
    """The indented entries whose heading matches, each with its text."""
    found = re.findall(rf"^  ({pattern})\n((?:      .*\n)+)", help_text, re.MULTILINE)
    return {heading: squeezed(text) for heading, text in found}


def command_names(stack):
    return re.findall(r"^  ([a-z]+) ", stack.usagelog("--help").stdout, re.MULTILINE)


@pytest.fixture
def settings(stack):
    listed = entries(stack.usagelogd("--help").stdout, "[A-Z_]+")
    assert "SERVER_MODE" in listed
    return listed


def man_page(stack, name):
    page = PREFIX / f"share/man/man{name[-1]}" / name
    result = stack.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=2000n", page)
    assert result.stderr == ""
    assert not re.search(r"@\w+@", result.stdout)
    return squeezed(result.stdout)


def test_the_pools_man_page_has_every_option_and_setting(stack, settings):
    page = man_page(stack, "usagelogd.8")
    options = entries(stack.usagelogd("--help").stdout, "--.*")
    assert "--check" in options
    for heading, text in {**options, **settings}.items():
        assert f"{heading} {text}" in page


def test_the_tools_man_page_has_all_of_every_commands_help(stack):
    page = man_page(stack, "usagelog.1")
    assert "reclaim" in command_names(stack)
    for name in command_names(stack):
        _, *paragraphs = stack.usagelog(name, "--help").stdout.split("\n\n")
        for paragraph in paragraphs:
            assert squeezed(re.sub("^(Options|Examples):", "", paragraph)) in page


def test_the_example_env_file_has_every_setting(settings):
    example = (SOURCE / "conf/usagelog.env").read_text()
    found = re.findall(r"\n\n((?:# .*\n)+)#?([A-Z_]+)=", example)
    assert [name for _, name in found] == list(settings), STALE
    for comment, name in found:
        assert squeezed(comment.replace("# ", "")).startswith(settings[name]), STALE


def test_the_settings_page_has_every_setting(settings):
    page = (SOURCE / "docs/settings.md").read_text()
    rows = re.findall(r"^\| `([A-Z_]+)` \| (.*) \| (.*?)(?: A change needs a restart\.)? \|$", page,
                      re.MULTILINE)
    assert {name: squeezed(f"{meaning} Default: {default}.")
            for name, default, meaning in rows} == settings, STALE


def test_the_example_env_file_needs_only_a_key_and_shows_the_true_defaults(stack):
    def check(text):
        stack.env_file.write_text(text)
        result = stack.usagelogd("--check", env={"SECRET_KEY": KEY})
        assert result.stderr == ""
        return result.stdout.splitlines()

    stack.redis.start()
    example = (PREFIX / "share/usagelog/usagelog.env").read_text()
    effective = check(example)
    assert {"SERVER_MODE=true", "USAGE_MAX_NEW_LOGS_PER_ADDRESS=10"} <= set(effective)
    assert check(re.sub(r"^#(?=[A-Z_]+=)", "", example, flags=re.MULTILINE)) == effective


def complete(stack, program, *words):
    script = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                "_${1##*/}" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = PREFIX / "share/bash-completion/completions" / program.name
    result = stack.run("bash", "-uc", script, "bash", completion, program, *words)
    assert result.stderr == ""
    return result.stdout.split()


@pytest.mark.parametrize("words, offered", [
    (["--e"], ["--env-file"]),
    (["--env-file", "re"], []),
    (["--env-file", "counts", "key"], ["keygen"]),
    (["--env-file", "=", "counts", "key"], ["keygen"]),
    (["reclaim", "--d"], ["--dry-run"]),
    (["reclaim", "--dry-run", "--k"], ["--keep"]),
    (["reclaim", "--keep", ""], []),
    (["counts", "--format", ""], ["table", "json", "csv", "prometheus"]),
    (["counts", "--format", "=", "p"], ["prometheus"]),
    (["schema", ""], ["init", "check", "diff", "gen", "import"]),
    (["history", "c"], ["cohorts"]),
    (["schema", "gen", "p"], ["python"]),
    (["schema", "diff", ""], []),
    (["nonsense", ""], []),
])
def test_completion(stack, words, offered):
    assert complete(stack, USAGELOG, *words) == offered


def test_completion_offers_every_command_and_the_pools_options(stack):
    assert complete(stack, USAGELOG, "") == command_names(stack)
    assert complete(stack, USAGELOGD, "--") == ["--env-file", "--help", "--check", "--daemon",
                                                "--watch", "--version"]
