"""The verdicts that a valid batch can get. A verdict is an HTTP status and a Usage-Outcome."""

WRITTEN = (204, "written")
DISABLED = (204, "disabled")
OPTED_OUT = (204, "opted_out")
IGNORED = (204, "ignored")
CREATION_LIMITED = (429, "creation_limited")
RATE_LIMITED = (429, "rate_limited")
UNAVAILABLE = (503, "unavailable")
QUOTA_FULL = (507, "quota_full")
LOG_FULL = (507, "log_full")

# NO_POOL is nginx's own answer. NO_ANSWER stands for a connection that broke.
NO_POOL = (502, "unavailable")
NO_ANSWER = (None, None)
