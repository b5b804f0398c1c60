#ifndef VXK_BASE_CLOCK_H
#define VXK_BASE_CLOCK_H

#include <time.h>

// Seconds from some fixed moment.
static inline double vxk_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
