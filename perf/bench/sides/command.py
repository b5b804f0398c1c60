"""One whole run of `voxkern op`: starting, reading .npy files, preparing, computing and writing."""

import tempfile
from pathlib import Path

import numpy as np

from ..cases import Array, Layer, spell
from ..native import BUILD, output_of
from ..problems import Problem
from . import Job, least_time, save_all
from .ours import version

__all__ = ["prepare", "version"]

_FLAGS = ("transposed", "global", "transpose_b")


def _arguments(case: Layer | Problem) -> tuple[str, list[Array], dict[str, str]]:
    """The operator, its inputs and its options."""
    if isinstance(case, Problem):
        return case.operator, case.data(), case.options
    triples = {key: spell(getattr(case, key)) for key in ("stride", "dilation", "pad")}
    return "conv3d", list(case.data("float32")), triples | {"groups": str(case.groups)}


def prepare(case: Layer | Problem, device: str, algorithm: str | None = None) -> Job:
    folder = tempfile.TemporaryDirectory()  # lives as long as the job
    operator, inputs, options = _arguments(case)
    command = [f"{BUILD}/bin/voxkern", "op", operator, *save_all(folder.name, inputs)]
    command += ["-o", f"{folder.name}/y.npy", "--device", device]
    command += [
        f"--{key.replace('_', '-')}" + f"={value}" * (key not in _FLAGS) for key, value in options.items()
    ]
    command += ["--algorithm", algorithm] if algorithm else []
    output_of(command)

    def output() -> Array:
        if operator != "unstack":
            return np.asarray(np.load(f"{folder.name}/y.npy"))
        count = len(list(Path(folder.name).glob("y_*")))
        return np.stack([np.load(f"{folder.name}/y_{i}.npy") for i in range(count)])

    return Job(least_time(lambda: output_of(command)), output)
