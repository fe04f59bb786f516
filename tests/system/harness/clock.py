"""A wall clock that a test sets, for the programs that it starts with `clock.environment`."""

import datetime
import glob
import os

LIBRARIES = ["/usr/lib/*/faketime/libfaketimeMT.so.1", "/usr/lib*/faketime/libfaketimeMT.so.1"]


class Clock:
    """It stands still between settings. File times and the monotonic clock stay real."""

    def __init__(self, stack, moment):
        found = [path for pattern in LIBRARIES for path in glob.glob(pattern)]
        assert found, "libfaketime is not installed: run scripts/setup test"
        self._path = stack.directory / "clock"
        self.set(moment)
        self.environment = {
            "LD_PRELOAD": found[0], "FAKETIME_TIMESTAMP_FILE": self._path, "TZ": "UTC",
            "FAKETIME_NO_CACHE": 1, "FAKETIME_DONT_FAKE_MONOTONIC": 1, "NO_FAKE_STAT": 1,
            "FAKETIME_DISABLE_SHM": 1,
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

    def set(self, moment):
        """To a naive datetime in UTC, or to such a one in ISO form."""
        if isinstance(moment, str):
            moment = datetime.datetime.fromisoformat(moment)
        draft = self._path.with_suffix(".new")
        draft.write_text(f"{moment:%Y-%m-%d %H:%M:%S}\n")
        draft.replace(self._path)
