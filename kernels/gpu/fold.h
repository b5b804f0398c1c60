// Joins what the work-items of a group have found. The includer defines the type `finding`, and join().
#ifndef VXK_KERNELS_GPU_FOLD_H
#define VXK_KERNELS_GPU_FOLD_H

#include "lib/dialect.h"

// Teams of `size` work-items, a power of two, whose numbers lie `pitch` apart. Each gets its team's result.
INLINE finding fold(local finding *shared, finding own, int size, int pitch) {
    int id = (int)get_local_id(0), position = id / pitch % size;
    shared[id] = own;
    for (int distance = size / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (position < distance) shared[id] = join(shared[id], shared[id + distance * pitch]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[id - position * pitch];
}

#endif
