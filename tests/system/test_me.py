"""The visitor's page and routes, and who is not recorded. test_erasing.py tests what erasing does
on disk."""

import html
import http.client
import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

import pytest

from harness import KEY, Load, batch, event, new_id, wait_until
from harness.clock import Clock
from harness.fastcgi import encode_request
from harness.flask_site import read_session, sign_session
from harness.own_cookie import sign_own_cookie
from harness.roots import files, line, opened
from harness.verdicts import DISABLED, IGNORED, OPTED_OUT, WRITTEN

ME = "/api/event-log/me"
DOWNLOAD = f"{ME}/events.log"
ACTIONS = ("erase", "stop", "resume")
SECRET = line("report_loaded", kind="npe", source="demo") * 4321
NO_RECORD = "This site has no record of this browser."
both_modes = pytest.mark.parametrize("mode", ["own", "flask"])


def act(visitor, action, **headers):
    return visitor.request("POST", f"{ME}/{action}", b"",
                           {name.replace("_", "-"): value for name, value in headers.items()})


def words(response, section="main"):
    """The text of the element with that name or ID."""
    part = re.search(rf'(?s)<(?:({section})|(\w+)[^>]* id="{section}")>(.*?)</(\1|\2)>',
                     response.text)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part[3])).split())


def id_of(visitor):
    return visitor.cookies["usage_log"].split(".")[1]


def test_the_page_has_the_totals_and_the_latest_events_in_words(stack):
    log_id = new_id()
    stack.write_log(log_id, opened("graph", ts="2026-03-01T23:00:00Z", count=1200) + "\n"
                    + opened("npe") * 20 + opened("hologram") + "garbage\n"
                    + line("report_load_failed", ts="2026-03-05T07:08:09Z", kind="npe",
                           reason_class="too_large") + "ts=2026-03-05 torn")
    stack.redis.start()
    stack.pool.start(env=Clock(stack, "2026-03-05 10:00").environment)
    session = sign_session(KEY, {"event_log_id": log_id}, now=1772704800)
    page = stack.request(b"", REQUEST_METHOD="GET", DOCUMENT_URI=ME,
                         HTTP_COOKIE=f"session={session}")
    assert "It goes back to 1 March 2026." in words(page)
    assert words(page, "totals") == (
        "Summary What happened How often A report could not be loaded. npe · too large 1 1 "
        "A view was opened. graph 1,200 npe 20 1,220 "
        "Other entries, which you can read in the download. 2")
    latest = words(page, "latest")
    assert "When A report could not be loaded. npe · too large 2 hours ago An entry" in latest
    assert latest.count("A view was opened. npe 1 day ago") == 9 and "torn" not in latest
    assert not re.search(r"\b(UTC|log)\b", words(page))


def test_what_the_site_records_follows_the_schema(stack):
    path = stack.own_schema()
    schema = json.loads(path.read_text())
    visitor = stack.start().visitor()
    listed = words(visitor.get(ME), "vocabulary")
    assert "source: upload, remote sync, demo A report could not" in listed
    assert "launched" not in listed and "MCP tool" not in listed

    schema["events"]["tour_begun"] = {"description": "A <b>tour</b> & more began. Not this.",
                                      "origin": "client", "export": False, "fields": {}}
    path.write_text(json.dumps(schema))
    assert stack.pool.reload()
    wait_until(lambda: "A <b>tour</b> & more began. No details."
               in words(visitor.get(ME), "vocabulary"))


def test_a_line_that_holds_html_shows_as_text(stack):
    log_id, markup = new_id(), "</code><script>alert('1')</script><img src=\"x\">&amp;"
    stack.write_log(log_id, markup.encode() + b"\n\xff\x00<i>\n" + b"<u>" * 9000 + b"\n")
    visitor = stack.start().visitor(log_id)
    page = visitor.get(ME)
    assert markup in words(page, "latest") and "\ufffd\ufffd<i>" in words(page, "latest")
    assert not re.search("<(script|img|i|u)[ >]", page.text) and len(page.body) < 40000
    download = visitor.get(DOWNLOAD)
    assert download.body == stack.log_path(log_id).read_bytes()
    assert download.header("Content-Type") == "text/plain; charset=utf-8"
    assert download.header("Content-Disposition").startswith("attachment")


