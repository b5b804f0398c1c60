import copy
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import voxkern as vk
from support import LAYOUTS, assert_same, noise, run_python

X, W = noise((1, 12, 12, 12, 8)), noise((3, 3, 3, 8, 8), seed=1)


def test_the_list_ends_with_host_and_reference():
    assert [(info.name, info.kind) for info in vk.devices()[-2:]] == [("host",) * 2, ("reference",) * 2]


def test_a_name_stands_for_one_shared_device(device):
    assert device.name in [info.name for info in vk.devices()]
    assert len({device, vk.Device(device.name)}) == 1
    assert_same(vk.copy(device.tensor(X), device=device.name), X)


def test_parameters_make_a_device_of_its_own(tmp_path):
    messages = []
    device = vk.Device(
        "host",
        threads=3,
        cpu="baseline",
        workspace_limit=1 << 20,
        cache_dir=tmp_path,
        log=lambda *entry: messages.append(entry),
        log_level="info",
    )
    assert device != vk.Device("host")
    assert device.info.compute_units == 3
    assert "baseline" in device.info.description
    assert vk.Conv3d((1, 128, 128, 128, 8), W, device=device).workspace <= 1 << 20
    assert any(level == "info" and text.startswith("device host") for level, text in messages)


def test_the_environment_replaces_auto():
    environment = os.environ | {"VOXKERN_DEVICE": "reference"}
    assert run_python("print(vk.Device().name)", env=environment) == "reference\n"


@pytest.mark.parametrize("lay_out", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_a_tensor_is_a_copy(device, lay_out, dtype):
    x = noise((3, 4, 5), dtype)
    tensor = device.tensor(lay_out(x))
    tensor.numpy()[...] = 0
    assert (tensor.ndim, tensor.size, tensor.nbytes) == (3, 60, x.nbytes)
    assert_same(tensor, x)


def test_scalar_tensors(device):
    assert_same(device.tensor(2.5).numpy(), np.array(2.5))


def test_tensors_and_operators_outlive_what_made_them(device):
    own = vk.Device(device.name, workspace_limit=1 << 24)
    conv, x = vk.Conv3d(X.shape, W, device=own), own.tensor(X)
    expected = conv(X)
    del own
    y = conv(x)
    del conv, x
    assert_same(y, expected)


def test_copying_and_pickling_leave_the_originals_whole(device):
    originals = device, vk.Conv3d(X.shape, W, device=device), device.tensor(X)
    for original in originals:
        with pytest.raises(TypeError, match="cannot be pickled"):
            pickle.dumps(original)
    same_device, conv, tensor = copy.deepcopy(originals)
    assert same_device == device
    assert_same(conv(tensor), originals[1](X))
    for duplicate in (tensor, copy.copy(originals[2])):
        vk.copy(-X, out=duplicate)
    del same_device, conv, tensor, duplicate
    assert_same(originals[2], X)


def test_threads_share_a_device_and_an_operator(device):
    conv = vk.Conv3d(X.shape, W, device=device)
    xs = [noise(X.shape, seed=seed) for seed in range(16)]

    def work(x):
        return vk.tile(conv(device.tensor(x)), 2).numpy()

    with ThreadPoolExecutor(4) as pool:
        for found, x in zip(pool.map(work, xs), xs, strict=True):
            assert_same(found, np.tile(conv(x), 2))


def test_threads_that_open_a_device_at_once_get_the_same(device):
    code = f"""
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            print(len(set(pool.map(vk.Device, ["{device.name}"] * 8))))
    """
    assert run_python(code) == "1\n"


def test_the_gil_is_released():
    """Another thread sees the output half written, which it could not while the caller held the GIL."""
    x = np.ones((1, 48, 48, 48, 16), np.float32)
    conv = vk.Conv3d(x.shape, noise((3, 3, 3, 16, 16)), device="reference")
    y = np.full(conv.output_shape, np.nan, np.float32)
    caller = threading.Thread(target=conv, args=(x, y))
    caller.start()
    half_written = False
    while caller.is_alive() and not half_written:
        half_written = np.isnan(y.flat[[0, -1]]).sum() == 1
    caller.join()
    assert half_written


@pytest.mark.parametrize(("name", "outcome"), [("host", "same"), ("opencl", "device")])
def test_fork(name, outcome):
    code = f"""
        import os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        x = np.random.rand(1, 24, 24, 24, 8).astype("f4")
        conv = vk.Conv3d(x.shape, np.ones((3, 3, 3, 8, 8), "f4"), device="{name}")
        tensor = conv.device.tensor(x)
        y = conv(x)
        if os.fork() == 0:
            try:
                print("same" * np.array_equal(conv(tensor).numpy(), y))
            except vk.Error as error:
                print(error.status)
            sys.exit()
        print(os.wait()[1], np.array_equal(conv(tensor).numpy(), y))
    """
    assert run_python(code) == f"{outcome}\n0 True\n"


def test_exit_with_work_queued_and_handles_in_cycles(device):
    code = f"""
        device = vk.Device("{device.name}")
        conv = vk.Conv3d((1, 16, 16, 16, 8), np.ones((3, 3, 3, 8, 8), "f4"), device=device)
        kept = [conv, device.tensor(np.ones(conv.input_shape, "f4"))]
        kept += [kept, *(conv(kept[1]) for _ in range(20))]
        print("queued")
    """
    assert run_python(code) == "queued\n"
