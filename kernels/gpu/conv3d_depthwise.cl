// For groups of one input channel, where there is no matrix to multiply. A work-item sums DEPTHWISE_VOXELS
// neighbouring voxels of one output channel. Weights are [tap][channel], 32 bits each.
#include "gpu/input.h"
#include "gpu/output.h"

enum { VOXELS = DEPTHWISE_VOXELS };

// Adds `taps` columns of the window, from `first_tap` on. More than one share their inputs with the
// neighbouring voxels, which needs the stride to equal the dilation.
INLINE void add_columns(sum sums[VOXELS], global const element *x, global const sum *weights,
                        const conv_args *a, place window, offset origin, uint first_tap, int taps) {
    const window_axis *axes = a->axes;
    offset channels = a->groups * a->cout;
    uint first = window.at[2] + first_tap * axes[2].dilation;
    weights += first_tap * channels;
    for (uint d = 0; d < axes[0].kernel_size * axes[0].dilation; d += axes[0].dilation) {
        for (uint h = 0; h < axes[1].kernel_size * axes[1].dilation; h += axes[1].dilation) {
            uint depth = window.at[0] + d, row = window.at[1] + h;
            offset at = origin + along(&a->x, 0, depth) + along(&a->x, 1, row);
            sum inputs[VOXELS + SLIDING_TAPS - 1];
            UNROLLED_FOR (int i = 0; i < VOXELS + SLIDING_TAPS - 1; i++) {
                uint column = first + i * axes[2].stride;
                bool wanted = i < VOXELS + taps - 1 && is_inside(a, depth, row, column);
                inputs[i] = load_value(x, a, at + along(&a->x, 2, column), wanted);
            }
            UNROLLED_FOR (int tap = 0; tap < SLIDING_TAPS; tap++) {
                if (tap >= taps) continue;
                sum weight = weights[tap * channels];
                UNROLLED_FOR (int i = 0; i < VOXELS; i++) sums[i] += inputs[i + tap] * weight;
            }
            weights += axes[2].kernel_size * channels;
        }
    }
}

kernel void conv3d_depthwise(global const element *restrict x, global const sum *restrict weights,
                             global const float *restrict terms, OUTPUT_PARAMS, const conv_args a) {
    uint id = get_global_id(0), channel, cell;
    take_channel_and_cell(&a, &id, a.groups * a.cout, a.slab.count / VOXELS, &channel, &cell);
    if (id > 0) return;
    place first = locate(&a.slab, cell * VOXELS), window = window_of(&a, first);
    offset origin = offset_of(&a.x, (place){first.batch}, channel / a.cout);

    sum sums[VOXELS] = {0};
    uint tap = 0, taps = a.axes[2].kernel_size;
    for (; a.axes[2].stride == a.axes[2].dilation && tap + SLIDING_TAPS <= taps; tap += SLIDING_TAPS)
        add_columns(sums, x, weights + channel, &a, window, origin, tap, SLIDING_TAPS);
    for (; tap < taps; tap++) add_columns(sums, x, weights + channel, &a, window, origin, tap, 1);

    channel_terms t = repeat_terms(terms + channel, &a);
    UNROLLED_FOR (int i = 0; i < VOXELS; i += 4, first.at[2] += 4) {
        int count = a.axes[2].out - first.at[2];
        sum4 four = add_residual((sum4)(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]), residual, &a, first,
                                 channel, a.residual.axis[2], count);
        scatter(y, offset_of(&a.y, first, channel), a.y.axis[2], count, finish_sums(four, t, &a));
    }
}
