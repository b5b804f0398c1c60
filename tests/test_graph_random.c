// Random small graphs: fused on each device, against unfused on the reference.
#include "support/network.h"
#include "tensor/tensor.h"

enum { MAX_VALUES = 40, MAX_ELEMENTS = 6000 };

typedef struct builder {
    test_network n;
    vxk_value values[MAX_VALUES];
    int count;
} builder;

static int64_t roll(builder *b, int64_t low, int64_t high) { return random_int(&b->n.random, low, high); }

// An earlier value with the shape of `x`, but for any extent along `free_axis`. It may be `x`.
static vxk_value find_partner(builder *b, vxk_value x, int free_axis) {
    vxk_tensor wanted = shape_of_value(&b->n, x);
    for (int tries = 0; tries < 2 * b->count; tries++) {
        vxk_value other = b->values[roll(b, 0, b->count - 1)];
        vxk_tensor found = shape_of_value(&b->n, other);
        if (free_axis >= 0) found.shape[free_axis] = wanted.shape[free_axis];
        if (other != x && vxk_same_shape(&found, &wanted)) return other;
    }
    return x;
}

static vxk_value add_convolution(builder *b, vxk_value x, vxk_tensor t) {
    vxk_conv3d_params params = {.padding = VXK_PAD_SAME};
    int64_t channels = roll(b, 0, 1) ? t.shape[1] : roll(b, 1, 20), form = roll(b, 0, 9);
    if (form == 0) params.groups = channels = t.shape[1];
    if (form == 1) params.stride[2] = 2;
    if (form == 2) params.transposed = true, params.stride[2] = 2;
    if (form == 3) params.transposed = true, params.groups = t.shape[1], channels = 2 * t.shape[1];
    if (form == 4 || form == 5) {
        params.padding = VXK_PAD_EXPLICIT;
        for (int i = 5 - t.rank; i < 3; i++) params.pad_before[i] = params.pad_after[i] = 1;
    }
    return network_convolve(&b->n, x, channels, roll(b, 0, 2) ? 3 : 1, params);
}

static vxk_value add_arithmetic(builder *b, vxk_value x, vxk_tensor t) {
    vxk_step_kind kind = roll(b, 0, 1) ? VXK_STEP_ADD : (vxk_step_kind)roll(b, VXK_STEP_ADD, VXK_STEP_PRELU);
    vxk_value other = find_partner(b, x, -1);
    if (kind == VXK_STEP_DIV || roll(b, 0, 1)) {
        int64_t varying = roll(b, 0, 3);
        for (int i = 0; i < t.rank; i++)
            if (i != (varying == 3 ? t.rank - 1 : varying > 0 ? 1 : -1)) t.shape[i] = 1;
        other = network_constant(&b->n, t, 1, 0.5);
    } else if (kind == VXK_STEP_MUL && roll(b, 0, 1)) {
        other = ADD_STEP(&b->n, (x), .kind = VXK_STEP_SIGMOID);
    }
    if (kind != VXK_STEP_DIV && roll(b, 0, 2) == 0) return ADD_STEP(&b->n, (other, x), .kind = kind);
    return ADD_STEP(&b->n, (x, other), .kind = kind);
}

static vxk_value add_activation(builder *b, vxk_value x, vxk_tensor t) {
    (void)t;
    static const vxk_step steps[] = {{.kind = VXK_STEP_RELU},
                                     {.kind = VXK_STEP_LEAKY_RELU, .alpha = 0.1F},
                                     {.kind = VXK_STEP_CLIP, .alpha = -0.5F, .beta = 0.8F},
                                     {.kind = VXK_STEP_MIN, .alpha = 0.7F, .constant = true},
                                     {.kind = VXK_STEP_TANH}};
    return ADD_NODE(&b->n, (x), .kind = VXK_OPERATOR_ELEMENTWISE,
                    .elementwise = {.step_count = 1, .steps = {RANDOM_PICK(&b->n.random, steps)}});
}

static vxk_value add_norm(builder *b, vxk_value x, vxk_tensor t) {
    (void)t;
    return network_normalize(&b->n, x, roll(b, -1, 1));
}

static vxk_value add_concat(builder *b, vxk_value x, vxk_tensor t) {
    int axis = roll(b, 0, 2) ? 1 : (int)roll(b, 0, t.rank - 1);
    vxk_value other = find_partner(b, x, axis), third = find_partner(b, x, axis);
    if (roll(b, 0, 2)) return ADD_NODE(&b->n, (other, x), .kind = VXK_OPERATOR_CONCAT, .axis = axis);
    return ADD_NODE(&b->n, (x, other, third), .kind = VXK_OPERATOR_CONCAT, .axis = axis - t.rank);
}

