"""A site that lives through days and weeks in a few seconds."""

from .batches import batch, event
from .clock import Clock
from .processes import wait_until
from .roots import run_json

OPENED = batch(event("view_opened", view="graph"))


class Site:
    """A pool on a clock that the test moves, and the cookies of its visitors."""

    def __init__(self, stack, moment="2026-03-02 09:00", **settings):
        self.stack, self.clock, self.cookies = stack, Clock(stack, moment), {}
        stack.lift_limits()
        stack.configure(USAGE_MAX_LOGS=100000, **settings)
        stack.redis.start()
        stack.pool.start(env=self.clock.environment)
        wait_until(lambda: stack.probe("readyz").status == 200, "Redis")
        self.connection = stack.fastcgi()

    def post(self, visitor, body=OPENED):
        jar = self.cookies.setdefault(visitor, {})
        response = self.connection.request(
            body, HTTP_COOKIE="; ".join(f"{name}={value}" for name, value in jar.items()))
        jar.update({name: cookie.value for name, cookie in response.cookies.items()})
        return response

    def parts(self, visitor):
        return self.cookies[visitor]["usage_log"].split(".")

    def days(self, visitor):
        return [int(day) for day in self.parts(visitor)[4:-1]]

    def log_path(self, visitor):
        return self.stack.log_path(self.parts(visitor)[1])

    def usagelog(self, *arguments):
        return self.stack.usagelog(*arguments, env=self.clock.environment)

    def history(self, *options):
        return run_json(self.stack, "history", "--min-sessions", 1, *options)
