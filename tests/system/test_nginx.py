"""The files in nginx/, read by real nginx."""

import base64
import os
import random
import signal
import socket
import ssl
from pathlib import Path

import pytest

from harness import EVENTS_PATH, KEY, VIEW_OPENED, burst, new_id, wait_until
from harness.certificates import make_certificate
from harness.fastcgi import HEADER, PARAMS
from harness.flask_site import sign_session
from harness.processes import PATIENCE_SECONDS, reserve_port
from harness.verdicts import NO_POOL, RATE_LIMITED, WRITTEN

REQUEST_HEAD = (f"POST {EVENTS_PATH} HTTP/1.1\r\nHost: site\r\n"
                "Content-Type: application/json\r\n").encode()


def connect(stack):
    connection = socket.create_connection(("127.0.0.1", stack.nginx.port), PATIENCE_SECONDS)
    stack.defer(connection.close)
    return connection


def assert_looks_like_ours(response, verdict):
    assert response.verdict == verdict
    assert response.header("Content-Type") == "application/json"
    assert response.header("Cache-Control") == "no-store"
    assert list(response.json()) == ["error"]


def test_only_the_two_ingest_routes_go_to_the_pool(stack):
    stack.start().start_flask()
    visitor = stack.visitor()
    for path in (EVENTS_PATH, "/api/usage", f"{EVENTS_PATH}?instanceId=7"):
        assert visitor.post(path=path).verdict == WRITTEN
    for path in ("/api/usage/more", "/api/event-log/", "/api/event-log/healthz",
                 "/api/event-log/readyz", "/api/event-log/metrics"):
        assert visitor.get(path).text == "Flask has no such page"


@pytest.mark.parametrize("base_path", ["/", "/visualizer", "/tools/visualizer/"])
def test_the_probes_have_a_listener_of_their_own(stack, base_path):
    stack.start(BASE_PATH=base_path)
    prefix = f"{stack.base_path}api/event-log"
    assert stack.visitor().post(path=f"{prefix}/events").verdict == WRITTEN
    monitor = stack.visitor(port=stack.nginx.probe_port)
    for probe in ("healthz", "readyz", "metrics"):
        assert monitor.get(f"{prefix}/{probe}").status == 200
    assert monitor.post(path=f"{prefix}/events").verdict == (404, None)


def test_a_missing_pool_is_a_json_502(stack):
    stack.nginx.start()
    assert_looks_like_ours(stack.visitor().post(), NO_POOL)


def test_an_oversized_body_is_a_json_413(stack):
    stack.nginx.start()
    assert_looks_like_ours(stack.visitor().post(bytes(40000)), (413, "invalid"))


def test_the_sites_own_error_pages_do_not_replace_the_pools_answers(stack):
    stack.nginx.add_to_site("fastcgi_intercept_errors on; error_page 400 422 502 /sorry.html;")
    stack.start()
    assert_looks_like_ours(stack.visitor().post(b"{"), (400, "invalid"))
    stack.pool.stop()
    assert_looks_like_ours(stack.visitor().post(), NO_POOL)


def test_an_office_behind_one_address_fits(stack):
    stack.nginx.start()
    assert burst(stack, 200) == {NO_POOL: 200}


def test_a_flood_from_one_address_is_a_json_429_for_that_address_alone(stack):
    stack.nginx.edit("http.conf", "rate=100r/s", "rate=1r/m")
    stack.nginx.start()
    assert burst(stack, 250) == {NO_POOL: 201, RATE_LIMITED: 49}
    response = stack.visitor().post()
    assert_looks_like_ours(response, RATE_LIMITED)
    assert int(response.header("Retry-After")) > 0
    assert stack.visitor(address="127.0.0.2").post().verdict == NO_POOL


def test_too_many_slow_requests_from_one_address_are_a_json_429(stack):
    stack.nginx.start()
    for _ in range(100):
        connect(stack).sendall(REQUEST_HEAD + b"Content-Length: 10\r\n\r\n")
    wait_until(lambda: stack.visitor().post().status == 429)
    assert_looks_like_ours(stack.visitor().post(), RATE_LIMITED)
    assert stack.visitor(address="127.0.0.2").post().verdict == NO_POOL


def test_the_commented_real_ip_setup_gives_the_pool_the_visitors_address(stack):
    stack.nginx.edit("http.conf", "# set_real_ip_from 10.0.0.0/24", "set_real_ip_from 127.0.0.1")
    stack.nginx.edit("http.conf", "# real_ip_", "real_ip_")
    stack.start(USAGE_MAX_NEW_LOGS_PER_ADDRESS=1)
    statuses = [stack.visitor().post(headers={"X-Forwarded-For": address}).status
                for address in ("192.0.2.1", "192.0.2.2", "192.0.2.1")]
    assert statuses == [204, 204, 429]


