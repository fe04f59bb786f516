"""The pool's speed through one nginx, beside two bare responders and a Flask route.

Usage: ingest.py DIRECTORY [SCENARIO...], where the directory has `responder` and `distance`.
$SCENARIOS chooses scenarios too. $ROUNDS and $SECONDS_EACH set the length of the run. With
$PREVIOUS_USAGELOGD, the path of an earlier release's pool, the scenario "cost" compares their CPU.
"""

import collections
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import EVENTS_PATH, Stack, event, new_id
from harness.fastcgi import FastCGI
from harness.flask_site import sign_session
from harness.processes import Server, children, program, reserve_port

HERE = Path(__file__).resolve().parent
ROUNDS = int(os.environ.get("ROUNDS", 9))
SECONDS = int(os.environ.get("SECONDS_EACH", 2))
CONNECTIONS = 32
SESSIONS = 256
FAR_CONNECTIONS = 256
FAR_MICROSECONDS = 2000
SETTLE_SECONDS = 0.05
UNREACHED = 10 ** 9
EVENTS = [event("view_opened", view="operations"), event("view_engaged", view="operations"),
          event("report_loaded", kind="profiler", source="upload"),
          event("view_opened", view="tensors"),
          event("report_load_failed", kind="npe", reason_class="parse_error")]

Run = collections.namedtuple("Run", "accepted refused rate p99_ms cpu_us")

OTHER_UPSTREAMS = """
upstream nothing {{ server unix:{0}/nothing.sock; keepalive 64; keepalive_requests 1000000; }}
upstream appending {{ server unix:{0}/appending.sock; keepalive 64; keepalive_requests 1000000; }}
upstream gunicorn {{ server unix:{0}/flask.sock; keepalive 64; keepalive_requests 1000000; }}
keepalive_requests 1000000;
upstream usagelogd {{"""
OTHER_LOCATIONS = """
location = /nothing { include usagelog/nothing.conf; }
location = /appending { include usagelog/appending.conf; }
location = /flask {
    access_log off;
    proxy_pass http://gunicorn;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
}"""


def body_of(count, **more):
    return json.dumps({"events": (EVENTS * 10)[:count], **more}, separators=(",", ":"))


def cpu_nanoseconds(server):
    """The CPU time that a server and its children have used so far."""
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
               for pid in (server.pid, *children(server.pid)))


def memory_kib(pool, field="Pss"):
    texts = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in (pool.pid, *pool.workers())]
    return sum(int(re.search(rf"^{field}: +(\d+)", text, re.M)[1]) for text in texts)


