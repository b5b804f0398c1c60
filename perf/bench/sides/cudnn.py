"""cuDNN through PyTorch, in benchmark mode and the faster layout. For a copy, one of as many bytes."""

import functools
from collections.abc import Callable

import torch
from torch.nn import functional

from ..cases import Copy, Layer
from . import Job, least_time

torch.set_grad_enabled(False)
torch.backends.cudnn.benchmark = True


def version() -> str:
    return f"{torch.backends.cudnn.version()} in PyTorch {torch.__version__}"


def prepare(case: Layer | Copy, device: str, dtype: str = "float32", tf32: bool = False) -> Job:
    def waiting(call: Callable[[], object]) -> Callable[[], object]:
        return lambda: (call(), getattr(torch, device).synchronize())

    if isinstance(case, Copy):
        source, target = (torch.ones(case.output_bytes, dtype=torch.uint8, device=device) for _ in range(2))
        return Job(least_time(waiting(lambda: target.copy_(source))), lambda: target[:1].cpu().numpy())

    torch.backends.cudnn.allow_tf32 = tf32
    x, w, bias = (torch.from_numpy(array).to(device, getattr(torch, dtype)) for array in case.planar_data())
    convolve = functools.partial(
        functional.conv3d, stride=case.stride, padding=case.pad, dilation=case.dilation, groups=case.groups
    )
    # PyTorch would add the bias in a pass of its own, so cuDNN is timed without it.
    variants = [
        waiting(functools.partial(convolve, x.to(memory_format=order), w.to(memory_format=order)))
        for order in (torch.contiguous_format, torch.channels_last_3d)
    ]
    for variant in variants:
        variant()
    return Job(least_time(*variants), lambda: convolve(x, w, bias).movedim(1, -1).cpu().numpy())
