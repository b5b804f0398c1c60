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

#if X86_BITS == 512
// The two roundings of the fixed-point rule come to floor(sum * m + 1/2 + nudge), where the nudge is half of
// the first rounding's step, away from zero. A multiply-add that rounds down keeps that floor exact.
INLINE vint round_fixed_point_in_floats(vint sums, vint multiplier, vint shift) {
    vec half_step = AS_VEC((126 - shift) << 23), nudge = choose(shift > SPLAT_INT(0), half_step, SPLAT(0));
    vec scaled = choose(sums < SPLAT_INT(0), 0.5F - nudge, 0.5F + nudge);
    __asm__("vfmadd231ps %{rd-sae%}, %2, %1, %0\n vcvtps2dq %{rd-sae%}, %0, %0"
            : "+v"(scaled)
            : "v"(to_float(sums)), "v"(to_float(multiplier) * 0x1p-30F * half_step));
    return AS_VINT(scaled);
}
#endif

INLINE vint round_fixed_point(vint sums, vint multiplier, vint shift, const epilogue_args *e) {
#if X86_BITS == 512
    if (!e->unusual_shifts) return round_fixed_point_in_floats(sums, multiplier, shift);
#endif
    vint zero = SPLAT_INT(0);
    if (e->unusual_shifts) {
        // Sums beyond this saturate the output anyway.
        vint limit = SPLAT_INT(1 << (30 - MAX_LEFT_SHIFT)), left = shift < zero;
        sums = choose_int(left, AS_VINT(AS_VUINT(clamp_vint(sums, -limit, limit)) << AS_VUINT(-shift & left)),
                          sums);
        shift &= ~left;
    }
    vint high = doubling_high_product(sums, multiplier);
    // A right shift with ties away from zero. Shifts stand for comparisons, which Oclgrind widens wrongly.
    vint dropped_bits = AS_VINT(~(AS_VUINT(SPLAT_INT(-1)) << AS_VUINT(shift)));
    return (high >> shift) - (((dropped_bits >> 1) - (high >> 31) - (high & dropped_bits)) >> 31);
}

// Returns the values to store, within the range of the output type.
INLINE vint requantize(vint sums, channel_scales scales, const epilogue_args *e) {
    if (e->slope != 1) {
        scales.multiplier = choose_int(sums >> 31, scales.negative_multiplier, scales.multiplier);
        scales.shift = choose_int(sums >> 31, scales.negative_shift, scales.shift);
    }
    if (e->nearest_even) return round_nearest_even(sums, AS_VEC(scales.multiplier), e) + e->zero;
    vint rounded = round_fixed_point(sums, scales.multiplier, scales.shift, e);
    return clamp_vint(rounded, SPLAT_INT((int)e->low), SPLAT_INT((int)e->high)) + e->zero;
}

#endif
