// Takes the number of an item apart into its positions along axes.
#ifndef VXK_KERNELS_POSITION_H
#define VXK_KERNELS_POSITION_H

#include "lib/dialect.h"

// A build option may choose a narrower type, for GPUs that divide it sooner.
#ifndef INDEX
#define INDEX i64
#endif

// Leaves the quotient in `index`.
INLINE INDEX take_position(INDEX *index, INDEX extent) {
    INDEX rest = *index / extent, position = *index - rest * extent;
    *index = rest;
    return position;
}

#endif
