"""USAGE_REMEMBER: a visitor's days outlast the browser session, and their ID does not."""

import datetime
import json
import random

import pytest

from harness import KEY, Stack, batch, event, new_id
from harness.own_cookie import sign_days_cookie, sign_own_cookie
from harness.response import Response
from harness.site import Site
from harness.truth import Truth, histories, random_visit
from harness.verdicts import RATE_LIMITED, WRITTEN
from test_me import ME, words
from test_visitors import ENGAGED, MONDAY

DAYS = "usage_log_days"
DAY = 86400
HELLO = b'{"hello": true}'


def close_browser(site: Site, visitor: object) -> None:
    site.cookies[visitor] = {name: value for name, value in site.cookies.get(visitor, {}).items()
                             if name in (DAYS, "usage_log_erased")}


def ask(site: Site, visitor: str, method: str, path: str) -> Response:
    jar = site.cookies[visitor]
    answer = site.connection.request(
        b"", REQUEST_METHOD=method, DOCUMENT_URI=path, CONTENT_TYPE="",
        HTTP_COOKIE="; ".join(f"{name}={value}" for name, value in jar.items()))
    jar.update({name: cookie.value for name, cookie in answer.cookies.items()})
    return answer


def test_visitors_who_close_their_browsers_count_as_they_truly_came(stack: Stack) -> None:
    generator, truth, site = random.Random(7), Truth(), Site(stack, USAGE_REMEMBER="90d")
    sessions, ids = 0, set()
    for half_day in range(90):
        moment = datetime.datetime(2026, 3, 2, 6) + datetime.timedelta(hours=12 * half_day)
        site.clock.set(moment)
        if half_day % 10 == 9:
            site.usagelog("reclaim", "--idle", "2d")
        for visitor in generator.sample(range(10 + half_day), 6):
            close_browser(site, visitor)
            if generator.random() < 0.5:
                assert DAYS not in site.post(visitor, HELLO).cookies
            events = random_visit(generator, 0.1)
            body = batch(*(event(name, **fields) for name, fields in events))
            assert site.post(visitor, body).verdict == WRITTEN
            sessions += 1
            ids.add(site.parts(visitor)[1])
            for name, fields in events:
                truth.add(visitor, moment.date(), name, fields, sessions)
    assert len(ids) == sessions
    for history in histories(stack, "--min-sessions", 1).values():
        truth.check(history)


def test_the_cookie_holds_only_the_days_and_is_set_when_they_move(stack: Stack) -> None:
    site = Site(stack, "2026-03-02 18:00", USAGE_REMEMBER="30d")
    cookie = site.post("a").cookies[DAYS]
    assert cookie.value == sign_days_cookie(KEY, (MONDAY, MONDAY, 0))
    assert cookie.attributes == {"path": "/", "httponly": "", "samesite": "Lax",
                                 "max-age": str(30 * DAY + 6 * 3600)}
    site.clock.set("2026-03-02 19:00")
    assert site.post("b").cookies[DAYS].value == cookie.value and not site.post("a").cookies
    close_browser(site, "a")
    assert list(site.post("a").cookies) == ["usage_log"]
    assert site.post("a", ENGAGED).cookies[DAYS].value == sign_days_cookie(KEY, [MONDAY] * 3)


def test_a_refused_batch_moves_no_day(stack: Stack) -> None:
    site = Site(stack, USAGE_REMEMBER="400d", USAGE_MAX_BATCHES_PER_MINUTE=1)
    assert site.post("a").cookies[DAYS].attributes["max-age"] == str(400 * DAY)
    refused = site.post("a", ENGAGED)
    assert (refused.verdict, refused.cookies) == (RATE_LIMITED, {})


def test_only_our_signature_on_recent_days_is_believed(stack: Stack) -> None:
    old_key = KEY[::-1]
    site = Site(stack, "2026-03-02 23:59", USAGE_REMEMBER="7d",
                SECRET_KEY_FALLBACKS=json.dumps([old_key]))
    recent, stale = (MONDAY - 50, MONDAY - 7, 0), (MONDAY - 50, MONDAY - 8, 0)
    signed = sign_days_cookie(KEY, recent)
    for value, first in [
            (signed, MONDAY - 50), (sign_days_cookie(old_key, recent), MONDAY - 50),
            (sign_days_cookie(old_key, (MONDAY - 50, MONDAY, 0)), MONDAY - 50),
            (sign_days_cookie(KEY, stale), MONDAY), (sign_days_cookie("other", recent), MONDAY),
            (signed.replace(str(MONDAY - 50), str(MONDAY - 51)), MONDAY), ("...", MONDAY),
            (sign_days_cookie(KEY, (MONDAY, MONDAY - 1, 0)), MONDAY)]:
        site.cookies[value] = {DAYS: value}
        assert site.post(value).cookies[DAYS].value == sign_days_cookie(KEY, (first, MONDAY, 0))


