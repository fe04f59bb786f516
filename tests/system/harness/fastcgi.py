"""A FastCGI client, for what nginx would not send and for tests that need no nginx."""

import socket
import struct

from .batches import EVENTS_PATH, VIEW_OPENED
from .processes import PATIENCE_SECONDS
from .response import Response

BEGIN_REQUEST, END_REQUEST, PARAMS, STDIN, STDOUT, STDERR = 1, 3, 4, 5, 6, 7
RESPONDER = 1
HEADER = struct.Struct(">BBHHBx")
MAX_RECORD_BYTES = 65535


def _record(kind, content):
    return HEADER.pack(1, kind, 1, len(content), 0) + content


def _stream(kind, content):
    starts = range(0, len(content), MAX_RECORD_BYTES)
    records = [_record(kind, content[start:start + MAX_RECORD_BYTES]) for start in starts]
    return b"".join(records) + _record(kind, b"")


def _pair(name, value):
    parts = [part if isinstance(part, bytes) else str(part).encode() for part in (name, value)]
    lengths = [bytes([len(part)]) if len(part) < 128 else struct.pack(">I", len(part) | 1 << 31)
               for part in parts]
    return b"".join(lengths + parts)


def encode_request(body=VIEW_OPENED, keep=True, **parameters):
    """A POST of the body. A parameter whose value is None is left out, and a list repeats it."""
    parameters = {"REQUEST_METHOD": "POST", "DOCUMENT_URI": EVENTS_PATH,
                  "CONTENT_TYPE": "application/json", "CONTENT_LENGTH": len(body),
                  "REMOTE_ADDR": "192.0.2.1", **parameters}
    pairs = [_pair(name, value) for name, values in parameters.items()
             for value in (values if isinstance(values, list) else [values]) if value is not None]
    return (_record(BEGIN_REQUEST, struct.pack(">HB5x", RESPONDER, keep))
            + _stream(PARAMS, b"".join(pairs)) + _stream(STDIN, body))


def _parse_response(output):
    head, _, body = output.partition(b"\r\n\r\n")
    fields = (line.partition(":") for line in head.decode("latin-1").split("\r\n"))
    response = Response(200, [(name, value.strip()) for name, _, value in fields], body)
    response.status = int((response.header("Status") or "200").split()[0])
    return response


class FastCGI:
    """One connection to a socket path or a (host, port)."""

    def __init__(self, address, source=None):
        is_tcp = isinstance(address, tuple)
        family = socket.AF_UNIX
        if is_tcp:
            family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.socket = socket.socket(family)
        self.socket.settimeout(PATIENCE_SECONDS)
        try:
            if source:
                self.socket.bind((source, 0))
            self.socket.connect(address if is_tcp else str(address))
        except OSError:
            self.close()
            raise

    def request(self, body=VIEW_OPENED, **parameters):
        self.socket.sendall(encode_request(body, **parameters))
        return self.read_response()

    def get(self, path):
        return self.request(b"", REQUEST_METHOD="GET", DOCUMENT_URI=path, CONTENT_TYPE="",
                            CONTENT_LENGTH="")

    def read_record(self):
        """The next record's type and content."""
        _, kind, _, length, padding = HEADER.unpack(self._read(HEADER.size))
        return kind, self._read(length + padding)[:length]

    def read_response(self):
        output = b""
        while True:
            kind, content = self.read_record()
            assert not (kind == STDERR and content), "nginx would log this beside the address"
            if kind == STDOUT:
                output += content
            if kind == END_REQUEST:
                return _parse_response(output)

    def _read(self, length):
        data = b""
        while len(data) < length:
            piece = self.socket.recv(length - len(data))
            if not piece:
                raise ConnectionError("the pool closed the connection")
            data += piece
        return data

    def close(self):
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
