"""The manual's commands, and the names and paths in it, agree with the programs.

Every command is checked for its syntax, its options and the files that it names. Those that need
no installed system are also run. tests/release runs most of the others, under systemd.
"""

import json
import re
import shlex
import textwrap

import pytest

from harness import PREFIX, SOURCE, USAGELOG, USAGELOGD, wait_until
from harness.receiver import Receiver

PAGES = {page.name: page.read_text() for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
OPTION = r"(?<![\w-])--[a-z][\w.-]*"
# Options of other programs, which the manual mentions without the program's name.
FOREIGN_OPTIONS = {"--profile", "--site", "--storage.tsdb.retention.time"}
# Where the packages put files, and where the same files are in the tests' installation.
INSTALLED = {"/usr/share/usagelog/": PREFIX / "share/usagelog",
             "/usr/local/share/usagelog/": PREFIX / "share/usagelog",
             "/etc/nginx/usagelog/": PREFIX / "share/usagelog/nginx", "/usr/bin/": PREFIX / "bin"}
MADE_BY_THE_READER = {"site-routes.conf", "python3"}


def blocks(language, text):
    return [textwrap.dedent(code) for name, code in FENCED.findall(text) if name == language]


def block(page, words, language="sh"):
    """The one block of the page that holds these words."""
    found, = [code for code in blocks(language, PAGES[page]) if words in code]
    return found


def spans(text):
    """The code within sentences and tables."""
    return [" ".join(span.split()) for span in re.findall("`([^`]+)`", FENCED.sub("", text))]


MANUAL = "\n".join(PAGES.values())
COMMAND_LINES = "\n".join(blocks("sh", MANUAL)).replace("\\\n", " ").splitlines() + spans(MANUAL)


def source_text(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in SOURCE.glob(pattern)
                     if path.is_file())


def section(page, heading):
    return re.search(rf"^## {heading}\n(.*?)^## ", PAGES[page], re.MULTILINE | re.DOTALL)[1]


def column(number, text):
    """The code in one column of the text's tables."""
    return {span for line in text.splitlines() if line.startswith("|")
            for span in spans(line.split("|")[number])}


# What the manual names


def test_every_block_parses(stack):
    for code in blocks("sh", MANUAL):
        assert stack.run("bash", "-n", input=code).stderr == ""
    for code in blocks("json", MANUAL):
        json.loads(code if code.startswith("{") else "{" + code + "}")


def test_every_command_and_option_exists(stack):
    commands = re.findall(r"^  ([a-z]+) ", stack.usagelog("--help").stdout, re.MULTILINE)
    helps = {name: stack.usagelog(name, "--help").stdout for name in commands}
    helps["usagelogd"] = stack.usagelogd("--help").stdout
    options = {name: {"--help", "--env-file", *re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)}
               for name, text in helps.items()}

    used = set()
    for line in COMMAND_LINES:
        # The word usagelog is also a user and a group, after options such as -u.
        line = re.sub(r"(-[ugo]|--regid|--user-group|--libs) usagelog\b|--env-file \S+", "", line)
        found = re.findall(r"(?:^|[ (]|bin/)usagelog +([a-z]+)([^|#&)]*)", line)
        found += re.findall(rf"(?:^| )(usagelogd)((?: +{OPTION})+)", line)
        found += re.findall(rf"^({'|'.join(commands)})( .*--.*)", line)
        for name, arguments in found:
            assert name in options, line
            assert set(re.findall(OPTION, arguments)) <= options[name], line
            if name == "schema":
                for word in re.match("[a-z ]*", arguments)[0].split()[:1]:
                    assert word in helps[name].splitlines()[0].split(), line
            used.add(name)
    assert used == set(options), "the manual names every command"

    alone = {span.split()[0] for span in spans(MANUAL) if re.match(OPTION, span)}
    assert alone.difference(FOREIGN_OPTIONS, *options.values()) == set()


def test_every_setting_exists(stack):
    settings = re.findall(r"^  ([A-Z_]+)$", stack.usagelogd("--help").stdout, re.MULTILINE)
    named = re.findall(r"\b(?:USAGE|SECRET|SESSION|SERVER|REDIS|SSL|FCGI)_[A-Z_]*[A-Z]\b", MANUAL)
    assert set(named) - set(settings) == set()
    assert set(settings) >= {span.split("=")[0] for span in spans(MANUAL)
                             if re.match("[A-Z_]+=", span)}

    variables = column(1, section("install.md", "Containers"))
    assert variables == set(re.findall(r"\$\{([A-Z_]+)", source_text("conf/container/*.yaml")))


