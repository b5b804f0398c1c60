// An implicit matrix product through local memory. A work-group sums TILE_ROWS voxels by TILE_COLUMNS
// channels. While it multiplies one step of the sum, it loads the next into registers and from there into the
// other half of local memory, so each step needs one barrier.
//
// The sum runs over the quads of all taps in turn. `quads` says where each lies in the window: depth, row,
// column and first channel. Weights are [group][quad][pitch], a whole quad for each output channel.
#include "gpu/block.h"
#include "gpu/input.h"
#include "gpu/mma.h"

// A warp is 8 lanes down by 4 across, as the tensor cores have it.
#define ITEMS (WARP * WARPS_DOWN * WARPS_ACROSS)
enum {
    TILE_ROWS = 8 * ROWS * WARPS_DOWN,
    TILE_COLUMNS = 4 * COLUMNS * WARPS_ACROSS,
    STAGED_ROWS = TILE_ROWS * STEP_QUADS / ITEMS,
    STAGED_COLUMNS = CEIL_DIV(TILE_COLUMNS * STEP_QUADS, ITEMS)
};

// The gaps keep the 8 quads that local memory serves at once in different banks.
typedef struct tile {
    uint4 inputs[STEP_QUADS][TILE_PITCH(TILE_ROWS)];
    uint4 weights[STEP_QUADS][TILE_PITCH(SKEWED(TILE_COLUMNS))];
} tile;

// What a work-item carries from global to local memory in each step: one quad of some rows, and some weights.
typedef struct stage {
    place windows[STAGED_ROWS];
    offset origins[STAGED_ROWS];
    uint4 inputs[STAGED_ROWS], weights[STAGED_COLUMNS];
} stage;

INLINE uint staged_row(uint item, int i) { return (item + i * ITEMS) / STEP_QUADS; }

INLINE void aim_stage(stage *s, local offset *voxels, const conv_args *a, uint item, uint group, uint slot) {
    UNROLLED_FOR (int i = 0; i < STAGED_ROWS; i++) {
        uint row = staged_row(item, i);
        place p = locate(&a->slab, slot + row);
        if (item % STEP_QUADS == 0) voxels[row] = offset_of(&a->y, p, 0);
        s->windows[i] = window_of(a, p);
        s->origins[i] = offset_of(&a->x, s->windows[i], 0) + group * (offset)a->x_group;
        if (slot + row >= a->slab.count) s->windows[i].at[0] = OUTSIDE;
    }
}

INLINE void load_stage(stage *s, global const element *x, global const uint4 *weights, const conv_args *a,
                       uint item, uint4 q) {
    offset shift =
        along(&a->x, 0, q.x) + along(&a->x, 1, q.y) + along(&a->x, 2, q.z) + q.w * (offset)a->x.channel;
    int left = a->cin - q.w;
    bool inside[STAGED_ROWS];
    UNROLLED_FOR (int i = 0; i < STAGED_ROWS; i++) {
        const uint *at = s->windows[i].at;
        inside[i] = is_inside(a, at[0] + q.x, at[1] + q.y, at[2] + q.z);
        s->inputs[i] = padding_word(a);
    }
    if (left >= QUAD_CHANNELS && input_is_aligned(x, a, sizeof(uint4))) {
        UNROLLED_FOR (int i = 0; i < STAGED_ROWS; i++)
            if (inside[i]) s->inputs[i] = load_quad(x, s->origins[i] + shift);
    } else {
        bool whole = has_whole_words(x, a);
        UNROLLED_FOR (int i = 0; i < STAGED_ROWS; i++)
            if (inside[i]) s->inputs[i] = gather_quad(x, a, s->origins[i] + shift, left, whole);
    }
    UNROLLED_FOR (int i = 0; i < STAGED_COLUMNS; i++) {
        uint at = (item + i * ITEMS) % (TILE_COLUMNS * STEP_QUADS);
        s->weights[i] = weights[at / TILE_COLUMNS * a->pitch + at % TILE_COLUMNS];
    }
}

INLINE void store_stage(const stage *s, local tile *t, const conv_args *a, uint item) {
    UNROLLED_FOR (int i = 0; i < STAGED_ROWS; i++)
        t->inputs[item % STEP_QUADS][staged_row(item, i)] = s->inputs[i] ^ flip_word(a);
    UNROLLED_FOR (int i = 0; i < STAGED_COLUMNS; i++) {
        uint at = item + i * ITEMS;
        if (at < TILE_COLUMNS * STEP_QUADS)
            t->weights[at / TILE_COLUMNS][SKEWED(at % TILE_COLUMNS)] = s->weights[i];
    }
}

// A work-item's rows are 8 apart, and its columns come in fours that are 16 apart.
INLINE uint first_row(uint item) { return item / WARP % WARPS_DOWN * 8 * ROWS + item % WARP / 4; }
INLINE uint first_column(uint item) { return item / WARP / WARPS_DOWN * 4 * COLUMNS + item % 4 * 4; }

INLINE uint4 input_quad(local const tile *t, uint q, uint item, int row) {
    return t->inputs[q][first_row(item) + 8 * row];
}

INLINE uint4 weight_quad(local const tile *t, uint q, uint item, int column) {
    return t->weights[q][SKEWED(first_column(item)) + SKEWED(column / 4 * 16) + column % 4];
}

