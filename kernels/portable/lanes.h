// Vectors that are partly filled, and moves between their lanes.
#ifndef VXK_KERNELS_LANES_H
#define VXK_KERNELS_LANES_H

#include "lib/share_args.h"
#include "portable/elements.h"
#include "portable/loops.h"

#define LIKELY(condition) __builtin_expect(condition, 1)

INLINE vint lane_numbers(void) {
    vint numbers = SPLAT_INT(0);
    UNROLLED_FOR (int i = 0; i < LANES; i++) numbers[i] = i;
    return numbers;
}

// Lane i takes lane from[i] % LANES of `v`.
INLINE vec permute(vec v, vint from) {
    vec moved = v;
#if X86_BITS
    __asm__("vpermps %2, %1, %0" : "=v"(moved) : "v"(from), "v"(v));
#elif defined(__clang__)
    UNROLLED_FOR (int i = 0; i < LANES; i++) moved[i] = v[from[i] & (LANES - 1)];
#else
    moved = __builtin_shuffle(moved, from);
#endif
    return moved;
}

// The same from the 2 * LANES lanes of `low` and `high`.
INLINE vec permute_pair(vec low, vec high, vint from) {
#if X86_BITS == 512
    __asm__("vpermt2ps %2, %1, %0" : "+v"(low) : "v"(from), "v"(high));
    return low;
#else
    return choose(from < LANES, permute(low, from), permute(high, from));
#endif
}

// NaN if either is. A running maximum is quicker as `a`.
INLINE vec maximum(vec a, vec b) {
#if X86_BITS == 512
    ushort is_number;
    __asm__("vcmpordps %0, %0, %1\n vmaxps %2, %0, %0%{%1%}" : "+v"(b), "=Yk"(is_number) : "v"(a));
    return b;
#elif NEON
    return vmaxq_f32(a, b);
#else
    return choose((b > a) | (b != b), b, a); // NOLINT(misc-redundant-expression): finds a NaN
#endif
}

OUTLINED vec gather_lanes(GLOBAL const char *from, int type, i64 stride, int count) {
    return gather_elements(from, type, stride, count);
}

OUTLINED void scatter_lanes(GLOBAL char *to, int type, i64 stride, int count, vec v) {
    scatter_elements(to, type, stride, count, v);
}

// The first `count` lanes, from elements `stride` apart. The others hold what follows, but not from `end` on.
INLINE vec load_lanes(GLOBAL const char *from, GLOBAL const char *end, int type, i64 stride, int count) {
    if (LIKELY(stride == 1 && from <= end - LANES * element_size(type))) return load_elements(from, type);
#if X86_BITS == 512
    if (stride == 1) return gather_elements(from, type, 1, count);
#endif
    return gather_lanes(from, type, stride, count);
}

INLINE void store_lanes(GLOBAL char *to, int type, i64 stride, int count, vec v) {
    if (stride == 1 && count == LANES) store_elements(to, type, v);
#if X86_BITS == 512
    else if (stride == 1)
        scatter_elements(to, type, 1, count, v);
#endif
    else
        scatter_lanes(to, type, stride, count, v);
}

INLINE i64 first_item(const share_args *share, int task) { return task * share->per_task; }
INLINE i64 end_item(const share_args *share, int task) {
    return MIN((task + 1) * share->per_task, share->items);
}

#endif
