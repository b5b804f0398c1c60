"""ONNX Runtime, with its inputs and outputs bound in advance."""

import numpy as np
import onnxruntime

from ..cases import Array, Case, Layer
from . import THREADS, Job, least_time
from .onnx_model import make_model

onnxruntime.disable_telemetry_events()


def version() -> str:
    return str(onnxruntime.__version__)


def prepare(case: Case) -> Job:
    model, inputs = make_model(case)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for name, x in inputs.items():
        binding.bind_cpu_input(name, x)  # keeps a reference
    ys: list[Array] = [np.zeros_like(y) for y in session.run(None, inputs)]
    for described, y in zip(session.get_outputs(), ys, strict=True):
        binding.bind_output(described.name, "cpu", 0, y.dtype, y.shape, y.ctypes.data)

    def output() -> Array:
        if isinstance(case, Layer):
            return np.moveaxis(ys[0], 1, -1)
        return np.stack([y.squeeze(case.axis) for y in ys]) if case.kind == "unstack" else ys[0]

    return Job(least_time(lambda: session.run_with_iobinding(binding)), output)
