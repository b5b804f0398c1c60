// The first half of a window: the input rows under an output row become one line of floats, in which each
// column holds a block of channels.
#ifndef VXK_KERNELS_WINDOW_ROWS_H
#define VXK_KERNELS_WINDOW_ROWS_H

#include "lib/window.h"
#include "portable/lanes.h"

enum { BATCH_ROWS = 16, RUN_VECTORS = 4 };

// What is the same for all rows. `weighted` and, where speed matters, `type` are constants.
typedef struct window_job {
    const window_args *args;
    GLOBAL const char *x_end;
    GLOBAL float *line;
    i64 ahead; // bytes from an input to the same of a later row
    int type;
    bool weighted;
} window_job;

typedef struct row_batch {
    i64 offsets[BATCH_ROWS]; // in bytes
    float weights[BATCH_ROWS];
    int count;
    bool continues; // what the line holds from an earlier batch
} row_batch;

INLINE vec nothing(const window_job *job) { return SPLAT(job->weighted ? 0 : job->args->lowest); }

INLINE vec take(const window_job *job, vec so_far, vec value, vec weight) {
    return job->weighted ? add_product(so_far, value, weight) : maximum(so_far, value);
}

INLINE void combine_vectors(const window_job *job, const row_batch *rows, GLOBAL const char *from,
                            GLOBAL float *to) {
    vec sums[RUN_VECTORS];
    UNROLLED_FOR (int i = 0; i < RUN_VECTORS; i++)
        sums[i] = rows->continues ? load_vec(to + i * LANES) : nothing(job);
    for (int r = 0; r < rows->count; r++) {
        UNROLLED_FOR (int i = 0; i < RUN_VECTORS; i++) {
            GLOBAL const char *at = from + rows->offsets[r] + i * LANES * element_size(job->type);
            PREFETCH(at + job->ahead);
            vec value = load_elements(at, job->type);
            sums[i] = take(job, sums[i], value, SPLAT(rows->weights[r]));
        }
    }
    UNROLLED_FOR (int i = 0; i < RUN_VECTORS; i++) store_vec(to + i * LANES, sums[i]);
}

// The last vector may spill into the next run's place, which is filled later.
INLINE void combine_run(const window_job *job, const row_batch *rows, GLOBAL const char *from, i64 stride,
                        int length, GLOBAL float *to) {
    int size = element_size(job->type), at = 0;
    for (; stride == 1 && at + RUN_VECTORS * LANES <= length; at += RUN_VECTORS * LANES)
        combine_vectors(job, rows, from + (i64)at * size, to + at);
    for (; at < length; at += LANES) {
        int count = MIN(LANES, length - at);
        vec sum = rows->continues ? load_vec(to + at) : nothing(job);
        for (int r = 0; r < rows->count; r++) {
            vec value = load_lanes(from + rows->offsets[r] + at * stride * size, job->x_end, job->type,
                                   stride, count);
            sum = take(job, sum, value, SPLAT(rows->weights[r]));
        }
        store_vec(to + at, rows->continues ? choose(lane_numbers() < count, sum, load_vec(to + at)) : sum);
    }
}

INLINE void combine_batch(const window_job *job, const row_batch *rows, GLOBAL const char *from, int columns,
                          int channels) {
    const window_args *a = job->args;
    i64 stride = a->block == 1 ? a->width.from : a->channels.from;
    bool one_run = channels == a->block && a->width.from == stride * a->block;
    for (int run = 0; run < (one_run ? 1 : columns); run++)
        combine_run(job, rows, from + run * a->width.from * element_size(job->type), stride,
                    one_run ? columns * channels : channels, job->line + run * a->block);
}

// `from` is the line's first column and channel, in the first row of the first plane.
INLINE void combine_rows(const window_job *job, GLOBAL const char *from, taps depth, taps height, int columns,
                         int channels) {
    const window_args *a = job->args;
    row_batch rows;
    rows.continues = false;
    int d = height.count ? 0 : depth.count, h = 0;
    do {
        for (rows.count = 0; rows.count < BATCH_ROWS && d < depth.count; rows.count++) {
            i64 plane = depth.first + d * a->depth.dilation, row = height.first + h * a->height.dilation;
            rows.offsets[rows.count] =
                (plane * a->depth.from + row * a->height.from) * element_size(job->type);
            rows.weights[rows.count] = tap_weight(depth, d) * tap_weight(height, h);
            if (++h == height.count) h = 0, d++;
        }
        combine_batch(job, &rows, from, columns, channels);
        rows.continues = true;
    } while (d < depth.count);
}

#endif
