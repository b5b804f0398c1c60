"""libvoxkern through ctypes, which releases the GIL during every call."""

from collections.abc import Callable
from ctypes import CDLL, POINTER, Structure, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from . import _structs as structs

# A look-up in the file library also finds the functions of the core, which it is linked with.
_library = CDLL(str(Path(__file__).with_name("libvoxkern_io.so.0")))


class Error(Exception):
    """A bad argument or file, or a device failure.

    `status` is the kind: "argument", "unsupported", "memory", "no_device", "build", "device", "file" or
    "cancelled".
    """

    __module__ = "voxkern"  # as tracebacks name it

    def __init__(self, message: str, status: str = "argument") -> None:
        super().__init__(message)
        self.status = status


def text(raw: bytes) -> str:
    # A driver's strings have no stated encoding, and a message may be cut inside a character.
    return raw.decode(errors="replace")


def fields_of(struct: Structure) -> dict[str, Any]:
    fields = {name: getattr(struct, name) for name, *_ in struct._fields_}
    return {name: text(value) if isinstance(value, bytes) else value for name, value in fields.items()}


def _function(name: str, result: Any, *parameters: Any) -> Any:
    function = _library[f"vxk_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


_version = _function("version", c_char_p)
_last_error = _function("last_error", c_char_p)


def version() -> str:
    return text(_version())


def _fallible(name: str, *parameters: Any) -> Callable[..., None]:
    function = _function(name, c_int, *parameters)

    def call(*arguments: Any) -> None:
        if status := function(*arguments):
            raise Error(text(_last_error()), structs.STATUSES[status])

    return call


class _Handle(c_void_p):
    """Owns a C object. A call in progress holds a reference, so no other thread can free it meanwhile."""

    # On the class, which outlives the module's globals at interpreter exit.
    _destroy: ClassVar[Any]

    def __del__(self) -> None:
        self._destroy(self)

    def __reduce__(self) -> NoReturn:
        # ctypes would copy the address, and the object would be freed twice.
        raise TypeError("voxkern's devices, tensors and operators cannot be pickled")


class DeviceHandle(_Handle):
    _destroy = _function("device_destroy", None, c_void_p)


class BufferHandle(_Handle):
    _destroy = _function("buffer_destroy", None, c_void_p)


class Conv3dHandle(_Handle):
    _destroy = _function("conv3d_destroy", None, c_void_p)


_TENSOR = POINTER(structs.Tensor)
_SIZE = POINTER(c_size_t)
_CONV3D = POINTER(structs.Conv3dParams)

device_list = _fallible("device_list", POINTER(structs.DeviceInfo), c_size_t, _SIZE)
device_open = _fallible("device_open", POINTER(structs.DeviceParams), POINTER(DeviceHandle))
device_get_info = _function("device_get_info", POINTER(structs.DeviceInfo), DeviceHandle)
device_finish = _fallible("device_finish", DeviceHandle)

buffer_create = _fallible("buffer_create", DeviceHandle, c_size_t, POINTER(BufferHandle))
buffer_write = _fallible("buffer_write", BufferHandle, c_size_t, c_size_t, c_void_p)
buffer_read = _fallible("buffer_read", BufferHandle, c_size_t, c_size_t, c_void_p)

conv3d_output = _fallible("conv3d_output", _CONV3D, _TENSOR, _TENSOR)
conv3d_create = _fallible("conv3d_create", DeviceHandle, _CONV3D, _TENSOR, POINTER(Conv3dHandle))
conv3d_run = _fallible("conv3d_run", Conv3dHandle, _TENSOR, _TENSOR)
conv3d_get_info = _function("conv3d_get_info", POINTER(structs.Conv3dInfo), Conv3dHandle)

_OPERATOR = POINTER(structs.Operator)

copy = _fallible("copy", DeviceHandle, _TENSOR, _TENSOR)
split = _fallible("split", DeviceHandle, c_int, _TENSOR, _TENSOR, c_size_t)
tile_along_axis = _fallible("tile_along_axis", _TENSOR, c_int, c_int64, POINTER(structs.TileParams))
quantize_steps = _function("quantize_steps", structs.ElementwiseParams, c_int)
dequantize_steps = _function("dequantize_steps", structs.ElementwiseParams, c_int)
operator_output = _fallible("operator_output", _OPERATOR, _TENSOR, c_size_t, _TENSOR, _SIZE)
operator_run = _fallible("operator_run", DeviceHandle, _OPERATOR, _TENSOR, c_size_t, _TENSOR, c_size_t)


class ModelHandle(_Handle):
    _destroy = _function("model_destroy", None, c_void_p)


_MODEL = POINTER(structs.ModelParams), POINTER(ModelHandle)

model_load = _fallible("model_load", DeviceHandle, c_char_p, *_MODEL)
model_parse = _fallible("model_parse", DeviceHandle, c_char_p, c_size_t, *_MODEL)
model_serialize = _fallible("model_serialize", ModelHandle, c_void_p, c_size_t, _SIZE)
model_get_info = _function("model_get_info", POINTER(structs.ModelInfo), ModelHandle)
model_outputs = _fallible("model_outputs", ModelHandle, _TENSOR, _TENSOR)
model_prepare = _fallible("model_prepare", ModelHandle, _TENSOR, POINTER(POINTER(structs.PlanInfo)))
model_run = _fallible("model_run", ModelHandle, _TENSOR, _TENSOR, POINTER(structs.RunParams))


class SegmenterHandle(_Handle):
    model: ModelHandle  # which must outlive it
    _destroy = _function("segmenter_destroy", None, c_void_p)


_ARRAY = POINTER(structs.Array)

array_free = _function("array_free", None, _ARRAY)
file_write = _fallible("file_write", c_char_p, _TENSOR, POINTER(structs.Geometry))
preview_write = _fallible("preview_write", c_char_p, _ARRAY, _ARRAY)
segmenter_create = _fallible(
    "segmenter_create", ModelHandle, POINTER(structs.SegmentParams), POINTER(SegmenterHandle)
)
segmenter_run = _fallible("segmenter_run", SegmenterHandle, _ARRAY, c_size_t, _ARRAY)
segmenter_run_files = _fallible("segmenter_run_files", SegmenterHandle, POINTER(structs.SegmentFiles), _ARRAY)
segmenter_get_report = _function("segmenter_get_report", POINTER(structs.SegmentReport), SegmenterHandle)
