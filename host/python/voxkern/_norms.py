"""Normalisation: (x - mean) / sqrt(variance + eps) * weight + bias, with one weight and bias per channel."""

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as structs
from ._arrays import FLOAT32
from ._device import Device, Tensor
from ._dispatch import compute, operator
from ._operands import Operand, as_operand, result_follows_input

_TINY = float(np.finfo(FLOAT32).tiny)


def _params(layout: str, groups: int, eps: float) -> structs.NormParams:
    epsilon = arguments.real(eps, "eps")
    # C would take 0 for its default.
    return structs.NormParams(arguments.layout(layout), groups, _TINY if 0 <= epsilon < _TINY else epsilon)


def _or_filled(value: object, role: str, like: Operand, fill: int) -> Operand:
    """C's inputs may only be left off from the end."""
    return np.full(like.shape, fill, FLOAT32) if value is None else as_operand(value, role, FLOAT32)


def _norm(
    params: structs.NormParams,
    x: object,
    weight: object,
    bias: object,
    device: str | Device,
    out: Operand | None,
) -> Operand:
    sources = [as_operand(x, "input", FLOAT32)]
    if bias is not None:
        shift = as_operand(bias, "bias", FLOAT32)
        sources += [_or_filled(weight, "weight", shift, 1), shift]
    elif weight is not None:
        sources.append(as_operand(weight, "weight", FLOAT32))
    return compute(operator("norm", norm=params), sources, device, out)


@result_follows_input
def instance_norm(
    x: ArrayLike | Tensor,
    weight: ArrayLike | Tensor | None = None,
    bias: ArrayLike | Tensor | None = None,
    eps: float = 1e-5,
    *,
    layout: str = "NDHWC",
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """With the statistics of each channel of each batch entry."""
    return _norm(_params(layout, 0, eps), x, weight, bias, device, out)


@result_follows_input
def group_norm(
    x: ArrayLike | Tensor,
    num_groups: int,
    weight: ArrayLike | Tensor | None = None,
    bias: ArrayLike | Tensor | None = None,
    eps: float = 1e-5,
    *,
    layout: str = "NDHWC",
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """With the statistics of each group of adjacent channels of each batch entry."""
    params = _params(layout, arguments.integer(num_groups, "num_groups", least=1), eps)
    return _norm(params, x, weight, bias, device, out)


@result_follows_input
def batch_norm(
    x: ArrayLike | Tensor,
    running_mean: ArrayLike | Tensor,
    running_var: ArrayLike | Tensor,
    weight: ArrayLike | Tensor | None = None,
    bias: ArrayLike | Tensor | None = None,
    *,
    eps: float = 1e-5,
    layout: str = "NDHWC",
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """With the given statistics, as at inference."""
    mean = as_operand(running_mean, "running_mean", FLOAT32)
    sources = [
        as_operand(x, "input", FLOAT32),
        _or_filled(weight, "weight", mean, 1),
        _or_filled(bias, "bias", mean, 0),
        mean,
        as_operand(running_var, "running_var", FLOAT32),
    ]
    return compute(operator("batch_norm", norm=_params(layout, 0, eps)), sources, device, out)
