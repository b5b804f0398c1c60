"""Operators that only move elements, bit for bit, for every type of a fixed size."""

from collections.abc import Callable, Iterable, Sequence
from ctypes import c_size_t
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _library as library
from . import _structs as structs
from ._arrays import Array, each_word, is_literal, shape_of
from ._device import Device, Tensor
from ._library import Error
from ._operands import (
    Operand,
    as_operand,
    choose_device,
    deliver,
    describe,
    destination,
    result_follows_input,
)


def _run(
    function: Callable[..., None],
    sources: Sequence[Operand],
    described: Sequence[structs.Tensor],
    result: structs.Tensor,
    outs: Sequence[Operand | None],
    device: str | Device,
) -> list[Operand]:
    """Calls `function(device, inputs, outputs)`, where each output has the shape of `result`."""
    chosen = choose_device(device, (*sources, *outs))
    home = chosen if any(isinstance(source, Tensor) for source in sources) else None
    shape, dtype = shape_of(result), sources[0].dtype
    written = [destination(out, shape, dtype, home) for out in outs]
    for xs, ys in each_word(dtype, described, [describe(y) for y in written]):
        function(chosen._handle, xs, ys)
    return [deliver(y, out) for y, out in zip(written, outs, strict=True)]


def _expand(
    find_output: Callable[..., None],
    function: Callable[..., None],
    params: object,
    source: Operand,
    out: Operand | None,
    device: str | Device,
) -> Operand:
    described, result = describe(source), structs.Tensor()
    find_output(params, described, result)
    return _run(lambda d, x, y: function(d, params, x, y), [source], [described], result, [out], device)[0]


@result_follows_input
def copy(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """A dense copy of `x`. With `out` it uploads to or downloads from a tensor that exists already."""
    source = as_operand(x, "input")
    described = describe(source)
    return _run(library.copy, [source], [described], described, [out], device)[0]


@result_follows_input
def upsample3d(
    x: ArrayLike | Tensor,
    factors: int | Sequence[int],
    layout: str = "NDHWC",
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """Nearest-neighbour upsampling by one factor or by (d, h, w)."""
    params = structs.Upsample3dParams(
        arguments.positive_triple(factors, "factors"), arguments.enum(layout, "layout", structs.LAYOUTS)
    )
    return _expand(library.upsample3d_output, library.upsample3d, params, as_operand(x, "input"), out, device)


@result_follows_input
def tile(
    x: ArrayLike | Tensor,
    repeats: int | Sequence[int],
    axis: int | None = None,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """NumPy's `tile`. With `axis`, `repeats` is one count, for that axis alone."""
    source = as_operand(x, "input")
    if axis is None:
        counts = arguments.extents(repeats, "repeats")
        params = structs.TileParams(len(counts), counts)
    else:
        params = structs.TileParams()
        count = arguments.integer(repeats, "repeats along one axis")
        library.tile_along_axis(describe(source), arguments.integer(axis, "axis", bits=32), count, params)
    return _expand(library.tile_output, library.tile, params, source, out, device)


def _as_list(value: Any, name: str) -> list[Any]:
    if not arguments.is_sequence(value):
        raise arguments.wrong(name, value, "a sequence of arrays or tensors")
    return list(value)


def _of_one_type(values: list[Any]) -> list[Operand]:
    """Lists and numbers take the type of the arrays beside them, or else the one that holds them all."""
    sources = [as_operand(value, f"input {i}") for i, value in enumerate(values)]
    if not sources:
        raise Error("stack: there are no inputs")
    typed = [source for source, value in zip(sources, values, strict=True) if not is_literal(value)]
    dtype = typed[0].dtype if typed else np.result_type(*{source.dtype for source in sources})
    for i, value in enumerate(values):
        if sources[i].dtype == dtype:
            continue
        if not is_literal(value):
            raise Error(f"stack: input {i} has type {sources[i].dtype}, expected {dtype}")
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
    sources = _of_one_type(_as_list(arrays, "arrays"))
    axis, count = arguments.integer(axis, "axis", bits=32), len(sources)
    described, result = [describe(source) for source in sources], structs.Tensor()
    library.stack_output(axis, (structs.Tensor * count)(*described), count, result)
    return _run(
        lambda d, xs, y: library.stack(d, axis, xs, count, y), sources, described, result, [out], device
    )[0]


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
    source, axis = as_operand(x, "input"), arguments.integer(axis, "axis", bits=32)
    described, result, count = describe(source), structs.Tensor(), c_size_t()
    library.unstack_output(axis, described, result, count)
    try:
        outs = [None] * count.value if out is None else _as_list(out, "out")
    except MemoryError:
        raise Error(f"unstack: out of host memory for {count.value} outputs", "memory") from None
    if len(outs) != count.value:
        raise Error(f"unstack: out has {len(outs)} entries for {count.value} outputs")
    return _run(
        lambda d, x, ys: library.unstack(d, axis, x, ys, count), [source], [described], result, outs, device
    )
