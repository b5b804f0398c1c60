// The checks of pooling.
#include "device/call.h"
#include "ops/pool3d/problem.h"
#include "ops/reduce/checks.h"
#include "ops/reduce/launch.h"
#include "ops/window/window.h"

static vxk_status count_windows(const vxk_pool3d_params *params, int i, vxk_pool3d_axis *a) {
    int64_t span = (a->kernel - 1) * a->dilation + 1;
    if (params->padding == VXK_PAD_SAME) {
        VXK_REQUIRE(a->pad_before + a->pad_after == 0, "\"same\" padding excludes the explicit padding in %s",
                    vxk_spatial_axis_name(i));
        int64_t missing = vxk_max(0, span - 1 - (a->in - 1) % a->stride);
        a->pad_before = missing / 2;
        a->pad_after = missing - missing / 2;
    }
    int64_t padded = a->pad_before + a->in + a->pad_after;
    VXK_TRY(vxk_check_along(i, "the padded extent", padded, 1));
    bool rounds_up = params->ceil_mode && params->padding != VXK_PAD_SAME;
    int64_t room = padded - span + (rounds_up ? a->stride - 1 : 0);
    VXK_REQUIRE(room >= 0,
                "the window spans %" PRId64 " voxels in %s, but the padded input has only %" PRId64, span,
                vxk_spatial_axis_name(i), padded);
    a->out = room / a->stride + 1;
    if (rounds_up && (a->out - 1) * a->stride >= a->pad_before + a->in) a->out--;
    return VXK_OK;
}

static vxk_status resolve_axis(const vxk_pool3d_params *params, int i, int64_t in, vxk_pool3d_axis *a) {
    VXK_TRY(vxk_check_along(i, "the input's extent", in, 1));
    *a = (vxk_pool3d_axis){.in = in, .out = 1, .kernel = in, .stride = 1, .dilation = 1};
    if (params->global) return VXK_OK;
    a->kernel = params->kernel[i] ? params->kernel[i] : 1;
    a->stride = params->stride[i] ? params->stride[i] : a->kernel;
    if (params->dilation[i]) a->dilation = params->dilation[i];
    a->pad_before = params->pad_before[i];
    a->pad_after = params->pad_after[i];
    VXK_TRY(vxk_check_along(i, "the kernel's extent", a->kernel, 1));
    VXK_TRY(vxk_check_along(i, "stride", a->stride, 1));
    VXK_TRY(vxk_check_along(i, "dilation", a->dilation, 1));
    VXK_TRY(vxk_check_along(i, "padding", a->pad_before, 0));
    VXK_TRY(vxk_check_along(i, "padding", a->pad_after, 0));
    return count_windows(params, i, a);
}

static vxk_status resolve(const vxk_pool3d_params *given, const vxk_tensor *x, vxk_pool3d_problem *p) {
    vxk_pool3d_params params = given ? *given : (vxk_pool3d_params){0};
    VXK_REQUIRE((unsigned)params.kind <= VXK_POOL_AVERAGE, "unknown kind of pooling %d", (int)params.kind);
    VXK_REQUIRE(params.global || (unsigned)params.padding <= VXK_PAD_SAME, "unknown padding %d",
                (int)params.padding);
    VXK_TRY(vxk_check_volume(x, params.layout, params.kind == VXK_POOL_MAX));
    *p = (vxk_pool3d_problem){params.kind, params.layout, params.counts_padding, .output = vxk_dense_like(x)};
    int64_t *extents = p->output.shape + vxk_depth_axis(p->layout);
    for (int i = 0; i < 3; i++) {
        VXK_TRY(resolve_axis(&params, i, extents[i], &p->axes[i]));
        extents[i] = p->axes[i].out;
    }
    return vxk_check_shape(&p->output, "output");
}

static bool takes_whole_axis(const vxk_pool3d_axis *a) {
    return a->kernel == a->in && a->out == 1 && a->dilation == 1 && a->pad_before == 0;
}

static vxk_status launch(vxk_device *device, const vxk_pool3d_problem *p, const vxk_tensor *x,
                         const vxk_tensor *y) {
    bool is_max = p->kind == VXK_POOL_MAX, is_reduction = true;
    vxk_reduction reduction = {.kind = is_max ? REDUCE_MAX : REDUCE_SUM};
    window_axis axes[3];
    for (int i = 0; i < 3; i++) {
        const vxk_pool3d_axis *a = &p->axes[i];
        is_reduction &= takes_whole_axis(a);
        reduction.reduced[vxk_depth_axis(p->layout) + i] = true;
        axes[i] = (window_axis){-a->pad_before,
                                a->stride,
                                1,
                                .size = (int)a->kernel,
                                .dilation = (int)a->dilation,
                                .counted = p->counts_padding ? (int)(a->in + a->pad_after) : 0};
    }
    if (is_reduction) return vxk_launch_reduction(device, &reduction, x, y);
    return vxk_launch_window(device, is_max ? WINDOW_MAX : WINDOW_AVERAGE, p->layout, axes, x, y);
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *x, const vxk_tensor *y) {
    if (device->info.kind != VXK_DEVICE_REFERENCE) return launch(device, context, x, y);
    vxk_pool3d_reference(context, x, y);
    return VXK_OK;
}

vxk_status vxk_pool3d_output(const vxk_pool3d_params *params, const vxk_tensor *x, vxk_tensor *y) {
    vxk_pool3d_problem p;
    vxk_status status = resolve(params, x, &p);
    return vxk_blame("pool3d", status == VXK_OK ? vxk_describe_output(&p.output, y) : status);
}

vxk_status vxk_pool3d(vxk_device *device, const vxk_pool3d_params *params, const vxk_tensor *x,
                      const vxk_tensor *y) {
    vxk_pool3d_problem p;
    vxk_status status = resolve(params, x, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, &p.output, "output");
    return vxk_blame("pool3d", status == VXK_OK ? vxk_call(device, run, &p, x, 1, y, 1) : status);
}
