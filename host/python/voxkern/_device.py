"""Devices and the tensors in their memory."""

from __future__ import annotations

import atexit
import contextlib
import math
import os
import sys
import weakref
from collections.abc import Callable, Sequence
from ctypes import c_size_t
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arguments as arguments
from . import _arrays as arrays
from . import _library as library
from . import _structs as structs
from ._arrays import Array, DType, Shape
from ._library import Error


@dataclass(frozen=True)
class DeviceInfo:
    name: str  # what opens it: "opencl:0", "host", "reference"
    description: str  # the hardware
    driver: str
    family: str  # whose kernels it takes: "cpu", "mali", "adreno", "desktop"
    unusable: str  # why it cannot be opened; empty if it can
    kind: str  # "opencl_gpu", "opencl_cpu", "host" or "reference"
    compute_units: int
    shares_host_memory: bool
    memory: int  # bytes
    max_allocation: int  # bytes in one tensor


def _read_info(info: structs.DeviceInfo) -> DeviceInfo:
    fields = library.fields_of(info)
    fields["kind"] = structs.DEVICE_KINDS[info.kind]
    return DeviceInfo(**fields)


def devices() -> list[DeviceInfo]:
    """The devices of every OpenCL platform, then "host" and "reference"."""
    count = c_size_t()
    library.device_list(None, 0, count)
    infos = (structs.DeviceInfo * count.value)()
    library.device_list(infos, len(infos), count)
    return [_read_info(info) for info in infos]


class _Connection:
    """An open C device."""

    def __init__(self, params: structs.DeviceParams) -> None:
        self.handle = library.DeviceHandle()
        self.params = params  # keeps the log callback alive
        library.device_open(params, self.handle)
        self.info = _read_info(library.device_get_info(self.handle).contents)
        _connections.add(self)


_connections: weakref.WeakSet[_Connection] = weakref.WeakSet()
_shared: dict[str, _Connection] = {}


def _shared_connection(name: str) -> _Connection:
    # No lock, which fork() could leave held: of several threads that open a device at once, one wins.
    if name not in _shared:
        opened = _Connection(structs.DeviceParams(arguments.string(name, "device")))
        _shared[name] = _shared.setdefault(opened.info.name, opened)
    return _shared[name]


@atexit.register
def _finish_queued_work() -> None:
    """A driver that is unloaded while it compiles or runs a kernel can crash the process."""
    for connection in list(_connections):
        with contextlib.suppress(Error):  # such as an OpenCL device inherited through fork()
            library.device_finish(connection.handle)


def _log_callback(log: Callable[[str, str], object]) -> object:
    if not callable(log):
        raise arguments.wrong("log", log, "a function of the level and the message")
    return structs.LogCallback(
        lambda _, level, message: log(structs.LOG_LEVELS[level], library.text(message))
    )


class Device:
    """A device by name: "auto", "opencl", "opencl:N", "host" or "reference".

    Without further parameters this is the process's one shared device of that name, which `device="name"`
    uses too. With any, it is a device of its own, closed when its last tensor and operator have gone.
    """

    __slots__ = ("_connection", "_handle")

    def __init__(
        self,
        name: str = "auto",
        *,
        threads: int | None = None,
        workspace_limit: int | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        cpu: str | None = None,
        family: str | None = None,
        log: Callable[[str, str], object] | None = None,
        log_level: str = "warning",
    ) -> None:
        if not isinstance(name, str):
            raise arguments.wrong("device", name, "a name")
        level = arguments.enum(log_level, "log_level", structs.LOG_LEVELS)
        if level == 0 and all(p is None for p in (threads, workspace_limit, cache_dir, cpu, family, log)):
            self._connection = _shared_connection(name)
        else:
            params = structs.DeviceParams(
                name=arguments.string(name, "device"),
                cache_dir=arguments.string(cache_dir, "cache_dir"),
                cpu=arguments.string(cpu, "cpu"),
                family=arguments.string(family, "family"),
                log_level=level,
            )
            if threads is not None:
                params.threads = arguments.integer(threads, "threads", bits=32, least=1)
            if workspace_limit is not None:
                limit = arguments.integer(workspace_limit, "workspace_limit", least=1)
                params.workspace_limit = min(limit, sys.maxsize)
            if log is not None:
                params.log = _log_callback(log)
            self._connection = _Connection(params)
        self._handle = self._connection.handle

    @property
    def info(self) -> DeviceInfo:
        return self._connection.info

    @property
    def name(self) -> str:
        """The device that was opened: "opencl:0" for "opencl", say."""
        return self.info.name

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Tensor:
        """A tensor whose contents are undefined."""
        return Tensor(self, arguments.extents(shape, "shape"), arrays.native_dtype(dtype, "the tensor"))

    def tensor(self, array: ArrayLike) -> Tensor:
        """A copy of `array` in this device's memory."""
        source = arrays.as_array(array, "the array")
        tensor = Tensor(self, source.shape, source.dtype)
        if source.flags.c_contiguous:
            library.buffer_write(tensor._buffer, 0, source.nbytes, source.ctypes.data)
        else:
            for x, y in arrays.each_word(source.dtype, [arrays.describe(source)], [tensor._description]):
                library.copy(self._handle, x, y)
        return tensor

    def finish(self) -> None:
        """Waits for all queued work."""
        library.device_finish(self._handle)

    def __deepcopy__(self, memo: object) -> Device:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._connection is other._connection

    def __hash__(self) -> int:
        return hash(self._connection)

    def __repr__(self) -> str:
        return f"<voxkern.Device {self.name}: {self.info.description}>"


class Tensor:
    """A dense array in a device's memory, from `Device.tensor`, `Device.empty` or an operator."""

    __slots__ = ("__weakref__", "_buffer", "_description", "_device", "_dtype", "_shape")

    def __init__(
        self, device: Device, shape: Shape, dtype: DType, buffer: library.BufferHandle | None = None
    ) -> None:
        """Takes a shape and a type that have been checked. With `buffer` it is a view of another tensor."""
        self._device, self._shape, self._dtype = device, shape, dtype
        if buffer is None:
            size = self.nbytes
            if size > sys.maxsize:
                raise Error(f"the size of {dtype} {list(shape)} overflows")
            buffer = library.BufferHandle()
            library.buffer_create(device._handle, size, buffer)
        self._buffer: library.BufferHandle = buffer
        self._description = arrays.describe_dense(shape, dtype)
        self._description.buffer = self._buffer.value

    @property
    def device(self) -> Device:
        return self._device

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize

    def numpy(self) -> Array:
        """Waits for queued work and returns a copy."""
        array = arrays.allocate(self._shape, self._dtype)
        library.buffer_read(self._buffer, 0, array.nbytes, array.ctypes.data)
        return array

    def __copy__(self) -> Tensor:
        return self._device.tensor(self)

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.__copy__()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a device tensor cannot become an array without a copy")
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<voxkern.Tensor {self._dtype} {list(self._shape)} on {self._device.name}>"
