"""ncnn, one batch entry at a time, as it has no batch axis."""

import tempfile
from pathlib import Path

import ncnn
import numpy as np

from ..cases import Array, Layer
from . import THREADS, Job, least_time

# The numbers that ncnn's files give to a parameter's depth, height and width.
_IDS = {"kernel": (21, 11, 1), "dilation": (22, 12, 2), "stride": (23, 13, 3), "pad": (24, 14, 4)}


def version() -> str:
    return str(ncnn.__version__)


def _write_model(layer: Layer, w: Array, bias: Array, folder: Path) -> None:
    settings = {0: layer.cout, 5: 1, 6: w.size, 7: layer.groups}
    for name, ids in _IDS.items():
        settings |= zip(ids, getattr(layer, name), strict=True)
    kind = "Convolution3D" if layer.groups == 1 else "ConvolutionDepthWise3D"
    line = " ".join(f"{key}={value}" for key, value in settings.items())
    (folder / "param").write_text(f"7767517\n2 2\nInput x 0 1 x\n{kind} conv 1 1 x y {line}\n")
    float32_tag = bytes(4)
    (folder / "bin").write_bytes(float32_tag + w.tobytes() + bias.tobytes())


def prepare(layer: Layer) -> Job:
    x, w, bias = layer.planar_data()
    net = ncnn.Net()
    net.opt.num_threads = THREADS
    with tempfile.TemporaryDirectory() as folder:
        _write_model(layer, w, bias, Path(folder))
        if net.load_param(f"{folder}/param") or net.load_model(f"{folder}/bin"):
            raise ValueError("it does not load the model")
    inputs = [ncnn.Mat(entry).clone() for entry in x]
    outputs = [None] * layer.n

    def run() -> None:
        for i, entry in enumerate(inputs):
            with net.create_extractor() as extractor:
                extractor.input("x", entry)
                outputs[i] = extractor.extract("y")[1]

    return Job(least_time(run), lambda: np.moveaxis(np.array(outputs), 1, -1))
