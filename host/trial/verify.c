// A caller's own result against the reference.
#include "base/error.h"
#include "ops/conv3d/reference.h"
#include "ops/operator.h"
#include "tensor/element.h"
#include "tensor/tensor.h"
#include "trial/bounds.h"
#include "trial/tensors.h"
#include <math.h>
#include <voxkern/trial.h>

// On badly conditioned data, an f32 convolution may err by this many times as much as the direct f32 sum.
enum { DIRECT_SUM_FACTOR = 20 };
// Any other sum may err by this share of the sum of its terms' magnitudes.
static const double share_of_magnitudes = 1e-6;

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

static vxk_status measure_direct_error(const vxk_operator *op, const vxk_tensor *input, size_t count,
                                       double *squared) {
    vxk_conv3d_params params = vxk_operator_conv3d(op, input, count);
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

static double squared_norm(const vxk_tensor *dense) {
    double sum = 0;
    for (int64_t i = 0, count = vxk_element_count(dense); i < count; i++) {
        double value = vxk_read_element(dense->data, dense->dtype, i);
        if (isfinite(value)) sum += value * value;
    }
    return sum;
}

// The operator's result on the magnitudes of its inputs, where no term cancels another.
static vxk_status measure_magnitudes(const vxk_operator *op, const vxk_tensor *xs, size_t count,
                                     const vxk_tensor *y, double *squared) {
    static const vxk_operator magnitude = {
        VXK_OPERATOR_ELEMENTWISE,
        .elementwise = {.step_count = 1, .steps = {{VXK_STEP_LEAKY_RELU, .alpha = -1}}}};
    vxk_tensors terms, sums = {0};
    vxk_status status = vxk_tensors_create_mixed(NULL, xs, count, count, &terms);
    for (size_t i = 0; status == VXK_OK && i < count; i++)
        status = vxk_operator_run_reference(&magnitude, &xs[i], 1, &terms.items[i], 1);
    if (status == VXK_OK) status = vxk_tensors_create(NULL, y, 1, &sums);
    if (status == VXK_OK) status = vxk_operator_run_reference(op, terms.items, count, sums.items, 1);
    if (status == VXK_OK) *squared = squared_norm(sums.items);
    vxk_tensors_free(&terms);
    vxk_tensors_free(&sums);
    return status;
}

// The L2 norm of the error that is allowed where the terms of sums nearly cancel. It stays 0 for other
// operators.
static vxk_status measure_allowance(const vxk_operator *op, const vxk_tensor *xs, size_t count,
                                    const vxk_tensor *y, double *allowance) {
    double squared = 0;
    if (op->kind == VXK_OPERATOR_CONV3D && y->dtype == VXK_F32) {
        VXK_TRY(measure_direct_error(op, xs, count, &squared));
        *allowance = DIRECT_SUM_FACTOR * sqrt(squared);
    } else if (op->kind == VXK_OPERATOR_MEAN || op->kind == VXK_OPERATOR_MATMUL ||
               (op->kind == VXK_OPERATOR_POOL3D && op->pool3d.kind == VXK_POOL_AVERAGE)) {
        VXK_TRY(measure_magnitudes(op, xs, count, y, &squared));
        *allowance = share_of_magnitudes * sqrt(squared);
    }
    return VXK_OK;
}

static vxk_status compare_as_badly_conditioned(const vxk_operator *op, const vxk_tensor *xs, size_t count,
                                               const vxk_tensor *y, const vxk_tensor *expected,
                                               vxk_difference *difference) {
    double allowance = 0, norm = sqrt(squared_norm(expected));
    VXK_TRY(measure_allowance(op, xs, count, expected, &allowance));
    // Where every expected value is 0, vxk_compare() takes the error as it is.
    double bound = allowance / (norm > 0 ? norm : 1);
    return vxk_compare(y, expected, fmax(bound, vxk_error_bound(y->dtype)), difference);
}

vxk_status vxk_verify(const vxk_operator *op, const vxk_tensor *xs, size_t x_count, const vxk_tensor *ys,
                      size_t y_count, vxk_difference *difference) {
    vxk_tensor y;
    size_t count = 0;
    VXK_TRY(vxk_operator_output(op, xs, x_count, &y, &count));
    VXK_REQUIRE(y_count == count && (ys || count == 0), "there are %zu outputs, expected %zu",
                ys ? y_count : 0, count);
    double bound = vxk_operator_bound(op, xs, x_count, y.dtype);
    if (difference) *difference = (vxk_difference){.bound = bound};
    vxk_tensors expected;
    vxk_status status = vxk_tensors_create(NULL, &y, count, &expected);
    if (status == VXK_OK) status = vxk_operator_run_reference(op, xs, x_count, expected.items, count);
    for (size_t i = 0; status == VXK_OK && i < count; i++)
        status = vxk_compare(&ys[i], &expected.items[i], bound, difference);
    if (status == VXK_ERROR_MISMATCH && bound > 0 && vxk_is_float(y.dtype))
        status = compare_as_badly_conditioned(op, xs, x_count, ys, expected.items, difference);
    vxk_tensors_free(&expected);
    return status;
}
