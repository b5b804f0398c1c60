"""Arithmetic, activations and conversions, element by element."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arguments as arguments
from . import _library as library
from . import _structs as structs
from ._arrays import FLOAT32, DType, c_type, is_literal, native_dtype
from ._device import Device, Tensor
from ._dispatch import compute, operator
from ._library import Error
from ._operands import Operand, as_operand, result_follows_input
from ._reshapes import reshape

_KINDS = {name: kind for kind, name in enumerate(structs.STEP_KINDS)}
_KEEP_INTEGERS = {"add", "sub", "mul", "min", "max", "prelu", "relu", "clip", "round"}


def _run(
    params: structs.ElementwiseParams, sources: Sequence[Operand], device: str | Device, out: Operand | None
) -> Operand:
    return compute(operator("elementwise", elementwise=params), sources, device, out)


def _result_type(kind: str, sources: Sequence[Operand], numbers: Sequence[object]) -> DType:
    """NumPy's, in which Python's numbers adapt to the arrays, but with float32 in place of float64."""
    dtypes = [source.dtype for source in sources]
    for dtype in dtypes:
        c_type(dtype, "an input")
        if dtype == np.float64:
            raise Error(f"{kind}: an input has type float64, and the work is in float32; cast it first")
    dtype = dtypes[0] if dtypes[0] == dtypes[-1] else np.result_type(*dtypes)
    if dtype.kind == "f":
        return FLOAT32 if dtype.itemsize > 4 else dtype
    if kind not in _KEEP_INTEGERS or any(isinstance(number, float | np.floating) for number in numbers):
        return FLOAT32
    return np.dtype(np.int64) if dtype.kind == "b" and int in map(type, numbers) else dtype


def _step(
    step: structs.Step, sources: Sequence[Operand], dtype: DType, device: str | Device, out: Operand | None
) -> Operand:
    return _run(
        structs.ElementwiseParams(1, (step,), True, c_type(dtype, "the result")), sources, device, out
    )


def _activate(kind: str, x: object, device: str | Device, out: Operand | None, **settings: object) -> Operand:
    sources = [as_operand(x, "input", FLOAT32)]
    step = structs.Step(_KINDS[kind], *[arguments.real(value, name) for name, value in settings.items()])
    return _step(step, sources, _result_type(kind, sources, ()), device, out)


def _as_partner(value: object, role: str, partner: object) -> Operand:
    """A list takes the type of a floating partner. Else it is float32, unless all of it is whole."""
    source = as_operand(value, role)
    if not is_literal(value):
        return source
    if getattr(partner, "dtype", None) in (np.float16, np.float32):
        return as_operand(value, role, as_operand(partner, role).dtype)
    return as_operand(value, role, FLOAT32) if source.dtype.kind == "f" else source


def _combine(kind: str, a: object, b: object, device: str | Device, out: Operand | None) -> Operand:
    step = structs.Step(_KINDS[kind])
    if isinstance(a, (int, float)):  # NumPy's float64 is a float too
        a, b, step.reversed = b, a, True
    sources = [_as_partner(a, "an input", b)]
    if not isinstance(b, (int, float)):
        sources.append(_as_partner(b, "an input", a))
        return _step(step, sources, _result_type(kind, sources, ()), device, out)
    dtype = _result_type(kind, sources, [b])
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= b <= np.iinfo(dtype).max:
        raise Error(f"{kind}: {b} is outside the range of {dtype}")
    step.alpha = arguments.real(b, "the number")
    step.constant = dtype.kind == "f" or step.alpha == b
    if not step.constant:  # a whole number that float32 would round
        sources.append(as_operand(b, "the number", dtype))
    return _step(step, sources, dtype, device, out)


@result_follows_input
def add(
    a: ArrayLike | Tensor, b: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """a + b, broadcast as in NumPy."""
    return _combine("add", a, b, device, out)


@result_follows_input
def subtract(
    a: ArrayLike | Tensor, b: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """a - b, broadcast as in NumPy."""
    return _combine("sub", a, b, device, out)


@result_follows_input
def multiply(
    a: ArrayLike | Tensor, b: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """a * b, broadcast as in NumPy."""
    return _combine("mul", a, b, device, out)


@result_follows_input
def divide(
    a: ArrayLike | Tensor, b: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """a / b, broadcast as in NumPy. Integers give float32."""
    return _combine("div", a, b, device, out)


@result_follows_input
def minimum(
    a: ArrayLike | Tensor, b: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """The smaller of `a` and `b`, or NaN if either is."""
    return _combine("min", a, b, device, out)


@result_follows_input
def maximum(
    a: ArrayLike | Tensor, b: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """The larger of `a` and `b`, or NaN if either is."""
    return _combine("max", a, b, device, out)


def _along(value: Operand, role: str, x: Operand, axis: int | None) -> Operand:
    """Lays a vector along an axis of `x`."""
    if value.ndim != 1:
        return value
    if value.size == 1:
        return reshape(value, ())
    if axis is None:
        raise Error(f"{role} has {value.size} values; say along which axis")
    return reshape(value, (value.size,) + (1,) * (x.ndim - 1 - arguments.axis_index(axis, x.ndim)))


@result_follows_input
def prelu(
    x: ArrayLike | Tensor,
    weight: ArrayLike | Tensor,
    *,
    layout: str = "NDHWC",
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """x * weight below zero. A vector has one weight per channel, and other shapes broadcast."""
    source = as_operand(x, "input", FLOAT32)
    channels = 1 if arguments.layout(layout) and source.ndim > 1 else -1
    slopes = _along(_as_partner(weight, "weight", source), "weight", source, channels)
    return _combine("prelu", source, slopes, device, out)


@result_follows_input
def relu(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """max(x, 0)."""
    return _activate("relu", x, device, out)


@result_follows_input
def leaky_relu(
    x: ArrayLike | Tensor,
    negative_slope: float = 0.01,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """x * negative_slope below zero."""
    return _activate("leaky_relu", x, device, out, negative_slope=negative_slope)


@result_follows_input
def elu(
    x: ArrayLike | Tensor, alpha: float = 1, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """(exp(x) - 1) * alpha below zero."""
    return _activate("elu", x, device, out, alpha=alpha)


@result_follows_input
def sigmoid(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """1 / (1 + exp(-x))."""
    return _activate("sigmoid", x, device, out)


@result_follows_input
def tanh(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """The hyperbolic tangent."""
    return _activate("tanh", x, device, out)


@result_follows_input
def erf(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """The error function."""
    return _activate("erf", x, device, out)


@result_follows_input
def silu(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """x * sigmoid(x), also called Swish."""
    return _activate("swish", x, device, out)


@result_follows_input
def hardswish(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """x * hardsigmoid(x)."""
    return _activate("hard_swish", x, device, out)


@result_follows_input
def hardsigmoid(
    x: ArrayLike | Tensor,
    alpha: float = 1 / 6,
    beta: float = 0.5,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """x * alpha + beta, kept within 0 to 1. The default alpha is PyTorch's; ONNX's is 0.2."""
    return _activate("hard_sigmoid", x, device, out, alpha=alpha, beta=beta)


@result_follows_input
def round_(x: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None) -> Operand:
    """The nearest whole number, with ties to even."""
    return _activate("round", x, device, out)


@result_follows_input
def gelu(
    x: ArrayLike | Tensor,
    approximate: str = "none",
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """x times the normal distribution at x. `approximate` may be "tanh"."""
    kind = "gelu_tanh" if arguments.enum(approximate, "approximate", ("none", "tanh")) else "gelu"
    return _activate(kind, x, device, out)


@result_follows_input
def clip(
    x: ArrayLike | Tensor,
    min: float | None = None,
    max: float | None = None,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """`x` kept within two numbers."""
    sources = [_as_partner(x, "input", None)]
    dtype = _result_type("clip", sources, (min, max))
    low = -math.inf if min is None else arguments.real(min, "min")
    high = math.inf if max is None else arguments.real(max, "max")
    step = structs.Step(_KINDS["clip"], low, high)
    if dtype.kind != "f" and (step.alpha, step.beta) != (low, high):
        raise Error(f"clip: float32 cannot hold the bounds {min} and {max}; use minimum and maximum")
    return _step(step, sources, dtype, device, out)


def _code(dtype: DTypeLike) -> int:
    return c_type(native_dtype(dtype, "the result"), "the result")


@result_follows_input
def cast(
    x: ArrayLike | Tensor, dtype: DTypeLike, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """`x` as another type. Floats become integers towards zero, and saturate."""
    return _run(
        structs.ElementwiseParams(converts=True, dtype=_code(dtype)), [as_operand(x, "input")], device, out
    )


def _scale_and_zero(
    x: Operand, scale: object, zero_point: object, axis: int | None
) -> tuple[Operand, Operand]:
    scales = as_operand(scale, "scale", FLOAT32)
    if scales.dtype == np.float64:  # as NumPy's arithmetic gives them
        scales = np.asarray(scales, FLOAT32)
    zeros = as_operand(zero_point, "zero_point", np.dtype(np.int32))
    return _along(scales, "scale", x, axis), _along(zeros, "zero_point", x, axis)


@result_follows_input
def quantize(
    x: ArrayLike | Tensor,
    scale: ArrayLike | Tensor,
    zero_point: ArrayLike | Tensor = 0,
    dtype: DTypeLike | None = None,
    *,
    axis: int | None = None,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """round(x / scale) + zero_point, saturated. `dtype` is int8 if the zero point is, and else uint8.

    With `axis`, the scale and the zero point may have a value for each entry along it.
    """
    source = as_operand(x, "input", FLOAT32)
    scales, zeros = _scale_and_zero(source, scale, zero_point, axis)
    if dtype is None:
        dtype = np.int8 if zeros.dtype == np.int8 else np.uint8
    return _run(library.quantize_steps(_code(dtype)), [source, scales, zeros], device, out)


@result_follows_input
def dequantize(
    x: ArrayLike | Tensor,
    scale: ArrayLike | Tensor,
    zero_point: ArrayLike | Tensor = 0,
    dtype: DTypeLike = np.float32,
    *,
    axis: int | None = None,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """(x - zero_point) * scale, the reverse of `quantize`."""
    source = as_operand(x, "input")
    scales, zeros = _scale_and_zero(source, scale, zero_point, axis)
    return _run(library.dequantize_steps(_code(dtype)), [source, zeros, scales], device, out)
