// Tensor elements to and from vectors of floats. `type` is a constant wherever speed matters.
#ifndef VXK_KERNELS_ELEMENTS_H
#define VXK_KERNELS_ELEMENTS_H

#include "lib/conv3d_args.h"
#include "lib/vector.h"

#ifdef __OPENCL_VERSION__
#define VECTOR_OF(type, count) type __attribute__((ext_vector_type(count)))
#define ZEROS(type) ((type)0)
#else
#define VECTOR_OF(type, count) type __attribute__((vector_size((count) * sizeof(type))))
#define ZEROS(type) ((type){0})
#endif

typedef VECTOR_OF(short, LANES) vhalf;
typedef VECTOR_OF(char, LANES) vbyte;
typedef vhalf unaligned_vhalf __attribute__((aligned(1), may_alias));
typedef vbyte unaligned_vbyte __attribute__((aligned(1), may_alias));

enum { CACHE_LINE = 64 };
#define PREFETCH(address) __builtin_prefetch((const void *)(size_t)(address))

// Finishes `v` before any later load. Clang otherwise makes all loads of a tile first, and runs out of
// registers.
#if X86_BITS && defined(__clang__)
#define KEEP_ORDER(v) __asm__ volatile("" : "+v"(v) : : "memory")
#else
#define KEEP_ORDER(v) (void)0
#endif

// GCC otherwise loads `v` again for each use.
#if X86_BITS
#define KEEP_IN_REGISTER(v) __asm__("" : "+v"(v))
#else
#define KEEP_IN_REGISTER(v) (void)0
#endif

INLINE int element_size(int type) { return type == TYPE_F32 ? 4 : type == TYPE_F16 ? 2 : 1; }

INLINE vec from_half(vhalf half_bits) {
#if X86_BITS
    vec v;
    __asm__("vcvtph2ps %1, %0" : "=v"(v) : "v"(half_bits));
    return v;
#elif NEON
    return vcvt_f32_f16((float16x4_t)half_bits);
#else
    vint bits = __builtin_convertvector(half_bits, vint), magnitude = bits & 0x7fff;
    vint normal = ((magnitude << 13) + ((127 - 15) << 23)) | ((magnitude >= 0x7c00) & 0x7f800000);
    vint subnormal = AS_VINT(to_float(magnitude) * 0x1p-24F);
    return AS_VEC(choose_int(magnitude < 0x400, subnormal, normal) | (bits & ~0x7fffffff));
#endif
}