def test_every_path_and_unit_exists():
    code = "\n".join(COMMAND_LINES)
    paths = [folder / name for prefix, folder in INSTALLED.items()
             for name in re.findall(rf"{prefix}([\w./-]*)", code)]
    paths += [SOURCE / name for name in
              re.findall(r"(?<![\w/])(?:scripts|src|tests|conf|\.ci)/[\w./-]*", code)]
    assert [path for path in paths if not path.exists() and path.name not in MADE_BY_THE_READER
            ] == []

    shipped = {path.name for folder in ("conf", "nginx") for path in (SOURCE / folder).rglob("*")}
    files = {span for span in spans(MANUAL)
             if re.fullmatch(r"[\w-]+\.(conf|ya?ml|cron|service|socket|timer)", span)}
    assert files - shipped == {"sentinel.conf"}

    for line in re.findall(r"systemctl [^&\n]*", code):
        for start, choices, end in re.findall(r"(usagelog[\w.-]*)(?:\{(.*)\})?(\S*)", line):
            for choice in choices.split(","):
                assert {start + choice + end, f"{start}.service"} & shipped, line


def test_every_page_that_the_source_names_exists():
    text = source_text("src/**/*.[ch]", "conf/**/*", "nginx/*", "scripts/*", "tests/release/*",
                       "tests/bench/*.py", "debian/changelog")
    named = set(re.findall(r"(?:docs/|doc/usagelog/|line in \"?\s*\"?)([\w-]+\.md)", text))
    assert "limits.md" in named and named <= set(PAGES)


def test_monitoring_lists_every_problem_alert_and_metric(stack):
    table = section("monitoring.md", "Problems and alerts")
    assert column(2, table) == set(re.findall(r"alert: Usagelog(\w+)",
                                              source_text("conf/alerts.yml")))
    source = source_text("src/**/*.c")
    assert [name for name in column(1, table) if f'"{name}"' not in source] == []

    metrics = stack.start_pool().probe("metrics").text
    assert column(1, section("monitoring.md", "The pool's metrics")) == set(
        re.findall(r"^# TYPE usagelogd_(\w+)", metrics, re.MULTILINE))
    stack.request()
    stack.usagelog("counts", "--format", "prometheus", "--output", "totals")
    assert column(1, section("monitoring.md", "The totals")) - {
        "ttnn_visualizer_usage_collector_"} == set(re.findall(
            r"^# TYPE \w+_usage_collector_(\w+)", (stack.directory / "totals").read_text(),
            re.MULTILINE))


# The commands, run


def follow(stack, commands, **env):
    """Runs commands with the stack's own root and settings, and without privileges."""
    functions = f"""
        sudo() {{ if [ "$1" = -u ]; then shift 2; fi; "$@"; }}
        usagelog() {{
            if [ "$1" != --env-file ]; then set -- --env-file {stack.env_file} "$@"; fi
            {shlex.quote(str(USAGELOG))} "$@"
        }}
        usagelogd() {{ {shlex.quote(str(USAGELOGD))} --env-file {stack.env_file} "$@"; }}
    """
    commands = commands.replace("/data/usage", str(stack.root))
    return stack.run("bash", "-euo", "pipefail", "-c", functions + commands, env=env).stdout


@pytest.fixture
def site(stack):
    """Four weeks of logs, and a changelog."""
    stack.run(SOURCE / "scripts/synthetic-root", stack.root, "--logs", 200, "--days", 28)
    marks = (stack.root / ".synthetic-marks").read_text()
    (stack.directory / "CHANGELOG.md").write_text(marks)
    return stack


def test_the_guides_first_events(stack):
    stack.start()
    commands = block("guide.md", "post()") + block("guide.md", "post; post")
    output = follow(stack, re.sub("http://[^/]*", f"http://127.0.0.1:{stack.nginx.port}", commands))
    assert re.search(r"^ts=\S+ event=view_opened schema_version=1 run_id=\w{8} view=graph$",
                     output, re.MULTILINE)
    header, row = re.search(r"^    (FROM .*)\n    \S+  \S+(.*)", PAGES["guide.md"],
                            re.MULTILINE).groups()
    assert header in output and row in output