@both_modes
def test_looking_makes_no_log_and_sets_no_cookie(stack, mode):
    stack.start(USAGE_COOKIE=mode)
    before = files(stack)
    for visitor in (stack.visitor(), stack.visitor(new_id())):
        page, download = visitor.get(ME), visitor.get(DOWNLOAD)
        assert (page.status, download.status) == (200, 404) and NO_RECORD in words(page)
        assert page.cookies == download.cookies == {}
        head = visitor.request("HEAD", ME)
        assert (head.status, head.header("Content-Length")) == (200, str(len(page.body)))
    assert files(stack) == before


def test_every_answer_is_private_and_unlogged(stack):
    other, log_id = "https://app.example", new_id()
    stack.write_log(log_id, SECRET)
    visitor = stack.start(ALLOWED_ORIGINS=other).visitor(log_id)
    answers = [visitor.get(path, {"Origin": other}) for path in (ME, DOWNLOAD)]
    answers += [act(visitor, action, Origin=origin) for origin in (other, None)
                for action in ACTIONS]
    assert [answer.status for answer in answers] == [200, 200, 403, 403, 403, 303, 303, 303]
    for answer in answers:
        assert answer.header("X-Frame-Options") == "DENY"
        assert answer.header("X-Content-Type-Options") == "nosniff"
        assert "frame-ancestors 'none'" in answer.header("Content-Security-Policy")
    assert {answer.header("Location") for answer in answers[-3:]} == {"../me"}
    refusals = [visitor.request(method, path, None, {"Origin": other}) for method, path in [
        ("OPTIONS", f"{ME}/erase"), ("GET", f"{ME}/erase"), ("GET", f"{ME}/stop"), ("PUT", ME)]]
    assert {answer.status for answer in refusals} == {405}
    for answer in answers + refusals:
        assert answer.header("Cache-Control") == "no-store"
        assert "access-control" not in str(answer.headers).lower()
        assert log_id not in str(answer.headers) + answer.text
    assert "event-log" not in stack.nginx.logs() and log_id not in stack.pool.output()


@both_modes
def test_no_request_shows_or_changes_anothers_log(stack, mode):
    victim, own, now = new_id(), new_id(), int(time.time())
    path = stack.write_log(victim, SECRET)
    stack.start(USAGE_COOKIE=mode)
    assert "4,321" in stack.visitor(victim).get(ME).text
    signed = sign_own_cookie(KEY, own, now)
    cookies = [
        None, f"usage_log={victim}", f"usage_log={signed}; event_log_id={victim}",
        f"usage_log={signed.replace(own, victim)}", stack.session_cookie(own),
        f"usage_log={sign_own_cookie('another key', victim, now)}",
        f"usage_log={sign_own_cookie(KEY, victim, now - 32 * 86400)}",
        f"session={sign_session('another key', {'event_log_id': victim})}"]
    visitor = stack.visitor()
    for cookie in cookies:
        headers = {"Cookie": cookie, "Content-Type": "application/x-www-form-urlencoded"}
        for method, route in [("GET", ""), ("GET", "/events.log"), ("POST", "/erase")]:
            for target in (f"{ME}{route}?id={victim}&event_log_id={victim}",
                           f"{ME}/{victim}{route}", f"{ME}/../{victim}{route}"):
                answer = visitor.request(method, target, f"id={victim}".encode(), headers)
                assert not re.search("4,321|report_loaded", answer.text), (cookie, target)
                assert victim not in str(answer.headers)
    assert path.read_text() == SECRET and stack.visitor(victim).post().verdict == WRITTEN


def test_a_form_from_another_origin_changes_nothing(stack):
    log_id = new_id()
    stack.write_log(log_id, SECRET)
    visitor, ours = stack.start().visitor(log_id), stack.nginx.url
    before = files(stack)
    for headers in [{"Origin": "null"}, {"Origin": "http://127.0.0.1"}, {"Origin": f"{ours}0"},
                    {"Origin": f"{ours}.example"}, {"Sec_Fetch_Site": "cross-site"},
                    {"Sec_Fetch_Site": "same-site", "Origin": ours}]:
        for action in ACTIONS:
            answer = act(visitor, action, **headers)
            assert (answer.status, answer.cookies) == (403, {}), headers
    assert stack.request(b"", log_id, DOCUMENT_URI=f"{ME}/erase", HTTPS="on", HTTP_HOST="a.example",
                         HTTP_ORIGIN="http://a.example").status == 403
    assert files(stack) == before
    for headers in [{"Origin": ours}, {"Origin": ours.replace("http", "https")},
                    {"Sec_Fetch_Site": "same-origin", "Origin": "https://before-a-proxy.example"}]:
        assert act(visitor, "stop", **headers).status == 303, headers


