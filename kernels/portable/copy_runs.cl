// The copy whose step moves adjacent bytes: a power of two up to a cache line, or a long run.
#define ARGS walk_args
#define MAX_WINDOWS 1
#include "portable/copy_walk.h"

INLINE void copy_short_runs(const tile_steps *steps, const tile_start *here, const tile_start *next,
                            int size) {
    address from = here->sources[0], to = here->targets[0];
    address next_from = next->sources[0], next_to = next->targets[0];
    ROLLED_FOR (const offset_pair *at = steps->at, *end = at + steps->count; at < end; at++) {
        offset_pair step = *at;
        if (size >= 8) PREFETCH(next_from + step.from), PREFETCH(next_to + step.to);
        move_bytes(to + step.to, from + step.from, size);
    }
}

// Fewer bytes than a line has, and none beyond them.
INLINE void move_few_bytes(address to, address from, int size) {
    UNROLLED_FOR (int piece = COPY_LINE / 2; piece > 0; piece /= 2) {
        if (!(size & piece)) continue;
        move_bytes(to, from, piece);
        to += piece, from += piece;
    }
}

// Goes by whole lines of the target, since a line must be written either all past the caches or not at all.
INLINE void copy_long_run(address to, address from, address next_to, address next_from, int size,
                          bool streams) {
    int head = (int)(-(size_t)to % COPY_LINE), end = size - (size - head) % COPY_LINE;
    if (head) {
        PREFETCH(next_to), PREFETCH(next_from);
        move_few_bytes(to, from, head);
    }
    ROLLED_FOR (int i = head; i < end; i += COPY_LINE) {
        PREFETCH(next_from + i);
        if (streams) {
            UNROLLED_FOR (int j = 0; j < COPY_LINE; j += VECTOR_BYTES)
                stream_vec((GLOBAL float *)(to + i + j), load_vec((GLOBAL const float *)(from + i + j)));
        } else {
            PREFETCH(next_to + i);
            move_bytes(to + i, from + i, COPY_LINE);
        }
    }
    if (end == size) return;
    PREFETCH(next_to + size - 1), PREFETCH(next_from + size - 1);
    move_few_bytes(to + end, from + end, size - end);
}

INLINE void copy_tile(const walk_args *args, const tile_steps *steps, const tile_start *here,
                      const tile_start *next) {
    switch (args->source.size) {
    case 1: copy_short_runs(steps, here, next, 1); return;
    case 2: copy_short_runs(steps, here, next, 2); return;
    case 4: copy_short_runs(steps, here, next, 4); return;
    case 8: copy_short_runs(steps, here, next, 8); return;
    case 16: copy_short_runs(steps, here, next, 16); return;
    case 32: copy_short_runs(steps, here, next, 32); return;
    case 64: copy_short_runs(steps, here, next, 64); return;
    default:
        ROLLED_FOR (const offset_pair *at = steps->at, *end = at + steps->count; at < end; at++)
            copy_long_run(here->targets[0] + at->to, here->sources[0] + at->from, next->targets[0] + at->to,
                          next->sources[0] + at->from, args->source.size, args->streams);
    }
}

KERNEL void copy_runs(WALK_PARAMS, walk_args args WORKER_PARAM) {
    walk_tiles(&args, &args, tickets, WALK_PLACES, WORKER);
}
HOST_ENTRY(copy_runs, walk_args, WALK_BUFFERS)
