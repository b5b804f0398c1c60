"""PyTorch's eager mode, in the faster of its two layouts. On a GPU that is cuDNN in true f32."""

import functools

import torch

from ... import modules
from ...cases import Array
from ...networks import Network
from .. import TOO_LONG_TO_REPEAT, Job, least_time
from ..pytorch import version
from . import network_job

__all__ = ["prepare", "version"]

torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False


def prepare(network: Network, device: str = "cpu") -> Job:
    module, x = modules.build(network).to(device), torch.from_numpy(network.data())

    def infer(layout: torch.memory_format) -> Array:
        with torch.inference_mode():
            y: Array = module(x.to(device, memory_format=layout)).cpu().numpy()
        return y

    def trial(layout: torch.memory_format) -> float:
        module.to(memory_format=layout)
        time = least_time(functools.partial(infer, layout))
        first = time(0)  # which chooses kernels; cuDNN's search may take long
        return first if device == "cpu" and first > TOO_LONG_TO_REPEAT else time(0)

    best = min((torch.contiguous_format, torch.channels_last_3d), key=trial)
    module.to(memory_format=best)
    return network_job(functools.partial(infer, best), detail=str(best).removeprefix("torch."))
