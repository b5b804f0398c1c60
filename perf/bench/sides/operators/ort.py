"""ONNX Runtime, on a model of one node. Its operators on volumes take only NCDHW."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import helper

from ...cases import Array
from ...native import SideError
from ...problems import BINARY, TYPES, UNARY, Problem
from .. import Job
from ..onnx_model import model_of_node
from ..ort import bound_job, version
from . import Calls, choose

__all__ = ["prepare", "version"]


class _Node(NamedTuple):
    operator: str
    attributes: dict[str, Any]
    constants: Sequence[Array | None]  # its inputs after the problem's own


def _node(operator: str, *constants: Any, **attributes: Any) -> _Node:
    return _Node(operator, attributes, [None if value is None else np.asarray(value) for value in constants])


def _window(p: Problem) -> dict[str, list[int]]:
    return {"strides": [p["stride"]] * 3, "pads": [p["pad"]] * 6}


def _pool3d(p: Problem) -> _Node:
    if "global" in p.settings:
        return _node("GlobalAveragePool")
    return _node(f"{p['mode'].title()}Pool", kernel_shape=[p["kernel"]] * 3, **_window(p))


def _resize3d(p: Problem) -> _Node:
    size = p.shape[:2] + (p.settings.get("size") or tuple(n * p["factors"] for n in p.shape[2:]))
    if p.settings.get("mode") == "trilinear":
        return _node("Resize", None, None, size, mode="linear")
    return _node(
        "Resize", None, None, size, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    )


def _norm(p: Problem) -> _Node:
    if p["groups"] == p.channels:
        return _node("InstanceNormalization")
    return _node("GroupNormalization", num_groups=p["groups"])


def _slice(p: Problem) -> _Node:
    starts, stops, steps = zip(
        *(r.indices(n) for r, n in zip(p["ranges"], p.shape, strict=True)), strict=True
    )
    stops = tuple(-n - 1 if stop < 0 else stop for stop, n in zip(stops, p.shape, strict=True))
    return _node("Slice", starts, stops, range(len(steps)), steps)


_PLAIN = {name: name.title().replace("_", "") for name in {*BINARY, *UNARY} - {"gelu_tanh", "swish"}}
_PLAIN |= {
    "prelu": "PRelu",
    "batch_norm": "BatchNormalization",
    "quantize": "QuantizeLinear",
    "dequantize": "DequantizeLinear",
}
_NODES: Calls = {
    **dict.fromkeys(_PLAIN, lambda p: _node(_PLAIN[p.operator])),
    "gelu_tanh": lambda p: _node("Gelu", approximate="tanh"),
    "hard_sigmoid": lambda p: _node("HardSigmoid", alpha=p["alpha"]),
    "clip": lambda p: _node("Clip", *(np.array(p[key], TYPES[p.type]) for key in ("min", "max"))),
    "cast": lambda p: _node("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(TYPES[p["to"]]))),
    "conv3d": lambda p: _node("ConvTranspose" if "transposed" in p.settings else "Conv", **_window(p)),
    "pool3d": _pool3d,
    "upsample3d": _resize3d,
    "resize3d": _resize3d,
    "norm": _norm,
    "matmul": lambda p: _node("Gemm", transB=1) if p.settings else _node("MatMul"),
    "mean": lambda p: _node("ReduceMean", p["axes"], keepdims=0),
    "argmax": lambda p: _node("ArgMax", axis=p["axis"], keepdims=0),
    "softmax": lambda p: _node("Softmax", axis=p["axis"]),
    "concat": lambda p: _node("Concat", axis=p["axis"]),
    "tile": lambda p: _node("Tile", p["repeats"]),
    "pad": lambda p: _node("Pad", p["before"] + p["after"], mode=p["mode"]),
    "slice": _slice,
    "transpose": lambda p: _node("Transpose", perm=p["axes"]),
    "expand": lambda p: _node("Expand", p["size"]),
    "reshape": lambda p: _node("Reshape", p["size"]),
}


def prepare(problem: Problem) -> Job:
    if problem.settings.get("layout") == "NDHWC":
        raise SideError("it has no NDHWC")
    operator, attributes, extras = choose(_NODES, problem)(problem)
    xs = problem.data()
    constants = {f"c{i}": value for i, value in enumerate(extras) if value is not None}
    names = [f"x{i}" for i in range(len(xs))] + [
        f"c{i}" * (value is not None) for i, value in enumerate(extras)
    ]
    node = helper.make_node(operator, names, ["y0"], **attributes)
    return bound_job(*model_of_node(node, constants, xs, opset=21), lambda ys: ys[0])
