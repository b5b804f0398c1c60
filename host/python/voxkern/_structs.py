"""The structs and enums of include/voxkern. An enum is the tuple of its names, in order."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)

MAX_RANK = 8

STATUSES = ("ok", "argument", "unsupported", "memory", "no_device", "build", "device", "mismatch", "file")
DTYPES = ("f4", "f2", "u1", "i1", "i4", "u2", "i2", "u4", "u8", "i8", "f8", "?")
DEVICE_KINDS = ("opencl_gpu", "opencl_cpu", "host", "reference")
LOG_LEVELS = ("warning", "info", "debug")
LAYOUTS = ("NDHWC", "NCDHW")
WEIGHTS_LAYOUTS = ("DHWIO", "OIDHW")
PADDINGS = ("valid", "same")
ACTIVATIONS = ("none", "relu", "clamp", "leaky_relu")
ROUNDINGS = ("fixed_point", "nearest_even")

LogCallback = CFUNCTYPE(None, c_void_p, c_int, c_char_p)


class Tensor(Structure):
    _fields_ = (
        ("dtype", c_int),
        ("rank", c_int),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("literal_strides", c_bool),
        ("data", c_void_p),
        ("buffer", c_void_p),
        ("offset", c_int64),
    )


class DeviceInfo(Structure):
    _fields_ = (
        ("name", c_char * 32),
        ("description", c_char * 128),
        ("driver", c_char * 128),
        ("family", c_char * 16),
        ("unusable", c_char * 128),
        ("kind", c_int),
        ("compute_units", c_int),
        ("shares_host_memory", c_bool),
        ("memory", c_uint64),
        ("max_allocation", c_uint64),
    )


class DeviceParams(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("cache_dir", c_char_p),
        ("workspace_limit", c_size_t),
        ("threads", c_int),
        ("cpu", c_char_p),
        ("family", c_char_p),
        ("log", LogCallback),
        ("log_user", c_void_p),
        ("log_level", c_int),
    )


class Activation(Structure):
    _fields_ = (("kind", c_int), ("min", c_float), ("max", c_float), ("slope", c_float))


class Quantization(Structure):
    _fields_ = (
        ("x_scale", c_float),
        ("w_scale", c_float),
        ("y_scale", c_float),
        ("x_zero", c_int32),
        ("w_zero", c_int32),
        ("y_zero", c_int32),
        ("w_scales", POINTER(c_float)),
        ("w_scale_count", c_size_t),
        ("rounding", c_int),
    )


class Conv3dParams(Structure):
    _fields_ = (
        ("weights", POINTER(Tensor)),
        ("bias", POINTER(Tensor)),
        ("layout", c_int),
        ("weights_layout", c_int),
        ("stride", c_int64 * 3),
        ("dilation", c_int64 * 3),
        ("padding", c_int),
        ("pad_before", c_int64 * 3),
        ("pad_after", c_int64 * 3),
        ("ceil_mode", c_bool),
        ("groups", c_int64),
        ("activation", Activation),
        ("quantization", POINTER(Quantization)),
        ("algorithm", c_char_p),
        ("transposed", c_bool),
        ("output_padding", c_int64 * 3),
        ("upsampling", c_int64 * 3),
    )


class Conv3dInfo(Structure):
    _fields_ = (
        ("problem", c_char * 256),
        ("algorithm", c_char * 128),
        ("workspace", c_size_t),
        ("weights", c_size_t),
    )


class Upsample3dParams(Structure):
    _fields_ = (("factors", c_int64 * 3), ("layout", c_int))


class TileParams(Structure):
    _fields_ = (("rank", c_int), ("repeats", c_int64 * MAX_RANK))
