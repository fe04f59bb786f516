"""The event-log ID: our own cookie and Flask's, beside a real Flask application."""

import base64
import json
import re
import time
import zlib

import pytest

from harness import KEY, Stack, new_id
from harness.flask_site import read_session, sign_payload, sign_session
from harness.own_cookie import sign_own_cookie
from harness.verdicts import UNAVAILABLE, WRITTEN

DAY = 86400
OLD_KEY = "the key that this site had before it was rotated"
OTHER_KEY = "a key that this site has never had at any time"
UPLOADS = {"instances": [f"uploaded-report-{number}" for number in range(20)]}


@pytest.fixture(scope="module", params=["own", "flask"])
def site(request):
    """A running pool in each mode, for tests that change nothing but their own logs."""
    with Stack() as stack:
        stack.lift_limits()
        yield stack.start_pool(USAGE_COOKIE=request.param,
                               SECRET_KEY_FALLBACKS=json.dumps([OLD_KEY]))


own_mode = pytest.mark.parametrize("site", ["own"], indirect=True)
flask_mode = pytest.mark.parametrize("site", ["flask"], indirect=True)


def ago(seconds):
    return int(time.time()) - seconds


def post(site, cookie, **parameters):
    """The response to a first batch, and the ID of the log that it made."""
    before = set(site.log_ids())
    response = site.request(HTTP_COOKIE=cookie, **parameters)
    assert response.verdict == WRITTEN
    [log_id] = set(site.log_ids()) - before
    return response, log_id


def encode(payload):
    return base64.urlsafe_b64encode(payload).rstrip(b"=")


def payload_of(cookie):
    text = cookie.rsplit(".", 2)[0]
    payload = base64.urlsafe_b64decode(text.lstrip(".") + "==")
    return zlib.decompress(payload) if text.startswith(".") else payload


def test_a_newcomer_gets_a_cookie_for_the_browser_session_that_keeps_one_log(site):
    response, log_id = post(site, None)
    [(name, cookie)] = response.cookies.items()
    assert name == {"own": "usage_log", "flask": "session"}[site.settings["USAGE_COOKIE"]]
    assert cookie.attributes == {"path": "/", "httponly": "", "samesite": "Lax"}
    again = site.request(HTTP_COOKIE=f"{name}={cookie.value}")
    assert again.verdict == WRITTEN and not again.cookies
    assert len(site.lines(log_id)) == 2


def test_the_cookie_is_secure_over_https(site):
    [cookie] = site.request(HTTPS="on").cookies.values()
    assert "secure" in cookie.attributes


def test_secure_can_be_forced_for_tls_that_ends_before_nginx(stack):
    stack.start_pool(SESSION_COOKIE_SECURE="true")
    assert "secure" in stack.request().cookies["usage_log"].attributes


def test_the_id_comes_from_nothing_but_a_cookie(site):
    wanted = new_id()
    body = json.dumps({"event_log_id": wanted,
                       "events": [{"event": "view_opened", "details": {"view": "npe"}}]}).encode()
    _, log_id = post(site, f"event_log_id={wanted}; usage_log={wanted}; session={wanted}",
                     body=body, QUERY_STRING=f"event_log_id={wanted}", HTTP_EVENT_LOG_ID=wanted)
    assert log_id != wanted


@pytest.mark.parametrize("compressed", [False, True])
def test_the_id_in_a_real_flask_session_is_adopted_and_the_session_left_alone(stack, compressed):
    stack.start().start_flask()
    visitor = stack.visitor()
    session = {"event_log_id": new_id(), **(UPLOADS if compressed else {})}
    visitor.post(json.dumps(session).encode(), "/session")
    assert visitor.cookies["session"].startswith(".") == compressed
    assert list(visitor.post().cookies) == ["usage_log"]
    assert visitor.get("/session").json() == session
    del visitor.cookies["session"]
    visitor.post()
    assert len(stack.lines(session["event_log_id"])) == 2


@pytest.mark.parametrize("session", [{}, {"theme": "dünkel"}, {"_permanent": True, **UPLOADS}])
def test_real_flask_reads_what_we_sign_and_we_read_what_it_signs_again(stack, session):
    stack.start(USAGE_COOKIE="flask", SESSION_COOKIE_NAME="visualizer")
    stack.start_flask(SESSION_COOKIE_NAME="visualizer")
    visitor = stack.visitor()
    visitor.post(json.dumps(session).encode(), "/session")
    assert list(visitor.post().cookies) == ["visualizer"]
    [log_id] = stack.log_ids()
    assert visitor.get("/session").json() == {**session, "event_log_id": log_id}
    visitor.post(b'{"later": 1}', "/session")
    assert not visitor.post().cookies
    assert len(stack.lines(log_id)) == 2


