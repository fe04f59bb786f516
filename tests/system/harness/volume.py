"""A small tmpfs on the root, in a private mount namespace, that a test can fill or remount."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from .processes import program


class Volume:
    """Start the pool with wrapper=volume.enter. stack.root then shows what the pool sees."""

    def __init__(self, stack):
        self._mount_point = stack.root
        holder = subprocess.Popen(
            [program("unshare"), "--map-root-user", "--mount", "sh", "-c",
             'mount -t tmpfs -o size=4m,mode=700 tmpfs "$0" && echo mounted && read -r _',
             stack.root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True)
        stack.defer(holder.communicate)
        if (answer := holder.stdout.readline()) != "mounted\n":
            pytest.skip(f"a private mount namespace is not allowed here: {answer.strip()}")
        self.enter = [program("nsenter"), f"--target={holder.pid}", "--user", "--mount",
                      "--preserve-credentials"]
        stack.root = Path(f"/proc/{holder.pid}/root{stack.root}")
        self._filler = stack.root / "filler"

    def fill(self):
        with self._filler.open("ab", buffering=0) as filler, contextlib.suppress(OSError):
            while True:
                filler.write(bytes(65536))

    def free(self):
        self._filler.unlink()

    def remount(self, mode):
        """Says whether it worked: "ro" fails while a file is open for writing."""
        command = [*self.enter, "mount", "-o", f"remount,bind,{mode}", self._mount_point]
        return subprocess.run(command, capture_output=True).returncode == 0
