// Pooling and resizing. An item is a strip of an output row, for a block of channels. Its input rows are
// combined into a line, with full vectors whatever the channel count, and the line is then combined along the
// width: a voxel at a time, or several in one vector if they have few channels.
#include "lib/position.h"
#include "portable/window_rows.h"
#include "portable/worker.h"

// Some outputs along the width, and the input columns under them. The tables follow the line in the scratch.
typedef struct strip {
    int first, count, first_column, columns;
    GLOBAL taps *taps;     // of each output, counted from `first_column`
    GLOBAL int *starts;    // for each packed vector, where in the line its inputs begin
    GLOBAL float *entries; // and for each of its taps a vector of lanes and one of weights, 0 for no tap
} strip;

typedef struct position {
    i64 strip, entry, block;
    int plane, row;
} position;

static void pack_vector(const window_args *a, const strip *s, int vector) {
    GLOBAL const taps *outputs = s->taps + vector * a->packed;
    int voxels = MIN(a->packed, s->count - vector * a->packed), start = s->columns;
    for (int i = 0; i < voxels; i++)
        if (outputs[i].count) start = MIN(start, outputs[i].first);
    s->starts[vector] = start * a->block;
    for (int tap = 0; tap < a->width.size; tap++) {
        GLOBAL float *entry = s->entries + (vector * a->width.size + tap) * 2 * LANES;
        store_vec(entry, SPLAT(0));
        store_vec(entry + LANES, SPLAT(0));
        for (int i = 0; i < voxels; i++) {
            for (int c = 0; c < a->block && tap < outputs[i].count; c++) {
                int lane = i * a->block + c, column = outputs[i].first + tap * a->width.dilation;
                ((GLOBAL int *)entry)[lane] = (column - start) * a->block + c;
                entry[LANES + lane] = tap_weight(outputs[i], tap);
            }
        }
    }
}

OUTLINED void lay_out_strip(const window_args *a, i64 index, strip *s) {
    s->first = (int)index * a->columns;
    s->count = MIN(a->columns, a->width.out - s->first);
    int low = a->width.in - 1, high = 0;
    for (int i = 0; i < s->count; i++) {
        taps t = s->taps[i] = taps_of(&a->width, a->kind, s->first + i);
        if (t.count) low = MIN(low, t.first), high = MAX(high, t.first + (t.count - 1) * a->width.dilation);
    }
    s->first_column = low;
    s->columns = MAX(high - low + 1, 0);
    for (int i = 0; i < s->count; i++) s->taps[i].first = MAX(s->taps[i].first - low, 0);
    for (int v = 0; a->packed > 1 && v * a->packed < s->count; v++) pack_vector(a, s, v);
}

INLINE void write_packed(const window_job *job, const strip *s, GLOBAL char *to) {
    const window_args *a = job->args;
    int kernel_width = a->width.size, live = a->packed * a->block;
    i64 stride = a->block == 1 ? a->width.to : 1, step = live * stride * element_size(job->type);
    GLOBAL const float *entry = s->entries;
    GLOBAL const int *start = s->starts;
    for (int left = s->count * a->block; left > 0; left -= live, to += step, start++) {
        vec low = load_vec(job->line + *start), high = load_vec(job->line + *start + LANES),
            sum = nothing(job);
        for (int tap = 0; tap < kernel_width; tap++, entry += 2 * LANES) {
            vec weight = load_vec(entry + LANES);
            sum = choose(weight != 0, take(job, sum, permute_pair(low, high, load_vint(entry)), weight), sum);
        }
        PREFETCH(to + a->y_ahead);
        // The next vector overwrites the spare lanes.
        store_lanes(to, job->type, stride, MIN(left, stride == 1 ? LANES : live), sum);
    }
}

INLINE vec combine_columns(const window_job *job, GLOBAL const float *from, int step, taps t) {
    vec sum = nothing(job);
    if (t.count > 0) sum = job->weighted ? load_vec(from) * t.first_weight : load_vec(from);
    if (t.count > 1) sum = take(job, sum, load_vec(from + step), SPLAT(t.other_weight));
    for (int tap = 2; tap < t.count; tap++)
        sum = take(job, sum, load_vec(from + tap * step), SPLAT(t.other_weight));
    return sum;
}

