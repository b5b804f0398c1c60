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

// The axes of the caller's weights, in the filter's order.
enum { DEPTH, HEIGHT, WIDTH, INPUT, GROUP, OUTPUT, AXES };

static vxk_tensor in_filter_order(const vxk_tensor *w, vxk_weights_layout layout,
                                  const vxk_conv3d_problem *p) {
    bool oidhw = layout == VXK_OIDHW;
    const int64_t *taps = w->strides + (oidhw ? 2 : 0);
    int64_t of_all = w->strides[oidhw ? 0 : 4], of_group = w->strides[oidhw ? 1 : 3];
    return (vxk_tensor){
        .dtype = w->dtype,
        .rank = AXES,
        .shape = {p->axes[0].kernel, p->axes[1].kernel, p->axes[2].kernel, p->cin, p->groups, p->cout},
        .strides = {taps[0], taps[1], taps[2], p->transposed ? of_all : of_group,
                    of_all * (p->transposed ? p->cin : p->cout), p->transposed ? of_group : of_all},
        .data = w->data};
}

static bool is_dense(const vxk_tensor *view) {
    int64_t dense_stride = 1;
    for (int i = view->rank - 1; i >= 0; dense_stride *= view->shape[i--])
        if (view->shape[i] > 1 && view->strides[i] != dense_stride) return false;
    return true;
}

// All taps of `count` output channels and one input channel, from the element `first` on.
static void convert_taps(const vxk_tensor *w, const vxk_conv3d_problem *p, int64_t first, int64_t count,
                         float *to) {
    int64_t stride = w->strides[OUTPUT], tap_pitch = p->cin * p->groups * p->cout;
    for (int64_t d = 0; d < w->shape[DEPTH]; d++) {
        for (int64_t h = 0; h < w->shape[HEIGHT]; h++) {
            int64_t at = first + d * w->strides[DEPTH] + h * w->strides[HEIGHT];
            for (int64_t i = 0; i < w->shape[WIDTH]; i++, at += w->strides[WIDTH], to += tap_pitch) {
                if (w->dtype == VXK_F32)
                    for (int64_t o = 0; o < count; o++) to[o] = ((const float *)w->data)[at + o * stride];
                else
                    for (int64_t o = 0; o < count; o++)
                        to[o] = (float)vxk_read_element(w->data, w->dtype, at + o * stride) -
                                (float)p->quantization.w_zero;
            }
        }
    }
}

static void convert_weights(const vxk_tensor *w, const vxk_conv3d_problem *p, float *weights) {
    // OIDHW weights are being transposed, so read only as many streams as the first cache can hold.
    enum { BLOCK = 16 };
    for (int64_t i = 0; i < p->cin; i++)
        for (int64_t g = 0; g < p->groups; g++)
            for (int64_t o = 0; o < p->cout; o += BLOCK)
                convert_taps(w, p, i * w->strides[INPUT] + g * w->strides[GROUP] + o * w->strides[OUTPUT],
                             vxk_min(BLOCK, p->cout - o), weights + (i * p->groups + g) * p->cout + o);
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

void vxk_conv3d_filter_measure(const float *weights, int64_t count, vxk_conv3d_filter *filter) {
    filter->largest = largest_magnitude(weights, count);
    filter->finite = isfinite(filter->largest);
}

static vxk_status load_weights(const vxk_conv3d_params *params, const vxk_conv3d_problem *p,
                               vxk_filter_use use, vxk_conv3d_filter *filter) {
    vxk_tensor given;
    VXK_TRY(make_host_view(params->weights, "weights", &given));
    vxk_tensor w = in_filter_order(&given, params->weights_layout, p);
    int64_t count = vxk_element_count(&w);
    if (use == VXK_FILTER_MEASURED && w.dtype == VXK_F32 && is_dense(&given)) {
        vxk_conv3d_filter_measure(w.data, count, filter);
        return VXK_OK;
    }
    filter->weights = w.data;
    if (use == VXK_FILTER_KEPT || w.dtype != VXK_F32 || !is_dense(&w)) {
        filter->weights = filter->owned_weights = vxk_allocate_aligned((size_t)count, sizeof(float));
        if (!filter->weights) return VXK_ERROR_MEMORY;
        convert_weights(&w, p, filter->owned_weights);
    }
    vxk_conv3d_filter_measure(filter->weights, count, filter);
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
                                  vxk_filter_use use, vxk_conv3d_filter *filter) {
    int64_t channels = problem->groups * problem->cout;
    *filter = (vxk_conv3d_filter){0};
    VXK_TRY(load_weights(params, problem, use, filter));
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
