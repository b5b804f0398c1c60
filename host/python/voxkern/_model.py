"""Networks from ONNX files."""

import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import POINTER, c_double, c_size_t, create_string_buffer
from dataclasses import dataclass
from typing import Any

from . import _arguments as arguments
from . import _arrays as arrays
from . import _library as library
from . import _structs as structs
from ._arrays import DType
from ._device import Device, Tensor
from ._library import Error
from ._operands import Operand, as_operand, choose_device, deliver, describe, destination, home_of_results
from ._plan import Plan, read_plan
from ._progress import CALLBACK, Listener, Progress, needs_listener
from ._turns import Turns


@dataclass(frozen=True)
class Port:
    """An input or an output as the file declares it."""

    name: str
    dtype: DType
    shape: tuple[int | str | None, ...] | None  # a dynamic axis is its name, or None without one


def _read_port(port: structs.Port) -> Port:
    shape = [
        extent if extent >= 0 else library.text(port.axis_names[axis] or b"") or None
        for axis, extent in enumerate(port.shape[: max(port.rank, 0)])
    ]
    return Port(library.text(port.name), arrays.C_TYPES[port.dtype], tuple(shape) if port.rank >= 0 else None)


def _quoted(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names)) or "none"


def _check_names(given: Mapping[str, object], known: Sequence[str], role: str) -> None:
    if unknown := [name for name in given if name not in known]:
        raise Error(f"the model has no {role} {_quoted(unknown)}; it has {_quoted(known)}")


def _as_input(value: object, port: Port) -> Operand:
    source = as_operand(value, f"input '{port.name}'", port.dtype)
    if source.dtype != port.dtype:
        raise Error(f"input '{port.name}' has type {source.dtype}, and the model takes {port.dtype}")
    return source


def _as_example(value: object, port: Port) -> structs.Tensor:
    """A tuple is a shape here, and None the shape that the file declares."""
    if value is None:
        if port.shape is None or not all(isinstance(extent, int) for extent in port.shape):
            raise Error(f"input '{port.name}' has the dynamic shape {port.shape}; give its shape")
        value = port.shape
    if isinstance(value, tuple):
        return arrays.describe_dense(
            arguments.extents(value, f"the shape of input '{port.name}'"), port.dtype
        )
    source = _as_input(value, port)
    description = describe(source)
    if source is not value:
        description.owner = source  # the copy must live as long as its description
    return description


