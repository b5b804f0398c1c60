#include "support/convolution.h"

#include "ops/conv3d/cpu/rows.h"
#include "support/harness.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Where each axis of NCDHW lies in NDHWC, and each of OIDHW in DHWIO.
static const int in_place[] = {0, 1, 2, 3, 4}, channels_last[] = {0, 4, 1, 2, 3}, dhwio[] = {4, 3, 0, 1, 2};

static const int *volume_axes(const conv_case *c) {
    return c->params.layout == VXK_NCDHW ? in_place : channels_last;
}

static vxk_tensor gather_axes(const vxk_tensor *view, const int axes[5]) {
    vxk_tensor gathered = *view;
    bool dense = !view->literal_strides;
    for (int i = 0; i < 5; i++) dense = dense && view->strides[i] == 0;
    for (int i = 0; i < 5; i++) {
        gathered.shape[i] = view->shape[axes[i]];
        gathered.strides[i] = dense ? 1 : view->strides[axes[i]];
        for (int inner = axes[i] + 1; dense && inner < 5; inner++) gathered.strides[i] *= view->shape[inner];
    }
    return gathered;
}

vxk_tensor as_ncdhw(const conv_case *c, const vxk_tensor *view) { return gather_axes(view, volume_axes(c)); }

static test_tensor new_tensor(conv_case *c, vxk_tensor like) {
    return c->problem.strided ? strided_tensor(like, &c->random) : dense_tensor(like);
}

// `gathered` becomes the view of the new tensor that has the axes of `like`.
static test_tensor new_permuted(conv_case *c, vxk_tensor like, const int axes[5], vxk_tensor *gathered) {
    vxk_tensor permuted = like;
    for (int i = 0; i < 5; i++) permuted.shape[axes[i]] = like.shape[i];
    test_tensor tensor = new_tensor(c, permuted);
    *gathered = gather_axes(&tensor.view, axes);
    return tensor;
}

static vxk_tensor output_of(const conv_case *c) {
    vxk_tensor y;
    assert_ok(vxk_conv3d_output(&c->params, &c->x.view, &y));
    return y;
}

static int64_t terms_of(const conv_case *c) { return count_elements(&c->filter) / c->problem.cout; }

static void fill_reals(const vxk_tensor *view, double scale, bool positive, test_random *random) {
    for (int64_t i = 0, count = count_elements(view); i < count; i++) {
        double value = scale * random_real(random);
        set_element(view, i, positive ? fabs(value) : value);
    }
}

// Sums come out near 1. A relative error says little about a few sums that cancel, so those do not.
static void fill_real_case(conv_case *c, test_random *random) {
    vxk_tensor y = output_of(c);
    bool positive = count_elements(&y) < 64;
    fill_reals(&c->volume, 1, positive, random);
    fill_reals(&c->filter, 3 / sqrt((double)terms_of(c)), positive, random);
    if (c->problem.bias) fill_reals(&c->bias.view, 0.5, positive, random);
}

typedef struct moments {
    double mean, mean_square;
} moments;

static moments fill_integers(const vxk_tensor *view, int zero, bool small, test_random *random) {
    int64_t lowest = view->dtype == VXK_U8 ? 0 : INT8_MIN, reach = small ? 3 : UINT8_MAX;
    int64_t low = vxk_max(lowest, zero - reach), high = vxk_min(lowest + UINT8_MAX, zero + reach);
    for (int64_t i = 0, count = count_elements(view); i < count; i++)
        set_element(view, i, (double)random_int(random, low, high));
    double mean = (double)(low + high) / 2 - zero;
    return (moments){mean, mean * mean + (double)((high - low) * (high - low)) / 12};
}

// A typical sum lands 64 steps from the output's zero point, and is near 1 as a real number.
static void fit_scales(conv_case *c, double typical_sum, test_random *random) {
    vxk_quantization *q = &c->problem.quantization;
    q->y_scale = 1.0F / 64;
    // A power of two makes ties, where the rounding rules differ.
    bool ties = random_chance(random, 30);
    q->x_scale = ties ? 0.5F : 0.37F;
    q->w_scale = (float)((ties ? ldexp(1, -ilogb(typical_sum)) : 1 / typical_sum) / q->x_scale);
    if (!c->problem.per_channel) return;
    q->w_scale_count = (size_t)c->problem.cout;
    q->w_scales = c->w_scales = calloc(q->w_scale_count, sizeof(float));
    if (!c->w_scales) fail_test("out of memory");
    for (size_t o = 0; o < q->w_scale_count; o++)
        c->w_scales[o] = q->w_scale * (float)random_int(random, 1, 16) / 8;
}

