// Moving runs of elements between a tensor and floats in scratch memory.
#ifndef VXK_KERNELS_CONV3D_RUNS_H
#define VXK_KERNELS_CONV3D_RUNS_H

#include "lib/epilogue.h"
#include "portable/elements.h"

// `count` runs of `length` elements. In the tensor, runs lie `run_stride` elements apart and their elements
// `stride`; in scratch, runs lie `pitch` floats apart and are dense.
typedef struct runs {
    i64 run_stride, stride, pitch;
    int count, length;
    i64 ahead; // bytes from what is moved to what is prefetched meanwhile
} runs;

INLINE runs joined(runs r) {
    if (r.length == 1 && r.pitch == 1) r.stride = r.run_stride;
    if (r.run_stride != r.length * r.stride || r.pitch != r.length) return r;
    r.length *= r.count;
    r.count = 1;
    return r;
}

INLINE void read_vector(int type, GLOBAL const char *from, i64 ahead, GLOBAL float *to) {
    PREFETCH(from + ahead);
    store_vec(to, load_elements(from, type));
}

INLINE void read_runs_of(int type, GLOBAL const char *from, runs r, GLOBAL float *to) {
    i64 size = element_size(type);
    int run = 0;
    // Whole vectors may reach into the runs that follow, if there is no gap.
    for (; r.stride == 1 && r.run_stride == r.length && (i64)(r.count - run - 1) * r.length >= LANES;
         run++, from += r.length * size, to += r.pitch)
        for (i64 i = 0; i < r.length; i += LANES) read_vector(type, from + i * size, r.ahead, to + i);
    for (; run < r.count; run++, from += r.run_stride * size, to += r.pitch) {
        i64 i = 0;
        if (r.stride == 1 && r.length >= LANES) {
            for (; i < r.length - LANES; i += LANES) read_vector(type, from + i * size, r.ahead, to + i);
            i = r.length - LANES;
            read_vector(type, from + i * size, r.ahead, to + i);
            continue;
        }
        for (; i < r.length; i += LANES)
            store_vec(to + i,
                      gather_elements(from + i * r.stride * size, type, r.stride, MIN(LANES, r.length - i)));
    }
}

// May write up to a vector past the end of each run.
OUTLINED void read_runs(int type, GLOBAL const char *from, runs r, GLOBAL float *to) {
    r = joined(r);
    switch (type) {
    case TYPE_F32: read_runs_of(TYPE_F32, from, r, to); break;
    case TYPE_F16: read_runs_of(TYPE_F16, from, r, to); break;
    case TYPE_U8: read_runs_of(TYPE_U8, from, r, to); break;
    default: read_runs_of(TYPE_S8, from, r, to);
    }
}

// 8-bit outputs have had their activation, along with their scales.
INLINE vec load_output(int type, GLOBAL const float *from, const epilogue_args *e) {
    return type >= TYPE_U8 ? load_vec(from) : activate(load_vec(from), e);
}

// Streams the whole cache lines of a run, and returns how many elements are written.
INLINE i64 stream_run(GLOBAL const float *from, int length, const epilogue_args *e, GLOBAL float *to) {
    enum { LINE = CACHE_LINE / sizeof(float) };
    i64 i = (i64)(-(size_t)to / sizeof(float) % LINE);
    if (length < (i ? 8 * LINE : LINE)) return 0;
    for (i64 head = 0; head < i; head += LANES)
        scatter_elements((GLOBAL char *)(to + head), TYPE_F32, 1, MIN(LANES, i - head),
                         load_output(TYPE_F32, from + head, e));
    for (; i + LINE <= length; i += LINE)
        UNROLLED_FOR (int j = 0; j < LINE; j += LANES)
            stream_vec(to + i + j, load_output(TYPE_F32, from + i + j, e));
    return i;
}

INLINE void write_runs_of(int type, GLOBAL const float *from, runs r, epilogue_args e, bool streaming,
                          GLOBAL char *to) {
    i64 size = element_size(type);
    for (int run = 0; run < r.count; run++, from += r.pitch, to += r.run_stride * size) {
        i64 i = 0;
        if (r.stride == 1) {
            if (X86_BITS && type == TYPE_F32 && streaming)
                i = stream_run(from, r.length, &e, (GLOBAL float *)to);
            for (; i + LANES <= r.length; i += LANES) {
                PREFETCH(to + i * size + r.ahead);
                store_elements(to + i * size, type, load_output(type, from + i, &e));
            }
        }
        for (; i < r.length; i += LANES)
            scatter_elements(to + i * r.stride * size, type, r.stride, MIN(LANES, r.length - i),
                             load_output(type, from + i, &e));
    }
}

// Applies the activation. May read up to a vector past the end of each run.
OUTLINED void write_runs(int type, GLOBAL const float *from, runs r, const epilogue_args *e, bool streaming,
                         GLOBAL char *to) {
    r = joined(r);
    switch (type) {
    case TYPE_F32: write_runs_of(TYPE_F32, from, r, *e, streaming, to); break;
    case TYPE_F16: write_runs_of(TYPE_F16, from, r, *e, false, to); break;
    default: write_runs_of(TYPE_U8, from, r, *e, false, to);
    }
}

// In place, and exactly within the runs.
INLINE void activate_runs(GLOBAL float *values, runs r, epilogue_args e) {
    r = joined(r);
    for (int run = 0; run < r.count; run++, values += r.pitch) {
        i64 i = 0;
        for (; i + LANES <= r.length; i += LANES) store_vec(values + i, activate(load_vec(values + i), &e));
        GLOBAL char *tail = (GLOBAL char *)(values + i);
        int count = (int)(r.length - i);
        if (count)
            scatter_elements(tail, TYPE_F32, 1, count,
                             activate(gather_elements(tail, TYPE_F32, 1, count), &e));
    }
}

// May write up to a vector past the end.
INLINE void fill(GLOBAL float *to, i64 count, vec value) {
    for (i64 i = 0; i < count; i += LANES) store_vec(to + i, value);
}

#endif
