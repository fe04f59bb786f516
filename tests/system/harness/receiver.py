"""An OTLP/HTTP endpoint on loopback, and the collection.json that points at it."""

import json
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .processes import wait_until

TOKEN = "token-that-must-stay-secret"


@dataclass
class Push:
    path: str
    headers: Message
    body: str

    def total(self, name):
        """The sum of a metric's points. The name is without the service's prefix."""
        metrics = json.loads(self.body)["resourceMetrics"][0]["scopeMetrics"][0]["metrics"]
        return sum(int(point["asInt"]) for metric in metrics
                   if metric["name"] == f"ttnn_visualizer_{name}"
                   for point in (metric.get("sum") or metric["gauge"])["dataPoints"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, headers, answer = receiver.answer
        receiver.pushes.append(Push(self.path, self.headers, body))
        receiver.answering.wait()
        self.send_response(status)
        for name, value in {"Content-Length": len(answer), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_CONNECT = do_POST

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """Keeps every request in `pushes`. It holds back its answers while the event `answering` is not
    set."""

    def __init__(self, stack, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1/metrics"
        self.pushes = []
        self.answering = threading.Event()
        self.answering.set()
        self.answer_with(200)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        stack.defer(self._stop)

    def answer_with(self, status, body=b"{}", **headers):
        self.answer = status, headers, body

    def wait_for(self, count):
        """Waits for push number `count`, counting from 1, and returns it."""
        wait_until(lambda: len(self.pushes) >= count, f"push {count}")
        return self.pushes[count - 1]

    def handle_error(self, *_):
        """Prints nothing, since some tests make the client hang up on purpose."""

    def _stop(self):
        self.answering.set()
        self.shutdown()
        self.server_close()


def write_collection(stack, content):
    """Replaces collection.json atomically with bytes, or with the JSON of anything else."""
    stack.root.mkdir(0o700, parents=True, exist_ok=True)
    draft = stack.directory / "collection.draft"
    draft.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    draft.chmod(0o644)
    draft.replace(stack.root / "collection.json")
    return stack.root / "collection.json"


def opt_in(stack, url, **keys):
    return write_collection(stack, {"enabled": True, "remote_write_endpoint": url,
                                    "remote_write_auth_token": TOKEN, **keys})
