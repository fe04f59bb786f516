"""Everything that one test runs, in one scratch directory that goes when the test ends."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import processes
from .batches import VIEW_OPENED
from .fastcgi import FastCGI
from .nginx import Nginx
from .pool import Pool
from .processes import PATIENCE_SECONDS, PREFIX, SEARCH_PATH, USAGELOG, USAGELOGD, reserve_port
from .redis_server import Redis
from .visitor import Visitor

KEY = "a key for the system tests, long enough to get no warning"
# The defaults of these settings point at a real installation. So the harness sets them in the
# environment, which wins over any env file, and no mistake in a test can touch that installation.
PINNED = ("REDIS_URL", "USAGE_LISTEN", "USAGE_DIR")
INHERITED = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LD_LIBRARY_PATH")
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")


def _quote(value):
    return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"


class Stack:
    """Hosted mode, with an empty root. Nothing runs until it is started."""

    def __init__(self):
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(processes.release_ports, processes.reserved_ports())
        # Not pytest's tmp_path: a socket's path must fit in 107 bytes.
        self.directory = Path(tempfile.mkdtemp(prefix="usagelog-"))
        self._cleanup.callback(shutil.rmtree, self.directory, ignore_errors=True)
        self.root = self.directory / "root"
        self.home = self.directory / "home"
        self.root.mkdir(0o700)
        self.home.mkdir()
        self.env_file = self.directory / "usagelog.env"
        self.flask_port = reserve_port()
        self.redis = self.add_redis("redis")
        self.pool = self.add_pool("pool")
        self.settings = {}
        self.configure(SERVER_MODE="true", SECRET_KEY=KEY, USAGE_WORKERS=2, USAGE_DIR=self.root,
                       REDIS_URL=self.redis.url, USAGE_LISTEN=self.pool.socket)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def defer(self, function, *arguments):
        """Calls the function when the test ends, before anything started earlier is stopped."""
        self._cleanup.callback(function, *arguments)

    # Settings

    def configure(self, **settings):
        """Changes settings, None removing one, and rewrites the env file."""
        merged = {**self.settings, **settings}
        self.settings = {name: str(value) for name, value in merged.items() if value is not None}
        self.env_file.write_text("".join(f"{name}={_quote(value)}\n"
                                         for name, value in self.settings.items()
                                         if name not in PINNED))

    def use_local_mode(self):
        """A local install, with its default root under the private home."""
        self.root = self.home / ".ttnn-visualizer/usage"
        self.configure(SERVER_MODE=None, SECRET_KEY=None, USAGE_DIR=None)

    def lift_limits(self):
        self.configure(USAGE_MAX_BATCHES_PER_MINUTE=1000000, USAGE_MAX_NEW_LOGS_PER_MINUTE=100000)

    def own_schema(self):
        """Points USAGE_SCHEMA at a copy of the installed schema, and returns the copy's path."""
        path = self.directory / "events.json"
        shutil.copyfile(next(PREFIX.rglob("events.json")), path)
        self.configure(USAGE_SCHEMA=path)
        return path

    def environment(self, extra=None):
        """The environment for a program under test. In `extra`, None removes a variable."""
        variables = {"PATH": SEARCH_PATH, "HOME": self.home, "XDG_RUNTIME_DIR": self.directory,
                     **{name: os.environ.get(name) for name in INHERITED},
                     **{name: self.settings.get(name) for name in PINNED}, **(extra or {})}
        return {name: str(value) for name, value in variables.items() if value is not None}

    # Servers

    def start(self, **settings):
        """Starts Redis (when hosted), the pool, and nginx without its limit on requests."""
        self.start_pool(**settings)
        self.nginx.lift_edge_limits()
        if "SERVER_MODE" not in self.settings:
            self.nginx.edit("fastcgi.conf", "fastcgi_param USAGE_EXPECT_HOSTED 1;", "")
        if self.base_path != "/":
            self.nginx.edit("routes.conf", "= /api/", f"= {self.base_path}api/")
        self.nginx.start()
        return self

    def start_pool(self, **settings):
        """As start(), without nginx: use request() and fastcgi()."""
        self.configure(**settings)
        if "SERVER_MODE" in self.settings and self.redis.process is None:
            self.redis.start()
        self.pool.start()
        return self

    def start_flask(self, pages=(), **config):
        from .flask_site import FlaskSite  # Slow to import, and few tests need it.
        self.defer(FlaskSite(self.flask_port, self.settings.get("SECRET_KEY", KEY), pages,
                             **config).stop)

    @functools.cached_property
    def nginx(self):
        return self.add_nginx("nginx", self.pool)

    def add_redis(self, name):
        return self._own(Redis(self.directory / name))

    def add_nginx(self, name, pool):
        return self._own(Nginx(self.directory / name, pool.socket, self.flask_port))

    def add_pool(self, name):
        pool = Pool(self, name)
        self.defer(self._check_pool, pool)
        return self._own(pool)

    def _own(self, server):
        self.defer(server.stop)
        return server

    @staticmethod
    def _check_pool(pool):
        print(pool.output(), end="", file=sys.stderr)  # pytest shows it if the test fails.
        assert not SANITIZER_REPORT.search(pool.output())

    # Commands

    def run(self, *command, check=True, env=None, **options):
        """Runs a program to its end and returns the CompletedProcess, with its output as text."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True,
                   "timeout": 2 * PATIENCE_SECONDS, "cwd": self.directory, **options}
        result = subprocess.run([str(part) for part in command], env=self.environment(env),
                                **options)
        assert not SANITIZER_REPORT.search(str(result.stderr)), result.stderr
        assert not check or result.returncode == 0, result.stderr
        return result

    def usagelog(self, *arguments, wrapper=(), **options):
        return self.run(*wrapper, USAGELOG, "--env-file", self.env_file, *arguments, **options)

    def usagelogd(self, *arguments, wrapper=(), **options):
        return self.run(*wrapper, USAGELOGD, "--env-file", self.env_file, *arguments, **options)

    # Clients

    def visitor(self, log_id=None, nginx=None, port=None, **options):
        """An HTTP client. Given an ID, it arrives with a Flask session that holds it."""
        visitor = Visitor(port or (nginx or self.nginx).port, **options)
        if log_id:
            name, _, value = self.session_cookie(log_id).partition("=")
            visitor.cookies[name] = value
        self.defer(visitor.close)
        return visitor

    def session_cookie(self, log_id):
        """The Cookie header of a visitor whom Flask has given this ID."""
        from .flask_site import sign_session
        value = sign_session(self.settings.get("SECRET_KEY", KEY), {"event_log_id": log_id})
        return f"{self.settings.get('SESSION_COOKIE_NAME', 'session')}={value}"

    def fastcgi(self, pool=None):
        return self._cleanup.enter_context(FastCGI((pool or self.pool).socket))

    def request(self, body=VIEW_OPENED, log_id=None, **parameters):
        """One request straight to the pool, on a connection of its own."""
        cookie = {"HTTP_COOKIE": self.session_cookie(log_id)} if log_id else {}
        with FastCGI(self.pool.socket) as connection:
            return connection.request(body, **{**cookie, **parameters})

    @property
    def base_path(self):
        return self.settings.get("BASE_PATH", "/").rstrip("/") + "/"

    def probe(self, name):
        with FastCGI(self.pool.socket) as connection:
            return connection.get(f"{self.base_path}api/event-log/{name}")

    def metrics(self):
        """The pool's samples, by name and labels as they are written."""
        samples = (line.rpartition(" ") for line in self.probe("metrics").text.splitlines()
                   if line and not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}

    # The root

    def log_ids(self):
        return sorted(path.parent.name for path in self.root.glob("*/events.log")
                      if re.fullmatch("[0-9a-f]{32}", path.parent.name))

    def log_path(self, log_id=None):
        """A visitor's log or, without an ID, the local one."""
        return self.root / (log_id or "") / "events.log"

    def lines(self, log_id=None):
        return self.log_path(log_id).read_text().splitlines()

    def write_log(self, log_id, content=""):
        """Puts a log on disk as the pool would have left it."""
        path = self.log_path(log_id)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o600)
        return path
