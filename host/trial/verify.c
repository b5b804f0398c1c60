// A caller's own result against the reference.
#include "base/error.h"
#include "ops/conv3d/reference.h"
#include "ops/operator.h"
#include "tensor/tensor.h"
#include "trial/tensors.h"
#include <math.h>
#include <voxkern/trial.h>

// On badly conditioned data, an f32 convolution may err by this many times as much as the direct f32 sum.
enum { DIRECT_SUM_FACTOR = 20 };

// The rounding error of one output's sum in f32, in the order of the reference. `at` is batch, then position.
static double rounding_error(const vxk_conv3d_problem *p, const vxk_conv3d_filter *filter,
                             const vxk_tensor *x, const int64_t at[4], int64_t channel) {
    const float *elements = (const float *)((const char *)x->data + x->offset);
    int64_t group = channel / p->cout, channel_stride = x->strides[vxk_channel_axis(p->layout)];
    float narrow = 0;
    double wide = 0;
    for (int64_t tap = 0; tap < p->taps; tap++) {
        int64_t voxel = at[0] * x->strides[0], rest = tap;
        int i = 2;
        for (; i >= 0; rest /= p->axes[i--].kernel) {
            int64_t in = vxk_conv3d_input_under(p, i, at[i + 1], rest % p->axes[i].kernel);
            if (in < 0) break;
            voxel += in * x->strides[vxk_depth_axis(p->layout) + i];
        }
        for (int64_t c = 0; i < 0 && c < p->cin; c++) {
            float value = elements[voxel + (group * p->cin + c) * channel_stride];
            float weight = vxk_conv3d_weights_at(p, filter, group, tap, c)[channel % p->cout];
            narrow += value * weight;
            wide += (double)value * weight;
        }
    }
    return isfinite(narrow) ? narrow - wide : 0;
}

static vxk_status measure_direct_error(const vxk_operator *op, const vxk_tensor *input, double *squared) {
    vxk_conv3d_params params = vxk_operator_conv3d(op, NULL, 0);
    vxk_conv3d_problem p;
    vxk_tensor x;
    VXK_TRY(vxk_conv3d_resolve(&params, input, &p));
    VXK_TRY(vxk_make_view(input, "input", &x));
    vxk_conv3d_filter filter = {0};
    vxk_status status = vxk_conv3d_filter_load(&params, &p, VXK_FILTER_PACKED, &filter);
    for (int64_t voxel = 0; status == VXK_OK && voxel < vxk_conv3d_voxels(&p); voxel++) {
        int64_t at[4] = {voxel};
        for (int i = 2; i >= 0; at[0] /= p.axes[i--].out) at[i + 1] = at[0] % p.axes[i].out;
        for (int64_t channel = 0; channel < p.groups * p.cout; channel++)
            *squared += pow(rounding_error(&p, &filter, &x, at, channel), 2);
    }
    vxk_conv3d_filter_free(&filter);
    return status;
}

static vxk_status compare_as_badly_conditioned(const vxk_operator *op, const vxk_tensor *x,
                                               const vxk_tensor *y, const vxk_tensors *expected,
                                               vxk_difference *difference) {
    double squared_error = 0, squared_expected = 0;
    VXK_TRY(measure_direct_error(op, x, &squared_error));
    const float *values = expected->items->data;
    for (size_t i = 0; i < expected->bytes / sizeof *values; i++)
        if (isfinite(values[i])) squared_expected += (double)values[i] * values[i];
    // Where every expected value is 0, vxk_compare() takes the error as it is.
    double bound = DIRECT_SUM_FACTOR * sqrt(squared_error / (squared_expected > 0 ? squared_expected : 1));
    return vxk_compare(y, expected->items, fmax(bound, vxk_error_bound(VXK_F32)), difference);
}

vxk_status vxk_verify(const vxk_operator *op, const vxk_tensor *xs, size_t x_count, const vxk_tensor *ys,
                      size_t y_count, vxk_difference *difference) {
    vxk_tensor y;
    size_t count = 0;
    VXK_TRY(vxk_operator_output(op, xs, x_count, &y, &count));
    VXK_REQUIRE(y_count == count && (ys || count == 0), "there are %zu outputs, expected %zu",
                ys ? y_count : 0, count);
    double bound = op->kind == VXK_OPERATOR_CONV3D ? vxk_error_bound(y.dtype) : 0;
    if (difference) *difference = (vxk_difference){.bound = bound};
    vxk_tensors expected;
    vxk_status status = vxk_tensors_create(NULL, &y, count, &expected);
    if (status == VXK_OK) status = vxk_operator_run_reference(op, xs, x_count, expected.items, count);
    for (size_t i = 0; status == VXK_OK && i < count; i++)
        status = vxk_compare(&ys[i], &expected.items[i], bound, difference);
    if (status == VXK_ERROR_MISMATCH && op->kind == VXK_OPERATOR_CONV3D && y.dtype == VXK_F32)
        status = compare_as_badly_conditioned(op, xs, ys, &expected, difference);
    vxk_tensors_free(&expected);
    return status;
}
