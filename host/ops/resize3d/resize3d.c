#include "ops/resize3d/problem.h"

#include "device/call.h"
#include "ops/reduce/checks.h"
#include "ops/resize3d/repeats.h"
#include "ops/window/window.h"
#include <voxkern/copy.h>

static bool is_source(const vxk_resize3d_axis *a, int64_t from, int64_t to) {
    return vxk_min(vxk_max(0, a->start + to * a->step) / a->unit, a->in - 1) == from;
}

static bool axis_repeats(const vxk_resize3d_axis *a, vxk_interpolation interpolation, int64_t factor) {
    if (a->out == 0 || a->out % a->in) return false;
    if (interpolation == VXK_TRILINEAR) return a->in == 1 || (factor == 1 && !a->start && a->step == a->unit);
    // Positions are linear but at the two ends, so the voxels between these need no look.
    const int64_t sources[] = {0, vxk_min(1, a->in - 1), vxk_max(0, a->in - 2), a->in - 1};
    for (size_t i = 0; i < VXK_COUNT(sources); i++) {
        int64_t from = sources[i];
        if (!is_source(a, from, from * factor) || !is_source(a, from, (from + 1) * factor - 1)) return false;
    }
    return true;
}

static bool repeats(const vxk_resize3d_problem *p, int64_t factors[3]) {
    for (int i = 0; i < 3; i++) {
        factors[i] = p->axes[i].out / p->axes[i].in;
        if (!axis_repeats(&p->axes[i], p->interpolation, factors[i])) return false;
    }
    return true;
}

bool vxk_resize3d_repeats(const vxk_resize3d_params *params, const vxk_tensor *x, int64_t factors[3]) {
    vxk_resize3d_problem p;
    return vxk_resize3d_resolve(params, x, &p) == VXK_OK && repeats(&p, factors);
}

static vxk_status launch(vxk_device *device, const vxk_resize3d_problem *p, const vxk_tensor *x,
                         const vxk_tensor *y) {
    vxk_upsample3d_params upsampling = {.layout = p->layout};
    if (repeats(p, upsampling.factors)) return vxk_upsample3d(device, &upsampling, x, y);
    bool is_linear = p->interpolation == VXK_TRILINEAR;
    window_axis axes[3];
    for (int i = 0; i < 3; i++)
        axes[i] = (window_axis){p->axes[i].start, p->axes[i].step, p->axes[i].unit, .size = 1 + is_linear,
                                .dilation = 1};
    return vxk_launch_window(device, is_linear ? WINDOW_LINEAR : WINDOW_NEAREST, p->layout, axes, x, y);
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *x, const vxk_tensor *y) {
    if (device->info.kind != VXK_DEVICE_REFERENCE) return launch(device, context, x, y);
    vxk_resize3d_reference(context, x, y);
    return VXK_OK;
}

vxk_status vxk_resize3d_output(const vxk_resize3d_params *params, const vxk_tensor *x, vxk_tensor *y) {
    vxk_resize3d_problem p;
    vxk_status status = vxk_resize3d_resolve(params, x, &p);
    return vxk_blame("resize3d", status == VXK_OK ? vxk_describe_output(&p.output, y) : status);
}

vxk_status vxk_resize3d(vxk_device *device, const vxk_resize3d_params *params, const vxk_tensor *x,
                        const vxk_tensor *y) {
    vxk_resize3d_problem p;
    vxk_status status = vxk_resize3d_resolve(params, x, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, &p.output, "output");
    return vxk_blame("resize3d", status == VXK_OK ? vxk_call(device, run, &p, x, 1, y, 1) : status);
}