def test_two_cookies_that_differ_give_the_widest_days(stack: Stack) -> None:
    site = Site(stack, USAGE_REMEMBER="30d")
    early, late = (MONDAY - 20, MONDAY - 5, MONDAY - 5), (MONDAY - 9, MONDAY - 2, MONDAY - 8)
    for own, remembered in [(early, late), (late, early)]:
        site.cookies["a"] = {"usage_log": sign_own_cookie(KEY, new_id(), MONDAY * DAY, days=own),
                             DAYS: sign_days_cookie(KEY, remembered)}
        site.post("a")
        assert site.days("a") == [MONDAY - 20, MONDAY, MONDAY - 5]
        assert site.cookies["a"][DAYS] == sign_days_cookie(KEY, site.days("a"))
        note = site.log_path("a").with_name(".visitor").read_text()
        assert note == f"{MONDAY - 20}.{MONDAY - 2}.{MONDAY - 5}\n"


@pytest.mark.parametrize("closes", [False, True])
@pytest.mark.parametrize("action", ["erase", "stop"])
def test_erase_and_stop_remove_it(stack: Stack, action: str, closes: bool) -> None:
    site = Site(stack, USAGE_REMEMBER="30d")
    site.post("a")
    site.clock.set("2026-03-03 09:00")
    if closes:
        close_browser(site, "a")
    page = ask(site, "a", "GET", ME)
    assert "for 30 days after your last visit" in words(page) and "me/erase" in page.text
    assert ask(site, "a", "POST", f"{ME}/{action}").cookies[DAYS].attributes["max-age"] == "0"
    if action == "erase":
        assert ("dates of your visits have been" in words(ask(site, "a", "GET", ME))) == closes
    close_browser(site, "a")
    site.post("a")
    assert site.days("a")[0] == MONDAY + 1
    close_browser(site, "a")
    site.clock.set("2026-03-04 09:00")
    site.post("a")
    assert site.days("a")[0] == MONDAY + 1, "they are remembered anew"


def test_a_visitor_whom_the_operator_forgets_starts_afresh(stack: Stack) -> None:
    site = Site(stack, USAGE_REMEMBER="30d")
    site.cookies["a"] = {DAYS: sign_days_cookie(KEY, (MONDAY - 9, MONDAY - 1, 0))}
    site.post("a")
    site.usagelog("forget", site.parts("a")[1])
    assert site.post("a").cookies[DAYS].value == sign_days_cookie(KEY, (MONDAY, MONDAY, 0))


def test_while_it_is_off_the_cookie_is_ignored_and_removed(stack: Stack) -> None:
    site = Site(stack)
    assert list(site.post("a").cookies) == ["usage_log"]
    assert "second cookie" not in words(ask(site, "a", "GET", ME))
    site.cookies["b"] = {DAYS: sign_days_cookie(KEY, (MONDAY - 9, MONDAY - 1, 0))}
    assert site.post("b").cookies[DAYS].attributes["max-age"] == "0"
    assert site.days("b") == [MONDAY, MONDAY, 0]


@pytest.mark.parametrize("settings, cause", [
    ({"USAGE_REMEMBER": "401d"}, "400d"), ({"USAGE_REMEMBER": "36h"}, "whole number of days"),
    ({"USAGE_HISTORY": "false"}, "USAGE_HISTORY=true"),
    ({"USAGE_COOKIE": "flask"}, "USAGE_COOKIE=own")])
def test_a_setting_that_cannot_work_is_refused(stack: Stack, settings: dict, cause: str) -> None:
    stack.configure(**{"USAGE_REMEMBER": "30d", **settings})
    result = stack.usagelogd("--check", check=False)
    assert result.returncode == 78 and "USAGE_REMEMBER" in result.stderr and cause in result.stderr
