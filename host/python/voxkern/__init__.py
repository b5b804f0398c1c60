"""3D neural networks and their operators on OpenCL devices and the host CPU."""

from ._conv3d import Conv3d, ConvTranspose3d, conv3d, conv_transpose3d
from ._conv3d_params import Quant
from ._copies import copy, expand, pad, tile, transpose, upsample3d
from ._copies import slice_ as slice
from ._device import Device, DeviceInfo, Tensor, devices
from ._elementwise import (
    add,
    cast,
    clip,
    dequantize,
    divide,
    elu,
    erf,
    gelu,
    hardsigmoid,
    hardswish,
    leaky_relu,
    maximum,
    minimum,
    multiply,
    prelu,
    quantize,
    relu,
    sigmoid,
    silu,
    subtract,
    tanh,
)
from ._elementwise import round_ as round
from ._joins import concat, split, stack, unstack
from ._library import Error
from ._library import version as _version
from ._model import Model, Port
from ._norms import batch_norm, group_norm, instance_norm
from ._plan import Layer, Memory, Plan
from ._reductions import argmax, gemm, matmul, mean, softmax
from ._reshapes import flatten, reshape, squeeze, unsqueeze
from ._segment import Segmentation, Segmenter, segment
from ._windows import avg_pool3d, global_avg_pool3d, global_max_pool3d, max_pool3d, resize3d

__version__: str = _version()

# Where NumPy's name and PyTorch's differ, both work.
concatenate, interpolate, permute = concat, resize3d, transpose
sub, mul, div = subtract, multiply, divide

__all__ = [
    "Conv3d",
    "ConvTranspose3d",
    "Device",
    "DeviceInfo",
    "Error",
    "Layer",
    "Memory",
    "Model",
    "Plan",
    "Port",
    "Quant",
    "Segmentation",
    "Segmenter",
    "Tensor",
    "add",
    "argmax",
    "avg_pool3d",
    "batch_norm",
    "cast",
    "clip",
    "concat",
    "concatenate",
    "conv3d",
    "conv_transpose3d",
    "copy",
    "dequantize",
    "devices",
    "div",
    "divide",
    "elu",
    "erf",
    "expand",
    "flatten",
    "gelu",
    "gemm",
    "global_avg_pool3d",
    "global_max_pool3d",
    "group_norm",
    "hardsigmoid",
    "hardswish",
    "instance_norm",
    "interpolate",
    "leaky_relu",
    "matmul",
    "max_pool3d",
    "maximum",
    "mean",
    "minimum",
    "mul",
    "multiply",
    "pad",
    "permute",
    "prelu",
    "quantize",
    "relu",
    "reshape",
    "resize3d",
    "round",
    "segment",
    "sigmoid",
    "silu",
    "slice",
    "softmax",
    "split",
    "squeeze",
    "stack",
    "sub",
    "subtract",
    "tanh",
    "tile",
    "transpose",
    "unsqueeze",
    "unstack",
    "upsample3d",
]
