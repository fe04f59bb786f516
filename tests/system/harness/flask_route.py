"""A Flask application that records events itself, as the visualizer does before a cut-over."""

import os
import secrets
import time
from pathlib import Path

import flask

# By this run_id a test can tell Flask's lines from the pool's.
RUN_ID = "f1a5c000"


def _lines(events):
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    for event in events:
        fields = "".join(f" {name}={value}" for name, value in event["details"].items())
        yield f"ts={stamp} event={event['event']} schema_version=1 run_id={RUN_ID}{fields}\n"


def create_app(key=None, root="/data/usage"):
    """Without a key it takes SECRET_KEY, which `flask run` reads from .env."""
    application = flask.Flask(__name__)
    application.secret_key = key or os.environ["SECRET_KEY"]

    @application.post("/api/event-log/events")
    def record():
        directory = Path(root, flask.session.setdefault("event_log_id", secrets.token_hex(16)))
        directory.mkdir(0o700, exist_ok=True)
        log = os.open(directory / "events.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(log, "".join(_lines(flask.request.get_json()["events"])).encode())
        os.close(log)
        return "", 204, {"Usage-Outcome": "written"}  # The header is for the harness's Load.

    @application.post("/upload")
    def upload():
        flask.session.permanent = True
        flask.session["uploads"] = [*flask.session.get("uploads", []), "a report " * 10]
        return {"uploads": len(flask.session["uploads"])}

    return application
