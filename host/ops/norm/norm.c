// The checks of the norms and of their stages.
#include "device/call.h"
#include "ops/norm/problem.h"
#include "ops/reduce/checks.h"
#include <math.h>

static const char *const roles[VXK_NORM_INPUTS] = {"input", "scale", "bias", "mean", "variance"};

static vxk_status resolve_input(vxk_layout layout, const vxk_tensor *x, vxk_norm_problem *p) {
    VXK_TRY(vxk_check_layout(layout));
    VXK_TRY(vxk_check_floats(x, "input"));
    VXK_REQUIRE(x->rank >= 2, "input has shape %s, expected a batch and channels", vxk_format_shape(x).text);
    int axis = vxk_norm_axis(layout, x);
    *p = (vxk_norm_problem){axis, x->shape[0], x->shape[axis], .group_size = 1};
    return VXK_OK;
}

// Gathers `given` into `inputs`, with an empty tensor for each that is NULL.
static vxk_status resolve(vxk_norm_params params, const vxk_tensor *const *given, vxk_tensor *inputs,
                          vxk_norm_problem *p) {
    VXK_TRY(resolve_input(params.layout, given[VXK_NORM_X], p));
    VXK_REQUIRE(params.epsilon >= 0 && isfinite(params.epsilon), "epsilon is %g", params.epsilon);
    p->epsilon = vxk_norm_epsilon(&params);
    if (params.groups && !given[VXK_NORM_MEAN]) {
        VXK_REQUIRE(params.groups > 0 && p->channels % params.groups == 0,
                    "%" PRId64 " groups do not divide %" PRId64 " channels", params.groups, p->channels);
        p->group_size = p->channels / params.groups;
    }
    for (int i = 0; i < VXK_NORM_INPUTS; i++) {
        inputs[i] = given[i] ? *given[i] : (vxk_tensor){.rank = 1};
        if (i == VXK_NORM_X || !given[i]) continue;
        VXK_TRY(vxk_check_floats(given[i], roles[i]));
        VXK_REQUIRE(given[i]->rank == 1 && given[i]->shape[0] == p->channels,
                    "%s has shape %s, but there are %" PRId64 " channels", roles[i],
                    vxk_format_shape(given[i]).text, p->channels);
    }
    return VXK_OK;
}

static vxk_norm_params or_defaults(const vxk_norm_params *params) {
    return params ? *params : (vxk_norm_params){0};
}

vxk_status vxk_norm_check(const vxk_norm_params *params, const vxk_tensor *x, const vxk_tensor *scale,
                          const vxk_tensor *bias, const vxk_tensor *mean, const vxk_tensor *variance) {
    vxk_tensor inputs[VXK_NORM_INPUTS];
    vxk_norm_problem p;
    return resolve(or_defaults(params), (const vxk_tensor *[]){x, scale, bias, mean, variance}, inputs, &p);
}

static vxk_status run_norm(vxk_device *device, const void *context, const vxk_tensor *inputs,
                           const vxk_tensor *y) {
    if (device->info.kind != VXK_DEVICE_REFERENCE) return vxk_launch_norm(device, context, inputs, y);
    vxk_norm_reference(context, inputs, y);
    return VXK_OK;
}

static vxk_status normalize(vxk_device *device, const vxk_norm_params *params, const vxk_tensor *const *given,
                            const vxk_tensor *y) {
    vxk_tensor inputs[VXK_NORM_INPUTS];
    vxk_norm_problem p;
    VXK_TRY(resolve(or_defaults(params), given, inputs, &p));
    VXK_TRY(vxk_check_matches(y, &inputs[VXK_NORM_X], "output"));
    return vxk_call_in_place(device, run_norm, &p, inputs, VXK_NORM_INPUTS, 0, y, 1);
}

vxk_status vxk_norm(vxk_device *device, const vxk_norm_params *params, const vxk_tensor *x,
                    const vxk_tensor *scale, const vxk_tensor *bias, const vxk_tensor *y) {
    return vxk_blame("norm",
                     normalize(device, params, (const vxk_tensor *[]){x, scale, bias, NULL, NULL}, y));
}

vxk_status vxk_batch_norm(vxk_device *device, const vxk_norm_params *params, const vxk_tensor *x,
                          const vxk_tensor *scale, const vxk_tensor *bias, const vxk_tensor *mean,
                          const vxk_tensor *variance, const vxk_tensor *y) {
    VXK_REQUIRE(mean && variance, "batch_norm: %s is NULL", roles[mean ? VXK_NORM_VARIANCE : VXK_NORM_MEAN]);
    return vxk_blame("batch_norm",
                     normalize(device, params, (const vxk_tensor *[]){x, scale, bias, mean, variance}, y));
}

static vxk_status check_moments(const vxk_tensor *moments) {
    VXK_TRY(vxk_check_shape(moments, "moments"));
    VXK_REQUIRE(moments->dtype == VXK_F32 && moments->rank == 4 && moments->shape[1] > 0 &&
                    moments->shape[2] == VXK_MOMENTS,
                "moments are %s %s, expected f32 [batch, parts, 3, channels]", vxk_dtype_name(moments->dtype),
                vxk_format_shape(moments).text);
    return VXK_OK;
}

static vxk_status run_moments(vxk_device *device, const void *context, const vxk_tensor *x,
                              const vxk_tensor *moments) {
    const vxk_norm_problem *p = context;
    if (device->info.kind != VXK_DEVICE_REFERENCE) return vxk_launch_moments(device, p->axis, x, moments);
    vxk_moments_reference(p->axis, x, moments);
    return VXK_OK;
}

vxk_status vxk_moments(vxk_device *device, vxk_layout layout, const vxk_tensor *x,
                       const vxk_tensor *moments) {
    vxk_norm_problem p;
    VXK_TRY(resolve_input(layout, x, &p));
    VXK_TRY(check_moments(moments));
    vxk_tensor expected = {VXK_F32, 4, .shape = {p.batch, moments->shape[1], VXK_MOMENTS, p.channels}};
    VXK_TRY(vxk_check_matches(moments, &expected, "moments"));
    return vxk_call(device, run_moments, &p, x, 1, moments, 1);
}

static vxk_status run_terms(vxk_device *device, const void *context, const vxk_tensor *inputs,
                            const vxk_tensor *terms) {
    if (device->info.kind != VXK_DEVICE_REFERENCE)
        return vxk_launch_norm_terms(device, context, inputs, terms);
    vxk_norm_terms_reference(context, inputs, terms);
    return VXK_OK;
}

vxk_status vxk_norm_terms(vxk_device *device, const vxk_norm_params *params, const vxk_tensor *moments,
                          const vxk_tensor *scale, const vxk_tensor *bias, const vxk_tensor *terms) {
    VXK_TRY(check_moments(moments));
    vxk_norm_params channels_last = or_defaults(params);
    channels_last.layout = VXK_NDHWC;
    vxk_tensor inputs[VXK_NORM_INPUTS];
    vxk_norm_problem p;
    VXK_TRY(resolve(channels_last, (const vxk_tensor *[]){moments, scale, bias, NULL, NULL}, inputs, &p));
    VXK_TRY(vxk_check_matches(terms, &(vxk_tensor){VXK_F32, 3, .shape = {p.batch, 3, p.channels}}, "terms"));
    return vxk_call(device, run_terms, &p, inputs, VXK_NORM_INPUTS, terms, 1);
}