@pytest.mark.parametrize("host, origin, status", [
    ("a.example:80", "http://a.example", 303), ("a.example", "http://a.example:80", 303),
    ("a.example:443", "https://a.example", 303), ("[::1]:80", "http://[::1]", 303),
    ("a.example:443", "http://a.example", 403), ("a.example:8080", "http://a.example", 403)])
def test_a_default_port_makes_no_other_origin(stack, host, origin, status):
    answer = stack.start_pool().request(b"", DOCUMENT_URI=f"{ME}/stop", HTTP_HOST=host,
                                        HTTP_ORIGIN=origin)
    assert answer.status == status


@both_modes
def test_erasing_gives_an_id_that_wins_over_flasks_and_leaves_the_session_alone(stack, mode):
    old = new_id()
    session = {"event_log_id": old, "_permanent": True, "uploads": ["mine"]}
    visitor = stack.start(USAGE_COOKIE=mode, USAGE_MAX_LOGS=1).visitor()
    visitor.cookies["session"] = sign_session(KEY, session)
    assert visitor.post().verdict == WRITTEN and stack.log_ids() == [old]

    cookies = act(visitor, "erase").cookies
    assert list(cookies) == ["usage_log", "usage_log_erased", "usage_log_just_erased",
                             "usagelog_discard"]
    assert "max-age" in cookies["usage_log"].attributes
    assert len(cookies["usage_log"].value.split(".")) == 5, "it has no days"
    assert old not in str(files(stack)) and NO_RECORD in words(visitor.get(ME))
    for _ in range(2):
        assert visitor.post(batch(event("view_opened", view="npe"))).verdict == WRITTEN
    fresh = id_of(visitor)
    assert stack.log_ids() == [fresh] != [old] and len(stack.lines(fresh)) == 2
    assert not (stack.root / fresh / ".visitor").exists()
    assert visitor.get(DOWNLOAD).text == stack.log_path(fresh).read_text()
    assert read_session(KEY, visitor.cookies["session"])[0] == session


def test_the_fresh_id_still_wins_in_flask_mode_once_it_is_signed_again(stack):
    visitor = stack.start(USAGE_COOKIE="flask").visitor(new_id())
    act(visitor, "erase")
    fresh, first = id_of(visitor), visitor.cookies["usage_log"]
    stack.pool.stop()
    stack.start_pool(SECRET_KEY=KEY[::-1], SECRET_KEY_FALLBACKS=json.dumps([KEY]))
    assert [visitor.post().verdict for _ in range(2)] == [WRITTEN] * 2
    assert visitor.cookies["usage_log"] != first and stack.log_ids() == [fresh]


def test_the_fresh_id_still_wins_after_a_change_to_flask_mode(stack):
    visitor = stack.start().visitor(new_id())
    fresh = act(visitor, "erase").cookies["usage_log"].value.split(".")[1]
    stack.pool.stop()
    stack.start_pool(USAGE_COOKIE="flask")
    assert visitor.post().verdict == WRITTEN and stack.log_ids() == [fresh]


def test_a_late_batch_that_is_refused_does_not_give_the_erased_id_back(stack):
    old = new_id()
    visitor = stack.start(USAGE_MAX_NEW_LOGS_PER_MINUTE=1).visitor(old)
    assert visitor.post().verdict == WRITTEN
    act(visitor, "erase")
    late, newcomer = stack.visitor(old).post(), stack.visitor().post()
    assert (late.status, late.cookies) == (429, {})
    assert (newcomer.status, list(newcomer.cookies)) == (429, ["usage_log"])


@both_modes
def test_the_erased_id_stays_away_once_our_cookie_has_gone(stack, mode):
    old = new_id()
    visitor = stack.start(USAGE_COOKIE=mode).visitor(old)
    marker = act(visitor, "erase").cookies["usage_log_erased"]
    assert (marker.value, marker.attributes["max-age"]) == ("1", str(400 * 86400))
    visitor.cookies["session"] = sign_session(KEY, {"event_log_id": old, "_permanent": True})
    del visitor.cookies["usage_log"]
    (stack.root / ".tombstones").unlink()
    first, second = visitor.post(), visitor.post()
    assert first.verdict == second.verdict == WRITTEN
    assert list(first.cookies) == ["usage_log"]
    assert "max-age" in first.cookies["usage_log"].attributes
    assert stack.log_ids() == [id_of(visitor)] != [old]


