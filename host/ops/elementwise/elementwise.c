// vxk_elementwise(): checks a chain of steps, and decides on its arithmetic.
#include "device/call.h"
#include "ops/copy/checks.h"
#include "ops/elementwise/chain.h"
#include "tensor/broadcast.h"
#include "tensor/element.h"

size_t vxk_elementwise_input_count(const vxk_elementwise_params *params) {
    size_t count = 1;
    for (int i = 0; params && i < params->step_count && i < VXK_MAX_STEPS; i++)
        count += vxk_step_takes_input(&params->steps[i]);
    return count;
}

static vxk_status check_steps(const vxk_elementwise_params *params, size_t count) {
    VXK_REQUIRE(params, "the parameters are NULL");
    VXK_REQUIRE(params->step_count >= 0 && params->step_count <= VXK_MAX_STEPS,
                "there are %d steps, outside 0 to %d", params->step_count, VXK_MAX_STEPS);
    for (int i = 0; i < params->step_count; i++) {
        const vxk_step *step = &params->steps[i];
        VXK_REQUIRE((unsigned)step->kind <= VXK_STEP_ROUND, "step %d is of the unknown kind %d", i,
                    (int)step->kind);
    }
    size_t taken = vxk_elementwise_input_count(params);
    VXK_REQUIRE(count == taken, "there are %zu inputs, but the steps take %zu", count, taken);
    VXK_REQUIRE(count <= VXK_MAX_ELEMENTWISE_INPUTS, "there are %zu inputs, and the limit is %d", count,
                VXK_MAX_ELEMENTWISE_INPUTS);
    return VXK_OK;
}

static vxk_status resolve(const vxk_elementwise_params *params, const vxk_tensor *xs, size_t count,
                          vxk_tensor *output) {
    VXK_TRY(check_steps(params, count));
    VXK_REQUIRE(xs, "the list of %zu inputs is NULL", count);
    *output = (vxk_tensor){.dtype = params->converts ? params->dtype : xs->dtype};
    for (size_t i = 0; i < count; i++) {
        VXK_TRY(vxk_check_listed(xs, i, &xs[i], "input"));
        VXK_REQUIRE(vxk_broadcast_shape(output, &xs[i]),
                    "input %zu has shape %s, which does not broadcast against the %s before it", i,
                    vxk_format_shape(&xs[i]).text, vxk_format_shape(output).text);
    }
    return vxk_check_shape(output, "output");
}

static bool is_whole(float value) { return truncf(value) == value; }

static bool keeps_whole_numbers(const vxk_step *step) {
    if (vxk_step_is_binary(step))
        return !step->constant || (is_whole(step->alpha) && fabsf(step->alpha) < 0x1p63F);
    if (step->kind == VXK_STEP_CLIP) return is_whole(step->alpha) && is_whole(step->beta);
    return step->kind == VXK_STEP_RELU || step->kind == VXK_STEP_ROUND;
}

static vxk_arithmetic choose_arithmetic(const vxk_chain *chain, const vxk_tensor *xs, const vxk_tensor *y) {
    bool has_fractions = vxk_is_float(y->dtype), has_f64 = y->dtype == VXK_F64, has_u64 = false;
    for (const vxk_tensor *x = xs; x < xs + chain->input_count; x++) {
        has_fractions |= vxk_is_float(x->dtype);
        has_f64 |= x->dtype == VXK_F64;
        has_u64 |= x->dtype == VXK_U64;
    }
    for (int i = 0; i < chain->params->step_count; i++)
        has_fractions |= !keeps_whole_numbers(&chain->params->steps[i]);
    if (has_fractions) return has_f64 ? VXK_IN_F64 : VXK_IN_F32;
    return has_u64 ? VXK_IN_U64 : VXK_IN_S64;
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *inputs,
                      const vxk_tensor *y) {
    vxk_chain chain = *(const vxk_chain *)context;
    vxk_tensor xs[VXK_MAX_ELEMENTWISE_INPUTS];
    for (int i = 0; i < chain.input_count; i++) xs[i] = vxk_broadcast_view(&inputs[i], y);
    chain.arithmetic = choose_arithmetic(&chain, inputs, y);
    if (device->info.kind != VXK_DEVICE_REFERENCE) return vxk_chain_run(device, &chain, xs, y);
    vxk_chain_reference(&chain, xs, y);
    return VXK_OK;
}

vxk_status vxk_elementwise_output(const vxk_elementwise_params *params, const vxk_tensor *xs, size_t count,
                                  vxk_tensor *y) {
    vxk_tensor output;
    vxk_status status = resolve(params, xs, count, &output);
    if (status == VXK_OK) status = vxk_describe_output(&output, y);
    return vxk_blame("elementwise", status);
}

vxk_status vxk_elementwise(vxk_device *device, const vxk_elementwise_params *params, const vxk_tensor *xs,
                           size_t count, const vxk_tensor *y) {
    vxk_tensor output;
    vxk_chain chain = {.params = params, .input_count = (int)count};
    vxk_status status = resolve(params, xs, count, &output);
    if (status == VXK_OK) status = vxk_check_matches(y, &output, "output");
    if (status == VXK_OK) status = vxk_call_in_place(device, run, &chain, xs, count, 0, y, 1);
    return vxk_blame("elementwise", status);
}

vxk_elementwise_params vxk_quantize_steps(vxk_dtype dtype) {
    return (vxk_elementwise_params){
        .step_count = 3,
        .steps = {{.kind = VXK_STEP_DIV}, {.kind = VXK_STEP_ROUND}, {.kind = VXK_STEP_ADD}},
        .converts = true,
        .dtype = dtype};
}

vxk_elementwise_params vxk_dequantize_steps(vxk_dtype dtype) {
    return (vxk_elementwise_params){.step_count = 2,
                                    .steps = {{.kind = VXK_STEP_SUB}, {.kind = VXK_STEP_MUL}},
                                    .converts = true,
                                    .dtype = dtype};
}
