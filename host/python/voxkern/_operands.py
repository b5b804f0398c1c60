"""What all operators share: each input and output is an array or a device tensor."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays as arrays
from . import _structs as structs
from ._arguments import wrong
from ._arrays import Array, DType, Shape
from ._device import Device, Tensor
from ._library import Error

Operand: TypeAlias = Array | Tensor
Out = TypeVar("Out", bound=Operand)
_Rest = ParamSpec("_Rest")


def as_operand(value: object, role: str, list_dtype: DType | None = None) -> Operand:
    return value if isinstance(value, Tensor) else arrays.as_array(value, role, list_dtype)


def describe(operand: Operand) -> structs.Tensor:
    return operand._description if isinstance(operand, Tensor) else arrays.describe(operand)


@functools.cache
def _shared_device(name: str) -> Device:
    return Device(name)


def choose_device(device: str | Device, operands: Iterable[object] = ()) -> Device:
    """For "auto", the device of the first tensor, if there is one."""
    if isinstance(device, Device):
        return device
    if not isinstance(device, str):
        raise wrong("device", device, "a name or a Device")
    if device == "auto":
        for operand in operands:
            if isinstance(operand, Tensor):
                return operand.device
    return _shared_device(device)


def home_of_results(device: Device, sources: Iterable[Operand]) -> Device | None:
    """Results stay on the device if any input is there."""
    return device if Tensor in map(type, sources) else None


def destination(out: object, shape: Shape, dtype: DType, home: Device | None) -> Operand:
    """Where C writes a result: `out` if it can, else new memory, which is on `home` if there is one."""
    if out is None:
        return arrays.allocate(shape, dtype) if home is None else Tensor(home, shape, dtype)
    if not isinstance(out, (Tensor, np.ndarray)):
        raise wrong("out", out, "a NumPy array or a device tensor")
    if out.dtype != dtype and arrays.native_dtype(out.dtype, "output") != dtype:
        raise Error(f"output has type {out.dtype}, expected {dtype}")
    if out.shape != shape:
        raise Error(f"output has shape {list(out.shape)}, expected {list(shape)}")
    if isinstance(out, Tensor):
        return out
    if not out.flags.writeable:
        raise Error("output is read-only")
    return out if arrays.is_usable(out) else arrays.allocate(shape, dtype)


def deliver(written: Operand, out: Operand | None) -> Operand:
    """The caller's result, once C has written the destination."""
    if not isinstance(out, np.ndarray) or out is written:
        return written
    out[...] = written
    return out


class Operator(Protocol[_Rest]):
    """For type checkers: a tensor in gives a tensor out, and anything else an array."""

    @overload
    def __call__(self, x: Tensor, *args: _Rest.args, **kwargs: _Rest.kwargs) -> Tensor: ...
    @overload
    def __call__(self, x: ArrayLike, *args: _Rest.args, **kwargs: _Rest.kwargs) -> Array: ...


def result_follows_input(function: Callable[Concatenate[Any, _Rest], Operand]) -> Operator[_Rest]:
    return cast("Operator[_Rest]", function)
