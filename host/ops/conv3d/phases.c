#include "ops/conv3d/phases.h"

#include "base/numbers.h"

static int64_t floor_div(int64_t a, int64_t b) { return -vxk_ceil_div(-a, b); }

// Of a transposed convolution: taps that lie this far apart fall in the same phase.
static int64_t tap_period(const vxk_conv3d_axis *a) { return a->stride / vxk_gcd(a->stride, a->dilation); }

int64_t vxk_conv3d_phase_step(const vxk_conv3d_problem *whole, int axis) {
    return whole->transposed ? whole->axes[axis].stride : vxk_max(whole->axes[axis].upsampling, 1);
}

static int64_t count_along(const vxk_conv3d_problem *whole, int i) {
    const vxk_conv3d_axis *a = &whole->axes[i];
    return whole->transposed ? vxk_min(a->kernel, tap_period(a)) : vxk_max(a->upsampling, 1);
}

int64_t vxk_conv3d_phase_count(const vxk_conv3d_problem *whole) {
    return count_along(whole, 0) * count_along(whole, 1) * count_along(whole, 2);
}

bool vxk_conv3d_has_gaps(const vxk_conv3d_problem *whole) {
    for (int i = 0; i < 3; i++)
        if (whole->transposed && count_along(whole, i) < whole->axes[i].stride) return true;
    return false;
}

// The input that `tap` brings to the output `out`, for a tap of that output's phase.
static int64_t source_of(const vxk_conv3d_problem *whole, int i, int64_t out, int64_t tap) {
    const vxk_conv3d_axis *a = &whole->axes[i];
    if (whole->transposed) return (out + a->pad_before - tap * a->dilation) / a->stride;
    return floor_div(out - a->pad_before + tap * a->dilation, vxk_max(a->upsampling, 1));
}

// The taps `first`, `first` + `step` and so on up to `last`.
typedef struct tap_range {
    int64_t first, last, step;
} tap_range;

static tap_range taps_of(const vxk_conv3d_problem *whole, int i, int64_t index) {
    const vxk_conv3d_axis *a = &whole->axes[i];
    if (!whole->transposed) return (tap_range){0, a->kernel - 1, 1};
    return (tap_range){index, a->kernel - 1 - (a->kernel - 1 - index) % tap_period(a), tap_period(a)};
}

// Completes an axis whose windows start at the input `origin` of `in`.
static void crop(vxk_conv3d_axis *cut, int64_t origin, int64_t in) {
    int64_t padded = cut->out + (cut->kernel - 1) * cut->dilation;
    cut->pad_before = vxk_max(-origin, 0);
    cut->in = vxk_max(vxk_min(in, origin + padded) - vxk_max(origin, 0), 0);
    cut->pad_after = vxk_max(padded - cut->in - cut->pad_before, 0);
}

static void cut_axis(const vxk_conv3d_problem *whole, int i, vxk_conv3d_phase *phase) {
    const vxk_conv3d_axis *a = &whole->axes[i];
    int64_t step = vxk_conv3d_phase_step(whole, i), out = phase->indices[i];
    if (whole->transposed) out = out * a->dilation - a->pad_before;
    out -= floor_div(out, step) * step;

    tap_range taps = taps_of(whole, i, phase->indices[i]);
    int64_t one_end = source_of(whole, i, out, taps.first), other_end = source_of(whole, i, out, taps.last);
    int64_t origin = vxk_min(one_end, other_end), reach = vxk_max(one_end, other_end) - origin;
    vxk_conv3d_axis cut = {.out = vxk_ceil_div(vxk_max(a->out - out, 0), step),
                           .stride = 1,
                           .dilation = reach ? a->dilation / vxk_gcd(a->stride, a->dilation) : 1};
    cut.kernel = reach / cut.dilation + 1;
    crop(&cut, origin, a->in);
    phase->problem.axes[i] = cut;
    phase->origin[i] = origin;
    phase->first_out[i] = out;
    phase->out_step[i] = step;
}

