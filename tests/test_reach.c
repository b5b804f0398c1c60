// The halo and the alignment of tiles.
#include "support/harness.h"
#include "support/tensors.h"

enum { LENGTH = 288, CHAINS = 150 };

typedef struct network {
    vxk_graph *graph;
    vxk_value input, last;
} network;

static network start(vxk_tensor like) {
    network n = {0};
    assert_ok(vxk_graph_create(&n.graph));
    assert_ok(vxk_graph_input(n.graph, &like, &n.input));
    n.last = n.input;
    return n;
}

static vxk_value constant(const network *n, vxk_tensor like, test_random *random) {
    test_tensor values = dense_tensor(like);
    fill_random(&values.view, random);
    vxk_value value = 0;
    assert_ok(vxk_graph_constant(n->graph, &values.view, &value));
    free_tensor(&values);
    return value;
}

// `second` is negative for an operator of one input.
static void add(network *n, vxk_operator op, vxk_value second) {
    assert_ok(
        vxk_graph_add(n->graph, "tried", &op, (vxk_value[]){n->last, second}, second < 0 ? 1 : 2, &n->last));
}

static void add_conv3d(network *n, vxk_conv3d_params params, int64_t width, test_random *random) {
    params.layout = VXK_NCDHW;
    params.weights_layout = VXK_OIDHW;
    add(n, (vxk_operator){.conv3d = params}, constant(n, SHAPE(VXK_F32, 1, 1, 1, 1, width), random));
}

// Along the width, which it shrinks by 3 at most.
static void add_random(network *n, test_random *random) {
    int64_t kernel = random_int(random, 1, 4), step = random_int(random, 1, 3),
            pad = random_int(random, 0, kernel / 2);
    vxk_padding padding = random_chance(random, 30) ? VXK_PAD_SAME : VXK_PAD_EXPLICIT;
    if (padding == VXK_PAD_SAME) pad = 0;
    vxk_conv3d_params conv = {.stride = {1, 1, step}, .padding = padding, .pad_before = {0, 0, pad}};
    conv.dilation[2] = random_int(random, 1, 2);
    vxk_value skip = n->last;
    switch (random_int(random, 0, 5)) {
    case 0: add_conv3d(n, conv, kernel, random); break;
    case 1:
        conv.transposed = true;
        add_conv3d(n, conv, kernel, random);
        break;
    case 2:
        add(n,
            (vxk_operator){VXK_OPERATOR_POOL3D,
                           .pool3d = {VXK_POOL_AVERAGE, VXK_NCDHW, .kernel = {1, 1, kernel},
                                      .stride = {1, 1, step}, .padding = padding, .pad_before = {0, 0, pad}}},
            -1);
        break;
    case 3:
        add(n,
            (vxk_operator){
                VXK_OPERATOR_RESIZE3D,
                .resize3d = {.scale = {1, 1, (float)step},
                             .layout = VXK_NCDHW,
                             .interpolation = random_chance(random, 50) ? VXK_TRILINEAR : VXK_NEAREST,
                             .coordinates = random_chance(random, 50) ? VXK_ASYMMETRIC : VXK_HALF_PIXEL,
                             .nearest = (vxk_nearest_rule)random_int(random, 0, 3)}},
            -1);
        break;
    case 4:
        add(n,
            (vxk_operator){VXK_OPERATOR_PAD,
                           .pad = {.before = {[4] = kernel - 2}, .after = {[4] = step - 2}}},
            -1);
        break;
    default:
        add_conv3d(n, (vxk_conv3d_params){.padding = VXK_PAD_SAME}, kernel, random);
        add(n,
            (vxk_operator){VXK_OPERATOR_ELEMENTWISE, .elementwise = {1, .steps = {{.kind = VXK_STEP_ADD}}}},
            skip);
    }
}

static test_tensor run_chain(uint64_t seed, const vxk_tensor *x, vxk_reach *reach) {
    test_random random = {seed};
    network n = start(*x);
    for (int i = 0; i < 3; i++) add_random(&n, &random);
    assert_ok(vxk_graph_reach(n.graph, n.input, n.last, reach));
    vxk_plan *plan = NULL;
    assert_ok(vxk_plan_create(named_device("reference"), n.graph, &n.last, 1, NULL, &plan));
    test_tensor y = dense_tensor(*vxk_plan_get_info(plan)->outputs);
    assert_ok(vxk_plan_run(plan, x, &y.view, NULL));
    vxk_plan_destroy(plan);
    vxk_graph_destroy(n.graph);
    return y;
}

static vxk_tensor stretch(const vxk_tensor *x, int64_t begin, int64_t end) {
    vxk_tensor view;
    assert_ok(vxk_slice_view(&(vxk_slice_params){1, {{4, begin, end, 1}}}, x, &view));
    return view;
}

