"""Operators from their definitions, in float64 or exact integers. They share nothing with the library."""

import math
from fractions import Fraction

import numpy as np


def _padding(padding, extents, spans, strides, ceil_mode):
    if padding == "same":
        totals = [
            max(0, (-(-n // s) - 1) * s + k - n) for n, k, s in zip(extents, spans, strides, strict=True)
        ]
        return [(total // 2, total - total // 2) for total in totals]
    pairs = [
        np.broadcast_to(entry, 2) for entry in (padding if isinstance(padding, tuple) else [padding] * 3)
    ]
    return [(before, after + (s - 1) * ceil_mode) for (before, after), s in zip(pairs, strides, strict=True)]


def windows(x, kernel, stride=1, dilation=1, padding=0, ceil_mode=False, fill=0):
    """Of NDHWC, with the taps as three more axes."""
    strides, dilations = np.broadcast_to(stride, 3), np.broadcast_to(dilation, 3)
    spans = (np.broadcast_to(kernel, 3) - 1) * dilations + 1
    padded = np.pad(
        x, [(0, 0), *_padding(padding, x.shape[1:4], spans, strides, ceil_mode), (0, 0)], constant_values=fill
    )
    dense = np.lib.stride_tricks.sliding_window_view(padded, spans, axis=(1, 2, 3))
    return dense[(slice(None), *(slice(None, None, step) for step in (*strides, 1, *dilations)))]


def correlate(x, w, groups=1, **geometry):
    """NDHWC by DHWIO, in the arrays' own type."""
    parts = zip(
        np.split(windows(x, w.shape[:3], **geometry), groups, axis=4),
        np.split(w, groups, axis=4),
        strict=True,
    )
    return np.concatenate([np.einsum("ndhwiabc,abcio->ndhwo", *part) for part in parts], axis=4)


def conv3d(x, w, bias=None, **geometry):
    y = correlate(x.astype(np.float64), w.astype(np.float64), **geometry)
    return y if bias is None else y + bias


def conv_transpose3d(x, w, stride=1, dilation=1, padding=0, output_padding=0, groups=1):
    """A plain convolution of the input spread among zeros, by the mirrored weights."""
    strides = np.broadcast_to(stride, 3)
    spread = np.zeros((len(x), *((np.array(x.shape[1:4]) - 1) * strides + 1), x.shape[4]))
    spread[:, :: strides[0], :: strides[1], :: strides[2]] = x
    mirrored = np.concatenate([part.swapaxes(3, 4) for part in np.split(np.flip(w, (0, 1, 2)), groups, 4)], 4)
    before = (np.array(w.shape[:3]) - 1) * dilation - padding
    pairs = tuple(zip(before, before + output_padding, strict=True))
    return conv3d(spread, mirrored, dilation=dilation, padding=pairs, groups=groups)


def resample(x, size, position, rounding=None):
    """NDHWC, where output voxel i lies at position(i, n, m) of n inputs and m outputs. Linear or rounded."""
    x = x.astype(np.float64)
    for axis, m in enumerate(size, 1):
        n = x.shape[axis]
        at = np.clip(position(np.arange(m), n, m), 0, n - 1)
        at = rounding(at) if rounding else at
        x = np.apply_along_axis(lambda line, at=at: np.interp(at, np.arange(len(line)), line), axis, x)
    return x


def group_norm(x, groups, eps=1e-5):
    """With the channels last."""
    grouped = x.astype(np.float64).reshape(len(x), -1, groups, x.shape[-1] // groups)
    centred = grouped - grouped.mean((1, 3), keepdims=True)
    return (centred / np.sqrt(grouped.var((1, 3), keepdims=True) + eps)).reshape(x.shape)


def fixed_point(total, multiplier):
    """Arm Compute Library's rule: round at the mantissa with ties up, then at the shift with ties away."""
    mantissa, exponent = math.frexp(multiplier)
    half = Fraction(1, 2)
    high = math.floor(int(total) * 2 ** max(exponent, 0) * Fraction(mantissa) + half)
    return int(math.copysign(math.floor(Fraction(abs(high), 2 ** max(-exponent, 0)) + half), high))


def nearest_even(total, multiplier):
    """ONNX Runtime's rule: one f32 product, with ties to even."""
    return round(float(np.float32(total) * np.float32(multiplier)))


def quantized_conv3d(x, w, bias, quant, **geometry):
    (x_scale, x_zero), (w_scales, w_zero), (y_scale, y_zero) = quant.x, quant.w, quant.y
    totals = correlate(x.astype(np.int64) - x_zero, w.astype(np.int64) - w_zero, **geometry) + bias
    multipliers = np.float32(x_scale) * np.asarray(w_scales, np.float32) / np.float32(y_scale)
    rule = {"fixed_point": fixed_point, "nearest_even": nearest_even}[quant.rounding]
    limits = np.iinfo(x.dtype)
    return np.clip(np.vectorize(rule)(totals, multipliers) + y_zero, limits.min, limits.max).astype(x.dtype)
