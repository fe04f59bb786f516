"""An answer, whether it came over HTTP or FastCGI."""

import json
from dataclasses import dataclass


@dataclass
class Cookie:
    value: str
    attributes: dict  # By lower-case name. A flag such as HttpOnly has the value "".


@dataclass
class Response:
    status: int
    headers: list
    body: bytes

    def header_values(self, name):
        return [value for key, value in self.headers if key.lower() == name.lower()]

    def header(self, name):
        """The header's one value, or None."""
        values = self.header_values(name)
        assert len(values) <= 1, f"{name} is repeated"
        return values[0] if values else None

    @property
    def outcome(self):
        return self.header("Usage-Outcome")

    @property
    def verdict(self):
        """The status and the outcome, such as (204, "written")."""
        return self.status, self.outcome

    @property
    def cookies(self):
        """The cookies that it sets, by name."""
        cookies = {}
        for header in self.header_values("Set-Cookie"):
            (name, _, value), *rest = (part.strip().partition("=") for part in header.split(";"))
            cookies[name] = Cookie(value, {key.lower(): setting for key, _, setting in rest})
        return cookies

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)
