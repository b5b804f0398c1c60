// Writes each voxel's window as a row of a matrix, for CLBlast; with channels first, as a column.
#include "gpu/input.h"

kernel void conv3d_unfold(global const element *restrict x, global float *restrict workspace,
                          const conv_args a) {
    uint depth = a.taps * a.cin;
    uint id = get_global_id(0), tap, slot;
    take_channel_and_cell(&a, &id, depth, a.slab.count, &tap, &slot);
    if (id > 0) return;
    uint channel = take(&tap, a.cin);
    place p = tap_of(&a, locate(&a.slab, slot), tap);
    workspace[a.staged_at + get_global_id(0)] =
        load_value(x, &a, offset_of(&a.x, p, channel), is_inside(&a, p.at[0], p.at[1], p.at[2]));
}
