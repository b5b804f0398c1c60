"""voxkern from a C program, on data of its own."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..cases import PERF, Layer
from ..native import BUILD, compile_c, output_of
from . import Job
from .ours import version

__all__ = ["measure", "prepare", "version"]

_LIBRARY = (BUILD / "python/voxkern/libvoxkern.so.0").resolve()


class Times(NamedTuple):
    first_call: float  # from opening the device to the end of the first run
    least: float
    median: float


def measure(
    device: str, problem: str, seconds: float, algorithm: str | None = None, **environment: str
) -> Times:
    program = compile_c(Path(__file__).with_suffix(".c"), f"-I{PERF.parent}/include", dependency=_LIBRARY)
    command = [str(program), device, problem, str(seconds), *([algorithm] if algorithm else [])]
    return Times(*map(float, output_of(command, **environment).split()))


def prepare(layer: Layer, device: str, algorithm: str | None) -> Job:
    return Job(lambda seconds: measure(device, layer.problem, seconds, algorithm).least, lambda: np.empty(0))
