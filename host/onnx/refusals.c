#include "onnx/refusals.h"

#include "base/numbers.h"
#include "base/text.h"
#include "onnx/operator.h"

static vxk_status add_refusal(onnx_pool *pool, onnx_refusals *refusals, const char *subject, const char *name,
                              const char *reason) {
    char sentence[VXK_MESSAGE_SIZE] = "";
    vxk_append(sentence, sizeof sentence, "%s '%s': %s", subject, SHOWN(name), reason);
    refusals->list[refusals->count] =
        (onnx_refusal){vxk_onnx_printable_copy(pool, subject), name, vxk_onnx_printable_copy(pool, reason)};
    refusals->sentences[refusals->count] = vxk_onnx_printable_copy(pool, sentence);
    VXK_TRY(pool->status);
    refusals->count++;
    return VXK_OK;
}

vxk_status vxk_onnx_refuse_node(onnx_network *network, onnx_refusals *refusals, const onnx_node *node,
                                const char *reason) {
    return add_refusal(&network->pool, refusals, SHOWN(node->proto->op_type), vxk_onnx_node_name(node->proto),
                       reason);
}

static void check_input(const onnx_node *node, size_t index, onnx_attributes *a) {
    const onnx_slot *input = node->inputs[index];
    vxk_tensor tensor;
    if (!input) {
        if (index < (size_t)node->kind->least_inputs && !vxk_onnx_has_input(node->kind->optional, index))
            vxk_onnx_refuse(a, "input %zu is missing", index);
    } else if (input->initializer && vxk_onnx_view_tensor(input->initializer, &tensor) != VXK_OK) {
        vxk_onnx_refuse(a, "input %zu: %s", index, vxk_last_error());
    } else if (input->from && node->kind->flags & ONNX_FOLDS_ONLY) {
        if (!*a->refusals)
            vxk_onnx_refuse(a, "it is supported only on shapes and weights, not on data from '%s'",
                            SHOWN(input->from->name));
    } else if (input->from && vxk_onnx_needs_constant(node->kind, index)) {
        vxk_onnx_refuse(a, "input %zu must be a constant, not data from '%s'", index,
                        SHOWN(input->from->name));
    }
}

static onnx_attributes check_node(const onnx_network *network, const onnx_node *node) {
    const VxkOnnx__Node *proto = node->proto;
    onnx_attributes a = {.node = proto};
    if (!node->kind) {
        if (vxk_onnx_is_default_domain(proto->domain))
            vxk_onnx_refuse(&a, "the operator is not supported");
        else
            vxk_onnx_refuse(&a, "the operator, of the domain %s, is not supported", SHOWN(proto->domain));
        return a;
    }
    onnx_settings settings;
    a = vxk_onnx_read_settings(network, node, &settings);
    if (vxk_onnx_is_default_domain(proto->domain) && (network->opset < 1 || network->opset > ONNX_MAX_OPSET))
        vxk_onnx_refuse(&a, "opset %d is outside 1 to %d", network->opset, ONNX_MAX_OPSET);
    if (proto->n_input < (size_t)node->kind->least_inputs || proto->n_input > (size_t)node->kind->most_inputs)
        vxk_onnx_refuse(&a, "it cannot have %zu inputs", proto->n_input);
    for (size_t i = 0; i < proto->n_input; i++) check_input(node, i, &a);
    for (size_t i = 1 + (size_t)node->kind->more_outputs; i < proto->n_output; i++)
        if (node->outputs[i] && node->outputs[i]->uses) vxk_onnx_refuse(&a, "output %zu is not supported", i);
    return a;
}

// An output may leave its type open.
static vxk_status check_port(const VxkOnnx__Port *port, bool is_input) {
    const VxkOnnx__TensorType *type = port->type ? port->type->tensor_type : NULL;
    if (!type && !is_input && (!port->type || !port->type->base.n_unknown_fields)) return VXK_OK;
    if (!type) return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "it is not a tensor");
    vxk_tensor tensor;
    VXK_TRY(vxk_onnx_declare(type->elem_type || is_input ? type->elem_type : 1,
                             type->shape ? type->shape->n_dim : 0, &tensor));
    for (int i = 0; i < tensor.rank; i++) tensor.shape[i] = vxk_max(0, type->shape->dim[i]->dim_value);
    return vxk_onnx_check_size(&tensor);
}

