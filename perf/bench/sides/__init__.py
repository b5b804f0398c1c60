"""One module for each library, with `version() -> str` and `prepare(case, **options) -> Job`."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..cases import Array

TOO_LONG_TO_REPEAT, HIDES_A_COLD_START = 2.0, 0.3  # seconds
THREADS = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))


@dataclass(frozen=True)
class Job:
    time: Callable[[float], float]  # runs for about that many seconds, and returns the least time of one run
    output: Callable[[], Array]  # of the last run: NDHWC for conv3d, stacked on a first axis for unstack
    detail: str = ""
    load_seconds: float = 0  # of a network
    process: int | None = None  # a child that does the work


def save_all(folder: str, arrays: Sequence[Array]) -> list[str]:
    """Returns the paths."""
    paths = [f"{folder}/{i}.npy" for i in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        np.save(path, array)
    return paths


def least_time(*variants: Callable[[], object]) -> Callable[[float], float]:
    """A `Job.time` for the fastest of several ways to do the same work."""

    def measure(run: Callable[[], object], seconds: float) -> float:
        least, runs, begun = math.inf, 0, time.perf_counter()
        # The first run of a turn finds the threads asleep and the caches cold.
        while time.perf_counter() - begun < (seconds if runs > 1 else max(seconds, HIDES_A_COLD_START)):
            start = time.perf_counter()
            run()
            least, runs = min(least, time.perf_counter() - start), runs + 1
        return least

    return lambda seconds: min(measure(run, seconds) for run in variants)