def test_the_commented_tls_setup_makes_the_cookie_secure(stack):
    certificate, key = make_certificate(stack)
    port = stack.nginx.port
    for old, new in [(f"listen 127.0.0.1:{port};", ""),
                     ("# listen 443 ssl", f"listen 127.0.0.1:{port} ssl"), ("# ssl_", "ssl_"),
                     ("/etc/ssl/certs/visualizer.pem", str(certificate)),
                     ("/etc/ssl/private/visualizer.key", str(key))]:
        stack.nginx.edit("example-site.conf", old, new)
    stack.start()
    response = stack.visitor(tls=ssl.create_default_context(cafile=certificate)).post()
    assert "secure" in response.cookies["usage_log"].attributes


def test_a_chunked_body_is_written(stack):
    stack.start()
    chunks = [VIEW_OPENED[:10], VIEW_OPENED[10:], b""]
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    headers = {"Transfer-Encoding": "chunked", "Content-Length": None}
    assert stack.visitor().post(body, headers=headers).verdict == WRITTEN


def test_the_largest_body_stays_in_memory(stack):
    stack.start()
    # If nginx now tried to write the body to disk, it would answer 500.
    (stack.nginx.directory / "body").rmdir()
    assert stack.visitor().post(VIEW_OPENED.ljust(32768)).verdict == (413, "invalid")
    assert stack.metrics()['usagelogd_invalid_requests_total{reason="too_large"}'] == 1


def test_two_cookie_headers_both_reach_the_pool(stack):
    stack.start()
    log_id = new_id()
    stack.visitor().post(headers={"Cookie": ["theme=dark", stack.session_cookie(log_id)]})
    assert stack.log_ids() == [log_id]


def test_one_connection_to_the_pool_serves_more_than_nginxs_default_1000_requests(stack):
    stack.start(USAGE_RECORDING_DISABLED="true")

    def connections():
        with open("/proc/net/unix") as table:
            return {line.split()[6] for line in table if line.rstrip().endswith(
                str(stack.pool.socket))}
    listening = connections()
    visitor = stack.visitor()
    visitor.post()
    kept = connections()
    for _ in range(1010):
        visitor.post()
    assert connections() == kept > listening


def test_the_pool_is_sent_no_query_string_and_no_other_header(stack):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(stack.pool.socket))
        listener.listen()
        listener.settimeout(PATIENCE_SECONDS)
        stack.nginx.start()
        connect(stack).sendall(REQUEST_HEAD.replace(b" HTTP", b"?private HTTP")
                               + b"User-Agent: private\r\nReferer: private\r\n\r\n")
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            kind = None
            while kind != PARAMS:
                _, kind, _, length, padding = HEADER.unpack(stream.read(HEADER.size))
                content = stream.read(length + padding)
    assert b"USAGE_EXPECT_HOSTED" in content
    assert b"private" not in content


def test_an_answer_that_sets_a_cookie_as_large_as_browsers_keep_gets_through(stack):
    stack.start(USAGE_COOKIE="flask")
    visitor = stack.visitor()
    uploads = base64.b64encode(random.Random(1).randbytes(2850)).decode()
    visitor.cookies["session"] = sign_session(KEY, {"uploads": uploads})
    response = visitor.post()
    assert response.verdict == WRITTEN
    assert 4000 < len(response.header("Set-Cookie")) <= 4096


def test_the_includes_open_no_file_that_reopening_the_logs_could_give_away(stack):
    stack.nginx.start()
    opened = {os.readlink(path) for path in Path(f"/proc/{stack.nginx.pid}/fd").iterdir()
              if path.name != "0"}
    assert {Path(name).parent for name in opened if name.startswith("/")} == {stack.nginx.directory}
    log = stack.nginx.directory / "visualizer.log"
    log.unlink()
    stack.nginx.send(signal.SIGUSR1)
    wait_until(log.exists, "the logs are reopened")
    assert stack.visitor(address="127.0.0.77").post().verdict == NO_POOL
    assert "127.0.0.77" not in stack.nginx.logs()


def test_even_an_error_grave_enough_to_be_logged_leaves_no_address(stack):
    stack.nginx.edit("unlogged.conf", " emerg;", " error;")
    stack.nginx.start()
    assert stack.visitor(address="127.0.0.77").post().verdict == NO_POOL
    assert "[alert]" in stack.nginx.logs()  # It says that the socket is missing.
    assert "127.0.0.77" not in stack.nginx.logs()


IN_LOCATION = "proxy_http_version 1.1;"
UNLOGGED = "include usagelog/unlogged.conf;"


