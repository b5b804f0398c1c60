"""One whole run of `voxkern op`: starting, reading .npy files, preparing, computing and writing."""

import tempfile

import numpy as np

from ..cases import Layer, spell
from ..native import BUILD, output_of
from . import Job, least_time
from .ours import version

__all__ = ["prepare", "version"]


def prepare(layer: Layer, device: str, algorithm: str | None) -> Job:
    folder = tempfile.TemporaryDirectory()  # lives as long as the job
    *inputs, output = (f"{folder.name}/{name}.npy" for name in "xwby")
    for path, array in zip(inputs, layer.data("float32"), strict=True):
        np.save(path, array)
    command = [f"{BUILD}/bin/voxkern", "op", "conv3d", *inputs, "-o", output, "--device", device]
    command += ["--stride", spell(layer.stride), "--dilation", spell(layer.dilation)]
    command += ["--padding", spell(layer.pad), "--groups", str(layer.groups)]
    command += ["--algorithm", algorithm] if algorithm else []
    output_of(command)
    return Job(least_time(lambda: output_of(command)), lambda: np.load(f"{folder.name}/y.npy"))
