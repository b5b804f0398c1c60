"""Python values as C values. What ctypes would wrap, cut short or misread raises Error."""

import math
import operator
import os
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._library import Error
from ._structs import LAYOUTS, MAX_RANK, PADDINGS, Conv3dParams, Pool3dParams

Triple: TypeAlias = int | Sequence[int]
Padding: TypeAlias = int | str | Sequence[int | Sequence[int]]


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
    if not isinstance(value, (int, np.bool_)):
        raise wrong(name, value, "True or False")
    return bool(value)


def is_sequence(value: object) -> bool:
    """A set would lose order and repeats, and a mapping would give its keys."""
    return type(value) in (tuple, list) or (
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
    if type(value) is int:
        return (integer(value, name, least=1),) * 3
    return tuple([integer(entry, name, least=1) for entry in per_axis(value, name)])


def one_per_axis(value: Any, name: str) -> tuple[Any, ...]:
    found = entries(value)
    if len(found) > MAX_RANK:
        raise Error(f"{name} has {len(found)} entries; the highest rank is {MAX_RANK}")
    return found


def extents(value: Any, name: str, least: int = 0) -> tuple[int, ...]:
    role = f"an entry of {name}"
    return tuple([integer(entry, role, least=least) for entry in one_per_axis(value, name)])


def axis(value: Any, name: str = "axis") -> int:
    return integer(value, name, bits=32)


def axes(value: Any, name: str = "axis") -> tuple[int, ...]:
    return tuple([axis(entry, name) for entry in one_per_axis(value, name)])


def axis_index(value: Any, rank: int, name: str = "axis") -> int:
    """Counted from the start, for the few axes that C never sees."""
    number = integer(value, name)
    if not -rank <= number < rank:
        raise Error(f"{name} {number} is outside rank {rank}")
    return number % rank


def before_and_after(value: Any, name: str) -> tuple[int, int]:
    pair = value if is_sequence(value) else (value, value)
    before, after = items(pair, f"an axis's {name}", 2, "an integer or a pair (before, after)")
    return integer(before, name), integer(after, name)


def set_padding(params: Conv3dParams | Pool3dParams, padding: Padding) -> None:
    if isinstance(padding, str):
        params.padding = enum(padding, "padding", PADDINGS)
    elif type(padding) is int:
        params.pad_before = params.pad_after = (integer(padding, "padding"),) * 3
    else:
        pairs = [before_and_after(entry, "padding") for entry in per_axis(padding, "padding")]
        params.pad_before, params.pad_after = zip(*pairs, strict=True)


def layout(value: object) -> int:
    return enum(value, "layout", LAYOUTS)


def byte_count(value: Any, name: str) -> int:
    """Takes "512M" or "1.5 GiB" too. None gives 0, which is C's default."""
    if value is None:
        return 0
    if isinstance(value, str):
        match = re.fullmatch(r"\s*(\d{1,19}(?:\.\d*)?|\.\d+)\s*(?:([KMGT])I?)?B?\s*", value.upper())
        if not match:
            raise wrong(name, value, "a number of bytes, or a size such as '512M' or '2G'")
        value = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    elif isinstance(value, float) and math.isfinite(value):
        value = int(value)
    return integer(value, name, least=1)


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
