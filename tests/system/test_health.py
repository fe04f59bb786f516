"""Each way of losing events is named by `status` or `ping --url`, and its cure silences both."""

import datetime
import grp
import os
import re
import socket
import threading

import pytest

from harness import (EVENTS_PATH, batch, burst, event, fastcgi, new_id, nginx, reserve_port,
                     wait_until)
from harness.clock import Clock
from harness.roots import NOW, add_log, files, opened, run_json
from harness.verdicts import CREATION_LIMITED, QUOTA_FULL, UNAVAILABLE, WRITTEN
from harness.volume import Volume


def problems(stack):
    """What `status` says of each problem, by name."""
    found = {problem["name"]: f"{problem['problem']}. {problem['remedy']}"
             for problem in run_json(stack, "status")["problems"]}
    assert stack.usagelog("status", "--strict", check=False).returncode == (1 if found else 0)
    found.pop("volume_nearly_full", None)  # The machine's own disk is not the test's business.
    return found


def only_problem(stack, name):
    found = problems(stack)
    assert set(found) == {name}
    return found[name]


def ping(stack, path="/"):
    return stack.usagelog("ping", "--url", stack.nginx.url + path, check=False)


def complaint(stack, path="/"):
    result = ping(stack, path)
    assert (result.returncode, result.stdout) == (69, "")
    return result.stderr


def assert_well(stack, path="/"):
    result = ping(stack, path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "ok\n", "")
    assert problems(stack) == {}
    assert stack.probe("readyz").text == "ok\n"


def edit_nginx(stack, name, old, new):
    stack.nginx.stop()
    stack.nginx.edit(name, old, new)
    stack.nginx.start()


def reload(stack, **settings):
    stack.configure(**settings)
    assert stack.pool.reload()


def test_a_healthy_site_shows_its_outcomes_and_a_ping_records_nothing(stack):
    stack.start()
    assert "Last 15 minutes            no requests\n" in stack.usagelog("status").stdout
    for _ in range(3):
        stack.visitor().post()
    before = files(stack)
    assert_well(stack)
    assert files(stack) == before
    status = run_json(stack, "status")
    counts = {name: count for name, count in status["recent_outcomes"].items() if count}
    assert (status["pool"], counts) == ("up", {"written": 3, "preflight": 1, "invalid": 1})
    assert "3 written, 1 preflight, 1 invalid\n" in stack.usagelog("status").stdout


def test_the_pool_is_not_running(stack):
    stack.start().pool.stop()
    assert "Start usagelogd" in only_problem(stack, "pool_down")
    assert "the pool is not running" in complaint(stack)
    stack.pool.start()
    assert_well(stack)


@pytest.mark.skipif(os.geteuid() != 0, reason="nginx's workers must be another user")
def test_nginx_cannot_open_the_socket(stack, monkeypatch):
    group = grp.getgrgid(65534).gr_name
    stack.directory.chmod(0o755)
    stack.start_pool()
    monkeypatch.setattr(nginx, "MAIN_CONFIG",
                        nginx.MAIN_CONFIG.replace("{user}", f"user nobody {group};"))
    stack.nginx.start()
    assert problems(stack) == {}
    assert "whose group is root" in complaint(stack) and "USAGE_SOCKET_GROUP" in complaint(stack)
    stack.pool.stop()
    stack.start_pool(USAGE_SOCKET_GROUP=group)
    assert_well(stack)


def test_the_route_does_not_reach_the_pool(stack):
    stack.start().start_flask()
    edit_nginx(stack, "example-site.conf", "include usagelog/routes.conf;", "# routes")
    assert "does not reach the pool" in complaint(stack) and "routes.conf" in complaint(stack)
    edit_nginx(stack, "example-site.conf", "# routes", "include usagelog/routes.conf;")
    assert_well(stack)


