"""usagelogd, as installed."""

import signal

from .processes import USAGELOGD, Server, children

READY = "usagelogd: ready"
RELOADED = "usagelogd: reloaded"
RELOAD_FAILED = "reload failed"


class Pool(Server):
    def __init__(self, stack, name):
        super().__init__(stack.directory / f"{name}.output")
        self.socket = stack.directory / f"{name}.sock"
        self._stack = stack

    def start(self, *arguments, env=None, wrapper=(), wait=True, **options):
        """wrapper is a command to run it under, such as strace; options go to Popen."""
        environment = self._stack.environment({"USAGE_LISTEN": self.socket, **(env or {})})
        self.launch([*wrapper, USAGELOGD, "--env-file", self._stack.env_file, *arguments],
                    env=environment, cwd=self._stack.directory, **options)
        if wait:
            self.wait_for_output(READY)
        return self

    def workers(self):
        return children(self.pid)

    def reload(self):
        """Sends SIGHUP, and says whether the pool took the new configuration."""
        start = len(self.output())
        self.send(signal.SIGHUP)
        self.wait_for(lambda: any(text in self.output()[start:]
                                  for text in (RELOADED, RELOAD_FAILED)), "the reload ends")
        return RELOAD_FAILED not in self.output()[start:]
