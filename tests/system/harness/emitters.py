"""Building programs against the installed libusagelog."""

import functools
import os
import subprocess

from .processes import PREFIX

LIBRARY = next(PREFIX.rglob("libusagelog.so"), PREFIX / "lib/libusagelog.so")


@functools.lru_cache(maxsize=None)
def library_environment():
    """The environment in which a program finds libusagelog. If the library was built with
    sanitizers, this also preloads their runtime."""
    needed = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True, check=True).stdout
    runtimes = [line.split()[2] for line in needed.splitlines() if "libasan" in line]
    variables = {"LD_LIBRARY_PATH": LIBRARY.parent, "PKG_CONFIG_PATH": LIBRARY.parent / "pkgconfig"}
    if runtimes:
        variables.update(LD_PRELOAD=runtimes[0], ASAN_OPTIONS="detect_leaks=0")
    return variables


def build(stack, source, *flags, compiler=os.environ.get("CC", "cc"), check=True):
    """Compiles to `program` in the stack's directory, where generated headers are found too."""
    return stack.run(*compiler.split(), source, "-o", "program", "-I.", f"-I{PREFIX}/include",
                     *flags, f"-L{LIBRARY.parent}", "-lusagelog", check=check)
