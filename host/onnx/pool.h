// Allocations that are freed together, under a limit that keeps a small file from asking for much memory.
#ifndef VXK_ONNX_POOL_H
#define VXK_ONNX_POOL_H

#include <stddef.h>
#include <stdint.h>
#include <voxkern/status.h>

typedef struct onnx_pool {
    union onnx_block *latest;
    uint64_t used, limit; // bytes
    vxk_status status;    // of the first allocation that failed
} onnx_pool;

// Zeroed, and aligned for any element. Sets the last error and the pool's status when it returns NULL.
void *vxk_onnx_allocate(onnx_pool *pool, uint64_t count, size_t size);

void vxk_onnx_free_pool(onnx_pool *pool);

#endif
