import numpy as np
import pytest

import oracle
import voxkern as vk
from support import LAYOUTS, WRITABLE_LAYOUTS, assert_close, assert_same, noise

X, W, BIAS = noise((2, 5, 6, 7, 4)), noise((3, 3, 3, 4, 6), seed=1), noise((6,), seed=2)
Y = oracle.conv3d(X, W, BIAS, padding=1)

# input shape, weights shape, parameters
GEOMETRIES = {
    "no padding": ((1, 5, 6, 7, 3), (3, 3, 3, 3, 5), {}),
    "many channels": ((1, 8, 9, 10, 19), (3, 3, 3, 19, 17), {"padding": 1}),
    "per axis": (
        (2, 9, 8, 11, 3),
        (2, 3, 1, 3, 4),
        {"stride": (2, 1, 3), "dilation": (3, 2, 1), "padding": (1, 2, 0)},
    ),
    "uneven padding": ((1, 4, 5, 6, 2), (3, 2, 3, 2, 3), {"padding": ((0, 2), (1, 0), (3, 1))}),
    "same": (
        (1, 6, 7, 8, 2),
        (3, 4, 2, 2, 3),
        {"padding": "same", "stride": (2, 1, 3), "dilation": (1, 1, 2)},
    ),
    "ceil mode": ((1, 6, 7, 8, 2), (3, 3, 3, 2, 3), {"stride": 2, "ceil_mode": True}),
    "groups": ((1, 4, 5, 6, 6), (3, 3, 3, 3, 8), {"groups": 2, "padding": 1}),
    "depthwise": ((1, 5, 8, 9, 4), (3, 3, 3, 1, 4), {"groups": 4, "dilation": (1, 2, 3)}),
}
each_geometry = pytest.mark.parametrize(
    ("x_shape", "w_shape", "geometry"), GEOMETRIES.values(), ids=GEOMETRIES
)


@each_geometry
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_floats(device, dtype, x_shape, w_shape, geometry):
    x, w, bias = noise(x_shape, dtype), noise(w_shape, dtype, 1), noise(w_shape[-1:], dtype, 2)
    assert_close(
        vk.conv3d(x, w, bias, device=device, **geometry), oracle.conv3d(x, w, bias, **geometry), dtype
    )


@pytest.mark.parametrize(
    ("total", "multiplier", "fixed_point", "nearest_even"),
    [(1, 0.25, 1, 0), (-2, 0.25, -1, 0), (5, 0.25, 2, 1), (-3, 0.5, -1, -2), (3, 1.5, 5, 4), (-7, 1, -7, -7)],
)
def test_the_oracle_rounds_as_the_two_libraries_do(total, multiplier, fixed_point, nearest_even):
    assert oracle.fixed_point(total, multiplier) == fixed_point
    assert oracle.nearest_even(total, multiplier) == nearest_even


def quantized_problem(x_shape, w_shape, x_type, w_type, rounding="fixed_point", per_channel=True):
    x, w = noise(x_shape, x_type), noise(w_shape, w_type, 1)
    bias = noise(w_shape[-1:], np.int16, 2).astype(np.int32)
    x_zero, w_zero = (120 if dtype == np.uint8 else -7 for dtype in (x_type, w_type))
    # Multipliers near a power of two give ties, where the rules differ.
    w_scales = 2.0 ** -(np.arange(w_shape[-1]) % 3) * (1 + np.arange(w_shape[-1]) // 3 * 0.3)
    quant = vk.Quant((0.5, x_zero), (w_scales if per_channel else 0.5, w_zero), (128, x_zero + 3), rounding)
    return x, w, bias, quant


@each_geometry
@pytest.mark.parametrize(
    ("x_type", "w_type", "rounding", "per_channel"),
    [
        (np.uint8, np.uint8, "fixed_point", False),
        (np.uint8, np.int8, "nearest_even", True),
        (np.int8, np.int8, "fixed_point", True),
    ],
)
def test_8_bits(device, x_type, w_type, rounding, per_channel, x_shape, w_shape, geometry):
    x, w, bias, quant = quantized_problem(x_shape, w_shape, x_type, w_type, rounding, per_channel)
    found = vk.conv3d(x, w, bias, quant=quant, device=device, **geometry)
    assert_same(found, oracle.quantized_conv3d(x, w, bias, quant, **geometry))


@pytest.mark.parametrize("rounding", ["fixed_point", "nearest_even"])
def test_ties(device, rounding):
    x, w = np.arange(-128, 128, dtype=np.int8).reshape(1, 4, 8, 8, 1), np.ones((1, 1, 1, 1, 4), np.int8)
    quant = vk.Quant(x=(1, 0), w=([0.25, 0.5, 1.5, 0.003], 0), y=(1, 1), rounding=rounding)
    assert_same(vk.conv3d(x, w, quant=quant, device=device), oracle.quantized_conv3d(x, w, 0, quant))


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        ("relu", lambda y: np.maximum(y, 0)),
        ("relu6", lambda y: np.clip(y, 0, 6)),
        (("clamp", -0.5, 2), lambda y: np.clip(y, -0.5, 2)),
        ("leaky_relu", lambda y: np.where(y < 0, 0.01 * y, y)),
        (["leaky_relu", 0.2], lambda y: np.where(y < 0, 0.2 * y, y)),
    ],
)
def test_activations(device, activation, function):
    assert_close(vk.conv3d(X, W, BIAS, padding=1, activation=activation, device=device), function(Y))