@pytest.mark.parametrize("guard, status", [
    ("deny all;", 403), ("auth_basic site; auth_basic_user_file /nonexistent;", 401)])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_guard_in_the_sites_location_must_be_repeated_in_ingest_conf(stack, guard, status,
                                                                       repeated):
    stack.nginx.edit("example-site.conf", IN_LOCATION, IN_LOCATION + guard)
    if repeated:
        stack.nginx.edit("ingest.conf", UNLOGGED, UNLOGGED + guard)
    visitor = stack.start().visitor()
    assert visitor.get("/").status == status
    assert visitor.post().status == (status if repeated else 204)


def test_the_manuals_places_for_the_sites_headers_give_each_once(stack):
    origin, hsts = "https://app.example", "add_header Strict-Transport-Security max-age=9 always;"
    stack.nginx.add_to_site(hsts)
    stack.nginx.edit("refusal.conf", UNLOGGED, UNLOGGED + hsts)
    stack.nginx.edit("example-site.conf", IN_LOCATION,
                     f"{IN_LOCATION} add_header Access-Control-Allow-Origin {origin} always;{hsts}")
    visitor = stack.start(ALLOWED_ORIGINS=origin).visitor()
    written, page = visitor.post(headers={"Origin": origin}), visitor.get("/")
    refused = visitor.post(bytes(40000))
    assert (written.verdict, refused.status) == (WRITTEN, 413)
    for response in (written, page):
        assert response.header("Access-Control-Allow-Origin") == origin
    for response in (written, page, refused):
        assert response.header("Strict-Transport-Security") == "max-age=9"


SITE_SETTINGS = [
    "expires 1h;", "expires max;", 'add_header Cache-Control "public, max-age=3600";',
    "add_header X-Accel-Expires 3600;", "fastcgi_hide_header Cache-Control;",
    "fastcgi_hide_header Set-Cookie;", "fastcgi_pass_request_body off;",
    "root copies; fastcgi_store on;", "mirror /copy;"]
DOWNLOAD = "/api/event-log/me/events.log"


def add_cache_in_front(stack, directives=""):
    """Puts a cache in front of nginx, which keeps every answer that it may. Returns its port."""
    port = reserve_port()
    stack.nginx.edit("example-site.conf", "server {", f"""
        proxy_cache_path cache keys_zone=front:1m;
        server {{
            listen 127.0.0.1:{port};
            location / {{
                proxy_pass {stack.nginx.url};
                proxy_cache front;
                proxy_cache_valid any 1h;
                {directives}
            }}
        }}
        server {{""")
    return port


@pytest.mark.parametrize("site, cache", [*((setting, "") for setting in SITE_SETTINGS),
                                         ("", "proxy_ignore_headers Cache-Control;")])
def test_nothing_that_the_site_sets_lets_a_cache_give_a_log_to_a_stranger(stack, site, cache):
    stack.nginx.add_to_site(site + "location = /copy { access_log copied.log; return 204; }")
    front = add_cache_in_front(stack, cache)
    visitor = stack.start().visitor(port=front)
    written = visitor.post()
    assert written.verdict == WRITTEN and "no-store" in written.header_values("Cache-Control")
    for path in (DOWNLOAD, "/api/event-log/me"):
        answer = visitor.get(path)
        assert (answer.status, answer.header("Cache-Control")) == (200, "no-store")
    assert "view_opened" in visitor.get(DOWNLOAD).text
    assert stack.visitor(port=front).get(DOWNLOAD).status == 404
    assert not (stack.nginx.directory / "copies").exists()
    assert (stack.nginx.directory / "copied.log").read_text() == ""


def test_the_probes_are_never_cached_whatever_the_http_block_sets(stack):
    totals = stack.directory / "usagelog.prom"
    stack.nginx.edit("probes.conf", "/var/lib/usagelog/usagelog.prom", str(totals))
    stack.nginx.edit("example-site.conf", "server {", """expires 1h; open_file_cache max=9;
        add_header Cache-Control public; server {""")
    monitor = stack.start().visitor(port=stack.nginx.probe_port)
    for text in ("old", "newer"):
        totals.unlink(missing_ok=True)
        totals.write_text(text)
        assert monitor.get("/counts").text == text
    for path in ("/counts", "/api/event-log/metrics", "/api/event-log/readyz"):
        assert monitor.get(path).header("Cache-Control") == "no-store"


def test_the_sizes_of_maps_can_be_set_where_the_manual_says(stack):
    include = "include usagelog/http.conf;"
    stack.nginx.edit("example-site.conf", include,
                     f"map_hash_bucket_size 128;\nmap_hash_max_size 4096;\n{include}")
    assert stack.start().visitor().post().verdict == WRITTEN
