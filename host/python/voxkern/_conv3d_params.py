"""conv3d's arguments as the C library's parameter struct."""

from ctypes import c_float, pointer
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _arrays as arrays
from . import _structs as structs
from ._arguments import Padding, Triple
from ._arrays import FLOAT32, Array, DType
from ._library import Error

Activation: TypeAlias = str | tuple[str, float] | tuple[str, float, float] | None

_SHORT_ACTIVATIONS = {"relu6": ("clamp", 0, 6), "leaky_relu": ("leaky_relu", 0.01)}
_ACTIVATION_FIELDS = {"none": (), "relu": (), "clamp": ("min", "max"), "leaky_relu": ("slope",)}


@dataclass(frozen=True)
class Quant:
    """The (scale, zero) of 8-bit input, weights and output: real = scale * (stored - zero).

    The weights may have a scale for each output channel. `rounding` is "fixed_point" (Arm Compute Library's
    rule) or "nearest_even" (ONNX Runtime's).
    """

    x: tuple[float, int]
    w: tuple[ArrayLike, int]
    y: tuple[float, int]
    rounding: str = "fixed_point"


def _per_channel(value: object) -> tuple[Any, ...]:
    """A reduction over the weights with `keepdims` leaves axes of length 1."""
    return arguments.entries(np.squeeze(value) if isinstance(value, np.ndarray) else value)


def _quantization(quant: Quant) -> structs.Quantization:
    if not isinstance(quant, Quant):
        raise arguments.wrong("quant", quant, "a Quant")
    result = structs.Quantization(rounding=arguments.enum(quant.rounding, "rounding", structs.ROUNDINGS))
    for role in "xwy":
        scale, zero = arguments.items(getattr(quant, role), f"quant.{role}", 2, "a pair (scale, zero)")
        # ONNX files repeat the zero point for each channel.
        zeros = {arguments.integer(z, f"the zero point of quant.{role}", bits=32) for z in _per_channel(zero)}
        if len(zeros) != 1:
            raise arguments.wrong(f"the zero point of quant.{role}", zero, "the same for all channels")
        setattr(result, f"{role}_zero", zeros.pop())
        scales = [arguments.real(entry, f"the scale of quant.{role}") for entry in _per_channel(scale)]
        if len(scales) == 1:
            setattr(result, f"{role}_scale", scales[0])
        elif role == "w":
            result.w_scales, result.w_scale_count = (c_float * len(scales))(*scales), len(scales)
        else:
            raise arguments.wrong(f"the scale of quant.{role}", scale, "one number")
    return result


def _activation(value: Any) -> structs.Activation:
    if value is None:
        return structs.Activation()
    parts = _SHORT_ACTIVATIONS.get(value, (value,)) if isinstance(value, str) else value
    match parts:
        case (str(name), *numbers) if name in _ACTIVATION_FIELDS:
            fields = _ACTIVATION_FIELDS[name]
            if len(numbers) == len(fields):
                values = {f: arguments.real(n, f"{name}'s {f}") for f, n in zip(fields, numbers, strict=True)}
                return structs.Activation(structs.ACTIVATIONS.index(name), **values)
    forms = "'relu', 'relu6', 'leaky_relu', ('leaky_relu', slope) or ('clamp', min, max)"
    raise arguments.wrong("activation", value, forms)


def make_settings(
    stride: Triple,
    dilation: Triple,
    padding: Padding,
    groups: int,
    activation: Activation,
    layout: str,
    weights_layout: str,
    quant: Quant | None,
    ceil_mode: bool,
    algorithm: str | None,
) -> structs.Conv3dParams:
    """All parameters but the weights and the bias."""
    params = structs.Conv3dParams(
        layout=arguments.layout(layout),
        weights_layout=arguments.enum(weights_layout, "weights_layout", structs.WEIGHTS_LAYOUTS),
        stride=arguments.positive_triple(stride, "stride"),
        dilation=arguments.positive_triple(dilation, "dilation"),
        ceil_mode=arguments.flag(ceil_mode, "ceil_mode"),
        groups=arguments.integer(groups, "groups", least=1),
        activation=_activation(activation),
        algorithm=arguments.string(algorithm, "algorithm"),
    )
    arguments.set_padding(params, padding)
    if quant is not None:
        params.quantization = pointer(_quantization(quant))
    return params


def set_transposed(params: structs.Conv3dParams, output_padding: Triple) -> None:
    params.transposed = True
    entries = arguments.per_axis(output_padding, "output_padding")
    params.output_padding = tuple([arguments.integer(entry, "output_padding") for entry in entries])


def check_type(dtype: DType, role: str) -> None:
    """C would see other types as words, and could take those for 8-bit numbers."""
    if not arrays.has_c_type(dtype):
        raise Error(f"conv3d: the type of the {role} is {dtype}; use float32, float16, uint8 or int8")


def _attach(params: structs.Conv3dParams, field: str, array: Array) -> None:
    check_type(array.dtype, field)
    description = arrays.describe(array)
    description.owner = array  # the struct keeps the description alive, and so the array
    setattr(params, field, pointer(description))


def set_filter(params: structs.Conv3dParams, weights: Array, bias: Array | None) -> None:
    _attach(params, "weights", weights)
    if bias is not None:
        _attach(params, "bias", bias)


def as_filter(w: object, bias: object, dtype: DType, quantized: bool) -> tuple[Array, Array | None]:
    """Lists take the types that go with input of type `dtype`."""
    weights = arrays.as_array(w, "weights", dtype)
    bias_dtype = np.dtype(np.int32) if quantized else FLOAT32
    return weights, None if bias is None else arrays.as_array(bias, "bias", bias_dtype)
