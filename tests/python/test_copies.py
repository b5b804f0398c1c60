import tracemalloc

import numpy as np
import pytest

import voxkern as vk
from support import LAYOUTS, WRITABLE_LAYOUTS, assert_same, noise

SHAPE = (2, 3, 4, 5, 3)
PADS = [(0, 1), (0, 0), (2, 1), (0, 3), (1, 1)]
DTYPES = ["?", "u1", "i2", "f2", "f4", "i8", "c8", "c16", "M8[s]", "S3", "u1,<i4,<u2"]


def upsample(x, factors, first_axis=1):
    for axis, factor in enumerate(factors, first_axis):
        x = x.repeat(factor, axis)
    return x


# Ours and NumPy's, as functions of one array.
OPERATORS = {
    "copy": (vk.copy, np.copy),
    "upsample3d": (lambda x, **k: vk.upsample3d(x, (2, 1, 3), **k), lambda x: upsample(x, (2, 1, 3))),
    "tile": (lambda x, **k: vk.tile(x, (2, 1, 3), **k), lambda x: np.tile(x, (2, 1, 3))),
    "stack": (lambda x, **k: vk.stack([x, x, x], -2, **k), lambda x: np.stack([x, x, x], -2)),
    "concat": (lambda x, **k: vk.concat([x, x, x], 2, **k), lambda x: np.concatenate([x, x, x], 2)),
    "transpose": (lambda x, **k: vk.transpose(x, (0, -1, 1, 2, 3), **k), lambda x: np.moveaxis(x, 4, 1)),
    "slice": (lambda x, **k: vk.slice(x, np.s_[1:, ..., ::-2, :2], **k), lambda x: x[1:, ..., ::-2, :2]),
    "expand": (lambda x, **k: vk.expand(x, (2, *[-1] * 5), **k), lambda x: np.stack([x, x])),
    "pad": (lambda x, **k: vk.pad(x, PADS, "reflect", **k), lambda x: np.pad(x, PADS, "reflect")),
}
each_operator = pytest.mark.parametrize(("ours", "numpys"), OPERATORS.values(), ids=OPERATORS)


def assert_all_same(found, expected):
    assert len(found) == len(expected)
    for pair in zip(found, expected, strict=True):
        assert_same(*pair)


def slices(x, axis):
    moved = np.moveaxis(x, axis, 0)
    return [moved[i, ...] for i in range(len(moved))]


@each_operator
@pytest.mark.parametrize("dtype", DTYPES)
def test_any_type_in_arrays_and_tensors(device, ours, numpys, dtype):
    x = noise(SHAPE, dtype)
    assert_same(ours(x, device=device), numpys(x))
    y = ours(device.tensor(x))
    assert y.device == device
    assert_same(y, numpys(x))


@each_operator
@pytest.mark.parametrize("lay_out", LAYOUTS)
def test_inputs_in_any_memory(device, ours, numpys, lay_out):
    x = noise(SHAPE)
    assert_same(ours(lay_out(x), device=device), numpys(x))


@each_operator
@pytest.mark.parametrize("lay_out", WRITABLE_LAYOUTS)
def test_out_in_any_memory(device, ours, numpys, lay_out):
    x = noise(SHAPE)
    out = lay_out(np.zeros_like(numpys(x)))
    assert ours(x, device=device, out=out) is out
    assert_same(out.astype(np.float32), numpys(x))


@each_operator
@pytest.mark.parametrize("kept", [np.s_[:1, :, :1], np.s_[0, 0, 0, 0, 0]])
def test_broadcast_inputs(device, ours, numpys, kept):
    x = np.broadcast_to(noise(SHAPE)[kept], SHAPE)
    assert_same(ours(x, device=device), numpys(x))


@each_operator
def test_empty_inputs(device, ours, numpys):
    x = noise((2, 0, 4, 5, 3))
    assert_same(ours(x, device=device), numpys(x))
    assert_same(ours(device.tensor(x)), numpys(x))


@each_operator
def test_between_arrays_and_tensors(device, ours, numpys):
    x = noise(SHAPE)
    expected = numpys(x)
    assert_same(ours(x, out=device.empty(expected.shape)), expected)
    assert_same(ours(device.tensor(x), out=np.empty_like(expected)), expected)


def test_the_gaps_of_out_are_kept(device):
    whole = np.full((4, 6), 7 + 7j)
    vk.tile(np.array([[1j], [2j]]), (2, 3), out=whole[:, ::2], device=device)
    assert whole.tolist() == [[1j, 7 + 7j] * 3, [2j, 7 + 7j] * 3] * 2


def test_upsample3d_forms(device):
    x = noise(SHAPE)
    assert_same(vk.upsample3d(x, 2, device=device), upsample(x, (2, 2, 2)))
    assert_same(vk.upsample3d(x, [1, 3, 2], "NCDHW", device=device), upsample(x, (1, 3, 2), 2))


@pytest.mark.parametrize(
    ("x", "repeats"),
    [
        (noise((2, 3)), 2),
        (noise((2, 3)), (2, 2, 2)),
        (noise((2, 2)), (0, 2)),
        (3.5, ()),
        (7, 3),
        ([1, 2], [2, 1]),
    ],
)
def test_tile_follows_numpy(device, x, repeats):
    assert_same(vk.tile(x, repeats, device=device), np.tile(x, repeats))


@pytest.mark.parametrize("axis", range(-3, 3))
def test_tile_along_an_axis(device, axis):
    x = noise((2, 3, 4))
    assert_same(vk.tile(x, 3, axis=axis, device=device), np.concatenate([x] * 3, axis))


