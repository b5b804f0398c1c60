// Fitting blocks of memory with known lifetimes into a few buffers.
#ifndef VXK_GRAPH_ARENA_H
#define VXK_GRAPH_ARENA_H

#include <voxkern/buffer.h>

typedef struct vxk_block {
    int64_t size;
    size_t first, last; // the moments between which it is in use, both included
    // Set by vxk_arena_fit().
    size_t buffer;
    int64_t offset;
} vxk_block;

typedef struct vxk_arena {
    size_t count;
    int64_t *sizes;
    vxk_buffer **buffers; // NULL until they are allocated
} vxk_arena;

// The blocks are sorted by `first`.
vxk_status vxk_arena_fit(vxk_block *blocks, size_t count, uint64_t buffer_limit, vxk_arena *arena);

uint64_t vxk_arena_size(const vxk_arena *arena);
vxk_status vxk_arena_allocate(vxk_device *device, vxk_arena *arena);

// Safe after any failure, and for an arena of zeros.
void vxk_arena_free(vxk_arena *arena);

#endif
