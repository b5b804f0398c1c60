"""voxkern from a C program, on data of its own."""

from pathlib import Path
from subprocess import PIPE, Popen
from typing import NamedTuple

import numpy as np

from ..cases import PERF, Array, Layer
from ..native import BUILD, SideError, compile_c, output_of
from ..problems import Problem
from . import Job
from .ours import version

__all__ = ["measure", "prepare", "version"]

_LIBRARY = (BUILD / "python/voxkern/libvoxkern.so.0").resolve()


class Times(NamedTuple):
    first_call: float  # from opening the device to the end of the first run
    least: float
    median: float


def _command(device: str, problem: str, seconds: float, algorithm: str | None) -> list[str]:
    program = compile_c(Path(__file__).with_suffix(".c"), f"-I{PERF.parent}/include", dependency=_LIBRARY)
    return [str(program), device, problem, str(seconds), *([algorithm] if algorithm else [])]


def measure(device: str, problem: str, seconds: float, **environment: str) -> Times:
    return Times(*map(float, output_of(_command(device, problem, seconds, None), **environment).split()))


def prepare(case: Layer | Problem, device: str, algorithm: str | None = None) -> Job:
    """The program stays for all turns, and ends when it is asked for the output."""
    program = Popen(
        _command(device, case.problem, 0, algorithm), stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True
    )

    def answer() -> str:
        assert program.stdout
        if line := program.stdout.readline():
            return str(line)
        raise SideError(program.communicate()[1].strip() or f"it ended with status {program.returncode}")

    def time(seconds: float) -> float:
        print(max(seconds, 1e-9), file=program.stdin, flush=True)
        return float(answer())

    def finish() -> Array:
        program.communicate()
        return np.empty(0)

    answer()
    return Job(time, finish, process=program.pid)
