// Softmax along one axis, in three passes over a tile: maxima, sums, quotients. A tile that fits the scratch
// is read from the tensor only once.
#include "lib/functions.h"
#include "portable/reduce_tile.h"

typedef struct softmax_job {
    const reduce_args *args;
    vint positions;
    vec maxima[REDUCE_TILE], sums[REDUCE_TILE];
} softmax_job;

INLINE GLOBAL float *staged_at(GLOBAL float *staged, const tile *t, i64 row, int vector) {
    return staged + (row * t->vectors + vector) * LANES;
}

// Lanes beyond the end of the axis hold what adds nothing.
INLINE vec read_row(const softmax_job *job, const tile *t, i64 row, int vector, int span) {
    vec value = load_row(t, t->x + row * t->x_row, vector, span);
    return span == t->span ? value : choose(job->positions < span, value, SPLAT(-INFINITY));
}

INLINE void find_maxima(softmax_job *job, const tile *t, GLOBAL float *staged) {
    const reduce_args *a = job->args;
    for (i64 row = 0; row < a->rows; row++) {
        int span = span_of(a, row);
        for (int i = 0; i < t->vectors; i++) {
            vec value = read_row(job, t, row, i, span);
            if (staged) store_vec(staged_at(staged, t, row, i), value);
            job->maxima[i] = row ? maximum(job->maxima[i], value) : value;
        }
    }
    if (t->span == 1) return;
    fold_maxima(a, job->positions, job->maxima, t->vectors);
    vint spread = spreading(a, job->positions);
    for (int i = 0; i < t->vectors; i++) job->maxima[i] = permute(job->maxima[i], spread);
}

// Leaves the reciprocals in job->sums.
INLINE void find_sums(softmax_job *job, const tile *t, GLOBAL float *staged) {
    const reduce_args *a = job->args;
    const int block_rows = 8 * BLOCK_ROWS;
    for (i64 first = 0; first < a->rows; first += block_rows) {
        i64 end = MIN(first + block_rows, a->rows);
        for (int i = 0; i < t->vectors; i++) {
            vec sum = SPLAT(0), largest = job->maxima[i];
            for (i64 row = first; row < end; row++) {
                vec value = staged ? load_vec(staged_at(staged, t, row, i))
                                   : read_row(job, t, row, i, span_of(a, row));
                vec power = exp_vec(value - largest);
                if (staged) store_vec(staged_at(staged, t, row, i), power);
                sum += power;
            }
            job->sums[i] = first ? job->sums[i] + sum : sum;
        }
    }
    fold_sums(a, job->positions, job->sums, t->vectors);
    vint spread = spreading(a, job->positions);
    for (int i = 0; i < t->vectors; i++) job->sums[i] = 1 / permute(job->sums[i], spread);
}

INLINE void write_quotients(const softmax_job *job, const tile *t, GLOBAL float *staged) {
    const reduce_args *a = job->args;
    for (i64 row = 0; row < a->rows; row++) {
        int span = span_of(a, row);
        GLOBAL char *to = t->y + row * t->span * a->reduced.axes[0].to * element_size(t->type);
        for (int i = 0; i < t->vectors; i++, to += t->y_vector) {
            vec power = staged ? load_vec(staged_at(staged, t, row, i))
                               : exp_vec(read_row(job, t, row, i, span) - job->maxima[i]);
            store_lanes(to, t->type, t->y_stride, width_of(t, i) * span, power * job->sums[i]);
        }
    }
}

INLINE void compute_tile(softmax_job *job, GLOBAL const char *x, GLOBAL char *y, int type,
                         GLOBAL float *staged, i64 item) {
    tile t = tile_of(job->args, x, y, type, element_size(type), item);
    find_maxima(job, &t, staged);
    find_sums(job, &t, staged);
    write_quotients(job, &t, staged);
}

KERNEL void softmax(GLOBAL const char *x, GLOBAL char *y, GLOBAL int *tickets, GLOBAL float *workspace,
                    reduce_args args WORKER_PARAM) {
    GLOBAL float *staged = args.share.scratch ? workspace + WORKER * args.share.scratch : 0;
    softmax_job job;
    job.args = &args;
    job.positions = lane_positions(&args);
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);) {
        for (i64 item = first_item(&args.share, task); item < end_item(&args.share, task); item++) {
            if (args.x_type == TYPE_F32 && staged)
                compute_tile(&job, x, y, TYPE_F32, staged, item);
            else
                compute_tile(&job, x, y, args.x_type == TYPE_F32 ? TYPE_F32 : TYPE_F16, staged, item);
        }
    }
}
HOST_ENTRY(softmax, reduce_args, buffers[0], buffers[1], buffers[2], buffers[3])
