"""Where usagelogd's settings come from, the key floor, --check, and each refusal to start."""

import json
import os
import re

import dotenv
import pytest

from harness import KEY, USAGELOGD, new_id, reserve_port
from harness.flask_site import sign_session
from harness.processes import without_privilege
from harness.verdicts import DISABLED, WRITTEN

EX_USAGE, EX_CONFIG = 64, 78
MISSING = "missing/file"


def refusal(stack, **settings):
    """The one line that both a start and --check refuse these settings with."""
    stack.configure(**settings)
    files = set(stack.directory.rglob("*"))
    checked, started = stack.usagelogd("--check", check=False), stack.usagelogd(check=False)
    assert (checked.returncode, started.returncode) == (EX_CONFIG, EX_CONFIG)
    assert set(stack.directory.rglob("*")) == files
    assert started.stdout == "" and checked.stderr == started.stderr
    [line] = started.stderr.splitlines()
    return line


def effective(stack, name, **options):
    return re.search(rf"^{name}\W(.*)", stack.usagelogd("--check", **options).stdout, re.M)[1]


def signs_with(stack, key):
    log_id = new_id()
    stack.request(HTTP_COOKIE="session=" + sign_session(key, {"event_log_id": log_id}))
    return log_id in stack.log_ids()


@pytest.mark.parametrize("key", [None, "", "90909", "  90909   ", "zq7four", "   zq7   \t  ",
                                 "\u00a0\u2003zq7\u3000\u00a0", " " * 40])
def test_a_weak_key_refuses_to_start_and_is_not_shown(stack, key):
    line = refusal(stack, SECRET_KEY=key)
    assert "SECRET_KEY" in line and "usagelog keygen" in line
    assert "zq7" not in line


@pytest.mark.parametrize("fallbacks", ['["zq7"]', f'["{KEY}", " 90909 "]', '"zq7-long-enough"',
                                       '["zq7-long-enough"', "[7]", "zq7-long-enough"])
def test_fallback_keys_are_a_json_array_that_meets_the_floor(stack, fallbacks):
    line = refusal(stack, SECRET_KEY_FALLBACKS=fallbacks)
    assert "SECRET_KEY_FALLBACKS" in line
    assert "zq7" not in line and KEY not in line


@pytest.mark.parametrize("key, warned", [("zq7-eigh", True), ("żółć", True), ("k" * 31, True),
                                         ("k" * 32, False)])
def test_a_key_under_32_bytes_starts_with_a_warning(stack, key, warned):
    stack.start_pool(SECRET_KEY=key)
    assert ("usagelog keygen" in stack.pool.output()) == warned
    assert key not in stack.pool.output()
    assert signs_with(stack, key)


def test_the_untrimmed_key_is_what_signs(stack):
    stack.start_pool(SECRET_KEY=f"  {KEY} ")
    assert signs_with(stack, f"  {KEY} ") and not signs_with(stack, KEY)


@pytest.mark.parametrize("ending, kept", [("", ""), ("\n", ""), ("\r\n", ""), (" \n\n", " \n")])
def test_a_key_file_loses_one_final_line_end(stack, ending, kept):
    path = stack.directory / "key"
    path.write_bytes((KEY + ending).encode())
    stack.start_pool(SECRET_KEY=None, SECRET_KEY_FILE=path)
    assert signs_with(stack, KEY + kept)


def test_a_key_file_must_exist_meet_the_floor_and_be_the_only_key(stack):
    path = stack.directory / "key"
    assert "SECRET_KEY_FILE" in refusal(stack, SECRET_KEY=None, SECRET_KEY_FILE=path)
    path.write_text("90909\n")
    assert "SECRET_KEY" in refusal(stack)
    path.write_text(KEY)
    assert "SECRET_KEY_FILE" in refusal(stack, SECRET_KEY=KEY)


