"""Operators that sum or search along axes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arguments as arguments
from . import _structs as structs
from ._arrays import FLOAT32, c_type, native_dtype
from ._copies import copy
from ._device import Device, Tensor
from ._dispatch import compute, operator
from ._operands import Operand, as_operand, result_follows_input
from ._reshapes import reshape


@result_follows_input
def softmax(
    x: ArrayLike | Tensor, axis: int = -1, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """exp(x) over its sum along `axis`."""
    return compute(
        operator("softmax", axis=arguments.axis(axis)), [as_operand(x, "input", FLOAT32)], device, out
    )


@result_follows_input
def mean(
    x: ArrayLike | Tensor,
    axis: int | Sequence[int] | None = None,
    *,
    keepdims: bool = False,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """The mean along some axes, or along all."""
    source, axes = as_operand(x, "input", FLOAT32), () if axis is None else arguments.axes(axis)
    if axis is not None and not axes:  # C would take all
        return copy(source, device=device, out=out)
    params = structs.MeanParams(len(axes), axes, arguments.flag(keepdims, "keepdims"))
    return compute(operator("mean", mean=params), [source], device, out)


@result_follows_input
def argmax(
    x: ArrayLike | Tensor,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    select_last_index: bool = False,
    dtype: DTypeLike = np.int64,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """The index of the largest element along `axis`, or in the flattened input, as `dtype`."""
    source, index_type = as_operand(x, "input", FLOAT32), native_dtype(dtype, "the indices")
    if index_type.kind not in "iu":
        raise arguments.wrong("dtype", index_type, "an integer type")
    keeps = arguments.flag(keepdims, "keepdims")
    if axis is None:
        source, axis = reshape(source, (1,) * (source.ndim - 1) * keeps + (source.size,)), -1
    last = arguments.flag(select_last_index, "select_last_index")
    params = structs.ArgmaxParams(arguments.axis(axis), keeps, last, c_type(index_type, "the index"))
    return compute(operator("argmax", argmax=params), [source], device, out)


def _product(
    params: structs.MatmulParams, values: Sequence[object], device: str | Device, out: Operand | None
) -> Operand:
    halves = any(getattr(value, "dtype", None) == np.float16 for value in values)
    dtype = np.dtype(np.float16) if halves else FLOAT32  # of lists
    sources = [as_operand(value, role, dtype) for value, role in zip(values, "abc", strict=False)]
    return compute(operator("matmul", matmul=params), sources, device, out)


@result_follows_input
def matmul(
    a: ArrayLike | Tensor, b: ArrayLike | Tensor, *, device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """NumPy's `matmul`: leading axes broadcast, and a vector counts as one row or column."""
    return _product(structs.MatmulParams(), (a, b), device, out)


@result_follows_input
def gemm(
    a: ArrayLike | Tensor,
    b: ArrayLike | Tensor,
    c: ArrayLike | Tensor | None = None,
    alpha: float = 1,
    beta: float = 1,
    trans_a: bool = False,
    trans_b: bool = False,
    *,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """alpha * a @ b + beta * c, where `c` broadcasts. PyTorch's `linear` is this with `trans_b`."""
    transposes = arguments.flag(trans_a, "trans_a"), arguments.flag(trans_b, "trans_b")
    params = structs.MatmulParams(
        *transposes, True, arguments.real(alpha, "alpha"), arguments.real(beta, "beta")
    )
    return _product(params, (a, b) if c is None else (a, b, c), device, out)
