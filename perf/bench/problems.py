"""Every operator, on sizes that no kernel was tuned to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .cases import Array, Shape, noise, spell

TYPES = {"f32": "float32", "f16": "float16", "u8": "uint8", "s8": "int8", "s32": "int32", "s64": "int64"}
BINARY = ("add", "sub", "mul", "div", "min", "max")
UNARY = (
    "relu",
    "leaky_relu",
    "elu",
    "sigmoid",
    "tanh",
    "erf",
    "gelu",
    "gelu_tanh",
    "swish",
    "hard_swish",
    "round",
)
_INTEGER_TYPES = {
    "u8": {"upsample3d", "concat", "transpose", "pad", "max"},
    "s32": {"add", "mul"},
    "s64": {"sub"},
}


def _text(value: object) -> str:
    if isinstance(value, slice):
        return ":".join("" if n is None else str(n) for n in (value.start, value.stop, value.step))
    return "x".join(map(_text, value)) if isinstance(value, tuple) else str(value)


@dataclass(frozen=True)
class Problem:
    """The fields and the settings are those of voxkern's notation."""

    operator: str
    shape: Shape
    settings: dict[str, Any] = field(default_factory=dict)
    other: Shape | None = None
    count: int = 1
    type: str = "f32"
    size: str = ""  # small or large

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]

    @property
    def kind(self) -> str:
        return f"{self.size} {self.type}"

    @property
    def layout(self) -> str:
        return str(self.settings.get("layout", "NDHWC"))

    @property
    def channels(self) -> int:
        return self.shape[self.layout.index("C")]

    @property
    def pad_widths(self) -> list[tuple[int, int]]:
        return list(zip(self["before"], self["after"], strict=True))

    @property
    def options(self) -> dict[str, str]:
        return {key: _text(value) for key, value in self.settings.items()}

    @property
    def name(self) -> str:
        sizes = {"shape": spell(self.shape)}
        if self.operator == "conv3d":
            assert self.other
            volume = self.shape[self.layout.index("D") :][:3]
            sizes = {"in": spell(volume), "cin": str(self.channels), "cout": str(self._outputs)}
            sizes["kernel"] = spell(self.other[2:])
        elif self.other:
            sizes["other"] = spell(self.other)
        elif self.count > 1:
            sizes["count"] = str(self.count)
        fields = (f"{key}={value}" for key, value in (sizes | self.options).items())
        return ",".join([f"{self.operator}:{self.type}", *fields])

    problem = name

    @property
    def _outputs(self) -> int:
        assert self.other
        return self.other["transposed" in self.settings]

    @property
    def tolerance(self) -> float:
        """A peer's result has errors of its own. Under 1, integers must be equal."""
        if self.operator == "quantize":
            return 1
        return 4e-3 if "f16" in (self.type, self.settings.get("to")) else 1e-4

    def data(self) -> list[Array]:
        """The inputs in the order of `voxkern op`."""
        dtype = TYPES[self.type]

        def positive(shape: Shape, seed: int) -> Array:
            return (noise(shape, "float32", seed) + 2).astype(dtype)

        x = noise(self.shape, dtype if dtype in ("float32", "float16", "uint8") else "int8").astype(dtype)
        if self.operator in ("norm", "batch_norm"):
            return [
                x,
                *(positive((self.channels,), seed) for seed in range(2 if self.operator == "norm" else 4)),
            ]
        if self.operator in ("quantize", "dequantize"):
            return [x, np.array(1 / 100, "float32"), np.array(120, "uint8")]
        if self.other and self.operator == "conv3d":
            return [x, noise(self.other, dtype, 1), noise((self._outputs,), dtype, 2)]
        if self.other and self.operator == "matmul":
            return [x, noise(self.other, dtype, 1)]
        if self.operator in (*BINARY, "prelu"):
            return [x, positive(self.other or self.shape, 1)]
        return [np.roll(x, seed) for seed in range(self.count)]