@pytest.mark.parametrize("wrong", ["nginx", "the pool"])
def test_nginx_and_the_pool_differ_on_the_base_path(stack, wrong):
    stack.start()
    reload(stack, BASE_PATH="/visualizer")
    assert stack.visitor().post().status == 404
    assert "BASE_PATH, /visualizer/" in only_problem(stack, "unknown_paths")
    assert "another BASE_PATH" in complaint(stack)
    if wrong == "nginx":
        stack.usagelog("routes", "--output", stack.nginx.directory / "usagelog/site-routes.conf")
        edit_nginx(stack, "example-site.conf", "/routes.conf", "/site-routes.conf")
    else:
        reload(stack, BASE_PATH=None)
    assert_well(stack, stack.base_path)


def test_batches_fail_on_a_full_log(stack):
    stack.start(USAGE_MAX_LOG_BYTES=10000)
    visitor = stack.visitor(add_log(stack, opened("graph", ts=NOW) * 110))
    wait_until(lambda: visitor.post().outcome == "log_full")
    assert "usagelog compact" in problems(stack)["batches_failing"]
    assert stack.probe("readyz").text == "degraded\n"
    stack.usagelog("compact", "--over", 0)
    assert visitor.post().verdict == WRITTEN
    assert_well(stack)


def test_batches_fail_on_a_log_that_cannot_be_opened(stack):
    stack.start()
    log_id = add_log(stack, opened("graph", ts=NOW))
    kept = stack.log_path(log_id).rename(stack.directory / "kept")
    stack.log_path(log_id).symlink_to(kept)
    assert stack.request(log_id=log_id).verdict == UNAVAILABLE
    said = {problem["name"]: problem["problem"]
            for problem in run_json(stack, "status", check=False)["problems"]}
    assert "1 of the recent batches failed because a log cannot be" in said["batches_failing"]
    assert stack.probe("readyz").text == "degraded\n"
    kept.replace(stack.log_path(log_id))
    assert stack.request(log_id=log_id).verdict == WRITTEN
    assert_well(stack)


def test_batches_fail_without_redis(stack):
    stack.start().redis.stop()
    assert stack.request().verdict == UNAVAILABLE
    found = problems(stack)
    assert set(found) == {"redis_down", "batches_failing"} and "Redis" in found["batches_failing"]
    assert "Start Redis" not in found["batches_failing"]  # Only redis_down knows the cause.
    assert "Redis is unavailable" in complaint(stack)
    stack.redis.start()
    wait_until(lambda: stack.probe("readyz").text == "ok\n")
    assert_well(stack)


def test_the_pool_tells_of_a_fault_that_the_command_does_not_have(stack):
    stack.redis.start()
    stack.pool.start(env={"REDIS_URL": f"unix://{stack.directory}/nothing.sock"})
    assert "Redis is unavailable (" in only_problem(stack, "redis_down")


def test_nginx_expects_a_hosted_pool(stack):
    stack.start().pool.stop()
    stack.pool.start(env={"SERVER_MODE": "false"})
    assert "SERVER_MODE=true" in complaint(stack)
    found = run_json(stack, "status", check=False)["problems"]
    assert {"not_hosted", "batches_failing"} <= {problem["name"] for problem in found}


def test_newcomers_share_a_balancers_address(stack):
    def newcomer(number):
        return stack.visitor().post(headers={"X-Forwarded-For": f"203.0.113.{number}"}).outcome
    stack.start(USAGE_MAX_NEW_LOGS_PER_ADDRESS=2)
    assert [newcomer(number) for number in range(4)][2:] == ["creation_limited"] * 2
    said = only_problem(stack, "newcomers_limited")
    assert said.startswith("2 of") and "set_real_ip_from" in said and "127.0.0.1" not in said
    edit_nginx(stack, "http.conf", "# set_real_ip_from 10.0.0.0/24;\n# ",
               "set_real_ip_from 127.0.0.1;\n")
    assert newcomer(5) == "written"
    assert_well(stack)


@pytest.mark.parametrize("address, private", [
    ("172.31.0.9", True), ("172.32.0.9", False), ("fd00::1", True), ("2001:db8::a00:1", False)])
def test_only_private_addresses_point_to_a_balancer(stack, address, private):
    stack.start_pool(USAGE_MAX_NEW_LOGS_PER_ADDRESS=1)
    for _ in range(2):
        stack.request(REMOTE_ADDR=address)
    assert ("set_real_ip_from" in only_problem(stack, "newcomers_limited")) == private


