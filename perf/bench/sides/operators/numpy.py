"""NumPy, for what it has as one function."""

import functools
from typing import Any

import numpy as np

from ...cases import Array
from ...problems import TYPES, Problem
from .. import Job, least_time
from ..numpy import version
from . import Calls, choose, plainly

__all__ = ["prepare", "version"]


def _matmul(p: Problem, a: Array, b: Array) -> Any:
    return a @ (b.T if p.settings else b)


_CALLS: Calls = {
    **plainly({"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}),
    **plainly({"min": np.minimum, "max": np.maximum, "tanh": np.tanh, "round": np.rint}),
    "relu": lambda p, x: np.maximum(x, 0),
    "clip": lambda p, x: x.clip(p["min"], p["max"]),
    "cast": lambda p, x: x.astype(TYPES[p["to"]]),
    "matmul": _matmul,
    "mean": lambda p, x: x.mean(p["axes"]),
    "argmax": lambda p, x: x.argmax(p["axis"]),
    "concat": lambda p, *xs: np.concatenate(xs, p["axis"]),
    "stack": lambda p, *xs: np.stack(xs, p["axis"]),
    "unstack": lambda p, x: np.moveaxis(x, p["axis"], 0).copy(),
    "tile": lambda p, x: np.tile(x, p["repeats"]),
    "pad": lambda p, x: np.pad(x, p.pad_widths, p["mode"]),
    "slice": lambda p, x: x[p["ranges"]].copy(),
    "transpose": lambda p, x: x.transpose(p["axes"]).copy(),
    "expand": lambda p, x: np.broadcast_to(x, p["size"]).copy(),
    "reshape": lambda p, x: x.reshape(p["size"]).copy(),
}


def prepare(problem: Problem) -> Job:
    call = functools.partial(choose(_CALLS, problem), problem, *problem.data())
    return Job(least_time(call), call)
