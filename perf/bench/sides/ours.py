"""voxkern, through its Python package."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import voxkern as vk

from ..cases import Array, Copy, Layer
from . import Job, least_time


def version() -> str:
    return vk.__version__


def _job(
    device: vk.Device, call: Callable[..., Any], arrange: Callable[[Any], Array], detail: str = ""
) -> Job:
    out = call()

    def run() -> None:
        call(out=out)
        device.finish()

    run()
    return Job(least_time(run), lambda: arrange(out), detail)


def _conv3d(layer: Layer, device: vk.Device, dtype: str, memory: str, prepared: bool, **options: Any) -> Job:
    x, w, bias = layer.data(dtype)
    options |= {
        "stride": layer.stride,
        "dilation": layer.dilation,
        "padding": layer.pad,
        "groups": layer.groups,
    }
    if dtype == "uint8":
        scales = layer.scales
        options["quant"] = vk.Quant(x=(scales.x, 0), w=(scales.w, 0), y=(scales.y, scales.y_zero))
    channels = options["layout"].index("C")
    x = np.ascontiguousarray(np.moveaxis(x, -1, channels))
    conv = vk.Conv3d(x.shape, w, bias, device=device, dtype=dtype, **options)
    source = device.tensor(x) if memory == "tensors" else x
    call: Callable[..., Any] = functools.partial(conv, source)
    if not prepared:
        call = functools.partial(vk.conv3d, source, w, bias, device=device, **options)
    return _job(device, call, lambda y: np.moveaxis(np.asarray(y), channels, -1), conv.algorithm * prepared)


def _copy(case: Copy, device: vk.Device) -> Job:
    xs = [device.tensor(x) for x in case.data()]
    calls: dict[str, Callable[..., Any]] = {
        "upsample3d": functools.partial(
            vk.upsample3d, xs[0], case.times, "NCDHW" if case.axis == 1 else "NDHWC"
        ),
        "tile": functools.partial(vk.tile, xs[0], case.times),
        "stack": functools.partial(vk.stack, xs, case.axis),
        "unstack": functools.partial(vk.unstack, xs[0], case.axis),
    }
    return _job(device, calls[case.kind], np.stack if case.kind == "unstack" else np.asarray)


def prepare(
    case: Layer | Copy,
    device: str,
    algorithm: str | None,
    dtype: str = "float32",
    layout: str = "NDHWC",
    memory: str = "tensors",
    prepared: bool = True,
) -> Job:
    if isinstance(case, Copy):
        return _copy(case, vk.Device(device))
    return _conv3d(case, vk.Device(device), dtype, memory, prepared, layout=layout, algorithm=algorithm)
