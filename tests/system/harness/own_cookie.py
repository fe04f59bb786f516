"""Makes usagelogd's cookies without using its code. Visitors already hold such cookies, so the
format must not change."""

import base64
from hashlib import blake2b


def _sign(key, purpose, *parts):
    derived = blake2b(key.encode(), key=purpose, digest_size=32).digest()
    content = ".".join(map(str, parts))
    signature = blake2b(content.encode(), key=derived, digest_size=24).digest()
    return f"{content}.{base64.urlsafe_b64encode(signature).decode()}"


def sign_days_cookie(key, days):
    return _sign(key, b"usagelog days cookie 1", 1, *days)


def sign_own_cookie(key, log_id, now, permanent=False, days=()):
    """`days` are the visitor's first day, last active day and last engaged day, each as a number of
    days since 1970."""
    return _sign(key, b"usagelog cookie 1", 1, log_id, now, "p" if permanent else "s", *days)
