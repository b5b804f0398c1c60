"""ONNX Runtime, with its default settings. It imports nothing else, since its memory is measured."""

import time

import onnxruntime

from ...networks import Network
from .. import THREADS, Job
from . import network_job

onnxruntime.disable_telemetry_events()


def version() -> str:
    return str(onnxruntime.__version__)


def open_session(model: str | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 4  # a refusal comes as an exception too
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def prepare(network: Network) -> Job:
    start = time.perf_counter()
    session = open_session(str(network.file))
    load_seconds = time.perf_counter() - start
    inputs = {session.get_inputs()[0].name: network.data()}
    return network_job(lambda: session.run(None, inputs)[0], load_seconds)
