"""Nothing that a request holds, nor its address or its log's ID, is kept or repeated anywhere."""

import json
import socket

from harness import EVENTS_PATH, KEY, batch, burst, event, new_id
from harness.processes import PATIENCE_SECONDS
from harness.verdicts import NO_POOL, RATE_LIMITED, UNAVAILABLE, WRITTEN

MARKER = "zq7marker"
ADDRESS = "127.77.88.99"
PATH = f"{EVENTS_PATH}?{MARKER}={MARKER}"
GRAPH = event("view_opened", view="graph")
VALID = json.dumps({MARKER: MARKER, "events": [GRAPH]}).encode()
PARTLY_VALID = batch(GRAPH, event(MARKER, **{MARKER: MARKER}), event("view_opened", view=MARKER),
                     event("view_opened", **{MARKER: MARKER}))
INVALID = [MARKER.encode(), VALID[:-3], VALID + MARKER.encode(), f'["{MARKER}"]'.encode(),
           f'{{"{MARKER}":"\\{MARKER}"}}'.encode(), batch(MARKER), batch(event(MARKER)),
           batch({**GRAPH, MARKER: MARKER}), batch(event("view_opened", view=MARKER)),
           batch(event("view_opened", **{"view": "graph", MARKER: MARKER})),
           VALID.ljust(20000), VALID.ljust(40000)]


class MarkedVisitor:
    """A client that puts MARKER in every part of its requests, and keeps the answers in `heard`."""

    def __init__(self, stack, log_id=None):
        self._visitor = stack.visitor(address=ADDRESS)
        self._session = stack.session_cookie(log_id) if log_id else f"session={MARKER}.a.b"
        self.heard = ""

    def send(self, body=VALID, method="POST", path=PATH, **headers):
        response = self._visitor.request(method, path, body, {
            "Content-Type": f"application/json; {MARKER}={MARKER}",
            "Cookie": f"{MARKER}={MARKER}; usage_log={MARKER}; {self._session}",
            "Origin": f"https://{MARKER}.example", "Referer": f"https://{MARKER}.example/",
            "User-Agent": MARKER, "Authorization": f"Bearer {MARKER}", "DNT": MARKER,
            "X-Forwarded-For": MARKER, f"X-{MARKER}": MARKER, **headers})
        headers = [header for header in response.headers if header[0] != "Set-Cookie"]
        self.heard += f"{headers} {response.text}\n"
        return response


def watch_redis(stack):
    """Starts watching Redis. Returns a function that gives every command that it has run since
    then, including those that scripts ran."""
    monitor = socket.create_connection(("127.0.0.1", stack.redis.port), PATIENCE_SECONDS)
    stack.defer(monitor.close)
    monitor.sendall(b"MONITOR\r\n")
    assert monitor.recv(5) == b"+OK\r\n"

    def commands():
        stack.redis.command("ECHO", "the end")
        seen = b""
        while b"the end" not in seen:
            seen += monitor.recv(65536)
        return seen.decode()
    return commands


def as_redis_shows(data):
    """The text that MONITOR would print for these raw bytes."""
    escapes = {7: r"\a", 8: r"\b", 9: r"\t", 10: r"\n", 13: r"\r", 34: r"\"", 92: r"\\"}
    return "".join(escapes.get(byte, chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}")
                   for byte in data)


def meet_every_answer(stack, visitor, newcomer, log_id):
    assert visitor.send(PARTLY_VALID).header("Usage-Skipped") == "3"
    assert newcomer.send(path=f"/api/usage?{MARKER}").verdict == WRITTEN
    assert {visitor.send(body).outcome for body in INVALID} == {"invalid"}
    assert visitor.send(**{"Content-Type": f"text/{MARKER}"}).status == 400
    assert visitor.send(method=MARKER.upper().replace("7", "")).status == 405
    assert visitor.send(method="OPTIONS").status == 204
    assert visitor.send(Cookie=MARKER * 1000).status == 400  # From nginx, before any location.
    assert newcomer.send().outcome == "creation_limited"
    kept = stack.log_path(log_id).rename(stack.directory / "kept")
    stack.log_path(log_id).symlink_to(kept)
    assert visitor.send().verdict == UNAVAILABLE
    kept.replace(stack.log_path(log_id))
    assert [visitor.send().verdict for _ in range(5)][-1] == RATE_LIMITED


