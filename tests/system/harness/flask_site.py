"""A real Flask application, standing where the visualizer would."""

import logging
import threading

import flask
from itsdangerous import TimestampSigner
from werkzeug.serving import make_server

BLANK_PAGE = '<!doctype html><title>Site</title><link rel="icon" href="data:,">'


def _application(key):
    application = flask.Flask(__name__, static_folder=None)
    application.secret_key = key
    return application


def _serializer(key, now=None):
    application = _application(key)
    serializer = application.session_interface.get_signing_serializer(application)
    if now is not None:
        serializer.signer = type("Signer", (TimestampSigner,), {"get_timestamp": lambda _: now})
    return serializer


def sign_session(key, session, now=None):
    """The cookie value that Flask gives this session, at the Unix time `now`."""
    return _serializer(key, now).dumps(session)


def sign_payload(key, payload, now=None):
    """As sign_session, for a payload that is already encoded and need not be well-formed."""
    return _serializer(key, now).make_signer().sign(payload).decode()


def read_session(key, cookie):
    """The session as Flask reads it, and its Unix time."""
    session, stamp = _serializer(key).loads(cookie, max_age=31 * 86400, return_timestamp=True)
    return session, int(stamp.timestamp())


class FlaskSite:
    """GET /session shows the session, and POST adds keys to it. Other paths are files from the
    `pages` directories, the first match winning."""

    def __init__(self, port, key, pages=(), **config):
        self._pages = pages
        application = _application(key)
        application.config.update(config)
        application.add_url_rule("/session", "session", self._session, methods=["GET", "POST"])
        application.add_url_rule("/", "index", self._page)
        application.add_url_rule("/<path:path>", "page", self._page)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", port, application, threaded=True)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @staticmethod
    def _session():
        if flask.request.method == "POST":
            flask.session.update(flask.request.get_json())
        return dict(flask.session)

    def _page(self, path="index.html"):
        for directory in self._pages:
            if (directory / path).is_file():
                return flask.send_from_directory(directory, path)
        return BLANK_PAGE if path == "index.html" else ("Flask has no such page", 404)

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
