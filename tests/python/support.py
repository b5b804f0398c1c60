"""Test data, and the ways in which NumPy can lay it out."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import voxkern as vk

ROOT = Path(__file__).parents[2]
COMMAND = os.environ.get("TEST_COMMAND", ROOT / "build/bin/voxkern")


def noise(shape, dtype=np.float32, seed=0):
    """Floats from -1 to 1, and random bytes for other types."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return np.array(random.uniform(-1, 1, shape), dtype)
    limit = 2 if dtype.kind == "b" else 256
    return random.integers(0, limit, (*shape, dtype.itemsize), np.uint8).view(dtype).reshape(shape)


def _holding(x, view):
    view[...] = x
    return view


def reversed_axes(x):
    return np.flip(np.flip(x).copy())


def with_gaps(x):
    return _holding(x, np.zeros([2 * n + 1 for n in x.shape], x.dtype)[(slice(1, None, 2),) * x.ndim])


def unaligned(x):
    return _holding(x, np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape))


def record_field(x):
    return _holding(x, np.zeros(x.shape, [("value", x.dtype), ("tag", np.uint8)])["value"])


def byte_swapped(x):
    return x.astype(x.dtype.newbyteorder())


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


# Each returns the values of its argument in other memory.
WRITABLE_LAYOUTS = [
    np.copy,
    np.asfortranarray,
    reversed_axes,
    with_gaps,
    unaligned,
    record_field,
    byte_swapped,
]
LAYOUTS = [*WRITABLE_LAYOUTS, read_only]


def assert_same(found, expected):
    """The same type, shape and bits."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert np.asarray(found).tobytes() == expected.tobytes()


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_python(code, **options):
    """Runs code in a new interpreter that has imported np and vk."""
    program = "import numpy as np, voxkern as vk\n" + textwrap.dedent(code)
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=300, **options
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def assert_close(found, expected, dtype=np.float32):
    assert (found.dtype, found.shape) == (dtype, expected.shape)
    bound = 2e-5 if dtype == np.float32 else 2e-3
    assert np.linalg.norm(np.asarray(found) - expected) <= bound * np.linalg.norm(expected)


def refused(message):
    return pytest.raises(vk.Error, match=re.escape(message))
