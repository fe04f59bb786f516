"""docs/cut-over.md, beside real Flask. tests/release/systemd runs the guide's own commands."""

import itertools
import json
import signal
import threading

import pytest
from werkzeug.serving import make_server

from harness import KEY, Load, batch, event, parse_line, wait_until
from harness.flask_route import RUN_ID, create_app
from harness.processes import children
from harness.verdicts import NO_ANSWER, WRITTEN

ROUTES = "include usagelog/routes.conf;"
NO_ROUTES = "# Flask has the routes."


@pytest.fixture
def site(stack):
    """nginx and Flask, with no pool yet."""
    flask = make_server("127.0.0.1", stack.flask_port, create_app(KEY, stack.root), threaded=True)
    threading.Thread(target=flask.serve_forever, args=(0.05,), daemon=True).start()
    stack.defer(flask.server_close)
    stack.defer(flask.shutdown)
    stack.lift_limits()
    stack.nginx.lift_edge_limits()
    stack.nginx.edit("example-site.conf", ROUTES, NO_ROUTES)
    stack.nginx.start()
    return stack


def edit_nginx(site, old, new):
    workers = set(wait_until(lambda: children(site.nginx.pid), "nginx has workers"))
    site.nginx.edit("example-site.conf", old, new)
    site.nginx.send(signal.SIGHUP)
    wait_until(lambda: workers.isdisjoint(children(site.nginx.pid)), "the old workers go")


def go_in(site, **settings):
    site.start_pool(**settings)
    assert site.usagelogd("--check").stderr == ""
    edit_nginx(site, NO_ROUTES, ROUTES)


def go_back(site):
    edit_nginx(site, ROUTES, NO_ROUTES)
    assert site.pool.stop() == 0


def post(visitor):
    visitor.close()  # A reload of nginx closes idle connections.
    assert visitor.post().verdict == WRITTEN


def writers(site, log_id):
    """Who wrote the log, in order."""
    names = ("flask" if parse_line(line)["run_id"] == RUN_ID else "pool"
             for line in site.lines(log_id))
    return [name for name, _ in itertools.groupby(names)]


def all_writers(site):
    return sorted(writers(site, log_id) for log_id in site.log_ids())


def test_no_line_is_lost_going_in_and_back_under_load(site):
    with Load(site, visitors=4) as load:
        load.wait_for()
        go_in(site, USAGE_COOKIE="flask")
        load.wait_for()
        go_back(site)
        load.wait_for()
    load.verify()
    assert set(load.verdicts()) <= {WRITTEN, NO_ANSWER}
    assert all_writers(site) == [["flask", "pool", "flask"]] * 4


@pytest.mark.parametrize("cookie, newcomers_logs", [
    ("flask", [["pool", "flask"]]),
    ("own", [["pool"], ["flask"]]),
])
def test_visitors_keep_their_logs_and_uploads(site, cookie, newcomers_logs):
    regular, newcomer = site.visitor(), site.visitor()
    post(regular)
    regular.post(path="/upload")
    go_in(site, USAGE_COOKIE=cookie)
    post(regular)
    post(newcomer)
    go_back(site)
    post(regular)
    post(newcomer)
    assert all_writers(site) == sorted([["flask", "pool", "flask"], *newcomers_logs])
    assert json.loads(regular.post(path="/upload").text) == {"uploads": 2}


def test_a_visitor_keeps_one_log_when_the_cookie_becomes_ours(site):
    go_in(site, USAGE_COOKIE="flask")
    visitor = site.visitor()
    post(visitor)
    site.configure(USAGE_COOKIE=None)
    assert site.pool.reload()
    post(visitor)
    assert "usage_log" in visitor.cookies
    assert [len(site.lines(log_id)) for log_id in site.log_ids()] == [2]


@pytest.mark.parametrize("fallbacks, logs", [(None, 2), (json.dumps([f" {KEY} "]), 1)])
def test_tidying_a_key_rotates_it(stack, fallbacks, logs):
    visitor = stack.start(SECRET_KEY=f" {KEY} ").visitor()
    post(visitor)
    stack.configure(SECRET_KEY=KEY, SECRET_KEY_FALLBACKS=fallbacks)
    assert stack.pool.reload()
    post(visitor)
    assert len(stack.log_ids()) == logs


def test_the_guides_edit_admits_a_frontend_from_before_0_107(stack):
    path = stack.own_schema()
    old_frontend = batch(event("report_loaded", kind="npe", source="local_tt_metal"))
    assert stack.start_pool().request(old_frontend).status == 422
    schema = json.loads(path.read_text())
    del schema["events"]["report_loaded"]["fields"]["source"]["local_only"]
    path.write_text(json.dumps(schema))
    assert stack.pool.reload()
    assert stack.request(old_frontend).verdict == WRITTEN
