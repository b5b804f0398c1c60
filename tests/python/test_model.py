import pickle
import shutil
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import networks
import voxkern as vk
from support import LAYOUTS, ROOT, WRITABLE_LAYOUTS, assert_close, assert_same, noise, refused, run_python

X = noise((1, 1, 5, 6, 7))
Y = networks.convolve(X)
A, B = noise((2, 3)), noise((3,), seed=1)
SCAN = noise((1, 1, 16, 16, 16))


@pytest.fixture
def model(device, tmp_path):
    path = tmp_path / "réseau.onnx"
    path.write_bytes(networks.convolution())
    return vk.Model(path, device)


@pytest.fixture
def unet():
    return vk.Model(networks.DEMO, "host")


def test_ports(model):
    assert model.inputs == (vk.Port("x", np.dtype(np.float32), (1, 1, "d", "h", "w")),)
    assert [port.name for port in model.outputs] == ["y"]
    assert model.operators == {"Conv": 1, "Relu": 1}
    assert "from 'x' to 'y'" in repr(model)


def test_ways_to_run(model):
    outputs = model.run({"x": X})
    assert list(outputs) == ["y"]
    for y in (outputs["y"], model.run(X)["y"], model(X), model(X.tolist())):
        assert_close(y, Y)
    tensor = model(model.device.tensor(X))
    assert tensor.device == model.device
    assert_close(tensor, Y)


def test_results_are_not_overwritten_by_later_runs(model):
    kept = [model(x)[0] for x in (X, -X, X[..., :4], X)]
    for y, x in zip(kept, (X, -X, X[..., :4], X), strict=True):
        assert_close(y, networks.convolve(x)[0])


@pytest.mark.parametrize("lay_out", LAYOUTS)
def test_any_memory(model, lay_out):
    assert_close(model(lay_out(X)), Y)
    if lay_out in WRITABLE_LAYOUTS:
        out = lay_out(np.zeros(Y.shape, np.float32))
        assert model.run(X, out={"y": out})["y"] is out
        assert_close(out.astype(np.float32), Y)


def test_arrays_are_used_in_place(unet):
    x = noise((1, 1, 64, 32, 32))
    out = unet.run(x)
    tracemalloc.start()
    unet.run(x[:, :, ::-1], out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_several_inputs_and_outputs(device):
    model = vk.Model(networks.ARITHMETIC, device)
    outputs = model.run({"b": B, "a": A})
    assert_same(outputs["sum"], A + B)
    assert_same(outputs["difference"], A - B)
    assert_same(np.stack(model(A, B)), np.stack([A + B, A - B]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.run({"a": A}), "the model also needs input 'b'"),
        (lambda m: m.run({"a": A, "b": B, "c": B}), "the model has no input 'c'; it has 'a', 'b'"),
        (lambda m: m.run([A, B]), "a dict with these names: 'a', 'b'"),
        (lambda m: m(A), "takes 2 inputs ('a', 'b'), not 1"),
        (lambda m: m(A, B.astype(np.float64)), "input 'b' has type float64, and the model takes float32"),
        (lambda m: m(A, None), "input 'b'"),
        (lambda m: m(A.T, B), "[3, 2]"),
        (
            lambda m: m.run({"a": A, "b": B}, out={"total": A}),
            "no output 'total'; it has 'sum', 'difference'",
        ),
        (lambda m: m.run({"a": A, "b": B}, out={"sum": B}), "output has shape [3], expected [2, 3]"),
        (lambda m: m.run({"a": A, "b": B}, out=A), "a dict of names and arrays"),
        (lambda m: m(A, B, progress=True), "progress is True"),
        (lambda m: vk.Model(networks.convolution(), "host").prepare(), "dynamic shape (1, 1, 'd', 'h', 'w')"),
        (lambda m: vk.Model("nowhere.onnx", "host"), "nowhere.onnx"),
        (lambda m: vk.Model(None, "host"), "path is None"),
        (lambda m: vk.Model(networks.ARITHMETIC[:-9], "host"), "ONNX"),
        (lambda m: vk.Model(networks.DEMO, precision="f8"), "precision is 'f8'"),
        (lambda m: vk.Model(networks.DEMO, memory_limit="lots"), "a size such as '512M'"),
        (lambda m: vk.Model(networks.DEMO, memory_limit=0), "memory_limit is 0"),
    ],
)
def test_mistakes_are_named(call, message):
    with refused(message):
        call(vk.Model(networks.ARITHMETIC, "host"))


