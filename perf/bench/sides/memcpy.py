"""A threaded memcpy of as many bytes as the operator writes."""

import platform
from ctypes import CDLL, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from ..cases import Array, Copy
from ..native import compile_c
from . import THREADS, Job, least_time

_copy = CDLL(str(compile_c(Path(__file__).with_suffix(".c"), "-shared", "-fPIC", "-fopenmp"))).threaded_memcpy
_copy.argtypes, _copy.restype = (c_void_p, c_void_p, c_size_t, c_size_t), None


def version() -> str:
    return "of " + " ".join(platform.libc_ver())


def _page_aligned(size: int) -> Array:
    memory = np.ones(size + 4096, np.uint8)
    return memory[-memory.ctypes.data % 4096 :][:size]


def prepare(case: Copy) -> Job:
    x, y = _page_aligned(case.output_bytes), _page_aligned(case.output_bytes)
    return Job(least_time(lambda: _copy(y.ctypes.data, x.ctypes.data, y.size, THREADS)), lambda: y)
