// Softmax along one axis, in three passes over a tile: maxima, sums, quotients. A tile that fits the scratch
// is read from the tensor only once.
#include "lib/functions.h"
#include "portable/reduce_tile.h"

typedef struct softmax_job {
    tile t;
    GLOBAL float *staged; // [row][vector], or NULL
    i64 rows;
    bool streams;
    i64 y_row; // in bytes
} softmax_job;

INLINE GLOBAL float *staged_at(const softmax_job *job, i64 row, int vector) {
    return job->staged + (row * job->t.vectors + vector) * LANES;
}

// Lanes beyond the end of the axis hold what adds nothing.
INLINE vec read_row(const softmax_job *job, const folding *f, i64 row, int vector) {
    const tile *t = &job->t;
    GLOBAL const char *from = t->x + vector * t->x_vector + row * t->x_row;
    if (row < job->rows - 1) return load_row(t, from, vector, t->span);
    return choose(f->positions < t->last_span, load_row(t, from, vector, t->last_span), SPLAT(-INFINITY));
}

INLINE vec find_maximum(const softmax_job *job, const folding *f, int vector) {
    vec largest = SPLAT(-INFINITY);
    ROLLED_FOR (i64 row = 0; row < job->rows; row++) {
        vec value = read_row(job, f, row, vector);
        if (job->staged) store_vec(staged_at(job, row, vector), value);
        largest = maximum(largest, value);
    }
    return permute(fold_maxima(f, largest), f->spread);
}

// Rows that lie far apart compete for the same places in the cache, so each is read in one go.
INLINE void find_maxima_by_rows(const softmax_job *job, vec *maxima) {
    const tile *t = &job->t;
    for (i64 row = 0; row < job->rows; row++) {
        ROLLED_FOR (int i = 0; i < t->vectors; i++) {
            vec value = load_row(t, t->x + i * t->x_vector + row * t->x_row, i, 1);
            store_vec(staged_at(job, row, i), value);
            maxima[i] = row ? maximum(maxima[i], value) : value;
        }
    }
}

// This pass keeps the core busy, so it is the one in which memory catches up.
INLINE vec sum_powers(const softmax_job *job, const folding *f, int vector, vec largest) {
    const tile *t = &job->t;
    GLOBAL const char *next_x = t->x + vector * t->x_vector + t->ahead, *next_y = t->y + vector * t->y_vector;
    vec total = SPLAT(0), sum = SPLAT(0);
    ROLLED_FOR (i64 row = 0; row < job->rows; row++, next_x += t->x_row, next_y += job->y_row) {
        if (t->span > 1 || job->rows > STREAMS) PREFETCH(next_x);
        if (!job->streams) PREFETCH(next_y);
        vec power = exp_vec(
            (job->staged ? load_vec(staged_at(job, row, vector)) : read_row(job, f, row, vector)) - largest);
        if (job->staged) store_vec(staged_at(job, row, vector), power);
        sum += power;
        if ((row + 1) % (8 * BLOCK_ROWS) == 0) total += sum, sum = SPLAT(0);
    }
    return total + sum;
}

INLINE void softmax_tile(const softmax_job *job, const folding *f) {
    const tile *t = &job->t;
    vec maxima[REDUCE_TILE], factors[REDUCE_TILE];
    if (t->span == 1 && job->staged)
        find_maxima_by_rows(job, maxima);
    else
        for (int i = 0; i < t->vectors; i++) maxima[i] = find_maximum(job, f, i);
    for (int i = 0; i < t->vectors; i++) factors[i] = sum_powers(job, f, i, maxima[i]);
    for (int i = 0; i < t->vectors; i++) factors[i] = 1 / permute(fold_sums(f, factors[i]), f->spread);
    for (i64 row = 0; row < job->rows; row++) {
        int span = row < job->rows - 1 ? t->span : t->last_span;
        GLOBAL char *to = t->y + row * job->y_row;
        ROLLED_FOR (int i = 0; i < t->vectors; i++, to += t->y_vector) {
            vec power = job->staged ? load_vec(staged_at(job, row, i))
                                    : exp_vec(read_row(job, f, row, i) - maxima[i]);
            if (job->streams)
                stream_vec((GLOBAL float *)to, power * factors[i]);
            else
                store_lanes(to, t->type, t->y_stride, width_of(t, i) * span, power * factors[i]);
        }
    }
}

INLINE bool writes_whole_lines(const softmax_job *job) {
    const tile *t = &job->t;
    size_t addresses =
        (size_t)t->y | (size_t)(t->vectors > 1 ? t->y_vector : 0) | (size_t)(job->rows > 1 ? job->y_row : 0);
    return t->type == TYPE_F32 && t->y_stride == 1 && t->last_width * t->last_span * 4 == CACHE_LINE &&
           addresses % CACHE_LINE == 0;
}

KERNEL void softmax(GLOBAL const char *x, GLOBAL char *y, GLOBAL int *tickets, GLOBAL float *workspace,
                    reduce_args args WORKER_PARAM) {
    folding f;
    plan_folding(&args, &f);
    int size = element_size(args.x_type);
    softmax_job job = {.staged = args.share.scratch ? workspace + WORKER * args.share.scratch : 0,
                       .rows = args.rows,
                       .y_row = args.reduced.axes[0].to * args.reduced.lanes * size};
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);) {
        for (i64 item = first_item(&args.share, task); item < end_item(&args.share, task); item++) {
            job.t = tile_of(&args, x, y, size, item);
            job.streams = args.streams && writes_whole_lines(&job);
            WITH_KNOWN_TYPE(job.t, softmax_tile(&job, &f));
        }
    }
}
HOST_ENTRY(softmax, reduce_args, buffers[0], buffers[1], buffers[2], buffers[3])
