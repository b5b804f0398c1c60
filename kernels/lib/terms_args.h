// The arguments of the kernels that turn a norm's statistics into its terms. Host code includes this too.
#ifndef VXK_KERNELS_TERMS_ARGS_H
#define VXK_KERNELS_TERMS_ARGS_H

#include "lib/share_args.h"

// A tensor with one value for each channel. Offsets are in bytes, and strides in elements.
typedef struct channel_values {
    i64 offset, stride;
    int type, given;
} channel_values;

// An item is a block of whole groups of one batch entry. A given mean and variance replace the moments.
typedef struct terms_args {
    share_args share;
    channel_values scale, bias, mean, variance;
    i64 moments_offset, moments_end, terms_offset;
    i64 parts, channels, group_size, block;
    float epsilon;
    int team; // on GPUs, the work-items of an item, which is one group there
} terms_args;

#endif
