// Functions of vectors, by polynomials. Each is within a few units in the last place, also near 0, and passes
// a NaN on. Results below 2e-38 may come out as 0.
#ifndef VXK_KERNELS_FUNCTIONS_H
#define VXK_KERNELS_FUNCTIONS_H

#include "lib/vector.h"

INLINE vec abs_vec(vec v) { return AS_VEC(AS_VINT(v) & 0x7fffffff); }

// `magnitude` is not negative.
INLINE vec with_sign_of(vec magnitude, vec v) {
    return AS_VEC(AS_VINT(magnitude) | (AS_VINT(v) & ~0x7fffffff));
}

// Ties go to even.
INLINE vec round_vec(vec v) {
#if X86_BITS == 512
    __asm__("vrndscaleps $8, %0, %0" : "+v"(v));
    return v;
#elif NEON && defined(__aarch64__)
    return vrndnq_f32(v);
#else
    vec size = abs_vec(v), whole = SPLAT(0x1p23F);
    return choose(size < whole, with_sign_of(size + whole - whole, v), v);
#endif
}

// The highest power comes first.
#define POLYNOMIAL(x, terms) polynomial(x, terms, sizeof(terms) / sizeof(float))
INLINE vec polynomial(vec x, const float *coefficients, int count) {
    vec sum = SPLAT(coefficients[0]);
    UNROLLED_FOR (int i = 1; i < count; i++) sum = add_product(SPLAT(coefficients[i]), sum, x);
    return sum;
}

// Splits e^v into 2 * half_power * (1 + the result), for v from -87 to 89. The whole power could overflow.
INLINE vec split_exponential(vec v, vec *half_power) {
    // This leaves the exponent field of the power in the low bits.
    vec magic = SPLAT(12582912.0F + 126), shifted = add_product(magic, v, SPLAT(1.44269504F)),
        n = shifted - magic;
    *half_power = AS_VEC(AS_VUINT(shifted) << 23);
    vec r = add_product(add_product(v, n, SPLAT(-0.693359375F)), n, SPLAT(2.12194440e-4F));
    const float terms[] = {0.00138824887F, 0.00836654287F, 0.0416672006F, 0.166665435F, 0.49999997F};
    return add_product(r, r * r, POLYNOMIAL(r, terms));
}

INLINE vec exp_vec(vec v) {
    // At the lower end, the power's bits are those of 0.
    vec half_power, fraction = split_exponential(clamp_vec(v, SPLAT(-87.3F), SPLAT(89)), &half_power);
    return add_product(SPLAT(2), fraction, SPLAT(2)) * half_power;
}

// e^v - 1, for v up to 0.
INLINE vec expm1_vec(vec v) {
    vec half_power, fraction = split_exponential(clamp_vec(v, SPLAT(-20), SPLAT(0)), &half_power);
    vec power = half_power + half_power;
    return add_product(power - 1.0F, power, fraction);
}

// `factor` times the sigmoid of `v`.
INLINE vec times_sigmoid(vec factor, vec v) { return factor / (1.0F + exp_vec(-v)); }

INLINE vec tanh_vec(vec v) {
    vec t = expm1_vec(-2.0F * abs_vec(v));
    return with_sign_of(abs_vec(t / (t + 2.0F)), v);
}

// 1 - erf(v), for v from 0 on. A caller may know the square more exactly than `v`.
INLINE vec erfc_vec(vec v, vec square) {
    vec t = 1.0F / add_product(SPLAT(1), v, SPLAT(0.4F));
    const float terms[] = {0.0402670056F, -0.13547042F, 0.0738442615F, 0.099723205F, 0.0715154037F,
                           0.19695887F,   0.200959936F, 0.226575479F,  0.22562632F};
    return exp_vec(-square) * t * POLYNOMIAL(t, terms);
}

INLINE vec erf_vec(vec v) {
    vec square = v * v;
    const float terms[] = {-0.000563126698F, 0.00491751777F, -0.0267112851F,
                           0.11280179F,      -0.37612325F,   1.12837911F};
    vec near = v * POLYNOMIAL(square, terms);
    return choose(square > SPLAT(1), with_sign_of(1.0F - erfc_vec(abs_vec(v), square), v), near);
}

// The share of a normal distribution that lies below `v`.
INLINE vec normal_share(vec v) {
    vec tail = 0.5F * erfc_vec(abs_vec(v) * 0.707106781F, 0.5F * v * v);
    return choose(v < SPLAT(0), tail, 1.0F - tail);
}

#endif
