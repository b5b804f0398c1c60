import pickle

import numpy as np
import pytest

import voxkern as vk
from support import noise, read_only, refused

X, W = noise((1, 4, 5, 6, 2)), noise((3, 3, 3, 2, 4))
X8, W8 = noise(X.shape, np.uint8), noise(W.shape, np.uint8)


def quantized(**changes):
    return {"x": X8, "w": W8, "quant": vk.Quant(**{"x": (1, 0), "w": (1, 0), "y": (1, 0)} | changes)}


BAD_CONVOLUTIONS = [
    ({"x": X[..., :1]}, "conv3d: input has 1 channels, weights expect 2"),
    ({"x": X[0]}, "rank 5"),
    ({"x": X.astype(np.float64)}, "input has type f64"),
    ({"x": X8.view("S1")}, "the type of the input is |S1"),
    ({"w": W.astype(np.complex64)}, "the type of the weights is complex64"),
    ({"w": None}, "weights has"),
    ({"w": [[1], [1, 2]]}, "weights is not an array"),
    ({"bias": [1, 2]}, "bias has shape [2]"),
    ({"bias": ["a"] * 4}, "bias has values that are not float32"),
    ({"stride": 0}, "stride is 0; it must be at least 1"),
    ({"stride": (1, 1)}, "stride is (1, 1)"),
    ({"stride": 1.5}, "stride is 1.5; it must be an integer"),
    ({"stride": 2**64 + 1}, "stride does not fit in 64 bits"),
    ({"dilation": (1, 0, 1)}, "dilation is 0"),
    ({"groups": 0}, "groups is 0"),
    ({"groups": 2**64 + 1}, "groups does not fit"),
    ({"padding": -1}, "padding in depth is -1"),
    ({"padding": 2**64}, "padding does not fit"),
    ({"padding": "full"}, "padding is 'full'; it must be one of 'valid', 'same'"),
    ({"padding": [(1, 1, 1)] * 3}, "a pair (before, after)"),
    ({"padding": None}, "padding is None"),
    ({"activation": "gelu"}, "activation is 'gelu'"),
    ({"activation": "clamp"}, "('clamp', min, max)"),
    ({"activation": ("clamp", 1, 0)}, "the clamp from 1 to 0 is empty"),
    ({"activation": ("leaky_relu", "0.1")}, "leaky_relu's slope is '0.1'"),
    ({"layout": "NHWC"}, "layout is 'NHWC'"),
    ({"weights_layout": 1}, "weights_layout is 1"),
    ({"ceil_mode": "no"}, "ceil_mode is 'no'"),
    ({"algorithm": "magic"}, "magic"),
    ({"algorithm": "direct\0"}, "NUL"),
    ({"device": "tpu"}, "unknown device 'tpu'"),
    ({"device": 0}, "device is 0"),
    ({"x": X8, "w": W8}, "needs quantization"),
    ({"quant": (1, 0)}, "quant is (1, 0)"),
    (quantized(x=1), "quant.x is 1"),
    (quantized(x=(0, 0)), "the scale of the input is 0"),
    (quantized(y=(1, 256)), "the zero point of the output is 256"),
    (quantized(y=(1, 2**32)), "the zero point of quant.y does not fit in 32 bits"),
    (quantized(w=([1, 1, 1], 0)), "3 weight scales for 4 output channels"),
    (quantized(w=([], 0)), "0 weight scales"),
    (quantized(w=(1, [0, 0, 1, 0])), "the same for all channels"),
    (quantized(x=([1, 2], 0)), "the scale of quant.x is [1, 2]"),
    (quantized(rounding="up"), "rounding is 'up'"),
    (quantized() | {"bias": [2**32] * 4}, "bias has values that are not int32"),
    (quantized() | {"bias": [0.5] * 4}, "bias has values that are not int32"),
]


