"""A quarter through a real pool gives the same history, whatever maintenance has done.

Maintenance is due every five minutes, but to save time only the last run before each batch takes
place. QUARTER_EVERY_MARK=1 makes all 26,000 runs, which takes some minutes.
"""

import datetime
import json
import os
import random

from harness import SOURCE, Stack, batch, event
from harness.roots import run_json
from harness.site import Site
from harness.truth import DAY, Truth, histories, random_visit, without_visits
from harness.verdicts import WRITTEN

START = datetime.datetime(2026, 1, 14)
MINUTE = datetime.timedelta(minutes=1)
MARK = 5 * MINUTE
VISITORS = 40


def a_quarter():
    """(moment, visitor, visit, events) for each batch. Some visits go on past midnight."""
    generator, batches = random.Random(90), []
    for visitor in range(VISITORS):
        day, loyalty = int(90 * generator.random() ** 0.7), generator.choice([0, 0.5, 0.9])
        while day < 90:
            for minute in generator.sample([425, 720, 1430], generator.choice([1, 1, 2])):
                batches += [(START + day * DAY + (minute + later) * MINUTE, visitor, minute,
                             random_visit(generator, 0.3))
                            for later in (0, 6, 36)[:generator.randint(1, 3)]]
            day += generator.choice([1, 1, 2, 6, 7, 29]) if generator.random() < loyalty else 90
    return sorted(batches, key=lambda posted: posted[:2])


def live_through(site, batches, maintain):
    truth, mark = Truth(), START
    for moment, visitor, visit, events in batches:
        while mark + MARK <= moment:
            mark += MARK
            if mark + MARK > moment or mark.time() == datetime.time() or os.environ.get(
                    "QUARTER_EVERY_MARK"):
                site.clock.set(mark)
                maintain(site, mark)
        site.clock.set(moment)
        body = batch(*(event(name, **fields) for name, fields in events))
        assert site.post(visitor, body).verdict == WRITTEN
        for name, fields in events:
            truth.add(visitor, moment.date(), name, fields, visit)
    return truth


def reclaim(site, _, **environment):
    site.stack.usagelog("reclaim", "--idle", "1d", "--max-age", "2d", "--over", 900, "--keep", 9,
                        env={**site.clock.environment, **environment})


def reclaim_under_a_wrong_schema_for_a_week(site, moment):
    wrong = site.stack.directory / "wrong.json"
    if not wrong.exists():
        schema = json.loads((SOURCE / "data/events.json").read_text())
        del schema["events"]["report_load_failed"], schema["report"]["loads"]
        del schema["report"]["funnels"]["failed_then_loaded"]
        schema["events"]["report_loaded"]["fields"]["size"] = {"values": ["large"]}
        for name in ("view_opened", "view_engaged"):
            view = schema["events"][name]["fields"]["view"]
            view["values"].remove("graph")
            view["renamed"] = {"graph": "reports"}
        wrong.write_text(json.dumps(schema))
    reclaim(site, moment, **({"USAGE_SCHEMA": wrong} if 60 <= (moment - START).days < 67 else {}))


def compact_daily(site, moment):
    if moment.time() == datetime.time():
        site.usagelog("compact", "--over", 400)
        reclaim(site, moment)


def test_a_quarter_gives_the_truth_whatever_the_maintenance():
    batches, results, reclaimed = a_quarter(), [], []
    for maintain in (lambda *_: None, reclaim, reclaim_under_a_wrong_schema_for_a_week,
                     compact_daily):
        with Stack() as stack:
            truth = live_through(Site(stack, START), batches, maintain)
            found = [*histories(stack).values(), *histories(stack, "--min-sessions", 1).values()]
            for history in found:
                truth.check(history, visits=maintain is not compact_daily)
            results.append(found)
            reclaimed.append(run_json(stack, "counts")["reclaimed_logs"])
    assert results[0] == results[1] == results[2] != results[3]
    assert list(map(without_visits, results[3])) == list(map(without_visits, results[0]))
    assert reclaimed[0] == 0 and min(reclaimed[1:]) > results[0][0]["visitors"] == VISITORS
