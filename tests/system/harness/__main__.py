"""Runs a stack for tests/browser/helpers.mjs, until standard input closes.

Takes its options as one JSON argument, and prints one line of JSON once it is serving. Each line
of input is an order, and gets a line when it is done: `kill` or `start` and then `pool` or `redis`,
or `clock` and then a time in ISO form.
"""

import contextlib
import json
import os
import signal
import sys
from pathlib import Path

from .clock import Clock
from .processes import children, is_running, wait_until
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
    for order in sys.stdin:
        verb, name = order.split()
        server = {"pool": stack.pool, "redis": stack.redis}.get(name)
        if verb == "clock":
            stack.pool.stop()
            stack.pool.start(env=Clock(stack, name).environment)
        elif verb == "kill":
            workers = children(server.pid)
            server.stop(signal.SIGKILL)
            for worker in workers:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)
            wait_until(lambda: not any(map(is_running, workers)))
        else:
            server.start()
        print("done", flush=True)