@pytest.mark.parametrize("age, key, accepted", [
    (31 * DAY - 300, KEY, True), (31 * DAY + 5, KEY, False), (-120, KEY, True),
    (-DAY - 300, KEY, False),
    (0, OLD_KEY, True), (32 * DAY, OLD_KEY, False), (0, OTHER_KEY, False), (0, KEY + " ", False)])
def test_a_signature_counts_only_with_a_known_key_and_in_its_time(site, age, key, accepted):
    """A signature from the near future is accepted, since the clock may have been set back."""
    log_id = new_id()
    _, used = post(site, "session=" + sign_session(key, {"event_log_id": log_id}, ago(age)))
    assert (used == log_id) == accepted
    if site.settings["USAGE_COOKIE"] == "own":
        log_id = new_id()
        _, used = post(site, "usage_log=" + sign_own_cookie(key, log_id, ago(age)))
        assert (used == log_id) == accepted


def test_a_cookie_changed_at_any_place_gets_a_new_id(site):
    response, log_id = post(site, None)
    [(name, cookie)] = response.cookies.items()
    counter = f'usagelogd_cookie_failures_total{{cookie="{site.settings["USAGE_COOKIE"]}"}}'
    failures, value = site.metrics()[counter], cookie.value
    # The last character is not changed, since unpadded base64 ignores some of its bits.
    forgeries = [value[:place] + ("1" if value[place] == "0" else "0") + value[place + 1:]
                 for place in range(len(value) - 1)] + [value[:-2], value + "AAAA", value[1:]]
    for forgery in forgeries:
        answer = site.request(HTTP_COOKIE=f"{name}={forgery}")
        assert answer.verdict == WRITTEN and name in answer.cookies
    assert len(site.lines(log_id)) == 1
    assert site.metrics()[counter] == failures + len(forgeries)


@pytest.mark.parametrize("value", ["", ".", "...", '"', "a.b.c", "é", "A" * 7000])
def test_a_malformed_cookie_gets_a_new_id(site, value):
    response, _ = post(site, f"session={value}; usage_log={value}")
    assert len(response.cookies) == 1


@pytest.mark.parametrize("value", ["../escape", "A" * 32, "a" * 31, "a" * 33, 7, None, ["a" * 32]])
def test_a_signed_session_whose_id_is_not_an_id_gets_a_new_one(site, value):
    response, log_id = post(site, "session=" + sign_session(KEY, {"event_log_id": value, "n": 1}))
    if "session" in response.cookies:
        session, _ = read_session(KEY, response.cookies["session"].value)
        assert session == {"event_log_id": log_id, "n": 1}
    assert not (site.directory / "escape").exists()


def test_only_the_top_level_id_counts(site):
    inner, outer = new_id(), new_id()
    session = {"a": {"event_log_id": inner}, "b": f'"event_log_id":"{inner}"'}
    assert post(site, "session=" + sign_session(KEY, session))[1] != inner
    session["event_log_id"] = outer
    assert post(site, "session=" + sign_session(KEY, session))[1] == outer


@pytest.mark.parametrize("header, accepted", [
    (b"a=1; session=%s; b=2", True), (b"a=1;session=%s;", True), (b'session="%s"', True),
    (b" session = %s ; b=2", True), (b"bare; session=%s; word", True),
    (b'prefs={"a":1,"b":"x y"}; session=%s', True), (b"n=\xff\xfe\xc3; session=%s", True),
    (b"=; ;; session=%s", True), (b"my_session=x; session2=y; session=%s", True),
    (b"session=%s; session=second", True), (b"session=first; session=%s", False),
    (b"Session=%s", False), (b"a=1, session=%s", False), (b"xsession=%s", False),
    (b"a=session=%s", False)])
def test_the_cookie_header_is_read_as_flask_reads_it(site, header, accepted):
    log_id = new_id()
    _, used = post(site, header % sign_session(KEY, {"event_log_id": log_id}).encode())
    assert (used == log_id) == accepted


def test_every_cookie_header_is_read_and_the_first_duplicate_wins(site):
    first, second = new_id(), new_id()
    headers = ["theme=dark", site.session_cookie(first), site.session_cookie(second)]
    assert post(site, headers)[1] == first


ONLY_PYTHON_READS = rb'"big":123456789012345678901234567890,"nan":NaN,"odd":"\ud83d\u0000"'


def test_the_id_is_found_beside_json_that_only_python_reads(site):
    log_id = new_id()
    payload = b'{%s,"event_log_id":"%s"}' % (ONLY_PYTHON_READS, log_id.encode())
    assert post(site, "session=" + sign_payload(KEY, encode(payload)))[1] == log_id


@own_mode
def test_our_cookie_wins_over_flasks_unless_it_is_invalid(site):
    ours, flasks = new_id(), new_id()
    for key, expected in ((KEY, ours), (OTHER_KEY, flasks)):
        header = f"{site.session_cookie(flasks)}; usage_log={sign_own_cookie(key, ours, ago(0))}"
        assert post(site, header)[1] == expected


