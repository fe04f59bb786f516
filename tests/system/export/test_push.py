"""`usagelog push`: collection.json, and how real curl is used."""

import email.utils
import json
import os
import re
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from harness import USAGELOG, wait_until
from harness.certificates import make_certificate
from harness.processes import children, is_running
from harness.receiver import TOKEN, Receiver, opt_in, write_collection

EX_UNAVAILABLE, EX_CONFIG = 69, 78
REMOTE = "https://metrics.example/v1/metrics"


def failure(stack, status, *arguments, **options):
    result = stack.usagelog("push", *arguments, check=False, **options)
    assert (result.returncode, result.stdout) == (status, "")
    assert TOKEN not in result.stderr
    return result.stderr


def snapshot(directory):
    return {path: (path.stat().st_mode, path.stat().st_ctime_ns) for path in directory.rglob("*")}


@pytest.fixture
def spy(stack):
    """An environment in which curl is a script that connects to nothing. The script saves its
    environment and its input in the file `spied`."""
    curl = stack.directory / "bin/curl"
    curl.parent.mkdir()
    curl.write_text(f"#!/bin/sh\n(/usr/bin/env; /bin/cat) >{stack.directory}/spied\nexit 7\n")
    curl.chmod(0o755)
    return {"PATH": curl.parent}


def test_a_push_is_one_post_with_the_token(stack, receiver):
    stack.usagelog("record", "view_opened", "view=graph")
    assert f"(local mode, root {stack.root})" in stack.usagelog("push").stdout
    [push] = receiver.pushes
    assert (push.path, push.total("view_opened_total")) == ("/v1/metrics", 1)
    assert dict(push.headers) == {
        "Host": f"127.0.0.1:{receiver.server_port}", "User-Agent": "usagelog", "Accept": "*/*",
        "Content-Type": "application/json", "Content-Length": str(len(push.body)),
        "Authorization": f"Bearer {TOKEN}"}


def test_the_token_is_optional_and_any_token_stays_text(stack, receiver):
    for token in (None, "", 'a"b\\n\\"#$(c)%{url}\\'):
        opt_in(stack, receiver.url, remote_write_auth_token=token)
        stack.usagelog("push")
        assert receiver.pushes[-1].headers["Authorization"] == (token and f"Bearer {token}" or None)


def test_the_first_push_adds_an_id_and_keeps_every_other_byte(stack, receiver):
    members = (f'{{"note": [0.1, 1e2, 123456789012345678901, "é"],\r\n"enabled": true, '
               f'"remote_write_endpoint": "{receiver.url}"')
    path = write_collection(stack, f"\ufeff{members}}}\r\n".encode())
    stack.usagelog("push")
    machine_id = json.loads(path.read_text())["machine_id"]
    assert re.fullmatch("[0-9a-f]{32}", machine_id) and machine_id in receiver.pushes[0].body
    assert path.read_bytes().startswith(members.encode())
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert os.listdir(stack.root) == ["collection.json"]

    path.chmod(0o664)
    stack.usagelog("push")
    assert machine_id in receiver.pushes[1].body
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    opt_in(stack, receiver.url)
    stack.usagelog("push")
    assert machine_id not in receiver.pushes[2].body


def test_first_pushes_at_once_agree_on_the_id(stack, receiver):
    pushes = [subprocess.Popen([USAGELOG, "--env-file", stack.env_file, "push"],
                               env=stack.environment()) for _ in range(5)]
    assert [push.wait() for push in pushes] == [0] * 5
    machine_id = json.loads((stack.root / "collection.json").read_text())["machine_id"]
    assert [machine_id in push.body for push in receiver.pushes] == [True] * 5


def test_print_sends_and_writes_nothing(stack, receiver):
    before = snapshot(stack.home)
    result = stack.usagelog("push", "--print")
    assert "0" * 32 in result.stdout and "zeros stand for" in result.stderr
    assert (snapshot(stack.home), receiver.pushes) == (before, [])


def test_before_opting_in_there_is_a_preview_and_no_push(stack):
    assert "there is no such file" in failure(stack, EX_CONFIG)
    result = stack.usagelog("push", "--print")
    assert "resourceMetrics" in json.loads(result.stdout) and "only a preview" in result.stderr
    assert not snapshot(stack.home)