INLINE void write_voxels(const window_job *job, const strip *s, int channels, GLOBAL char *to) {
    const window_args *a = job->args;
    int size = element_size(job->type), block = a->block, step = MIN(a->width.dilation, s->columns) * block;
    i64 stride = block == 1 ? 1 : a->channels.to, pitch = a->width.to * size, ahead = a->y_ahead;
    for (int c = 0; c < channels; c += LANES) {
        GLOBAL const float *from = job->line + c;
        GLOBAL char *at = to + c * stride * size;
        int count = MIN(LANES, channels - c);
        bool streams = a->streams && job->type == TYPE_F32 && stride == 1 && count * size == CACHE_LINE &&
                       ((size_t)at | (size_t)pitch) % CACHE_LINE == 0;
        ROLLED_FOR (GLOBAL const taps *t = s->taps, *end = t + s->count; t < end; t++, at += pitch) {
            vec result = combine_columns(job, from + t->first * block, step, *t);
            if (streams) {
                stream_vec((GLOBAL float *)at, result);
            } else {
                PREFETCH(at + ahead);
                store_lanes(at, job->type, stride, count, result);
            }
        }
    }
}

INLINE void compute_rows(window_job job, int type, bool weighted, const strip *s, GLOBAL const char *x,
                         GLOBAL char *y, position p, int rows) {
    const window_args *a = job.args;
    job.type = type;
    job.weighted = weighted;
    i64 channel = p.block * a->block;
    int size = element_size(type), channels = (int)MIN(a->block, a->channels.extent - channel);
    x += (p.entry * a->batch.from + channel * a->channels.from + s->first_column * a->width.from) * size;
    y += (p.entry * a->batch.to + channel * a->channels.to + p.plane * a->depth.to + s->first * a->width.to) *
         size;
    taps depth = taps_of(&a->depth, a->kind, p.plane);
    for (int row = p.row; row < p.row + rows; row++) {
        combine_rows(&job, x, depth, taps_of(&a->height, a->kind, row), s->columns, channels);
        if (a->packed > 1)
            write_packed(&job, s, y + row * a->height.to * size);
        else
            write_voxels(&job, s, channels, y + row * a->height.to * size);
    }
}

OUTLINED void compute_plane(window_job job, strip s, GLOBAL const char *x, GLOBAL char *y, position p,
                            int rows) {
    if (job.type == TYPE_F32 && job.weighted)
        compute_rows(job, TYPE_F32, true, &s, x, y, p, rows);
    else if (job.type == TYPE_F32)
        compute_rows(job, TYPE_F32, false, &s, x, y, p, rows);
    else if (job.weighted)
        compute_rows(job, TYPE_F16, true, &s, x, y, p, rows);
    else
        compute_rows(job, job.type, false, &s, x, y, p, rows);
}

INLINE position position_of(const window_args *a, i64 item) {
    int row = (int)take_position(&item, a->height.out), plane = (int)take_position(&item, a->depth.out);
    i64 block = take_position(&item, CEIL_DIV(a->channels.extent, a->block));
    i64 entry = take_position(&item, a->batch.extent);
    return (position){item, entry, block, plane, row};
}

KERNEL void window(GLOBAL const char *x, GLOBAL char *y, GLOBAL float *workspace, GLOBAL int *tickets,
                   window_args args WORKER_PARAM) {
    GLOBAL float *line = workspace + WORKER * args.share.scratch;
    window_job job = {&args, x + args.x_end, line, args.x_ahead, args.type, is_weighted(args.kind)};
    int vectors = args.packed > 1 ? CEIL_DIV(args.columns, args.packed) : 0;
    strip s = {.entries = line + args.line};
    s.taps = (GLOBAL taps *)(s.entries + vectors * args.width.size * 2 * LANES);
    s.starts = (GLOBAL int *)(s.taps + args.columns);
    i64 laid_out = -1;
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);) {
        for (i64 item = first_item(&args.share, task), end = end_item(&args.share, task); item < end;) {
            position p = position_of(&args, item);
            if (p.strip != laid_out) lay_out_strip(&args, laid_out = p.strip, &s);
            int rows = (int)MIN(args.height.out - p.row, end - item);
            compute_plane(job, s, x + args.x_offset, y + args.y_offset, p, rows);
            item += rows;
        }
    }
}
HOST_ENTRY(window, window_args, buffers[0], buffers[1], buffers[2], buffers[3])
