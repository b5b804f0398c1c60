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

// The places that are arguments of a kernel. Only the host, whose buffers have addresses, lists more in a
// table.
enum { COPY_DIRECT_PLACES = 17 };
#define PLACE_PARAMS                                                                                         \
    GLOBAL uchar *p0, GLOBAL uchar *p1, GLOBAL uchar *p2, GLOBAL uchar *p3, GLOBAL uchar *p4,                \
        GLOBAL uchar *p5, GLOBAL uchar *p6, GLOBAL uchar *p7, GLOBAL uchar *p8, GLOBAL uchar *p9,            \
        GLOBAL uchar *p10, GLOBAL uchar *p11, GLOBAL uchar *p12, GLOBAL uchar *p13, GLOBAL uchar *p14,       \
        GLOBAL uchar *p15, GLOBAL uchar *p16
#define PLACES                                                                                               \
    { p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16 }

#endif
