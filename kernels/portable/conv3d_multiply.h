// The matrix product at the heart of the kernels that have output channels in the lanes:
//
//   sums[row][vector] = initial[row][vector]
//                       + sum over terms of input[rows[row] + taps[term]] * weights[term][vector]
//
// The two tables of byte offsets make it a convolution.
#ifndef VXK_KERNELS_CONV3D_MULTIPLY_H
#define VXK_KERNELS_CONV3D_MULTIPLY_H

#include "portable/conv3d_rows.h"
#include "portable/conv3d_terms.h"

#define MASKED_STORES (X86_BITS == 512)
#define ROWS TILE_ROWS(REGISTERS)
#define VECTORS TILE_VECTORS(REGISTERS)

typedef struct product {
    GLOBAL const char *input;
    GLOBAL const i64 *rows; // with valid entries for ROWS more than `row_count`
    GLOBAL const int *taps;
    GLOBAL const int *places;    // the row of `initial` and `sums` for each row, likewise; NULL for the same
    GLOBAL const float *weights; // the weights of the next product follow
    GLOBAL const float *initial;
    GLOBAL float *sums;
    i64 initial_pitch, sums_pitch;
    int row_count, terms, vectors;
    int missing_lanes; // of the last vector, which are not stored; only where MASKED_STORES
    lookahead *lookahead;
} product;

INLINE i64 place_of(const product *p, int index) { return p->places ? p->places[index] : index; }

// One tile of sums, all in registers. Meanwhile it prefetches from `ahead` on, `ahead_step` bytes per term.
INLINE void multiply_tile(const product *p, int first, int rows, int vectors, GLOBAL const char *ahead,
                          i64 ahead_step) {
    GLOBAL const char *input[ROWS];
    sum_vector sums[ROWS][VECTORS];
    UNROLLED_FOR (int i = 0; i < rows; i++) {
        GLOBAL const float *initial = p->initial + place_of(p, first + i) * p->initial_pitch;
        input[i] = p->input + p->rows[first + i];
        UNROLLED_FOR (int j = 0; j < vectors; j++) sums[i][j] = load_lanes(initial + j * LANES);
    }
    GLOBAL const sum_vector *weights = (GLOBAL const sum_vector *)p->weights;
    GLOBAL const int *tap = p->taps, *end = tap + p->terms;
    do {
        size_t offset = (uint)*tap;
        PREFETCH(ahead);
        sum_vector panel[VECTORS];
        UNROLLED_FOR (int j = 0; j < vectors; j++) panel[j] = weights[j];
        UNROLLED_FOR (int i = 0; i < rows; i++) {
            UNROLLED_FOR (int j = 0; j < vectors; j++)
                sums[i][j] = add_term_of_input(sums[i][j], input[i] + offset, panel[j]);
            UNROLLED_FOR (int j = 0; j < vectors; j++) KEEP_ORDER(sums[i][j]);
            // For in-order cores GCC makes all loads first, and would need one register more than NEON has.
            if (NEON && i == ROWS / 2 - 1) __asm__ volatile("" : : : "memory");
        }
        weights += vectors;
        ahead += ahead_step;
    } while (++tap < end);

    // Without this, GCC copies sums between registers in the loop to suit the code below.
    UNROLLED_FOR (int i = 0; i < rows; i++)
        UNROLLED_FOR (int j = 0; j < vectors; j++) KEEP_IN_REGISTER(sums[i][j]);
    product copy = *p; // which the stores cannot change
    UNROLLED_FOR (int i = 0; i < rows; i++) {
        if (first + i >= copy.row_count) continue;
        GLOBAL float *to = copy.sums + place_of(&copy, first + i) * copy.sums_pitch;
        UNROLLED_FOR (int j = 0; j < vectors; j++) {
            vec v = AS_VEC(sums[i][j]);

            if (MASKED_STORES && j == vectors - 1)
                scatter_elements((GLOBAL char *)(to + j * LANES), TYPE_F32, 1, LANES - copy.missing_lanes, v);
            else
                store_vec(to + j * LANES, v);
        }
    }
}

INLINE void multiply_panel(const product *p, int vectors) {
    // The tiles share out the prefetching of the next product's weights.
    i64 term_bytes = vectors * (i64)sizeof(vec),
        ahead_step = CEIL_DIV((int)term_bytes, CEIL_DIV(p->row_count, ROWS));
    GLOBAL const char *ahead = (GLOBAL const char *)p->weights + p->terms * term_bytes;
    int first = 0;
    for (; first + ROWS / 2 < p->row_count; first += ROWS, ahead += p->terms * ahead_step) {
        look_ahead(p->lookahead);
        multiply_tile(p, first, ROWS, vectors, ahead, ahead_step);
    }
    if (first < p->row_count) multiply_tile(p, first, ROWS / 2, vectors, ahead, ahead_step);
}

OUTLINED void multiply(const product *p) {
    if (p->vectors == 1)
        multiply_panel(p, 1);
    else if (p->vectors < VECTORS)
        multiply_panel(p, 2);
    else
        multiply_panel(p, VECTORS);
}

// The calls of look_ahead() while `rows` are multiplied for all of the task's output channels.
INLINE i64 count_steps(const block *b, i64 rows) {
    return MAX(1, (rows + ROWS / 2 - 1) / ROWS) * CEIL_DIV(b->outputs, VECTORS * LANES);
}

// Writes the table of rows for a box of `counts` rows that lie `pitches` bytes apart.
INLINE GLOBAL const i64 *list_rows(const block *b, const int counts[3], const i64 pitches[3]) {
    GLOBAL i64 *rows = (GLOBAL i64 *)(b->scratch + b->args->scratch.rows), *next = rows;
    for (int d = 0; d < counts[0]; d++)
        for (int h = 0; h < counts[1]; h++)
            for (int w = 0; w < counts[2]; w++) *next++ = d * pitches[0] + h * pitches[1] + w * pitches[2];
    for (int i = 0; i < ROWS; i++) next[i] = 0;
    return rows;
}

#endif
