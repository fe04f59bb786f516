"""usagelog schema gen: what it writes goes through the real compilers and type checkers."""

import html
import json
import re
import shutil
import sys

import pytest

from harness import SOURCE
from harness.emitters import build, library_environment

PROSE = ('1. */ #error /* """ \\N{x} \'\'\' ??/ <script>&amp;</script> | `a` *b* _c_ [d](e) é\n\n'
         "# @ts-nocheck\r\n- ~~f~~ https://g.example www.h.example \u202e \\")
# Each value of the field `int` of the event `class`, and how its C constant's name ends.
VALUES = {"a.b": "A_dot_B", "a-b": "A_dash_B", "A_B": "uA_uB", "a_b": "A_B", "a_dot_b": "A_DOT_B",
          "a+b": "A_plus_B", "a:b": "A_colon_B", "3": "3", "none": "NONE", "None": "uNONE"}
X = {"values": ["x"]}
EVENTS = {
    "class": {"description": PROSE, "fields": {
        "int": {"values": ["old", *VALUES], "retired": ["old"], "description": PROSE},
        "from": X, "from_": X}},
    "class_": {"fields": {}},
    "str": {"fields": {}},
    "enabled": {"fields": {}},
    "a": {"fields": {"b_c": X}},
    "a_b": {"fields": {"c": X}},
    "a_b_c_x": {"fields": {}},
    "gone": {"fields": {"errno": {**X, "retired": ["x"]}}},
    "start": {"origin": "server", "fields": {"linux": {"shape": "release", "description": PROSE}}},
    "float": {"fields": {
        "max": {"buckets": [100, 2**53 - 1], "unit": "*/ \"\"\"", "default": "unknown"},
        "size": {"values": ["x", "y"], "default": "y"}}},
}
# Number literals that are valid in both C and Python, and the bucket of each.
NUMBERS = {"0": "0-100", "-0.0": "0-100", "99.999": "0-100", "100": "100-9007199254740991",
           "9007199254740991": "9007199254740991+", "1e300": "9007199254740991+"}
TIMED = [f"float max={bucket} size=x" for bucket in [*NUMBERS.values(), "0-100"]]
EXPECTED = [*(f"class int={value} from=x from_=x" for value in VALUES),
            "class_", "str", "enabled", "a b_c=x", "a_b c=x", "a_b_c_x", "start linux=1.2.3"]
OTHERS = "MY_APP_CLASS_FROM_X, MY_APP_CLASS_FROM__X"
STRICT = "-Wall -Wextra -Wshadow -Wconversion -pedantic -Werror".split()


@pytest.fixture(autouse=True)
def awkward_schema(stack):
    stack.use_local_mode()
    events = {name: {"origin": "client", **event} for name, event in EVENTS.items()}
    path = write(stack, "awkward.json",
                 json.dumps({"schema_version": 1, "service": "my-app", "events": events}))
    stack.configure(USAGE_SCHEMA=path)


def write(stack, name, text):
    path = stack.directory / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def generate(stack, target, name, *schema):
    return write(stack, name, stack.usagelog("schema", "gen", target, *schema).stdout)


def run(stack, *command, **settings):
    return stack.run(*command, env={**library_environment(), **settings,
                                    "USAGE_SCHEMA": stack.settings["USAGE_SCHEMA"]})


def recorded(stack):
    return [re.sub(r"ts=\S+ event=| schema_version=1 run_id=\S+", "", line)
            for line in stack.lines()]


def write_c(stack, *statements):
    generate(stack, "c", "events.h")
    body = "".join(f"    {statement};\n" for statement in statements)
    return write(stack, "main.c", '#include <errno.h>\n#include "events.h"\n#include "events.h"\n'
                 f"int main(void)\n{{\n{body}}}\n")


def flagged_lines(output, name):
    return sorted({int(line) for line in re.findall(rf"^{name}[:(](\d+)", output, re.MULTILINE)})


