#include "ops/conv3d/filter.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "tensor/element.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static vxk_status make_host_view(const vxk_tensor *tensor, const char *role, vxk_tensor *view) {
    VXK_REQUIRE(!tensor->buffer, "the %s must be in host memory, not in a buffer", role);
    VXK_TRY(vxk_make_view(tensor, role, view));
    view->data = (char *)view->data + view->offset;
    view->offset = 0;
    return VXK_OK;
}

static vxk_tensor as_dhwio(const vxk_tensor *oidhw) {
    static const int source_axis[] = {2, 3, 4, 1, 0};
    vxk_tensor view = *oidhw;
    for (int i = 0; i < 5; i++) {
        view.shape[i] = oidhw->shape[source_axis[i]];
        view.strides[i] = oidhw->strides[source_axis[i]];
    }
    return view;
}

static bool is_dense(const vxk_tensor *view) {
    int64_t dense_stride = 1;
    for (int i = view->rank - 1; i >= 0; dense_stride *= view->shape[i--])
        if (view->shape[i] > 1 && view->strides[i] != dense_stride) return false;
    return true;
}

static void convert_weights(const vxk_tensor *w, const vxk_conv3d_problem *p, float *weights) {
    // OIDHW weights are being transposed, so go in blocks that stay in cache.
    enum { BLOCK = 64 };
    const int64_t *size = w->shape, *stride = w->strides;
    for (int64_t first = 0; first < size[4]; first += BLOCK) {
        int64_t end = vxk_min(first + BLOCK, size[4]);
        for (int64_t i = 0; i < p->cin; i++) {
            for (int64_t tap = 0; tap < p->taps; tap++) {
                int64_t at = tap / (size[1] * size[2]) * stride[0] + tap / size[2] % size[1] * stride[1] +
                             tap % size[2] * stride[2] + i * stride[3];
                float *row = weights + (tap * p->cin + i) * size[4];
                for (int64_t o = first; o < end; o++)
                    row[o] = (float)vxk_read_element(w->data, w->dtype, at + o * stride[4]) -
                             (float)p->quantization.w_zero;
            }
        }
    }
}

// By their bits, which order magnitudes with the NaNs last, and which compilers vectorise.
static float largest_magnitude(const float *values, int64_t count) {
    int32_t largest = 0;
    for (int64_t i = 0; i < count; i++) {
        int32_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        bits &= INT32_MAX;
        largest = bits > largest ? bits : largest;
    }
    float magnitude = 0;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude;
}

static vxk_status load_weights(const vxk_conv3d_params *params, const vxk_conv3d_problem *p, bool copy,
                               vxk_conv3d_filter *filter) {
    vxk_tensor w;
    VXK_TRY(make_host_view(params->weights, "weights", &w));
    if (params->weights_layout == VXK_OIDHW) w = as_dhwio(&w);
    int64_t count = vxk_element_count(&w);
    filter->weights = w.data;
    if (copy || w.dtype != VXK_F32 || !is_dense(&w)) {
        filter->weights = filter->owned_weights = vxk_allocate_aligned((size_t)count, sizeof(float));
        if (!filter->weights) return VXK_ERROR_MEMORY;
        convert_weights(&w, p, filter->owned_weights);
    }
    filter->largest = largest_magnitude(filter->weights, count);
    filter->finite = isfinite(filter->largest);
    return VXK_OK;
}

static vxk_status load_bias(const vxk_tensor *bias, int64_t channels, vxk_conv3d_filter *filter) {
    filter->bias = vxk_calloc(channels, sizeof *filter->bias);
    if (!filter->bias) return VXK_ERROR_MEMORY;
    if (!bias) return VXK_OK;
    vxk_tensor b;
    VXK_TRY(make_host_view(bias, "bias", &b));
    for (int64_t o = 0; o < channels; o++)
        filter->bias[o] = vxk_read_element(b.data, b.dtype, o * b.strides[0]);
    return VXK_OK;
}

static vxk_status check_sums_fit(const vxk_conv3d_problem *p, const vxk_conv3d_filter *filter) {
    int64_t channels = p->groups * p->cout, terms = p->taps * p->cin;
    double lowest = (p->dtype == VXK_U8 ? 0 : INT8_MIN) - p->quantization.x_zero,
           highest = lowest + UINT8_MAX;
    for (int64_t o = 0; o < channels; o++) {
        double least = filter->bias[o], most = least;
        if (fabs(most) + (double)terms * UINT8_MAX * UINT8_MAX <= INT32_MAX) continue;
        for (int64_t k = 0; k < terms; k++) {
            double weight = filter->weights[k * channels + o];
            least += weight * (weight > 0 ? lowest : highest);
            most += weight * (weight > 0 ? highest : lowest);
        }
        VXK_REQUIRE(least >= INT32_MIN && most <= INT32_MAX,
                    "the sum of output channel %" PRId64 " can reach %.0f, which overflows 32 bits", o,
                    most > INT32_MAX ? most : least);
    }
    return VXK_OK;
}

vxk_status vxk_conv3d_filter_load(const vxk_conv3d_params *params, const vxk_conv3d_problem *problem,
                                  bool copy, vxk_conv3d_filter *filter) {
    int64_t channels = problem->groups * problem->cout;
    *filter = (vxk_conv3d_filter){0};
    VXK_TRY(load_weights(params, problem, copy, filter));
    VXK_TRY(load_bias(params->bias, channels, filter));
    if (!problem->quantized) return VXK_OK;

    const vxk_quantization *q = params->quantization;
    filter->multipliers = vxk_calloc(channels, sizeof *filter->multipliers);
    if (!filter->multipliers) return VXK_ERROR_MEMORY;
    for (int64_t o = 0; o < channels; o++)
        filter->multipliers[o] = vxk_conv3d_multiplier(q, q->w_scales ? q->w_scales[o] : q->w_scale);
    return check_sums_fit(problem, filter);
}

void vxk_conv3d_filter_free(vxk_conv3d_filter *filter) {
    free(filter->owned_weights);
    free(filter->bias);
    free(filter->multipliers);
    *filter = (vxk_conv3d_filter){0};
}