@pytest.mark.parametrize("action", ["stop", "resume"])
def test_a_secure_stop_reaches_a_frame_on_another_site(stack, action):
    answer = stack.start_pool().request(b"", DOCUMENT_URI=f"{ME}/{action}", HTTPS="on")
    attributes = answer.cookies["usage_log_stop"].attributes
    assert attributes["samesite"] == "None" and "secure" in attributes


@both_modes
@pytest.mark.parametrize("has_id", [True, False])
def test_stopping_lasts_400_days_and_outlives_the_key(stack, mode, has_id):
    visitor = stack.start(USAGE_COOKIE=mode).visitor()
    if has_id:
        visitor.post()
    cookies = act(visitor, "stop").cookies
    assert list(cookies) == ["usage_log_stop", "usagelog_switch", "usagelog_discard"]
    assert cookies["usage_log_stop"].attributes == {
        "path": "/", "httponly": "", "samesite": "Lax", "max-age": str(400 * 86400)}
    act(visitor, "erase")
    stack.pool.stop()
    stack.start_pool(SECRET_KEY=KEY[::-1])
    answer = visitor.post()
    assert (answer.verdict, answer.cookies, stack.log_ids()) == (OPTED_OUT, {}, [])
    assert "You have stopped it" in words(visitor.get(ME), "status")
    assert act(visitor, "resume").cookies["usage_log_stop"].attributes["max-age"] == "0"
    assert visitor.post().verdict == WRITTEN


def test_the_page_says_why_a_browser_is_not_recorded_and_erases_even_so(stack):
    visitor = stack.start(USAGE_HONOR_GPC="true", USAGE_IGNORE_BOTS="true").visitor()
    visitor.post()
    for headers, phrase in [({}, "Recording is on"), ({"Sec-GPC": "1"}, "not to track you"),
                            ({"User-Agent": "Googlebot/2.1"}, "like a robot")]:
        assert phrase in words(visitor.get(ME, headers), "status")
    stack.usagelog("disable")
    stack.redis.stop()
    assert visitor.post().verdict == DISABLED
    assert "not recording anyone" in words(visitor.get(ME), "status")
    assert act(visitor, "erase").status == 303 and stack.log_ids() == []


def test_a_log_that_cannot_be_reached_is_not_said_to_be_gone(stack):
    log_id = new_id()
    (stack.root / log_id).mkdir()
    stack.log_path(log_id).symlink_to(stack.env_file)
    visitor = stack.start().visitor(log_id)
    for answer in (visitor.get(ME), visitor.get(DOWNLOAD), act(visitor, "erase")):
        assert (answer.status, answer.cookies) == (503, {}) and "try again" in words(answer)


def links(response, path):
    """Where its links and forms lead, from a page at `path` behind a proxy's prefix."""
    targets = re.findall(r'(?:href|action)="(?!data:)([^"]*)"', response.text)
    return {urljoin(f"/viz{path}", target).removeprefix("/viz") or target
            for target in targets if not target.startswith("/") or pytest.fail(target)}


@pytest.mark.parametrize("path", [ME, f"{ME}/"])
def test_every_address_is_relative_with_or_without_a_final_slash(stack, path):
    visitor = stack.start().visitor()
    visitor.post()
    assert links(visitor.get(path), path) == {
        "/", ME, DOWNLOAD, f"{ME}/style.css", f"{ME}/stop", f"{ME}/erase"}
    styles = visitor.get(f"{ME}/style.css")
    assert styles.header("Content-Type").startswith("text/css")
    assert styles.text in visitor.get(path).text


def test_erasing_says_what_has_gone_and_leaves_no_button(stack):
    log_id = new_id()
    stack.write_log(log_id, opened("graph", count=1200) + opened("npe") + "garbage\n")
    visitor = stack.start().visitor(log_id)
    assert "/erase" not in stack.visitor().get(ME).text and "/erase" in visitor.get(ME).text
    assert act(visitor, "erase").cookies["usage_log_just_erased"].attributes["max-age"] == "60"
    page = visitor.get(ME)
    assert words(page, "erased").startswith("Your record has been erased It had 1,202 entries.")
    assert "within 15 seconds" in words(page, "erased") and "/erase" not in page.text
    assert "usage_log_just_erased" not in act(visitor, "erase").cookies
    assert list(act(stack.visitor(), "erase").cookies) == ["usagelog_discard"]
    visitor.cookies["usage_log_just_erased"] = "<b>"
    assert "It had" not in words(visitor.get(ME), "erased")