@own_mode
def test_our_cookie_becomes_permanent_with_flasks_session(site):
    response, log_id = post(site, None)
    session = "session=" + sign_session(KEY, {"_permanent": True})
    cookies = site.request(
        HTTP_COOKIE=f"usage_log={response.cookies['usage_log'].value}; {session}").cookies
    assert list(cookies) == ["usage_log"]
    assert cookies["usage_log"].attributes["max-age"] == str(31 * DAY)
    assert not site.request(
        HTTP_COOKIE=f"usage_log={cookies['usage_log'].value}; {session}").cookies
    assert len(site.lines(log_id)) == 3


@own_mode
def test_a_permanent_cookie_is_renewed_as_it_ages(site):
    log_id = new_id()
    old = sign_own_cookie(KEY, log_id, ago(20 * DAY), permanent=True)
    session = "session=" + sign_session(KEY, {"_permanent": True})
    renewed = site.request(HTTP_COOKIE=f"usage_log={old}; {session}").cookies["usage_log"]
    assert renewed.attributes["max-age"] == str(31 * DAY)
    assert renewed.value in [sign_own_cookie(KEY, log_id, ago(age), permanent=True,
                                             days=[ago(age) // DAY] * 2 + [0])
                             for age in range(60)]


def test_a_rotated_key_keeps_visitors_in_their_logs(stack):
    visitor = stack.start(SECRET_KEY=OLD_KEY).visitor()
    visitor.post()
    stack.configure(SECRET_KEY=KEY, SECRET_KEY_FALLBACKS=json.dumps([OTHER_KEY, OLD_KEY]))
    assert stack.pool.reload()
    assert list(visitor.post().cookies) == ["usage_log"]
    stack.configure(SECRET_KEY_FALLBACKS=None)
    assert stack.pool.reload()
    assert not visitor.post().cookies
    [log_id] = stack.log_ids()
    assert len(stack.lines(log_id)) == 3


@flask_mode
@pytest.mark.parametrize("compressed", [False, True])
def test_adding_an_id_keeps_every_other_byte_and_the_timestamp(site, compressed):
    members = b'"_permanent":true, "f" : 1.50e0,"t":{" t":[1,2]},' + ONLY_PYTHON_READS
    payload, stamp = b"{%s}" % members, ago(10 * DAY)
    encoded = b"." + encode(zlib.compress(payload)) if compressed else encode(payload)
    response, log_id = post(site, "session=" + sign_payload(KEY, encoded, stamp))
    cookie = response.cookies["session"]
    assert members in payload_of(cookie.value)
    session, new_stamp = read_session(KEY, cookie.value)
    assert (session["event_log_id"], new_stamp) == (log_id, stamp)
    assert {"expires", "max-age"} & set(cookie.attributes)


@flask_mode
def test_a_large_session_still_fits_in_a_browser_with_its_id(site):
    uploads = {"instances": [f"uploaded-report-{number}" for number in range(1000)]}
    response, log_id = post(site, "session=" + sign_session(KEY, uploads))
    assert len(response.header("Set-Cookie")) < 4096
    assert read_session(KEY, response.cookies["session"].value)[0] == {**uploads,
                                                                       "event_log_id": log_id}


@flask_mode
def test_a_new_session_is_stamped_early_for_a_flask_whose_clock_is_behind(site):
    response, _ = post(site, None)
    assert read_session(KEY, response.cookies["session"].value)[1] <= ago(30)


@flask_mode
def test_a_fallback_key_never_signs(site):
    response, log_id = post(site, "session=" + sign_session(OLD_KEY, {"n": 1}))
    assert read_session(KEY, response.cookies["session"].value)[0] == {"n": 1,
                                                                       "event_log_id": log_id}


UNREADABLE = {
    "a list": encode(b"[1]"), "cut short": encode(b'{"a":'), "not zlib": b"." + encode(b"{}"),
    "a bomb": b"." + encode(zlib.compress(b'{"a":"%s"}' % (b"a" * 4_000_000), 9)),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_a_signed_session_that_cannot_be_parsed_is_left_alone(site, case):
    logs = site.log_ids()
    response = site.request(HTTP_COOKIE="session=" + sign_payload(KEY, UNREADABLE[case]))
    if site.settings["USAGE_COOKIE"] == "flask":
        assert response.verdict == UNAVAILABLE
        assert not response.cookies and site.log_ids() == logs
    else:
        assert response.verdict == WRITTEN and list(response.cookies) == ["usage_log"]


def test_each_worker_draws_its_own_ids(stack):
    stack.start_pool(USAGE_WORKERS=4)
    connections = [stack.fastcgi() for _ in range(24)]
    for connection in connections:
        connection.request()
    names = [path.name for path in stack.root.iterdir() if path.is_dir()]
    assert sum(bool(re.fullmatch("[0-9a-f]{32}", name)) for name in names) == 24
