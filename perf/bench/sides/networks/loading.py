"""Loading and planning a long chain of residual blocks on a tiny volume."""

import onnx
from onnx import helper, numpy_helper

import voxkern as vk

from ...cases import noise
from ...networks import FOLDER, Chain
from .. import Job, least_time
from ..ours import version

__all__ = ["prepare", "version"]

_CHANNELS, _NODES_IN_BLOCK = 8, 4
_SHAPE = (1, _CHANNELS, 4, 4, 4)


def _model(blocks: int) -> onnx.ModelProto:
    nodes, weights = [], [numpy_helper.from_array(noise((_CHANNELS,), "float32"), "terms")]
    for i in range(blocks):
        weights.append(numpy_helper.from_array(noise((_CHANNELS, _CHANNELS, 3, 3, 3), "float32"), f"w{i}"))
        nodes += [
            helper.make_node("Conv", [f"x{i}", f"w{i}"], [f"sum{i}"], pads=[1] * 6),
            helper.make_node("InstanceNormalization", [f"sum{i}", "terms", "terms"], [f"normal{i}"]),
            helper.make_node("Relu", [f"normal{i}"], [f"active{i}"]),
            helper.make_node("Add", [f"active{i}", f"x{i}"], [f"x{i + 1}"]),
        ]
    x, y = (helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, _SHAPE) for i in (0, blocks))
    graph = helper.make_graph(nodes, "chain", [x], [y], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def prepare(chain: Chain, device: str, factor: int) -> Job:
    path = FOLDER / f"chain{chain.nodes * factor}.onnx"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        onnx.save(_model(chain.nodes * factor // _NODES_IN_BLOCK), path)
    opened, x = vk.Device(device), noise(_SHAPE, "float32")

    def load() -> None:
        vk.Model(path, device=opened).prepare({"x0": x})

    load()
    return Job(least_time(load), lambda: x)