static void fill_quantized_case(conv_case *c, test_random *random) {
    const conv_problem *p = &c->problem;
    moments x = fill_integers(&c->volume, p->quantization.x_zero, p->small_values, random);
    moments w = fill_integers(&c->filter, p->quantization.w_zero, p->small_values, random);
    double terms = (double)terms_of(c), mean = terms * x.mean * w.mean;
    double typical_sum = sqrt(mean * mean + terms * x.mean_square * w.mean_square);
    if (p->bias) fill_reals(&c->bias.view, typical_sum / 2, false, random);
    if (p->quantization.y_scale == 0) fit_scales(c, typical_sum, random);
    c->params.quantization = &p->quantization;
}

conv_case *make_case(conv_problem problem, uint64_t seed) {
    conv_case *c = calloc(1, sizeof *c);
    if (!c) fail_test("out of memory");
    *c = (conv_case){.problem = problem, .params = problem.params, .random = {~seed}};
    snprintf(c->name, sizeof c->name, "seed %" PRIu64, seed);
    const conv_problem *p = &c->problem;
    bool quantized = p->dtype == VXK_U8 || p->dtype == VXK_S8;

    vxk_tensor x = SHAPE(p->dtype, p->batch, p->cin, p->in[0], p->in[1], p->in[2]);
    int64_t of_all = p->params.transposed ? p->cin : p->cout,
            grouped = p->params.transposed ? p->cout : p->cin;
    vxk_tensor w = SHAPE(p->signed_weights ? VXK_S8 : p->dtype, of_all,
                         grouped / vxk_max(p->params.groups, 1), p->kernel[0], p->kernel[1], p->kernel[2]);
    c->x = new_permuted(c, x, volume_axes(c), &c->volume);
    c->w = new_permuted(c, w, c->params.weights_layout == VXK_OIDHW ? in_place : dhwio, &c->filter);
    c->params.weights = &c->w.view;
    if (p->bias) {
        c->bias = new_tensor(c, SHAPE(quantized ? VXK_S32 : p->f32_bias ? VXK_F32 : p->dtype, p->cout));
        c->params.bias = &c->bias.view;
    }
    (quantized ? fill_quantized_case : fill_real_case)(c, &(test_random){seed});
    return c;
}

void free_case(conv_case *c) {
    free_tensor(&c->x);
    free_tensor(&c->w);
    free_tensor(&c->bias);
    free_tensor(&c->expected);
    free(c->w_scales);
    free(c);
}

const vxk_tensor *expected_result(conv_case *c) {
    if (!c->expected.view.data) {
        c->expected = dense_tensor(output_of(c));
        assert_ok(vxk_conv3d(named_device("reference"), &c->params, &c->x.view, &c->expected.view));
    }
    return &c->expected.view;
}

static _Noreturn void fail_case(const conv_case *c, const char *algorithm, const char *fault) {
    char message[1024];
    snprintf(message, sizeof message, "%s", fault);
    vxk_conv3d_op *op = NULL;
    assert_ok(vxk_conv3d_create(named_device("reference"), &c->params, &c->x.view, &op));
    const conv_problem *p = &c->problem;
    fail_test("%s: %s\n  %s with %s\n  activation %d, rounding %d, strided %d, in buffers %d", c->name,
              message, vxk_conv3d_get_info(op)->problem, algorithm ? algorithm : "the default",
              p->params.activation.kind, p->quantization.rounding, p->strided, p->in_buffers);
}

static void poison_workspace(vxk_device *device, size_t size) {
    if (size == 0) return;
    void *workspace = NULL;
    assert_true(size <= device->workspace.size && size <= device->workspace_limit);
    assert_ok(vxk_buffer_map(&device->workspace, &workspace));
    memset(workspace, POISON, size);
    assert_ok(vxk_buffer_unmap(&device->workspace));
}

static vxk_status run_in_buffers(vxk_device *device, vxk_conv3d_op *op, const conv_case *c, test_tensor *y) {
    vxk_tensor input = upload_tensor(device, &c->x), output = upload_tensor(device, y);
    vxk_status status = vxk_conv3d_run(op, &input, &output);
    vxk_buffer_destroy(input.buffer);
    download_tensor(output, y);
    return status;
}

test_tensor run_case(vxk_device *device, conv_case *c, const char *algorithm) {
    vxk_conv3d_params params = c->params;
    params.algorithm = algorithm;
    vxk_conv3d_op *op = NULL;
    if (vxk_conv3d_create(device, &params, &c->x.view, &op) != VXK_OK)
        fail_case(c, algorithm, vxk_last_error());
    poison_workspace(device, vxk_conv3d_get_info(op)->workspace);
    test_tensor y = new_tensor(c, output_of(c));
    vxk_status status =
        c->problem.in_buffers ? run_in_buffers(device, op, c, &y) : vxk_conv3d_run(op, &c->x.view, &y.view);
    if (status != VXK_OK) fail_case(c, algorithm, vxk_last_error());
    vxk_conv3d_destroy(op);
    if (!guards_are_intact(&y)) fail_case(c, algorithm, "bytes outside the output were written");
    return y;
}

