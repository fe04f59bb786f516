"""An HTTP client with one kept connection and a cookie jar."""

import http.client

from .batches import EVENTS_PATH, VIEW_OPENED
from .processes import PATIENCE_SECONDS
from .response import Response


class Visitor:
    def __init__(self, port, address="127.0.0.1", tls=None):
        """address is the client's own, anywhere in 127.0.0.0/8; tls is an ssl.SSLContext."""
        options = {"timeout": PATIENCE_SECONDS, "source_address": (address, 0)}
        if tls:
            self._connection = http.client.HTTPSConnection("127.0.0.1", port, context=tls,
                                                           **options)
        else:
            self._connection = http.client.HTTPConnection("127.0.0.1", port, **options)
        self.cookies = {}

    def post(self, body=VIEW_OPENED, path=EVENTS_PATH, headers=None):
        return self.request("POST", path, body,
                            {"Content-Type": "application/json", **(headers or {})})

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def request(self, method, path=EVENTS_PATH, body=None, headers=None):
        """A header whose value is None is left out, and a list repeats it."""
        jar = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        length = None if body is None else len(body)
        try:
            self._send(method, path, body,
                       {"Cookie": jar or None, "Content-Length": length, **(headers or {})})
            answer = self._connection.getresponse()
            response = Response(answer.status, answer.getheaders(), answer.read())
        except (OSError, http.client.HTTPException):
            self.close()
            raise
        self.cookies.update({name: cookie.value for name, cookie in response.cookies.items()})
        return response

    def _send(self, method, path, body, headers):
        self._connection.putrequest(method, path)
        for name, values in headers.items():
            for value in values if isinstance(values, list) else [values]:
                if value is not None:
                    self._connection.putheader(name, value)
        self._connection.endheaders(body)

    def close(self):
        self._connection.close()
