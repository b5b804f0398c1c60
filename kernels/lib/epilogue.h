// From sums to outputs, for every convolution kernel. The sums include the bias.
#ifndef VXK_KERNELS_EPILOGUE_H
#define VXK_KERNELS_EPILOGUE_H

#include "lib/conv3d_args.h"
#include "lib/vector.h"

INLINE vec activate(vec sums, const epilogue_args *e) {
    if (!e->activates) return sums;
    if (e->slope != 1) return choose(sums < SPLAT(0), sums * e->slope, sums);
    return clamp_vec(sums, SPLAT(e->low), SPLAT(e->high));
}

// The scales of a vector of output channels, as in the terms buffer.
typedef struct channel_scales {
    vint multiplier, shift, negative_multiplier, negative_shift;
} channel_scales;

// `terms` points at the first channel's bias.
INLINE channel_scales load_scales(GLOBAL const float *terms, const epilogue_args *e) {
    channel_scales scales;
    scales.multiplier = load_vint(terms + TERM_MULTIPLIER * (i64)e->term_pitch);
    scales.shift = load_vint(terms + TERM_SHIFT * (i64)e->term_pitch);
    scales.negative_multiplier = load_vint(terms + TERM_NEGATIVE_MULTIPLIER * (i64)e->term_pitch);
    scales.negative_shift = load_vint(terms + TERM_NEGATIVE_SHIFT * (i64)e->term_pitch);
    return scales;
}

INLINE vint round_nearest_even(vint sums, vec multiplier, const epilogue_args *e) {
    // Adding 1.5 * 2^23 leaves the rounded value in the low bits. The clamp keeps that from fusing with the
    // multiplication, which has to round on its own.
    vec magic = SPLAT(12582912.0F);
    return AS_VINT(clamp_vec(to_float(sums) * multiplier, SPLAT(e->low), SPLAT(e->high)) + magic) -
           AS_VINT(magic);
}

INLINE vint round_fixed_point(vint sums, vint multiplier, vint shift, const epilogue_args *e) {
    vint zero = SPLAT_INT(0);
    if (e->shifts_left) {
        // Sums beyond this saturate the output anyway.
        vint limit = SPLAT_INT(1 << (30 - MAX_LEFT_SHIFT)), left = shift < zero;
        sums = choose_int(left, AS_VINT(AS_VUINT(clamp_vint(sums, -limit, limit)) << AS_VUINT(-shift & left)),
                          sums);
        shift &= ~left;
    }
    vint high = doubling_high_product(sums, multiplier);
    // A right shift with ties away from zero. Shifts stand for comparisons, which Oclgrind widens wrongly.
    vint dropped_bits = AS_VINT(~(AS_VUINT(SPLAT_INT(-1)) << AS_VUINT(shift)));
    vint rounded = (high >> shift) - (((dropped_bits >> 1) - (high >> 31) - (high & dropped_bits)) >> 31);
    return clamp_vint(rounded, SPLAT_INT((int)e->low), SPLAT_INT((int)e->high));
}

// Returns the values to store, within the range of the output type.
INLINE vint requantize(vint sums, channel_scales scales, const epilogue_args *e) {
    if (e->slope != 1) {
        scales.multiplier = choose_int(sums >> 31, scales.negative_multiplier, scales.multiplier);
        scales.shift = choose_int(sums >> 31, scales.negative_shift, scales.shift);
    }
    if (e->nearest_even) return round_nearest_even(sums, AS_VEC(scales.multiplier), e) + e->zero;
    return round_fixed_point(sums, scales.multiplier, scales.shift, e) + e->zero;
}

#endif
