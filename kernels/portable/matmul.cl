// Matrix products. A block's factors are staged as f32 for the convolutions' register-blocked product. With
// few rows, staging `b` would cost more than the arithmetic, so it is read where it lies.
#include "lib/matmul_args.h"
#include "portable/conv3d_multiply.h"
#include "portable/loops.h"

enum { PANEL = VECTORS * LANES, THIN_LINES = 4 };

// Steps are in bytes.
typedef struct matrix {
    GLOBAL const char *first;
    i64 row, column;
    int rows, columns, type;
} matrix;

typedef struct matmul_block {
    const blocked_matmul_args *args;
    GLOBAL float *scratch, *left;
    int rows, columns, sums_pitch, left_pitch;
} matmul_block;

INLINE vec load_some(GLOBAL const char *from, int type, i64 stride, int count) {
    if (count >= LANES && stride == element_size(type)) return load_elements(from, type);
    return gather_elements(from, type, stride / element_size(type), MIN(count, LANES));
}

// Fills each row's last vector with zeros.
INLINE void stage_rows_of(GLOBAL float *to, int pitch, matrix m, int type) {
    ROLLED_FOR (int r = 0; r < m.rows; r++, to += pitch, m.first += m.row) {
        ROLLED_FOR (int i = 0; i < m.columns; i += LANES) {
            PREFETCH(m.first + 8 * m.row + i * m.column);
            store_vec(to + i, load_some(m.first + i * m.column, type, m.column, m.columns - i));
        }
    }
}

OUTLINED void stage_rows(GLOBAL float *to, int pitch, const matrix *m) {
    if (m->type == TYPE_F32)
        stage_rows_of(to, pitch, *m, TYPE_F32);
    else
        stage_rows_of(to, pitch, *m, TYPE_F16);
}

OUTLINED void stage(const matmul_block *b, GLOBAL float *to, int pitch, const matrix *m) {
    if (m->row != element_size(m->type) || m->columns < LANES || m->rows < 4 || b->args->is_thin) {
        stage_rows(to, pitch, m);
    } else if (m->type == TYPE_F32) {
        voxels_to_planes(m->first, m->column, m->columns, m->rows, 0, to, pitch);
    } else {
        GLOBAL float *turned = b->scratch + b->args->turned_at;
        int turned_pitch = CEIL_DIV(m->rows, LANES) * LANES;
        matrix own = {m->first, m->column, m->row, m->columns, m->rows, m->type};
        stage_rows(turned, turned_pitch, &own);
        voxels_to_planes((GLOBAL const char *)turned, turned_pitch * (i64)sizeof(float), m->columns, m->rows,
                         0, to, pitch);
    }
}

INLINE void multiply_in_panels(const matmul_block *b, const matrix *right) {
    GLOBAL float *panel = b->scratch + b->args->right_at;
    GLOBAL int *taps = (GLOBAL int *)(b->scratch + b->args->tables_at);
    lookahead nothing = {.quota = 0};
    for (int done = 0; done < b->columns; done += PANEL) {
        matrix part = *right;
        part.first += done * part.column;
        part.columns = MIN(PANEL, b->columns - done);
        int vectors = CEIL_DIV(part.columns, LANES);
        stage(b, panel, vectors * LANES, &part);
        product p = {.input = (GLOBAL const char *)b->left,
                     .rows = (GLOBAL const i64 *)(taps + b->args->block_depth),
                     .taps = taps,
                     .weights = panel,
                     .initial = b->scratch + done,
                     .sums = b->scratch + done,
                     .initial_pitch = b->sums_pitch,
                     .sums_pitch = b->sums_pitch,
                     .row_count = b->rows,
                     .terms = right->rows,
                     .vectors = vectors,
                     .lookahead = &nothing};
        multiply(&p);
    }
}

// `m` is dense along its rows: adds `lines` of them, scaled, to each row of sums.
INLINE void add_lines(const matmul_block *b, matrix m, int first, int lines, int type) {
    int size = element_size(type);
    m.first += first * m.row;
    ROLLED_FOR (int r = 0; r < b->rows; r++) {
        GLOBAL float *sums = b->scratch + r * b->sums_pitch;
        vec factors[THIN_LINES];
        UNROLLED_FOR (int j = 0; j < lines; j++) factors[j] = SPLAT(b->left[r * b->left_pitch + first + j]);
        ROLLED_FOR (int i = 0; i < m.columns; i += LANES) {
            vec sum = load_vec(sums + i);
            UNROLLED_FOR (int j = 0; j < lines; j++)
                sum = add_product(sum, factors[j],
                                  load_some(m.first + j * m.row + i * size, type, size, m.columns - i));
            store_vec(sums + i, sum);
        }
    }
}

// The sum of each vector's lanes.
INLINE quad sum_lanes(vec v[THIN_LINES]) {
    transpose_quads(v);
    union {
        vec whole;
        quad quads[LANES / 4];
    } parts = {(v[0] + v[1]) + (v[2] + v[3])};
    UNROLLED_FOR (int i = 1; i < LANES / 4; i++) parts.quads[0] += parts.quads[i];
    return parts.quads[0];
}

