"""usagelogd's own cookie, made independently. Visitors hold these, so the format cannot change."""

import base64
from hashlib import blake2b


def sign_own_cookie(key, log_id, now, permanent=False, days=()):
    """`days` are the first, the last active and the last engaged, counted from 1970."""
    derived = blake2b(key.encode(), key=b"usagelog cookie 1", digest_size=32).digest()
    content = ".".join(map(str, [1, log_id, now, "p" if permanent else "s", *days]))
    signature = blake2b(content.encode(), key=derived, digest_size=24).digest()
    return f"{content}.{base64.urlsafe_b64encode(signature).decode()}"