static vxk_status check_output(const onnx_network *network, size_t index) {
    const VxkOnnx__Tensor *initializer = network->outputs[index]->initializer;
    if (initializer) VXK_TRY(vxk_onnx_view_tensor(initializer, &(vxk_tensor){0}));
    return check_port(network->proto->graph->output[index], false);
}

vxk_status vxk_onnx_find_refusals(onnx_network *network, onnx_refusals *refusals) {
    onnx_pool *pool = &network->pool;
    size_t most = network->input_count + network->node_count + network->output_count;
    refusals->list = vxk_onnx_allocate(pool, most, sizeof *refusals->list);
    refusals->sentences = vxk_onnx_allocate(pool, most, sizeof *refusals->sentences);
    VXK_TRY(pool->status);
    for (size_t i = 0; i < network->input_count; i++)
        if (check_port(network->input_ports[i], true) != VXK_OK)
            VXK_TRY(add_refusal(pool, refusals, "input", network->inputs[i]->name, vxk_last_error()));
    for (size_t i = 0; i < network->node_count; i++) {
        onnx_attributes checked = check_node(network, network->nodes[i]);
        if (*checked.refusals)
            VXK_TRY(vxk_onnx_refuse_node(network, refusals, network->nodes[i], checked.refusals));
    }
    for (size_t i = 0; i < network->output_count; i++)
        if (check_output(network, i) != VXK_OK)
            VXK_TRY(add_refusal(pool, refusals, "output", network->outputs[i]->name, vxk_last_error()));
    return VXK_OK;
}

static bool are_alike(const onnx_refusal *a, const onnx_refusal *b) {
    return !strcmp(a->subject, b->subject) && !strcmp(a->reason, b->reason);
}

// Room is left for what callers put before it, and for the count at its end.
enum { LIST_SIZE = VXK_MESSAGE_SIZE - 1024, MAX_GROUPS = 100 };

// Names up to `most` of those like entry `first`. Returns how many it named.
static size_t write_group(const onnx_refusals *refusals, size_t first, size_t most,
                          char text[VXK_MESSAGE_SIZE]) {
    const onnx_refusal *leader = &refusals->list[first];
    size_t count = 0;
    vxk_append(text, VXK_MESSAGE_SIZE, "%s%s", *text ? "; " : "", leader->subject);
    for (const onnx_refusal *r = leader; r < refusals->list + refusals->count; r++)
        if (are_alike(leader, r) && count++ < most)
            vxk_append(text, VXK_MESSAGE_SIZE, "%s '%s'", r == leader ? "" : ",", SHOWN(r->name));
    if (count > most) vxk_append(text, VXK_MESSAGE_SIZE, " and %zu more", count - most);
    vxk_append(text, VXK_MESSAGE_SIZE, ": %s", leader->reason);
    return count < most ? count : most;
}

// Writes as many groups as fit. Returns whether that was all.
static bool write_groups(const onnx_refusals *refusals, size_t most, char text[VXK_MESSAGE_SIZE],
                         size_t *named) {
    size_t leaders[MAX_GROUPS], groups = 0;
    *text = '\0';
    *named = 0;
    for (size_t i = 0; i < refusals->count; i++) {
        size_t group = 0, length = strlen(text);
        while (group < groups && !are_alike(&refusals->list[leaders[group]], &refusals->list[i])) group++;
        if (group < groups) continue;
        size_t count = write_group(refusals, i, most, text);
        if (groups == MAX_GROUPS || strlen(text) >= LIST_SIZE) {
            text[length] = '\0';
            return false;
        }
        leaders[groups++] = i;
        *named += count;
    }
    return true;
}

// Names fewer nodes of each group until all groups fit.
vxk_status vxk_onnx_report_refusals(const onnx_refusals *refusals) {
    if (!refusals->count) return VXK_OK;
    char text[VXK_MESSAGE_SIZE];
    size_t named = 0;
    for (size_t most = 256; !write_groups(refusals, most, text, &named) && most > 1;) most /= 4;
    if (named < refusals->count)
        vxk_append(text, sizeof text, "; %zu of the %zu are not named here", refusals->count - named,
                   refusals->count);
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s", text);
}
