#include "support/network.h"

#include "base/text.h"
#include <math.h>
#include <voxkern/trial.h>

test_network new_network(uint64_t seed) {
    test_network n = {.random = {seed}};
    assert_ok(vxk_graph_create(&n.graph));
    return n;
}

void free_network(test_network *n) {
    for (size_t i = 0; i < n->input_count; i++) free_tensor(&n->inputs[i]);
    vxk_graph_destroy(n->graph);
}

vxk_value network_input(test_network *n, vxk_tensor like) {
    test_tensor *input = &n->inputs[n->input_count++];
    *input = strided_tensor(like, &n->random);
    fill_random(&input->view, &n->random);
    vxk_value value = 0;
    assert_ok(vxk_graph_input(n->graph, &like, &value));
    return value;
}

void network_output(test_network *n, vxk_value value) { n->outputs[n->output_count++] = value; }

vxk_tensor shape_of_value(const test_network *n, vxk_value value) {
    vxk_tensor tensor;
    assert_ok(vxk_graph_describe(n->graph, value, &tensor));
    return tensor;
}

vxk_value network_constant(test_network *n, vxk_tensor like, double centre, double spread) {
    test_tensor constant = strided_tensor(like, &n->random);
    for (int64_t i = 0; i < count_elements(&like); i++)
        set_element(&constant.view, i, centre + spread * random_real(&n->random));
    vxk_value value = 0;
    assert_ok(vxk_graph_constant(n->graph, &constant.view, &value));
    free_tensor(&constant);
    return value;
}

vxk_value network_add(test_network *n, vxk_operator op, const vxk_value *inputs, size_t count) {
    vxk_value value = 0;
    assert_ok(vxk_graph_add(n->graph, NULL, &op, inputs, count, &value));
    return value;
}

vxk_value network_convolve(test_network *n, vxk_value x, int64_t channels, int64_t kernel,
                           vxk_conv3d_params params) {
    vxk_tensor weights = shape_of_value(n, x);
    int64_t inputs = weights.shape[1], groups = params.groups ? params.groups : 1;
    weights.shape[0] = params.transposed ? inputs : channels;
    weights.shape[1] = (params.transposed ? channels : inputs) / groups;
    for (int i = 2; i < weights.rank; i++) weights.shape[i] = kernel;
    params.layout = VXK_NCDHW;
    params.weights_layout = VXK_OIDHW;
    double spread = sqrt(3.0 * (double)channels / (double)count_elements(&weights));
    vxk_value w = network_constant(n, weights, 0, spread);
    vxk_value bias = network_constant(n, SHAPE(weights.dtype, channels), 0, 0.5);
    return ADD_NODE(n, (x, w, bias), .kind = VXK_OPERATOR_CONV3D, .conv3d = params);
}

vxk_value network_normalize(test_network *n, vxk_value x, int64_t groups) {
    vxk_tensor like = SHAPE(VXK_F32, shape_of_value(n, x).shape[1]);
    vxk_value inputs[5] = {x};
    for (int i = 1; i < 5; i++) inputs[i] = network_constant(n, like, i == 1 || i == 4, 0.5);
    vxk_operator op = {.kind = groups < 0 ? VXK_OPERATOR_BATCH_NORM : VXK_OPERATOR_NORM,
                       .norm = {.layout = VXK_NCDHW, .groups = vxk_max(0, groups), .epsilon = 0.01F}};
    return network_add(n, op, inputs, groups < 0 ? 5 : 3);
}

vxk_plan *plan_network(const test_network *n, vxk_device *device, vxk_plan_params params) {
    vxk_plan *plan = NULL;
    assert_ok(vxk_plan_create(device, n->graph, n->outputs, n->output_count, &params, &plan));
    return plan;
}

const char *layers_of(const vxk_plan *plan) {
    static char text[4096];
    const vxk_plan_info *info = vxk_plan_get_info(plan);
    text[0] = '\0';
    for (size_t i = 0; i < info->layer_count; i++)
        vxk_append(text, sizeof text, "%s%s", i ? " " : "", info->layers[i].operators);
    return text;
}

static void run_plan(test_network *n, vxk_plan *plan, test_tensor *outputs) {
    vxk_tensor xs[MAX_NETWORK_PORTS], ys[MAX_NETWORK_PORTS];
    for (size_t i = 0; i < n->input_count; i++) xs[i] = n->inputs[i].view;
    for (size_t i = 0; i < n->output_count; i++) {
        outputs[i] = strided_tensor(vxk_plan_get_info(plan)->outputs[i], &n->random);
        ys[i] = outputs[i].view;
    }
    assert_ok(vxk_plan_run(plan, xs, ys, NULL));
}

const char *compare_plan(test_network *n, vxk_plan *plan, double bound) {
    static char message[8192];
    test_tensor actual[MAX_NETWORK_PORTS], expected[MAX_NETWORK_PORTS];
    vxk_plan *unfused = plan_network(n, named_device("reference"), (vxk_plan_params){.unfused = true});
    run_plan(n, unfused, expected);
    vxk_plan_destroy(unfused);
    run_plan(n, plan, actual);
    message[0] = '\0';
    for (size_t i = 0; i < n->output_count; i++) {
        if (vxk_compare(&actual[i].view, &expected[i].view, bound, NULL) != VXK_OK)
            vxk_append(message, sizeof message, "output %zu, after %s: %s. ", i, layers_of(plan),
                       vxk_last_error());
        if (!guards_are_intact(&actual[i]))
            vxk_append(message, sizeof message, "output %zu was written outside its elements. ", i);
        free_tensor(&actual[i]);
        free_tensor(&expected[i]);
    }
    return message[0] ? message : NULL;
}
