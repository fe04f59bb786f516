"""A lean Flask route to compare with: it checks a batch and appends it, and has no limits."""

import json
import os
import secrets
import time

import flask

with open(os.environ["USAGE_SCHEMA"], encoding="utf-8") as schema:
    EVENTS = {name: {field: set(rule["values"]) for field, rule in event["fields"].items()}
              for name, event in json.load(schema)["events"].items() if event["origin"] == "client"}
ROOT = os.environ["USAGE_DIR"]
RUN_ID = secrets.token_hex(4)

application = flask.Flask(__name__)
application.secret_key = os.environ["SECRET_KEY"]


def line(item, stamp):
    fields, details = EVENTS[item["event"]], item["details"]
    if details.keys() != fields.keys() or any(details[name] not in fields[name] for name in fields):
        flask.abort(422)
    pairs = "".join(f" {name}={details[name]}" for name in fields)
    return f"ts={stamp} event={item['event']} schema_version=1 run_id={RUN_ID}{pairs}\n"


@application.post("/flask")
def record():
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    lines = "".join(line(item, stamp) for item in flask.request.get_json()["events"])
    path = f"{ROOT}/{flask.session['event_log_id']}.log"
    log = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    os.write(log, lines.encode())
    os.close(log)
    return "", 204
