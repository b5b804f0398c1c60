// A convolution's input repeats along the batch and the three spatial axes, so between the borders its output
// repeats too. The reference then runs on the borders and one or two periods, and still gives every element
// of a layer of any size.
#include "trial/data.h"

#include "base/error.h"
#include "base/numbers.h"
#include "ops/operator.h"
#include "tensor/element.h"
#include "tensor/tensor.h"
#include "trial/bounds.h"
#include "trial/seeded.h"
#include <string.h>

// In outputs. Primes, so that a kernel that misplaces a tile is unlikely to land on equal values.
enum { BATCH_PERIOD = 3 };
static const int64_t spatial_periods[3] = {7, 11, 13};

// Along one axis, indices from `begin` to `end` repeat with `period`. The short form lacks `removed` of them.
typedef struct repetition {
    int64_t begin, end, period, removed;
} repetition;

static int64_t short_index(const repetition *r, int64_t index) {
    if (r->removed == 0 || index < r->begin) return index;
    return index < r->end ? r->begin + (index - r->begin) % r->period : index - r->removed;
}

static vxk_tensor shorten(const vxk_tensor *full, const repetition axes[5]) {
    vxk_tensor shortened = *full;
    for (int i = 0; i < 5; i++) shortened.shape[i] -= axes[i].removed;
    return shortened;
}

// Fills a dense tensor from its short form.
static void expand(const char *from, char *to, const vxk_tensor *full, const repetition axes[5]) {
    vxk_tensor shortened = shorten(full, axes);
    int outer = axes[4].removed ? 5 : 4;
    size_t run = vxk_dtype_size(full->dtype) * (size_t)(outer == 5 ? 1 : full->shape[4]);
    int64_t index[5] = {0}, runs = 1;
    for (int i = 0; i < outer; i++) runs *= full->shape[i];
    for (; runs > 0; runs--, to += run) {
        int64_t at = 0;
        for (int i = 0; i < outer; i++) at = at * shortened.shape[i] + short_index(&axes[i], index[i]);
        memcpy(to, from + (size_t)at * run, run);
        for (int i = outer - 1; i >= 0 && ++index[i] == full->shape[i]; i--) index[i] = 0;
    }
}

static repetition input_repetition(int64_t extent, int64_t period) {
    return (repetition){.end = extent, .period = period, .removed = vxk_max(extent - period, 0)};
}

static repetition output_repetition(int64_t begin, int64_t end, int64_t period) {
    return (repetition){begin, end, period, vxk_max((end - begin) / period - 1, 0) * period};
}

// Along a spatial axis, `inputs` more of the input give `outputs` more of the output. Up to `before` and
// `after` outputs at its ends see the padding.
typedef struct pace {
    int64_t inputs, outputs, before, after;
} pace;

static pace pace_of(const vxk_problem *p, int axis) {
    const vxk_conv3d_axis *a = &p->conv3d.axes[axis];
    int64_t reach = (a->kernel - 1) * a->dilation;
    if (p->conv3d.transposed) return (pace){1, a->stride, reach, reach + a->output_padding};
    if (a->upsampling > 1) return (pace){1, a->upsampling, a->pad_before, a->pad_after};
    return (pace){a->stride, 1, vxk_ceil_div(a->pad_before, a->stride),
                  vxk_ceil_div(a->pad_after, a->stride)};
}

// 8-bit types take their whole range.
static void fill_operand(const vxk_tensor *tensor, double spread, uint64_t *state) {
    if (vxk_is_float(tensor->dtype))
        vxk_seed_values(tensor, 0, spread, state);
    else
        vxk_seed_bytes(tensor->data, vxk_dense_bytes(tensor), state);
}

static vxk_status fill_conv3d_input(const vxk_problem *p, const vxk_tensor *x, uint64_t *state) {
    repetition axes[5] = {input_repetition(p->sizes.batch, BATCH_PERIOD)};
    for (int i = 0; i < 3; i++)
        axes[vxk_depth_axis(p->op.conv3d.layout) + i] =
            input_repetition(p->sizes.in[i], spatial_periods[i] * pace_of(p, i).inputs);
    vxk_tensor shortened = shorten(x, axes);
    vxk_tensors period;
    vxk_status status = vxk_tensors_create(NULL, &shortened, 1, &period);
    if (status == VXK_OK) {
        fill_operand(period.items, 1, state);
        expand(period.items->data, x->data, x, axes);
    }
    vxk_tensors_free(&period);
    return status;
}