@pytest.mark.parametrize(("changes", "message"), BAD_CONVOLUTIONS)
def test_conv3d(changes, message):
    arguments = {"x": X, "w": W, "device": "host"} | changes
    with refused(message):
        vk.conv3d(**arguments)
    x = arguments.pop("x")
    with refused(message):
        vk.Conv3d(x.shape, dtype=x.dtype, **arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: vk.Conv3d(X.shape, W)(X[:, 1:]),
            "input has shape [1, 3, 5, 6, 2], expected [1, 4, 5, 6, 2]",
        ),
        (lambda: vk.Conv3d(X.shape, W)(X8), "input has type uint8, expected float32"),
        (lambda: vk.Conv3d((2**64 + 1, 4, 5, 6, 2), W), "does not fit in 64 bits"),
        (lambda: vk.Conv3d(X, W), "takes the input's shape, such as x.shape"),
        (lambda: vk.Conv3d((None, 4, 5, 6, 2), W), "it must be an integer"),
        (lambda: vk.Conv3d(X.shape, W8), "needs quantization"),
        (lambda: vk.upsample3d(X, 0), "factors is 0"),
        (lambda: vk.upsample3d(X, (2, 2)), "factors is (2, 2)"),
        (lambda: vk.upsample3d(X, 2**40), "overflow"),
        (lambda: vk.upsample3d(X[0], 2), "rank 5"),
        (lambda: vk.tile(X, -1), "an entry of repeats is -1"),
        (lambda: vk.tile(X, [1] * 9), "repeats has 9 entries"),
        (lambda: vk.tile(X, 2, axis=5), "axis"),
        (lambda: vk.tile(X, 2, axis=2**32), "axis does not fit in 32 bits"),
        (lambda: vk.tile(X, (2, 2), axis=0), "repeats along one axis is (2, 2)"),
        (lambda: vk.tile(X, 2**48), "out of host memory"),
        (lambda: vk.tile(np.zeros([1] * 9), 1), "rank 9"),
        (lambda: vk.tile([object()], 2), "type object"),
        (lambda: vk.stack([]), "there are no inputs"),
        (lambda: vk.stack(3), "arrays is 3"),
        (lambda: vk.stack({"x": 1}), "arrays is {'x': 1}"),
        (lambda: vk.tile(X, {2, 1}), "repeats is {1, 2}"),
        (lambda: vk.stack([X, X[:, 1:]]), "input 1 has shape"),
        (
            lambda: vk.stack([np.zeros(2, "c8"), np.zeros(2, "u8")]),
            "input 1 has type uint64, expected complex64",
        ),
        (lambda: vk.stack([np.uint8(1), 256]), "input 1 has values that are not uint8"),
        (lambda: vk.stack([1, "a"]), "input 0"),
        (lambda: vk.stack([X], 2**32), "axis does not fit"),
        (lambda: vk.unstack(X, -6), "axis"),
        (lambda: vk.unstack(1.0), "unstack"),
        (lambda: vk.unstack(X, 4, out=[X[..., 0]]), "out has 1 entries for 2 outputs"),
        (lambda: vk.unstack(np.broadcast_to(0, 2**50)), "out of host memory"),
        (lambda: vk.concat([]), "concat: there are no inputs"),
        (lambda: vk.concat([X, X[:, 1:]], 2), "concat"),
        (lambda: vk.split(X, 3, 1), "an extent of 4 has no 3 equal parts"),
        (lambda: vk.split(X, sizes=[1, 2], axis=1), "split"),
        (lambda: vk.split(X), "either indices_or_sections or sizes"),
        (lambda: vk.split(X, 1, 5), "axis 5 is outside rank 5"),
        (lambda: vk.slice(X, np.s_[0]), "an entry of slices is 0"),
        (lambda: vk.slice(X, np.s_[::0]), "step is 0"),
        (lambda: vk.slice(X, np.s_[..., :, ...]), "one '...'"),
        (lambda: vk.slice(X[0, 0, 0], np.s_[:, :, :]), "slice"),
        (lambda: vk.transpose(X, (0, 0, 1, 2, 3)), "transpose"),
        (lambda: vk.expand(X, (3,)), "expand"),
        (lambda: vk.pad(X, (1, 1, 2, 2)), "or 5 pairs"),
        (lambda: vk.pad(X, 1, "wrap"), "mode is 'wrap'"),
        (lambda: vk.pad(X.astype("c8"), 1, constant_values=1), "can only be 0"),
        (lambda: vk.reshape(X, (7, -1)), "reshape"),
        (lambda: vk.flatten(X, 2, 1), "start_dim 2 comes after end_dim 1"),
        (lambda: vk.squeeze(X, 1), "axis 1 of shape [1, 4, 5, 6, 2] is not 1"),
        (lambda: vk.unsqueeze(X, (1, 1)), "free of repeats"),
        (lambda: vk.conv_transpose3d(X, W, stride=2), "channels"),
        (lambda: vk.ConvTranspose3d(X.shape, W, output_padding=0.5), "output_padding is 0.5"),
        (lambda: vk.max_pool3d(X, 0), "kernel_size is 0"),
        (lambda: vk.max_pool3d(X8.view("S1"), 2), "type |S1"),
        (lambda: vk.avg_pool3d(X[0], 2), "rank"),
        (lambda: vk.resize3d(X), "either size or scale_factor"),
        (lambda: vk.resize3d(X, scale_factor=(1, 0, 1)), "scale_factor is (1, 0, 1)"),
        (lambda: vk.resize3d(X, 4, mode="cubic"), "mode is 'cubic'"),
        (lambda: vk.resize3d(X, 4, align_corners=True, coordinates="asymmetric"), "either align_corners"),
        (lambda: vk.group_norm(X, 3), "groups"),
        (lambda: vk.instance_norm(X, eps=-1), "epsilon"),
        (lambda: vk.batch_norm(X, [0, 0], [1, 1, 1]), "variance"),
        (lambda: vk.softmax(X, 5), "axis"),
        (lambda: vk.mean(X.astype(np.float64)), "f64"),
        (lambda: vk.argmax(X, dtype=np.float32), "an integer type"),
        (lambda: vk.matmul(X, X), "matmul"),
        (lambda: vk.add(X, W), "broadcast"),
        (lambda: vk.add(X, X.astype(np.float64)), "type float64"),
        (lambda: vk.maximum(X8, 300), "300 is outside the range of uint8"),
        (lambda: vk.transpose(X, ()), "axes is empty"),
        (lambda: vk.add(X, "1"), "type <U1"),
        (lambda: vk.relu(X.astype("c8")), "type complex64"),
        (lambda: vk.gelu(X, "fast"), "approximate is 'fast'"),
        (lambda: vk.clip(X8.astype(np.int32), 2**24 + 1), "float32 cannot hold the bounds"),
        (lambda: vk.cast(X, "c8"), "type complex64"),
        (lambda: vk.quantize(X, [1, 2]), "scale has 2 values; say along which axis"),
        (lambda: vk.copy(X, out=X.tolist()), "a NumPy array or a device tensor"),
        (lambda: vk.copy(X, out=X8), "output has type uint8, expected float32"),
        (lambda: vk.copy(X, out=X[0].copy()), "output has shape [4, 5, 6, 2], expected [1, 4, 5, 6, 2]"),
        (lambda: vk.copy(X, out=read_only(X)), "output is read-only"),
        (lambda: vk.copy(X, out=X[:, ::-1]), "output overlaps input"),
        (lambda: vk.copy(vk.Device("host").tensor(X), device="reference"), "another device (host)"),
        (lambda: vk.Device("host", threads=0), "threads is 0"),
        (lambda: vk.Device("host", threads=2**32 + 1), "threads does not fit"),
        (lambda: vk.Device("host", workspace_limit=-1), "workspace_limit is -1"),
        (lambda: vk.Device("host", cpu="mmx"), "mmx"),
        (lambda: vk.Device("host", cache_dir=3), "cache_dir is 3"),
        (lambda: vk.Device("host", log="stderr"), "log is 'stderr'"),
        (lambda: vk.Device("host").empty(-1), "an entry of shape is -1"),
        (lambda: vk.Device("host").empty((2**40, 2**40)), "overflows"),
        (lambda: vk.Device("host").empty(3, "decimal"), "'decimal'"),
    ],
)
def test_other_calls(call, message):
    with refused(message):
        call()


def test_an_error_keeps_its_status_through_pickling():
    with pytest.raises(vk.Error) as raised:
        vk.Device("opencl:999")
    revived = pickle.loads(pickle.dumps(raised.value))
    assert (revived.status, str(revived)) == ("no_device", str(raised.value))
