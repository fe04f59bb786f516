import builtins as _builtins
import ctypes as _ctypes
import enum as _enum
import functools as _functools
import typing as _typing

# Each event is a function that takes its fields by keyword. A name that is a keyword gets an
# underscore, as in class_, and so does an event that would hide a name used here, such as str.
# A field with buckets also takes a number that is not negative, and only its bucket is written.


class Result(_enum.Enum):
    """What became of an event. No function here raises an exception instead."""

    WRITTEN = 0
    OFF = 1
    INVALID = 2
    FULL = 3
    UNAVAILABLE = 4


_LIBRARY = "libusagelog.so.0"
# The library is also looked for where the usagelog that generated this module was installed.
_DIRECTORIES = [""]  # The first is the loader's own search.


@_functools.lru_cache(maxsize=None)
def _load() -> _typing.Optional[_ctypes.CDLL]:
    for directory in _DIRECTORIES:
        try:
            library = _ctypes.CDLL(directory + _LIBRARY)
        except OSError:
            continue
        library.usagelog_record.argtypes = (_ctypes.c_char_p, _ctypes.c_void_p, _ctypes.c_size_t)
        library.usagelog_problem.restype = _ctypes.c_char_p
        return library
    return None


def enabled() -> bool:
    """Whether recording is on now."""
    library = _load()
    return library is not None and bool(library.usagelog_enabled())


def problem() -> _typing.Optional[str]:
    """Why the library, the settings or the schema cannot be used, if that is so."""
    library = _load()
    if library is None:
        return f"cannot load {_LIBRARY}"
    text: _typing.Optional[bytes] = library.usagelog_problem()
    return text.decode(errors="replace") if text else None


def _encode(text: object) -> _typing.Optional[bytes]:
    """NULL, which the library refuses, for what a C string cannot hold."""
    return text.encode() if isinstance(text, str) and text.isascii() and "\0" not in text else None


def _number(value: object) -> str:
    """As the library reads it. Python refuses to print an integer of any great length."""
    if isinstance(value, _builtins.int):
        value = _builtins.max(-1, _builtins.min(value, 2**63))
    return str(value)


def _record(event: str, *names_and_values: str) -> Result:
    library = _load()
    if library is None:
        return Result.OFF
    strings = [_encode(text) for text in names_and_values]
    fields = (_ctypes.c_char_p * len(strings))(*strings)
    return Result(library.usagelog_record(event.encode(), fields, len(strings) // 2))
