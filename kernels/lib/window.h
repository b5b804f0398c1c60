// Pooling and resizing are separable: along each axis an output takes a few evenly spaced inputs.
#ifndef VXK_KERNELS_WINDOW_H
#define VXK_KERNELS_WINDOW_H

#include "lib/dialect.h"
#include "lib/window_args.h"

// All lie inside the input, `dilation` apart. None has a weight of 0, which would make a NaN of an Inf.
typedef struct taps {
    int first, count;
    float first_weight, other_weight;
} taps;

INLINE bool is_weighted(int kind) { return kind == WINDOW_AVERAGE || kind == WINDOW_LINEAR; }

INLINE float tap_weight(taps t, int tap) { return tap ? t.other_weight : t.first_weight; }

INLINE int taps_within(const window_axis *a, int distance) {
    return MIN(a->size, a->dilation == 1 ? distance : CEIL_DIV(distance, a->dilation));
}

INLINE taps pooled_taps(const window_axis *a, int start) {
    int skipped = start < 0 ? taps_within(a, -start) : 0, count = taps_within(a, a->in - start) - skipped;
    if (count <= 0) return (taps){0};
    float weight = 1 / (float)(a->counted ? taps_within(a, a->counted - start) : count);
    return (taps){start + skipped * a->dilation, count, weight, weight};
}

INLINE taps resized_taps(const window_axis *a, int kind, i64 position) {
    i64 first = MIN(position / a->unit, a->in - 1), rest = position - first * a->unit;
    if (kind == WINDOW_NEAREST || first == a->in - 1 || rest == 0) return (taps){(int)first, 1, 1, 1};
    return (taps){(int)first, 2, (float)(a->unit - rest) / (float)a->unit, (float)rest / (float)a->unit};
}

INLINE taps taps_of(const window_axis *a, int kind, int output) {
    i64 position = a->start + output * a->step;
    return kind >= WINDOW_NEAREST ? resized_taps(a, kind, MAX(position, 0)) : pooled_taps(a, (int)position);
}

#endif