def follow_advice(stack, said):
    advice = dict(re.findall(r"(USAGE_MAX_\w+) to (\d+)", said))
    reload(stack, **advice)
    return advice


def test_too_many_newcomers_get_values_that_let_them_in(stack):
    stack.start(USAGE_MAX_NEW_LOGS_PER_MINUTE=10)
    assert burst(stack, 30) == {WRITTEN: 10, CREATION_LIMITED: 20}
    assert "new logs in a minute" in complaint(stack)
    advice = follow_advice(stack, only_problem(stack, "newcomers_limited"))
    assert set(advice) == {"USAGE_MAX_NEW_LOGS_PER_MINUTE", "USAGE_MAX_LOGS"}
    assert burst(stack, 19) == {WRITTEN: 19}
    assert_well(stack)


def test_the_quota_refuses_newcomers_between_runs_of_reclaim(stack):
    stack.start(USAGE_MAX_LOGS=6)
    for _ in range(2):
        assert burst(stack, 8) == {WRITTEN: 6, QUOTA_FULL: 2}
        assert "the quota is full" in problems(stack)["quota_full"]
        assert "the quota is full" in complaint(stack)
        stack.usagelog("reclaim", "--idle", "0s")
        assert ping(stack).stdout == "ok\n"
    assert stack.request().verdict == WRITTEN
    assert set(follow_advice(stack, only_problem(stack, "newcomers_limited"))) == {"USAGE_MAX_LOGS"}
    assert burst(stack, 8) == {WRITTEN: 8}
    assert_well(stack)


@pytest.mark.parametrize("fault, name, words", [
    ("full", "volume_full", "is full"), ("ro", "not_writable", "read-only")])
def test_a_volume_that_takes_no_batch_fails_the_ping(stack, fault, name, words):
    volume = Volume(stack)
    stack.redis.start()
    stack.pool.start(wrapper=volume.enter)
    stack.nginx.start()
    volume.fill() if fault == "full" else volume.remount("ro")
    assert words in complaint(stack)
    status = run_json(stack, "status", "--url", stack.nginx.url, wrapper=volume.enter)
    assert status["site"] == "failing" and status["recent_outcomes"]["unavailable"] == 0
    assert [problem["name"] for problem in status["problems"]].count(name) == 1
    assert stack.visitor().post().verdict == UNAVAILABLE
    volume.free() if fault == "full" else volume.remount("rw")
    assert ping(stack).stdout == "ok\n"


def test_a_secure_cookie_over_http_never_comes_back(stack):
    stack.lift_limits()
    stack.start(SESSION_COOKIE_SECURE="true")
    for number in range(100):
        stack.request(REMOTE_ADDR=f"203.0.113.{number}")
    assert problems(stack) == {}
    for number in range(100):
        stack.request(REMOTE_ADDR=f"198.51.100.{number // 10}")
    assert "SESSION_COOKIE_SECURE" in only_problem(stack, "cookies_not_returning")
    reload(stack, SESSION_COOKIE_SECURE=None)
    assert_well(stack)


def test_a_cookie_that_never_comes_back_is_noticed_from_hellos_alone(stack):
    """The shipped client sends no batch once two hellos have each brought a new ID."""
    def hello(address):
        return stack.request(b'{"hello": true}', REMOTE_ADDR=address)

    stack.lift_limits()
    stack.start()
    for _ in range(100):  # Newcomers in one office, who keep the cookie and send one batch.
        hello("198.51.100.1")
        stack.request(log_id=new_id(), REMOTE_ADDR="198.51.100.1")
    assert problems(stack) == {}
    for number in range(120):
        hello(f"203.0.113.{number}")
        hello(f"203.0.113.{number}")
    only_problem(stack, "cookies_not_returning")
    assert stack.metrics()["usagelogd_cookies_not_returning"] == 1


@pytest.mark.parametrize("max_age, hours, overdue", [
    (None, 32 * 24 - 1, False), (None, 32 * 24 + 1, True), ("1d", 49, True), ("0", 9999, False)])
