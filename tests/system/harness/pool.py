"""usagelogd, as installed."""

import contextlib
import os
import signal
from pathlib import Path

from .processes import USAGELOGD, Server, children

READY = "usagelogd: ready"
RELOADED = "usagelogd: reloaded"
RELOAD_FAILED = "reload failed"


def open_files(pid):
    """What a process has open, as /proc names it."""
    names = set()
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                names.add(os.readlink(link))
    return names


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

    def has_open(self, file):
        return any(os.path.realpath(file.name) in open_files(worker) for worker in self.workers())

    @contextlib.contextmanager
    def paused(self):
        """Stops the workers, so that all that is sent in the block reaches them at once."""
        workers = self.workers()
        for worker in workers:
            os.kill(worker, signal.SIGSTOP)
        try:
            yield
        finally:
            for worker in workers:
                os.kill(worker, signal.SIGCONT)

    def reload(self):
        """Sends SIGHUP, and says whether the pool took the new configuration."""
        start = len(self.output())
        self.send(signal.SIGHUP)
        self.wait_for(lambda: any(text in self.output()[start:]
                                  for text in (RELOADED, RELOAD_FAILED)), "the reload ends")
        return RELOAD_FAILED not in self.output()[start:]
