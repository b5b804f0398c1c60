// The terms of a norm, y = (x - a) * b + c, for GPUs. A team of work-items merges the moments of one group of
// channels.
#define MOMENT float
#include "gpu/values.h"
#include "lib/moments.h"
#include "lib/position.h"
#include "lib/terms_args.h"

typedef moments finding;
#define join merge_moments
#include "gpu/fold.h"

INLINE float value_or(global const char *buffer, channel_values v, i64 channel, float otherwise) {
    return v.given ? load_value(buffer + v.offset, v.type, channel * v.stride) : otherwise;
}

kernel void norm_terms(global const char *parts, global const char *scale, global const char *bias,
                       global const char *means, global const char *variances, global char *output,
                       terms_args args) {
    local moments shared[MOST_GROUP];
    int size = args.team, id = (int)get_local_id(0) & (size - 1);
    i64 item = (args.share.first * (i64)get_local_size(0) + (i64)get_global_id(0)) / size;
    i64 group_size = item < args.share.items ? args.group_size : 0;
    i64 channels = args.channels, entry = item * group_size, first = take_position(&entry, channels);

    global const float *records =
        (global const float *)(parts + args.moments_offset) + entry * args.parts * 3 * channels;
    moments m = {0, 0, 0};
    for (i64 i = id; i < args.parts * group_size; i += size) {
        i64 part = i, channel = first + take_position(&part, args.group_size);
        global const float *r = records + part * 3 * channels + channel;
        if (r[0] > 0) m = merge_moments(m, (moments){r[0], r[channels], r[2 * channels]});
    }
    m = fold(shared, m, size, 1);

    global float *terms = (global float *)(output + args.terms_offset) + entry * 3 * channels;
    for (i64 c = first + id; c < first + group_size; c += size) {
        float variance = value_or(variances, args.variance, c, maximum(m.squares, 0) / AS_DIVISOR(m.count));
        terms[c] = value_or(means, args.mean, c, m.mean);
        terms[channels + c] = value_or(scale, args.scale, c, 1) / sqrt(variance + args.epsilon);
        terms[2 * channels + c] = value_or(bias, args.bias, c, 0);
    }
}
