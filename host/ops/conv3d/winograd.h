// Winograd's transform of the weights, to match kernels/lib/winograd.h.
#ifndef VXK_OPS_CONV3D_WINOGRAD_H
#define VXK_OPS_CONV3D_WINOGRAD_H

#include "lib/winograd_points.h"
#include "ops/conv3d/filter.h"

// Output channels that one call transforms.
enum {
    VXK_WINOGRAD_BATCH = 16,
    VXK_WINOGRAD_MAX_TAPS = MAX_POINTS,
    VXK_WINOGRAD_MAX_VOLUME = MAX_LONE_POINTS * MAX_POINTS * MAX_POINTS
};

typedef struct vxk_winograd {
    int taps[3], points[3];
    float scale; // of the transformed weights; 1 unless the caller sets it
    double matrix[3][MAX_LONE_POINTS][MAX_LONE_POINTS];
} vxk_winograd;

// Whether an axis with this kernel and stride can give `tile` outputs at once.
bool vxk_winograd_fits(const vxk_conv3d_axis *axis, int tile);

// Likewise for the one axis that may have eight points.
bool vxk_winograd_fits_longest(const vxk_conv3d_axis *axis, int tile);

// Likewise, where it is the only axis that is transformed.
bool vxk_winograd_fits_alone(const vxk_conv3d_axis *axis, int tile);

// With six points or more, an input leaves the other outputs of its tile only by cancellation, and the
// rounding error stays. Beside that input's own outputs the error is small, unless a clamp cuts those off.
static inline bool vxk_winograd_is_accurate(const vxk_conv3d_problem *problem, int points) {
    return points < 6 || problem->activation.kind != VXK_ACTIVATION_CLAMP;
}

// For the same reason a fill value such as 1e20 would swamp its neighbours. Weights times this power of two
// make such a tile overflow, so that the kernels sum it again directly, as they do after a NaN.
float vxk_winograd_overflow_scale(const vxk_conv3d_filter *filter);

// `tiles` are the outputs per tile on each axis. An axis with 1 is left as it is, with its taps as points,
// and may have up to VXK_WINOGRAD_MAX_TAPS.
vxk_winograd vxk_winograd_make(const vxk_conv3d_problem *problem, const int tiles[3]);

static inline int vxk_winograd_point_count(const vxk_winograd *w) {
    return w->points[0] * w->points[1] * w->points[2];
}

// For one input channel and the output channels of `group` from `first_output` on: zeros past the last of
// them. `points` is [depth point][height point][width point][output channel].
void vxk_winograd_transform(const vxk_winograd *w, const vxk_conv3d_problem *problem,
                            const vxk_conv3d_filter *filter, int64_t group, int64_t channel,
                            int64_t first_output, float (*points)[VXK_WINOGRAD_BATCH]);

#endif