@pytest.mark.parametrize("name, value", [
    ("SERVER_MODE", "yes"), ("USAGE_COOKIE", "both"), ("USAGE_FSYNC", "sometimes"),
    ("USAGE_WORKERS", "0"), ("USAGE_WORKERS", "two"), ("USAGE_MAX_LOGS", "-1"),
    ("USAGE_MAX_LOGS", "1e3"), ("USAGE_MAX_LOG_BYTES", "9" * 30),
    ("USAGE_MAX_AGE", "45"), ("USAGE_MAX_AGE", "1.5d"), ("USAGE_MAX_AGE", "99999d"),
    ("USAGE_MAX_BATCHES_PER_MINUTE", "12 0"), ("USAGE_SOCKET_GROUP", "no-such-group"),
    ("SESSION_COOKIE_NAME", "a;b"), ("REDIS_URL", "http://127.0.0.1:{port}/0"),
    ("REDIS_URL", "redis://127.0.0.1:{wraps}/0"), ("REDIS_URL", "redis://:zq7@127.0.0.1:{port}/x"),
    ("REDIS_URL", "redis+sentinel://127.0.0.1:{port}"), ("USAGE_DIR", MISSING),
    ("USAGE_SCHEMA", MISSING), ("USAGE_LISTEN", "./" + "long" * 30),
    ("USAGE_LISTEN", "127.0.0.1:{wraps}")])
def test_a_bad_setting_is_named(stack, name, value):
    port = reserve_port()
    line = refusal(stack, **{name: value.format(port=port, wraps=port + 65536)})
    assert name in line and "zq7" not in line


def test_listening_off_loopback_needs_a_peer_list(stack):
    # Only --check is run, so nothing really listens on this address.
    stack.configure(USAGE_LISTEN=f"0.0.0.0:{reserve_port()}")
    result = stack.usagelogd("--check", check=False)
    assert result.returncode == EX_CONFIG and "FCGI_WEB_SERVER_ADDRS" in result.stderr
    stack.usagelogd("--check", env={"FCGI_WEB_SERVER_ADDRS": "127.0.0.1"})


def test_a_bad_schema_is_refused_with_the_place(stack):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    schema["events"]["view_opened"]["fields"]["view"]["values"].append("two words")
    path.write_text(json.dumps(schema))
    assert "view_opened" in refusal(stack)


def test_a_named_env_file_must_exist(stack):
    result = stack.run(USAGELOGD, "--env-file", MISSING, check=False)
    assert result.returncode == EX_CONFIG and MISSING in result.stderr


def test_a_missing_root_is_never_created_but_is_fine_with_recording_off(stack):
    stack.root.rmdir()
    assert "USAGE_DIR" in refusal(stack)
    stack.start_pool(USAGE_RECORDING_DISABLED="true")
    assert stack.request().verdict == DISABLED
    assert not stack.root.exists()


@pytest.mark.parametrize("value, verdict", [(" TRUE ", DISABLED), ("1", DISABLED),
                                            ("False", WRITTEN), ("0", WRITTEN)])
def test_booleans_are_trimmed_and_in_any_case(stack, value, verdict):
    # USAGE_RECORDING_DISABLED treats any unknown value as true, so it cannot show alone that the
    # value was understood. USAGE_HONOR_GPC can: an unknown value there stops the pool from
    # starting.
    stack.start_pool(USAGE_RECORDING_DISABLED=value, USAGE_HONOR_GPC=value)
    assert stack.request().verdict == verdict


def test_an_unrecognised_opt_out_disables_and_is_printed(stack):
    assert stack.start_pool(USAGE_RECORDING_DISABLED="nope").request().verdict == DISABLED
    assert "nope" in stack.pool.output()


@pytest.mark.parametrize("in_file, in_environment", [("", None), ("  ", None), (None, ""),
                                                     ("false", ""), ("true", "")])
def test_an_empty_opt_out_disables_and_the_start_says_why(stack, in_file, in_environment):
    stack.configure(USAGE_RECORDING_DISABLED=in_file)
    stack.redis.start()
    stack.pool.start(env={"USAGE_RECORDING_DISABLED": in_environment})
    assert stack.request().verdict == DISABLED
    assert "USAGE_RECORDING_DISABLED is set but empty" in stack.pool.output()


def test_an_opt_out_without_an_equals_sign_is_unset_as_it_is_for_flask(stack):
    with stack.env_file.open("a") as file:
        file.write("USAGE_RECORDING_DISABLED\n")
    assert dotenv.dotenv_values(stack.env_file)["USAGE_RECORDING_DISABLED"] is None
    result = stack.usagelogd("--check")
    assert "USAGE_RECORDING_DISABLED=false" in result.stdout
    assert "USAGE_RECORDING_DISABLED has no = and is ignored" in result.stderr