@pytest.mark.parametrize("age, promise", [
    (None, "within 31 days,"), ("1d", "within 1 day,"), ("36h", "within 2 days,"),
    ("90s", "within 2 minutes,"), ("0", "has set no time")])
def test_with_no_record_it_says_when_earlier_visits_are_deleted(stack, age, promise):
    page = stack.start_pool(USAGE_MAX_AGE=age).probe("me")
    assert "no longer tied to this browser" in words(page) and promise in words(page)


def test_the_page_waits_for_a_first_batch_that_left_just_before_it(stack):
    log_id = new_id()
    page, sender = (stack.start_pool(USAGE_WORKERS=1).fastcgi(), stack.fastcgi())
    assert sender.request().verdict == WRITTEN
    cookie = stack.session_cookie(log_id)
    with stack.pool.paused():
        page.socket.sendall(encode_request(b"", REQUEST_METHOD="GET", DOCUMENT_URI=ME,
                                           HTTP_COOKIE=cookie))
        sender.socket.sendall(encode_request(HTTP_COOKIE=cookie))
    assert "A view was opened" in words(page.read_response(), "totals")


def test_only_the_page_tells_the_browser_client_of_a_choice(stack):
    visitor = stack.start().visitor()
    for action, choice in [("stop", "off"), ("resume", "on")]:
        switch = act(visitor, action).cookies["usagelog_switch"]
        assert switch.value == choice and "httponly" not in switch.attributes
        assert list(visitor.post(b"{}", f"{ME}/{action}").cookies) == ["usage_log_stop"]


def test_resume_discards_waiting_events_only_if_recording_was_stopped(stack):
    visitor = stack.start().visitor()
    assert ["usagelog_discard" in act(visitor, action).cookies
            for action in ("resume", "stop", "resume")] == [False, True, True]


def assert_says(answer, path, status, heading):
    assert (answer.status, answer.header("Content-Type")) == (status, "text/html; charset=utf-8")
    assert answer.header("Cache-Control") == "no-store" and heading in words(answer)
    assert {"/", ME} <= links(answer, path)
    assert "'unsafe-inline'" in answer.header("Content-Security-Policy")


def test_every_failure_is_a_page_that_says_what_did_not_happen(stack):
    routes = [("GET", ME, "not be shown"), ("GET", f"{ME}/", "not be shown"),
              ("GET", DOWNLOAD, "not downloaded"), ("POST", f"{ME}/stop", "not stopped"),
              ("POST", f"{ME}/resume", "not resumed"), ("POST", f"{ME}/erase", " erased")]
    stack.nginx.add_to_site("types { text/plain log; } expires 1h; "
                            "add_header Content-Security-Policy \"default-src 'self'\" always;")
    visitor = stack.start().visitor()
    for method, path, heading in routes:
        wrong = visitor.request("PUT", path, b"")
        assert_says(wrong, path, 405, heading)
        assert wrong.header("Allow").startswith(method)
        assert_says(stack.visitor().request(method, path, b"x" * 40000), path, 413, heading)
    stack.pool.stop()
    for method, path, heading in routes:
        assert_says(visitor.request(method, path, b""), path, 502, heading)
    assert visitor.post().json() and "event-log" not in stack.nginx.logs()


def test_nginx_limits_the_page_with_a_page(stack):
    stack.nginx.edit("http.conf", "rate=100r/s", "rate=1r/m")
    stack.nginx.edit("ingest.conf", " burst=200", "")
    stack.start_pool().nginx.start()
    visitor = stack.visitor()
    assert visitor.get(ME).status == 200
    assert_says(act(visitor, "stop"), f"{ME}/stop", 429, "not stopped")


def test_a_local_pool_has_no_such_routes(stack):
    stack.use_local_mode()
    visitor = stack.start().visitor()
    assert visitor.post().verdict == WRITTEN
    answers = [visitor.get(ME), visitor.get(DOWNLOAD), *(act(visitor, name) for name in ACTIONS)]
    assert {answer.status for answer in answers} == {404} and "view_opened" in stack.lines()[-1]


