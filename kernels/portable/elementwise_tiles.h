// Takes a worker from tile to tile of a chain, and moves the elements of a tile between a tensor and a flat
// list. Steps see only such lists, so short rows waste no lanes.
//
// After it includes this, a kernel defines run_tile().
#ifndef VXK_KERNELS_ELEMENTWISE_TILES_H
#define VXK_KERNELS_ELEMENTWISE_TILES_H

#include "lib/elementwise_steps.h"
#include "portable/elements.h"
#include "portable/elementwise_args.h"
#include "portable/loops.h"
#include "portable/worker.h"

#define TILE_PARAMS GLOBAL int *tickets, GLOBAL char *scratch, OPERAND_PARAMS
#define TILE_BUFFERS                                                                                         \
    buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5], buffers[6], buffers[7],          \
        buffers[8], buffers[9], buffers[10]

#if !defined(__OPENCL_VERSION__) || defined(cl_khr_fp64)
#define HAS_DOUBLES 1
#else
#define HAS_DOUBLES 0
#endif

// As saturate_number(), but in a form that compilers vectorise.
#define SATURATE(real, whole, value, low, high)                                                              \
    ((value) >= (real)(high)  ? (whole)(high)                                                                \
     : (value) <= (real)(low) ? (whole)(low)                                                                 \
     : (value) < (real)(high) ? (whole)(value)                                                               \
                              : 0)

// For integer types but u64.
INLINE i64 highest_of(int type) { return saturate_number(number_of_float(INFINITY), type); }
INLINE i64 lowest_of(int type) { return saturate_number(number_of_float(-INFINITY), type); }

// Elements in memory. Steps are in bytes.
typedef struct box {
    GLOBAL char *first;
    i64 stride, pitch;
    int width, rows, size;
    i64 ahead; // to the same element of the next tile
} box;

typedef struct worker_state {
    const tiled_chain_args *args;
    GLOBAL char *scratch;
    box boxes[CHAIN_OPERANDS];
    box staged[CHAIN_OPERANDS]; // what each slot holds
} worker_state;

INLINE void run_tile(worker_state *w);

INLINE GLOBAL char *slot_of(const worker_state *w, int slot) {
    return w->scratch + slot * (i64)w->args->slot_bytes;
}
INLINE GLOBAL char *spare_slot(const worker_state *w, int spare) {
    return slot_of(w, w->args->chain.operand_count + spare);
}

INLINE bool is_flat(const box *b) {
    return (b->width == 1 || b->stride == b->size) && (b->rows == 1 || b->pitch == b->width * (i64)b->size);
}

INLINE box flat_box(GLOBAL char *first, const box *like) {
    return (box){first, like->size, like->width * (i64)like->size, like->width, like->rows, like->size, 0};
}

// Each row is its first and its last `piece` bytes, a constant.
INLINE void move_short_rows(box to, box from, int piece) {
    int last = to.width * to.size - piece;
    ROLLED_FOR (int row = 0; row < to.rows; row++, to.first += to.pitch, from.first += from.pitch) {
        PREFETCH(from.first + from.ahead), PREFETCH(to.first + to.ahead);
        move_bytes(to.first, from.first, piece);
        move_bytes(to.first + last, from.first + last, piece);
    }
}

INLINE void move_long_rows(box to, box from) {
    int last = to.width * to.size - CACHE_LINE;
    ROLLED_FOR (int row = 0; row < to.rows; row++, to.first += to.pitch, from.first += from.pitch) {
        PREFETCH(from.first + from.ahead), PREFETCH(to.first + to.ahead);
        ROLLED_FOR (int next = 0; next < last + CACHE_LINE; next += CACHE_LINE) {
            int at = MIN(next, last), end = at + CACHE_LINE - 1;
            PREFETCH(from.first + from.ahead + end), PREFETCH(to.first + to.ahead + end);
            move_bytes(to.first + at, from.first + at, CACHE_LINE);
        }
    }
}

INLINE void move_singly(box to, box from, int size) {
    ROLLED_FOR (int row = 0; row < to.rows; row++, to.first += to.pitch, from.first += from.pitch)
        ROLLED_FOR (i64 i = 0; i < to.width; i++)
            move_bytes(to.first + i * to.stride, from.first + i * from.stride, size);
}

// Into a slot, where each row may spill into the next.
INLINE void repeat_along_rows(box to, box from, int type) {
    uint ones = type == TYPE_U8 ? 0x01010101 : type == TYPE_U16 ? 0x00010001 : 1;
    ROLLED_FOR (int row = 0; row < to.rows; row++, to.first += to.pitch, from.first += from.pitch) {
        vec repeated = AS_VEC(SPLAT_INT((int)((uint)read_element(from.first, type) * ones)));
        ROLLED_FOR (i64 at = 0; at < to.pitch; at += sizeof(vec))
            store_vec((GLOBAL float *)(to.first + at), repeated);
    }
}

// Between boxes of one shape.
OUTLINED void move_box(const box *to, const box *from) {
    int size = to->size, bytes = to->width * size;
    if (from->stride == 0 && to->width > 1 && size < 8) {
        if (size == 4) repeat_along_rows(*to, *from, TYPE_U32);
        if (size < 4) repeat_along_rows(*to, *from, size == 1 ? TYPE_U8 : TYPE_U16);
    } else if (from->stride != size || to->stride != size || to->width == 1) {
        UNROLLED_FOR (int shift = 0; shift < 4; shift++)
            if (size == 1 << shift) move_singly(*to, *from, 1 << shift);
    } else if (bytes > CACHE_LINE) {
        move_long_rows(*to, *from);
    } else {
        UNROLLED_FOR (int shift = 0; shift < 6; shift++)
            if ((bytes - 1) >> shift == 1) move_short_rows(*to, *from, 1 << shift);
    }
}

