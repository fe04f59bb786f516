"""How long newcomers wait among 200,000 logs, while the metrics are scraped and reclaim runs."""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from harness import Stack, new_id
from harness.roots import NOW, opened
from harness.verdicts import WRITTEN

LOGS = 200000
RECLAIMED = 8000  # As in one round at a million visitors a day.
NEWCOMERS_A_SECOND = 50
SECONDS = 30
LIMIT_MS = 100


def disturb(stack):
    stack.metrics()
    stack.usagelog("reclaim", "--keep", LOGS - RECLAIMED, timeout=600)
    stack.redis.command("FLUSHALL")
    stack.metrics()


def main():
    with Stack() as stack, ThreadPoolExecutor() as threads:
        for _ in range(LOGS):
            stack.write_log(new_id(), opened("graph", ts=NOW))
        os.sync()  # Otherwise the kernel would flush these logs during the measurement.
        stack.lift_limits()
        stack.start_pool(USAGE_SCHEMA=os.environ["USAGE_SCHEMA"], USAGE_MAX_LOGS=LOGS * 3 // 2)
        disturbance = threads.submit(disturb, stack)
        waits_ms = []
        while len(waits_ms) < SECONDS * NEWCOMERS_A_SECOND or not disturbance.done():
            start = time.perf_counter()
            assert stack.request().verdict == WRITTEN
            waits_ms.append(1000 * (time.perf_counter() - start))
            time.sleep(1 / NEWCOMERS_A_SECOND)
        disturbance.result()
        print(f"{len(waits_ms):,} newcomers among {LOGS:,} logs waited "
              f"{statistics.median(waits_ms):.1f} ms at the median, "
              f"{statistics.quantiles(waits_ms, n=100)[-1]:.1f} ms at p99, "
              f"and {max(waits_ms):.1f} ms at worst", flush=True)
        assert max(waits_ms) < LIMIT_MS


if __name__ == "__main__":
    main()