// `m` is dense along its columns: adds the dot products with four of them. The last column may repeat.
INLINE void add_dots(const matmul_block *b, matrix m, int first, int type) {
    int size = element_size(type);
    GLOBAL const char *lines[THIN_LINES];
    UNROLLED_FOR (int j = 0; j < THIN_LINES; j++)
        lines[j] = m.first + MIN(first + j, m.columns - 1) * m.column;
    ROLLED_FOR (int r = 0; r < b->rows; r++) {
        vec sums[THIN_LINES] = {SPLAT(0), SPLAT(0), SPLAT(0), SPLAT(0)};
        ROLLED_FOR (int i = 0; i < m.rows; i += LANES) {
            vec factor = load_vec(b->left + r * b->left_pitch + i);
            UNROLLED_FOR (int j = 0; j < THIN_LINES; j++)
                sums[j] =
                    add_product(sums[j], factor, load_some(lines[j] + i * size, type, size, m.rows - i));
        }
        QUAD_AT(b->scratch + r * b->sums_pitch + first) += sum_lanes(sums);
    }
}

INLINE void multiply_thin(const matmul_block *b, matrix m, int type) {
    if (m.row == element_size(type)) {
        ROLLED_FOR (int i = 0; i < m.columns; i += THIN_LINES) add_dots(b, m, i, type);
        return;
    }
    int done = 0;
    ROLLED_FOR (; done + THIN_LINES <= m.rows; done += THIN_LINES) add_lines(b, m, done, THIN_LINES, type);
    ROLLED_FOR (; done < m.rows; done++) add_lines(b, m, done, 1, type);
}

INLINE void finish(const matmul_block *b, GLOBAL const char *c, GLOBAL char *y, int type) {
    const matmul_args *p = &b->args->product;
    int size = element_size(type);
    ROLLED_FOR (int r = 0; r < b->rows; r++, c += p->c.row, y += p->y.row) {
        GLOBAL const float *sums = b->scratch + r * b->sums_pitch;
        ROLLED_FOR (int i = 0; i < b->columns; i += LANES) {
            int count = MIN(b->columns - i, LANES);
            vec v = load_vec(sums + i) * p->alpha;
            if (p->beta != 0) v += load_some(c + i * p->c.column, type, p->c.column, count) * p->beta;
            if (count == LANES && p->y.column == size)
                store_elements(y + i * size, type, v);
            else
                scatter_elements(y + i * p->y.column, type, p->y.column / size, count, v);
        }
    }
}

INLINE void run_block(matmul_block *b, i64 number, GLOBAL const char *left, GLOBAL const char *right,
                      GLOBAL const char *c, GLOBAL char *y) {
    const blocked_matmul_args *args = b->args;
    const matmul_args *p = &args->product;
    i64 across = CEIL_DIV(p->columns, args->block_columns), down = CEIL_DIV(p->rows, args->block_rows);
    i64 column = number % across * args->block_columns, top = number / across % down * args->block_rows,
        entry = number / across / down;
    b->rows = (int)MIN(args->block_rows, p->rows - top);
    b->columns = (int)MIN(args->block_columns, p->columns - column);
    left += matrix_offset(p, &p->a, entry) + top * p->a.row;
    right += matrix_offset(p, &p->b, entry) + column * p->b.column;
    ROLLED_FOR (int i = 0; i < b->rows * b->sums_pitch; i += LANES) store_vec(b->scratch + i, SPLAT(0));
    for (i64 done = 0; done < p->depth; done += args->block_depth) {
        int depth = (int)MIN(args->block_depth, p->depth - done);
        matrix rows = {left + done * p->a.column, p->a.row, p->a.column, b->rows, depth, p->type};
        matrix columns = {right + done * p->b.row, p->b.row, p->b.column, depth, b->columns, p->type};
        stage(b, b->left, b->left_pitch, &rows);
        if (!args->is_thin)
            multiply_in_panels(b, &columns);
        else if (p->type == TYPE_F32)
            multiply_thin(b, columns, TYPE_F32);
        else
            multiply_thin(b, columns, TYPE_F16);
    }
    c += matrix_offset(p, &p->c, entry) + top * p->c.row + column * p->c.column;
    y += matrix_offset(p, &p->y, entry) + top * p->y.row + column * p->y.column;
    if (p->type == TYPE_F32)
        finish(b, c, y, TYPE_F32);
    else
        finish(b, c, y, TYPE_F16);
}

KERNEL void matmul(GLOBAL int *tickets, GLOBAL float *scratch, GLOBAL const char *left,
                   GLOBAL const char *right, GLOBAL const char *c, GLOBAL char *y,
                   blocked_matmul_args args WORKER_PARAM) {
    scratch += (i64)WORKER * args.scratch_floats;
    matmul_block b = {&args, scratch, scratch + args.left_at, .sums_pitch = MATMUL_PITCH(args.block_columns),
                      .left_pitch = MATMUL_PITCH(args.block_depth)};
    if (!args.is_thin) {
        GLOBAL int *taps = (GLOBAL int *)(scratch + args.tables_at);
        GLOBAL i64 *rows = (GLOBAL i64 *)(taps + args.block_depth);
        ROLLED_FOR (int i = 0; i < args.block_depth; i++) taps[i] = i * (int)sizeof(float);
        ROLLED_FOR (int i = 0; i < args.block_rows + ROWS; i++)
            rows[i] = MIN(i, args.block_rows - 1) * b.left_pitch * (i64)sizeof(float);
    }
    for (int task; next_task(tickets, args.tasks, args.workers, &task);) {
        i64 share = args.blocks / args.tasks, extra = args.blocks % args.tasks,
            first = share * task + MIN(task, extra);
        for (i64 number = first; number < first + share + (task < extra); number++)
            run_block(&b, number, left, right, c, y);
    }
}
HOST_ENTRY(matmul, blocked_matmul_args, buffers[0], buffers[1], buffers[2], buffers[3], buffers[4],
           buffers[5])
