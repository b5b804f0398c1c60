"""The same elements in another shape. Without `out` the result is a view, wherever strides allow it."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as structs
from ._arrays import describe_dense, shape_of
from ._device import Device, Tensor
from ._dispatch import find_output, move, operator
from ._library import Error
from ._operands import Operand, as_operand, choose_device, result_follows_input


@result_follows_input
def reshape(
    x: ArrayLike | Tensor,
    shape: int | Sequence[int],
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """One extent may be -1, for what is left."""
    source, extents = as_operand(x, "input"), arguments.extents(shape, "shape", least=-1)
    op = operator("reshape", shape=structs.Shape(len(extents), extents))
    if out is None:
        result = shape_of(find_output(op, describe_dense(source.shape, source.dtype), 1)[0])
        if not isinstance(source, Tensor):
            return source.reshape(result)
        if choose_device(device, [source]) == source.device:
            return Tensor(source.device, result, source.dtype, source._buffer)
    return move(op, [source], device, out)


@result_follows_input
def flatten(
    x: ArrayLike | Tensor,
    start_dim: int = 0,
    end_dim: int = -1,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """Merges the axes from `start_dim` to `end_dim`, both included."""
    source = as_operand(x, "input")
    shape = source.shape or (1,)
    start = arguments.axis_index(start_dim, len(shape), "start_dim")
    stop = arguments.axis_index(end_dim, len(shape), "end_dim") + 1
    if start >= stop:
        raise Error(f"flatten: start_dim {start_dim} comes after end_dim {end_dim}")
    return reshape(
        source, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:]), device=device, out=out
    )


def _distinct_axes(axis: object, rank: int) -> set[int]:
    indices = [arguments.axis_index(entry, rank) for entry in arguments.entries(axis)]
    if len(set(indices)) < len(indices):
        raise arguments.wrong("axis", axis, "free of repeats")
    return set(indices)


@result_follows_input
def squeeze(
    x: ArrayLike | Tensor,
    axis: int | Sequence[int] | None = None,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """Drops the given axes, whose extent must be 1, or else all such axes."""
    source = as_operand(x, "input")
    units = {index for index, extent in enumerate(source.shape) if extent == 1}
    dropped = units if axis is None else _distinct_axes(axis, source.ndim)
    if not dropped <= units:
        raise Error(f"squeeze: axis {min(dropped - units)} of shape {list(source.shape)} is not 1")
    shape = [extent for index, extent in enumerate(source.shape) if index not in dropped]
    return reshape(source, shape, device=device, out=out)


@result_follows_input
def unsqueeze(
    x: ArrayLike | Tensor,
    axis: int | Sequence[int],
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """Adds axes of extent 1, at these places of the result."""
    source, added = as_operand(x, "input"), arguments.entries(axis)
    shape = list(source.shape)
    for index in sorted(_distinct_axes(added, source.ndim + len(added))):
        shape.insert(index, 1)
    return reshape(source, shape, device=device, out=out)
