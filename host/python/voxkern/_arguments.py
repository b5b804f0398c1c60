"""Python values as C values. What ctypes would wrap, cut short or misread raises Error."""

import operator
import os
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._library import Error
from ._structs import MAX_RANK


def wrong(name: str, value: object, expected: str) -> Error:
    return Error(f"{name} is {reprlib.repr(value)}; it must be {expected}")


def integer(value: Any, name: str, *, bits: int = 64, least: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong(name, value, "an integer") from None
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise Error(f"{name} does not fit in {bits} bits")
    if least is not None and number < least:
        raise wrong(name, number, f"at least {least}")
    return number


def real(value: Any, name: str) -> float:
    try:
        return float(+value)  # the sign keeps float() from parsing text
    except (TypeError, ValueError, OverflowError):
        raise wrong(name, value, "a number") from None


def flag(value: object, name: str) -> bool:
    if not isinstance(value, int | np.bool_):
        raise wrong(name, value, "True or False")
    return bool(value)


def is_sequence(value: object) -> bool:
    """A set would lose order and repeats, and a mapping would give its keys."""
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | set | frozenset | Mapping)
        and getattr(value, "ndim", 1) > 0
    )


def entries(value: Any) -> tuple[Any, ...]:
    return tuple(value) if is_sequence(value) else (value,)


def items(value: Any, name: str, count: int, expected: str) -> tuple[Any, ...]:
    found = entries(value)
    if len(found) != count:
        raise wrong(name, value, expected)
    return found


def per_axis(value: Any, name: str) -> tuple[Any, ...]:
    return items(value, name, 3, "one value or three (d, h, w)") if is_sequence(value) else (value,) * 3


def positive_triple(value: Any, name: str) -> tuple[int, ...]:
    """The lower bound is checked here because C takes a zero for the default."""
    return tuple(integer(entry, name, least=1) for entry in per_axis(value, name))


def extents(value: Any, name: str) -> tuple[int, ...]:
    found = entries(value)
    if len(found) > MAX_RANK:
        raise Error(f"{name} has {len(found)} entries; the highest rank is {MAX_RANK}")
    return tuple(integer(entry, f"an entry of {name}", least=0) for entry in found)


def enum(value: object, name: str, names: tuple[str, ...]) -> int:
    if not isinstance(value, str) or value not in names:
        raise wrong(name, value, "one of " + ", ".join(map(repr, names)))
    return names.index(value)


def string(value: Any, name: str) -> bytes | None:
    if value is None:
        return None
    try:
        raw = os.fsencode(value)
    except (TypeError, UnicodeError):
        raise wrong(name, value, "a string") from None
    if b"\0" in raw:
        raise wrong(name, value, "free of NUL characters")
    return raw