@pytest.mark.parametrize("name, value, status", [
    ("SECRET_KEY", f'"{KEY}"', 0), ("SECRET_KEY", f"'{KEY}' ", 0),
    ("USAGE_REDIS_PREFIX", '"site:"', 0), ("USAGE_RECORDING_DISABLED", '"false"', 0),
    ("SERVER_MODE", '"true"', EX_CONFIG), ("USAGE_MAX_LOGS", "'5'", EX_CONFIG),
    ("ALLOWED_ORIGINS", '"https://a.example"', EX_CONFIG), ("USAGE_DIR", '"/root"', EX_CONFIG),
    ("SECRET_KEY_FALLBACKS", f"'[\"{KEY}\"]'", EX_CONFIG)])
def test_quotes_left_on_in_the_environment_are_named(stack, name, value, status):
    result = stack.usagelogd("--check", env={name: value}, check=False)
    assert result.returncode == status
    assert re.search(f"{name} .*quotes around it in the environment", result.stderr)
    assert KEY not in result.stderr


def test_a_quoted_key_still_signs_with_its_quotes_as_it_does_for_flask(stack):
    stack.redis.start()
    stack.pool.start(env={"SECRET_KEY": f'"{KEY}"'})
    assert signs_with(stack, f'"{KEY}"')
    assert stack.usagelogd("--check", env={"SECRET_KEY": f'"{KEY}'}).stderr == ""


@pytest.mark.parametrize("origins, advice", [
    ("*", "no * or pattern"), ("https://a.example,https://*.b.example", "no * or pattern"),
    (r"^https://(a|b)\.example$", "no * or pattern"), ("a.example", "a scheme and no path"),
    ("https://a.example/app", "a scheme and no path"), ("https://bücher.example", "xn--")])
def test_a_refused_origin_says_what_to_write(stack, origins, advice):
    line = refusal(stack, ALLOWED_ORIGINS=origins)
    assert "ALLOWED_ORIGINS" in line and advice in line and "https://example.org" in line


def test_origins_are_tidied_to_what_a_browser_sends(stack):
    tidied = {"HTTPS://A.Example:443/": "https://a.example",
              "http://b.example:80//": "http://b.example",
              "http://c.example:443": "http://c.example:443",
              "https://d.example:08443": "https://d.example:8443",
              "https://e.example:": "https://e.example",
              "http://[2001:DB8:0:0:0:0:0:1]:80": "http://[2001:db8::1]",
              "http://[::ffff:c000:201]": "http://[::ffff:c000:201]",
              "app://f.example": "app://f.example"}
    stack.start_pool(ALLOWED_ORIGINS=" , ".join(tidied))
    assert effective(stack, "ALLOWED_ORIGINS") == ",".join(tidied.values())
    for origin in tidied.values():
        assert stack.request(HTTP_ORIGIN=origin).header("Access-Control-Allow-Origin") == origin


@pytest.mark.parametrize("start, warned", [("", True), ("export ", True), ("\n", False),
                                           ("# A comment.\n", False)])
def test_a_bom_that_hides_the_first_name_from_flask_gets_a_warning(stack, start, warned):
    stack.env_file.write_text(f"\ufeff{start}USAGE_MAX_LOGS=7\n{stack.env_file.read_text()}")
    result = stack.usagelogd("--check")
    assert "USAGE_MAX_LOGS=7" in result.stdout
    assert ("BOM before USAGE_MAX_LOGS" in result.stderr) == warned


@pytest.mark.parametrize("text", ["A=" + "${" * 125000, "A=" + "${" * 125000 + "}",
                                  "A=" + "${B:-" * 50000],
                         ids=["never closed", "closed once", "defaults"])
def test_unclosed_references_do_not_take_quadratic_time(stack, text):
    # The limit is on CPU time, so a busy machine cannot make the test fail.
    stack.env_file.write_text(f"{stack.env_file.read_text()}{text}\nUSAGE_MAX_LOGS=7\n")
    assert effective(stack, "USAGE_MAX_LOGS", wrapper=["prlimit", "--cpu=10"]) == "7"


def test_the_defaults(stack):
    stack.configure(USAGE_WORKERS=None)
    defaults = {"USAGE_MAX_LOGS": 1024, "USAGE_MAX_NEW_LOGS_PER_MINUTE": 60,
                "USAGE_MAX_NEW_LOGS_PER_ADDRESS": 0, "USAGE_MAX_BATCHES_PER_MINUTE": 120,
                "USAGE_MAX_LOG_BYTES": 10485760, "USAGE_COOKIE": "own", "USAGE_FSYNC": "false",
                "USAGE_REDIS_PREFIX": "usagelog:", "SESSION_COOKIE_NAME": "session",
                "USAGE_WORKERS": min(max(len(os.sched_getaffinity(0)), 2), 8)}
    assert {name: effective(stack, name) for name in defaults} == {
        name: str(value) for name, value in defaults.items()}


