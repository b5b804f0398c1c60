"""Operators that only move the elements of one input, bit for bit, for every type of a fixed size."""

from collections.abc import Sequence
from types import EllipsisType
from typing import TypeAlias

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _library as library
from . import _structs as structs
from ._arrays import has_c_type
from ._device import Device, Tensor
from ._dispatch import move, move_words, operator
from ._library import Error
from ._operands import Operand, as_operand, describe, result_follows_input

Slices: TypeAlias = slice | EllipsisType | Sequence[slice | EllipsisType]

_END = 2**63 - 1


@result_follows_input
def copy(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """A dense copy of `x`. With `out` it uploads to or downloads from a tensor that exists already."""
    source = as_operand(x, "input")
    return move_words(library.copy, [source], [describe(source)], [source.shape], device, [out])[0]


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
    params = structs.Upsample3dParams(arguments.positive_triple(factors, "factors"), arguments.layout(layout))
    return move(operator("upsample3d", upsample3d=params), [as_operand(x, "input")], device, out)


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
        library.tile_along_axis(describe(source), arguments.axis(axis), count, params)
    return move(operator("tile", tile=params), [source], device, out)


@result_follows_input
def transpose(
    x: ArrayLike | Tensor,
    axes: Sequence[int] | None = None,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """A dense copy with the axes in the order of `axes`, or reversed."""
    source, order = as_operand(x, "input"), () if axes is None else arguments.axes(axes, "axes")
    if axes is not None and not order and source.ndim:  # C would reverse them
        raise Error(f"transpose: axes is empty, and the input has rank {source.ndim}")
    params = structs.TransposeParams(len(order), order)
    return move(operator("transpose", transpose=params), [source], device, out)


@result_follows_input
def expand(
    x: ArrayLike | Tensor,
    shape: int | Sequence[int],
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """A dense copy of `x` broadcast against `shape`, where -1 keeps an axis as it is."""
    extents = tuple([abs(extent) for extent in arguments.extents(shape, "shape", least=-1)])
    params = structs.Shape(len(extents), extents)
    return move(operator("expand", shape=params), [as_operand(x, "input")], device, out)


def _range(axis: int, entry: object) -> structs.Range:
    if not isinstance(entry, slice):
        raise arguments.wrong("an entry of slices", entry, "a slice such as np.s_[1:-1], or one '...'")
    step = 1 if entry.step is None else arguments.integer(entry.step, "a slice's step")
    if step == 0:
        raise Error("a slice's step is 0")
    first, last = (0, _END) if step > 0 else (_END, -_END)
    start = first if entry.start is None else arguments.integer(entry.start, "a slice's start")
    stop = last if entry.stop is None else arguments.integer(entry.stop, "a slice's stop")
    return structs.Range(axis, start, stop, step)


@result_follows_input
def slice_(
    x: ArrayLike | Tensor, slices: Slices, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """A dense copy of `x[slices]`, such as `np.s_[..., 2:, ::-1]`."""
    entries = arguments.one_per_axis(slices, "slices")
    gap = next((i for i, entry in enumerate(entries) if entry is ...), len(entries))
    # What follows the ellipsis counts from the last axis.
    ranges = [_range(i if i < gap else i - len(entries), e) for i, e in enumerate(entries) if i != gap]
    params = structs.SliceParams(len(ranges), tuple(ranges))
    return move(operator("slice", slice=params), [as_operand(x, "input")], device, out)


def _pad_pairs(pad_width: object, rank: int) -> list[tuple[int, int]]:
    entries = arguments.entries(pad_width)
    if len(entries) == 2 and not any(map(arguments.is_sequence, entries)):
        entries = (entries,)
    if len(entries) not in (1, rank):
        raise arguments.wrong("pad_width", pad_width, f"an integer, a pair (before, after), or {rank} pairs")
    return [arguments.before_and_after(entry, "pad_width") for entry in entries] * (
        1 if entries[1:] else rank
    )


@result_follows_input
def pad(
    x: ArrayLike | Tensor,
    pad_width: int | Sequence[int | Sequence[int]],
    mode: str = "constant",
    constant_values: float = 0,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """NumPy's `pad`, in the modes "constant", "edge" and "reflect". A negative width crops."""
    source = as_operand(x, "input")
    params = structs.PadParams(
        mode=arguments.enum(mode, "mode", structs.PAD_MODES),
        value=arguments.real(constant_values, "constant_values"),
    )
    if params.value and not has_c_type(source.dtype):
        raise Error(f"pad: the constant for type {source.dtype} can only be 0")
    for axis, pair in enumerate(_pad_pairs(pad_width, source.ndim)):
        params.before[axis], params.after[axis] = pair
    return move(operator("pad", pad=params), [source], device, out)
