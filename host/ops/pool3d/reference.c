#include "ops/pool3d/problem.h"

#include "ops/reduce/reference.h"
#include "tensor/tensor.h"

// Narrows `window` to the taps that lie inside the input. Returns how many lie inside the padded input.
static int64_t place_window(const vxk_pool3d_axis *a, int64_t out, int axis, vxk_tensor *window) {
    int64_t first = 0, inside = 0, padded = 0;
    for (int64_t tap = 0; tap < a->kernel; tap++) {
        int64_t at = out * a->stride - a->pad_before + tap * a->dilation;
        padded += at < a->in + a->pad_after;
        if (at >= 0 && at < a->in && inside++ == 0) first = at;
    }
    vxk_narrow(window, axis, first, inside);
    if (inside > 1) window->strides[axis] *= a->dilation;
    return padded;
}

static double maximum_of(const vxk_tensor *window) {
    double largest = window->dtype == VXK_U8 ? 0 : window->dtype == VXK_S8 ? INT8_MIN : -INFINITY;
    if (vxk_element_count(window) == 0) return largest;
    vxk_index index = {0};
    do {
        double value = vxk_value_at(window, &index);
        if (value > largest || isnan(value)) largest = value;
    } while (vxk_next_index(window, &index));
    return largest;
}

static double pool(const vxk_pool3d_problem *p, const vxk_tensor *x, const vxk_index *to) {
    int channels = vxk_channel_axis(p->layout), depth = vxk_depth_axis(p->layout);
    vxk_tensor window = *x;
    vxk_narrow(&window, 0, to->at[0], 1);
    vxk_narrow(&window, channels, to->at[channels], 1);
    double padded = 1;
    for (int i = 0; i < 3; i++)
        padded *= (double)place_window(&p->axes[i], to->at[depth + i], depth + i, &window);
    if (p->kind == VXK_POOL_MAX) return maximum_of(&window);
    double inside = (double)vxk_element_count(&window);
    return inside > 0 ? vxk_reference_mean(&window) * (p->counts_padding ? inside / padded : 1) : 0;
}

void vxk_pool3d_reference(const vxk_pool3d_problem *p, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index to = {0};
    do vxk_set_value_at(y, &to, pool(p, x, &to));
    while (vxk_next_index(y, &to));
}
