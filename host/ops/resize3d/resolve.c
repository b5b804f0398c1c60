#include "ops/resize3d/problem.h"

#include "ops/reduce/checks.h"

typedef struct ratio {
    int64_t above, below;
} ratio;

// The fraction that a float stands for, as 7/10 for 0.7F, which itself would take 10 voxels to 6. It is the
// first convergent of the continued fraction that rounds to the float.
static ratio fraction_of(float scale) {
    const int64_t one = INT64_C(1) << 43;
    ratio rest = {(int64_t)((double)scale * (double)one), one}, before = {0, 1}, found = {1, 0};
    do {
        int64_t whole = rest.above / rest.below;
        ratio next = {whole * found.above + before.above, whole * found.below + before.below};
        rest = (ratio){rest.below, rest.above % rest.below};
        before = found;
        found = next;
    } while ((float)((double)found.above / (double)found.below) != scale);
    return found;
}

static vxk_status resolve_size(const vxk_resize3d_params *params, int i, vxk_resize3d_axis *a, ratio *scale) {
    float given = params->scale[i];
    VXK_TRY(vxk_check_along(i, "the input's extent", a->in, 1));
    if (given == 0) {
        a->out = params->size[i] ? params->size[i] : a->in;
        *scale = (ratio){a->out, a->in};
        return vxk_check_along(i, "the size", a->out, 1);
    }
    const float most = 1e5F;
    VXK_REQUIRE(given >= 1 / most && given <= most, "the scale in %s is %g, outside %g to %g",
                vxk_spatial_axis_name(i), given, 1 / most, most);
    *scale = fraction_of(given);
    a->out = params->size[i] ? params->size[i] : a->in * scale->above / scale->below;
    return vxk_check_along(i, "the output's extent", a->out, 0);
}

static void place_voxels(vxk_coordinates coordinates, ratio scale, vxk_resize3d_axis *a) {
    a->step = 2 * scale.below;
    a->unit = 2 * scale.above;
    a->start = scale.below - scale.above;
    switch (coordinates) {
    case VXK_HALF_PIXEL: break;
    case VXK_PYTORCH_HALF_PIXEL: a->start = a->out > 1 ? a->start : 0; break;
    case VXK_HALF_PIXEL_SYMMETRIC: a->start += a->in * scale.above - a->out * scale.below; break;
    case VXK_ASYMMETRIC: a->start = 0; break;
    case VXK_TF_HALF_PIXEL: a->start = scale.below; break;
    case VXK_ALIGN_CORNERS:
        a->start = 0;
        a->step = (a->in - 1) * scale.below;
        a->unit = vxk_max(1, a->in * scale.above - scale.below);
        break;
    }
    int64_t common = vxk_max(1, vxk_gcd(vxk_gcd(a->unit, a->step), imaxabs(a->start)));
    a->start /= common, a->step /= common, a->unit /= common;
}

static int64_t rounding_of(vxk_nearest_rule rule, int64_t unit) {
    switch (rule) {
    case VXK_NEAREST_TIES_DOWN: return (unit - 1) / 2;
    case VXK_NEAREST_TIES_UP: return unit / 2;
    case VXK_NEAREST_CEIL: return unit - 1;
    default: return 0;
    }
}

static vxk_status resolve_axis(const vxk_resize3d_params *params, int i, vxk_resize3d_axis *a) {
    ratio scale;
    VXK_TRY(resolve_size(params, i, a, &scale));
    place_voxels(params->coordinates, scale, a);
    if (params->interpolation == VXK_NEAREST) a->start += rounding_of(params->nearest, a->unit);
    int64_t end = 0;
    VXK_REQUIRE(vxk_multiply(a->step, a->out, &end) && end <= INT64_MAX / 2,
                "the positions of %" PRId64 " voxels in %s overflow", a->out, vxk_spatial_axis_name(i));
    return VXK_OK;
}

vxk_status vxk_resize3d_resolve(const vxk_resize3d_params *params, const vxk_tensor *x,
                                vxk_resize3d_problem *p) {
    static const vxk_resize3d_params defaults;
    if (!params) params = &defaults;
    VXK_REQUIRE((unsigned)params->interpolation <= VXK_TRILINEAR, "unknown interpolation %d",
                (int)params->interpolation);
    VXK_REQUIRE((unsigned)params->coordinates <= VXK_TF_HALF_PIXEL, "unknown coordinates %d",
                (int)params->coordinates);
    VXK_REQUIRE((unsigned)params->nearest <= VXK_NEAREST_CEIL, "unknown rule %d for the nearest voxel",
                (int)params->nearest);
    VXK_TRY(vxk_check_volume(x, params->layout, params->interpolation == VXK_NEAREST));
    *p = (vxk_resize3d_problem){params->interpolation, params->layout, .output = vxk_dense_like(x)};
    for (int i = 0, axis = vxk_depth_axis(p->layout); i < 3; i++, axis++) {
        p->axes[i].in = x->shape[axis];
        VXK_TRY(resolve_axis(params, i, &p->axes[i]));
        p->output.shape[axis] = p->axes[i].out;
    }
    return vxk_check_shape(&p->output, "output");
}