@pytest.mark.parametrize("compiler", ["cc", "cc -std=c99", "clang", "c++ -x c++ -std=c++11"])
def test_c_records_every_awkward_name(stack, compiler):
    source = write_c(
        stack, *(f"MY_APP_CLASS(MY_APP_CLASS_INT_{name}, {OTHERS})" for name in VALUES.values()),
        "MY_APP_CLASS_()", "MY_APP_STR()", "MY_APP_ENABLED()", "MY_APP_A(MY_APP_A_B_C_X_e1f3)",
        "struct my_app_a_b_c_E3F1 chosen = MY_APP_A_B_C_X_e3f1", "MY_APP_A_B(chosen)",
        "MY_APP_A_B_C_X()", 'MY_APP_START("1.2.3")', "chosen.index = MY_APP_A_B_C_e3f1_none",
        *(f"MY_APP_FLOAT({number}, MY_APP_FLOAT_SIZE_X)"
          for number in [*NUMBERS, "MY_APP_FLOAT_MAX_0_dash_100", "-1", "__builtin_nan(\"\")",
                         "__builtin_inf()", "(long)-sizeof chosen"]),
        'return MY_APP_A_B(chosen) != USAGELOG_INVALID || MY_APP_START("dev") != USAGELOG_INVALID')
    build(stack, source, *STRICT, compiler=compiler)
    run(stack, "./program")
    assert recorded(stack) == EXPECTED + TIMED


def test_a_program_built_before_a_field_was_added_still_records(stack):
    build(stack, write_c(stack, "return MY_APP_A(MY_APP_A_B_C_X_e1f3)"))
    path = stack.directory / "awkward.json"
    schema = json.loads(path.read_text())
    fields = schema["events"]["a"]["fields"]
    schema["events"]["a"]["fields"] = {"size": {**X, "default": "x"}, **fields}
    path.write_text(json.dumps(schema))
    run(stack, "./program")
    assert recorded(stack) == ["a size=x b_c=x"]


@pytest.mark.parametrize("call", [
    f"MY_APP_CLAS(MY_APP_CLASS_INT_3, {OTHERS})",
    f"MY_APP_CLASS(MY_APP_CLASS_INT_4, {OTHERS})",
    f"MY_APP_CLASS(MY_APP_CLASS_INT_OLD, {OTHERS})",
    f"MY_APP_CLASS(MY_APP_CLASS_FROM_X, {OTHERS})",
    f"MY_APP_CLASS(1, {OTHERS})",
    f'MY_APP_CLASS("3", {OTHERS})',
    f"MY_APP_CLASS({OTHERS})",
    "MY_APP_START(1)",
    'MY_APP_FLOAT("5", MY_APP_FLOAT_SIZE_X)',
    "MY_APP_FLOAT(MY_APP_FLOAT_SIZE_X, MY_APP_FLOAT_SIZE_X)",
])
def test_c_refuses_a_mistake_with_no_flags(stack, call):
    result = stack.run("cc", "-c", write_c(stack, call), check=False,
                       env={"CPATH": SOURCE / "src/library"})
    assert result.returncode != 0 and "fatal" not in result.stderr


def test_c_evaluates_each_argument_once_and_none_when_off(stack):
    build(stack, write_c(stack, "int count = 0", "MY_APP_A((count++, MY_APP_A_B_C_X_e1f3))",
                         'MY_APP_START((count++, "1.0"))',
                         "MY_APP_FLOAT(count++, MY_APP_FLOAT_SIZE_X)", 'printf("%d", count)'),
          "-include", "stdio.h")
    assert run(stack, "./program").stdout == "3"
    assert run(stack, "./program", USAGE_RECORDING_DISABLED=1).stdout == "0"
    stack.usagelog("disable")
    assert run(stack, "./program").stdout == "0"
    assert len(stack.lines()) == 3


def test_python_records_every_awkward_name(stack):
    generate(stack, "python", "events.py")
    result = run(stack, sys.executable, "-W", "error", write(stack, "main.py", f"""
from events import *
assert enabled() and problem() is None
for value in {list(VALUES)}:
    assert class_(int=value, from_="x", from__="x") is Result.WRITTEN
class__(), str_(), enabled_(), a(b_c="x"), a_b(c="x"), a_b_c_x(), start(linux="1.2.3")
for wrong in "y", "x\\0y", "\\ud800", None, 1:
    assert a(b_c=wrong) is Result.INVALID
assert gone(errno="x") is Result.INVALID
for number in {", ".join(NUMBERS)}, "0-100":
    assert float(max=number, size="x") is Result.WRITTEN
for wrong in -1, -10**5000, 1e999, 1e999 * 0, True, None, "fast":
    assert float(max=wrong) is Result.INVALID
float(), float(max=10**5000)
print(class_.__doc__)
"""))
    assert recorded(stack) == EXPECTED + TIMED + ["float max=unknown size=y",
                                                  "float max=9007199254740991+ size=y"]
    words = PROSE.replace("\u202e", "").split()
    assert result.stdout.split() == [*words, "int:", *words]