def pool_mebibytes(stack):
    """The memory of the pool's processes, with each page that they share counted once."""
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text()
               for pid in (stack.pool.pid, *stack.pool.workers()))
    return sum(int(re.search(r"\nPss: +(\d+)", rollup)[1]) for rollup in rollups) / 1024


def start_download(stack, log_id):
    connection = http.client.HTTPConnection("127.0.0.1", stack.nginx.port, timeout=30)
    stack.defer(connection.close)
    connection.connect()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
    connection.request("GET", DOWNLOAD, headers={"Cookie": stack.session_cookie(log_id)})
    return connection.getresponse()


def open_logs(stack, log_id):
    return sum(path.resolve() == stack.log_path(log_id).resolve() for pid in stack.pool.workers()
               for path in Path(f"/proc/{pid}/fd").iterdir())


def test_fifty_slow_downloads_hold_up_no_batch_and_little_memory(stack, record_property):
    log_id, one = new_id(), opened("graph")
    content = stack.write_log(log_id, one * (10 * 2**20 // len(one))).read_bytes()
    stack.lift_limits()
    stack.start()
    downloads = [start_download(stack, log_id) for _ in range(50)]
    peak = 0
    with Load(stack, visitors=4) as load, ThreadPoolExecutor(6) as threads:
        pages = threads.map(lambda _: stack.visitor(log_id).get(ME).status, range(6))
        for start in range(0, 4 * 16384, 16384):
            assert {download.read(16384) for download in downloads} == {content[start:][:16384]}
            load.wait_for()
            peak = max(peak, pool_mebibytes(stack))
        assert set(pages) == {200}
    assert open_logs(stack, log_id) == 50, "every download is still with the pool"
    assert set(load.verdicts()) == {WRITTEN}
    record_property("pool_mebibytes", peak)
    assert peak < 16 or "libasan" in Path(f"/proc/{stack.pool.pid}/maps").read_text()

    stack.usagelog("compact")
    assert downloads[0].read() == content[4 * 16384:]


CHROME = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0"
BOTS = [CHROME.replace("Chrome", "HeadlessChrome"), f"{CHROME} Chrome-Lighthouse",
        f"{CHROME} (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
        "Mozilla/5.0 (compatible; bingbot/2.0)", "Mozilla/5.0 (compatible; Baiduspider/2.0)",
        "Mozilla/5.0 (compatible; GPTBot/1.2)", "AdsBot-Google", "facebookexternalhit/1.1",
        *(f"{CHROME} {tester}" for tester in [
            "DatadogSynthetics", "CloudWatchSynthetics/arn", "Elastic/Synthetics", "PingdomTMS/2",
            "StatusCake", "Site24x7", "Checkly/1.0", "Uptime-Kuma/1.23", "RuxitSynthetic/1.0",
            "Catchpoint", "GTmetrix", "PTST/240101", "DebugBear", "(Google Page Speed Insights)"])]
PEOPLE = [CHROME, None, "curl/7.88.1", "usagelog", "python-requests/2.28.1",
          "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
          "Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 Chrome/131.0.0.0 Mobile"]


def test_bots_are_ignored_if_the_site_asks(stack):
    stack.start(USAGE_IGNORE_BOTS="true")
    for agent in BOTS:
        for path in ("/api/event-log/events", "/api/usage"):
            answer = stack.visitor().post(path=path, headers={"User-Agent": agent})
            assert (answer.verdict, answer.cookies) == (IGNORED, {}), agent
    assert stack.log_ids() == []
    assert [count for name, count in stack.metrics().items()
            if 'outcome="ignored"' in name] == [2 * len(BOTS)]
    for agent in PEOPLE:
        assert stack.visitor().post(headers={"User-Agent": agent}).verdict == WRITTEN, agent


def test_bots_are_recorded_by_default(stack):
    assert stack.start().visitor().post(headers={"User-Agent": BOTS[0]}).verdict == WRITTEN


def test_nginx_starts_with_an_http_conf_that_has_no_map_of_bots(stack):
    stack.nginx.edit("http.conf", "$usagelog_bot", "$unused")
    visitor = stack.start(USAGE_IGNORE_BOTS="true").visitor()
    assert visitor.post(headers={"User-Agent": BOTS[0]}).verdict == WRITTEN
