"""vk.Model. Its load time runs from opening the device to the end of planning."""

import time

import numpy as np

import voxkern as vk

from ...networks import Network
from .. import Job
from ..ours import version
from . import network_job

__all__ = ["prepare", "version"]


def prepare(network: Network, device: str, factor: int = 1) -> Job:
    """`factor` repeats the input in depth."""
    x = network.data()
    if factor > 1:
        x = np.tile(x, (factor, 1, 1))
    start = time.perf_counter()
    model = vk.Model(network.file, device=device)
    inputs = {model.inputs[0].name: x}
    model.prepare(inputs)
    load_seconds = time.perf_counter() - start
    return network_job(lambda: next(iter(model.run(inputs).values())), load_seconds)