static void a_tile_is_exact_inside_its_halo(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < CHAINS; seed++) {
        test_tensor x = dense_tensor(SHAPE(VXK_F32, 1, 1, 1, 1, LENGTH + (int64_t)(seed % 7)));
        fill_random(&x.view, &(test_random){seed});
        vxk_reach reach, again;
        test_tensor whole = run_chain(seed, &x.view, &reach);
        vxk_axis_reach along = reach.axes[2];
        vxk_tensor cut = stretch(&x.view, along.alignment, -along.alignment);
        test_tensor tile = run_chain(seed, &cut, &again);
        assert_memory_equal(&reach, &again, sizeof reach);
        int64_t end = tile.view.shape[4] - along.after;
        assert_int_equal(tile.view.shape[4], whole.view.shape[4] - 2 * along.advance);
        assert_true(end > along.before);
        vxk_tensor actual = stretch(&tile.view, along.before, end),
                   expected = stretch(&whole.view, along.advance + along.before, along.advance + end);
        assert_close(&actual, &expected);
        free_tensor(&x);
        free_tensor(&whole);
        free_tensor(&tile);
    }
}

static void the_halo_is_no_wider_than_it_must_be(void **state) {
    (void)state;
    test_random random = {0};
    network n = start(SHAPE(VXK_F32, 1, 1, 8, 8, 64));
    add_conv3d(&n, (vxk_conv3d_params){.dilation = {1, 1, 4}, .padding = VXK_PAD_SAME}, 3, &random);
    add(&n, (vxk_operator){VXK_OPERATOR_TRANSPOSE, .transpose = {5, {0, 2, 3, 4, 1}}}, -1);
    add(&n, (vxk_operator){.kind = VXK_OPERATOR_MATMUL}, constant(&n, SHAPE(VXK_F32, 1, 3), &random));
    add(&n, (vxk_operator){VXK_OPERATOR_POOL3D, .pool3d.kernel = {1, 2, 2}}, -1);
    add(&n, (vxk_operator){VXK_OPERATOR_ARGMAX, .argmax.axis = -1}, -1);
    vxk_reach reach;
    assert_ok(vxk_graph_reach(n.graph, n.input, n.last, &reach));
    assert_memory_equal(&reach, (&(vxk_reach){{{1, 1, 0, 0}, {2, 1, 0, 0}, {2, 1, 2, 2}}}), sizeof reach);
    vxk_graph_destroy(n.graph);
}

static void what_is_not_local_is_named(void **state) {
    (void)state;
    static const vxk_operator operators[] = {
        {VXK_OPERATOR_NORM, .norm.layout = VXK_NCDHW},
        {VXK_OPERATOR_POOL3D, .pool3d = {.layout = VXK_NCDHW, .global = true}},
        {VXK_OPERATOR_MEAN, .mean = {1, {-1}, true}},
        {VXK_OPERATOR_SOFTMAX, .axis = 3},
        {VXK_OPERATOR_RESIZE3D,
         .resize3d = {.scale = {2, 2, 2}, .coordinates = VXK_ALIGN_CORNERS, .layout = VXK_NCDHW}},
        {VXK_OPERATOR_RESIZE3D, .resize3d = {.size = {12, 8, 8}, .layout = VXK_NCDHW}},
        {VXK_OPERATOR_RESHAPE, .shape = {5, {1, 2, 8, 4, 16}}},
        {VXK_OPERATOR_SLICE, .slice = {1, {{2, INT64_MAX, INT64_MIN, -1}}}},
        {VXK_OPERATOR_ELEMENTWISE, .elementwise = {1, .steps = {{.kind = VXK_STEP_ADD}}}},
    };
    for (const vxk_operator *op = operators; op < operators + VXK_COUNT(operators); op++) {
        network n = start(SHAPE(VXK_F32, 1, 2, 8, 8, 8));
        add(&n, *op,
            op->kind == VXK_OPERATOR_ELEMENTWISE ? constant(&n, SHAPE(VXK_F32, 8), &(test_random){0}) : -1);
        assert_fails(vxk_graph_reach(n.graph, n.input, n.last, &(vxk_reach){0}), VXK_ERROR_UNSUPPORTED,
                     "'tried'");
        assert_contains(vxk_last_error(), vxk_operator_name(op->kind));
        vxk_graph_destroy(n.graph);
    }
}

static void a_product_with_a_term_for_each_place_is_not_local(void **state) {
    (void)state;
    test_random random = {0};
    network n = start(SHAPE(VXK_F32, 1, 2, 8, 8, 8));
    add(&n, (vxk_operator){VXK_OPERATOR_TRANSPOSE, .transpose = {5, {0, 2, 3, 4, 1}}}, -1);
    vxk_value inputs[] = {n.last, constant(&n, SHAPE(VXK_F32, 2, 3), &random),
                          constant(&n, SHAPE(VXK_F32, 8, 3), &random)};
    assert_ok(vxk_graph_add(n.graph, NULL, &(vxk_operator){.kind = VXK_OPERATOR_MATMUL}, inputs, 3, &n.last));
    add(&n, (vxk_operator){VXK_OPERATOR_ARGMAX, .argmax.axis = -1}, -1);
    assert_fails(vxk_graph_reach(n.graph, n.input, n.last, &(vxk_reach){0}), VXK_ERROR_UNSUPPORTED, "matmul");
    vxk_graph_destroy(n.graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tile_is_exact_inside_its_halo),
                                       cmocka_unit_test(the_halo_is_no_wider_than_it_must_be),
                                       cmocka_unit_test(what_is_not_local_is_named),
                                       cmocka_unit_test(a_product_with_a_term_for_each_place_is_not_local)};
    return RUN_TESTS(tests);
}