def test_a_line_is_kept_for_too_long(stack, max_age, hours, overdue):
    then = datetime.datetime.utcnow() - datetime.timedelta(hours=hours)
    add_log(stack, "\n" + opened("graph", ts=f"{then:%FT%TZ}") + opened("graph", ts=NOW))
    stack.start_pool(USAGE_MAX_AGE=max_age)
    assert set(problems(stack)) == ({"retention_overdue"} if overdue else set())
    assert stack.metrics()["usagelogd_retention_overdue_logs"] == overdue
    stack.usagelog("reclaim", "--idle", "0s")
    assert problems(stack) == {} and stack.metrics()["usagelogd_retention_overdue_logs"] == 0


def test_an_erased_log_has_its_bytes_counted_and_is_overdue_after_an_hour(stack):
    def found_after(minutes):
        clock = Clock(stack, datetime.datetime.utcnow() + datetime.timedelta(minutes=minutes))
        status = run_json(stack, "status", env=clock.environment)
        return status["bytes"], "retention_overdue" in str(status["problems"])

    log_id = add_log(stack, opened("graph", ts=NOW))
    size = stack.log_path(log_id).stat().st_size
    stack.start_pool().request(b"", log_id, DOCUMENT_URI="/api/event-log/me/erase")
    assert stack.log_ids() == []
    assert (found_after(59), found_after(61)) == ((size, False), (size, True))
    erased, = stack.root.glob(".erased-*")
    name, _, second = erased.name.rpartition("-")
    # The name holds the time of erasing. Make that 61 minutes earlier, while the file's own times
    # stay recent, as they would be after a restore from a backup.
    erased.rename(stack.root / f"{name}-{int(second, 16) - 3660:08x}")
    assert found_after(0) == (size, True)
    stack.usagelog("reclaim")
    assert found_after(61) == (0, False)


@pytest.mark.parametrize("name", ["disabled_by_marker", "disabled_by_setting"])
def test_recording_was_left_off(stack, name):
    if name == "disabled_by_marker":
        stack.start().usagelog("disable")
    else:
        stack.start(USAGE_RECORDING_DISABLED="true").configure(USAGE_RECORDING_DISABLED=None)
    only_problem(stack, name)
    assert run_json(stack, "status")["recording"] == "off"
    result = ping(stack)
    assert (result.returncode, result.stdout) == (0, "disabled\n")
    assert "recording is off" in result.stderr
    stack.usagelog("enable")
    reload(stack)
    wait_until(lambda: problems(stack) == {})
    assert_well(stack)


@pytest.mark.parametrize("skipping", ["false", "true"])
def test_the_schema_is_behind(stack, skipping):
    schema = stack.own_schema()
    stack.start(USAGE_SKIP_UNKNOWN=skipping)
    body = batch(event("view_opened", view="graph"), event("view_opened", view="flame"))
    # Only the server may record app_start, so this is no sign that the schema is behind.
    stack.request(batch(event("app_start")))
    assert problems(stack) == {}
    stack.request(body)
    assert "an unknown value in view_opened.view." in only_problem(stack, "schema_behind")
    schema.write_text(schema.read_text().replace('"topology",', '"topology", "flame",'))
    reload(stack)
    assert stack.request(body).verdict == WRITTEN
    assert_well(stack)


@pytest.mark.parametrize("cure", ["restore", "start afresh"])
def test_the_ledger_has_gone(stack, cure):
    stack.start().request()
    assert problems(stack) == {}
    stack.usagelog("reclaim", "--idle", "0s")
    backup = (stack.root / "ledger").rename(stack.directory / "backup")
    assert ".ledger.made" in only_problem(stack, "ledger_missing")
    if cure == "restore":
        backup.rename(stack.root / "ledger")
    else:
        (stack.root / ".ledger.made").unlink()
    assert_well(stack)


