"""A problem as an ONNX model, for the peers that take nothing else."""

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper, shape_inference

from ..cases import Array, Copy, Layer

Graph = tuple[NodeProto, dict[str, Array], list[Array]]  # the operator, constants, inputs


def _conv3d(layer: Layer) -> Graph:
    x, w, bias = layer.planar_data()
    node = helper.make_node(
        "Conv",
        ["x0", "w", "bias"],
        ["y0"],
        kernel_shape=layer.kernel,
        strides=layer.stride,
        dilations=layer.dilation,
        pads=layer.pad * 2,
        group=layer.groups,
    )
    return node, {"w": w, "bias": bias}, [x]


def _copy(case: Copy) -> Graph:
    xs = case.data()
    if case.kind == "upsample3d":
        modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        node = helper.make_node("Resize", ["x0", "", "scales"], ["y0"], **modes)
        return node, {"scales": np.array(case.factors, np.float32)}, xs
    if case.kind == "tile":
        return helper.make_node("Tile", ["x0", "repeats"], ["y0"]), {"repeats": np.array(case.times)}, xs
    if case.kind == "stack":
        node = helper.make_node("Concat", [f"x{i}" for i in range(len(xs))], ["y0"], axis=case.axis)
        return node, {}, [np.expand_dims(x, case.axis) for x in xs]
    outputs = [f"y{i}" for i in range(case.shape[case.axis])]
    return helper.make_node("Split", ["x0"], outputs, axis=case.axis), {}, xs


def model_of_node(
    node: NodeProto, constants: dict[str, Array], xs: list[Array], opset: int
) -> tuple[ModelProto, dict[str, Array]]:
    """The model and its inputs."""
    inputs = {f"x{i}": x for i, x in enumerate(xs)}
    graph = helper.make_graph(
        [node],
        node.op_type,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in node.output],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7)
    return shape_inference.infer_shapes(model), inputs


def make_model(case: Layer | Copy) -> tuple[ModelProto, dict[str, Array]]:
    return model_of_node(*(_copy(case) if isinstance(case, Copy) else _conv3d(case)), opset=13)