def _on_volumes(channels: int, volume: Shape, layout: str) -> Iterator[Problem]:
    """Those to which it matters where the channels lie."""
    axis, depth = layout.index("C"), layout.index("D")

    def arranged(batch: Any, channel: Any, *spatial: Any) -> tuple[Any, ...]:
        return (batch, channel, *spatial) if axis == 1 else (batch, *spatial, channel)

    shape, each_channel = arranged(1, channels, *volume), arranged(1, channels, 1, 1, 1)
    half = arranged(1, channels, *(n // 2 for n in volume))

    def problem(operator: str, shape: Shape = shape, other: Shape | None = None, **settings: Any) -> Problem:
        return Problem(operator, shape, settings | {"layout": layout}, other)

    convolution: dict[str, Any] = {"weights_layout": "OIDHW", "stride": 2}
    yield problem("conv3d", other=(20, channels, 3, 3, 3), pad=1, **convolution)
    yield problem("conv3d", half, (channels, 20, 2, 2, 2), pad=0, transposed=1, **convolution)
    yield problem("conv3d", half, (channels, 20, 3, 3, 3), pad=1, transposed=1, **convolution)
    yield problem("pool3d", mode="max", kernel=2, stride=2, pad=0)
    yield problem("pool3d", mode="max", kernel=3, stride=2, pad=1)
    yield problem("pool3d", mode="average", kernel=3, stride=1, pad=1)
    yield Problem("pool3d", shape, {"mode": "average", "global": 1, "layout": layout})
    yield problem("upsample3d", half, factors=2)
    uneven = tuple(n + 2 for n in volume)
    yield problem("resize3d", half, mode="nearest", size=uneven, coordinates="asymmetric", rounding="floor")
    yield problem("resize3d", half, mode="trilinear", size=tuple(n // 2 * 2 for n in volume))
    yield problem("norm", groups=channels)
    yield problem("norm", groups=2)
    yield problem("batch_norm")
    yield Problem("mean", shape, {"axes": (depth, depth + 1, depth + 2)})
    yield Problem("argmax", shape, {"axis": axis})
    yield Problem("softmax", shape, {"axis": axis})
    yield Problem("mul", shape, other=each_channel)
    yield Problem("prelu", shape, other=each_channel)
    yield Problem("concat", shape, {"axis": axis}, count=2)
    for mode in ("constant", "reflect", "edge"):
        yield Problem(
            "pad", shape, {"before": arranged(0, 0, 1, 2, 1), "after": arranged(0, 0, 2, 1, 3), "mode": mode}
        )
    yield Problem("slice", shape, {"ranges": arranged(slice(None), slice(None), *[slice(1, -2)] * 3)})
    yield Problem("transpose", shape, {"axes": (0, 2, 3, 4, 1) if axis == 1 else (0, 4, 1, 2, 3)})
    yield Problem("expand", each_channel, {"size": shape})


def _on_any(channels: int, volume: Shape) -> Iterator[Problem]:
    shape = (channels, *volume)
    yield from (Problem(name, shape) for name in (*BINARY, *UNARY))
    yield Problem("hard_sigmoid", shape, {"alpha": 1 / 6})
    yield Problem("clip", shape, {"min": -0.25, "max": 0.5})
    yield Problem("cast", shape, {"to": "s32"})
    yield Problem("quantize", shape)
    yield Problem("mean", shape, {"axes": (-1,)})
    yield Problem("slice", shape, {"ranges": (*[slice(None)] * 3, slice(None, None, -1))})
    yield Problem("reshape", shape, {"size": (channels, -1)})
    yield Problem("tile", volume, {"repeats": (3, 3, 3)})
    yield Problem("stack", volume, {"axis": -1}, count=channels)
    yield Problem("unstack", shape, {"axis": 0})
    rows, inner = 7 * volume[0], 9 * volume[1]
    yield Problem("matmul", (rows, inner), other=(inner, 6 * volume[2]))
    yield Problem("matmul", (1, 3 * inner), {"transpose_b": 1}, other=(13 * volume[2], 3 * inner))
    yield Problem("matmul", (channels, volume[1], volume[2]), other=(channels, volume[2], volume[0]))


def _in_all_types(channels: int, volume: Shape) -> Iterator[Problem]:
    problems = [
        *_on_volumes(channels, volume, "NDHWC"),
        *_on_volumes(channels, volume, "NCDHW"),
        *_on_any(channels, volume),
    ]
    yield from problems
    yield from (replace(problem, type="f16") for problem in problems)
    for name, operators in _INTEGER_TYPES.items():
        yield from (
            replace(problem, type=name)
            for problem in problems
            if problem.operator in operators and not problem.other
        )
    shape = (math.prod(volume), channels)
    yield Problem("dequantize", shape, type="u8")
    yield from (
        Problem("cast", shape, {"to": to}, type=of)
        for of, to in [("f32", "f16"), ("f16", "f32"), ("u8", "f32")]
    )


def all_problems() -> list[Problem]:
    """A small call costs the same in every type, so those are in f32 alone."""
    small = [replace(p, size="small") for p in _in_all_types(6, (7, 10, 13)) if p.type == "f32"]
    return [*small, *(replace(p, size="large") for p in _in_all_types(28, (37, 46, 59)))]


def one_of_each() -> list[Problem]:
    """A large problem for each operator and for each type."""
    large = [problem for problem in reversed(all_problems()) if problem.size == "large"]
    by_operator = {problem.operator: problem for problem in large}
    by_type = {problem.type: problem for problem in large}
    return list({problem.name: problem for problem in (*by_operator.values(), *by_type.values())}.values())
