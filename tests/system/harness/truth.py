"""What `usagelog history` should say, worked out the slow way from who did what on which day."""

import datetime
import functools
import json
from collections import Counter, defaultdict

from .processes import SOURCE
from .roots import run_json, totals_in

DAY = datetime.timedelta(days=1)
WEEK = 7 * DAY
UNITS = ("day", "week", "month")
FUNNELS = json.loads((SOURCE / "data/events.json").read_text())["report"]["funnels"]
COHORT_WEEKS = 26


@functools.cache
def start_of(unit, day):
    return day - {"day": 0, "week": day.weekday(), "month": day.day - 1}[unit] * DAY


def end_of(unit, day):
    length = {"day": DAY, "week": WEEK, "month": 31 * DAY}[unit]
    return start_of(unit, start_of(unit, day) + length) - DAY


def bounds(item):
    return datetime.date.fromisoformat(item["from"]), datetime.date.fromisoformat(item["to"])


def days_in(first, last):
    return [first + number * DAY for number in range((last - first).days + 1)]


def histories(stack, *options, **run_options):
    return {unit: run_json(stack, "history", "--by", unit, *options, **run_options)
            for unit in UNITS}


def without_visits(history):
    """The history without its notes and its figures of visits, which compacting changes."""
    return {**history, "notes": None, "periods": list(map(_without_visits, history["periods"]))}


def _without_visits(period):
    return {**period, "totals": totals_in(period),
            **dict.fromkeys(("funnels", "visits", "event_visits", "cut_visits"))}


def steps_passed(steps, events):
    passed = 0
    for name, fields in events:
        step = steps[passed] if passed < len(steps) else {"event": None}
        passed += name == step["event"] and all(
            fields[field] in values for field, values in step.get("fields", {}).items())
    return passed


class Truth:
    def __init__(self):
        self.active = defaultdict(set)  # Visitors, by day.
        self.engaged = defaultdict(set)
        self.totals = defaultdict(Counter)
        self.visits = defaultdict(lambda: defaultdict(list))  # Events, by day and visit.

    def add(self, visitor, day, name, fields, visit=0):
        """`visit` tells apart the visits that a visitor makes on one day."""
        self.active[day].add(visitor)
        if name == "view_engaged":
            self.engaged[day].add(visitor)
        self.totals[day][(name, *fields.values())] += 1
        self.visits[day][visitor, visit].append((name, fields))

    def among(self, first, last, measure=None):
        measure = self.active if measure is None else measure
        return set().union(*(measure.get(day, ()) for day in days_in(first, last)))

    def first_days(self):
        return {visitor: day for day in sorted(self.active, reverse=True)
                for visitor in self.active[day]}

    def check(self, history, visits=True):
        """Checks every figure of the history, taking the dates of its periods as given."""
        first_days = self.first_days()
        days_active = Counter(visitor for day in self.active.values() for visitor in day)
        assert history["visitors"] == len(first_days)
        returned = sum(days > 1 for days in days_active.values())
        threshold = history["min_sessions"]
        is_rare = any(0 < part < threshold for part in (returned, len(first_days) - returned))
        assert history["returned_visitors"] == (None if is_rare and returned else returned)
        for period in history["periods"]:
            self._check_period(period, first_days)
            if visits:
                self._check_visits(period)
        weeks_seen = {key: {(visitor, start_of("week", day))
                            for day in measure for visitor in measure[day]}
                      for key, measure in (("returned", self.active), ("engaged", self.engaged))}
        for cohort in history["cohorts"]:
            self._check_cohort(cohort, first_days, weeks_seen, history["min_sessions"])
        if history["periods"]:
            assert history["undated"] == []
            assert sum(cohort["visitors"] for cohort in history["cohorts"]) == len(first_days)

    def _check_period(self, period, first_days):
        first, last = bounds(period)
        is_whole = any((first, last) == (start_of(unit, first), end_of(unit, first))
                       for unit in UNITS)
        assert _without_visits(period) == {
            "from": str(first), "to": str(last),
            "visitors": len(self.among(first, last)) if is_whole else None,
            "engaged_visitors": len(self.among(first, last, self.engaged)) if is_whole else None,
            "new_visitors": sum(first <= day <= last for day in first_days.values()),
            "visitor_days": sum(len(self.active.get(day, ())) for day in days_in(first, last)),
            "totals": sum((self.totals[day] for day in days_in(first, last)), Counter()),
            "refused_batches": 0,
            **dict.fromkeys(("funnels", "visits", "event_visits", "cut_visits"))}

    def _check_visits(self, period):
        visits = [events for day in days_in(*bounds(period))
                  for events in self.visits.get(day, {}).values()]
        assert period["visits"] == len(visits)
        assert period["event_visits"] == Counter(
            name for events in visits for name in {name for name, _ in events})
        for total in period["totals"]:
            assert total["visits"] == sum((total["event"], total["fields"]) in events
                                          for events in visits)
        for name, steps in FUNNELS.items():
            passed = [steps_passed(steps, events) for events in visits]
            assert period["funnels"][name] == [sum(count > step for count in passed)
                                               for step in range(len(steps))]

    def _check_cohort(self, cohort, first_days, weeks_seen, threshold):
        first, last = bounds(cohort)
        members = {visitor: start_of("week", day) for visitor, day in first_days.items()
                   if first <= day <= last}
        weeks = min((start_of("week", max(self.active)) - first) // WEEK, COHORT_WEEKS)
        assert first.weekday() == 0 and last.weekday() == 6
        assert cohort["visitors"] == len(members) >= threshold
        for key, seen in weeks_seen.items():
            cells = [sum((visitor, monday + week * WEEK) in seen
                         for visitor, monday in members.items()) for week in range(1, weeks + 1)]
            assert cohort[key] == [None if cell < threshold > 1 else cell for cell in cells]


def random_visit(generator, failure_rate=0.1):
    """A few events, as (name, fields)."""
    def one():
        kind = generator.choice(["npe", "profiler"])
        view = generator.choice(["reports", "reports", "graph"])
        if generator.random() < 0.3:
            if generator.random() < failure_rate:
                return "report_load_failed", {"kind": kind, "reason_class": "other"}
            return "report_loaded", {"kind": kind, "source": "demo"}
        return "view_engaged" if generator.random() < 0.15 else "view_opened", {"view": view}
    return [one() for _ in range(generator.randrange(1, 6))]
