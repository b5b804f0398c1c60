// Matrix products for GPUs. A work-item sums four by four outputs in registers, and neighbours take
// neighbouring columns.
//
// Build options:
//   TYPE     TYPE_F32 or TYPE_F16
//   SPLITS   1: for few outputs, the work-items along the group's third axis share out the depth
#include "lib/matmul_args.h"

#if TYPE == TYPE_F16
#define SIZE 2
#define READ(from) vload_half(0, (global const half *)(from))
#define READ_QUAD(from) vload_half4(0, (global const half *)(from))
#define WRITE(to, value) vstore_half_rte(value, 0, (global half *)(to))
#else
#define SIZE 4
#define READ(from) (*(global const float *)(from))
#define READ_QUAD(from) vload4(0, (global const float *)(from))
#define WRITE(to, value) (*(global float *)(to) = (value))
#endif

// Zeros follow the first `count` elements.
INLINE void load_line(float *line, global const char *from, i64 stride, int count) {
    if (stride == SIZE && count >= 4)
        vstore4(READ_QUAD(from), 0, line);
    else
        UNROLLED_FOR (int i = 0; i < 4; i++) line[i] = i < count ? READ(from + i * stride) : 0;
}

// Reads along whichever axis is dense.
INLINE void load_tile(float tile[4][4], global const char *from, const matrix_view *view, int rows,
                      int columns) {
    UNROLLED_FOR (int i = 0; i < 4; i++) {
        if (view->row != SIZE) {
            load_line(tile[i], from + i * view->row, view->column, i < rows ? columns : 0);
            continue;
        }
        float line[4];
        load_line(line, from + i * view->column, SIZE, i < columns ? rows : 0);
        UNROLLED_FOR (int j = 0; j < 4; j++) tile[j][i] = line[j];
    }
}

INLINE void add_terms(float sums[4][4], const matmul_args *p, global const char *a, global const char *b,
                      int rows, int columns) {
    for (i64 k = 4 * get_local_id(2); k < p->depth; k += 4 * get_local_size(2)) {
        float left[4][4], right[4][4];
        int depth = (int)MIN(p->depth - k, 4);
        load_tile(left, a + k * p->a.column, &p->a, rows, depth);
        load_tile(right, b + k * p->b.row, &p->b, depth, columns);
        UNROLLED_FOR (int i = 0; i < 64; i++)
            sums[i / 4 % 4][i % 4] += left[i / 4 % 4][i / 16] * right[i / 16][i % 4];
    }
}

// The first work-item along the third axis gets the totals.
INLINE void join_shares(float sums[4][4], local float *shares) {
    uint plane = get_local_size(0) * get_local_size(1),
         own = get_local_id(1) * get_local_size(0) + get_local_id(0);
    UNROLLED_FOR (int i = 0; i < 16; i++)
        shares[i * MATMUL_GPU_GROUP + get_local_id(2) * plane + own] = sums[i / 4][i % 4];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint other = 1; other < get_local_size(2) && get_local_id(2) == 0; other++)
        UNROLLED_FOR (int i = 0; i < 16; i++)
            sums[i / 4][i % 4] += shares[i * MATMUL_GPU_GROUP + other * plane + own];
}

kernel void matmul(global const char *a, global const char *b, global const char *c, global char *y,
                   gpu_matmul_args args) {
    const matmul_args *p = &args.product;
    i64 bands = CEIL_DIV(p->rows, 4), band = args.first + (i64)get_global_id(1), entry = band / bands;
    i64 row = 4 * (band - entry * bands), column = 4 * (i64)get_global_id(0);
    int rows = (int)MIN(p->rows - row, 4), columns = (int)MIN(p->columns - column, 4);
    bool exists = column < p->columns && (i64)get_global_id(1) < args.count;
    float sums[4][4] = {{0}};
    if (exists)
        add_terms(sums, p, a + matrix_offset(p, &p->a, entry) + row * p->a.row,
                  b + matrix_offset(p, &p->b, entry) + column * p->b.column, rows, columns);
#if SPLITS
    local float shares[16 * MATMUL_GPU_GROUP];
    join_shares(sums, shares);
#endif
    if (!exists || get_local_id(2) > 0) return;
    c += matrix_offset(p, &p->c, entry) + row * p->c.row + column * p->c.column;
    y += matrix_offset(p, &p->y, entry) + row * p->y.row + column * p->y.column;
    UNROLLED_FOR (int i = 0; i < 4; i++) {
        UNROLLED_FOR (int j = 0; j < 4; j++) {
            if (i >= rows || j >= columns) continue;
            float addend = p->beta != 0 ? p->beta * READ(c + i * p->c.row + j * p->c.column) : 0;
            WRITE(y + i * p->y.row + j * p->y.column, p->alpha * sums[i][j] + addend);
        }
    }
}
