#include "ops/resize3d/problem.h"

#include "base/numbers.h"
#include "ops/reduce/reference.h"
#include "tensor/tensor.h"

// Where the output voxel `to` lies: the input voxel before it, and how far it is on the way to the next.
static vxk_index locate(const vxk_resize3d_problem *p, vxk_index to, double fractions[3]) {
    for (int i = 0; i < 3; i++) {
        const vxk_resize3d_axis *a = &p->axes[i];
        int64_t *at = &to.at[vxk_depth_axis(p->layout) + i], position = vxk_max(0, a->start + *at * a->step);
        *at = vxk_min(position / a->unit, a->in - 1);
        fractions[i] = *at == a->in - 1 ? 0 : (double)(position % a->unit) / (double)a->unit;
    }
    return to;
}

static double interpolate(const vxk_tensor *x, const vxk_index *first, int depth, const double fractions[3]) {
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        vxk_index from = *first;
        double weight = 1;
        for (int i = 0; i < 3; i++) {
            int beyond = corner >> i & 1;
            from.at[depth + i] += beyond;
            weight *= beyond ? fractions[i] : 1 - fractions[i];
        }
        if (weight > 0) sum += weight * vxk_value_at(x, &from);
    }
    return sum;
}

void vxk_resize3d_reference(const vxk_resize3d_problem *p, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index to = {0};
    do {
        double fractions[3];
        vxk_index from = locate(p, to, fractions);
        if (p->interpolation == VXK_NEAREST)
            vxk_copy_element(x, &from, y, &to);
        else
            vxk_set_value_at(y, &to, interpolate(x, &from, vxk_depth_axis(p->layout), fractions));
    } while (vxk_next_index(y, &to));
}
