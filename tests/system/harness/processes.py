"""Finding programs, running servers, and waiting without fixed sleeps."""

import os
import random
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
PREFIX = Path(os.environ.get("USAGELOG_PREFIX", SOURCE / "build/dev/prefix")).resolve()
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])
USAGELOG = PREFIX / "bin/usagelog"
USAGELOGD = Path(shutil.which("usagelogd", path=PREFIX / "bin") or PREFIX / "sbin/usagelogd")

# Only a failing test waits this long, so it can allow for a very busy machine.
PATIENCE_SECONDS = 30
# Below the ports that Linux hands to outgoing connections.
PORTS = range(15000, 32000)

_reservations = []


def program(name):
    path = shutil.which(name, path=SEARCH_PATH)
    assert path, f"{name} is not installed: run scripts/setup test"
    return path


def without_privilege():
    """A command prefix that drops root's capabilities, so that file permissions apply to it."""
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def wait_until(condition, what="the condition", timeout=PATIENCE_SECONDS, interval=0.01):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(interval)
        interval = min(interval * 1.2, max(interval, 0.1))
    return value


def reserve_port():
    """A free loopback port that no other test takes, even while its server is stopped."""
    while True:
        port = random.SystemRandom().choice(PORTS)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0usagelog-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        return port


def release_ports(keep):
    """Gives up every reservation but the first `keep`."""
    while len(_reservations) > keep:
        _reservations.pop().close()


def reserved_ports():
    return len(_reservations)


def _status(pid):
    """A process's state and parent, or None if there is no such process."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None
    return state, int(parent)


def is_running(pid):
    status = _status(pid)
    return status is not None and status[0] != "Z"


def children(parent):
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return sorted(pid for pid in pids
                  if (status := _status(pid)) and status[1] == parent and status[0] != "Z")


class Server:
    """A child process whose output goes to a file. It can be started again after it stops."""

    def __init__(self, log):
        self.log = log
        self.process = None
        self._launch_offset = 0
        log.touch()

    def launch(self, command, **options):
        self._launch_offset = len(self.output())
        with self.log.open("ab") as log:
            self.process = subprocess.Popen([str(part) for part in command],
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            **options)

    @property
    def pid(self):
        return self.process.pid

    def output(self):
        """Everything that it has printed, over all its launches."""
        return self.log.read_text(errors="replace")

    def wait_for(self, condition, what):
        """As wait_until, but fails at once, with the server's output, if the server exits."""
        def check():
            exited = self.process.poll() is not None
            value = condition()
            assert value or not exited, f"it exited before {what}:\n{self.output()}"
            return value
        return wait_until(check, what)

    def wait_for_output(self, text):
        self.wait_for(lambda: text in self.output()[self._launch_offset:], repr(text))

    def send(self, number):
        self.process.send_signal(number)

    def stop(self, number=signal.SIGTERM):
        """Signals it, waits for it, and returns its exit status."""
        if self.process is None:
            return None
        # SIGCONT must go first. LeakSanitizer stops a process to check it as it exits, and a later
        # SIGCONT could undo that stop.
        self.send(signal.SIGCONT)
        self.send(number)
        try:
            return self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise
