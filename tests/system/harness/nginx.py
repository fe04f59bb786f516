"""A private nginx that runs the shipped example site, with only its addresses changed."""

import os
import shutil

from .processes import SOURCE, Server, program, reserve_port

MAIN_CONFIG = """
daemon off;
{user}
pid nginx.pid;
error_log error.log {log_level};
events {{ worker_connections 1000; }}
http {{
    access_log access.log;
    client_body_temp_path body;
    fastcgi_temp_path temporary;
    proxy_temp_path temporary;
    scgi_temp_path temporary;
    uwsgi_temp_path temporary;
    include usagelog/example-site.conf;
}}
"""


class Nginx(Server):
    """Call edit() before start() to change a shipped file as an operator would."""

    def __init__(self, directory, pool_socket, flask_port):
        shutil.copytree(SOURCE / "nginx", directory / "usagelog", copy_function=shutil.copyfile)
        super().__init__(directory / "output")
        self.directory = directory
        self.port = reserve_port()
        self.probe_port = reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.edit("http.conf", "/run/usagelog/usagelogd.sock", str(pool_socket))
        self.edit("probes.conf", "127.0.0.1:9478", f"127.0.0.1:{self.probe_port}")
        self.edit("example-site.conf", "listen 80;", f"listen 127.0.0.1:{self.port};")
        self.edit("example-site.conf", "127.0.0.1:8000", f"127.0.0.1:{flask_port}")
        self.edit("example-site.conf", "/var/log/nginx/", "")

    def edit(self, name, old, new):
        path = self.directory / "usagelog" / name
        text = path.read_text()
        assert old in text, f"nginx/{name} no longer holds {old!r}"
        path.write_text(text.replace(old, new))

    def add_to_site(self, directives):
        routes = "include usagelog/routes.conf;"
        self.edit("example-site.conf", routes, f"{directives}\n{routes}")

    def lift_edge_limits(self):
        """Lifts nginx's own limit on the rate of requests. A test's clients share one address, so
        they would reach it before any of the pool's limits."""
        self.edit("ingest.conf", "burst=200", "burst=10000000")

    def start(self, log_level="warn"):
        user = "user root;" if os.geteuid() == 0 else ""
        config = self.directory / "nginx.conf"
        config.write_text(MAIN_CONFIG.format(user=user, log_level=log_level))
        self.launch([program("nginx"), "-p", self.directory, "-c", config])
        # nginx writes this file once its sockets listen.
        self.wait_for((self.directory / "nginx.pid").exists, "nginx listens")
        return self

    def logs(self):
        """The text of every log that nginx writes."""
        files = sorted(self.directory.glob("*.log"))
        return self.output() + "".join(path.read_text(errors="replace") for path in files)
