"""Pooling and resizing of rank-5 tensors."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as structs
from ._arguments import Padding, Triple
from ._arrays import FLOAT32
from ._device import Device, Tensor
from ._dispatch import compute, find_output, operator
from ._library import Error
from ._operands import Operand, as_operand, describe, result_follows_input

# PyTorch's modes, as ONNX's interpolation and coordinates.
_MODES = {
    "nearest": ("nearest", "asymmetric"),
    "nearest-exact": ("nearest", "tf_half_pixel_for_nn"),
    "trilinear": ("trilinear", "half_pixel"),
}


def _window(
    kernel_size: Triple, stride: Triple | None, padding: Padding, dilation: Triple, ceil_mode: bool
) -> structs.Pool3dParams:
    params = structs.Pool3dParams()
    params.kernel = arguments.positive_triple(kernel_size, "kernel_size")
    params.dilation = arguments.positive_triple(dilation, "dilation")
    params.ceil_mode = arguments.flag(ceil_mode, "ceil_mode")
    if stride is not None:
        params.stride = arguments.positive_triple(stride, "stride")
    arguments.set_padding(params, padding)
    return params


def _pool(
    kind: str, params: structs.Pool3dParams, x: object, layout: str, device: str | Device, out: Operand | None
) -> Operand:
    params.kind, params.layout = structs.POOL_KINDS.index(kind), arguments.layout(layout)
    return compute(operator("pool3d", pool3d=params), [as_operand(x, "input", FLOAT32)], device, out)


@result_follows_input
def max_pool3d(
    x: ArrayLike | Tensor,
    kernel_size: Triple,
    stride: Triple | None = None,
    padding: Padding = 0,
    dilation: Triple = 1,
    ceil_mode: bool = False,
    *,
    layout: str = "NDHWC",
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """The largest value of each window. `stride` defaults to the kernel's size."""
    return _pool("max", _window(kernel_size, stride, padding, dilation, ceil_mode), x, layout, device, out)


@result_follows_input
def avg_pool3d(
    x: ArrayLike | Tensor,
    kernel_size: Triple,
    stride: Triple | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *,
    dilation: Triple = 1,
    layout: str = "NDHWC",
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """The mean of each window. `stride` defaults to the kernel's size."""
    params = _window(kernel_size, stride, padding, dilation, ceil_mode)
    params.counts_padding = arguments.flag(count_include_pad, "count_include_pad")
    return _pool("average", params, x, layout, device, out)


@result_follows_input
def global_max_pool3d(
    x: ArrayLike | Tensor, *, layout: str = "NDHWC", device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """The largest value of each channel, as a volume of one voxel."""
    return _pool("max", structs.Pool3dParams(**{"global": True}), x, layout, device, out)


@result_follows_input
def global_avg_pool3d(
    x: ArrayLike | Tensor, *, layout: str = "NDHWC", device: str | Device = "auto", out: Operand | None = None
) -> Operand:
    """The mean of each channel, as a volume of one voxel."""
    return _pool("average", structs.Pool3dParams(**{"global": True}), x, layout, device, out)


def _set_size(params: structs.Resize3dParams, size: object, scale_factor: object) -> None:
    if (size is None) == (scale_factor is None):
        raise Error("resize3d takes either size or scale_factor")
    if size is not None:
        params.size = arguments.positive_triple(size, "size")
        return
    params.scale = tuple(
        [arguments.real(s, "scale_factor") for s in arguments.per_axis(scale_factor, "scale_factor")]
    )
    if not all(params.scale):  # C would keep the axis as it is
        raise arguments.wrong("scale_factor", scale_factor, "above 0")


def _drop_scales_as_pytorch(op: structs.Operator, source: Operand) -> None:
    """Unlike ONNX, it goes by the output's size alone where corners align or an axis keeps its size."""
    result, _ = find_output(op, describe(source), 1)
    params = op.resize3d
    aligns = structs.COORDINATES[params.coordinates] == "align_corners"
    first = 1 if structs.LAYOUTS[params.layout] == "NDHWC" else 2
    for axis in range(3):
        extent = result.shape[first + axis]
        if extent and (aligns or extent == source.shape[first + axis]):
            params.size[axis], params.scale[axis] = extent, 0


@result_follows_input
def resize3d(
    x: ArrayLike | Tensor,
    size: Triple | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    *,
    coordinates: str | None = None,
    nearest_mode: str = "floor",
    layout: str = "NDHWC",
    device: str | Device = "auto",
    out: Operand | None = None,
) -> Operand:
    """PyTorch's `interpolate`, in the modes "nearest", "nearest-exact" and "trilinear".

    coordinates, nearest_mode: ONNX's `coordinate_transformation_mode` and `nearest_mode`.
    """
    arguments.enum(mode, "mode", tuple(_MODES))
    interpolation, implied = _MODES[mode]
    if align_corners is not None and arguments.flag(align_corners, "align_corners"):
        if coordinates is not None:
            raise Error("resize3d takes either align_corners or coordinates")
        implied = "align_corners"
    params = structs.Resize3dParams(
        interpolation=structs.INTERPOLATIONS.index(interpolation),
        coordinates=arguments.enum(
            implied if coordinates is None else coordinates, "coordinates", structs.COORDINATES
        ),
        nearest=arguments.enum(nearest_mode, "nearest_mode", structs.NEAREST_RULES),
        layout=arguments.layout(layout),
    )
    _set_size(params, size, scale_factor)
    source, op = as_operand(x, "input", FLOAT32), operator("resize3d", resize3d=params)
    if size is None and coordinates is None and mode == "trilinear":
        _drop_scales_as_pytorch(op, source)
    return compute(op, [source], device, out)