class Bench:
    def __init__(self, stack, programs, previous=None):
        self.stack = stack
        self.programs = programs
        self.pools = [stack.pool]
        self.servers = {"pool": stack.pool, "Redis": stack.redis}
        self.cookies = []
        self.written = self.lines_due = self.events = 0
        stack.configure(USAGE_MAX_LOGS=UNREACHED, USAGE_MAX_NEW_LOGS_PER_MINUTE=UNREACHED,
                        USAGE_MAX_LOG_BYTES=UNREACHED, USAGE_MAX_BATCHES_PER_MINUTE=UNREACHED)
        stack.redis.start()
        # The wrapper swaps in the earlier release's program, which uses its own schema.
        if previous:
            stack.pool.start(wrapper=["sh", "-c", 'shift && exec "$0" "$@"', previous])
        else:
            stack.start_pool(USAGE_SCHEMA=os.environ["USAGE_SCHEMA"])
            self._start_rivals(programs / "responder")
        self._start_nginx(stack.nginx)
        self.servers["nginx"] = stack.nginx

    def _start_rivals(self, responder):
        directory = self.stack.directory
        (directory / "flask-root").mkdir()
        (directory / "appended").mkdir()
        gunicorn = [program("gunicorn"), "--chdir", HERE, "--workers=2", "--worker-class=gevent",
                    "--keep-alive=60", f"--bind=unix:{directory}/flask.sock", "flask_route"]
        environment = self.stack.environment({
            "USAGE_DIR": directory / "flask-root", "USAGE_SCHEMA": os.environ["USAGE_SCHEMA"],
            "SECRET_KEY": self.stack.settings["SECRET_KEY"], "PYTHONDONTWRITEBYTECODE": 1})
        for name, command in [("nothing", [responder, directory / "nothing.sock"]),
                              ("appending", [responder, directory / "appending.sock",
                                             directory / "appended"]),
                              ("flask", gunicorn)]:
            server = Server(directory / f"{name}.output")
            self.stack.defer(server.stop)
            server.launch(command, env=environment)
            server.wait_for((directory / f"{name}.sock").exists, f"{name} listens")
            self.servers[name] = server

    def _start_nginx(self, nginx):
        """The responders get the shipped location too, so that only the upstream differs."""
        files = nginx.directory / "usagelog"
        nginx.edit("http.conf", "rate=100r/s", "rate=1000000r/s")
        nginx.edit("ingest.conf", "usagelog_connections 100", "usagelog_connections 1000")
        nginx.lift_edge_limits()
        for name in ("nothing", "appending"):
            passing = (files / "fastcgi.conf").read_text().replace("pass usagelogd", f"pass {name}")
            (files / f"{name}.conf").write_text((files / "ingest.conf").read_text().replace(
                "include usagelog/fastcgi.conf;", passing))
        nginx.edit("http.conf", "upstream usagelogd {",
                   OTHER_UPSTREAMS.format(self.stack.directory))
        nginx.add_to_site(OTHER_LOCATIONS)
        nginx.start()

    def add_far_pool(self):
        """Starts a second pool on the same root, with a delay between it and Redis. Returns the
        nginx in front of that pool."""
        port, relay = reserve_port(), Server(self.stack.directory / "distance.output")
        self.stack.defer(relay.stop)
        relay.launch([self.programs / "distance", port, self.stack.redis.port, FAR_MICROSECONDS])
        relay.wait_for_output("listening")
        pool = self.stack.add_pool("far").start(env={"REDIS_URL": f"redis://127.0.0.1:{port}/0"})
        nginx = self.stack.add_nginx("far-nginx", pool)
        self._start_nginx(nginx)
        self.pools.append(pool)
        self.servers.update({"far pool": pool, "its nginx": nginx, "the delay": relay})
        return nginx

    def add_sessions(self, total):
        """Adds visitors until there are `total`. Each has a compressed Flask session, like the
        visualizer's, and the cookie that the pool gave it. Its first batch has every kind of event,
        so that no later batch changes that cookie."""
        visitor = self.stack.visitor()
        self.settle()
        self.events = len(EVENTS)
        while len(self.cookies) < total:
            session = {"event_log_id": new_id(), "instances": [new_id()[:12] for _ in range(3)]}
            visitor.cookies = {"session": sign_session(self.stack.settings["SECRET_KEY"], session)}
            assert visitor.cookies["session"].startswith("."), "the session is not compressed"
            assert visitor.post(body_of(self.events).encode()).verdict == (204, "written")
            self.cookies.append("; ".join(map("=".join, visitor.cookies.items())))

    def wrk(self, path, body, sessions=SESSIONS, nginx=None, connections=CONNECTIONS):
        cookies = self.stack.directory / "cookies"
        cookies.write_text("\n".join(self.cookies[:sessions]) + "\n")
        before = {name: cpu_nanoseconds(server) for name, server in self.servers.items()}
        output = subprocess.run(
            [program("wrk"), "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s", HERE / "post.lua",
             (nginx or self.stack.nginx).url + path, "--", cookies, body],
            check=True, capture_output=True, text=True).stdout
        answers, refused, failed, microseconds, p99 = map(int, output.splitlines()[-1].split())
        assert failed == 0, output
        cpu_us = {name: (cpu_nanoseconds(server) - before[name]) / 1000 / answers
                  for name, server in self.servers.items()}
        return Run(answers - refused, refused, answers / microseconds * 1e6, p99 / 1000, cpu_us)

    def _written_by(self, pool):
        with FastCGI(pool.socket) as connection:
            text = connection.get("/api/event-log/metrics").text
        return int(re.search(r'outcome="written"} (\d+)', text)[1])

    def settle(self):
        """Waits for the batches that wrk left in flight. Returns how many batches have been written
        since the last call."""
        start, last = self.written, None
        while self.written != last:
            time.sleep(SETTLE_SECONDS)
            last = self.written
            self.written = sum(map(self._written_by, self.pools))
        self.lines_due += (self.written - start) * self.events
        return self.written - start

    def pool(self, events, sessions=SESSIONS, body=None, nginx=None, connections=CONNECTIONS):
        self.settle()
        self.events = events
        run = self.wrk(EVENTS_PATH, body or body_of(events), sessions, nginx, connections)
        assert run.accepted <= self.settle() <= run.accepted + connections
        return run

    def check_disk(self):
        """Checks that the logs have a line for every acknowledged event. Then it empties them, so
        that they go on fitting in the page cache."""
        self.settle()
        lines = 0
        for log in self.stack.root.glob("*/events.log"):
            lines += log.read_bytes().count(b"\n")
            os.truncate(log, 0)
        for log in self.stack.directory.glob("appended/*/events.log"):
            os.truncate(log, 0)
        assert lines == self.lines_due, f"{lines} lines on disk, {self.lines_due} acknowledged"
        assert not any("Redis is unavailable" in pool.output() for pool in self.pools)
        self.lines_due = 0

    def memory_kib(self, field="Pss"):
        return memory_kib(self.stack.pool, field)

    def compare(self, title, contenders, refusing=()):
        """Runs the contenders in turn, round after round, and prints each one's median."""
        runs = {name: [] for name in contenders}
        for _ in range(ROUNDS):
            for name, contender in contenders.items():
                runs[name].append(contender())
        self.check_disk()
        first = next(iter(runs.values()))
        print(f"\n{title} (the pool's PSS: {self.memory_kib() / 1024:.1f} MiB)")
        for name, its in runs.items():
            assert all(run.refused > run.accepted if name in refusing else not run.refused
                       for run in its), f"{name} gave the wrong answers: {its}"
            rates = [run.rate for run in its]
            ratio = statistics.median(ours.rate / rate for ours, rate in zip(first, rates))
            print(f"  {name:<14}{statistics.median(rates):>8,.0f} a second "
                  f"({min(rates):,.0f} to {max(rates):,.0f}), "
                  f"p99 {statistics.median(run.p99_ms for run in its):.1f} ms"
                  + ("" if its is first else f"; the first is {ratio:.2f} times this"))
            cpu_us = {part: statistics.median(run.cpu_us[part] for run in its)
                      for part in self.servers}
            print(f"{'':16}µs of CPU a request: " + ", ".join(
                f"{part} {time:.1f}" for part, time in cpu_us.items() if time >= 0.05), flush=True)


