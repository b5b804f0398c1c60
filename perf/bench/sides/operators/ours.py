"""voxkern's Python functions on NumPy arrays, into an output that exists already."""

import functools
from typing import Any

import numpy as np

import voxkern as vk

from ...cases import Array
from ...problems import BINARY, TYPES, UNARY, Problem
from .. import Job, least_time
from ..ours import version
from . import Calls, choose, plainly

__all__ = ["prepare", "version"]

_open = functools.cache(vk.Device)


def _conv3d(p: Problem, *xs: Array, **rest: Any) -> Any:
    function: Any = vk.conv_transpose3d if "transposed" in p.settings else vk.conv3d
    return function(
        *xs, stride=p["stride"], padding=p["pad"], layout=p.layout, weights_layout="OIDHW", **rest
    )


def _pool3d(p: Problem, x: Array, **rest: Any) -> Any:
    if "global" in p.settings:
        return vk.global_avg_pool3d(x, layout=p.layout, **rest)
    window = (p["kernel"], p["stride"], p["pad"])
    if p["mode"] == "max":
        return vk.max_pool3d(x, *window, layout=p.layout, **rest)
    return vk.avg_pool3d(x, *window, count_include_pad=False, layout=p.layout, **rest)


def _matmul(p: Problem, a: Array, b: Array, **rest: Any) -> Any:
    return vk.gemm(a, b, trans_b=True, **rest) if p.settings else vk.matmul(a, b, **rest)


_PLAIN = {*BINARY, *UNARY, "prelu", "quantize", "dequantize"} - {"gelu_tanh"}
_RENAMED = {"min": "minimum", "max": "maximum", "swish": "silu", "hard_swish": "hardswish"}
_CALLS: Calls = {
    **plainly({name: getattr(vk, _RENAMED.get(name, name)) for name in _PLAIN}),
    "gelu_tanh": lambda p, x, **rest: vk.gelu(x, "tanh", **rest),
    "hard_sigmoid": lambda p, x, **rest: vk.hardsigmoid(x, p["alpha"], **rest),
    "clip": lambda p, x, **rest: vk.clip(x, p["min"], p["max"], **rest),
    "cast": lambda p, x, **rest: vk.cast(x, TYPES[p["to"]], **rest),
    "conv3d": _conv3d,
    "pool3d": _pool3d,
    "matmul": _matmul,
    "upsample3d": lambda p, x, **rest: vk.upsample3d(x, p["factors"], p.layout, **rest),
    "resize3d": lambda p, x, **rest: vk.resize3d(x, p["size"], mode=p["mode"], layout=p.layout, **rest),
    "norm": lambda p, x, *terms, **rest: vk.group_norm(x, p["groups"], *terms, layout=p.layout, **rest),
    "batch_norm": lambda p, x, *v, **rest: vk.batch_norm(x, *v[2:], *v[:2], layout=p.layout, **rest),
    "mean": lambda p, x, **rest: vk.mean(x, p["axes"], **rest),
    "argmax": lambda p, x, **rest: vk.argmax(x, p["axis"], **rest),
    "softmax": lambda p, x, **rest: vk.softmax(x, p["axis"], **rest),
    "concat": lambda p, *xs, **rest: vk.concat(xs, p["axis"], **rest),
    "stack": lambda p, *xs, **rest: vk.stack(xs, p["axis"], **rest),
    "unstack": lambda p, x, **rest: vk.unstack(x, p["axis"], **rest),
    "tile": lambda p, x, **rest: vk.tile(x, p["repeats"], **rest),
    "pad": lambda p, x, **rest: vk.pad(x, p.pad_widths, p["mode"], **rest),
    "slice": lambda p, x, **rest: vk.slice(x, p["ranges"], **rest),
    "transpose": lambda p, x, **rest: vk.transpose(x, p["axes"], **rest),
    "expand": lambda p, x, **rest: vk.expand(x, p["size"], **rest),
    "reshape": lambda p, x, **rest: vk.reshape(x, p["size"], **rest),
}


def prepare(problem: Problem, device: str) -> Job:
    call = functools.partial(choose(_CALLS, problem), problem, *problem.data(), device=_open(device))
    out = call()
    if problem.operator == "reshape":  # which gives a view of its input
        out = out.copy()
    return Job(least_time(lambda: call(out=out)), lambda: np.asarray(out))