def test_the_guides_first_trend(stack):
    (stack.directory / "scripts").symlink_to(SOURCE / "scripts")
    _install_python, commands = block("guide.md", "synthetic-root").split("\n", 1)
    commands = commands.replace("synthetic-root", "synthetic-root --logs 200")  # To be quick.
    follow(stack, commands.replace("/tmp/example", "example"))
    release = re.search(r"Release \d+\.\d+", PAGES["guide.md"])[0]
    assert release in (stack.directory / "example.html").read_text()


def test_the_report_and_the_tables(site):
    follow(site, block("report.md", "usagelog report"))
    assert 'id="report-data"' in (site.directory / "usage.html").read_text()
    assert follow(site, block("report.md", "usagelog history")).startswith("from,to,event,")

    example = json.loads(block("report.md", '"periods"', "json"))
    real = json.loads(site.usagelog("history", "--format", "json").stdout)
    assert set(example) == set(real)
    assert set(example["periods"][0]) == set(real["periods"][0])
    assert set(example["cohorts"][0]) == set(real["cohorts"][0])


def test_a_list_of_tags_gives_marks(site):
    follow(site, "git init -q && git -c user.name=A -c user.email=a@example.org "
                 "commit -q --allow-empty -m A && git tag v1.4\n" + block("report.md", "git tag"))
    site.usagelog("report", "--marks", "releases.txt", "--output", "usage.html")
    assert re.search(r'"label": ?"v1.4"', (site.directory / "usage.html").read_text())


def test_the_digest_reaches_mail_and_a_webhook(site):
    webhook = Receiver(site)
    follow(site, "mail() { cat >mailed; }\n" + block("report.md", "usagelog digest"),
           WEBHOOK_URL=webhook.url)
    assert "Visitors" in (site.directory / "mailed").read_text()
    push, = webhook.pushes
    assert json.loads(push.body) == {"text": site.usagelog("digest", "--format", "markdown").stdout}


def test_a_backup_restores_the_totals(site):
    totals = site.usagelog("counts", "--format", "csv").stdout
    logs = site.log_ids()
    follow(site, block("retention.md", "--dry-run"))
    assert site.log_ids() == logs

    def follow_with_backups_here(words):
        follow(site, block("retention.md", words).replace("/backup/", ""))

    site.usagelog("reclaim", "--idle", "36500d", "--keep", len(logs) // 2)
    follow_with_backups_here("cp -p")
    (site.root / "ledger").write_text("damaged")
    follow_with_backups_here("install -o")
    follow_with_backups_here("flock")
    follow(site, "rm -r /data/usage; mkdir -m 700 /data/usage; tar -C /data/usage -xf usage.tar.gz")
    assert site.usagelog("counts", "--format", "csv").stdout == totals


def test_a_snapshot_is_added(site):
    on_the_other_host, here = block("special-setups.md", "snapshot").splitlines()
    follow(site, on_the_other_host)
    expected = site.usagelog("history").stdout
    (site.directory / "empty").mkdir()
    site.configure(USAGE_DIR=site.directory / "empty")
    assert follow(site, here) == expected


def test_a_local_install_records_and_exports(stack):
    stack.use_local_mode()
    start, *commands = block("local.md", "usagelogd").splitlines()
    variables, _ = start.split(" usagelogd --daemon")
    stack.start_pool(**dict(word.split("=") for word in variables.split()))
    wait_until(stack.log_path().exists)
    output = follow(stack, "\n".join(commands))
    assert "version=0.108.1" in output and "view=graph" in output

    receiver = Receiver(stack)
    consent = json.loads(block("local.md", "enabled", "json"))
    (stack.root / "collection.json").write_text(
        json.dumps({**consent, "remote_write_endpoint": receiver.url}))
    stack.usagelog("push")
    assert receiver.wait_for(1).total("view_opened_total") == 1


def test_the_examples_of_a_batch_and_of_a_schema(stack):
    assert stack.start_pool().request(block("http.md", "events", "json").encode()).verdict == (
        204, "written")

    schema = json.loads(block("schema.md", '"service"', "json"))
    for field in ('"size"', '"duration"', '"op_graph"'):
        schema["events"]["file_opened"]["fields"].update(
            json.loads("{" + block("schema.md", field, "json") + "}"))
    shipped = json.loads((SOURCE / "data/events.json").read_text())
    shipped.update(json.loads("{" + block("schema.md", '"funnels"', "json") + "}"))
    for example in (schema, shipped):
        (stack.directory / "example.json").write_text(json.dumps(example))
        stack.usagelog("schema", "check", "example.json")
