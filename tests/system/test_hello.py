"""A hello gives a browser its ID before it sends any event."""

import pytest

from harness import Stack
from harness.verdicts import DISABLED, IGNORED, OPTED_OUT, WRITTEN

HELLO = b'{"hello": true}'
GREETED = (204, "hello")


@pytest.mark.parametrize("mode, name", [("own", "usage_log"), ("flask", "session")])
def test_a_hello_gives_the_id_that_batches_then_use(stack: Stack, mode: str, name: str) -> None:
    visitor = stack.start(USAGE_COOKIE=mode, USAGE_MAX_BATCHES_PER_MINUTE=1,
                          USAGE_MAX_NEW_LOGS_PER_MINUTE=1).visitor()
    first = visitor.post(HELLO)
    assert (first.verdict, first.header("Usage-Cookie")) == (GREETED, "new")
    assert list(first.cookies) == [name]
    for _ in range(3):
        again = visitor.post(HELLO)
        assert (again.verdict, again.header("Usage-Cookie"), again.cookies) == (GREETED, "kept", {})
    assert stack.log_ids() == []

    answer = visitor.post()
    assert (answer.verdict, answer.header("Usage-Cookie")) == (WRITTEN, "kept")
    assert stack.metrics()['usagelogd_requests_total{outcome="hello"}'] == 4


def test_a_hello_needs_no_redis_and_moves_no_day(stack: Stack) -> None:
    stack.start_pool().redis.stop()
    answer = stack.request(HELLO)
    assert answer.verdict == GREETED
    assert answer.cookies["usage_log"].value.count(".") == 4


def test_those_who_are_not_recorded_get_no_cookie(stack: Stack) -> None:
    stack.start_pool(USAGE_HONOR_GPC="true", USAGE_IGNORE_BOTS="true")
    answers = [stack.request(HELLO, HTTP_COOKIE="usage_log_stop=1"),
               stack.request(HELLO, HTTP_SEC_GPC=1), stack.request(HELLO, USAGE_BOT=1)]
    stack.usagelog("disable")
    answers.append(stack.request(HELLO))
    assert [answer.verdict for answer in answers] == [OPTED_OUT, OPTED_OUT, IGNORED, DISABLED]
    assert not any(answer.cookies or answer.header("Usage-Cookie") for answer in answers)


def test_a_local_pool_answers_a_hello_and_writes_nothing(stack: Stack) -> None:
    stack.use_local_mode()
    answer = stack.start_pool().request(HELLO)
    assert (answer.verdict, answer.header("Usage-Cookie"), answer.cookies) == (GREETED, "kept", {})
    assert ["event=app_start" in line for line in stack.lines()] == [True]