static vxk_status fill_conv3d(vxk_problem *problem, vxk_trial_data *data, uint64_t *state) {
    const vxk_conv3d_problem *p = &problem->conv3d;
    vxk_quantization *q = &problem->op.quantization;
    double root_of_terms = sqrt(vxk_problem_terms(problem));
    VXK_TRY(vxk_tensors_create(NULL, &problem->weights, 1, &data->weights));
    VXK_TRY(vxk_tensors_create(NULL, &problem->bias, 1, &data->bias));
    problem->weights = *data->weights.items;
    problem->bias = *data->bias.items;
    fill_operand(&problem->weights, 1 / root_of_terms, state);
    vxk_seed_values(&problem->bias, 0, p->quantized ? 4096 * root_of_terms : 0.25, state);
    if (p->quantized) {
        vxk_tensor scales = {.dtype = VXK_F32, .rank = 1, .shape = {problem->bias.shape[0]}};
        VXK_TRY(vxk_tensors_create(NULL, &scales, 1, &data->scales));
        vxk_seed_values(data->scales.items, q->w_scale, q->w_scale / 4, state);
        q->w_scales = data->scales.items->data;
        q->w_scale_count = (size_t)scales.shape[0];
    }
    return fill_conv3d_input(problem, data->xs.items, state);
}

// Later inputs are positive and away from 0, as divisors, scales and variances must be.
static void fill_input(const vxk_problem *p, size_t index, const vxk_tensor *x, uint64_t *state) {
    bool is_float = vxk_is_float(x->dtype);
    if (vxk_only_moves(&p->op))
        vxk_seed_bytes(x->data, vxk_dense_bytes(x), state);
    else if (index == 0 || p->op.kind == VXK_OPERATOR_MATMUL)
        vxk_seed_values(x, is_float ? 0.5 : 0, is_float ? 4 : 1000, state);
    else
        vxk_seed_values(x, is_float ? 1.25 : 5, is_float ? 1 : 4, state);
}

vxk_status vxk_data_create(vxk_problem *problem, vxk_trial_data *data) {
    uint64_t state = 1;
    *data = (vxk_trial_data){0};
    VXK_TRY(
        vxk_tensors_create_mixed(NULL, problem->xs, problem->distinct_inputs, problem->x_count, &data->xs));
    if (problem->op.kind == VXK_OPERATOR_CONV3D) return fill_conv3d(problem, data, &state);
    for (size_t i = 0; i < data->xs.count; i++) fill_input(problem, i, &data->xs.items[i], &state);
    return VXK_OK;
}

static vxk_status expect_conv3d(const vxk_problem *problem, const vxk_trial_data *data) {
    repetition axes[5] = {output_repetition(0, problem->sizes.batch, BATCH_PERIOD)};
    vxk_tensor x;
    VXK_TRY(vxk_make_view(data->xs.items, "input", &x));
    x.shape[0] -= axes[0].removed;
    for (int i = 0; i < 3; i++) {
        pace step = pace_of(problem, i);
        int axis = vxk_depth_axis(problem->op.conv3d.layout) + i;
        axes[axis] = output_repetition(step.before, problem->y.shape[axis] - step.after,
                                       spatial_periods[i] * step.outputs);
        x.shape[axis] -= axes[axis].removed / step.outputs * step.inputs;
    }
    vxk_tensor shortened = shorten(&problem->y, axes);
    vxk_tensors y;
    vxk_status status = vxk_tensors_create(NULL, &shortened, 1, &y);
    if (status == VXK_OK) status = vxk_operator_run_reference(&problem->op, &x, 1, y.items, 1);
    if (status == VXK_OK) expand(y.items->data, data->expected.items->data, &problem->y, axes);
    vxk_tensors_free(&y);
    return status;
}

vxk_status vxk_data_expect(const vxk_problem *problem, vxk_trial_data *data) {
    if (data->expected.items) return VXK_OK;
    vxk_status status = vxk_tensors_create(NULL, &problem->y, problem->y_count, &data->expected);
    if (status == VXK_OK && problem->op.kind == VXK_OPERATOR_CONV3D)
        status = expect_conv3d(problem, data);
    else if (status == VXK_OK)
        status = vxk_operator_run_reference(&problem->op, data->xs.items, data->xs.count,
                                            data->expected.items, data->expected.count);
    if (status != VXK_OK) vxk_tensors_free(&data->expected);
    return status;
}

void vxk_data_free(vxk_trial_data *data) {
    vxk_tensors *all[] = {&data->xs, &data->weights, &data->bias, &data->scales, &data->expected};
    for (size_t i = 0; i < VXK_COUNT(all); i++) vxk_tensors_free(all[i]);
}
