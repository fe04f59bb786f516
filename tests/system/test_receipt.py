"""The readable cookie by which the browser client knows that the browser has an ID."""

import time

import pytest

from harness import KEY, new_id
from harness.flask_site import sign_session
from harness.own_cookie import sign_own_cookie
from harness.verdicts import WRITTEN

ASKING = "/api/event-log/events?receipt=1"


@pytest.mark.parametrize("mode, name", [("own", "usage_log"), ("flask", "session")])
def test_only_a_client_that_asks_gets_a_receipt(stack, mode, name):
    stack.start(USAGE_COOKIE=mode)
    assert list(stack.visitor().post().cookies) == [name]
    assert stack.visitor().post(b"{}", ASKING).cookies == {}
    visitor = stack.visitor()
    cookies = visitor.post(path=ASKING).cookies
    assert list(cookies) == [name, "usagelog_seen"]
    receipt = cookies["usagelog_seen"]
    assert (receipt.value, receipt.attributes) == ("%2F", {"path": "/", "samesite": "Lax"})
    assert visitor.post().cookies == {}
    assert list(visitor.post(path="/api/usage?receipt=1").cookies) == ["usagelog_seen"]


@pytest.mark.parametrize("mode, name", [("own", "usage_log"), ("flask", "session")])
def test_the_receipt_ends_when_a_permanent_cookie_does(stack, mode, name):
    visitor = stack.start(USAGE_COOKIE=mode).visitor()
    visitor.cookies["session"] = sign_session(KEY, {"_permanent": True})
    first, second = (visitor.post(path=ASKING).cookies for _ in range(2))
    assert (first[name].attributes["expires"] == first["usagelog_seen"].attributes["expires"]
            == second["usagelog_seen"].attributes["expires"])


@pytest.mark.parametrize("mode", ["own", "flask"])
def test_the_receipt_becomes_permanent_with_the_session(stack, mode):
    log_id = new_id()
    visitor = stack.start(USAGE_COOKIE=mode).visitor(log_id)
    assert "max-age" not in visitor.post(path=ASKING).cookies["usagelog_seen"].attributes
    visitor.cookies["session"] = sign_session(KEY, {"event_log_id": log_id, "_permanent": True})
    assert "max-age" in visitor.post(path=ASKING).cookies["usagelog_seen"].attributes


def test_the_receipt_names_the_base_path_as_the_client_does(stack):
    answer = stack.start_pool(BASE_PATH="/my-site/v1.0/").request(
        DOCUMENT_URI="/my-site/v1.0/api/event-log/events", USAGE_RECEIPT=1, HTTPS="on",
        HTTP_COOKIE=f"usage_log={sign_own_cookie(KEY, new_id(), int(time.time()))}")
    receipt = answer.cookies["usagelog_seen"]
    assert receipt.value == "%2Fmy-site%2Fv1.0%2F"
    assert receipt.attributes == {"path": "/my-site/v1.0/", "samesite": "Lax", "secure": ""}


def test_a_local_pool_gives_no_receipt(stack):
    stack.use_local_mode()
    answer = stack.start().visitor().post(path=ASKING)
    assert (answer.verdict, answer.cookies) == (WRITTEN, {})


def test_nginx_starts_with_an_http_conf_that_has_no_map_for_it(stack):
    stack.nginx.edit("http.conf", "$usagelog_receipt", "$unused")
    assert list(stack.start().visitor().post(path=ASKING).cookies) == ["usage_log"]
