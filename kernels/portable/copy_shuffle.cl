// The copy for short runs. A step loads up to `vectors` windows and spreads the bytes of each by a table, so
// that a transposition hands every vector the bytes of one target window. A second table collects those in
// their order. With one vector it repeats, reverses or picks elements; with more it interleaves and
// transposes.
//
// Host extensions: PERMUTE
#include "portable/copy_bytes.h"

#define ARGS shuffle_args
#define MAX_WINDOWS WIDTH
#include "portable/copy_walk.h"

enum { LANE = 16 };

// What all steps of a tile have in common.
typedef struct step_plan {
    byte_vec spread, collect;
    window_shape source, target;
    int sources, targets;
    const tile_start *here, *next;
    bool streams;
} step_plan;

// Transposes `count` vectors within their lanes, or lane by lane. host/ops/copy/shuffle.c mirrors this.
INLINE void transpose(byte_vec *v, int count, bool whole_lanes) {
    UNROLLED_FOR (int stage = 0; stage < 4; stage++) {
        if (count >> stage <= 1) continue;
        byte_vec out[LANE];
        UNROLLED_FOR (int i = 0; i < count; i += 2) {
#if WIDTH > 16
            if (whole_lanes) unzip_lanes(v[i / 2], v[(i + count) / 2], &out[i]);
#endif
            if (!whole_lanes) zip_bytes(v[i / 2], v[(i + count) / 2], &out[i]);
        }
        UNROLLED_FOR (int i = 0; i < count; i++) v[i] = out[i];
    }
}

INLINE bool is_missing(int window, int count) { return __builtin_expect(window >= MAX(count, 2), 0); }

INLINE byte_vec read_window(const step_plan *plan, int window, i64 offset) {
    if (is_missing(window, plan->sources)) return plan->spread; // never collected
    PREFETCH(plan->next->sources[window] + offset);
    byte_vec v = load_window(plan->here->sources[window] + offset, plan->source);
    return permute(v, plan->spread);
}

INLINE void write_window(const step_plan *plan, int window, i64 offset, byte_vec v) {
    if (is_missing(window, plan->targets)) return;
    address to = plan->here->targets[window] + offset;
    v = permute(v, plan->collect);
#if WIDTH == 64
    if (plan->streams) {
        stream_vec((GLOBAL float *)to, AS_VEC(v));
        return;
    }
#endif
    PREFETCH(plan->next->targets[window] + offset);
    store_window(to, v, plan->target);
}

INLINE void shuffle_step(const step_plan *plan, offset_pair at, int vectors) {
    byte_vec v[LANE];
    UNROLLED_FOR (int i = 0; i < vectors; i++) v[i] = read_window(plan, i, at.from);
    transpose(v, vectors, false);
    UNROLLED_FOR (int i = 0; i < vectors; i++) write_window(plan, i, at.to, v[i]);
}

// For more vectors than a lane has bytes, and than there are registers: first within lanes, then across them.
INLINE void shuffle_step_in_rounds(const step_plan *plan, offset_pair at, int lanes) {
    byte_vec halfway[LANE][WIDTH / LANE];
    ROLLED_FOR (int lane = 0; lane < lanes; lane++) {
        byte_vec v[LANE];
        UNROLLED_FOR (int i = 0; i < LANE; i++) v[i] = read_window(plan, i * lanes + lane, at.from);
        transpose(v, LANE, false);
        UNROLLED_FOR (int i = 0; i < LANE; i++) halfway[i][lane] = v[i];
    }
    ROLLED_FOR (int i = 0; i < LANE; i++) {
        byte_vec v[WIDTH / LANE];
        UNROLLED_FOR (int lane = 0; lane < lanes; lane++) v[lane] = halfway[i][lane];
        transpose(v, lanes, true);
        UNROLLED_FOR (int lane = 0; lane < lanes; lane++)
            write_window(plan, i * lanes + lane, at.to, v[lane]);
    }
}

INLINE void shuffle_steps(step_plan plan, const tile_steps *steps, int vectors, bool streams) {
    plan.streams = streams;
    ROLLED_FOR (const offset_pair *at = steps->at, *end = at + steps->count; at < end; at++) {
        if (vectors <= LANE)
            shuffle_step(&plan, *at, vectors);
        else
            shuffle_step_in_rounds(&plan, *at, vectors / LANE);
    }
}

// With few vectors, the addresses can stay in registers and the choice of store outside the loop.
INLINE void shuffle_few(step_plan plan, const tile_steps *steps, int vectors) {
    tile_start here, next;
    UNROLLED_FOR (int i = 0; i < vectors; i++) {
        here.sources[i] = plan.here->sources[i], here.targets[i] = plan.here->targets[i];
        next.sources[i] = plan.next->sources[i], next.targets[i] = plan.next->targets[i];
    }
    plan.here = &here, plan.next = &next;
    if (plan.streams)
        shuffle_steps(plan, steps, vectors, true);
    else
        shuffle_steps(plan, steps, vectors, false);
}

INLINE bool fills_lines(const walk_args *walk, const tile_steps *steps, const tile_start *here) {
    u64 bits = steps->target_bits;
    for (int i = 0; i < walk->target.count; i++) bits |= (size_t)here->targets[i];
    return bits % COPY_LINE == 0 && walk->target.mask == ~(u64)0;
}

INLINE void copy_tile(const shuffle_args *args, const tile_steps *steps, const tile_start *here,
                      const tile_start *next) {
    const walk_args *walk = &args->walk;
    const step_plan plan = {.spread = ((const unaligned_bytes *)args->spread)->value,
                            .collect = ((const unaligned_bytes *)args->collect)->value,
                            .source = SHAPE_OF(walk->source),
                            .target = SHAPE_OF(walk->target),
                            .sources = walk->source.count,
                            .targets = walk->target.count,
                            .here = here,
                            .next = next,
                            .streams = WIDTH == COPY_LINE && walk->streams && fills_lines(walk, steps, here)};
    switch (args->vectors) {
    case 1: shuffle_few(plan, steps, 1); break;
    case 2: shuffle_few(plan, steps, 2); break;
    case 4: shuffle_few(plan, steps, 4); break;
    case 8: shuffle_steps(plan, steps, 8, plan.streams); break;
#if WIDTH > 16
    case 32: shuffle_steps(plan, steps, 32, plan.streams); break;
    case 64: shuffle_steps(plan, steps, 64, plan.streams); break;
#endif
    default: shuffle_steps(plan, steps, 16, plan.streams);
    }
}

KERNEL void copy_shuffle(WALK_PARAMS, shuffle_args args WORKER_PARAM) {
    walk_tiles(&args, &args.walk, tickets, WALK_PLACES, WORKER);
}
HOST_ENTRY(copy_shuffle, shuffle_args, WALK_BUFFERS)
