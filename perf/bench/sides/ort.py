"""ONNX Runtime, with its inputs and outputs bound in advance."""

from collections.abc import Callable

import numpy as np
from onnx import ModelProto

from ..cases import Array, Copy, Layer
from . import Job, least_time
from .networks.ort import open_session, version
from .onnx_model import make_model

__all__ = ["bound_job", "prepare", "version"]


def bound_job(model: ModelProto, inputs: dict[str, Array], arrange: Callable[[list[Array]], Array]) -> Job:
    session = open_session(model.SerializeToString())
    binding = session.io_binding()
    for name, x in inputs.items():
        binding.bind_cpu_input(name, x)  # keeps a reference
    ys: list[Array] = [np.zeros_like(y) for y in session.run(None, inputs)]
    for described, y in zip(session.get_outputs(), ys, strict=True):
        binding.bind_output(described.name, "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    return Job(least_time(lambda: session.run_with_iobinding(binding)), lambda: arrange(ys))


def prepare(case: Layer | Copy) -> Job:
    def arrange(ys: list[Array]) -> Array:
        if isinstance(case, Layer):
            return np.moveaxis(ys[0], 1, -1)
        return np.stack([y.squeeze(case.axis) for y in ys]) if case.kind == "unstack" else ys[0]

    return bound_job(*make_model(case), arrange)
