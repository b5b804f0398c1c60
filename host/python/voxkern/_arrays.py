"""NumPy arrays as the C library sees them.

An element of a type that C does not know is a row of words: unsigned integers of up to 8 bytes.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _structs as structs
from ._arguments import wrong
from ._library import Error

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]

_LARGE, _LINE = 1 << 20, 128  # bytes

FLOAT32 = np.dtype(np.float32)
C_TYPES = tuple(map(np.dtype, structs.DTYPES))
_CODES = {dtype: code for code, dtype in enumerate(C_TYPES)}


def word_size(dtype: DType) -> int:
    return math.gcd(dtype.itemsize, 8)


def has_c_type(dtype: DType) -> bool:
    return dtype in _CODES


def c_type(dtype: DType, role: str) -> int:
    """C would see other types as words, and could take those for numbers."""
    if dtype not in _CODES:
        raise Error(f"{role} has type {dtype}, which only the operators that copy can take")
    return _CODES[dtype]


def native_dtype(value: DTypeLike, role: str) -> DType:
    try:
        dtype = np.dtype(value)
    except (TypeError, ValueError):
        raise wrong(f"the type of {role}", value, "a NumPy type") from None
    if dtype.hasobject or dtype.subdtype or not dtype.itemsize:
        raise Error(f"{role} has type {dtype}, whose elements are not plain values")
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def allocate(shape: Shape, dtype: DType) -> Array:
    """NumPy starts a large array within a cache line, and kernels bypass the caches only for whole lines."""
    size = math.prod(shape) * dtype.itemsize
    try:
        if size < _LARGE:
            return np.empty(shape, dtype)
        memory = np.empty(size + _LINE, np.uint8)
        return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _LINE)
    except (MemoryError, ValueError):
        raise Error(f"out of host memory for {dtype} {list(shape)}", "memory") from None


def _is_plainly_usable(array: Array) -> bool:
    """The common case, known without the array's address. NumPy calls every empty array aligned."""
    return array.dtype in _CODES and array.flags.aligned and array.size > 0 and array.ndim <= structs.MAX_RANK


def is_usable(array: Array) -> bool:
    """Whether C can address the array where it lies."""
    if _is_plainly_usable(array):
        return True
    word = word_size(array.dtype)
    return array.dtype.isnative and math.gcd(word, array.ctypes.data, *array.strides) == word


def is_literal(value: object) -> bool:
    """Whether `value` is a Python number or list, which has no element type of its own."""
    return type(value) in (list, tuple, bool, int, float)


def _convert(array: Array, dtype: DType, role: str) -> Array:
    if array.dtype.kind in "biuf" or np.can_cast(array.dtype, dtype):
        with np.errstate(all="ignore"), contextlib.suppress(TypeError, ValueError):
            converted = array.astype(dtype)
            if dtype.kind in "fc" or np.array_equal(converted, array):
                return converted
    raise Error(f"{role} has values that are not {dtype}")


def as_array(value: object, role: str, list_dtype: DType | None = None) -> Array:
    """Copies only what C cannot address. A Python number or list takes `list_dtype`."""
    if type(value) is np.ndarray and _is_plainly_usable(value):
        return value
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"{role} is not an array: {error}") from None
    if array.ndim > structs.MAX_RANK:
        raise Error(f"{role} has rank {array.ndim}, outside 0 to {structs.MAX_RANK}")
    if list_dtype is not None and is_literal(value):
        return _convert(array, list_dtype, role)
    dtype = native_dtype(array.dtype, role)
    if is_usable(array):
        return array
    usable = allocate(array.shape, dtype)
    usable[...] = array
    return usable


def describe_dense(shape: Shape, dtype: DType) -> structs.Tensor:
    """The first word of each element of a dense tensor, without its memory."""
    code = _CODES.get(dtype)
    if code is not None:
        return structs.Tensor(code, len(shape), shape)
    word = word_size(dtype)
    strides = tuple(math.prod(shape[axis + 1 :]) * dtype.itemsize // word for axis in range(len(shape)))
    return structs.Tensor(_CODES[np.dtype(f"u{word}")], len(shape), shape, strides)


@functools.lru_cache(maxsize=1024)
def _describe_layout(shape: Shape, strides: Shape, dtype: DType) -> bytes:
    description, word = describe_dense(shape, dtype), word_size(dtype)
    description.strides = tuple([stride // word for stride in strides])
    description.literal_strides = True
    return bytes(description)


def describe(array: Array) -> structs.Tensor:
    """The first word of each element of a usable array, which the caller must keep alive."""
    description = structs.Tensor.from_buffer_copy(_describe_layout(array.shape, array.strides, array.dtype))
    description.data = array.ctypes.data
    return description


def shape_of(description: structs.Tensor) -> Shape:
    return tuple(description.shape[: description.rank])


def c_array(descriptions: Sequence[structs.Tensor]) -> Any:
    """What C takes as a pointer to them all."""
    return descriptions[0] if len(descriptions) == 1 else (structs.Tensor * len(descriptions))(*descriptions)


def each_word(dtype: DType, *groups: Sequence[structs.Tensor]) -> Iterator[list[Any]]:
    """Each group as a C array, once for every word of an element."""
    if dtype in _CODES:
        yield [c_array(group) for group in groups]
        return
    batches = [(structs.Tensor * len(group))(*group) for group in groups]
    yield batches
    word = word_size(dtype)
    for offset in range(word, dtype.itemsize, word):
        for description in itertools.chain(*batches):
            description.offset = offset
        yield batches
