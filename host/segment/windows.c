#include "segment/windows.h"

#include "base/numbers.h"

vxk_windows vxk_lay_windows(const int64_t whole[3], const int64_t window[3], double overlap,
                            const vxk_tensor *scores, bool argmax) {
    vxk_windows windows = {
        .batch = scores->shape[VXK_BATCH], .classes = scores->shape[VXK_CHANNELS], .argmax = argmax};
    for (int i = 0; i < 3; i++) {
        int64_t interval = vxk_max((int64_t)((double)window[i] * (1 - overlap)), 1);
        int64_t count = vxk_ceil_div(whole[i] - window[i], interval) + 1;
        windows.axes[i] =
            (vxk_window_axis){whole[i], window[i], vxk_extents(scores)[i], interval, count, count};
    }
    return windows;
}

int64_t vxk_window_start(const vxk_window_axis *axis, int64_t index) {
    return vxk_min(index * axis->interval, axis->whole - axis->extent);
}

int64_t vxk_window_output_start(const vxk_window_axis *axis, int64_t index) {
    return vxk_window_start(axis, index) * axis->output / axis->extent;
}

int64_t vxk_count_strips(const vxk_window_axis *axis) { return vxk_ceil_div(axis->count, axis->per_strip); }

vxk_strip vxk_strip_at(const vxk_window_axis *axis, int64_t index) {
    int64_t first = index * axis->per_strip, next = vxk_min(first + axis->per_strip, axis->count);
    vxk_strip strip = {.begin = vxk_window_output_start(axis, first),
                       .end = vxk_window_output_start(axis, next) + (next == axis->count ? axis->output : 0),
                       .first = first,
                       .last = next - 1};
    while (strip.first > 0 && vxk_window_output_start(axis, strip.first - 1) + axis->output > strip.begin)
        strip.first--;
    return strip;
}

size_t vxk_count_windows(const vxk_windows *windows) {
    size_t count = 1;
    for (const vxk_window_axis *axis = windows->axes; axis < windows->axes + 3; axis++) {
        size_t along = 0;
        for (int64_t i = 0; i < vxk_count_strips(axis); i++) {
            vxk_strip strip = vxk_strip_at(axis, i);
            along += (size_t)(strip.last - strip.first + 1);
        }
        count *= along;
    }
    return count;
}

vxk_tensor vxk_window_sums_like(const vxk_windows *windows) {
    int64_t extents[3] = {windows->axes[0].output, windows->axes[1].output, windows->axes[2].output};
    return vxk_volume_like(VXK_F32, windows->batch, windows->classes + !windows->argmax, extents);
}

static int64_t widest_overlap(const vxk_window_axis *axis) {
    int64_t widest = 0;
    for (int64_t i = 1; i < axis->count; i++)
        widest = vxk_max(widest, vxk_window_output_start(axis, i - 1) + axis->output -
                                     vxk_window_output_start(axis, i));
    return widest;
}

static int64_t widest_strip(const vxk_window_axis *axis) {
    int64_t widest = 0;
    for (int64_t i = 0; i < vxk_count_strips(axis); i++) {
        vxk_strip strip = vxk_strip_at(axis, i);
        widest = vxk_max(widest, strip.end - strip.begin);
    }
    return widest;
}

vxk_tensor vxk_carry_like(const vxk_windows *windows, int axis) {
    vxk_tensor like = vxk_window_sums_like(windows);
    like.shape[VXK_DEPTH + axis] = widest_overlap(&windows->axes[axis]);
    for (int i = axis + 1; i < 3; i++) like.shape[VXK_DEPTH + i] = widest_strip(&windows->axes[i]);
    return like;
}

double vxk_blending_bytes(const vxk_windows *windows) {
    vxk_tensor like = vxk_window_sums_like(windows);
    double bytes = vxk_count_bytes(&like);
    bytes += bytes / (double)(like.shape[VXK_BATCH] * like.shape[VXK_CHANNELS]); // the weights
    for (int axis = 0; axis < 3; axis++) {
        like = vxk_carry_like(windows, axis);
        bytes += vxk_count_bytes(&like);
    }
    return bytes;
}

void vxk_cut_strips(vxk_windows *windows, double bytes) {
    vxk_windows trial = *windows;
    vxk_window_axis *height = &trial.axes[1], *width = &trial.axes[2];
    windows->axes[1].per_strip = windows->axes[2].per_strip = 1;
    for (height->per_strip = height->count; height->per_strip > 0; height->per_strip--) {
        width->per_strip = width->count;
        while (width->per_strip > 0 && vxk_blending_bytes(&trial) > bytes) width->per_strip--;
        if (width->per_strip > 0 && vxk_count_windows(&trial) <= vxk_count_windows(windows)) *windows = trial;
        if (width->per_strip == width->count) return;
    }
}