#if defined(MMA) || defined(MMA_IN_SOFTWARE)

INLINE uint4 row_fragment(local const tile *t, uint item, int row) {
    return input_quad(t, item % 4, item, row);
}

// Column g of an instruction ends up in the lanes with t = g / 2, so it is read as their column.
INLINE uint4 column_fragment(local const tile *t, uint item, int column) {
    uint g = item % WARP / 4;
    return weight_quad(t, item % 4, item - item % WARP + g / 2, column + g % 2);
}

// Two rows by the two columns from `column` on, or by ones if that is COLUMNS.
INLINE void multiply_fragments(local const tile *t, uint item, int row, int column, sum upper[2],
                               sum lower[2]) {
#ifdef MMA
    multiply_in_warp(row_fragment(t, item, row), row_fragment(t, item, row + 1),
                     column < COLUMNS ? column_fragment(t, item, column) : (uint4)WORD_OF_ONES, upper, lower);
#else
    // What the instruction does with the fragments of the other lanes, to check them on any device.
    for (uint q = 0; q < STEP_QUADS; q++) {
        uint row_lane = item - item % 4 + q;
        UNROLLED_FOR (int i = 0; i < 2; i++) {
            uint column_lane = item - item % WARP + 4 * (2 * (item % 4) + i) + q;
            uint4 w = column < COLUMNS ? column_fragment(t, column_lane, column) : (uint4)WORD_OF_ONES;
            upper[i] = multiply_add_quads(row_fragment(t, row_lane, row), w, upper[i]);
            lower[i] = multiply_add_quads(row_fragment(t, row_lane, row + 1), w, lower[i]);
        }
    }
#endif
}

INLINE void multiply_tile(block *b, local const tile *t, uint item) {
    UNROLLED_FOR (int row = 0; row < ROWS; row += 2) {
        UNROLLED_FOR (int column = 0; column < COLUMNS; column += 2)
            multiply_fragments(t, item, row, column, &b->sums[row][column], &b->sums[row + 1][column]);
        if (!SHIFTED) continue;
        sum upper[2] = {b->inputs[row], 0}, lower[2] = {b->inputs[row + 1], 0};
        multiply_fragments(t, item, row, COLUMNS, upper, lower);
        b->inputs[row] = upper[0];
        b->inputs[row + 1] = lower[0];
    }
}

#else

INLINE void multiply_tile(block *b, local const tile *t, uint item) {
    ROLLED_FOR (uint q = 0; q < STEP_QUADS; q++) {
        uint4 inputs[ROWS];
        UNROLLED_FOR (int row = 0; row < ROWS; row++) {
            inputs[row] = input_quad(t, q, item, row);
            if (SHIFTED) b->inputs[row] = multiply_add_quads(inputs[row], WORD_OF_ONES, b->inputs[row]);
        }
        UNROLLED_FOR (int column = 0; column < COLUMNS; column++) {
            uint4 w = weight_quad(t, q, item, column);
            UNROLLED_FOR (int row = 0; row < ROWS; row++)
                b->sums[row][column] = multiply_add_quads(inputs[row], w, b->sums[row][column]);
        }
    }
}

#endif

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
conv3d_tiled(global const element *restrict x, global const uint4 *restrict weights,
             global const float *restrict terms, OUTPUT_PARAMS, global const uint4 *restrict quads,
             const conv_args a) {
    local tile tiles[2];
    local offset tile_voxels[TILE_ROWS];
    uint item = get_local_id(0), id = get_group_id(0);
    block_position p = {.part = get_group_id(1), .group = get_group_id(2), .row_gap = 8, .column_gap = 16};
    p.channel = take(&id, a.pitch / TILE_COLUMNS) * TILE_COLUMNS;
    p.slot = id * TILE_ROWS;

    uint first = p.part * a.part_length, steps = MIN(a.part_length, a.steps - first);
    weights += ((offset)p.group * a.steps + first) * STEP_QUADS * a.pitch + p.channel;
    quads += first * STEP_QUADS + item % STEP_QUADS;
    stage s;
    aim_stage(&s, tile_voxels, &a, item, p.group, p.slot);
    block b;
    clear_block(&b);
    for (uint step = 0; step <= steps; step++) {
        if (step < steps)
            load_stage(&s, x, weights + (offset)step * STEP_QUADS * a.pitch, &a, item,
                       quads[step * STEP_QUADS]);
        if (step > 0) multiply_tile(&b, &tiles[(step - 1) % 2], item);
        if (step < steps) store_stage(&s, &tiles[step % 2], &a, item);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    p.slot += first_row(item);
    p.channel += first_column(item);
    restore_weight_shift(&b, &a);
    if (!a.raw) add_residual_block(&b, residual, &a, p);
    // 8-bit sums are finished in loops, and PoCL 7 miscompiles a kernel with barriers that can skip those.
    outputs o;
    if (TYPE == TYPE_U8 || !a.raw) o = finish_block(&b, terms, &a, p);
    if (a.raw) {
        store_raw_block((global sum *)y, &a, &b, p);
        return;
    }
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        if (p.slot + 8 * row < a.slab.count)
            store_row(y, &a, &o, p, row, tile_voxels[first_row(item) + 8 * row]);
}
