#include "ops/reduce/reference.h"

#include "tensor/tensor.h"

double vxk_reference_mean(const vxk_tensor *view) {
    int64_t count = vxk_element_count(view);
    if (count == 0) return NAN;
    double sum = 0;
    vxk_index index = {0};
    do sum += vxk_value_at(view, &index);
    while (vxk_next_index(view, &index));
    return sum / (double)count;
}

void vxk_mean_reference(const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index to = {0};
    do {
        vxk_tensor part = *x;
        for (int i = 0; i < x->rank; i++)
            if (x->shape[i] == y->shape[i]) vxk_narrow(&part, i, to.at[i], 1);
        vxk_set_value_at(y, &to, vxk_reference_mean(&part));
    } while (vxk_next_index(y, &to));
}

static double value_along(const vxk_tensor *x, vxk_index index, int axis, int64_t position) {
    index.at[axis] = position;
    return vxk_value_at(x, &index);
}

static bool exceeds(double a, double b) { return isnan(a) ? !isnan(b) : a > b; }

static int64_t find_largest(const vxk_tensor *x, vxk_index index, int axis, bool takes_last) {
    int64_t found = 0;
    for (int64_t i = 1; i < x->shape[axis]; i++) {
        double largest = value_along(x, index, axis, found), value = value_along(x, index, axis, i);
        if (takes_last ? !exceeds(largest, value) : exceeds(value, largest)) found = i;
    }
    return found;
}

void vxk_argmax_reference(int axis, bool takes_last, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index index = {0};
    do vxk_set_value_at(y, &index, (double)find_largest(x, index, axis, takes_last));
    while (vxk_next_index(y, &index));
}

void vxk_softmax_reference(int axis, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_tensor starts = *x;
    starts.shape[axis] = 1;
    vxk_index index = {0};
    do {
        double largest = value_along(x, index, axis, find_largest(x, index, axis, false)), sum = 0;
        for (int64_t i = 0; i < x->shape[axis]; i++) sum += exp(value_along(x, index, axis, i) - largest);
        for (vxk_index at = index; at.at[axis] < x->shape[axis]; at.at[axis]++)
            vxk_set_value_at(y, &at, exp(vxk_value_at(x, &at) - largest) / sum);
    } while (vxk_next_index(&starts, &index));
}