def test_pytorch_layouts(device):
    x, w = np.moveaxis(X, 4, 1).copy(), W.transpose(4, 3, 0, 1, 2).copy()
    y = vk.conv3d(x, w, BIAS, padding=1, layout="NCDHW", weights_layout="OIDHW", device=device)
    assert_close(y, np.moveaxis(Y, 4, 1))


@pytest.mark.parametrize("lay_out", LAYOUTS)
def test_inputs_in_any_memory(device, lay_out):
    assert_close(vk.conv3d(lay_out(X), lay_out(W), lay_out(BIAS), padding=1, device=device), Y)


@pytest.mark.parametrize("lay_out", WRITABLE_LAYOUTS)
def test_out_in_any_memory(device, lay_out):
    out = lay_out(np.full(Y.shape, np.nan, np.float32))
    assert vk.conv3d(X, W, BIAS, padding=1, device=device, out=out) is out
    assert_close(out.astype(np.float32), Y)


def test_broadcast_inputs(device):
    x, w = np.broadcast_to(X[:1, :, :1], X.shape), np.broadcast_to(np.float32(0.5), W.shape)
    assert_close(vk.conv3d(x, w, device=device), oracle.conv3d(x, w))


def test_lists(device):
    assert_close(vk.conv3d(X.tolist(), W.tolist(), BIAS.tolist(), padding=[1, 1, 1], device=device), Y)
    x, w, bias, quant = quantized_problem(X.shape, W.shape, np.uint8, np.uint8)
    found = vk.conv3d(x.tolist(), w, bias.tolist(), quant=quant, device=device)
    assert_same(found, oracle.quantized_conv3d(x, w, bias, quant))


def test_numpy_integers_as_parameters():
    y = vk.conv3d(
        X, W, BIAS, np.int8(1), np.array([1, 1, 1]), np.ones((3, 2), int), np.array(1), device="host"
    )
    assert_close(y, Y)


def test_quantization_as_onnx_files_store_it():
    x, w, bias, quant = quantized_problem(X.shape, W.shape, np.uint8, np.int8)
    stored = vk.Quant(
        x=(np.array(quant.x[0], np.float32), np.array(quant.x[1], np.uint8)),
        w=(quant.w[0].astype(np.float32), np.full(6, quant.w[1], np.int8)),
        y=(np.array([quant.y[0]], np.float32), np.array([quant.y[1]], np.uint8)),
    )
    assert_same(
        vk.conv3d(x, w, bias, quant=stored, device="host"), oracle.quantized_conv3d(x, w, bias, quant)
    )


@pytest.mark.parametrize("shape", [(6, 1, 1, 1, 1), (1, 1, 1, 1, 6)])
def test_scales_that_broadcast_over_the_weights(shape):
    x, w, bias, quant = quantized_problem(X.shape, W.shape, np.uint8, np.int8)
    kept = vk.Quant(x=quant.x, w=(quant.w[0].reshape(shape), np.full(shape, quant.w[1])), y=quant.y)
    assert_same(vk.conv3d(x, w, bias, quant=kept, device="host"), oracle.quantized_conv3d(x, w, bias, quant))