// The elements as a flat list: where they are, or else in `spare`.
INLINE GLOBAL const char *flatten(const box *from, GLOBAL char *spare) {
    if (is_flat(from)) return from->first;
    box to = flat_box(spare, from);
    move_box(&to, from);
    return spare;
}

// Where to put the flat list of outputs, before deliver().
INLINE GLOBAL char *output_list(const worker_state *w) {
    return is_flat(w->boxes) ? w->boxes->first : slot_of(w, 0);
}

// A line must be written either all past the caches or not at all.
INLINE bool can_stream(const worker_state *w) {
    const box *to = w->boxes;
    size_t bits = (size_t)to->first | (is_flat(to) ? 0 : (size_t)to->pitch | (size_t)(to->width * to->size));
    return w->args->streams && to->stride == to->size && bits % CACHE_LINE == 0;
}

INLINE void stream_rows(box to, GLOBAL const char *from) {
    ROLLED_FOR (int row = 0; row < to.rows; row++, to.first += to.pitch)
        ROLLED_FOR (int at = 0; at < to.width * to.size; at += sizeof(vec), from += sizeof(vec))
            stream_vec((GLOBAL float *)(to.first + at), load_vec((GLOBAL const float *)from));
}

INLINE void deliver(const worker_state *w) {
    if (is_flat(w->boxes)) return;
    box from = flat_box(slot_of(w, 0), w->boxes);
    if (can_stream(w))
        stream_rows(*w->boxes, from.first);
    else
        move_box(w->boxes, &from);
}

// Whether the operand's slot holds these elements, which it will from now on. An operand that is broadcast
// from tile to tile is thus staged only once.
INLINE bool was_staged(worker_state *w, int operand, const box *b) {
    box *staged = &w->staged[operand];
    if (staged->first == b->first && staged->width == b->width && staged->rows >= b->rows) return true;
    *staged = *b;
    return false;
}

// Tiles go in the order of the output's axes.
typedef struct tile_cursor {
    i64 index[CHAIN_AXES];
    GLOBAL char *firsts[CHAIN_OPERANDS];
} tile_cursor;

INLINE int tile_extent(const tiled_chain_args *args, int axis) {
    return axis == 0 ? args->width : axis == args->row_axis ? args->rows : 1;
}

INLINE void move_cursor(const chain_args *chain, tile_cursor *cursor, int axis, i64 index) {
    ROLLED_FOR (int i = 0; i < chain->operand_count; i++)
        cursor->firsts[i] += (index - cursor->index[axis]) * chain->operands[i].strides[axis];
    cursor->index[axis] = index;
}

INLINE void seek_tile(const tiled_chain_args *args, tile_cursor *cursor, i64 tile) {
    ROLLED_FOR (int axis = 0; axis < args->chain.rank; axis++) {
        i64 extent = tile_extent(args, axis), count = CEIL_DIV(args->extents[axis], extent);
        move_cursor(&args->chain, cursor, axis, tile % count * extent);
        tile /= count;
    }
}

// Makes the cursor's tile the worker's, and moves on.
INLINE void take_tile(worker_state *w, tile_cursor *cursor) {
    const tiled_chain_args *args = w->args;
    int width = (int)MIN(args->width, args->extents[0] - cursor->index[0]);
    int rows = (int)MIN(args->rows, args->extents[args->row_axis] - cursor->index[args->row_axis]);
    ROLLED_FOR (int i = 0; i < args->chain.operand_count; i++)
        w->boxes[i].first = cursor->firsts[i], w->boxes[i].width = width, w->boxes[i].rows = rows;
    ROLLED_FOR (int axis = 0; axis < args->chain.rank; axis++) {
        i64 index = cursor->index[axis] + tile_extent(args, axis);
        move_cursor(&args->chain, cursor, axis, index < args->extents[axis] ? index : 0);
        if (index < args->extents[axis]) break;
    }
    ROLLED_FOR (int i = 0; i < args->chain.operand_count; i++)
        w->boxes[i].ahead = cursor->firsts[i] - w->boxes[i].first;
}

INLINE void walk_tiles(const tiled_chain_args *args, GLOBAL int *tickets, GLOBAL char *scratch,
                       GLOBAL char *const *buffers, int worker) {
    const chain_args *chain = &args->chain;
    worker_state w;
    w.args = args;
    w.scratch = scratch + (i64)worker * (chain->operand_count + SPARE_SLOTS) * args->slot_bytes;
    tile_cursor cursor = {{0}, {0}};
    ROLLED_FOR (int i = 0; i < chain->operand_count; i++) {
        const chain_operand *operand = &chain->operands[i];
        cursor.firsts[i] = buffers[i] + operand->offset;
        w.staged[i] = w.boxes[i] = (box){.stride = operand->strides[0],
                                         .pitch = operand->strides[args->row_axis],
                                         .size = size_of_type(chain->types[i])};
    }
    for (int task; next_task(tickets, args->tasks, args->workers, &task);) {
        i64 share = args->tiles / args->tasks, extra = args->tiles % args->tasks;
        seek_tile(args, &cursor, share * task + MIN(task, extra));
        for (i64 left = share + (task < extra); left > 0; left--) {
            take_tile(&w, &cursor);
            run_tile(&w);
        }
    }
}

#endif
