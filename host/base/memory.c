#include "base/memory.h"

#include "base/error.h"
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { VECTOR_ALIGNMENT = 128, HUGE_PAGE = 2 << 20 };

void *vxk_calloc(int64_t count, size_t size) {
    void *memory = (uint64_t)count <= PTRDIFF_MAX / size ? calloc(count ? (size_t)count : 1, size) : NULL;
    if (!memory) vxk_set_error("out of host memory for %" PRId64 " items of %zu bytes", count, size);
    return memory;
}

void *vxk_allocate_aligned(size_t count, size_t item_size) {
    void *memory = NULL;
    size_t size = count <= PTRDIFF_MAX / item_size ? count * item_size : PTRDIFF_MAX;
    if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : VECTOR_ALIGNMENT, size ? size : 1) != 0) {
        vxk_set_error("out of host memory for %zu bytes", size);
        return NULL;
    }
    // A window of a volume touches a page per row, which small pages turn into TLB misses.
    if (size >= HUGE_PAGE) madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}