def batches_of(events):
    def scenario(bench):
        bench.compare(f"Events in a batch: {events}", {
            "usagelogd": lambda: bench.pool(events),
            "only appending": lambda: bench.wrk("/appending", body_of(events)),
            "doing nothing": lambda: bench.wrk("/nothing", body_of(events)),
            "Flask": lambda: bench.wrk("/flask", body_of(events))})
    return scenario


def cost(bench):
    """Compares the CPU time of a batch with an earlier release's. The two take turns, and each has
    its own Redis, nginx and root."""
    def cpu_us(run):
        return run.cpu_us["pool"] + run.cpu_us["Redis"]

    if "PREVIOUS_USAGELOGD" not in os.environ:
        print("\nSet PREVIOUS_USAGELOGD to compare the cost of a batch with an earlier release's.")
        return
    with Stack() as stack:
        previous = Bench(stack, bench.programs, os.environ["PREVIOUS_USAGELOGD"])
        previous.add_sessions(SESSIONS)
        contenders = {"earlier release": lambda: previous.pool(5), "this": lambda: bench.pool(5),
                      "this, with IDs": lambda: bench.pool(5, body=body_of(5, batch_id="@ID@"))}
        rounds = [[contender() for contender in contenders.values()] for _ in range(ROUNDS)]
        previous.check_disk()
    bench.check_disk()
    print("\nµs of CPU for a batch of 5 events")
    for name, runs in zip(contenders, zip(*rounds)):
        assert not any(run.refused for run in runs), f"{name} refused batches: {runs}"
        shares = [cpu_us(run) / cpu_us(first) for run, (first, *_) in zip(runs, rounds)]
        print(f"  {name:<16}" + "".join(
            f"{part} {statistics.median(run.cpu_us[part] for run in runs):.1f}, "
            for part in ("pool", "Redis")) + f"together {statistics.median(shares):.0%} of the "
            f"first ({min(shares):.0%} to {max(shares):.0%})")


def growth(bench):
    requests = 0
    bench.pool(5)
    before = bench.memory_kib("Pss_Anon")
    while requests < 1000000:
        requests += bench.pool(5).accepted
    bench.check_disk()
    print(f"\n{requests:,} requests: the pool's anonymous memory went from {before} KiB to "
          f"{bench.memory_kib('Pss_Anon')} KiB")


def refusals(bench):
    def limit(batches):
        bench.stack.configure(USAGE_MAX_BATCHES_PER_MINUTE=batches)
        assert bench.stack.pool.reload()

    limit(1)
    bench.compare("A flood of refused requests", {
        "over the rate": lambda: bench.pool(5),
        "invalid": lambda: bench.pool(5, body=body_of(5).replace("parse_error", "no_such")),
        "doing nothing": lambda: bench.wrk("/nothing", body_of(5))},
        refusing=("over the rate", "invalid"))
    limit(UNREACHED)


def far_redis(bench):
    nginx = bench.add_far_pool()
    bench.compare(f"5 events a batch over {FAR_CONNECTIONS} connections, with Redis", {
        f"{FAR_MICROSECONDS / 1000:g} ms away":
            lambda: bench.pool(5, nginx=nginx, connections=FAR_CONNECTIONS),
        "on loopback": lambda: bench.pool(5, connections=FAR_CONNECTIONS)})


def many_logs(bench):
    bench.add_sessions(10240)
    bench.compare("5 events a batch, among more logs", {
        f"{sessions:,} logs": lambda sessions=sessions: bench.pool(5, sessions)
        for sessions in (10240, 1024, SESSIONS)})


SCENARIOS = {"5": batches_of(5), "1": batches_of(1), "50": batches_of(50), "cost": cost,
             "growth": growth, "refusals": refusals, "logs": many_logs, "far": far_redis}


def main():
    print(f"Ingest: the median of {ROUNDS} rounds of {SECONDS} s, on {os.cpu_count()} CPUs")
    with Stack() as stack:
        bench = Bench(stack, Path(sys.argv[1]).resolve())
        bench.add_sessions(SESSIONS)
        for name in sys.argv[2:] or os.environ.get("SCENARIOS", "").split() or SCENARIOS:
            SCENARIOS[name](bench)
        print("\nEvery 204 was on disk.")


if __name__ == "__main__":
    main()
