// The arguments that the matmul kernels have in common. Host code includes this too.
#ifndef VXK_KERNELS_MATMUL_ARGS_H
#define VXK_KERNELS_MATMUL_ARGS_H

#include "lib/conv3d_args.h"
#include "lib/dialect.h"

enum { MATMUL_BATCH_AXES = 7 };

// All in bytes.
typedef struct matrix_view {
    i64 offset, row, column, batch[MATMUL_BATCH_AXES];
} matrix_view;

// y = alpha * a b + beta * c. Without a `c`, beta is 0.
typedef struct matmul_args {
    matrix_view a, b, c, y;
    i64 rows, columns, depth, batch[MATMUL_BATCH_AXES];
    int batch_rank, type;
    float alpha, beta;
} matmul_args;

// The bytes to matrix `number` of the batch.
INLINE i64 matrix_offset(const matmul_args *args, const matrix_view *view, i64 number) {
    i64 offset = view->offset;
    for (int i = args->batch_rank - 1; i >= 0; i--) {
        // With % beside /, compilers emit an instruction that Oclgrind does not know.
        i64 rest = number / args->batch[i];
        offset += number * view->batch[i] - rest * (args->batch[i] * view->batch[i]);
        number = rest;
    }
    return offset;
}

// A portable kernel's task is a block of one output matrix.
typedef struct blocked_matmul_args {
    matmul_args product;
    i64 blocks;
    int block_rows, block_columns, block_depth;
    int tasks, workers;
    int is_thin;
    int left_at, right_at, turned_at, tables_at,
        scratch_floats; // a worker's scratch memory starts with the sums
    int padding;
} blocked_matmul_args;

// Floats in a staged row: whole cache lines, and an odd number of them, so that rows fall into different
// sets.
#define MATMUL_PITCH(count) ((CEIL_DIV(count, 16) | 1) * 16)

// A GPU launch takes `count` bands of four rows, numbered through the batch.
typedef struct gpu_matmul_args {
    matmul_args product;
    i64 first, count;
} gpu_matmul_args;

enum { MATMUL_GPU_GROUP = 64 };

#endif
