"""The cost of an emit through libusagelog, with recording on and off."""

from pathlib import Path

from harness import SOURCE, Stack
from harness.emitters import build, library_environment

SCHEMA = SOURCE / "data/events.json"
LIMIT = 2.0  # An emit should cost at most this many times a bare open, write and close.


def measure(stack, name, **settings):
    environment = {**library_environment(), "USAGE_SCHEMA": SCHEMA,
                   "USAGE_MAX_LOG_BYTES": 1 << 30, **settings}
    result = stack.run("./program", stack.root / "bare.log", env=environment)
    emit, bare = map(float, result.stdout.split())
    print(f"{name:<34}{emit:>9.0f}{bare:>9.0f}{emit / bare:>8.2f}")
    return emit / bare


def main():
    with Stack() as stack:
        stack.use_local_mode()
        stack.root.mkdir(parents=True)
        stack.usagelog("schema", "gen", "c", SCHEMA, "--output", "usage_events.h")
        build(stack, Path(__file__).with_suffix(".c"), "-O2")
        print(f"\n{'One emit from C, CPU time':<34}{'emit ns':>9}{'bare ns':>9}{'ratio':>8}")
        ratio = measure(stack, "on")
        assert stack.log_path().stat().st_size == (stack.root / "bare.log").stat().st_size
        measure(stack, "off, by USAGE_RECORDING_DISABLED", USAGE_RECORDING_DISABLED=1)
        stack.usagelog("disable")
        measure(stack, "off, by the marker")
        print(f"On, the aim is at most {LIMIT}: {'met' if ratio <= LIMIT else 'MISSED'}.")


main()