static vxk_value add_view(builder *b, vxk_value x, vxk_tensor t) {
    vxk_operator op = {.kind = VXK_OPERATOR_SLICE};
    int axis = (int)roll(b, 1, t.rank - 1);
    switch (roll(b, 0, 3)) {
    case 0: op.slice = (vxk_slice_params){1, {{axis, -1, INT64_MIN, -1}}}; break;
    case 1: op.slice = (vxk_slice_params){1, {{axis, t.shape[axis] > 2, INT64_MAX, 1}}}; break;
    case 2:
        op = (vxk_operator){.kind = VXK_OPERATOR_TRANSPOSE, .transpose = {t.rank, {0, 1, 2, 3, 4}}};
        op.transpose.axes[axis] = t.rank - 1;
        op.transpose.axes[t.rank - 1] = axis;
        break;
    default:
        op = (vxk_operator){.kind = VXK_OPERATOR_RESHAPE, .shape = {.rank = t.rank}};
        for (int i = 0; i < t.rank; i++)
            op.shape.extents[i] = t.shape[i == axis ? t.rank - 1 : i == t.rank - 1 ? axis : i];
    }
    return network_add(&b->n, op, &x, 1);
}

static vxk_value add_resampling(builder *b, vxk_value x, vxk_tensor t) {
    vxk_operator op = {.kind = VXK_OPERATOR_PAD};
    switch (roll(b, 0, 4)) {
    case 0:
        op = (vxk_operator){.kind = VXK_OPERATOR_UPSAMPLE3D,
                            .upsample3d = {{1, t.rank > 3 ? 2 : 1, 2}, VXK_NCDHW}};
        break;
    case 1:
        op = (vxk_operator){.kind = VXK_OPERATOR_RESIZE3D,
                            .resize3d = {.scale = {0, 0, 2}, .layout = VXK_NCDHW}};
        op.resize3d.interpolation = (vxk_interpolation)roll(b, 0, 1);
        break;
    case 2:
        op = (vxk_operator){.kind = VXK_OPERATOR_POOL3D,
                            .pool3d = {.layout = VXK_NCDHW, .kernel = {1, 1, 2}, .padding = VXK_PAD_SAME}};
        break;
    case 3: op = (vxk_operator){.kind = VXK_OPERATOR_SOFTMAX, .axis = 1}; break;
    default:
        for (int i = 2; i < t.rank; i++) op.pad.before[i] = roll(b, 0, 1), op.pad.after[i] = roll(b, 0, 2);
        op.pad.value = roll(b, 0, 3) == 0;
    }
    return network_add(&b->n, op, &x, 1);
}

static void build(builder *b) {
    static vxk_value (*const adders[])(builder *, vxk_value, vxk_tensor) = {
        add_convolution, add_convolution, add_convolution, add_arithmetic, add_arithmetic,
        add_arithmetic,  add_activation,  add_activation,  add_norm,       add_norm,
        add_concat,      add_view,        add_resampling,  add_resampling};
    vxk_tensor x = {.rank = roll(b, 0, 3) ? 5 : (int)roll(b, 3, 4), .shape = {roll(b, 1, 2), roll(b, 1, 12)}};
    for (int i = 2; i < x.rank; i++) x.shape[i] = roll(b, 2, 5);
    for (int64_t i = roll(b, 1, 2); i > 0; i--) b->values[b->count++] = network_input(&b->n, x);
    for (int64_t left = roll(b, 1, 24); left > 0; left--) {
        vxk_value from = b->values[roll(b, 0, 4) ? b->count - 1 : roll(b, 0, b->count - 1)];
        vxk_value y = RANDOM_PICK(&b->n.random, adders)(b, from, shape_of_value(&b->n, from));
        vxk_tensor made = shape_of_value(&b->n, y);
        if (count_elements(&made) <= MAX_ELEMENTS) b->values[b->count++] = y;
    }
    network_output(&b->n, b->values[b->count - 1]);
    for (int64_t i = roll(b, -1, 2); i > 0; i--) network_output(&b->n, b->values[roll(b, 0, b->count - 1)]);
}

static void check_graphs(vxk_device *device, vxk_precision precision, int64_t count, double bound) {
    int64_t first = setting_or("TEST_SEED", 1);
    for (int64_t seed = first; seed < first + setting_or("TEST_CASES", count); seed++) {
        builder b = {.n = new_network((uint64_t)seed)};
        build(&b);
        vxk_plan *plan = plan_network(&b.n, device, (vxk_plan_params){.precision = precision});
        const char *difference = compare_plan(&b.n, plan, bound);
        if (difference) fail_test("TEST_SEED=%d: %s", (int)seed, difference);
        vxk_plan_destroy(plan);
        free_network(&b.n);
    }
}

static void fusion_changes_no_result(void **state) {
    check_graphs(device_of(state), VXK_PRECISION_F32, 150, 1e-4);
}

static void f16_stays_close(void **state) { check_graphs(device_of(state), VXK_PRECISION_F16, 50, 1e-2); }

int main(void) {
    const struct CMUnitTest tests[] = {ON_ALL_DEVICES(fusion_changes_no_result),
                                       ON_ALL_DEVICES(f16_stays_close)};
    return RUN_TESTS(tests);
}
