"""The least that any script must do: a Python process that reads the inputs and writes the first."""

import sys
import tempfile

import numpy as np

from ...native import output_of
from ...problems import Problem
from .. import Job, least_time, save_all
from ..numpy import version

__all__ = ["prepare", "version"]

_SCRIPT = (
    "import sys, numpy; xs = [numpy.load(path) for path in sys.argv[2:]]; numpy.save(sys.argv[1], xs[0])"
)


def prepare(problem: Problem) -> Job:
    folder = tempfile.TemporaryDirectory()  # lives as long as the job
    inputs = save_all(folder.name, problem.data())
    return Job(
        least_time(lambda: output_of([sys.executable, "-c", _SCRIPT, f"{folder.name}/y.npy", *inputs])),
        lambda: np.empty(0),
    )
