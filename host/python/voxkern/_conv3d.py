"""3D convolution, in one call or prepared."""

from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arguments as arguments
from . import _arrays as arrays
from . import _library as library
from . import _structs as structs
from ._arguments import Padding, Triple
from ._arrays import FLOAT32, Array, DType, Shape
from ._conv3d_params import (
    Activation,
    Quant,
    as_filter,
    check_type,
    make_settings,
    set_filter,
    set_transposed,
)
from ._device import Device, Tensor
from ._dispatch import compute, operator
from ._operands import (
    Operand,
    Out,
    as_operand,
    choose_device,
    deliver,
    describe,
    destination,
    result_follows_input,
)

_EIGHT_BIT = (np.dtype(np.uint8), np.dtype(np.int8))


def _output_shape(params: structs.Conv3dParams, x: structs.Tensor) -> Shape:
    y = structs.Tensor()
    library.conv3d_output(params, x, y)
    return arrays.shape_of(y)


def _likely_input_type(w: object, params: structs.Conv3dParams) -> DType:
    """The weights' type, unless only unsigned input can have the zero points."""
    weights_type = as_operand(w, "weights").dtype
    if not params.quantization:
        return weights_type if weights_type in (np.float16, *_EIGHT_BIT) else FLOAT32
    zeros = params.quantization.contents
    unsigned = weights_type == np.uint8 or max(zeros.x_zero, zeros.w_zero, zeros.y_zero) > 127
    return np.dtype(np.uint8 if unsigned else np.int8)


def _convolve(
    params: structs.Conv3dParams,
    x: object,
    w: object,
    bias: object,
    device: str | Device,
    out: Operand | None,
) -> Operand:
    source = as_operand(x, "input", _likely_input_type(w, params) if arrays.is_literal(x) else None)
    check_type(source.dtype, "input")
    set_filter(params, *as_filter(w, bias, source.dtype, bool(params.quantization)))
    return compute(operator("conv3d", conv3d=params), [source], device, out)


@result_follows_input
def conv3d(
    x: ArrayLike | Tensor,
    w: ArrayLike | Tensor,
    bias: ArrayLike | Tensor | None = None,
    stride: Triple = 1,
    dilation: Triple = 1,
    padding: Padding = 0,
    groups: int = 1,
    activation: Activation = None,
    layout: str = "NDHWC",
    weights_layout: str = "DHWIO",
    quant: Quant | None = None,
    device: str | Device = "auto",
    *,
    ceil_mode: bool = False,
    algorithm: str | None = None,
    out: Operand | None = None,
) -> Operand:
    """Convolves `x` with `w`, which is packed anew on each call: `Conv3d` does that once.

    stride, dilation: an integer or (d, h, w).
    padding: those, "same", "valid", or three (before, after) pairs.
    activation: "relu", "relu6", "leaky_relu", ("leaky_relu", slope) or ("clamp", min, max).
    layout, weights_layout: PyTorch's are "NCDHW" and "OIDHW".
    ceil_mode: rounds the output's size up.
    algorithm: forces one by name, with optional settings, as `Conv3d.algorithm` shows them.
    """
    params = make_settings(
        stride, dilation, padding, groups, activation, layout, weights_layout, quant, ceil_mode, algorithm
    )
    return _convolve(params, x, w, bias, device, out)