def test_empty_batch(device):
    assert vk.conv3d(X[:0], W, device=device).shape == (0, 3, 4, 5, 6)


def test_tensors_give_a_tensor_on_their_device(device):
    y = vk.conv3d(device.tensor(X), device.tensor(W), device.tensor(BIAS), padding=1)
    assert isinstance(y, vk.Tensor)
    assert y.device == device
    assert_close(y, Y)


def test_prepared(device):
    w = W.copy()
    conv = vk.Conv3d(X.shape, w, BIAS, padding=1, device=device)
    w[...] = 0
    assert (conv.input_shape, conv.output_shape, conv.device) == (X.shape, Y.shape, device)
    assert_close(conv(X), Y)
    assert_close(conv(X[::-1]), Y[::-1])
    out = conv(device.tensor(X))
    assert conv(device.tensor(X[::-1]), out=out) is out
    device.finish()
    assert_close(out.numpy(), Y[::-1])


def test_prepared_f16(device):
    x, w = X.astype(np.float16), W.astype(np.float16)
    assert_close(vk.Conv3d(x.shape, w, BIAS, device=device)(x), oracle.conv3d(x, w, BIAS), np.float16)


def test_prepared_signed_weights_serve_both_input_types(device):
    w, bias = noise(W.shape, np.int8), np.arange(6, dtype=np.int32)
    quant = vk.Quant(x=(0.1, 5), w=(0.1, 0), y=(9, 20))
    scribbled = w.copy()
    conv = vk.Conv3d(X.shape, scribbled, bias, quant=quant, device=device)
    scribbled[...] = 0
    for x in (noise(X.shape, np.uint8), noise(X.shape, np.int8)):
        assert_same(conv(x), oracle.quantized_conv3d(x, w, bias, quant))


def test_the_chosen_algorithm_can_be_forced(device):
    conv = vk.Conv3d(X.shape, W, BIAS, padding=1, device=device)
    forced = vk.Conv3d(X.shape, W, BIAS, padding=1, device=device, algorithm=conv.algorithm)
    assert forced.algorithm == conv.algorithm != ""
    assert conv.problem == "conv3d:f32,n=2,in=5x6x7,cin=4,cout=6,kernel=3x3x3,pad=1x1x1"
    assert_same(forced(X), conv(X))


TRANSPOSED = {
    "doubling": ((2, 2, 2, 5, 4), {"stride": 2}),
    "output padding": ((3, 3, 3, 3, 4), {"stride": 2, "padding": 1, "output_padding": 1}),
    "per axis": (
        (3, 2, 4, 3, 4),
        {"stride": (1, 2, 3), "dilation": (2, 1, 1), "padding": (1, 0, 2), "output_padding": (0, 1, 2)},
    ),
    "groups": ((3, 3, 3, 3, 4), {"stride": 2, "groups": 2}),
}


@pytest.mark.parametrize(("w_shape", "geometry"), TRANSPOSED.values(), ids=TRANSPOSED)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_transposed(device, dtype, w_shape, geometry):
    x, w = X.astype(dtype), noise(w_shape, dtype, 1)
    expected = oracle.conv_transpose3d(x, w, **geometry)
    bias = noise(expected.shape[-1:], dtype, 2)
    assert_close(vk.conv_transpose3d(x, w, bias, device=device, **geometry), expected + bias, dtype)
    prepared = vk.ConvTranspose3d(x.shape, w, bias, activation="relu", device=device, **geometry)
    assert prepared.output_shape == expected.shape
    assert_close(prepared(device.tensor(x)), np.maximum(expected + bias, 0), dtype)


def test_transposed_in_pytorchs_layouts(device):
    w = noise((2, 3, 2, 5, 4))
    y = vk.conv_transpose3d(
        np.moveaxis(X, 4, 1),
        w.transpose(4, 3, 0, 1, 2),
        None,
        2,
        layout="NCDHW",
        weights_layout="OIDHW",
        device=device,
    )
    assert_close(np.moveaxis(y, 1, 4), oracle.conv_transpose3d(X, w, stride=2))
