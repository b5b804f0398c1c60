"""The way of every operator through C: ask for the output, find memory for it, run."""

from collections.abc import Callable, Sequence
from ctypes import c_size_t
from typing import Any

from . import _library as library
from . import _structs as structs
from ._arrays import C_TYPES, Shape, c_array, c_type, each_word, has_c_type, shape_of
from ._device import Device
from ._operands import Operand, choose_device, deliver, describe, destination, home_of_results

_KINDS = {name: kind for kind, name in enumerate(structs.OPERATOR_KINDS)}


def operator(name: str, **params: object) -> structs.Operator:
    return structs.Operator(_KINDS[name], **params)


def find_output(op: structs.Operator, xs: Any, count: int) -> tuple[structs.Tensor, int]:
    """What each output is like, and how many there are."""
    y, y_count = structs.Tensor(), c_size_t()
    library.operator_output(op, xs, count, y, y_count)
    return y, y_count.value


def compute(
    op: structs.Operator, sources: Sequence[Operand], device: str | Device, out: Operand | None
) -> Operand:
    """Runs an operator with one output on numbers."""
    for source in sources:
        c_type(source.dtype, "an input")
    xs, count = c_array([describe(source) for source in sources]), len(sources)
    result, _ = find_output(op, xs, count)
    chosen = choose_device(device, (*sources, out))
    y = destination(out, shape_of(result), C_TYPES[result.dtype], home_of_results(chosen, sources))
    library.operator_run(chosen._handle, op, xs, count, describe(y), 1)
    return deliver(y, out)


def move_words(
    function: Callable[..., None],
    sources: Sequence[Operand],
    described: Sequence[structs.Tensor],
    shapes: Sequence[Shape],
    device: str | Device,
    outs: Sequence[Operand | None],
) -> list[Operand]:
    """Calls `function(device, inputs, outputs)` for each word of the elements, which may be of any type."""
    chosen = choose_device(device, (*sources, *outs))
    dtype, home = sources[0].dtype, home_of_results(chosen, sources)
    written = [destination(out, shape, dtype, home) for out, shape in zip(outs, shapes, strict=True)]
    for xs, ys in each_word(dtype, described, [describe(y) for y in written]):
        function(chosen._handle, xs, ys)
    return [deliver(y, out) for y, out in zip(written, outs, strict=True)]


def move(
    op: structs.Operator, sources: Sequence[Operand], device: str | Device, out: Operand | None
) -> Operand:
    """Runs an operator with one output that only moves elements."""
    if has_c_type(sources[0].dtype):
        return compute(op, sources, device, out)
    described, count = [describe(source) for source in sources], len(sources)
    result, _ = find_output(op, c_array(described), count)

    def run(handle: library.DeviceHandle, xs: Any, y: Any) -> None:
        library.operator_run(handle, op, xs, count, y, 1)

    return move_words(run, sources, described, [shape_of(result)], device, [out])[0]
