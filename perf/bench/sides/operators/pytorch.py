"""PyTorch. An NDHWC volume is a channels-last tensor to it."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from ...problems import TYPES, Problem
from .. import Job, least_time
from ..pytorch import version
from . import Calls, choose, plainly

__all__ = ["prepare", "version"]


def _on_volumes(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def call(p: Problem, x: Tensor, *rest: Tensor) -> Tensor:
        if p.layout == "NCDHW":
            return function(p, x, *rest)
        return function(p, x.permute(0, 4, 1, 2, 3), *rest).permute(0, 2, 3, 4, 1)

    return call


def _conv3d(p: Problem, *xs: Tensor) -> Tensor:
    function = functional.conv_transpose3d if "transposed" in p.settings else functional.conv3d
    return function(*xs, stride=p["stride"], padding=p["pad"])


def _pool3d(p: Problem, x: Tensor) -> Tensor:
    if "global" in p.settings:
        return functional.adaptive_avg_pool3d(x, 1)
    window = (p["kernel"], p["stride"], p["pad"])
    if p["mode"] == "max":
        return functional.max_pool3d(x, *window)
    # It has no average of f16 on the CPU.
    return functional.avg_pool3d(x.float(), *window, count_include_pad=False).to(x.dtype)


def _pad(p: Problem, x: Tensor) -> Tensor:
    widths = [n for pair in reversed(p.pad_widths) for n in pair]
    if p["mode"] == "constant":
        return functional.pad(x, widths)
    mode = "replicate" if p["mode"] == "edge" else "reflect"
    if any(widths[:2]):
        return functional.pad(x, widths[:6], mode)
    return functional.pad(x.movedim(-1, 1), widths[2:8], mode).movedim(1, -1)


def _slice(p: Problem, x: Tensor) -> Tensor:
    return x.flip(-1) if p["ranges"][-1].step == -1 else x[p["ranges"]].clone()


def _prelu(p: Problem, x: Tensor, slopes: Tensor) -> Tensor:
    axis = slopes.shape.index(slopes.numel())
    return functional.prelu(x.movedim(axis, 1), slopes.flatten()).movedim(1, axis)


def _batch_norm(p: Problem, x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return functional.batch_norm(x, mean, variance, scale, bias)


_CALLS: Calls = {
    "conv3d": _on_volumes(_conv3d),
    "pool3d": _on_volumes(_pool3d),
    "upsample3d": _on_volumes(lambda p, x: functional.interpolate(x, scale_factor=p["factors"])),
    "resize3d": _on_volumes(lambda p, x: functional.interpolate(x, p["size"], mode=p["mode"])),
    "norm": _on_volumes(lambda p, x, scale, bias: functional.group_norm(x, p["groups"], scale, bias)),
    "batch_norm": _on_volumes(_batch_norm),
    **plainly(
        {
            name: getattr(torch, name)
            for name in ("add", "sub", "mul", "div", "sigmoid", "tanh", "erf", "round")
        }
    ),
    **plainly({name: getattr(functional, name) for name in ("relu", "leaky_relu", "elu", "gelu")}),
    **plainly(
        {
            "min": torch.minimum,
            "max": torch.maximum,
            "swish": functional.silu,
            "hard_swish": functional.hardswish,
        }
    ),
    "prelu": _prelu,
    "gelu_tanh": lambda p, x: functional.gelu(x, approximate="tanh"),
    "hard_sigmoid": lambda p, x: functional.hardsigmoid(x),
    "clip": lambda p, x: x.clamp(p["min"], p["max"]),
    "cast": lambda p, x: x.to(getattr(torch, TYPES[p["to"]])),
    "quantize": lambda p, x, scale, zero: (x.float() / scale).round_().add_(zero).clamp_(0, 255).byte(),
    "dequantize": lambda p, x, scale, zero: x.float().sub_(zero).mul_(scale),
    "matmul": lambda p, a, b: functional.linear(a, b) if p.settings else a @ b,
    "mean": lambda p, x: x.mean(p["axes"]),
    "argmax": lambda p, x: x.argmax(p["axis"]),
    "softmax": lambda p, x: x.softmax(p["axis"]),
    "concat": lambda p, *xs: torch.cat(xs, p["axis"]),
    "stack": lambda p, *xs: torch.stack(xs, p["axis"]),
    "unstack": lambda p, x: x.movedim(p["axis"], 0).clone(),
    "tile": lambda p, x: x.repeat(p["repeats"]),
    "pad": _pad,
    "slice": _slice,
    "transpose": lambda p, x: x.permute(p["axes"]).contiguous(),
    "expand": lambda p, x: x.expand(p["size"]).contiguous(),
    "reshape": lambda p, x: x.reshape(p["size"]).clone(),
}


def prepare(problem: Problem) -> Job:
    call = functools.partial(choose(_CALLS, problem), problem, *map(torch.from_numpy, problem.data()))
    y = call()
    return Job(least_time(call), y.numpy)
