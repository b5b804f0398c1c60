#include "onnx/pool.h"

#include "base/error.h"
#include "base/memory.h"
#include <inttypes.h>
#include <stdlib.h>

typedef union onnx_block {
    union onnx_block *earlier;
    int64_t alignment[2];
} onnx_block;

void *vxk_onnx_allocate(onnx_pool *pool, uint64_t count, size_t size) {
    if (pool->status != VXK_OK) return NULL;
    if (pool->used > pool->limit || count > (pool->limit - pool->used) / size) {
        pool->status =
            VXK_FAIL(VXK_ERROR_UNSUPPORTED, "its contents unpack to more than the limit of %" PRIu64 " MiB",
                     pool->limit >> 20);
        return NULL;
    }
    uint64_t bytes = sizeof(onnx_block) + count * size;
    onnx_block *block = vxk_calloc((int64_t)bytes, 1);
    if (!block) {
        pool->status = VXK_ERROR_MEMORY;
        return NULL;
    }
    block->earlier = pool->latest;
    pool->latest = block;
    pool->used += bytes;
    return block + 1;
}

void vxk_onnx_free_pool(onnx_pool *pool) {
    while (pool->latest) {
        onnx_block *block = pool->latest;
        pool->latest = block->earlier;
        free(block);
    }
}