@result_follows_input
def conv_transpose3d(
    x: ArrayLike | Tensor,
    w: ArrayLike | Tensor,
    bias: ArrayLike | Tensor | None = None,
    stride: Triple = 1,
    padding: Padding = 0,
    output_padding: Triple = 0,
    groups: int = 1,
    dilation: Triple = 1,
    *,
    activation: Activation = None,
    layout: str = "NDHWC",
    weights_layout: str = "DHWIO",
    algorithm: str | None = None,
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """The transpose of `conv3d` with the same weights, so their O counts this input's channels.

    PyTorch's weights go in as they are, with weights_layout="OIDHW".
    """
    params = make_settings(
        stride, dilation, padding, groups, activation, layout, weights_layout, None, False, algorithm
    )
    set_transposed(params, output_padding)
    return _convolve(params, x, w, bias, device, out)


class Conv3d:
    """A convolution prepared for one input shape: chosen, compiled, and with a packed copy of the weights.

    The parameters are those of `conv3d`. `dtype` is the input's type, which the weights imply but for int8:
    those serve uint8 and int8 input, and without `dtype` the second type is prepared when it first comes.
    """

    def __init__(
        self,
        shape: Sequence[int],
        w: ArrayLike | Tensor,
        bias: ArrayLike | Tensor | None = None,
        stride: Triple = 1,
        dilation: Triple = 1,
        padding: Padding = 0,
        groups: int = 1,
        activation: Activation = None,
        layout: str = "NDHWC",
        weights_layout: str = "DHWIO",
        quant: Quant | None = None,
        device: str | Device = "auto",
        *,
        ceil_mode: bool = False,
        algorithm: str | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        params = make_settings(
            stride, dilation, padding, groups, activation, layout, weights_layout, quant, ceil_mode, algorithm
        )
        self._set_up(params, shape, w, bias, dtype, device)

    def _set_up(
        self,
        params: structs.Conv3dParams,
        shape: Sequence[int],
        w: object,
        bias: object,
        dtype: DTypeLike | None,
        device: str | Device,
    ) -> None:
        self._dtype = _likely_input_type(w, params) if dtype is None else arrays.native_dtype(dtype, "input")
        check_type(self._dtype, "input")
        weights, biases = as_filter(w, bias, self._dtype, bool(params.quantization))
        serves_both = dtype is None and weights.dtype == np.int8
        if serves_both:
            weights, biases = weights.copy(), None if biases is None else biases.copy()
        set_filter(params, weights, biases)

        if getattr(shape, "ndim", 1) > 1:
            raise library.Error(
                f"{type(self).__name__} takes the input's shape, such as x.shape, and not the input"
            )
        self._input_shape = arguments.extents(shape, "the input's shape")
        self._output_shape = _output_shape(params, arrays.describe_dense(self._input_shape, self._dtype))
        self._device = choose_device(device, (w,))
        self._handles = {self._dtype: self._prepare(params, self._dtype)}
        self._params = params if serves_both else None

    def _prepare(self, params: structs.Conv3dParams, dtype: DType) -> library.Conv3dHandle:
        handle = library.Conv3dHandle()
        x = arrays.describe_dense(self._input_shape, dtype)
        library.conv3d_create(self._device._handle, params, x, handle)
        return handle

    def _handle_for(self, dtype: DType) -> library.Conv3dHandle:
        if dtype in self._handles:
            return self._handles[dtype]
        if self._params is None or dtype not in _EIGHT_BIT:
            raise library.Error(f"conv3d: input has type {dtype}, expected {self._dtype}")
        return self._handles.setdefault(dtype, self._prepare(self._params, dtype))

    @overload
    def __call__(self, x: Tensor, out: None = None) -> Tensor: ...
    @overload
    def __call__(self, x: ArrayLike, out: None = None) -> Array: ...
    @overload
    def __call__(self, x: ArrayLike | Tensor, out: Out) -> Out: ...
    def __call__(self, x: ArrayLike | Tensor, out: Operand | None = None) -> Operand:
        source = as_operand(x, "input", self._dtype)
        handle = self._handle_for(source.dtype)
        home = self._device if isinstance(source, Tensor) else None
        y = destination(out, self._output_shape, source.dtype, home)
        library.conv3d_run(handle, describe(source), describe(y))
        return deliver(y, out)

    @property
    def _info(self) -> structs.Conv3dInfo:
        info: structs.Conv3dInfo = library.conv3d_get_info(self._handles[self._dtype]).contents
        return info

    @property
    def device(self) -> Device:
        return self._device

    @property
    def input_shape(self) -> Shape:
        return self._input_shape

    @property
    def output_shape(self) -> Shape:
        return self._output_shape

    @property
    def algorithm(self) -> str:
        """What was chosen, with its settings, as `algorithm=` takes it."""
        return library.text(self._info.algorithm)

    @property
    def problem(self) -> str:
        """The notation that `voxkern bench` and `voxkern tune` take."""
        return library.text(self._info.problem)

    @property
    def workspace(self) -> int:
        """Bytes of the device's scratch memory, which all its operators share."""
        return int(self._info.workspace)

    def __deepcopy__(self, memo: object) -> "Conv3d":
        return self

    def __repr__(self) -> str:
        return f"<voxkern.{type(self).__name__} {self.problem} by {self.algorithm} on {self._device.name}>"


class ConvTranspose3d(Conv3d):
    """`conv_transpose3d`, prepared for one input shape."""

    def __init__(
        self,
        shape: Sequence[int],
        w: ArrayLike | Tensor,
        bias: ArrayLike | Tensor | None = None,
        stride: Triple = 1,
        padding: Padding = 0,
        output_padding: Triple = 0,
        groups: int = 1,
        dilation: Triple = 1,
        *,
        activation: Activation = None,
        layout: str = "NDHWC",
        weights_layout: str = "DHWIO",
        algorithm: str | None = None,
        device: str | Device = "auto",
        dtype: DTypeLike | None = None,
    ) -> None:
        params = make_settings(
            stride, dilation, padding, groups, activation, layout, weights_layout, None, False, algorithm
        )
        set_transposed(params, output_padding)
        self._set_up(params, shape, w, bias, dtype, device)