@pytest.mark.parametrize("keys, cause", [
    ({"enabled": "true"}, "JSON boolean"),
    ({"remote_write_bearer_token": TOKEN}, "rename it to remote_write_auth_token"),
    ({"remote_write_endpoint": "http://metrics.example/v1/metrics"}, "HTTPS"),
    ({"remote_write_endpoint": f"{REMOTE}?key={TOKEN}"}, "query"),
    ({"remote_write_endpoint": "https://metrics.example/api/v1/write"}, "OTLP"),
    ({"remote_write_endpoint": None}, "there is no remote_write_endpoint"),
    ({"remote_write_auth_token": f'{TOKEN}"\nurl = "x'}, "control character"),
    ({"machine_id": "my-laptop"}, "32 hex characters"),
])
def test_a_bad_file_names_its_cause_runs_no_curl_and_stops_no_pool(stack, spy, keys, cause):
    path = opt_in(stack, REMOTE, **keys)
    content = path.read_bytes()
    assert cause in failure(stack, EX_CONFIG, env=spy)
    assert cause in failure(stack, EX_CONFIG, "--print", env=spy)
    assert cause in stack.usagelogd("--check", env=spy).stderr
    stack.pool.start(env=spy)
    assert stack.request().outcome == "written"
    assert stack.pool.stop() == 0
    assert re.search(f"warning: export is off: .*collection.json: .*{cause}", stack.pool.output())
    assert TOKEN not in stack.pool.output()
    assert path.read_bytes() == content
    assert not (stack.directory / "spied").exists()


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("elsewhere")])
def test_only_a_regular_file_opts_in(stack, receiver, make):
    path = stack.root / "collection.json"
    path.rename(stack.root / "elsewhere")
    make(path)
    assert "regular file" in failure(stack, EX_CONFIG)
    assert not receiver.pushes


@pytest.mark.parametrize("cause", ["USAGE_RECORDING_DISABLED", "SERVER_MODE", "marker"])
def test_an_opt_out_or_hosted_mode_refuses_and_changes_nothing(stack, receiver, cause):
    if cause == "marker":
        stack.usagelog("disable")
    else:
        stack.configure(USAGE_DIR=stack.root, **{cause: "true"})
    before = snapshot(stack.home)
    assert cause in failure(stack, EX_CONFIG)
    assert cause in failure(stack, EX_CONFIG, "--print")
    assert (snapshot(stack.home), receiver.pushes) == (before, [])


def test_the_token_is_in_no_argument_or_environment_and_curl_dies_with_us(stack, receiver):
    receiver.answering.clear()
    with subprocess.Popen([USAGELOG, "--env-file", stack.env_file, "push"],
                          env=stack.environment({"SECRET_KEY": "of the site"})) as push:
        assert receiver.wait_for(1).headers["Authorization"] == f"Bearer {TOKEN}"
        [curl] = children(push.pid)
        arguments, variables = (Path(f"/proc/{curl}/{name}").read_text().split("\0")[:-1]
                                for name in ("cmdline", "environ"))
        push.send_signal(signal.SIGKILL)
    assert arguments == ["curl", "-q", "--config", "-"]
    assert variables == [f"PATH={stack.environment()['PATH']}"]
    wait_until(lambda: not is_running(curl), "curl's end")


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(stack, receiver, status):
    elsewhere = Receiver(stack)
    receiver.answer_with(status, Location=elsewhere.url)
    assert f"HTTP {status}; redirects are not followed" in failure(stack, EX_UNAVAILABLE)
    assert (len(receiver.pushes), elsewhere.pushes) == (1, [])


def test_a_proxy_variable_and_a_curlrc_change_nothing_for_loopback(stack, receiver):
    proxy = Receiver(stack)
    certificate = make_certificate(stack)
    secure = Receiver(stack, certificate)
    (stack.home / ".curlrc").write_text(f'header = "X-Curlrc: 1"\nurl = "{proxy.url}"\n')
    variables = {name: proxy.origin for name in ("http_proxy", "https_proxy", "ALL_PROXY")}
    variables.update(CURL_HOME=stack.home, CURL_CA_BUNDLE=certificate[0])
    for endpoint in (receiver, secure):
        opt_in(stack, endpoint.url)
        stack.usagelog("push", env=variables)
        assert ["X-Curlrc" in push.headers for push in endpoint.pushes] == [False]
    assert not proxy.pushes
    stack.run("curl", receiver.url, env=variables)
    assert "X-Curlrc" in proxy.pushes[0].headers, "both do work on a plain curl"


def test_another_host_may_be_reached_through_the_systems_proxy(stack, spy):
    opt_in(stack, REMOTE)
    failure(stack, EX_UNAVAILABLE, env={**spy, "HTTPS_PROXY": "the-proxy"})
    spied = (stack.directory / "spied").read_text()
    assert "HTTPS_PROXY=the-proxy" in spied and "noproxy" not in spied
    assert TOKEN in spied and "resourceMetrics" in spied


def test_a_url_is_not_a_pattern(stack, receiver):
    opt_in(stack, f"{receiver.origin}/{{a,b}}/[1-2]")
    stack.usagelog("push")
    assert len(receiver.pushes) == 1


def test_a_certificate_must_be_trusted_and_for_the_host(stack):
    for subject, variables in [("IP:127.0.0.1", ()), ("DNS:other.example", ["CURL_CA_BUNDLE"])]:
        certificate = make_certificate(stack, subject=subject)
        receiver = Receiver(stack, certificate)
        opt_in(stack, receiver.url)
        (stack.home / ".curlrc").write_text("insecure\n")
        assert "curl: (60)" in failure(stack, EX_UNAVAILABLE,
                                       env=dict.fromkeys(variables, certificate[0]))
        assert not receiver.pushes