INLINE vhalf to_half(vec v) {
#if X86_BITS
    vhalf half_bits;
    __asm__("vcvtps2ph $0, %1, %0" : "=v"(half_bits) : "v"(v));
    return half_bits;
#elif NEON
    return (vhalf)vcvt_f16_f32(v);
#else
    vint sign = (AS_VINT(v) >> 31) & ~0x7fff, magnitude = AS_VINT(v) & 0x7fffffff;
    vint normal = (magnitude - ((127 - 15) << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    // Adding a half shifts a subnormal's bits into place, and rounds them.
    vint subnormal = AS_VINT(AS_VEC(magnitude) + 0.5F) - AS_VINT(SPLAT(0.5F));
    vint bits = choose_int(magnitude < AS_VINT(SPLAT(0x1p-14F)), subnormal, normal);
    bits = choose_int(bits > 0x7c00, SPLAT_INT(0x7c00), bits) | ((magnitude > 0x7f800000) & 0x200);
    return __builtin_convertvector(bits | sign, vhalf);
#endif
}

INLINE vec from_bytes(vbyte bytes, int type) {
    vint wide;
#if X86_BITS == 512
    __asm__("vpmovzxbd %1, %0" : "=v"(wide) : "v"(bytes));
#elif X86_BITS == 256
    __asm__("vpmovzxbd %1, %0" : "=x"(wide) : "x"(AS_TYPE(i64, bytes)));
#else
    wide = __builtin_convertvector(bytes, vint) & 0xff;
#endif
    return to_float(type == TYPE_S8 ? (wide ^ 0x80) - 0x80 : wide);
}

// The low byte of each lane.
INLINE vbyte to_bytes(vint v) {
#if X86_BITS == 512
    vbyte bytes;
    __asm__("vpmovdb %1, %0" : "=v"(bytes) : "v"(v));
    return bytes;
#elif X86_BITS == 256
    i64 bytes;
    __asm__("vextracti128 $1, %1, %0\n vpackusdw %0, %x1, %0\n vpackuswb %0, %0, %0"
            : "=&x"(bytes)
            : "x"(v & 0xff));
    return AS_TYPE(vbyte, bytes);
#else
    return __builtin_convertvector(__builtin_convertvector(v, vhalf), vbyte);
#endif
}

INLINE vec load_elements(GLOBAL const char *from, int type) {
    if (type == TYPE_F32) return load_vec((GLOBAL const float *)from);
    if (type == TYPE_F16) return from_half(*(GLOBAL const unaligned_vhalf *)from);
    return from_bytes(*(GLOBAL const unaligned_vbyte *)from, type);
}

INLINE void store_elements(GLOBAL char *to, int type, vec v) {
    if (type == TYPE_F32)
        store_vec((GLOBAL float *)to, v);
    else if (type == TYPE_F16)
        *(GLOBAL unaligned_vhalf *)to = to_half(v);
    else
        *(GLOBAL unaligned_vbyte *)to = to_bytes(to_int(v));
}

// The first `count` lanes, from elements `stride` apart. The other lanes are 0.
INLINE vec gather_elements(GLOBAL const char *from, int type, i64 stride, int count) {
    vec floats = SPLAT(0);
    vhalf halves = ZEROS(vhalf);
    vbyte bytes = ZEROS(vbyte);
#if X86_BITS == 512
    const void *address = (const void *)(size_t)from;
    ushort mask = (ushort)((1 << count) - 1);
    if (stride == 1 && type == TYPE_F32) return __builtin_ia32_loadups512_mask(address, floats, mask);
    if (stride == 1 && type == TYPE_F16)
        return from_half(__builtin_ia32_loaddquhi256_mask(address, halves, mask));
    if (stride == 1) return from_bytes(__builtin_ia32_loaddquqi128_mask(address, bytes, mask), type);
#endif
    for (int i = 0; i < count; i++) {
        if (type == TYPE_F32)
            floats[i] = ((GLOBAL const float *)from)[i * stride];
        else if (type == TYPE_F16)
            halves[i] = ((GLOBAL const short *)from)[i * stride];
        else
            bytes[i] = from[i * stride];
    }
    return type == TYPE_F32 ? floats : type == TYPE_F16 ? from_half(halves) : from_bytes(bytes, type);
}

INLINE void scatter_bytes(GLOBAL char *to, i64 stride, int count, vbyte bytes) {
#if X86_BITS == 512
    if (stride == 1) {
        __builtin_ia32_storedquqi128_mask((void *)(size_t)to, bytes, (ushort)((1 << count) - 1));
        return;
    }
#endif
    for (int i = 0; i < count; i++) to[i * stride] = bytes[i];
}

INLINE void scatter_elements(GLOBAL char *to, int type, i64 stride, int count, vec v) {
    if (type >= TYPE_U8) {
        scatter_bytes(to, stride, count, to_bytes(to_int(v)));
        return;
    }
    vhalf halves = type == TYPE_F16 ? to_half(v) : ZEROS(vhalf);
#if X86_BITS == 512
    if (stride == 1) {
        void *address = (void *)(size_t)to;
        ushort mask = (ushort)((1 << count) - 1);
        if (type == TYPE_F32) __builtin_ia32_storeups512_mask(address, v, mask);
        if (type == TYPE_F16) __builtin_ia32_storedquhi256_mask(address, halves, mask);
        return;
    }
#endif
    for (int i = 0; i < count; i++) {
        if (type == TYPE_F32)
            ((GLOBAL float *)to)[i * stride] = v[i];
        else
            ((GLOBAL short *)to)[i * stride] = halves[i];
    }
}

// Writes past the cache, without first reading the line. `to` is aligned to a vector.
INLINE void stream_vec(GLOBAL float *to, vec v) {
#if X86_BITS
    __asm__("vmovntps %1, %0" : "=m"(*(GLOBAL vec *)to) : "v"(v));
#else
    store_vec(to, v);
#endif
}

#endif
