"""Concurrent visitors whose every batch can be found again in the files.

Events hold no free text, so a batch spells its serial number: one opening event, then a
view_opened for each decimal digit.
"""

import http.client
import itertools
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass

from .batches import batch, event, new_id
from .processes import wait_until
from .verdicts import NO_ANSWER, NO_POOL, WRITTEN

DIGIT_VIEWS = ["reports", "operations", "operation_details", "tensors", "buffers", "graph",
               "performance", "npe", "mlir", "topology"]
DIGITS = 6
BATCH_LINES = re.compile(
    r"^(ts=\S+) event=view_engaged (schema_version=1 run_id=[0-9a-f]{8}) view=mcp\n"
    + r"\1 event=view_opened \2 view=(\w+)\n" * DIGITS, re.MULTILINE)


def numbered_events(serial):
    views = (DIGIT_VIEWS[int(digit)] for digit in f"{serial:0{DIGITS}}")
    return [event("view_engaged", view="mcp"), *(event("view_opened", view=view) for view in views)]


def read_serials(text):
    """The serial numbers of the whole batches in a log's text, and the text that is left."""
    serials = [int("".join(str(DIGIT_VIEWS.index(view)) for view in match.groups()[2:]))
               for match in BATCH_LINES.finditer(text)]
    return serials, BATCH_LINES.sub("", text)


@dataclass
class Attempt:
    serial: int
    log_id: str
    verdict: tuple
    seconds: float

    @property
    def in_doubt(self):
        """The pool's answer was lost, so the batch may or may not have been written."""
        return self.verdict in (NO_ANSWER, NO_POOL)


class Load:
    """A context manager: each visitor posts from a thread of its own until the block ends."""

    def __init__(self, stack, visitors=8, pause=0.01, fronts=None):
        """`pause` is the seconds between a visitor's batches. `fronts` is a list of nginx servers,
        among which the visitors are shared out."""
        self.attempts = []
        self.log_ids = [new_id() for _ in range(visitors)]
        self._stack = stack
        self._pause = pause
        self._serials = itertools.count()
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._visit, args=(stack.visitor(log_id, nginx=front), log_id))
            for log_id, front in zip(self.log_ids, itertools.cycle(fronts or [stack.nginx]))]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _visit(self, visitor, log_id):
        while not self._stopping.wait(self._pause):
            serial, start = next(self._serials), time.monotonic()
            try:
                verdict = visitor.post(batch(*numbered_events(serial))).verdict
            except (OSError, http.client.HTTPException):
                verdict = NO_ANSWER
            self.attempts.append(Attempt(serial, log_id, verdict, time.monotonic() - start))

    @property
    def acknowledged(self):
        return [attempt for attempt in self.attempts[:] if attempt.verdict == WRITTEN]

    def verdicts(self):
        return Counter(attempt.verdict for attempt in self.attempts[:])

    def acknowledged_events(self):
        """A count of the acknowledged events by (event, view)."""
        return Counter((item["event"], item["details"]["view"]) for attempt in self.acknowledged
                       for item in numbered_events(attempt.serial))

    def wait_for(self, verdict=WRITTEN, times=3, log_ids=None):
        """Waits until each visitor has had this answer to `times` batches sent from now on."""
        first, start = next(self._serials), len(self.attempts)

        def reached():
            counts = Counter(attempt.log_id for attempt in self.attempts[start:]
                             if attempt.verdict == verdict and attempt.serial > first)
            return all(counts[log_id] >= times for log_id in log_ids or self.log_ids)
        try:
            wait_until(reached, verdict)
        except AssertionError:
            seen = Counter(attempt.verdict for attempt in self.attempts[start:])
            raise AssertionError(f"not every visitor got {verdict}; they got {seen}") from None

    def verify(self, moved=None, torn_logs=0):
        """Checks that each log holds its acknowledged batches, whole, once and in order, and
        nothing that was refused. `moved` maps an ID to the files that the test took out of the
        root. Up to `torn_logs` logs may hold part of a batch, as a kill during a write can
        leave."""
        assert self.acknowledged
        torn = []
        for log_id in self.log_ids:
            paths = [*(moved or {}).get(log_id, []), self._stack.log_path(log_id)]
            serials, rest = read_serials("".join(p.read_text() for p in paths if p.exists()))
            torn += [rest] if rest else []
            self._verify_log(log_id, serials)
        assert len(torn) <= torn_logs, f"torn or interleaved batches: {torn}"

    def _verify_log(self, log_id, serials):
        attempts = [attempt for attempt in self.attempts if attempt.log_id == log_id]
        in_doubt = {attempt.serial for attempt in attempts if attempt.in_doubt}
        assert len(serials) == len(set(serials)), "a batch was written twice"
        assert ([serial for serial in serials if serial not in in_doubt]
                == [attempt.serial for attempt in attempts if attempt.verdict == WRITTEN])
