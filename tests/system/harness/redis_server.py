"""A private Redis or Sentinel, on the shipped configuration."""

import os

import redis

from .processes import SOURCE, Server, program, reserve_port

REDIS_PROGRAM = os.environ.get("USAGELOG_TEST_REDIS", "redis-server")


class Redis(Server):
    """It has its port and URL from the outset, so a pool can start before it does."""

    def __init__(self, directory):
        directory.mkdir()
        super().__init__(directory / "output")
        self.directory = directory
        self.port = reserve_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self, *directives):
        """Each directive is a line of redis.conf."""
        return self._start([f"include {SOURCE / 'conf/redis.conf'}", *directives])

    def start_sentinel(self, *directives):
        return self._start(["bind 127.0.0.1", *directives], "--sentinel")

    def _start(self, directives, *arguments):
        config = self.directory / "redis.conf"
        config.write_text("\n".join([*directives, f"port {self.port}", f"dir {self.directory}\n"]))
        self.launch([program(REDIS_PROGRAM), config, *arguments])
        self.wait_for(self._answers, "Redis answers")
        return self

    def _answers(self):
        try:
            return self.command("PING")
        except (redis.AuthenticationError, redis.ResponseError):
            return True
        except redis.ConnectionError:
            return False

    def client(self, **options):
        return redis.Redis("127.0.0.1", self.port, socket_timeout=10, **options)

    def command(self, *words, **options):
        with self.client(**options) as client:
            return client.execute_command(*words)
