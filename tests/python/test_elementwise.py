import math

import numpy as np
import pytest

import voxkern as vk
from support import LAYOUTS, assert_close, assert_same, noise

X = noise((2, 3, 4, 5)) * 4
erf = np.vectorize(math.erf)

# Ours, its further arguments, and the definition.
ACTIVATIONS = [
    (vk.relu, [], lambda x: np.maximum(x, 0)),
    (vk.leaky_relu, [], lambda x: np.maximum(x, 0.01 * x)),
    (vk.leaky_relu, [0.2], lambda x: np.maximum(x, 0.2 * x)),
    (vk.prelu, [0.25], lambda x: np.maximum(x, 0.25 * x)),
    (vk.elu, [1.5], lambda x: np.where(x < 0, 1.5 * np.expm1(x), x)),
    (vk.sigmoid, [], lambda x: 1 / (1 + np.exp(-x))),
    (vk.tanh, [], np.tanh),
    (vk.erf, [], erf),
    (vk.gelu, [], lambda x: x * (1 + erf(x / math.sqrt(2))) / 2),
    (vk.gelu, ["tanh"], lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2),
    (vk.silu, [], lambda x: x / (1 + np.exp(-x))),
    (vk.hardswish, [], lambda x: x * np.clip(x + 3, 0, 6) / 6),
    (vk.hardsigmoid, [], lambda x: np.clip(x + 3, 0, 6) / 6),
    (vk.hardsigmoid, [0.2, 0.4], lambda x: np.clip(0.2 * x + 0.4, 0, 1)),
    (vk.clip, [-1, 2.5], lambda x: np.clip(x, -1, 2.5)),
    (vk.clip, [None, 0], lambda x: np.minimum(x, 0)),
    (vk.round, [], np.round),
]
each_arithmetic = pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (getattr(vk, name), getattr(np, name))
        for name in ("add", "subtract", "multiply", "divide", "minimum", "maximum")
    ],
)


@pytest.mark.parametrize(("ours", "arguments", "definition"), ACTIVATIONS)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_activations(device, ours, arguments, definition, dtype):
    x = X.astype(dtype)
    expected = definition(x.astype(np.float64))
    assert_close(ours(x, *arguments, device=device), expected, dtype)
    tensor = device.tensor(x)
    assert ours(tensor, *arguments, out=tensor) is tensor
    assert_close(tensor, expected, dtype)


@each_arithmetic
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_arithmetic_broadcasts(device, ours, numpys, dtype):
    a, b = noise((3, 1, 5), dtype) + dtype(2), noise((4, 1), dtype, 1) + dtype(2)
    for pair in [(a, b), (a, 1.75), (a, np.sqrt(4)), (2, a), (b.tolist(), a)]:
        expected = numpys(*(np.asarray(value, np.float64) for value in pair))
        assert_close(ours(*pair, device=device), expected, dtype)
    assert ours(a, device.tensor(b)).device == device


@each_arithmetic
@pytest.mark.parametrize(
    "types", [("u1", "u1"), ("u1", "i1"), ("i4", "i8"), ("f2", "f4"), ("u1", "f2"), ("i4", "f4")]
)
def test_types_are_numpys_with_float32_for_float64(device, ours, numpys, types):
    a, b = np.array([7, 100, 3], types[0]), np.array([2, 120, 4], types[1])
    expected = numpys(a, b)
    assert_same(
        ours(a, b, device=device), expected.astype(np.float32) if expected.dtype == "f8" else expected
    )


def test_integers_with_python_numbers(device):
    x = np.array([1, 200], np.uint8)
    assert_same(vk.add(x, 100, device=device), x + np.uint8(100))
    assert_same(vk.multiply(x, 0.5, device=device), np.float32([0.5, 100]))
    assert_same(vk.subtract(2**53 + 1, x.astype(np.int64), device=device), 2**53 + 1 - x.astype(np.int64))
    assert_same(vk.clip(x, 5, device=device), np.uint8([5, 200]))
    assert_same(vk.add([1, 2], 0.5, device=device), np.float32([1.5, 2.5]))
    assert_close(vk.tanh(x, device=device), np.tanh(x.astype(np.float64)))


@pytest.mark.parametrize("lay_out", LAYOUTS)
def test_inputs_in_any_memory(device, lay_out):
    assert_same(vk.multiply(lay_out(X), lay_out(X[0]), device=device), X * X[0])


def test_prelu_has_a_weight_per_channel(device):
    last, second = noise((5,)), noise((3,))
    assert_same(vk.prelu(X, last, device=device), np.where(X < 0, X * last, X))
    expected = np.where(X < 0, X * second[:, None, None], X)
    assert_same(vk.prelu(device.tensor(X), device.tensor(second), layout="NCDHW"), expected)


@pytest.mark.parametrize("dtype", ["f2", "f8", "i1", "i4", "i8", "?"])
def test_cast(device, dtype):
    assert_same(vk.cast(X, dtype, device=device), X.astype(dtype))
    assert_same(vk.cast(X.astype(dtype), np.float32, device=device), X.astype(dtype).astype(np.float32))


def test_quantize_and_back(device):
    stored = np.clip(np.round(X / np.float32(0.02)) + 100, 0, 255).astype(np.uint8)
    assert_same(vk.quantize(X, 0.02, 100, device=device), stored)
    assert_close(vk.dequantize(stored, 0.02, 100, device=device), (stored - 100.0) * 0.02)


def test_quantize_along_an_axis(device):
    scales, zeros = np.float32([0.5, 0.125, 0.01]), np.int8([0, -5, 7])
    wide_scales, wide_zeros = scales[:, None, None], zeros[:, None, None].astype(np.float32)
    stored = np.clip(np.round(X / wide_scales) + wide_zeros, -128, 127).astype(np.int8)
    assert_same(vk.quantize(device.tensor(X), scales, zeros, axis=1), stored)
    found = vk.dequantize(stored, scales, zeros, np.float16, axis=-3, device=device)
    assert_close(found, (stored - wide_zeros) * wide_scales, np.float16)