static void check_algorithm(vxk_device *device, conv_case *c, const char *algorithm) {
    test_tensor y = run_case(device, c, algorithm);
    const char *difference = compare_results(&y.view, expected_result(c));
    if (difference) fail_case(c, algorithm, difference);
    free_tensor(&y);
}

void check_default(vxk_device *device, conv_problem problem) {
    conv_case *c = make_case(problem, 1);
    check_algorithm(device, c, NULL);
    free_case(c);
}

static bool is_cpu_row(const char *row) {
    static const vxk_conv3d_algorithm *const cpu_rows[] = {VXK_CONV3D_CPU_ROWS};
    for (size_t i = 0; i < VXK_COUNT(cpu_rows); i++)
        if (strcmp(cpu_rows[i]->name, row) == 0) return true;
    return false;
}

bool row_is_wanted(const vxk_device *device, const char *row) {
    const char *wanted = getenv("TEST_ROWS");
    if (!wanted) return is_cpu_row(row) == (device->family == VXK_FAMILY_CPU);
    for (size_t length = 0; *wanted; wanted += length + (wanted[length] != '\0')) {
        length = strcspn(wanted, " ,");
        if (length == strlen(row) && strncmp(wanted, row, length) == 0) return true;
    }
    return false;
}

static void choose_settings(vxk_device *device, conv_case *c, const char *row, algorithm_list *chosen) {
    static vxk_conv3d_candidate offered[4096];
    vxk_conv3d_params params = c->params;
    params.algorithm = row;
    size_t count = 0;
    vxk_status status =
        vxk_conv3d_candidates(device, &params, &c->x.view, offered, VXK_COUNT(offered), &count);
    if (status == VXK_ERROR_UNSUPPORTED) return;
    assert_ok(status);
    int64_t left = vxk_min((int64_t)count, VXK_COUNT(offered));
    int64_t wanted = vxk_min(left, setting_or("TEST_SETTINGS", device->family == VXK_FAMILY_CPU ? 4 : 1));
    for (int64_t i = 0; i < wanted && chosen->count < (int)VXK_COUNT(chosen->items); i++) {
        int64_t pick = i == 0 ? 0 : random_int(&c->random, 0, left - 1);
        chosen->items[chosen->count++] = offered[pick];
        offered[pick] = offered[--left];
    }
}

algorithm_list choose_algorithms(vxk_device *device, conv_case *c) {
    algorithm_list chosen = {0};
    const char *row = NULL;
    for (size_t i = 0; (row = vxk_conv3d_algorithm_name(i)); i++)
        if (row_is_wanted(device, row)) choose_settings(device, c, row, &chosen);
    return chosen;
}

algorithm_list check_every_row(vxk_device *device, conv_case *c) {
    algorithm_list chosen = choose_algorithms(device, c);
    for (int i = 0; i < chosen.count; i++) check_algorithm(device, c, chosen.items[i].algorithm);
    return chosen;
}

void verify_every_row(vxk_device *device, conv_problem problem, case_filler fill, result_verifier verify) {
    for (vxk_layout layout = VXK_NDHWC; layout <= VXK_NCDHW; layout++) {
        problem.params.layout = layout;
        conv_case *c = make_case(problem, 1);
        if (fill) fill(c);
        vxk_tensor expected = as_ncdhw(c, expected_result(c));
        snprintf(c->name, sizeof c->name, "the reference");
        verify(c, &expected);
        algorithm_list chosen = choose_algorithms(device, c);
        assert_true(chosen.count > 0 || getenv("TEST_ROWS"));
        for (int i = 0; i < chosen.count; i++) {
            snprintf(c->name, sizeof c->name, "%s in layout %d", chosen.items[i].algorithm, layout);
            test_tensor y = run_case(device, c, chosen.items[i].algorithm);
            vxk_tensor result = as_ncdhw(c, &y.view);
            verify(c, &result);
            free_tensor(&y);
        }
        free_case(c);
    }
}

void verify_like_reference(conv_case *c, const vxk_tensor *y) {
    vxk_tensor expected = as_ncdhw(c, expected_result(c));
    const char *difference = compare_results(y, &expected);
    if (difference) fail_test("%s: %s", c->name, difference);
}

void verify_element(const conv_case *c, const vxk_tensor *y, int64_t index, double expected) {
    if (get_element(y, index) != expected)
        fail_test("%s: element %" PRId64 " is %.9g, expected %.9g", c->name, index, get_element(y, index),
                  expected);
}