def test_a_new_ledger_does_not_hide_that_the_old_one_has_gone(stack):
    def reclaim():
        stack.request()
        return stack.usagelog("reclaim", "--idle", "0s").stderr

    stack.start()
    assert "has gone" not in reclaim()
    (stack.root / "ledger").unlink()
    assert "the ledger has gone" in reclaim()
    reclaim()
    assert stack.log_ids() == []
    assert ".ledger.lost" in only_problem(stack, "ledger_missing")
    (stack.root / ".ledger.lost").unlink()
    assert_well(stack)


def test_ping_notices_the_sites_own_headers(stack):
    cors = "add_header Access-Control-Allow-Origin https://other.example;"
    hsts = "add_header Strict-Transport-Security max-age=60 always;"
    stack.nginx.add_to_site(cors + hsts)
    result = ping(stack.start(ALLOWED_ORIGINS="https://other.example"))
    assert (result.returncode, result.stdout) == (0, "ok\n")
    assert "Access-Control-Allow-Origin twice" in result.stderr and "refusal.conf" in result.stderr
    edit_nginx(stack, "example-site.conf", cors, "")
    assert "twice" not in ping(stack).stderr
    edit_nginx(stack, "refusal.conf", "default_type", f"{hsts}\ndefault_type")
    assert_well(stack)


@pytest.mark.parametrize("directives, words", [
    ("return 301 /elsewhere;", "redirect"), ("deny all;", "refused the request")])
def test_ping_names_what_stands_in_the_way(stack, directives, words):
    stack.nginx.add_to_site(directives)
    assert words in complaint(stack.start())


def test_status_with_a_url_also_has_the_findings_of_ping(stack):
    def found(*arguments):
        status = run_json(stack, "status", *arguments)
        return status.get("site"), {problem["name"] for problem in status["problems"]
                                    } - {"volume_nearly_full"}

    stack.start().start_flask()
    assert found("--url", stack.nginx.url) == ("ok", set())
    edit_nginx(stack, "example-site.conf", "include usagelog/routes.conf;", "")
    assert found() == (None, set())
    assert found("--url", stack.nginx.url) == ("failing", {"route_down"})
    strict = stack.usagelog("status", "--strict", "--url", stack.nginx.url, check=False)
    assert strict.returncode == 1


def test_status_with_a_url_notices_that_another_hosts_pool_is_off(stack):
    other = stack.add_pool("other")
    stack.start_pool()
    other.start(env={"USAGE_RECORDING_DISABLED": "true"})
    front = stack.add_nginx("front", other).start()
    status = run_json(stack, "status", "--url", front.url)
    assert (status["recording"], status["site"]) == ("on", "disabled")
    assert "disabled_elsewhere" in [problem["name"] for problem in status["problems"]]


def put_proxy_in_front(stack, page="", download=""):
    """Puts a proxy in front of nginx, and returns its URL. `page` and `download` are its extra
    directives for the visitor's page and for the log's download."""
    port, inner = reserve_port(), f"proxy_pass {stack.nginx.url};"
    stack.nginx.edit("example-site.conf", "server {", f"""
        proxy_cache_path cache keys_zone=cache:1m;
        server {{
            listen 127.0.0.1:{port};
            location / {{ {inner} }}
            location ~ /me$ {{ {inner} {page} }}
            location ~ \\.log$ {{ {inner} {download} }}
        }}
        server {{""")
    return f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("place", ["page", "download"])
@pytest.mark.parametrize("directives, words", [
    ("expires 1h;", "may be cached"), ("proxy_hide_header Cache-Control;", "may be cached"),
    ("add_header CDN-Cache-Control max-age=60;", "may be cached"),
    ("proxy_cache cache; proxy_cache_valid 1m; proxy_ignore_headers Cache-Control Vary;",
     "is being cached"),
    ("proxy_cache cache; proxy_cache_valid 1m; add_header Cache-Control private;", None)])
def test_ping_fails_if_a_visitors_answer_may_be_cached(stack, place, directives, words):
    url = put_proxy_in_front(stack, **{place: directives})
    result = stack.start().usagelog("ping", "--url", url, check=False)
    assert result.returncode == (69 if words else 0)
    assert f"the visitor's {place} {words}" in result.stderr if words else not result.stderr


BASIC = "auth_basic site; auth_basic_user_file users;"


