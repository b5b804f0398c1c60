// Single elements of every type, and exact conversions between them. They need no extension for f16 or f64.
#ifndef VXK_KERNELS_CONVERSIONS_H
#define VXK_KERNELS_CONVERSIONS_H

#include "lib/dialect.h"
#include "lib/elementwise_args.h"

#ifdef __OPENCL_VERSION__
#define LEADING_ZEROS(bits) ((int)clz(bits))
#else
#define LEADING_ZEROS(bits) __builtin_clzll(bits)
#endif

INLINE int size_of_type(int type) {
    if (type == TYPE_U8 || type == TYPE_S8 || type == TYPE_BOOL) return 1;
    if (type == TYPE_F16 || type == TYPE_U16 || type == TYPE_S16) return 2;
    return type >= TYPE_U64 ? 8 : 4;
}

INLINE bool is_float_type(int type) { return type <= TYPE_F16 || type == TYPE_F64; }
INLINE bool is_signed_integer(int type) {
    return type == TYPE_S8 || type == TYPE_S16 || type == TYPE_S32 || type == TYPE_S64;
}

// The value of an integer, or the bits of a float.
INLINE i64 read_element(GLOBAL const char *from, int type) {
    switch (type) {
    case TYPE_BOOL: return *from != 0;
    case TYPE_U8: return *(GLOBAL const uchar *)from;
    case TYPE_S8: return *(GLOBAL const signed char *)from;
    case TYPE_F16:
    case TYPE_U16: return *(GLOBAL const ushort *)from;
    case TYPE_S16: return *(GLOBAL const short *)from;
    case TYPE_F32:
    case TYPE_U32: return *(GLOBAL const uint *)from;
    case TYPE_S32: return *(GLOBAL const int *)from;
    default: return *(GLOBAL const i64 *)from;
    }
}

// Integers wrap.
INLINE void write_element(GLOBAL char *to, int type, i64 element) {
    switch (size_of_type(type)) {
    case 1: *(GLOBAL uchar *)to = type == TYPE_BOOL ? element != 0 : (uchar)element; break;
    case 2: *(GLOBAL ushort *)to = (ushort)element; break;
    case 4: *(GLOBAL uint *)to = (uint)element; break;
    default: *(GLOBAL i64 *)to = element;
    }
}

// magnitude * 2^exponent
typedef struct number {
    u64 magnitude;
    int exponent;
    bool negative;
} number;

enum { INFINITE_EXPONENT = 4000, NAN_EXPONENT = 4001 };

INLINE int fraction_bits(int type) { return type == TYPE_F16 ? 10 : type == TYPE_F32 ? 23 : 52; }
INLINE int exponent_bias(int type) { return type == TYPE_F16 ? 15 : type == TYPE_F32 ? 127 : 1023; }

INLINE number number_of(i64 element, int type) {
    u64 bits = (u64)element;
    bool negative = element < 0 && type != TYPE_U64;
    if (!is_float_type(type)) return (number){negative ? 0 - bits : bits, 0, negative};
    int width = fraction_bits(type), bias = exponent_bias(type),
        field = (int)(bits >> width) & (2 * bias + 1);
    u64 leading = (u64)1 << width, fraction = bits & (leading - 1);
    int finite = MAX(field, 1) - bias - width;
    return (number){field ? leading | fraction : fraction,
                    field <= 2 * bias ? finite
                    : fraction        ? NAN_EXPONENT
                                      : INFINITE_EXPONENT,
                    bits >> (8 * size_of_type(type) - 1)};
}

typedef union float_bits {
    float value;
    uint bits;
} float_bits;

INLINE number number_of_float(float value) { return number_of((float_bits){value}.bits, TYPE_F32); }

// Ties go to even.
INLINE u64 shift_and_round(u64 magnitude, int right) {
    if (right <= 0) return magnitude << -right;
    if (right >= 64) return 0; // only a float's 53 bits go this far
    u64 kept = magnitude >> right, dropped = magnitude << (64 - right), middle = (u64)1 << 63;
    return kept + (dropped > middle - (kept & 1));
}

// The bits of the nearest float of this type.
INLINE i64 round_number(number n, int type) {
    int width = fraction_bits(type), bias = exponent_bias(type);
    u64 sign = (u64)n.negative << (8 * size_of_type(type) - 1), infinity = (u64)(2 * bias + 1) << width;
    if (n.exponent == NAN_EXPONENT) return (i64)(sign | infinity | (u64)1 << (width - 1));
    if (n.magnitude == 0) return (i64)sign;
    int exponent = MAX(n.exponent + 63 - LEADING_ZEROS(n.magnitude), 1 - bias);
    if (n.exponent == INFINITE_EXPONENT || exponent > bias) return (i64)(sign | infinity);
    // The leading bit, and a carry out of the fraction, both add to the exponent field.
    u64 fraction = shift_and_round(n.magnitude, exponent - width - n.exponent);
    return (i64)(sign | (((u64)(exponent + bias - 1) << width) + fraction));
}

// Cuts towards zero, into the range of an integer type. NaN gives 0, but as a bool it is true.
INLINE i64 saturate_number(number n, int type) {
    if (type == TYPE_BOOL || n.magnitude == 0) return n.magnitude != 0;
    bool is_signed = is_signed_integer(type);
    if (n.exponent == NAN_EXPONENT || n.exponent <= -64 || (n.negative && !is_signed)) return 0;
    u64 limit = (~(u64)0 >> (64 - 8 * size_of_type(type) + is_signed)) + n.negative;
    if (n.exponent >= 64 || n.exponent > LEADING_ZEROS(n.magnitude))
        return (i64)(n.negative ? 0 - limit : limit);
    u64 whole = MIN(limit, n.exponent < 0 ? n.magnitude >> -n.exponent : n.magnitude << n.exponent);
    return (i64)(n.negative ? 0 - whole : whole);
}

// At least one of the types is a float.
INLINE i64 convert_element(i64 element, int from, int to) {
    number n = number_of(element, from);
    return is_float_type(to) ? round_number(n, to) : saturate_number(n, to);
}

#endif
