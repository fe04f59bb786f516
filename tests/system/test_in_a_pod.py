"""What the pool needs where addresses come and go, and nobody can send it a signal."""

import os

import pytest

from harness.batches import batch, event
from harness.fastcgi import FastCGI
from harness.pool import RELOAD_FAILED, RELOADED
from harness.processes import reserve_port, wait_until
from harness.stack import KEY
from harness.verdicts import WRITTEN

TIMELINE = batch(event("view_opened", view="timeline"))


def start_on_a_port(stack, peers):
    address = ("127.0.0.1", reserve_port())
    stack.configure(USAGE_LISTEN="%s:%d" % address, FCGI_WEB_SERVER_ADDRS=peers)
    stack.redis.start()
    stack.pool.start(env={"USAGE_LISTEN": stack.settings["USAGE_LISTEN"]})
    return address


def can_post(address, source):
    try:
        with FastCGI(address, source=source) as connection:
            return connection.request().verdict == WRITTEN
    except ConnectionError:
        return False


def test_a_range_admits_its_addresses_and_no_others(stack):
    address = start_on_a_port(stack, "fd00::/8, 127.0.4.0/22 ,127.9.9.9,::ffff:127.8.0.0/112")
    inside = ["127.0.4.0", "127.0.7.255", "127.9.9.9", "127.8.255.1"]
    outside = ["127.0.3.255", "127.0.8.0", "127.9.9.8", "127.7.255.1", "127.0.0.1"]
    assert [source for source in inside + outside if can_post(address, source)] == inside
    assert len(stack.log_ids()) == len(inside)


@pytest.mark.parametrize("peers", ["10.0.0.0/33", "::/129", "10.0.0.0/", "/8", "10.0.0.0/8/8",
                                   "10.0.0.0/-1", "nginx"])
def test_a_bad_range_is_refused(stack, peers):
    result = stack.usagelogd("--check", check=False, env={"FCGI_WEB_SERVER_ADDRS": peers})
    assert result.returncode == os.EX_CONFIG and "FCGI_WEB_SERVER_ADDRS" in result.stderr


def test_ping_works_from_an_address_that_may_not_post(stack):
    address = start_on_a_port(stack, "10.42.0.0/16")
    assert stack.usagelog("ping").stdout == "ok\n"
    with FastCGI(address) as connection:
        assert connection.get("/api/event-log/healthz").text == "ok\n"
        with pytest.raises(ConnectionError):
            connection.request()
    assert stack.log_ids() == []


class Mount:
    """A directory that is updated as the kubelet updates a volume: the symlink ..data is pointed at
    a new copy of the files."""

    def __init__(self, path, files):
        self.path, self.files, self.version = path, {}, 0
        self.update(files)
        for name in files:
            (path / name).symlink_to(f"..data/{name}")

    def update(self, files):
        self.files.update(files)
        self.version += 1
        version = self.path / f"..{self.version}"
        version.mkdir(parents=True)
        for name, text in self.files.items():
            (version / name).write_text(text)
        (self.path / "..next").symlink_to(version.name)
        (self.path / "..next").replace(self.path / "..data")


def test_with_watch_each_edited_file_takes_effect(stack):
    schema = stack.own_schema().read_text()
    mount = Mount(stack.directory / "mount", {"events.json": schema, "key": KEY})
    stack.configure(USAGE_SCHEMA=mount.path / "events.json", SECRET_KEY=None,
                    SECRET_KEY_FILE=mount.path / "key")
    stack.redis.start()
    stack.pool.start("--watch")
    assert stack.request(TIMELINE).status == 422

    mount.update({"events.json": "{"})
    stack.pool.wait_for_output(RELOAD_FAILED)
    assert stack.request().verdict == WRITTEN
    mount.update({"events.json": schema.replace('"topology"', '"topology", "timeline"')})
    wait_until(lambda: stack.request(TIMELINE).status == 204, "the new schema")

    def knows_the_old_key():
        return stack.request(log_id="a" * 32).header("Usage-Cookie") == "kept"
    assert knows_the_old_key()
    (mount.path / "key").write_text(KEY.upper())
    wait_until(lambda: not knows_the_old_key(), "the new key", interval=0.1)

    stack.configure(USAGE_RECORDING_DISABLED="true")
    wait_until(lambda: stack.metrics()["usagelogd_recording_enabled"] == 0, "the new env file")
    wait_until(lambda: stack.pool.output().count(RELOADED) == 3, "one reload for each change")
    assert stack.pool.output().count(RELOAD_FAILED) == 1
