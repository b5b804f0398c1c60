"""Small ONNX files for the tests, written in protobuf's wire format."""

import numpy as np

import oracle
from support import ROOT, noise

DEMO = ROOT / "host/cli/demo/unet.onnx"
W, BIAS = noise((3, 3, 3, 1, 4), seed=1), noise((4,), seed=2)


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number // 128)


def _field(number, *values):
    """Once for each value: an integer, a string or an encoded message."""
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += _varint(number * 8) + _varint(value)
        else:
            raw = value.encode() if isinstance(value, str) else value
            encoded += _varint(number * 8 + 2) + _varint(len(raw)) + raw
    return encoded


def _port(name, shape):
    axes = [_field(1 if isinstance(extent, int) else 2, extent) for extent in shape]
    return _field(1, name) + _field(2, _field(1, _field(1, 1) + _field(2, _field(1, *axes))))


def _weight(name, array):
    return _field(1, *array.shape) + _field(2, 1) + _field(8, name) + _field(9, array.tobytes())


def node(operator, inputs, output, **lists):
    attributes = [_field(1, name) + _field(8, *values) + _field(20, 7) for name, values in lists.items()]
    return (
        _field(1, *inputs)
        + _field(2, output)
        + _field(3, output)
        + _field(4, operator)
        + _field(5, *attributes)
    )


def network(nodes, inputs, outputs, weights=()):
    """Of float32. Inputs and outputs map names to shapes."""
    graph = _field(1, *nodes) + _field(5, *(_weight(*item) for item in dict(weights).items()))
    graph += _field(11, *(_port(*item) for item in inputs.items()))
    graph += _field(12, *(_port(*item) for item in outputs.items()))
    return _field(1, 8) + _field(7, graph) + _field(8, _field(2, 17))


def convolution(volume=("d", "h", "w")):
    """From x to y, which `convolve` computes."""
    nodes = [node("Conv", ["x", "w", "b"], "sums", pads=[1] * 6), node("Relu", ["sums"], "y")]
    weights = {"w": W.transpose(4, 3, 0, 1, 2), "b": BIAS}
    return network(nodes, {"x": (1, 1, *volume)}, {"y": (1, 4, *volume)}, weights)


def convolve(x):
    return np.moveaxis(np.maximum(oracle.conv3d(np.moveaxis(x, 1, 4), W, BIAS, padding=1), 0), 4, 1)


ARITHMETIC = network(
    [node("Add", ["a", "b"], "sum"), node("Sub", ["a", "b"], "difference")],
    {"a": (2, 3), "b": (3,)},
    {"sum": (2, 3), "difference": (2, 3)},
)
