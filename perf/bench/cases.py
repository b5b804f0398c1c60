"""The lists of problems, and their data, which is the same in every process."""

import csv
import functools
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

PERF = Path(__file__).parents[1]
SHARED = Path(os.environ.get("SHARED_DIR", PERF.parents[1] / "shared"))
NETWORK_LAYERS = SHARED / "bench/conv3d-layers.tsv"
SECOND_LAYERS = PERF / "second-layers.tsv"
COPIES = PERF / "copies.tsv"


@functools.cache
def _pool(dtype: str) -> Array:
    # Drawing every element would take longer than the timing. The length is prime, so no axis repeats.
    random, length = np.random.default_rng(0), 1_000_003
    if dtype == "uint8":
        return random.integers(0, 256, length, np.uint8)
    if dtype == "int8":
        # Without a dot-product instruction, oneDNN's 16-bit sums saturate on larger weights.
        return random.integers(-63, 64, length, np.int8)
    # Exact in f16, so that both float types compute the same problem.
    return random.uniform(-1, 1, length).astype(np.float16).astype(dtype)


def noise(shape: Shape, dtype: str, seed: int = 0) -> Array:
    return np.resize(np.roll(_pool(dtype), seed * 7919), shape)


def spell(extents: Shape) -> str:
    return "x".join(map(str, extents))


class Scales(NamedTuple):
    """Of an 8-bit layer. The zero points of input and weights are 0, which suits the peers best."""

    x: float
    w: float
    y: float
    y_zero: int


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    n: int
    cin: int
    cout: int
    groups: int
    input: Shape
    kernel: Shape
    stride: Shape
    dilation: Shape
    pad: Shape

    @property
    def output(self) -> Shape:
        axes = zip(self.input, self.kernel, self.stride, self.dilation, self.pad, strict=True)
        return tuple((i + 2 * p - (k - 1) * d - 1) // s + 1 for i, k, s, d, p in axes)

    @property
    def problem(self) -> str:
        """In voxkern's notation."""
        triples = (f"{key}={spell(getattr(self, key))}" for key in ("kernel", "stride", "dilation", "pad"))
        channels = f"cin={self.cin},cout={self.cout},groups={self.groups}"
        return ",".join([f"conv3d:f32,n={self.n},in={spell(self.input)}", channels, *triples])

    @property
    def terms(self) -> int:
        return math.prod(self.kernel) * self.cin // self.groups

    @property
    def scales(self) -> Scales:
        """The outputs span the 8-bit range, and few of them saturate."""
        return Scales(1 / 255, 1 / 63, math.sqrt(self.terms) / 128, 128)

    def data(self, dtype: str) -> tuple[Array, Array, Array]:
        """NDHWC input, DHWIO weights, and the bias."""
        x = noise((self.n, *self.input, self.cin), dtype)
        weights_shape = (*self.kernel, self.cin // self.groups, self.cout)
        if dtype == "uint8":
            return x, noise(weights_shape, "int8", 1), noise((self.cout,), "int8", 2).astype(np.int32) * 100
        return x, noise(weights_shape, dtype, 1), noise((self.cout,), dtype, 2)

    def planar_data(self) -> list[Array]:
        """The f32 data as NCDHW and OIDHW."""
        x, w, bias = self.data("float32")
        return [np.ascontiguousarray(a) for a in (np.moveaxis(x, -1, 1), w.transpose(4, 3, 0, 1, 2), bias)]


@dataclass(frozen=True)
class Copy:
    name: str
    kind: str  # the operator
    dtype: str
    shape: Shape  # of one input
    times: Shape  # the factors, the repeats, or how many inputs are stacked
    axis: int  # for upsample3d, that of the channels

    @property
    def output_bytes(self) -> int:
        return math.prod(self.shape + self.times) * np.dtype(self.dtype).itemsize

    @property
    def factors(self) -> Shape:
        """Of upsample3d, for all five axes."""
        return (1, 1, *self.times) if self.axis == 1 else (1, *self.times, 1)

    def as_broadcast(self) -> tuple[Shape, Shape]:
        """Shapes for input and output between which upsample3d or tile is a broadcast."""
        if self.kind == "tile":
            pairs = [((1, n), (r, n)) for n, r in zip(self.shape, self.times, strict=True)]
        else:
            pairs = [((n, 1), (n, f)) for n, f in zip(self.shape, self.factors, strict=True)]
        return tuple(n for x, _ in pairs for n in x), tuple(n for _, y in pairs for n in y)

    def data(self) -> list[Array]:
        count = self.times[0] if self.kind == "stack" else 1
        return [noise(self.shape, self.dtype, seed) for seed in range(count)]


class Case(Protocol):
    """A row of a table."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...


def _read(path: Path, lists: tuple[str, ...]) -> list[dict[str, Any]]:
    def parse(column: str, text: str) -> object:
        if column in lists:
            return tuple(map(int, text.split("x")))
        return text if column in ("name", "class", "dtype") else int(text)

    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [{"kind" if key == "class" else key: parse(key, text) for key, text in r.items()} for r in rows]


def read_layers(path: Path) -> list[Layer]:
    return [Layer(**row) for row in _read(path, ("input", "kernel", "stride", "dilation", "pad"))]


def read_copies(path: Path = COPIES) -> list[Copy]:
    return [Copy(**row) for row in _read(path, ("shape", "times"))]
