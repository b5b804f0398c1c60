"""MNN on the CPU, at full precision."""

import tempfile
from pathlib import Path

# The converter itself. Its Python wrapper, MNN.tools, reports each use to a server.
import _tools
import MNN
import numpy as np

from ..cases import Array, Layer
from . import THREADS, Job, least_time
from .onnx_model import make_model


def version() -> str:
    return str(MNN.version())


def prepare(layer: Layer) -> Job:
    model, inputs = make_model(layer)
    with tempfile.TemporaryDirectory() as folder:
        original, converted = f"{folder}/model.onnx", f"{folder}/model.mnn"
        Path(original).write_bytes(model.SerializeToString())
        _tools.mnnconvert(["mnnconvert", "-f", "ONNX", "--modelFile", original, "--MNNModel", converted])
        runtime = MNN.nn.create_runtime_manager(
            ({"backend": "CPU", "numThread": THREADS, "precision": "high"},)
        )
        module = MNN.nn.load_module_from_file(
            converted, ["x0"], ["y0"], runtime_manager=runtime, shape_mutable=False
        )
    x = inputs["x0"]
    # In the layout of its choice.
    source = MNN.expr.convert(
        MNN.expr.const(x, x.shape, MNN.expr.NCHW), module.get_info()["inputs"][0].data_format
    )
    source.fix_as_const()

    def output() -> Array:
        y = MNN.expr.convert(module.forward(source), MNN.expr.NCHW)
        return np.moveaxis(np.array(y.read()), 1, -1)

    return Job(least_time(lambda: module.forward(source)), output)
