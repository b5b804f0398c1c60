// Where sliding windows lie, and the strips into which a memory limit cuts them.
//
// The scores of a voxel are kept only until its last window has run: see blend.c. If even that is too much,
// the height and the width are cut into strips. Each is blended on its own, so that the windows across its
// border run twice.
#ifndef VXK_SEGMENT_WINDOWS_H
#define VXK_SEGMENT_WINDOWS_H

#include "segment/patch.h"

typedef struct vxk_window_axis {
    int64_t whole, extent, output; // the volume, a window, and a window's output
    int64_t interval, count;
    int64_t per_strip; // windows that start in one
} vxk_window_axis;

typedef struct vxk_windows {
    vxk_window_axis axes[3];
    int64_t batch, classes;
    bool argmax;
} vxk_windows;

// Its outputs run from `begin` to `end`, and come from the windows from `first` to `last`.
typedef struct vxk_strip {
    int64_t begin, end, first, last;
} vxk_strip;

// `scores` describes the output of one window. There is one strip.
vxk_windows vxk_lay_windows(const int64_t whole[3], const int64_t window[3], double overlap,
                            const vxk_tensor *scores, bool argmax);

int64_t vxk_window_start(const vxk_window_axis *axis, int64_t index);
int64_t vxk_window_output_start(const vxk_window_axis *axis, int64_t index);

int64_t vxk_count_strips(const vxk_window_axis *axis);
vxk_strip vxk_strip_at(const vxk_window_axis *axis, int64_t index);

// With those that run more than once.
size_t vxk_count_windows(const vxk_windows *windows);

// The arrays of blending: the sums of one window, and those that wait along an axis for the next. Without
// argmax they have one more channel, for the sum of the weights.
vxk_tensor vxk_window_sums_like(const vxk_windows *windows);
vxk_tensor vxk_carry_like(const vxk_windows *windows, int axis);
double vxk_blending_bytes(const vxk_windows *windows);

// The strips with the fewest runs that need at most `bytes`, else the smallest.
void vxk_cut_strips(vxk_windows *windows, double bytes);

#endif