@pytest.mark.parametrize("status, advice", [(400, "must accept OTLP/HTTP JSON"),
                                            (401, "token, and that the endpoint accepts OTLP"),
                                            (503, "HTTP 503\n")])
def test_a_refusal_exits_69_and_is_not_sent_again(stack, receiver, status, advice):
    receiver.answer_with(status, TOKEN.encode() * 10000)
    assert advice in failure(stack, EX_UNAVAILABLE)
    assert len(receiver.pushes) == 1


@pytest.mark.parametrize("partial, warning", [
    ({}, ""),
    ({"rejectedDataPoints": "0", "errorMessage": "use v2"}, "accepted, with a message: use v2"),
    ({"rejectedDataPoints": "2", "errorMessage": "too\nold"}, "rejected 2 of the points: too?old"),
    ({"rejectedDataPoints": 3, "errorMessage": TOKEN}, "rejected 3 of the points: no reason"),
])
def test_rejected_points_get_a_warning_and_are_not_sent_again(stack, receiver, partial, warning):
    receiver.answer_with(200, json.dumps({"partialSuccess": partial}).encode())
    errors = stack.usagelog("push").stderr
    assert warning in errors and bool(errors) == bool(warning)
    assert len(receiver.pushes) == 1


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_an_authority_in_the_env_file_is_trusted(stack, name):
    certificate = make_certificate(stack)
    secure = Receiver(stack, certificate)
    opt_in(stack, secure.url)
    assert "certificate" in failure(stack, EX_UNAVAILABLE)
    stack.configure(**{name: certificate[0]})
    stack.usagelog("push")
    assert len(secure.pushes) == 1


def test_an_unknown_key_is_named_and_its_value_is_not(stack, receiver):
    write_collection(stack, {"enabled": True, "remote_write_endpoint": receiver.url,
                             "remote_write_token": TOKEN, "machineid": TOKEN})
    for result in (stack.usagelog("push"), stack.usagelog("push", "--print"),
                   stack.usagelogd("--check")):
        assert re.search("warning: .*ignored: remote_write_token, machineid;", result.stderr)
        assert TOKEN not in result.stderr


def test_pushes_in_one_second_have_different_times(stack, receiver):
    def milliseconds():
        before = time.time_ns() // 10**6
        stack.usagelog("push")
        stamp = int(re.search(r'"timeUnixNano":"(\d+)"', receiver.pushes[-1].body)[1]) // 10**6
        assert before <= stamp <= time.time_ns() // 10**6
        return stamp
    assert milliseconds() < milliseconds()


@pytest.mark.parametrize("status, header, value, advice", [
    (429, "Retry-After", "120", "HTTP 429; the endpoint asks for a wait of 120 s"),
    (503, "retry-after", " 7 ", "HTTP 503; the endpoint asks for a wait of 7 s"),
    (429, "Retry-After", "9" * 15, "a wait of 86400 s"),
    (429, "Retry-After", "in an hour", r"a wait of 3[56]\d\d s"),
    (429, "Retry-After", "Thu, 01 Jan 2015 00:00:00 GMT", "HTTP 429; the endpoint is limiting"),
    (429, "Retry-After", "soon", "HTTP 429; the endpoint is limiting"),
    (429, "Status", "200", "HTTP 429; the endpoint is limiting"),
])
def test_a_busy_endpoint_is_not_blamed_on_the_format(stack, receiver, status, header, value,
                                                     advice):
    if value == "in an hour":
        value = email.utils.formatdate(time.time() + 3600, usegmt=True)
    receiver.answer_with(status, **{header: value})
    errors = failure(stack, EX_UNAVAILABLE, env={"TZ": "EST5"})
    assert re.search(advice, errors) and "OTLP" not in errors


@pytest.mark.parametrize("page", [b"<!doctype html><form>", b"\xef\xbb\xbf\r\n <HTML>" * 9000],
                         ids=["plain", "long"])
def test_a_login_page_is_no_success(stack, receiver, page):
    receiver.answer_with(200, page)
    assert "a web page, such as a login" in failure(stack, EX_UNAVAILABLE)


@pytest.mark.parametrize("status, body", [(200, b""), (200, b"OK"), (202, b"{}"), (204, b"")])
def test_a_terse_acceptance_is_a_success(stack, receiver, status, body):
    receiver.answer_with(status, body, **{"Content-Type": "text/html"})
    assert stack.usagelog("push").stderr == ""


def test_a_missing_curl_is_named(stack, receiver):
    assert "cannot run curl; install it" in failure(stack, EX_UNAVAILABLE, env={"PATH": stack.home})
