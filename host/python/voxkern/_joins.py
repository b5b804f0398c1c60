"""Operators that join several arrays or part one, bit for bit, for every type of a fixed size."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _library as library
from ._arrays import Array, is_literal, shape_of
from ._device import Device, Tensor
from ._dispatch import find_output, move, move_words, operator
from ._library import Error
from ._operands import Operand, as_operand, describe


def _as_list(value: Any, name: str) -> list[Any]:
    if not arguments.is_sequence(value):
        raise arguments.wrong(name, value, "a sequence of arrays or tensors")
    return list(value)


def _of_one_type(name: str, arrays: object) -> list[Operand]:
    """Lists and numbers take the type of the arrays beside them, or else the one that holds them all."""
    values = _as_list(arrays, "arrays")
    sources = [as_operand(value, f"input {i}") for i, value in enumerate(values)]
    if not sources:
        raise Error(f"{name}: there are no inputs")
    typed = [source for source, value in zip(sources, values, strict=True) if not is_literal(value)]
    dtype = typed[0].dtype if typed else np.result_type(*{source.dtype for source in sources})
    for i, value in enumerate(values):
        if sources[i].dtype == dtype:
            continue
        if not is_literal(value):
            raise Error(f"{name}: input {i} has type {sources[i].dtype}, expected {dtype}")
        sources[i] = as_operand(value, f"input {i}", dtype)
    return sources


@overload
def stack(
    arrays: Iterable[Tensor], axis: int = 0, *, device: str | Device = "auto", out: Operand | None = None
) -> Tensor: ...
@overload
def stack(
    arrays: Iterable[ArrayLike], axis: int = 0, *, device: str | Device = "auto", out: Operand | None = None
) -> Array: ...
def stack(
    arrays: Iterable[object], axis: int = 0, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """Joins arrays of one type and shape along a new axis."""
    return move(operator("stack", axis=arguments.axis(axis)), _of_one_type("stack", arrays), device, out)


@overload
def concat(
    arrays: Iterable[Tensor], axis: int = 0, *, device: str | Device = "auto", out: Operand | None = None
) -> Tensor: ...
@overload
def concat(
    arrays: Iterable[ArrayLike], axis: int = 0, *, device: str | Device = "auto", out: Operand | None = None
) -> Array: ...
def concat(
    arrays: Iterable[object], axis: int = 0, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """Joins arrays of one type along an axis that they have."""
    return move(operator("concat", axis=arguments.axis(axis)), _of_one_type("concat", arrays), device, out)


def _outs(name: str, out: object, count: int) -> list[Any]:
    try:
        outs = [None] * count if out is None else _as_list(out, "out")
    except MemoryError:
        raise Error(f"{name}: out of host memory for {count} outputs", "memory") from None
    if len(outs) != count:
        raise Error(f"{name}: out has {len(outs)} entries for {count} outputs")
    return outs


@overload
def unstack(
    x: Tensor, axis: int = 0, *, device: str | Device = "auto", out: Iterable[Operand] | None = None
) -> list[Tensor]: ...
@overload
def unstack(
    x: ArrayLike, axis: int = 0, *, device: str | Device = "auto", out: Iterable[Operand] | None = None
) -> list[Array]: ...
def unstack(
    x: object, axis: int = 0, *, device: str | Device = "auto", out: Iterable[Operand] | None = None
) -> Sequence[Operand]:
    """Splits `x` along an axis into copies without that axis. `out` holds one array or tensor for each."""
    source, op = as_operand(x, "input"), operator("unstack", axis=arguments.axis(axis))
    described = describe(source)
    result, count = find_output(op, described, 1)
    outs = _outs("unstack", out, count)
    return move_words(
        lambda d, x, ys: library.operator_run(d, op, x, 1, ys, count),
        [source],
        [described],
        [shape_of(result)] * count,
        device,
        outs,
    )


def _part_sizes(extent: int, indices_or_sections: object, sizes: object) -> list[int]:
    if (indices_or_sections is None) == (sizes is None):
        raise Error("split takes either indices_or_sections or sizes")
    if sizes is not None:
        return [arguments.integer(size, "an entry of sizes", least=0) for size in arguments.entries(sizes)]
    if arguments.is_sequence(indices_or_sections):
        cuts = [arguments.integer(cut, "an index") for cut in arguments.entries(indices_or_sections)]
        return [len(range(extent)[start:stop]) for start, stop in itertools.pairwise([0, *cuts, extent])]
    sections = arguments.integer(indices_or_sections, "sections", least=1)
    if extent % sections:
        raise Error(f"split: an extent of {extent} has no {sections} equal parts; give their sizes")
    return [extent // sections for _ in _outs("split", None, sections)]


@overload
def split(
    x: Tensor,
    indices_or_sections: int | Sequence[int] | None = None,
    axis: int = 0,
    *,
    sizes: Sequence[int] | None = None,
    device: str | Device = "auto",
    out: Iterable[Operand] | None = None,
) -> list[Tensor]: ...
@overload
def split(
    x: ArrayLike,
    indices_or_sections: int | Sequence[int] | None = None,
    axis: int = 0,
    *,
    sizes: Sequence[int] | None = None,
    device: str | Device = "auto",
    out: Iterable[Operand] | None = None,
) -> list[Array]: ...
def split(
    x: object,
    indices_or_sections: int | Sequence[int] | None = None,
    axis: int = 0,
    *,
    sizes: Sequence[int] | None = None,
    device: str | Device = "auto",
    out: Iterable[Operand] | None = None,
) -> Sequence[Operand]:
    """NumPy's `split`, as copies: into so many equal parts, or at these indices. `sizes` is PyTorch's way."""
    source = as_operand(x, "input")
    index, shape = arguments.axis_index(axis, source.ndim), source.shape
    parts = _part_sizes(shape[index], indices_or_sections, sizes)
    return move_words(
        lambda d, x, ys: library.split(d, index, x, ys, len(parts)),
        [source],
        [describe(source)],
        [(*shape[:index], size, *shape[index + 1 :]) for size in parts],
        device,
        _outs("split", out, len(parts)),
    )