class Model:
    """A network from an ONNX file, or from its bytes. It plans when it meets the inputs' shapes.

    memory_limit: bytes, or a size such as "512M". A plan that needs more is refused before it allocates.
    precision: "f16" keeps float16 between the layers. Inputs and outputs keep their types.

    A pickled model holds its weights and the name of its device.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | bytes,
        device: str | Device = "auto",
        memory_limit: int | str | None = None,
        precision: str = "f32",
    ) -> None:
        params = structs.ModelParams()
        params.plan.memory_limit = arguments.byte_count(memory_limit, "memory_limit")
        params.plan.precision = arguments.enum(precision, "precision", structs.PRECISIONS)
        self._device = choose_device(device)
        self._settings = (device if isinstance(device, str) else device.name, memory_limit, precision)
        self._handle = library.ModelHandle()
        if isinstance(path, bytes):
            library.model_parse(self._device._handle, path, len(path), params, self._handle)
        elif isinstance(path, str | os.PathLike):
            library.model_load(self._device._handle, arguments.string(path, "path"), params, self._handle)
        else:
            raise arguments.wrong("path", path, "a path, or the bytes of an ONNX file")
        info = library.model_get_info(self._handle).contents
        self._inputs = tuple(map(_read_port, info.inputs[: info.input_count]))
        self._outputs = tuple(map(_read_port, info.outputs[: info.output_count]))
        self._turns = Turns()

    @property
    def device(self) -> Device:
        return self._device

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._outputs

    @property
    def operators(self) -> dict[str, int]:
        """How often each of ONNX's operators occurs."""
        info = library.model_get_info(self._handle).contents
        return {library.text(entry.name): entry.count for entry in info.operators[: info.operator_count]}

    def _in_order(self, inputs: object) -> list[tuple[Any, Port]]:
        names = [port.name for port in self._inputs]
        if not isinstance(inputs, Mapping):
            if len(names) != 1:
                raise Error(f"the inputs must be a dict with these names: {_quoted(names)}")
            return [(inputs, self._inputs[0])]
        _check_names(inputs, names, "input")
        if missing := [name for name in names if name not in inputs]:
            raise Error(f"the model also needs input {_quoted(missing)}")
        return [(inputs[port.name], port) for port in self._inputs]

    def _plan_info(self, xs: Any) -> structs.PlanInfo:
        info = POINTER(structs.PlanInfo)()
        library.model_prepare(self._handle, xs, info)
        return info.contents

    def _destinations(self, xs: Any, outs: Mapping[str, Operand], home: Device | None) -> list[Operand]:
        results = (structs.Tensor * len(self._outputs))()
        library.model_outputs(self._handle, xs, results)
        return [
            destination(outs.get(port.name), arrays.shape_of(y), arrays.C_TYPES[y.dtype], home)
            for port, y in zip(self._outputs, results, strict=True)
        ]

    def _execute(self, xs: Any, ys: Sequence[Operand], progress: Progress, seconds: Any = None) -> None:
        listener = Listener()
        params = structs.RunParams(layer_seconds=seconds)
        only_queues = progress is None and all(isinstance(y, Tensor) for y in ys)
        if needs_listener(progress) and not only_queues:
            params.progress, params.user = CALLBACK, listener.user
        listener.call(
            progress, library.model_run, self._handle, xs, arrays.c_array([describe(y) for y in ys]), params
        )

    def prepare(self, inputs: object = None) -> Plan:
        """Plans and compiles without running. The result has the peak memory.

        An input may be given by its shape, as a tuple, or left out if the file fixes that.
        """
        if inputs is None or isinstance(inputs, Mapping):
            inputs = {**dict.fromkeys(port.name for port in self._inputs), **(inputs or {})}
        examples = [_as_example(value, port) for value, port in self._in_order(inputs)]
        with self._turns:
            return read_plan(self._plan_info(arrays.c_array(examples)))

    def run(
        self, inputs: object, *, out: Mapping[str, Operand] | None = None, progress: Progress = None
    ) -> dict[str, Any]:
        """The outputs by name, for the inputs by name. A model's only input needs no dict.

        out: arrays or tensors, by name, that take some of the outputs.
        progress: hears the share that is done, from 0 to 1. It cancels the run by raising or by returning
            False, and must not call voxkern.
        """
        outs = {} if out is None else out
        if not isinstance(outs, Mapping):
            raise arguments.wrong("out", out, "a dict of names and arrays")
        _check_names(outs, [port.name for port in self._outputs], "output")
        sources = [_as_input(value, port) for value, port in self._in_order(inputs)]
        xs = arrays.c_array([describe(source) for source in sources])
        with self._turns:
            ys = self._destinations(xs, outs, home_of_results(self._device, sources))
            self._execute(xs, ys, progress)
        return {port.name: deliver(y, outs.get(port.name)) for port, y in zip(self._outputs, ys, strict=True)}

    def __call__(self, *inputs: object, progress: Progress = None) -> Any:
        """Takes the inputs in their order, and gives the only output or a tuple of all."""
        names = [port.name for port in self._inputs]
        if len(inputs) != len(names):
            raise Error(f"the model takes {len(names)} inputs ({_quoted(names)}), not {len(inputs)}")
        outputs = tuple(self.run(dict(zip(names, inputs, strict=True)), progress=progress).values())
        return outputs[0] if len(outputs) == 1 else outputs

    def profile(self, inputs: object) -> Plan:
        """Runs twice, and gives the plan with each layer's time in the second run."""
        sources = [_as_input(value, port) for value, port in self._in_order(inputs)]
        xs = arrays.c_array([describe(source) for source in sources])
        with self._turns:
            info = self._plan_info(xs)
            ys = self._destinations(xs, {}, home_of_results(self._device, sources))
            seconds = (c_double * info.layer_count)()
            self._execute(xs, ys, None)
            self._execute(xs, ys, None, seconds)
            return read_plan(info, list(seconds))

    def to_bytes(self) -> bytes:
        """The model as one ONNX file, with its weights inside."""
        size = c_size_t()
        library.model_serialize(self._handle, None, 0, size)
        buffer = create_string_buffer(size.value)
        library.model_serialize(self._handle, buffer, len(buffer), size)
        return buffer.raw

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_bytes(), *self._settings)

    def __repr__(self) -> str:
        inputs, outputs = (_quoted(port.name for port in ports) for ports in (self._inputs, self._outputs))
        return f"<voxkern.Model from {inputs} to {outputs} on {self._device.name}>"
