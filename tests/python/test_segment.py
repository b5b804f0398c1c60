import gc
import pickle

import nibabel
import numpy as np
import pytest

import networks
import voxkern as vk
from support import assert_close, assert_same, noise, refused

SCAN = noise((9, 10, 11))
# From i, j, k to posterior, superior, left.
AFFINE = np.array([[0, 0, -2, 10], [-1, 0, 0, 20], [0, 1.5, 0, -30], [0, 0, 0, 1]])


def scores(volume):
    return networks.convolve(volume[None, None])[0]


@pytest.fixture
def model():
    return vk.Model(networks.convolution(), "host")


def test_plain_arrays(device):
    segmenter = vk.Segmenter(vk.Model(networks.convolution(), device))
    for x in (SCAN, SCAN[::-1, 2:], SCAN.astype(np.float64)):
        result = segmenter.run(x[None, None])
        assert result.affine is None
        assert_close(result.array[0], scores(x))


def test_labels_outlive_all_else(model):
    labels = np.asarray(vk.segment(model, SCAN, argmax=True))
    del model
    gc.collect()
    assert_same(labels, scores(SCAN).argmax(0).astype(np.uint8))


@pytest.mark.parametrize("nibabel_order", [False, True])
def test_files_images_and_arrays_agree(model, tmp_path, nibabel_order):
    image = nibabel.Nifti1Image((SCAN * 1000).astype(np.int16), AFFINE)
    image.to_filename(tmp_path / "scan.nii.gz")
    turned = nibabel.as_closest_canonical(image).get_fdata()
    turned = (turned - turned.min()) / np.ptp(turned)
    expected = scores(turned).argmax(0) if nibabel_order else scores(turned.T).argmax(0).T

    segmenter = vk.Segmenter(
        model, orient="RAS", nibabel_order=nibabel_order, normalize="minmax", argmax=True
    )
    for scan, affine in [
        (tmp_path / "scan.nii.gz", None),
        (image, None),
        (np.asarray(image.dataobj), AFFINE),
    ]:
        output, preview = tmp_path / "labels.nii.gz", tmp_path / "labels.png"
        result = segmenter.run(scan, output, affine=affine, preview=preview)
        written = nibabel.load(output)
        assert_same(result.array, np.asarray(written.dataobj))
        assert result.affine.tolist() == written.affine.tolist() == AFFINE.tolist()
        assert_same(np.asarray(nibabel.as_closest_canonical(written).dataobj), expected.astype(np.uint8))
        assert preview.read_bytes().startswith(b"\x89PNG")
        assert "RAS" in result.axes
        output.unlink()
        preview.unlink()


def test_scores_have_their_channels_last_as_in_nibabel(model):
    result = vk.segment(model, SCAN, affine=np.eye(4), nibabel_order=True)
    assert_close(result.array, np.moveaxis(scores(SCAN), 0, 3))


def test_fitting():
    model = vk.Model(networks.convolution((12, 12, 12)), "host")
    result = vk.segment(model, SCAN[None], fit=True)
    assert result.size == (12, 12, 12)
    assert_close(result.array, scores(SCAN))
    with refused("fit"):
        vk.segment(model, SCAN)


def test_windows(model):
    x = SCAN[:8, :8, :8]
    result = vk.segment(model, x[None], window=(4, 8, 8), overlap=0, profile=True)
    assert (result.piece, result.pass_count) == ((4, 8, 8), 2)
    assert_close(result.array, np.concatenate([scores(x[:4]), scores(x[4:])], 1))
    assert sum(layer.seconds for layer in result.plan.layers) > 0
    assert vk.segment(model, x, window=(4, 8, 8), overlap=0.5).pass_count == 3


def test_a_memory_limit_tiles(model):
    x = noise((96, 96, 96))
    whole = vk.segment(model, x, argmax=True)
    tiled = vk.segment(model, x, argmax=True, memory_limit=whole.memory // 2)
    assert tiled.pass_count > 1
    assert tiled.memory <= whole.memory // 2
    # A tile may get another algorithm, so two scores that differ only by rounding may change places.
    second, best = np.sort(model(x[None, None])[0], axis=0)[-2:]
    assert np.all((best - second)[tiled.array != whole.array] < 1e-5)


def test_a_cancelled_run_writes_nothing(model, tmp_path):
    np.save(tmp_path / "scan.npy", SCAN)
    segmenter = vk.Segmenter(model, window=4)
    with pytest.raises(ZeroDivisionError):
        segmenter.run(tmp_path / "scan.npy", tmp_path / "scores.npy", progress=lambda _: 1 / 0)
    assert not (tmp_path / "scores.npy").exists()
    shares = []
    segmenter.run(SCAN, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_pickling(model):
    segmenter = vk.Segmenter(model, normalize="zscore", argmax=True)
    result = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(segmenter))(SCAN)))
    assert_same(result.array, segmenter(SCAN).array)


@pytest.mark.parametrize(
    ("scan", "options", "message"),
    [
        ("nowhere.nii", {}, "nowhere.nii"),
        (["scan.nii", SCAN], {}, "neither arrays nor an affine"),
        ([SCAN, SCAN], {}, "channel"),
        (SCAN.astype("c8"), {}, "type complex64"),
        (SCAN, {"affine": np.eye(3)}, "4 x 4"),
        (SCAN, {"orient": "LLA"}, "LLA"),
        (SCAN, {"normalize": "max"}, "normalize is 'max'"),
        (SCAN, {"window": 4, "overlap": 1}, "overlap is 1"),
        (SCAN, {"output_name": "z"}, "'z'"),
        (SCAN, {"output": "labels.tif"}, "labels.tif"),
    ],
)
def test_mistakes_are_named(model, scan, options, message):
    with refused(message):
        vk.segment(model, scan, **options)
