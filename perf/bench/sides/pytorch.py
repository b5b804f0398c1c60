"""PyTorch. The copies are timed through its own function and into an output that exists already."""

import functools

import torch
from torch.nn import functional

from ..cases import Copy, Layer
from . import Job, least_time

torch.set_grad_enabled(False)


def version() -> str:
    return str(torch.__version__)


def _conv3d(layer: Layer) -> Job:
    x, w, bias = map(torch.from_numpy, layer.planar_data())
    settings = (bias, layer.stride, layer.pad, layer.dilation, layer.groups)
    variants = [
        functools.partial(functional.conv3d, x.to(memory_format=order), w.to(memory_format=order), *settings)
        for order in (torch.contiguous_format, torch.channels_last_3d)
    ]
    return Job(least_time(*variants), lambda: variants[0]().movedim(1, -1).numpy())


def _copy(case: Copy) -> Job:
    xs = [torch.from_numpy(x) for x in case.data()]
    x = xs[0]
    if case.kind == "stack":
        y = torch.stack(xs, case.axis)
        return Job(least_time(lambda: torch.stack(xs, case.axis, out=y)), y.numpy)
    if case.kind == "unstack":
        slices = x.movedim(case.axis, 0)
        y = slices.clone(memory_format=torch.contiguous_format)
        return Job(least_time(lambda: y.copy_(slices), lambda: torch.unbind_copy(x, case.axis)), y.numpy)

    def allocating() -> torch.Tensor:
        if case.kind == "tile":
            return x.repeat(case.times)
        return functional.interpolate(x.movedim(case.axis, 1), scale_factor=case.times).movedim(1, case.axis)

    y = allocating().contiguous()
    source, target = case.as_broadcast()
    return Job(least_time(allocating, lambda: y.view(target).copy_(x.view(source))), y.numpy)


def prepare(case: Layer | Copy) -> Job:
    return _copy(case) if isinstance(case, Copy) else _conv3d(case)
