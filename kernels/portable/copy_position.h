// How all copy kernels address memory. Host code includes this too.
//
// A copy touches several places, each a view in some buffer. A position is a place's number times PLACE_STEP,
// plus or minus the bytes from that view's first element. Going from tensor to tensor is thus one more
// stride.
#ifndef VXK_KERNELS_COPY_POSITION_H
#define VXK_KERNELS_COPY_POSITION_H

#include "lib/integers.h"

#define PLACE_SHIFT 48
#define PLACE_STEP ((i64)1 << PLACE_SHIFT)
#define PLACE_OF(position) ((int)(((position) + PLACE_STEP / 2) >> PLACE_SHIFT))
#define BYTES_OF(position) ((position)-PLACE_OF(position) * PLACE_STEP)

// The run of adjacent bytes, and two loops for each axis of a tensor.
enum { COPY_MAX_AXES = 17 };

#endif