def test_unsupported_nodes_are_listed():
    nodes = [networks.node("Det", ["x"], "first"), networks.node("Hardmax", ["first"], "y")]
    with pytest.raises(vk.Error, match=r"(?s)Det.*Hardmax") as raised:
        vk.Model(networks.network(nodes, {"x": (2, 3, 3)}, {"y": (2,)}), "host")
    assert raised.value.status == "unsupported"


def test_the_peak_is_known_and_limited(unet):
    plan = unet.prepare(SCAN.shape)
    assert plan == unet.prepare({"scan": SCAN})
    assert plan.memory.arguments == 7 * SCAN.nbytes < plan.memory.peak
    assert vk.Model(networks.ARITHMETIC, "host").prepare().memory.arguments == 3 * A.nbytes + B.nbytes
    for limit in (plan.memory.peak, "1G", "0.5 gib", 1e9):
        assert_same(vk.Model(networks.DEMO, "host", limit)(SCAN), unet(SCAN))
    for limit in (plan.memory.arguments, "100K"):
        with pytest.raises(vk.Error, match="limit") as raised:
            vk.Model(networks.DEMO, "host", limit)(SCAN)
        assert raised.value.status == "memory"


def test_half_precision(unet):
    exact, rounded = unet(SCAN), vk.Model(networks.DEMO, "host", precision="f16")(SCAN)
    assert rounded.dtype == np.float32
    assert 1e-5 < np.linalg.norm(rounded - exact) / np.linalg.norm(exact) < 1e-2


def test_profile(model):
    plan = model.profile(X)
    (layer,) = [layer for layer in plan.layers if "conv3d" in layer.operators]
    assert layer.flops == 2 * X.size * networks.W.size
    assert layer.seconds > 0
    assert layer.kernel in str(plan)


def test_progress_and_cancelling(unet):
    shares = []
    expected = unet(SCAN, progress=shares.append)
    assert len(shares) > 2
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(vk.Error) as raised:
        unet(SCAN, progress=lambda done: done < 0.3)
    assert raised.value.status == "cancelled"
    for share in (shares[0], 1):
        with pytest.raises(ZeroDivisionError):
            unet(SCAN, progress=lambda done, share=share: 1 / (done - share))
    assert_same(unet(SCAN), expected)


def test_a_callback_that_runs_the_model_is_refused(unet):
    with refused("callback"):
        unet(SCAN, progress=lambda _: unet(SCAN))


def test_ctrl_c_stops_a_run():
    model, x = vk.Model(networks.DEMO, "reference"), noise((1, 1, 32, 32, 32))
    out = np.full((1, 6, 32, 32, 32), np.nan, np.float32)
    model.prepare(x)
    # The timer counts the process's own work, so it fires inside the run however busy the machine is.
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        with pytest.raises(KeyboardInterrupt):
            model.run(x, out={"logits": out})
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert np.isnan(out).all()


def test_threads_share_a_model(model):
    inputs = [X[..., : 2 + i % 5] for i in range(20)]
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(inputs, pool.map(model, inputs), strict=True):
            assert_close(y, networks.convolve(x))


def test_pickling_keeps_the_settings():
    revived = pickle.loads(pickle.dumps(vk.Model(networks.convolution(), "reference", "1M", "f16")))
    assert revived.device.name == "reference"
    assert_same(revived(X), vk.Model(networks.convolution(), "reference", precision="f16")(X))
    with refused("limit"):
        revived.prepare((1, 1, 64, 64, 64))


def test_a_pickle_holds_external_weights(tmp_path):
    shared = ROOT.parent / "shared/models/unet"
    if not shared.exists():
        pytest.skip("needs ../shared")
    folder = tmp_path / "model"
    folder.mkdir()
    for name in ("dynamo.onnx", "dynamo.onnx.data"):
        shutil.copyfile(shared / name, folder / name)
    (tmp_path / "pickle").write_bytes(pickle.dumps(vk.Model(folder / "dynamo.onnx", "host")))
    shutil.rmtree(folder)
    program = (
        f"import pickle; np.save('y', pickle.loads(open('pickle', 'rb').read())(np.load('{shared}/x.npy')))"
    )
    run_python(program, cwd=tmp_path)
    assert_close(np.load(tmp_path / "y.npy"), np.load(shared / "y.npy"))
