"""A private Redis, Sentinel or cluster, on the shipped configuration."""

import os

import redis

from .processes import SOURCE, Server, program, reserve_port, wait_until

REDIS_PROGRAM = os.environ.get("USAGELOG_TEST_REDIS", "redis-server")
HASH_TAG = "{limits}"
SLOTS = 16384


class Redis(Server):
    """It has its port and URL from the outset, so a pool can start before it does."""

    def __init__(self, directory):
        directory.mkdir()
        super().__init__(directory / "output")
        self.directory = directory
        self.port = reserve_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self, *directives):
        """Each directive is a line of redis.conf."""
        return self._start([f"include {SOURCE / 'conf/redis.conf'}", *directives])

    def start_sentinel(self, *directives):
        return self._start(["bind 127.0.0.1", *directives], "--sentinel")

    def _start(self, directives, *arguments):
        config = self.directory / "redis.conf"
        config.write_text("\n".join([*directives, f"port {self.port}", f"dir {self.directory}\n"]))
        self.launch([program(REDIS_PROGRAM), config, *arguments])
        self.wait_for(self._answers, "Redis answers")
        return self

    def _answers(self):
        try:
            return self.command("PING")
        except (redis.AuthenticationError, redis.ResponseError):
            return True
        except redis.ConnectionError:
            return False

    def client(self, **options):
        return redis.Redis("127.0.0.1", self.port, socket_timeout=10, **options)

    def command(self, *words, **options):
        with self.client(**options) as client:
            return client.execute_command(*words)


class TlsRedis(Redis):
    """Its URL has a port that speaks TLS. The test's own commands go to the plain one."""

    def __init__(self, directory, certificate, key):
        super().__init__(directory)
        self.tls_port = reserve_port()
        self.url = f"rediss://127.0.0.1:{self.tls_port}/0"
        self._tls = [f"tls-port {self.tls_port}", f"tls-cert-file {certificate}",
                     f"tls-key-file {key}", f"tls-ca-cert-file {certificate}",
                     "tls-auth-clients no"]

    def _start(self, directives, *arguments):
        return super()._start([*self._tls, *directives], *arguments)


class Cluster:
    """Starts the given servers as a cluster, which can take the place of a stack's Redis.

    `owner` is the master that has the slot of the pool's keys, and the test's commands go to it. It
    is the last master, while the URL names the first. `replica`, if given, replicates the owner.
    """

    def __init__(self, masters, *directives, replica=None):
        self.masters, self.owner, self.url = masters, masters[-1], masters[0].url
        self.nodes = [*masters, *filter(None, [replica])]
        buses = [reserve_port() for _ in self.nodes]
        for epoch, (node, bus) in enumerate(zip(self.nodes, buses), 1):
            node.start("cluster-enabled yes", f"cluster-port {bus}", "repl-diskless-sync-delay 0",
                       *directives)
            node.command("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        self.slot = self.command("CLUSTER", "KEYSLOT", HASH_TAG)
        self._share_slots()
        for index, (node, bus) in enumerate(zip(self.nodes, buses)):
            for other in self.nodes[:index]:
                other.command("CLUSTER", "MEET", "127.0.0.1", getattr(node, "tls_port", node.port),
                              bus)
        wait_until(lambda: all(self._has_joined(node) for node in self.nodes), "the cluster")
        if replica:
            replica.command("CLUSTER", "REPLICATE", self.name(self.owner))
            wait_until(lambda: replica.client().info()["master_link_status"] == "up" and all(
                b"slave" in node.command("CLUSTER", "NODES") for node in masters), "the replica")

    def __getattr__(self, name):
        return getattr(self.owner, name)

    def _share_slots(self):
        count = len(self.masters)
        for index, node in enumerate(self.masters):
            node.command("CLUSTER", "ADDSLOTS", *(
                slot for slot in range(SLOTS)
                if (slot - self.slot) % SLOTS * count // SLOTS == count - 1 - index))

    def _has_joined(self, node):
        nodes = node.command("CLUSTER", "NODES")
        return (b"cluster_state:ok" in node.command("CLUSTER", "INFO") and b"handshake" not in nodes
                and len(nodes.splitlines()) == len(self.nodes))

    @staticmethod
    def name(node):
        return node.command("CLUSTER", "MYID")

    def begin_migration(self, target):
        target.command("CLUSTER", "SETSLOT", self.slot, "IMPORTING", self.name(self.owner))
        self.command("CLUSTER", "SETSLOT", self.slot, "MIGRATING", self.name(target))

    def move_keys(self, target, most=1000):
        if keys := self.command("CLUSTER", "GETKEYSINSLOT", self.slot, most):
            self.command("MIGRATE", "127.0.0.1", target.port, "", 0, 5000, "KEYS", *keys)
        return len(keys)

    def end_migration(self, target):
        while self.move_keys(target):
            pass
        for node in dict.fromkeys([target, self.owner, *self.masters]):
            node.command("CLUSTER", "SETSLOT", self.slot, "NODE", self.name(target))
        self.owner = target
