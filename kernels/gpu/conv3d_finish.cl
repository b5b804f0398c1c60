// Adds up the parts of raw sums, always in the same order, and turns them into outputs.
#include "gpu/output.h"

kernel void conv3d_finish(global const sum *restrict workspace, global const float *restrict terms,
                          OUTPUT_PARAMS, const conv_args a) {
    uint group = get_global_id(0), four, slot;
    take_channel_and_cell(&a, &group, CEIL_DIV(a.cout, 4), a.slab.count, &four, &slot);
    place p = locate(&a.slab, slot);
    if (group >= a.groups || p.at[2] >= a.axes[2].out) return;

    sum4 sums = 0;
    for (uint part = 0; part < a.parts; part++)
        sums += *(global const sum4 *)(workspace + raw_sum_at(&a, part * a.groups + group, slot, 4 * four));
    uint channel = group * a.cout + 4 * four;
    sums = add_residual(sums, residual, &a, p, channel, a.residual.channel, a.cout - 4 * four);
    store_channels(y, &a, offset_of(&a.y, p, channel), a.cout - 4 * four,
                   finish_sums(sums, load_terms(terms + channel, &a), &a));
}
