// Pooling and resizing for GPUs. A work-item computes up to four adjacent channels of one voxel, and
// neighbours follow each other along the channels or the width, whichever is nearer in memory.
//
// Build options:
//   TYPE    of the elements
//   KIND    WINDOW_MAX and so on
//   INDEX   uint, if that holds the number of every work-item
#include "gpu/values.h"
#include "lib/position.h"
#include "lib/window.h"

#define CHANNELS WINDOW_GPU_CHANNELS

INLINE void take_tap(float *sums, global const char *x, i64 from, i64 stride, int channels, float weight) {
    float values[CHANNELS];
    if (TYPE == TYPE_F32 && stride == 1 && channels == CHANNELS)
        vstore4(vload4(0, (global const float *)x + from), 0, values);
    else
        UNROLLED_FOR (int c = 0; c < CHANNELS; c++)
            values[c] = c < channels ? load_value(x, TYPE, from + c * stride) : 0;
    UNROLLED_FOR (int c = 0; c < CHANNELS; c++)
        sums[c] = is_weighted(KIND) ? sums[c] + values[c] * weight : maximum(sums[c], values[c]);
}

INLINE i64 tap_offset(const window_axis *a, taps t, int tap) {
    return (t.first + tap * a->dilation) * a->from;
}

kernel void window(global const char *x, global char *y, window_args args) {
    i64 item = args.share.first * (i64)get_local_size(0) + (i64)get_global_id(0);
    if (item >= args.share.items) return;
    INDEX index = (INDEX)item, blocks = (INDEX)CEIL_DIV(args.channels.extent, CHANNELS);
    i64 channel = args.block > 1 ? take_position(&index, blocks) * CHANNELS : 0;
    int column = (int)take_position(&index, args.width.out),
        row = (int)take_position(&index, args.height.out);
    int plane = (int)take_position(&index, args.depth.out);
    if (args.block == 1) channel = take_position(&index, blocks) * CHANNELS;
    int channels = (int)MIN(args.channels.extent - channel, CHANNELS);

    taps depth = taps_of(&args.depth, KIND, plane), height = taps_of(&args.height, KIND, row);
    taps width = taps_of(&args.width, KIND, column);
    i64 from = (i64)index * args.batch.from + channel * args.channels.from;
    float sums[CHANNELS];
    UNROLLED_FOR (int c = 0; c < CHANNELS; c++) sums[c] = is_weighted(KIND) ? 0 : args.lowest;
    for (int d = 0; d < depth.count; d++) {
        for (int h = 0; h < height.count; h++) {
            i64 line = from + tap_offset(&args.depth, depth, d) + tap_offset(&args.height, height, h);
            float weight = tap_weight(depth, d) * tap_weight(height, h);
            for (int w = 0; w < width.count; w++)
                take_tap(sums, x + args.x_offset, line + tap_offset(&args.width, width, w),
                         args.channels.from, channels, weight * tap_weight(width, w));
        }
    }
    i64 to =
        (i64)index * args.batch.to + plane * args.depth.to + row * args.height.to + column * args.width.to;
    UNROLLED_FOR (int c = 0; c < CHANNELS; c++)
        if (c < channels)
            store_value(y + args.y_offset, TYPE, to + (channel + c) * args.channels.to, sums[c]);
}
