// Estimates in cycles of a core that does two vector multiply-adds in each. They only rank choices.
#ifndef VXK_OPS_CONV3D_CPU_COST_H
#define VXK_OPS_CONV3D_CPU_COST_H

#include "ops/conv3d/algorithm.h"
#include "portable/conv3d_args.h"

#define VXK_CYCLES_PER_SECOND 3.5e9
#define VXK_TASK_CYCLES 600.0
// Less work than this is not worth a second thread. A driver's threads sleep between launches; ours spin.
#define VXK_WAKE_CYCLES 20000.0
#define VXK_DRIVER_WAKE_CYCLES 200000.0

// The product of kernels/portable/conv3d_multiply.h, with its weights at hand.
double vxk_multiply_cycles(const vxk_cpu *cpu, int64_t rows, int64_t terms, int64_t vectors);

// The share of accesses that miss the core's own cache, when it cycles through so many bytes.
double vxk_miss_rate(const vxk_cpu *cpu, double footprint);

// A product that reads `bytes` of weights as it goes, out of `all_bytes` in the layer.
double vxk_with_weights_cycles(const vxk_cpu *cpu, double multiply_cycles, double bytes, double all_bytes,
                               double miss_rate);

// What so many packed weights cost a layer of a network, which finds them in no cache and pays for their
// memory.
double vxk_resident_seconds(double weights);

// Moving one row of a block from the input or to the output; `as_planes` is its order in scratch memory.
double vxk_input_row_cycles(const vxk_conv3d_op *op, const conv3d_args *args, int channels, bool as_planes);
double vxk_output_row_cycles(const vxk_conv3d_op *op, const conv3d_args *args, bool as_planes);

// About the share of taps that fall inside the input.
double vxk_inside_share(const vxk_conv3d_axis *axis);

#endif
