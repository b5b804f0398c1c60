// The speed limit of the copy operators: one memcpy on each core.
#include <string.h>

void threaded_memcpy(char *to, const char *from, size_t size, size_t threads) {
    size_t share = (size / threads + 4096) / 4096 * 4096;
#pragma omp parallel for
    for (size_t start = 0; start < size; start += share)
        memcpy(to + start, from + start, size - start < share ? size - start : share);
}
