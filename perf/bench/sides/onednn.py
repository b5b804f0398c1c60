"""oneDNN, with packed weights, in the faster of its own layout and NDHWC."""

import functools
import sys
from ctypes import CDLL, POINTER, Structure, byref, c_bool, c_float, c_int, c_int32, c_int64, c_void_p
from pathlib import Path

import numpy as np

from ..cases import Array, Layer
from ..native import compile_c
from . import Job, least_time

_PREFIX = Path(sys.prefix)
_OPTIONS = ("-shared", "-fPIC", "-idirafter", str(_PREFIX / "include"))
_library = CDLL(
    str(compile_c(Path(__file__).with_suffix(".c"), *_OPTIONS, dependency=_PREFIX / "lib/libdnnl.so"))
)


class _Problem(Structure):
    _fields_ = (
        *((name, c_int64 * 12) for name in ("x_dims", "w_dims", "y_dims", "stride", "gaps", "pad")),
        *((name, c_void_p) for name in ("x", "w", "bias")),
        ("scales", c_float * 3),
        ("y_zero", c_int32),
        ("groups", c_int32),
        ("quantized", c_bool),
        ("own_layout", c_bool),
    )


class _Convolution(c_void_p):
    def __del__(self) -> None:
        _library.convolution_destroy(self)


_library.convolution_create.restype = _Convolution
_library.convolution_is_ndhwc.restype = c_bool
_library.dnnl_version.restype = POINTER(c_int)


def version() -> str:
    return ".".join(map(str, _library.dnnl_version()[:3]))


def prepare(layer: Layer, dtype: str) -> Job:
    x, w, bias = layer.data(dtype)
    scales, groups, quantized = layer.scales, layer.groups, dtype == "uint8"
    if quantized:
        bias = (bias * scales.x * scales.w).astype(np.float32)
    weights_dims = (layer.cout // groups, layer.cin // groups, *layer.kernel)
    problem = _Problem(
        (layer.n, layer.cin, *layer.input),
        (groups, *weights_dims) if groups > 1 else weights_dims,
        (layer.n, layer.cout, *layer.output),
        layer.stride,
        tuple(dilation - 1 for dilation in layer.dilation),
        layer.pad,
        *(array.ctypes.data for array in (x, w, bias)),
        scales[:3],
        scales.y_zero,
        groups,
        quantized,
        own_layout=True,
    )
    variants = [_library.convolution_create(byref(problem))]
    if not _library.convolution_is_ndhwc(variants[0]):
        problem.own_layout = False
        variants.append(_library.convolution_create(byref(problem)))

    def output() -> Array:
        y = np.empty((layer.n, *layer.output, layer.cout), dtype)
        _library.convolution_read(variants[0], c_void_p(y.ctypes.data))
        return y

    return Job(least_time(*(functools.partial(_library.convolution_run, v) for v in variants)), output)
