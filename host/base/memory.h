#ifndef VXK_BASE_MEMORY_H
#define VXK_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

// Both set the last error when they return NULL. Release with free().

void *vxk_calloc(int64_t count, size_t size);

// Uninitialised, aligned for any vector and any driver, and on huge pages if it is large.
void *vxk_allocate_aligned(size_t count, size_t item_size);

#endif
