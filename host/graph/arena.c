// Largest block first, each goes to the lowest address that is free throughout its lifetime. The buffers are
// consecutive ranges of those addresses.
#include "graph/arena.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include <inttypes.h>
#include <stdlib.h>

#define MAX_ADDRESS (INT64_MAX / 4)

enum {
    ALIGNMENT = 128,
    // A block with more neighbours goes above all others, which keeps the time linear.
    MAX_NEIGHBOURS = 512
};

typedef struct range {
    int64_t begin, end;
} range;

typedef struct fitting {
    vxk_block *blocks;
    size_t count, leaves;
    size_t *ends; // a binary tree over the blocks, of the moment after the last use of any that is placed
    int64_t buffer_limit, top;
    range neighbours[MAX_NEIGHBOURS];
} fitting;

static int by_size(const void *first, const void *second) {
    const vxk_block *a = *(vxk_block *const *)first, *b = *(vxk_block *const *)second;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : (a > b) - (a < b);
}

static int by_begin(const void *first, const void *second) {
    const range *a = first, *b = second;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

// Lists the placed blocks that are in use while `block` is.
static size_t find_neighbours(fitting *f, const vxk_block *block) {
    size_t found = 0;
    for (size_t node = 1; node > 0 && found < MAX_NEIGHBOURS;) {
        bool reaches = f->ends[node] > block->first;
        if (reaches && node < f->leaves) {
            node *= 2;
            continue;
        }
        if (reaches) {
            const vxk_block *other = &f->blocks[node - f->leaves];
            if (other->first > block->last) break;
            f->neighbours[found++] = (range){other->offset, other->offset + other->size};
        }
        while (node % 2 == 1) node /= 2;
        if (node > 0) node++;
    }
    return found;
}

// The first address from `address` on at which the block lies within one buffer.
static int64_t first_fit(const fitting *f, int64_t address, int64_t size) {
    address = vxk_round_up(address, ALIGNMENT);
    return address % f->buffer_limit + size > f->buffer_limit ? vxk_round_up(address, f->buffer_limit)
                                                              : address;
}

static void place(fitting *f, vxk_block *block) {
    size_t count = find_neighbours(f, block);
    qsort(f->neighbours, count, sizeof(range), by_begin);
    int64_t address = first_fit(f, count == MAX_NEIGHBOURS ? f->top : 0, block->size);
    for (size_t i = 0; i < count && address + block->size > f->neighbours[i].begin; i++)
        address = first_fit(f, vxk_max(address, f->neighbours[i].end), block->size);
    block->offset = address;
    f->top = vxk_max(f->top, address + block->size);
    for (size_t node = f->leaves + (size_t)(block - f->blocks); node > 0; node /= 2)
        if (f->ends[node] <= block->last) f->ends[node] = block->last + 1;
}

static vxk_status place_all(fitting *f) {
    for (f->leaves = 1; f->leaves < f->count;) f->leaves *= 2;
    f->ends = vxk_calloc(2 * (int64_t)f->leaves, sizeof *f->ends);
    vxk_block **order = vxk_calloc((int64_t)f->count, sizeof(vxk_block *));
    vxk_status status = f->ends && order ? VXK_OK : VXK_ERROR_MEMORY;
    if (status == VXK_OK) {
        for (size_t i = 0; i < f->count; i++) order[i] = &f->blocks[i];
        qsort(order, f->count, sizeof(vxk_block *), by_size);
    }
    for (size_t i = 0; status == VXK_OK && i < f->count; i++) {
        place(f, order[i]);
        if (f->top > MAX_ADDRESS) status = VXK_FAIL(VXK_ERROR_MEMORY, "the size of the tensors overflows");
    }
    free(order);
    free(f->ends);
    return status;
}

vxk_status vxk_arena_fit(vxk_block *blocks, size_t count, uint64_t buffer_limit, vxk_arena *arena) {
    fitting f = {.blocks = blocks, .count = count};
    f.buffer_limit =
        (int64_t)(buffer_limit < MAX_ADDRESS ? buffer_limit : MAX_ADDRESS) / ALIGNMENT * ALIGNMENT;
    for (size_t i = 0; i < count; i++)
        if (blocks[i].size > f.buffer_limit)
            return VXK_FAIL(VXK_ERROR_MEMORY,
                            "a tensor needs %" PRId64 " bytes, but the device's largest buffer has %" PRId64,
                            blocks[i].size, f.buffer_limit);
    VXK_TRY(place_all(&f));
    size_t buffer_count = (size_t)vxk_max(1, vxk_ceil_div(f.top, f.buffer_limit));
    arena->sizes = vxk_calloc((int64_t)buffer_count, sizeof *arena->sizes);
    arena->buffers = vxk_calloc((int64_t)buffer_count, sizeof(vxk_buffer *));
    if (!arena->sizes || !arena->buffers) return VXK_ERROR_MEMORY;
    arena->count = buffer_count;
    for (vxk_block *block = blocks; block < blocks + count; block++) {
        block->buffer = (size_t)(block->offset / f.buffer_limit);
        block->offset %= f.buffer_limit;
        arena->sizes[block->buffer] = vxk_max(arena->sizes[block->buffer], block->offset + block->size);
    }
    return VXK_OK;
}

uint64_t vxk_arena_size(const vxk_arena *arena) {
    uint64_t size = 0;
    for (size_t i = 0; i < arena->count; i++) size += (uint64_t)arena->sizes[i];
    return size;
}

vxk_status vxk_arena_allocate(vxk_device *device, vxk_arena *arena) {
    for (size_t i = 0; i < arena->count; i++)
        VXK_TRY(vxk_buffer_create(device, (size_t)arena->sizes[i], &arena->buffers[i]));
    return VXK_OK;
}

void vxk_arena_free(vxk_arena *arena) {
    for (size_t i = 0; i < arena->count; i++) vxk_buffer_destroy(arena->buffers[i]);
    free(arena->sizes);
    free(arena->buffers);
    *arena = (vxk_arena){0};
}
