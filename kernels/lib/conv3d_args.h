// The arguments that all convolution kernels have in common. Host code includes this too.
#ifndef VXK_KERNELS_CONV3D_ARGS_H
#define VXK_KERNELS_CONV3D_ARGS_H

#include "lib/integers.h"

// As in vxk_dtype. Macros, so that a kernel can test a build option against them.
#define TYPE_F32 0
#define TYPE_F16 1
#define TYPE_U8 2
#define TYPE_S8 3

// A tensor in a buffer. All in elements, whatever its layout.
typedef struct volume_view {
    i64 offset, batch, channel, axis[3];
} volume_view;

// The terms buffer has a row for each of these, with 32 bits per output channel and TERM_PADDING more, so
// that a whole vector may be read at any channel.
enum {
    TERM_BIAS,                // float, or int for 8-bit tensors
    TERM_MULTIPLIER,          // fixed point: an int in [2^30, 2^31), or 0. Nearest even: a float
    TERM_SHIFT,               // fixed point: to the right if positive, to the left if negative
    TERM_NEGATIVE_MULTIPLIER, // these two replace the two above for sums below zero under a leaky ReLU
    TERM_NEGATIVE_SHIFT,
    TERM_COUNT,
    TERM_PADDING = 128
};

// Any sum but 0 saturates from this left shift on, so shifts stop here.
enum { MAX_LEFT_SHIFT = 12 };
// Up to this right shift, a sum too large for a float to hold exactly saturates.
enum { MAX_USUAL_SHIFT = 15 };

// What turns a sum into an output.
typedef struct epilogue_args {
    float slope;     // below zero; 1 but for a leaky ReLU, which has no clamp on floats
    float low, high; // for 8-bit tensors, stored values less `zero`
    int activates;   // float: whether the three above change anything
    int zero;        // 8-bit: the output's zero point
    int nearest_even;
    int unusual_shifts; // whether any is negative or above MAX_USUAL_SHIFT
    int term_pitch;     // from one row of the terms buffer to the next
} epilogue_args;

#endif
