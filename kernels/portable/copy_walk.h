// Takes a worker from tile to tile of a copy. A tile's steps are a flat list of offsets, so short axes cost
// nothing, and each step can prefetch its twin in the next tile whatever the pattern.
//
// Before it includes this, a kernel defines ARGS, the type of its arguments, and MAX_WINDOWS. After,
// copy_tile().
#ifndef VXK_KERNELS_COPY_WALK_H
#define VXK_KERNELS_COPY_WALK_H

#include "portable/copy_args.h"
#include "portable/elements.h"
#include "portable/loops.h"
#include "portable/worker.h"

typedef GLOBAL uchar *address;

#define WALK_PARAMS GLOBAL int *tickets, GLOBAL const void *table, PLACE_PARAMS
#define WALK_BUFFERS                                                                                         \
    buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5], buffers[6], buffers[7],          \
        buffers[8], buffers[9], buffers[10], buffers[11], buffers[12], buffers[13], buffers[14],             \
        buffers[15], buffers[16], buffers[17], buffers[18]
#define WALK_PLACES ((copy_places){PLACES, table})

typedef struct copy_places {
    address direct[COPY_DIRECT_PLACES];
    GLOBAL const void *table;
} copy_places;

typedef struct offset_pair {
    i64 from, to;
} offset_pair;

typedef struct tile_steps {
    int count;
    i64 target_bits; // of all offsets together
    offset_pair at[COPY_TILE_STEPS];
} tile_steps;

// The windows of a tile's first step.
typedef struct tile_start {
    address sources[MAX_WINDOWS], targets[MAX_WINDOWS];
} tile_start;

typedef struct tile_cursor {
    i64 index[WALK_AXES];
    offset_pair position;
} tile_cursor;

INLINE void copy_tile(const ARGS *args, const tile_steps *steps, const tile_start *here,
                      const tile_start *next);

INLINE address address_of(const copy_places *places, i64 position) {
    int place = PLACE_OF(position);
    address first =
        place < COPY_DIRECT_PLACES ? places->direct[place] : ((GLOBAL const address *)places->table)[place];
    return first + BYTES_OF(position);
}

// A tile that changes place takes all places, so the bytes between them are the same in every tile.
INLINE i64 bytes_moved(const copy_places *places, i64 origin, i64 move) {
    return (i64)(size_t)address_of(places, origin + move) - (i64)(size_t)address_of(places, origin);
}

OUTLINED void list_steps(const walk_args *walk, const copy_places *places, tile_steps *steps) {
    int count = 1;
    steps->at[0] = (offset_pair){0, 0};
    steps->target_bits = 0;
    for (const walk_axis *axis = walk->axes; axis < walk->axes + walk->rank; axis++) {
        int inner = count;
        for (int index = axis->step; index < axis->tile; index += axis->step) {
            i64 moved = MIN(index, axis->tile - axis->step);
            i64 from = bytes_moved(places, walk->source.origin, moved * axis->from);
            i64 to = bytes_moved(places, walk->target.origin, moved * axis->to);
            steps->target_bits |= to;
            ROLLED_FOR (int i = 0; i < inner; i++)
                steps->at[count++] = (offset_pair){steps->at[i].from + from, steps->at[i].to + to};
        }
    }
    steps->count = count;
}

INLINE void move_cursor(const walk_args *walk, tile_cursor *cursor, int level, i64 index) {
    const walk_axis *axis = &walk->axes[walk->order[level]];
    index = MIN(index, axis->extent - axis->tile);
    cursor->position.from += (index - cursor->index[level]) * axis->from;
    cursor->position.to += (index - cursor->index[level]) * axis->to;
    cursor->index[level] = index;
}

OUTLINED void seek_tile(const walk_args *walk, tile_cursor *cursor, i64 tile) {
    cursor->position = (offset_pair){walk->source.origin, walk->target.origin};
    ROLLED_FOR (int level = 0; level < walk->rank; level++) {
        const walk_axis *axis = &walk->axes[walk->order[level]];
        i64 count = CEIL_DIV(axis->extent, axis->tile);
        cursor->index[level] = 0;
        move_cursor(walk, cursor, level, tile % count * axis->tile);
        tile /= count;
    }
}

// The first tile follows the last.
INLINE void advance_tile(const walk_args *walk, tile_cursor *cursor) {
    ROLLED_FOR (int level = 0; level < walk->rank; level++) {
        const walk_axis *axis = &walk->axes[walk->order[level]];
        i64 index = cursor->index[level] + axis->tile;
        move_cursor(walk, cursor, level, index < axis->extent ? index : 0);
        if (index < axis->extent) return;
    }
}

INLINE void find_windows(const copy_places *places, const walk_windows *windows, i64 position,
                         address *found) {
    address first = found[0] = address_of(places, position);
    if (PLACE_OF(windows->stride) == 0)
        ROLLED_FOR (int i = 1; i < MIN(windows->count, MAX_WINDOWS); i++)
            found[i] = first + i * windows->stride;
    else
        ROLLED_FOR (int i = 1; i < MIN(windows->count, MAX_WINDOWS); i++)
            found[i] = address_of(places, position + i * windows->stride);
}

OUTLINED void find_tile(const walk_args *walk, const copy_places *places, const tile_cursor *cursor,
                        tile_start *start) {
    find_windows(places, &walk->source, cursor->position.from, start->sources);
    find_windows(places, &walk->target, cursor->position.to, start->targets);
}

INLINE void walk_task(const ARGS *args, const walk_args *walk, const copy_places *places,
                      const tile_steps *steps, int task) {
    i64 tasks = (i64)walk->regions * walk->region_tasks;
    i64 first = walk->tiles / tasks * task + MIN(task, walk->tiles % tasks);
    i64 count = walk->tiles / tasks + (task < walk->tiles % tasks);
    tile_cursor cursor;
    tile_start starts[2];
    seek_tile(walk, &cursor, first);
    find_tile(walk, places, &cursor, &starts[0]);
    for (i64 i = 0; i < count; i++) {
        advance_tile(walk, &cursor);
        find_tile(walk, places, &cursor, &starts[~i & 1]);
        copy_tile(args, steps, &starts[i & 1], &starts[~i & 1]);
    }
}

// A worker starts in a region of its own, where it may find its caches warm, and then helps in the others.
INLINE void walk_tiles(const ARGS *args, const walk_args *walk, GLOBAL int *tickets, copy_places places,
                       int worker) {
    for (int i = 0; i < COPY_DIRECT_PLACES; i++) places.direct[i] += walk->offsets[i];
    tile_steps steps;
    list_steps(walk, &places, &steps);
    for (int i = 0; i < walk->regions; i++) {
        int region = (worker + i) % walk->regions;
        GLOBAL int *counter = &tickets[region * (COPY_LINE / sizeof *tickets)];
        for (int task; next_task(counter, walk->region_tasks, walk->workers, &task);)
            walk_task(args, walk, &places, &steps, region * walk->region_tasks + task);
    }
}

#endif
