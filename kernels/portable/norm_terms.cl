// Merges the moments of a norm's parts and groups, and makes the terms of y = (x - a) * b + c. Until then the
// terms hold each channel's record.
#include "lib/moments.h"
#include "lib/terms_args.h"
#include "portable/lanes.h"
#include "portable/worker.h"

enum { BLOCK_PARTS = 64 };

typedef struct records {
    GLOBAL const float *first;
    GLOBAL const char *end;
    i64 channels;
    int lanes;
} records;

INLINE vec load_moment(const records *r, i64 row) {
    return load_lanes((GLOBAL const char *)(r->first + row * r->channels), r->end, TYPE_F32, 1, r->lanes);
}

INLINE void store_row(GLOBAL float *to, int lanes, vec v) {
    store_lanes((GLOBAL char *)to, TYPE_F32, 1, lanes, v);
}

INLINE moments merge_around(const records *r, i64 first, i64 end, vec centre) {
    vec zero = SPLAT(0), total = zero;
    deviations d = {zero, zero};
    for (i64 part = first; part < end; part++) {
        vec count = load_moment(r, 3 * part),
            distance = choose(count > 0, load_moment(r, 3 * part + 1) - centre, zero);
        total += count;
        d.sum += count * distance;
        d.squares += count * distance * distance + choose(count > 0, load_moment(r, 3 * part + 2), zero);
    }
    moments m = {zero, centre, zero};
    absorb_deviations(&m, d, total);
    return m;
}

// The first pass over a block only finds a centre for the second.
INLINE moments merge_parts(const records *r, i64 parts) {
    moments all = {SPLAT(0), SPLAT(0), SPLAT(0)};
    for (i64 first = 0; first < parts; first += BLOCK_PARTS) {
        i64 end = MIN(first + BLOCK_PARTS, parts);
        all = merge_moments(all, merge_around(r, first, end, merge_around(r, first, end, SPLAT(0)).mean));
    }
    return all;
}

// The channels have equal counts. Each gets the group's mean, and an equal share of its squares.
static void merge_group(GLOBAL float *counts, GLOBAL float *means, GLOBAL float *squares, i64 size) {
    float shift = 0, sum = 0;
    for (i64 c = 0; c < size; c++) shift += means[c] - means[0];
    float mean = means[0] + shift / (float)size;
    for (i64 c = 0; c < size; c++) sum += squares[c] + counts[c] * (means[c] - mean) * (means[c] - mean);
    for (i64 c = 0; c < size; c++) means[c] = mean, squares[c] = sum / (float)size;
}

OUTLINED vec load_values(GLOBAL const char *buffer, const channel_values *v, i64 channel, int lanes,
                         vec otherwise) {
    if (!v->given) return otherwise;
    return gather_lanes(buffer + v->offset + channel * v->stride * element_size(v->type), v->type, v->stride,
                        lanes);
}

INLINE vec square_root(vec v) {
#ifdef __OPENCL_VERSION__
    return sqrt(v);
#else
    for (int i = 0; i < LANES; i++) v[i] = sqrtf(v[i]);
    return v;
#endif
}

static void merge_channels(const terms_args *a, records r, GLOBAL float *terms, i64 first, i64 end) {
    for (i64 c = first; c < end; c += LANES, r.first += LANES) {
        r.lanes = (int)MIN(LANES, end - c);
        moments m = merge_parts(&r, a->parts);
        store_row(terms + c, r.lanes, m.count);
        store_row(terms + a->channels + c, r.lanes, m.mean);
        store_row(terms + 2 * a->channels + c, r.lanes, m.squares);
    }
    for (i64 c = first; a->group_size > 1 && c < end; c += a->group_size)
        merge_group(terms + c, terms + a->channels + c, terms + 2 * a->channels + c, a->group_size);
}

KERNEL void norm_terms(GLOBAL const char *parts, GLOBAL const char *scale, GLOBAL const char *bias,
                       GLOBAL const char *means, GLOBAL const char *variances, GLOBAL char *output,
                       GLOBAL int *tickets, terms_args args WORKER_PARAM) {
    i64 channels = args.channels, blocks = CEIL_DIV(channels, args.block);
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);) {
        for (i64 item = first_item(&args.share, task); item < end_item(&args.share, task); item++) {
            i64 entry = item / blocks, first = item % blocks * args.block,
                end = MIN(first + args.block, channels);
            GLOBAL float *terms = (GLOBAL float *)(output + args.terms_offset) + entry * 3 * channels;
            GLOBAL const float *from =
                (GLOBAL const float *)(parts + args.moments_offset) + entry * args.parts * 3 * channels;
            merge_channels(&args, (records){from + first, parts + args.moments_end, channels, 0}, terms,
                           first, end);
            for (i64 c = first; c < end; c += LANES) {
                records merged = {terms + c, (GLOBAL const char *)(terms + 2 * channels + end), channels,
                                  (int)MIN(LANES, end - c)};
                int lanes = merged.lanes;
                vec variance =
                    maximum(load_moment(&merged, 2), SPLAT(0)) / AS_DIVISOR(load_moment(&merged, 0));
                vec deviation =
                    square_root(load_values(variances, &args.variance, c, lanes, variance) + args.epsilon);
                store_row(terms + c, lanes,
                          load_values(means, &args.mean, c, lanes, load_moment(&merged, 1)));
                store_row(terms + channels + c, lanes,
                          load_values(scale, &args.scale, c, lanes, SPLAT(1)) / deviation);
                store_row(terms + 2 * channels + c, lanes, load_values(bias, &args.bias, c, lanes, SPLAT(0)));
            }
        }
    }
}
HOST_ENTRY(norm_terms, terms_args, buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5],
           buffers[6])
