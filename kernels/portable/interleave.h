// Between voxels, whose channels lie together, and planes, with a row per channel.
//
// Both directions work on LANES voxels and four channels at a time, and may read and write past `count` and
// `channels`, up to the next such multiple.
#ifndef VXK_KERNELS_INTERLEAVE_H
#define VXK_KERNELS_INTERLEAVE_H

#include "portable/elements.h"

typedef VECTOR_OF(float, 4) quad;
typedef quad unaligned_quad __attribute__((aligned(1), may_alias));

// The same shuffle of two vectors in each group of four lanes. Indices from 4 on are the second vector's.
#define QUAD_INDEX(i, base) ((base) + (i) % 4 + (i) / 4 * LANES)
#define QUAD_INDICES(base, i, j, k, l)                                                                       \
    QUAD_INDEX(i, base), QUAD_INDEX(j, base), QUAD_INDEX(k, base), QUAD_INDEX(l, base)
#define INDICES_4(...) QUAD_INDICES(0, __VA_ARGS__)
#define INDICES_8(...) INDICES_4(__VA_ARGS__), QUAD_INDICES(4, __VA_ARGS__)
#define INDICES_16(...) INDICES_8(__VA_ARGS__), QUAD_INDICES(8, __VA_ARGS__), QUAD_INDICES(12, __VA_ARGS__)
#ifdef __clang__
#define SHUFFLE_QUADS(a, b, ...) __builtin_shufflevector(a, b, PASTE(INDICES_, LANES)(__VA_ARGS__))
#else
#define SHUFFLE_QUADS(a, b, ...) __builtin_shuffle(a, b, (vint){PASTE(INDICES_, LANES)(__VA_ARGS__)})
#endif

INLINE void transpose_quads(vec v[4]) {
    vec low01 = SHUFFLE_QUADS(v[0], v[1], 0, 4, 1, 5), high01 = SHUFFLE_QUADS(v[0], v[1], 2, 6, 3, 7);
    vec low23 = SHUFFLE_QUADS(v[2], v[3], 0, 4, 1, 5), high23 = SHUFFLE_QUADS(v[2], v[3], 2, 6, 3, 7);
    v[0] = SHUFFLE_QUADS(low01, low23, 0, 1, 4, 5);
    v[1] = SHUFFLE_QUADS(low01, low23, 2, 3, 6, 7);
    v[2] = SHUFFLE_QUADS(high01, high23, 0, 1, 4, 5);
    v[3] = SHUFFLE_QUADS(high01, high23, 2, 3, 6, 7);
}

#define QUAD_AT(address) (*(GLOBAL unaligned_quad *)(address))

// A vector of quads that lie `pitch` bytes apart.
INLINE vec load_quads(GLOBAL const char *from, i64 pitch) {
    vec v = SPLAT(0);
#if X86_BITS == 512
    __asm__("vbroadcastf32x4 %1, %0" : "=v"(v) : "m"(QUAD_AT(from)));
    __asm__("vinsertf32x4 $1, %1, %0, %0" : "+v"(v) : "m"(QUAD_AT(from + pitch)));
    __asm__("vinsertf32x4 $2, %1, %0, %0" : "+v"(v) : "m"(QUAD_AT(from + 2 * pitch)));
    __asm__("vinsertf32x4 $3, %1, %0, %0" : "+v"(v) : "m"(QUAD_AT(from + 3 * pitch)));
#elif X86_BITS == 256
    __asm__("vbroadcastf128 %1, %0" : "=x"(v) : "m"(QUAD_AT(from)));
    __asm__("vinsertf128 $1, %1, %0, %0" : "+x"(v) : "m"(QUAD_AT(from + pitch)));
#else
    UNROLLED_FOR (int i = 0; i < LANES; i++) v[i] = QUAD_AT(from + i / 4 * pitch)[i % 4];
#endif
    return v;
}

INLINE void store_quad(GLOBAL float *to, vec v, int index) {
    union {
        vec whole;
        quad quads[LANES / 4];
    } parts = {v};
    QUAD_AT(to) = parts.quads[index];
}

// Stores a[0], b[0], a[1], b[1] and so on.
INLINE void zip_vectors(vec a, vec b, GLOBAL float *to) {
    vec low = SHUFFLE_QUADS(a, b, 0, 4, 1, 5), high = SHUFFLE_QUADS(a, b, 2, 6, 3, 7);
    UNROLLED_FOR (int i = 0; i < LANES / 4; i++) {
        store_quad(to + 8 * i, low, i);
        store_quad(to + 8 * i + 4, high, i);
    }
}

// `voxel_pitch` is in bytes. The last groups overlap the ones before, so this stays within its bounds if
// there is at least one group each way. It prefetches as many voxels from `ahead` bytes further on.
OUTLINED void voxels_to_planes(GLOBAL const char *voxels, i64 voxel_pitch, int count, int channels, i64 ahead,
                               GLOBAL float *planes, i64 plane_pitch) {
    int last_voxels = MAX(count - LANES, 0), last_channels = MAX(channels - 4, 0);
    for (int next = 0; next < count; next += LANES) {
        i64 first = MIN(next, last_voxels);
        for (int done = 0; done < channels; done += 4) {
            int c = MIN(done, last_channels);
            GLOBAL const char *from = voxels + first * voxel_pitch + c * (i64)sizeof(float);

            UNROLLED_FOR (int i = 0; i < LANES / 4; i++)
                PREFETCH(voxels + next * voxel_pitch + done * sizeof(vec) + ahead + i * CACHE_LINE);
            vec v[4];
            UNROLLED_FOR (int i = 0; i < 4; i++) v[i] = load_quads(from + i * voxel_pitch, 4 * voxel_pitch);
            transpose_quads(v);
            UNROLLED_FOR (int i = 0; i < 4; i++)
                if (c + i >= done && c + i < channels)
                    store_vec(planes + (c + i) * plane_pitch + first, v[i]);
        }
    }
}

// Channels fall and voxels rise, so that what spills from one voxel into the next is overwritten.
OUTLINED void planes_to_voxels(GLOBAL const float *planes, i64 plane_pitch, int count, int channels,
                               GLOBAL float *voxels, i64 voxel_pitch) {
    for (int first = 0; first < count; first += LANES, voxels += LANES * voxel_pitch, planes += LANES) {
        for (int c = (channels - 1) / 4 * 4; c >= 0; c -= 4) {
            vec v[4];
            UNROLLED_FOR (int i = 0; i < 4; i++)
                v[i] = load_vec(planes + MIN(c + i, channels - 1) * plane_pitch);
            transpose_quads(v);
            UNROLLED_FOR (int i = 0; i < LANES; i++)
                store_quad(voxels + i * voxel_pitch + c, v[i % 4], i / 4);
        }
    }
}

// Removes the gaps between voxels, in the same order.
INLINE void pack_voxels(GLOBAL const float *from, i64 pitch, int count, int channels, GLOBAL float *to) {
    for (int c = (channels - 1) / LANES * LANES; c >= 0; c -= LANES)
        for (i64 i = 0; i < count; i++) store_vec(to + i * channels + c, load_vec(from + i * pitch + c));
}

#endif
