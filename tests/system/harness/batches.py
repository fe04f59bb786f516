"""Request bodies and log lines."""

import json
import secrets

EVENTS_PATH = "/api/event-log/events"


def event(name, /, **details):
    return {"event": name, "details": details}


def batch(*events):
    return json.dumps({"events": events}).encode()


VIEW_OPENED = batch(event("view_opened", view="operations"))


def new_id():
    return secrets.token_hex(16)


def parse_line(line):
    """The fields of one log line, in order."""
    return dict(field.split("=", 1) for field in line.split(" "))
