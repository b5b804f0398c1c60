// A transposed or upsampling convolution as ordinary ones with stride 1. Outputs that lie a stride, or a
// factor, apart use the same taps. They form a phase.
#ifndef VXK_OPS_CONV3D_PHASES_H
#define VXK_OPS_CONV3D_PHASES_H

#include "ops/conv3d/filter.h"

typedef struct vxk_conv3d_phase {
    vxk_conv3d_problem problem;
    int64_t indices[3];                // among the phases of each axis
    int64_t first_out[3], out_step[3]; // where its outputs lie in the whole's
    int64_t origin[3];                 // the input at which its first window starts; negative in the padding
} vxk_conv3d_phase;

// Phases without a tap are not counted.
int64_t vxk_conv3d_phase_count(const vxk_conv3d_problem *whole);

// Returns false if the output is too small to reach this phase.
bool vxk_conv3d_find_phase(const vxk_conv3d_problem *whole, int64_t index, vxk_conv3d_phase *phase);

// Whether there may be outputs in no phase. They hold the bias alone.
bool vxk_conv3d_has_gaps(const vxk_conv3d_problem *whole);

// A convolution of no input that writes the bias to all outputs. Its weights are zeros.
vxk_conv3d_phase vxk_conv3d_bias_phase(const vxk_conv3d_problem *whole);

// One convolution whose window holds those of all phases, and whose taps are theirs, one phase after another.
// Each of its outputs stands for one of every phase. Returns false unless the phases are dense.
bool vxk_conv3d_join_phases(const vxk_conv3d_problem *whole, vxk_conv3d_phase *joint);

// Joined phases go in the order of their first outputs.
vxk_conv3d_phase vxk_conv3d_joined_phase(const vxk_conv3d_problem *whole, int64_t index);

// The outputs from one of a phase to its next.
int64_t vxk_conv3d_phase_step(const vxk_conv3d_problem *whole, int axis);

// Adds the phase's weights to `weights`, which has the order of a filter's.
void vxk_conv3d_add_phase_weights(const vxk_conv3d_problem *whole, const vxk_conv3d_filter *filter,
                                  const vxk_conv3d_phase *phase, float *weights);

#endif
