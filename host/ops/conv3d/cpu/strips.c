#include "ops/conv3d/cpu/strips.h"

#include "base/numbers.h"
#include "ops/conv3d/cpu/cost.h"

double vxk_lay_out_strips(const vxk_conv3d_op *op, conv3d_args *a, int channels, int element_size) {
    const vxk_cpu *cpu = &op->device->cpu;
    int tile = TILE_ROWS(cpu->registers);
    double voxels = vxk_block_voxels(a), row = a->axes[2].span + 2 * cpu->lanes;
    double staged = (vxk_staged_voxels(a) + cpu->lanes) * a->staged_pitch * element_size / sizeof(float);
    double sums = (double)(a->strip + tile + cpu->lanes) * a->slice;
    a->sums_pitch = a->slice;
    a->scratch.transit = vxk_add_scratch(a, row * (double)vxk_max(channels, a->slice));
    a->scratch.staged = vxk_add_scratch(a, staged);
    a->scratch.rows = vxk_add_scratch(a, 2 * (voxels + tile));
    // Bytes on their way to being staged pass through there too.
    a->scratch.sums = vxk_add_scratch(a, sums + (element_size == 1 ? row * channels : 0));

    double misses = vxk_miss_rate(cpu, (staged + sums) * sizeof(float)) * (staged + sums) / cpu->lanes;
    return (double)a->axes[0].span * a->axes[1].span * vxk_input_row_cycles(op, a, channels, false) +
           (double)a->axes[0].block * a->axes[1].block * vxk_output_row_cycles(op, a, false) + 8 * misses;
}