def test_python_is_off_without_the_library(stack):
    module = generate(stack, "python", "events.py")
    module.write_text(module.read_text().replace("libusagelog.so", "libabsent.so"))
    result = run(stack, sys.executable, "-c",
                 "from events import *; print(enabled(), str_(), problem())")
    assert result.stdout == "False Result.OFF cannot load libabsent.so.0\n"


@pytest.mark.slow
def test_mypy_flags_each_mistake_and_nothing_else(stack):
    generate(stack, "python", "events.py")
    generate(stack, "python", "shipped.py", SOURCE / "data/events.json")
    write(stack, "main.py", """import events, shipped; events.float(), events.float(max=1, size="x")
events.class_(int="a.b", from_="x", from__="x"), events.str_(), shipped.view_opened(view="graph")
shipped.view_open(view="graph")
shipped.view_opened(view="grahp")
shipped.view_opened()
shipped.view_opened(view="graph", user="me")
shipped.report_loaded(kind="demo", source="demo")
events.class_(int="old", from_="x", from__="x")
events.gone(errno="x")
events.start(linux=1.0)
events.float(max="0-5")
""")
    output = stack.run("mypy", "--strict", "--cache-dir=/dev/null", "main.py", check=False).stdout
    assert flagged_lines(output, "main.py") == list(range(3, 12)), output
    assert "in 1 file" in output


@pytest.mark.slow
def test_tsc_flags_each_mistake_and_nothing_else(stack):
    awkward = generate(stack, "typescript", "awkward/usagelog-client.d.ts")
    assert " @" not in awkward.read_text()
    generate(stack, "typescript", "usagelog-client.d.ts", SOURCE / "data/events.json")
    opened = {"origin": "client", "fields": {"view": {**X, "default": "x"}}}
    for name, events in [("both", {"view_engaged": opened}), ("unengaged", {})]:
        schema = {"schema_version": 1, "service": "a", "events": {"view_opened": opened, **events}}
        generate(stack, "typescript", f"{name}.d.ts", write(stack, "a.json", json.dumps(schema)))
    shutil.copy(SOURCE / "src/browser/usagelog-client.js", stack.directory / "real.js")
    write(stack, "main.ts", """import { createClient, Client } from "./usagelog-client.js";
import * as awkward from "./awkward/usagelog-client.js"; import * as real from "./real.js";
const usage = createClient({ url: "/" }), odd = awkward.createClient(); odd.record("str", {});
const same: typeof createClient = real.createClient, keys: Record<keyof Client, unknown> = usage;
const all: Record<keyof ReturnType<typeof real.createClient>, unknown> = keys;
usage.record("view_opened", { view: "graph" }); usage.openView("graph", document.body)();
odd.record("float"); odd.record("float", { max: 5 });
odd.record("class", { int: "a.b", from: "x", from_: "x" }); odd.record("str");
odd.record("float", { max: awkward.bucket(5, [100, 9007199254740991]) });
import * as both from "./both.js"; both.createClient().openView("x", document.body);
import * as unengaged from "./unengaged.js"; unengaged.createClient().openView("x", null);
unengaged.createClient().openView("x", document.body);
unengaged.createClient().openView("y", null);
usage.record("view_open", { view: "graph" });
usage.record("view_opened", { view: "grahp" });
usage.record("view_opened");
usage.record("view_opened", { view: "graph", user: "me" });
usage.record("report_loaded", { kind: "demo", source: "demo" });
usage.record("mcp_tool_called", { tool: "errors", outcome: "ok" });
usage.openView("grahp", document.body);
odd.record("class", { int: "old", from: "x", from_: "x" });
odd.record("str", { user: "me" });
odd.record("gone", { errno: "x" });
odd.openView("graph", document.body);
odd.record("float", { size: 5 });
odd.record("float", { max: awkward.bucket(5, [100]) });
""")
    output = stack.run("node", SOURCE / "node_modules/typescript/bin/tsc", "--noEmit", "--strict",
                       "--allowJs", "--skipDefaultLibCheck", "--target", "es2022", "--lib",
                       "es2022,dom", "--moduleResolution", "bundler", "main.ts", check=False).stdout
    assert flagged_lines(output, "main.ts") == list(range(12, 27)), output
    assert not re.search(r"^(?!main\.ts| |$)", output, re.MULTILINE), output


def test_markdown_shows_a_description_as_text(stack):
    page = stack.run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e",
                     "strikethrough", generate(stack, "markdown", "events.md")).stdout
    plain = [html.unescape(text) for _, text in re.findall(r"<(p|td)>([^<]*)</\1>", page)]
    assert plain.count(" ".join(PROSE.replace("\u202e", "").split())) == 3
    assert "<code>old</code> (retired)" in page