bool vxk_conv3d_find_phase(const vxk_conv3d_problem *whole, int64_t index, vxk_conv3d_phase *phase) {
    *phase = (vxk_conv3d_phase){.problem = *whole};
    phase->problem.transposed = false;
    phase->problem.taps = 1;
    for (int i = 2; i >= 0; index /= count_along(whole, i--)) {
        phase->indices[i] = index % count_along(whole, i);
        cut_axis(whole, i, phase);
        phase->problem.taps *= phase->problem.axes[i].kernel;
    }
    return vxk_conv3d_voxels(&phase->problem) > 0;
}

vxk_conv3d_phase vxk_conv3d_bias_phase(const vxk_conv3d_problem *whole) {
    vxk_conv3d_phase phase = {.problem = *whole, .out_step = {1, 1, 1}};
    vxk_conv3d_problem *p = &phase.problem;
    p->transposed = false;
    p->cout *= p->groups;
    p->groups = p->cin = p->taps = 1;
    for (int i = 0; i < 3; i++)
        p->axes[i] = (vxk_conv3d_axis){.out = whole->axes[i].out,
                                       .kernel = 1,
                                       .stride = 1,
                                       .dilation = 1,
                                       .pad_after = whole->axes[i].out};
    return phase;
}

vxk_conv3d_phase vxk_conv3d_joined_phase(const vxk_conv3d_problem *whole, int64_t index) {
    int64_t found = 0, pitch = 1;
    for (int i = 2; i >= 0; i--) {
        int64_t step = vxk_conv3d_phase_step(whole, i);
        found += (index / pitch + (whole->transposed ? whole->axes[i].pad_before : 0)) % step * pitch;
        pitch *= step;
    }
    vxk_conv3d_phase phase;
    vxk_conv3d_find_phase(whole, found, &phase);
    return phase;
}

bool vxk_conv3d_join_phases(const vxk_conv3d_problem *whole, vxk_conv3d_phase *joint) {
    int64_t count = vxk_conv3d_phase_count(whole), taps = 0;
    for (int i = 0; i < 3; i++)
        if (whole->axes[i].dilation > 1 || whole->axes[i].out < count_along(whole, i)) return false;
    if (vxk_conv3d_has_gaps(whole)) return false;
    for (int64_t i = 0; i < count; i++) taps += vxk_conv3d_joined_phase(whole, i).problem.taps;

    // The first phase starts the window, and the last one ends it.
    vxk_conv3d_phase last = vxk_conv3d_joined_phase(whole, count - 1);
    *joint = vxk_conv3d_joined_phase(whole, 0);
    joint->problem.taps = taps;
    for (int i = 0; i < 3; i++) {
        joint->problem.axes[i].kernel = last.origin[i] + last.problem.axes[i].kernel - joint->origin[i];
        crop(&joint->problem.axes[i], joint->origin[i], whole->axes[i].in);
    }
    return vxk_conv3d_weight_count(&joint->problem) <= VXK_CONV3D_MAX_EXTENT;
}

static void add_tap(const vxk_conv3d_problem *whole, const vxk_conv3d_filter *filter,
                    const vxk_conv3d_phase *phase, const int64_t tap[3], float *weights) {
    int64_t from = 0, to = 0, count = whole->cin * whole->groups * whole->cout;
    for (int i = 0; i < 3; i++) {
        const vxk_conv3d_axis *cut = &phase->problem.axes[i];
        from = from * whole->axes[i].kernel + tap[i];
        to = to * cut->kernel +
             (source_of(whole, i, phase->first_out[i], tap[i]) - phase->origin[i]) / cut->dilation;
    }
    for (int64_t i = 0; i < count; i++) weights[to * count + i] += filter->weights[from * count + i];
}

void vxk_conv3d_add_phase_weights(const vxk_conv3d_problem *whole, const vxk_conv3d_filter *filter,
                                  const vxk_conv3d_phase *phase, float *weights) {
    tap_range taps[3];
    for (int i = 0; i < 3; i++) taps[i] = taps_of(whole, i, phase->indices[i]);
    for (int64_t d = taps[0].first; d <= taps[0].last; d += taps[0].step)
        for (int64_t h = taps[1].first; h <= taps[1].last; h += taps[1].step)
            for (int64_t w = taps[2].first; w <= taps[2].last; w += taps[2].step)
                add_tap(whole, filter, phase, (int64_t[]){d, h, w}, weights);
}