def meet_nginxs_own_answers(stack, visitor):
    stack.pool.stop()
    assert visitor.send().verdict == NO_POOL
    assert [visitor.send().verdict for _ in range(201)][-1] == RATE_LIMITED


def test_no_marker_address_or_id_is_kept_or_repeated(stack):
    stack.nginx.edit("http.conf", "rate=100r/s", "rate=1r/m")
    stack.nginx.start(log_level="notice")
    stack.redis.start()
    redis_commands = watch_redis(stack)
    stack.start_pool(USAGE_MAX_NEW_LOGS_PER_ADDRESS=2, USAGE_MAX_BATCHES_PER_MINUTE=3,
                     USAGE_SKIP_UNKNOWN="true")
    log_id = new_id()
    visitor, newcomer = MarkedVisitor(stack, log_id), MarkedVisitor(stack)
    meet_every_answer(stack, visitor, newcomer, log_id)
    not_found = stack.request(DOCUMENT_URI=f"/{MARKER}{EVENTS_PATH}")
    status = "".join(stack.usagelog("status", "--format", name).stdout
                     for name in ("table", "json"))
    status += stack.request(USAGE_ASK_STATUS=MARKER).text
    metrics = stack.probe("metrics").text
    meet_nginxs_own_answers(stack, visitor)
    stack.nginx.stop()

    places = {
        "the files": "".join(path.read_text() for path in stack.root.rglob("*") if path.is_file()),
        "diagnostics": stack.pool.output(), "the metrics": metrics, "status": status,
        "answers": visitor.heard + newcomer.heard + not_found.text,
        "nginx's logs": stack.nginx.logs(), "Redis": redis_commands() + stack.redis.output()}
    secrets = [MARKER, MARKER.replace("7", ""), KEY, ADDRESS, socket.inet_aton(ADDRESS).hex(),
               as_redis_shows(socket.inet_aton(ADDRESS))]
    for name in stack.log_ids():
        secrets += [name[:12], name[-12:], as_redis_shows(bytes.fromhex(name)[:8])]
    assert "usagelog:" in places["Redis"] and "view_opened" in places["the files"]
    assert all(name in status for name in ("schema_behind", "unknown_paths", "newcomers_limited"))
    assert 'reason="fields",event="view_opened"} 1' in metrics
    assert "an unknown event, so that event is skipped" in places["diagnostics"]
    assert [(place, secret) for place, text in places.items() for secret in secrets
            if secret.lower() in text.lower()] == []


def test_other_routes_are_still_logged(stack):
    stack.nginx.start()
    stack.visitor(address=ADDRESS).get(f"/page?{MARKER}")
    stack.nginx.stop()
    assert MARKER in (stack.nginx.directory / "visualizer.log").read_text()


def test_the_metrics_do_not_say_which_events_arrived(stack):
    burst(stack.start(), 8, body=batch(GRAPH))
    metrics = stack.probe("metrics").text
    assert "view_opened" not in metrics and "graph" not in metrics.replace("histogram", "")


def test_the_hash_of_an_address_depends_on_the_key(stack):
    keys = []
    for key in (KEY, KEY.upper()):
        stack.start_pool(SECRET_KEY=key, USAGE_MAX_NEW_LOGS_PER_ADDRESS=1)
        assert stack.request(REMOTE_ADDR=ADDRESS).verdict == WRITTEN
        keys.append(set(stack.redis.command("KEYS", "*")))
        stack.pool.stop()
    assert keys[0] != keys[1]
