"""A wall clock that a test sets, for the programs that it starts with `clock.environment`."""

import datetime
import glob
import os

LIBRARIES = ["/usr/lib/*/faketime/libfaketimeMT.so.1", "/usr/lib*/faketime/libfaketimeMT.so.1"]


class Clock:
    """The clock stands still until it is set again. File times stay real. The monotonic clock,
    which timeouts use, also stays real unless `is_monotonic_too` is true."""

    def __init__(self, stack, moment, is_monotonic_too=False):
        found = [path for pattern in LIBRARIES for path in glob.glob(pattern)]
        assert found, "libfaketime is not installed: run scripts/setup test"
        self._path = stack.directory / "clock"
        self.set(moment)
        self.environment = {
            "LD_PRELOAD": found[0], "FAKETIME_TIMESTAMP_FILE": self._path, "TZ": "UTC",
            "FAKETIME_NO_CACHE": 1, "NO_FAKE_STAT": 1, "FAKETIME_DISABLE_SHM": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": int(not is_monotonic_too),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

    def set(self, moment):
        """Stops the clock at `moment`, which is in UTC: a naive datetime, or an ISO string."""
        if isinstance(moment, str):
            moment = datetime.datetime.fromisoformat(moment)
        self._write(f"{moment:%Y-%m-%d %H:%M:%S.%f}")

    def run_from(self, moment):
        """As set(), but the clock then runs, starting when a program first reads it."""
        self._write(f"@{moment:%Y-%m-%d %H:%M:%S}")

    def _write(self, setting):
        draft = self._path.with_suffix(".new")
        draft.write_text(f"{setting}\n")
        draft.replace(self._path)
