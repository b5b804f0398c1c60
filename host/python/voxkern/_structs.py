"""The structs and enums of include/voxkern. An enum is the tuple of its names, in order."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    Union,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
    py_object,
)

MAX_RANK = 8
MAX_STEPS = 12
NO_OVERLAP = -1

STATUSES = (
    "ok",
    "argument",
    "unsupported",
    "memory",
    "no_device",
    "build",
    "device",
    "mismatch",
    "file",
    "cancelled",
)
DTYPES = ("f4", "f2", "u1", "i1", "i4", "u2", "i2", "u4", "u8", "i8", "f8", "?")
DEVICE_KINDS = ("opencl_gpu", "opencl_cpu", "host", "reference")
LOG_LEVELS = ("warning", "info", "debug")
LAYOUTS = ("NDHWC", "NCDHW")
WEIGHTS_LAYOUTS = ("DHWIO", "OIDHW")
PADDINGS = ("valid", "same")
ACTIVATIONS = ("none", "relu", "clamp", "leaky_relu")
ROUNDINGS = ("fixed_point", "nearest_even")
POOL_KINDS = ("max", "average")
INTERPOLATIONS = ("nearest", "trilinear")
COORDINATES = (
    "half_pixel",
    "pytorch_half_pixel",
    "half_pixel_symmetric",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
)
NEAREST_RULES = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
PAD_MODES = ("constant", "edge", "reflect")
STEP_KINDS = (
    *("add", "sub", "mul", "div", "min", "max", "prelu", "relu", "leaky_relu", "elu", "sigmoid", "tanh"),
    *("erf", "gelu", "gelu_tanh", "swish", "hard_swish", "hard_sigmoid", "clip", "round"),
)
OPERATOR_KINDS = (
    *("conv3d", "upsample3d", "tile", "stack", "unstack", "pool3d", "resize3d", "norm", "batch_norm", "mean"),
    *(
        "argmax",
        "softmax",
        "matmul",
        "elementwise",
        "concat",
        "pad",
        "reshape",
        "expand",
        "transpose",
        "slice",
    ),
)
PRECISIONS = ("f32", "f16")
NORMALIZATIONS = ("none", "minmax", "zscore")

LogCallback = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
ProgressCallback = CFUNCTYPE(c_bool, py_object, c_double)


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


class Pool3dParams(Structure):
    _fields_ = (
        ("kind", c_int),
        ("layout", c_int),
        ("global", c_bool),
        ("kernel", c_int64 * 3),
        ("stride", c_int64 * 3),
        ("dilation", c_int64 * 3),
        ("padding", c_int),
        ("pad_before", c_int64 * 3),
        ("pad_after", c_int64 * 3),
        ("ceil_mode", c_bool),
        ("counts_padding", c_bool),
    )


class Resize3dParams(Structure):
    _fields_ = (
        ("size", c_int64 * 3),
        ("scale", c_float * 3),
        ("interpolation", c_int),
        ("coordinates", c_int),
        ("nearest", c_int),
        ("layout", c_int),
    )


class NormParams(Structure):
    _fields_ = (("layout", c_int), ("groups", c_int64), ("epsilon", c_float))


class MeanParams(Structure):
    _fields_ = (("axis_count", c_int), ("axes", c_int * MAX_RANK), ("keeps_axes", c_bool))


class ArgmaxParams(Structure):
    _fields_ = (("axis", c_int), ("keeps_axis", c_bool), ("takes_last", c_bool), ("dtype", c_int))


class MatmulParams(Structure):
    _fields_ = (
        ("transposes_a", c_bool),
        ("transposes_b", c_bool),
        ("scales", c_bool),
        ("alpha", c_float),
        ("beta", c_float),
    )


class Step(Structure):
    _fields_ = (
        ("kind", c_int),
        ("alpha", c_float),
        ("beta", c_float),
        ("constant", c_bool),
        ("reversed", c_bool),
    )


class ElementwiseParams(Structure):
    _fields_ = (("step_count", c_int), ("steps", Step * MAX_STEPS), ("converts", c_bool), ("dtype", c_int))


class PadParams(Structure):
    _fields_ = (
        ("before", c_int64 * MAX_RANK),
        ("after", c_int64 * MAX_RANK),
        ("mode", c_int),
        ("value", c_double),
    )


class Shape(Structure):
    _fields_ = (("rank", c_int), ("extents", c_int64 * MAX_RANK))


class TransposeParams(Structure):
    _fields_ = (("rank", c_int), ("axes", c_int * MAX_RANK))


class Range(Structure):
    _fields_ = (("axis", c_int), ("start", c_int64), ("stop", c_int64), ("step", c_int64))


class SliceParams(Structure):
    _fields_ = (("count", c_int), ("ranges", Range * MAX_RANK))


class _OperatorParams(Union):
    _fields_ = (
        ("conv3d", Conv3dParams),
        ("upsample3d", Upsample3dParams),
        ("tile", TileParams),
        ("axis", c_int),
        ("pool3d", Pool3dParams),
        ("resize3d", Resize3dParams),
        ("norm", NormParams),
        ("mean", MeanParams),
        ("argmax", ArgmaxParams),
        ("matmul", MatmulParams),
        ("elementwise", ElementwiseParams),
        ("pad", PadParams),
        ("shape", Shape),
        ("transpose", TransposeParams),
        ("slice", SliceParams),
    )


class Operator(Structure):
    _anonymous_ = ("_params",)
    _fields_ = (("kind", c_int), ("_params", _OperatorParams), ("quantization", Quantization))


class PlanParams(Structure):
    _fields_ = (("memory_limit", c_uint64), ("precision", c_int), ("unfused", c_bool))


class PlanMemory(Structure):
    _fields_ = (
        ("weights", c_uint64),
        ("activations", c_uint64),
        ("workspace", c_uint64),
        ("arguments", c_uint64),
        ("peak", c_uint64),
    )


class Layer(Structure):
    _fields_ = (
        ("name", c_char * 64),
        ("operators", c_char * 64),
        ("problem", c_char * 256),
        ("kernel", c_char * 128),
        ("flops", c_double),
        ("bytes", c_double),
    )


class PlanInfo(Structure):
    _fields_ = (
        ("memory", PlanMemory),
        ("flops", c_double),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("layer_count", c_size_t),
        ("inputs", POINTER(Tensor)),
        ("outputs", POINTER(Tensor)),
        ("layers", POINTER(Layer)),
        ("largest_tensor", c_uint64),
    )


class RunParams(Structure):
    _fields_ = (("progress", ProgressCallback), ("user", py_object), ("layer_seconds", POINTER(c_double)))


class Port(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("dtype", c_int),
        ("rank", c_int),
        ("shape", c_int64 * MAX_RANK),
        ("axis_names", c_char_p * MAX_RANK),
    )


class OperatorCount(Structure):
    _fields_ = (("name", c_char_p), ("count", c_size_t))


class ModelInfo(Structure):
    _fields_ = (
        ("producer", c_char_p),
        ("opset", c_int),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("inputs", POINTER(Port)),
        ("outputs", POINTER(Port)),
        ("operator_count", c_size_t),
        ("operators", POINTER(OperatorCount)),
        ("unsupported_count", c_size_t),
        ("unsupported", POINTER(c_char_p)),
        ("weight_bytes", c_uint64),
    )


class ModelParams(Structure):
    _fields_ = (("plan", PlanParams), ("keeps_unsupported", c_bool))


class Geometry(Structure):
    _fields_ = (
        ("nifti_version", c_int),
        ("qform_code", c_int),
        ("sform_code", c_int),
        ("qform", c_double * 4 * 3),
        ("sform", c_double * 4 * 3),
        ("space_unit", c_int),
        ("time_unit", c_int),
        ("time_step", c_double),
        ("time_offset", c_double),
    )


class Array(Structure):
    _fields_ = (("tensor", Tensor), ("geometry", Geometry))


class SegmentParams(Structure):
    _fields_ = (
        ("orientation", c_char_p),
        ("nibabel_order", c_bool),
        ("normalization", c_int),
        ("fits", c_bool),
        ("argmax", c_bool),
        ("window", c_int64 * 3),
        ("overlap", c_double),
        ("output_name", c_char_p),
        ("memory_limit", c_uint64),
        ("memory_in_use", c_uint64),
        ("profiles", c_bool),
        ("progress", ProgressCallback),
        ("user", py_object),
    )


class SegmentFiles(Structure):
    _fields_ = (
        ("inputs", POINTER(c_char_p)),
        ("input_count", c_size_t),
        ("output", c_char_p),
        ("preview", c_char_p),
    )


class SegmentReport(Structure):
    _fields_ = (
        ("axes", c_char * 128),
        ("is_volume", c_bool),
        ("size", c_int64 * 3),
        ("piece", c_int64 * 3),
        ("pass_count", c_size_t),
        ("memory", c_uint64),
        ("nonfinite_count", c_uint64),
        ("plan", POINTER(PlanInfo)),
        ("layer_seconds", POINTER(c_double)),
    )
