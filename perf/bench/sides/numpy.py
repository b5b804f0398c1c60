"""NumPy's copies, each as one assignment into an output that exists already, and by its own function."""

import functools

import numpy as np

from ..cases import Array, Copy
from . import Job, least_time


def version() -> str:
    return np.__version__


def _repeat_axes(x: Array, factors: tuple[int, ...]) -> Array:
    for axis in reversed(range(x.ndim)):
        x = x.repeat(factors[axis], axis) if factors[axis] > 1 else x
    return x


def prepare(case: Copy) -> Job:
    xs = case.data()
    x = xs[0]
    if case.kind == "stack":
        y = np.stack(xs, case.axis)
        return Job(least_time(lambda: np.stack(xs, case.axis, out=y)), lambda: y)
    if case.kind == "unstack":
        slices = np.moveaxis(x, case.axis, 0)
        y = slices.copy()
        return Job(least_time(lambda: np.copyto(y, slices)), lambda: y)
    allocating = functools.partial(np.tile, x, case.times)
    if case.kind == "upsample3d":
        allocating = functools.partial(_repeat_axes, x, case.factors)
    y = allocating()
    source, target = case.as_broadcast()
    return Job(least_time(allocating, lambda: np.copyto(y.reshape(target), x.reshape(source))), lambda: y)
