"""Pooling, resizing, norms, reductions and matrix products."""

import numpy as np
import pytest

import oracle
import voxkern as vk
from support import assert_close, assert_same, noise

TAPS = (5, 6, 7)
WEIGHT, BIAS = noise((6,), seed=1), noise((6,), seed=2)


@pytest.fixture(params=[np.float32, np.float16])
def x(request):
    return noise((2, 5, 6, 7, 6), request.param)


@pytest.fixture
def check(device, x):
    """Calls ours on an array with the channels last, and on a tensor with the channels first."""

    def check(ours, expected, *arguments, **options):
        assert_close(ours(x, *arguments, device=device, **options), expected, x.dtype)
        found = ours(device.tensor(np.moveaxis(x, 4, 1)), *arguments, layout="NCDHW", **options)
        assert_close(found, np.moveaxis(expected, 4, 1), x.dtype)

    return check


@pytest.mark.parametrize(
    ("kernel", "geometry"),
    [
        (2, {}),
        (3, {"stride": 2, "padding": 1}),
        ((1, 3, 2), {"stride": (1, 2, 1), "dilation": (1, 1, 3), "padding": (0, (1, 0), 1)}),
        (3, {"stride": 2, "padding": "same"}),
        (2, {"ceil_mode": True}),
    ],
)
def test_pooling(check, x, kernel, geometry):
    windows = oracle.windows(x.astype(np.float64), kernel, **{"stride": kernel} | geometry, fill=np.nan)
    check(vk.max_pool3d, np.nanmax(windows, TAPS), kernel, **geometry)
    check(vk.avg_pool3d, np.nanmean(windows, TAPS), kernel, count_include_pad=False, **geometry)
    if "ceil_mode" not in geometry:
        check(vk.avg_pool3d, np.nan_to_num(windows).mean(TAPS), kernel, **geometry)


def test_global_pooling(check, x):
    check(vk.global_max_pool3d, x.astype(np.float64).max((1, 2, 3), keepdims=True))
    check(vk.global_avg_pool3d, x.mean((1, 2, 3), np.float64, keepdims=True))


@pytest.mark.parametrize(
    ("options", "position", "rounding"),
    [
        ({}, lambda i, n, m: i * n / m, np.floor),
        ({"mode": "nearest-exact"}, lambda i, n, m: (i + 0.5) * n / m, np.floor),
        (
            {"coordinates": "half_pixel", "nearest_mode": "ceil"},
            lambda i, n, m: (i + 0.5) * n / m - 0.5,
            np.ceil,
        ),
        ({"mode": "trilinear"}, lambda i, n, m: (i + 0.5) * n / m - 0.5, None),
        ({"mode": "trilinear", "align_corners": True}, lambda i, n, m: i * (n - 1) / (m - 1), None),
    ],
)
def test_resize3d(check, x, options, position, rounding):
    check(vk.resize3d, oracle.resample(x, (8, 4, 9), position, rounding), (8, 4, 9), **options)
    check(
        vk.resize3d, oracle.resample(x, (10, 3, 7), position, rounding), scale_factor=(2, 0.5, 1), **options
    )


def test_a_scale_that_is_rounded_off_acts_as_in_pytorch(check, x):
    scales = (1.5, 1.1, 0.8)
    aligned = oracle.resample(x, (7, 6, 5), lambda i, n, m: i * (n - 1) / (m - 1))
    check(vk.resize3d, aligned, None, scales, "trilinear", True)
    scale_of = {5: 1.5, 6: 1, 7: 0.8}  # the axis that keeps its size is left alone
    centred = oracle.resample(x, (7, 6, 5), lambda i, n, _: (i + 0.5) / scale_of[n] - 0.5)
    check(vk.resize3d, centred, None, scales, "trilinear")


def test_norms(check, x):
    check(vk.instance_norm, oracle.group_norm(x, 6))
    check(vk.instance_norm, oracle.group_norm(x, 6, 0.5) * WEIGHT, WEIGHT, eps=0.5)
    check(vk.instance_norm, oracle.group_norm(x, 6) + BIAS, bias=BIAS.tolist())
    check(vk.group_norm, oracle.group_norm(x, 2) * WEIGHT + BIAS, 2, WEIGHT, BIAS)


def test_batch_norm(check, x):
    mean, variance = noise((6,), seed=3), noise((6,), seed=4) + 2
    check(vk.batch_norm, (x - mean) / np.sqrt(variance + 1e-5) * WEIGHT + BIAS, mean, variance, WEIGHT, BIAS)
    check(vk.batch_norm, (x - mean) / np.sqrt(variance / 1e4), mean, variance / 1e4, eps=0)


@pytest.mark.parametrize("axis", [0, 2, -1])
def test_softmax(device, x, axis):
    powers = np.exp(x.astype(np.float64))
    assert_close(vk.softmax(x, axis, device=device), powers / powers.sum(axis, keepdims=True), x.dtype)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 1, (-1, 0, 2), ()])
def test_mean(device, x, axis, keepdims):
    x = np.abs(x)
    assert_close(
        vk.mean(x, axis, keepdims=keepdims, device=device),
        x.mean(axis, np.float64, keepdims=keepdims),
        x.dtype,
    )


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 1, -1])
def test_argmax(device, x, axis, keepdims):
    expected = x.argmax(axis, keepdims=keepdims)
    assert_same(vk.argmax(x, axis, keepdims=keepdims, device=device), expected)
    assert_same(
        vk.argmax(device.tensor(x), axis, keepdims=keepdims, dtype=np.uint16), expected.astype(np.uint16)
    )


def test_argmax_of_equal_elements(device):
    assert [vk.argmax([1, 3, 3, 0], select_last_index=last, device=device) for last in (False, True)] == [
        1,
        2,
    ]


@pytest.mark.parametrize(
    "shapes", [((3, 4), (4, 5)), ((2, 1, 3, 4), (3, 4, 2)), ((4,), (2, 4, 3)), ((4,), (4,))]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_matmul(device, shapes, dtype):
    a, b = noise(shapes[0], dtype), noise(shapes[1], dtype, 1)
    expected = a.astype(np.float64) @ b.astype(np.float64)
    assert_close(vk.matmul(a, b, device=device), expected, dtype)
    assert_close(vk.matmul(a.tolist(), device.tensor(b)), expected, dtype)


def test_gemm(device):
    a, b = noise((3, 4)), noise((4, 6), seed=1)
    assert_close(vk.gemm(a, b.T, BIAS, trans_b=True, device=device), a @ b + BIAS)
    assert_close(vk.gemm(a.T, b, BIAS, 2, -0.5, trans_a=True, device=device), 2 * a @ b - 0.5 * BIAS)
    assert_close(vk.gemm(a, b, alpha=3, device=device), 3 * a @ b)
