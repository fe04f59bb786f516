"""The mixed-fault run, on the hosts that tests/release/gluster has made."""

from pathlib import Path

import test_soak
from harness.redis_server import Redis
from harness.stack import Stack

SERVER = "10.77.0.1"
# Through FUSE everything is slower, and the run has to reach both limits all the same.
test_soak.EVENTS, test_soak.QUOTA, test_soak.CAP_BYTES = 50_000, 10, 32 * 1024


class RedisForHosts(Redis):
    def start(self):
        return super().start(f"bind 127.0.0.1 {SERVER}", "protected-mode no")


class SoakOnHosts(test_soak.Soak):
    def start(self, server):
        if root := self.roots.get(server):
            server.start(env={"USAGE_DIR": root},
                         wrapper=["nsenter", f"--net=/run/netns/{root.parent.name}"])
        else:
            server.start()


with Stack() as stack:
    stack.root = Path("/mnt/timers/root")
    stack.root.mkdir(0o700)
    stack.redis = RedisForHosts(stack.directory / "shared-redis")
    stack.defer(stack.redis.stop)
    stack.configure(USAGE_DIR=stack.root, REDIS_URL=f"redis://{SERVER}:{stack.redis.port}/0")
    test_soak.run_and_check(SoakOnHosts(stack, roots=(Path("/mnt/a/root"), Path("/mnt/b/root"))))
