// The weights and the bias in the one form from which every algorithm packs its own.
#ifndef VXK_OPS_CONV3D_FILTER_H
#define VXK_OPS_CONV3D_FILTER_H

#include "ops/conv3d/problem.h"

typedef struct vxk_conv3d_filter {
    // [tap][cin][groups * cout]. 8-bit weights are less their zero point, so they lie in -255 to 255.
    const float *weights;
    float *owned_weights; // NULL where `weights` is the caller's own array
    double *bias;         // per output channel; zeros if there is none
    float *multipliers;   // 8-bit: per output channel
    float largest;        // magnitude of a weight
    bool finite;          // if not, a padded tap gives NaN and may not be skipped
} vxk_conv3d_filter;

typedef enum vxk_filter_use {
    VXK_FILTER_PACKED,   // the filter may point into `params`
    VXK_FILTER_KEPT,     // it does not
    VXK_FILTER_MEASURED, // a filter of floats may lack its weights
} vxk_filter_use;

// Refuses 8-bit weights whose sum could overflow.
// After a failure too, vxk_conv3d_filter_free() releases it.
vxk_status vxk_conv3d_filter_load(const vxk_conv3d_params *params, const vxk_conv3d_problem *problem,
                                  vxk_filter_use use, vxk_conv3d_filter *filter);
void vxk_conv3d_filter_free(vxk_conv3d_filter *filter);

// Sets `largest` and `finite`.
void vxk_conv3d_filter_measure(const float *weights, int64_t count, vxk_conv3d_filter *filter);

static inline int64_t vxk_conv3d_weight_count(const vxk_conv3d_problem *p) {
    return p->taps * p->cin * p->groups * p->cout;
}

// The weights of one tap and one input channel, for the output channels of `group`.
static inline const float *vxk_conv3d_weights_at(const vxk_conv3d_problem *p, const vxk_conv3d_filter *filter,
                                                 int64_t group, int64_t tap, int64_t channel) {
    return filter->weights + ((tap * p->cin + channel) * p->groups + group) * p->cout;
}

#endif
