"""Runs a stack for tests/browser/helpers.mjs, until standard input closes.

Takes its options as one JSON argument, and prints one line of JSON once it is serving.
"""

import json
import signal
import sys
from pathlib import Path

from .stack import Stack

options = json.loads(sys.argv[1])
signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
with Stack() as stack:
    if options["local"]:
        stack.use_local_mode()
    stack.start(**options["settings"])
    stack.start_flask([Path(directory) for directory in options["pages"]])
    print(json.dumps({"url": stack.nginx.url, "root": str(stack.root),
                      "envFile": str(stack.env_file), "env": stack.environment()}), flush=True)
    sys.stdin.read()