def test_one_cpu_still_gets_two_workers(stack):
    stack.configure(USAGE_WORKERS=None)
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    result = stack.usagelogd("--check", wrapper=one_cpu)
    assert "USAGE_WORKERS=2" in result.stdout.splitlines()


def test_the_environment_wins_over_the_file_unless_it_is_empty(stack):
    stack.configure(USAGE_MAX_LOGS=7)
    assert effective(stack, "USAGE_MAX_LOGS", env={"USAGE_MAX_LOGS": "9"}) == "9"
    assert effective(stack, "USAGE_MAX_LOGS", env={"USAGE_MAX_LOGS": ""}) == "7"


@pytest.mark.parametrize("assignment", [
    "export SECRET_KEY = plain key with spaces  # and a comment",
    "SECRET_KEY=no#comment-without-a-space",
    r'SECRET_KEY="tab\there \"quoted\" back\\slash # kept" # dropped',
    r"SECRET_KEY='single \' \n quoted'",
    'SECRET_KEY="two lines\nof one key"',
    "PART=first-half\nSECRET_KEY=${PART}-${ABSENT:-second-half}-$PART",
    "SECRET_KEY=overridden-later\nnot an assignment\n'SECRET_KEY'=the-last-one-wins"])
def test_the_key_is_the_one_that_python_dotenv_gives_flask(stack, assignment):
    stack.env_file.write_text(f"# The visualizer's own.\nSERVER_MODE=true\n{assignment}\n")
    key = dotenv.dotenv_values(stack.env_file)["SECRET_KEY"]
    stack.redis.start()
    stack.pool.start()
    assert signs_with(stack, key)


def test_crlf_and_a_bom_are_tolerated(stack):
    # The key has a CRLF inside quotes, since anywhere else trimming would remove the CR anyway.
    stack.env_file.write_bytes(f"\ufeffSERVER_MODE=true\r\nSECRET_KEY='{KEY}\r\nmore'\r\n".encode())
    stack.redis.start()
    stack.pool.start()
    assert signs_with(stack, f"{KEY}\nmore")


def test_only_an_unknown_usage_name_gets_a_warning(stack):
    stack.redis.start()
    stack.configure(USAGE_MAX_LOG="5", FLASK_ENV="production")
    warnings = stack.usagelogd("--check", env={"USAGE_WORKER": "3"}).stderr
    assert re.search(r"USAGE_MAX_LOG\b", warnings) and re.search(r"USAGE_WORKER\b", warnings)
    assert "FLASK_ENV" not in warnings


def test_check_is_quiet_when_all_is_well_and_makes_nothing(stack):
    stack.redis.start()
    assert stack.usagelogd("--check").stderr == ""
    assert not stack.pool.socket.exists() and not list(stack.root.iterdir())


def test_check_warns_of_an_unreachable_redis_and_shows_no_secret(stack):
    stack.configure(SECRET_KEY_FALLBACKS=json.dumps(["zq7" * 12]),
                    REDIS_URL=f"redis://pool:zq7pass@127.0.0.1:{stack.redis.port}/0")
    result = stack.usagelogd("--check")
    assert "Redis" in result.stderr
    assert not re.search(f"zq7|{KEY}", result.stdout + result.stderr)


def test_check_warns_of_logs_that_this_user_cannot_open(stack):
    stack.redis.start()
    log_id = new_id()
    stack.write_log(log_id).chmod(0)
    result = stack.usagelogd("--check", wrapper=without_privilege())
    assert "log" in result.stderr.replace("usagelog", "") and log_id not in result.stderr


def test_a_root_that_cannot_be_written_refuses_to_start(stack):
    stack.root.chmod(0o500)
    result = stack.usagelogd(wrapper=without_privilege(), check=False)
    assert result.returncode == EX_CONFIG and "USAGE_DIR" in result.stderr


def test_help_version_and_a_wrong_option(stack):
    for option in ("--env-file", "--check", "--daemon", "--version"):
        assert option in stack.usagelogd("--help").stdout
    assert re.match(r"usagelogd \d+\.\d+", stack.usagelogd("--version").stdout)
    assert stack.usagelogd("--chek", check=False).returncode == EX_USAGE