@pytest.mark.parametrize("axis", range(-3, 3))
def test_stack_axes(device, axis):
    xs = [lay_out(noise((3, 4), seed=i)) for i, lay_out in enumerate(LAYOUTS)]
    assert_same(vk.stack(xs, axis, device=device), np.stack(xs, axis))


def test_stack_takes_any_iterable_of_array_likes(device):
    x = noise((3, 2))
    assert_same(vk.stack(x, 1, device=device), x.T)
    assert_same(vk.stack((row for row in x), device=device), x)
    assert_same(vk.stack([1, 2.5], device=device), np.array([1, 2.5]))
    assert_same(vk.stack([x[0].tolist(), x[1], device.tensor(x[2])]), x)


@pytest.mark.parametrize("dtype", DTYPES)
def test_unstack_any_type(device, dtype):
    x = noise((3, 2, 4), dtype)
    assert_all_same(vk.unstack(x, 1, device=device), slices(x, 1))
    assert_all_same(vk.unstack(device.tensor(x), -1), slices(x, -1))


@pytest.mark.parametrize(("shape", "axis"), [((3,), 0), ((3, 1, 2), -3), ((3, 0, 2), 1), ((3, 0, 2), 2)])
def test_unstack_edges(device, shape, axis):
    x = noise(shape)
    found = vk.unstack(x, axis, device=device)
    assert_all_same(found, slices(x, axis))
    assert not any(np.shares_memory(y, x) for y in found)


@pytest.mark.parametrize("lay_out", WRITABLE_LAYOUTS)
def test_unstack_in_any_memory(device, lay_out):
    x = noise((3, 2, 4))
    outs = [lay_out(np.zeros((3, 4), np.float32)) for _ in range(2)]
    found = vk.unstack(lay_out(x), 1, device=device, out=outs)
    assert list(map(id, found)) == list(map(id, outs))
    assert_all_same([out.astype(np.float32) for out in outs], slices(x, 1))


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize(("cuts", "axis"), [(2, 0), (3, -1), ([1, 4], 1), ([0, -1, 9], 1), ([], 0)])
def test_split_follows_numpy(device, cuts, axis, dtype):
    x = noise((2, 6), dtype)
    assert_all_same(vk.split(x, cuts, axis, device=device), np.split(x, cuts, axis))
    assert_all_same(vk.split(device.tensor(x), cuts, axis), np.split(x, cuts, axis))


def test_split_by_sizes_into_out(device):
    x, outs = noise((2, 6)), [np.empty((2, 1), "f4"), device.empty((2, 5))]
    vk.split(x, sizes=[1, 5], axis=1, out=outs)
    assert_all_same(outs, [x[:, :1], x[:, 1:]])


@pytest.mark.parametrize(
    "slices",
    [np.s_[...], np.s_[::-1], np.s_[-99:99, 3:0:-2], np.s_[..., -2::-1], np.s_[2:1], np.s_[:, :-9:-3], ()],
)
def test_slice_follows_numpy(device, slices):
    x = noise((3, 5, 4))
    assert_same(vk.slice(x, slices, device=device), x[slices])


@pytest.mark.parametrize("width", [1, (0, 2), [(1, 0)], [(1, 2), (7, 0)]])
def test_pad_follows_numpy(device, width):
    x = noise((3, 4))
    assert_same(vk.pad(x, width, constant_values=2.5, device=device), np.pad(x, width, constant_values=2.5))
    for mode in ("constant", "edge", "reflect"):
        assert_same(vk.pad(x, width, mode, device=device), np.pad(x, width, mode))


def test_a_negative_pad_crops_and_transpose_reverses(device):
    x = noise((3, 4, 2))
    assert_same(vk.pad(x, [(-1, 0), (0, -2), (0, 0)], device=device), x[1:, :2])
    assert_same(vk.transpose(x, device=device), x.T)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize(
    ("function", "arguments", "shape"),
    [
        (vk.reshape, [(4, -1)], (4, 6)),
        (vk.flatten, [], (24,)),
        (vk.flatten, [1, -2], (2, 3, 4)),
        (vk.squeeze, [], (2, 3, 4)),
        (vk.squeeze, [-2], (2, 1, 3, 4)),
        (vk.unsqueeze, [(-1, 0)], (1, 2, 1, 3, 1, 4, 1)),
    ],
)
def test_reshapes_are_views(device, function, arguments, shape, dtype):
    x = noise((2, 1, 3, 1, 4), dtype)
    expected = x.reshape(shape)
    assert np.shares_memory(function(x, *arguments), x)
    assert_same(function(np.asfortranarray(x), *arguments), expected)
    assert_same(function(x, *arguments, device=device, out=np.empty_like(expected)), expected)
    tensor = device.empty(x.shape, dtype)
    view = function(tensor, *arguments)
    vk.copy(x, out=tensor)
    del tensor
    assert_same(view, expected)


@pytest.mark.parametrize("dtype", ["f4", "M8[s]", "u1,<i4,<u2"])
def test_large_results_start_on_a_cache_line(dtype):
    row = noise((1, 1024), dtype)
    y = vk.tile(row, (300, 1), device="host")
    assert y.ctypes.data % 128 == 0
    assert y.flags.c_contiguous
    assert_same(y, np.tile(row, (300, 1)))


def test_strided_arrays_are_used_in_place(device):
    x = noise((2, 32, 32, 32, 8))[:, ::-1, :, ::2].transpose(0, 2, 1, 3, 4)
    out, w = np.empty(x.shape, np.float32)[::-1], noise((1, 1, 1, 8, 8))
    tracemalloc.start()
    tracemalloc.reset_peak()
    vk.copy(x, device=device, out=out)
    vk.conv3d(x, w, device=device, out=out)
    device.tensor(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10