@pytest.mark.parametrize("guard, option, content", [
    (BASIC, "--netrc-file", "machine 127.0.0.1\nlogin ops\npassword zq7secret"),
    (BASIC, "--header-file", "Authorization: Basic b3BzOnpxN3NlY3JldA=="),
    ('set $both $cookie_sso$http_x_token; if ($both != "zq7a\\"b") { return 403; }',
     "--header-file", '# For the proxy.\n\ncookie : sso=zq7\n  X-Token:a"b  \n')])
def test_a_login_comes_from_a_file_as_people_save_it(stack, guard, option, content):
    (stack.nginx.directory / "users").write_text("ops:{PLAIN}zq7secret\n")
    stack.nginx.add_to_site(guard)
    assert option in complaint(stack.start())
    login = stack.directory / "login"
    for saved in (content, "\ufeff" + content.replace("\n", "\r\n") + "\r\n"):
        login.write_text(saved)
        result = stack.usagelog("ping", "--url", stack.nginx.url, option, login)
        assert (result.stdout, result.stderr) == ("ok\n", "")
    assert run_json(stack, "status", "--url", stack.nginx.url, option, login)["site"] == "ok"


@pytest.mark.parametrize("content, status", [
    (None, 66), ("A: b\nzq7secret\n", 65), ("A: zq7\rurl = x\n", 65), ("@zq7: a", 65),
    ("A: " + "zq7" * 10000, 66)])
def test_a_bad_file_of_headers_is_refused_and_not_repeated(stack, content, status):
    if content:
        (stack.directory / "login").write_text(content)
    result = stack.usagelog("ping", "--url", stack.nginx.url, "--header-file", "login", check=False)
    assert result.returncode == status and "login" in result.stderr and "zq7" not in result.stderr


def test_ping_takes_the_site_in_any_spelling_and_refuses_what_is_no_url(stack):
    assert "no answer from" in complaint(stack)
    stack.start()
    for path in ("", "//", EVENTS_PATH):
        assert ping(stack, path).stdout == "ok\n"
    for url in ("", "127.0.0.1", "file:///", stack.nginx.url + "/?a", stack.nginx.url + '/"\nx'):
        assert stack.usagelog("ping", "--url", url, check=False).returncode == 64


def test_no_http_request_gets_the_pools_status(stack):
    stack.start()
    asking = {"Usage-Ask-Status": "1", "USAGE_ASK_STATUS": "1"}
    for port in (stack.nginx.port, stack.nginx.probe_port):
        for path in (EVENTS_PATH, "/api/event-log/healthz", "/api/event-log/status"):
            answer = stack.visitor(port=port).get(f"{path}?USAGE_ASK_STATUS=1", asking)
            assert "outcomes" not in answer.text
    assert "outcomes" not in stack.request(HTTP_USAGE_ASK_STATUS=1).text
    assert "outcomes" in stack.request(USAGE_ASK_STATUS=1).text


def test_status_copes_with_a_pool_that_knows_only_healthz(stack):
    def answer(listener):
        with listener.accept()[0] as peer:
            peer.recv(65536)
            text = b"Status: 200 OK\r\n\r\nok\n"
            peer.sendall(fastcgi.HEADER.pack(1, fastcgi.STDOUT, 1, len(text), 0) + text)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(stack.pool.socket))
        listener.listen()
        threading.Thread(target=answer, args=[listener], daemon=True).start()
        status = run_json(stack, "status")
    assert status["pool"] == "up" and "recent_outcomes" not in status
    assert {"name": "pool_not_asked", "remedy": "Restart usagelogd.",
            "problem": "the running pool is older than this command, and cannot say how it fares"
            } in status["problems"]


def test_a_reload_warns_if_stored_lines_would_stop_counting(stack):
    schema = stack.own_schema()
    stack.start_pool().request(log_id=new_id())
    schema.write_text(schema.read_text().replace('"topology",', '"topology", "flame",'))
    reload(stack)
    assert "schema diff" not in stack.pool.output()
    schema.write_text(schema.read_text().replace('"operations",', ""))
    reload(stack)
    assert "usagelog schema diff" in stack.pool.output()
