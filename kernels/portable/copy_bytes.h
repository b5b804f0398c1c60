// Vectors of bytes, and the instructions that rearrange them.
#ifndef VXK_KERNELS_COPY_BYTES_H
#define VXK_KERNELS_COPY_BYTES_H

#include "portable/elements.h"

#if defined(HAS_VBMI) && HAS_VBMI
#define WIDTH 64
#else
#define WIDTH 16
#endif

typedef VECTOR_OF(uchar, WIDTH) byte_vec;
typedef struct __attribute__((packed, may_alias)) unaligned_bytes {
    byte_vec value;
} unaligned_bytes;

// Byte i of the result is byte `table[i]` of `v`.
INLINE byte_vec permute(byte_vec v, byte_vec table) {
    byte_vec result;
#if WIDTH == 64
    __asm__("vpermb %1, %2, %0" : "=v"(result) : "v"(v), "v"(table));
#elif X86_BITS
    __asm__("vpshufb %2, %1, %0" : "=v"(result) : "v"(v), "v"(table));
#elif NEON && defined(__aarch64__)
    result = vqtbl1q_u8(v, table);
#elif defined(__OPENCL_VERSION__)
    result = shuffle(v, table);
#elif NEON
    uint8x8x2_t halves = {{vget_low_u8(v), vget_high_u8(v)}};
    result = vcombine_u8(vtbl2_u8(halves, vget_low_u8(table)), vtbl2_u8(halves, vget_high_u8(table)));
#else
    for (int i = 0; i < WIDTH; i++) result[i] = v[table[i]];
#endif
    return result;
}

// In each lane of 16 bytes, out[0] alternates the low halves of a and b, and out[1] their high halves.
INLINE void zip_bytes(byte_vec a, byte_vec b, byte_vec *out) {
#if WIDTH == 64 || X86_BITS
    __asm__("vpunpcklbw %2, %1, %0" : "=v"(out[0]) : "v"(a), "v"(b));
    __asm__("vpunpckhbw %2, %1, %0" : "=v"(out[1]) : "v"(a), "v"(b));
#elif NEON
    uint8x16x2_t zipped = vzipq_u8(a, b);
    out[0] = zipped.val[0];
    out[1] = zipped.val[1];
#elif defined(__OPENCL_VERSION__)
    out[0].even = a.lo, out[0].odd = b.lo;
    out[1].even = a.hi, out[1].odd = b.hi;
#else
    for (int i = 0; i < 2 * WIDTH; i++) out[i / WIDTH][i % WIDTH] = (i % 2 ? b : a)[i / 2];
#endif
}

#if WIDTH == 64

// out[0] takes the even lanes of a and then of b, out[1] the odd ones.
INLINE void unzip_lanes(byte_vec a, byte_vec b, byte_vec *out) {
    __asm__("vshufi64x2 $0x88, %2, %1, %0" : "=v"(out[0]) : "v"(a), "v"(b));
    __asm__("vshufi64x2 $0xdd, %2, %1, %0" : "=v"(out[1]) : "v"(a), "v"(b));
}

// A wide window is the bytes that its mask picks.
typedef u64 window_shape;
#define SHAPE_OF(windows) ((windows).mask)

INLINE byte_vec load_window(GLOBAL const uchar *from, window_shape mask) {
    byte_vec v;
    __asm__("vmovdqu8 %1, %0%{%2%}%{z%}" : "=v"(v) : "m"(*(GLOBAL const unaligned_bytes *)from), "Yk"(mask));
    return v;
}

INLINE void store_window(GLOBAL uchar *to, byte_vec v, window_shape mask) {
    GLOBAL unaligned_bytes *window = (GLOBAL unaligned_bytes *)to;
    __asm__ volatile("vmovdqu8 %1, %0%{%2%}" : "+m"(*window) : "v"(v), "Yk"(mask));
}

#else

// A narrow window has no gaps. Unless it is whole, its first and its last 8, 4, 2 or 1 bytes, the most that
// fit, go into the two halves of the vector.
typedef int window_shape;
#define SHAPE_OF(windows) ((windows).size)

typedef VECTOR_OF(u64, 2) two_halves;

#define UNALIGNED(type, at)                                                                                  \
    (((GLOBAL struct __attribute__((packed, may_alias)) { type value; } *)(at))->value)
#define LOAD_ENDS(type)                                                                                      \
    AS_TYPE(byte_vec, ((two_halves){UNALIGNED(type, from), UNALIGNED(type, from + size - sizeof(type))}))
#define STORE_ENDS(type)                                                                                     \
    (UNALIGNED(type, to) = AS_TYPE(two_halves, v)[0],                                                        \
     UNALIGNED(type, to + size - sizeof(type)) = AS_TYPE(two_halves, v)[1])

INLINE byte_vec load_window(GLOBAL const uchar *from, window_shape size) {
    if (size == WIDTH) return UNALIGNED(byte_vec, from);
    if (size >= 8) return LOAD_ENDS(u64);
    if (size >= 4) return LOAD_ENDS(uint);
    return size >= 2 ? LOAD_ENDS(ushort) : LOAD_ENDS(uchar);
}

// A shuffle writes at least 4 bytes.
// NOLINTNEXTLINE(readability-non-const-parameter): the macros write through it
INLINE void store_window(GLOBAL uchar *to, byte_vec v, window_shape size) {
    if (size == WIDTH)
        UNALIGNED(byte_vec, to) = v;
    else if (size >= 8)
        STORE_ENDS(u64);
    else
        STORE_ENDS(uint);
}

#endif

#endif
