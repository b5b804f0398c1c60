#include "onnx/importer.h"

#include <stdarg.h>
#include <stdio.h>

vxk_value vxk_onnx_fail(onnx_importer *im, vxk_status status, const char *format, ...) {
    if (im->status != VXK_OK) return ONNX_NONE;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    im->status = VXK_FAIL(status, "%s", message);
    return ONNX_NONE;
}

void *vxk_onnx_scratch(onnx_importer *im, uint64_t count, size_t size) {
    if (im->status != VXK_OK) return NULL;
    void *memory = vxk_onnx_allocate(&im->pool, count, size);
    im->status = im->pool.status;
    return memory;
}

vxk_value vxk_onnx_value(onnx_importer *im, const onnx_slot *slot) {
    if (!slot || im->status != VXK_OK) return ONNX_NONE;
    onnx_binding *binding = vxk_onnx_binding(im, slot);
    if (binding->value == ONNX_NONE && slot->initializer) {
        vxk_tensor tensor;
        im->status = vxk_onnx_view_tensor(slot->initializer, &tensor);
        binding->value = vxk_onnx_borrow(im, &tensor);
    }
    return binding->value;
}

vxk_value vxk_onnx_input_of(onnx_importer *im, const onnx_node *node, size_t index) {
    if (index >= node->proto->n_input) return ONNX_NONE;
    return node->values ? node->values[index] : vxk_onnx_value(im, node->inputs[index]);
}

vxk_value *vxk_onnx_inputs(onnx_importer *im) {
    vxk_value *values = vxk_onnx_scratch(im, im->node->proto->n_input, sizeof *values);
    for (size_t i = 0; values && i < im->node->proto->n_input; i++) {
        values[i] = vxk_onnx_input(im, i);
        if (values[i] == ONNX_NONE) vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "input %zu is missing", i);
    }
    return im->status == VXK_OK ? values : NULL;
}

onnx_binding *vxk_onnx_output(const onnx_importer *im, size_t index) {
    const onnx_slot *slot = index < im->node->proto->n_output ? im->node->outputs[index] : NULL;
    return slot && slot->uses ? vxk_onnx_binding(im, slot) : NULL;
}

vxk_tensor vxk_onnx_describe(onnx_importer *im, vxk_value value) {
    vxk_tensor tensor = {0};
    if (value == ONNX_NONE) vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "an input is missing");
    if (im->status == VXK_OK) im->status = vxk_graph_describe(im->graph, value, &tensor);
    return tensor;
}

int vxk_onnx_axis(onnx_importer *im, int64_t axis, int rank) {
    if (axis >= -rank && axis < rank) return (int)(axis < 0 ? axis + rank : axis);
    vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "there is no axis %" PRId64 " among %d", axis, rank);
    return 0;
}

int vxk_onnx_rank(onnx_importer *im, size_t rank) {
    if (im->status == VXK_OK) im->status = vxk_onnx_check_rank(rank);
    return im->status == VXK_OK ? (int)rank : 0;
}

unsigned vxk_onnx_axis_set(onnx_importer *im, onnx_integers axes, int rank) {
    unsigned set = 0;
    for (size_t i = 0; i < axes.count && im->status == VXK_OK; i++) {
        int axis = vxk_onnx_axis(im, axes.values[i], rank);
        if (set >> axis & 1) vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "axis %d is named twice", axis);
        set |= 1U << axis;
    }
    return set;
}

vxk_value vxk_onnx_add(onnx_importer *im, const vxk_operator *op, const vxk_value *inputs, size_t count) {
    if (im->status != VXK_OK) return ONNX_NONE;
    while (count && inputs[count - 1] == ONNX_NONE) count--;
    vxk_value y = ONNX_NONE;
    onnx_text name = vxk_onnx_shown(vxk_onnx_node_name(im->node->proto));
    im->status = vxk_graph_add(im->graph, name.text, op, inputs, count, &y);
    // The node is named again, with its operator, wherever the failure is reported.
    size_t length = strlen(name.text);
    if (im->status != VXK_OK && length && !strncmp(vxk_last_error(), name.text, length) &&
        vxk_last_error()[length] == ':')
        vxk_set_error("%s", vxk_last_error() + length + strlen(": "));
    vxk_tensor tensor = vxk_onnx_describe(im, y);
    if (im->status == VXK_OK) im->status = vxk_onnx_check_size(&tensor);
    return im->status == VXK_OK ? y : ONNX_NONE;
}

vxk_value vxk_onnx_borrow(onnx_importer *im, const vxk_tensor *tensor) {
    vxk_value value = ONNX_NONE;
    if (im->status == VXK_OK) im->status = vxk_graph_borrow(im->graph, tensor, &value);
    return im->status == VXK_OK ? value : ONNX_NONE;
}

vxk_value vxk_onnx_constant(onnx_importer *im, const vxk_tensor *tensor) {
    vxk_value value = ONNX_NONE;
    if (im->status == VXK_OK) im->status = vxk_graph_constant(im->graph, tensor, &value);
    return im->status == VXK_OK ? value : ONNX_NONE;
}

vxk_value vxk_onnx_number(onnx_importer *im, vxk_dtype dtype, int64_t number) {
    return vxk_onnx_convert(im, vxk_onnx_constant(im, &(vxk_tensor){.dtype = VXK_S64, .data = &number}),
                            dtype);
}

vxk_value vxk_onnx_convert(onnx_importer *im, vxk_value x, vxk_dtype dtype) {
    if (vxk_onnx_describe(im, x).dtype == dtype) return x;
    vxk_operator op = {VXK_OPERATOR_ELEMENTWISE, .elementwise = {.converts = true, .dtype = dtype}};
    return ONNX_ADD(im, &op, x);
}

static vxk_value view_as(onnx_importer *im, vxk_operator_kind kind, vxk_value x, vxk_shape shape) {
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    if (tensor.rank == shape.rank &&
        !memcmp(tensor.shape, shape.extents, (size_t)shape.rank * sizeof(int64_t)))
        return x;
    return ONNX_ADD(im, (&(vxk_operator){kind, .shape = shape}), x);
}

vxk_value vxk_onnx_reshape(onnx_importer *im, vxk_value x, vxk_shape shape) {
    return view_as(im, VXK_OPERATOR_RESHAPE, x, shape);
}

vxk_value vxk_onnx_expand(onnx_importer *im, vxk_value x, vxk_shape shape) {
    return view_as(im, VXK_OPERATOR_EXPAND, x, shape);
}

vxk_value vxk_onnx_flatten(onnx_importer *im, vxk_value x, int axis) {
    vxk_tensor t = vxk_onnx_describe(im, x);
    return vxk_onnx_reshape(
        im, x, (vxk_shape){2, {vxk_onnx_product(&t, 0, axis), vxk_onnx_product(&t, axis, t.rank)}});
}

vxk_value vxk_onnx_slice(onnx_importer *im, vxk_value x, int axis, int64_t start, int64_t stop) {
    vxk_operator op = {VXK_OPERATOR_SLICE, .slice = {1, {{axis, start, stop, 1}}}};
    return ONNX_ADD(im, &op, x);
}

vxk_value vxk_onnx_concat(onnx_importer *im, int axis, const vxk_value *xs, size_t count) {
    return vxk_onnx_add(im, &(vxk_operator){VXK_OPERATOR_CONCAT, .axis = axis}, xs, count);
}

vxk_value vxk_onnx_align(onnx_importer *im, vxk_value x, int axis, int rank) {
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    vxk_shape shape = vxk_onnx_shape_of(&tensor);
    ONNX_REQUIRE(im, axis + shape.rank <= rank, "%s does not fit from axis %d of %d", TENSOR_TEXT(&tensor),
                 axis, rank);
    while (shape.rank < rank - axis) shape.extents[shape.rank++] = 1;
    return vxk_onnx_reshape(im, x, shape);
}

vxk_shape vxk_onnx_shape_of(const vxk_tensor *tensor) {
    vxk_shape shape = {.rank = tensor->rank};
    memcpy(shape.extents, tensor->shape, sizeof shape.extents);
    return shape;
}

vxk_shape vxk_onnx_shape_from(onnx_importer *im, onnx_integers extents) {
    vxk_shape shape = {.rank = vxk_onnx_rank(im, extents.count)};
    for (int i = 0; i < shape.rank; i++) shape.extents[i] = extents.values[i];
    return shape;
}

int64_t vxk_onnx_product(const vxk_tensor *tensor, int begin, int end) {
    int64_t product = 1;
    for (int i = begin; i < end; i++) product *= tensor->shape[i];
    return product;
}

// `dtype` has 8 bytes.
static const void *gather(onnx_importer *im, vxk_value value, vxk_dtype dtype, size_t *count) {
    enum { SIZE = 8 };
    *count = 0;
    if (value == ONNX_NONE) return NULL;
    vxk_tensor view = vxk_onnx_describe(im, value);
    if (!view.data)
        vxk_onnx_fail(im, VXK_ERROR_UNSUPPORTED, "its input %s must be a constant", TENSOR_TEXT(&view));
    int64_t total = vxk_element_count(&view);
    char *elements = vxk_onnx_scratch(im, (uint64_t)total, SIZE);
    view = vxk_onnx_describe(im, vxk_onnx_convert(im, value, dtype));
    if (im->status != VXK_OK) return NULL;
    for (int64_t i = 0; i < total; i++) {
        int64_t offset = view.offset, rest = i;
        for (int axis = view.rank; axis--; rest /= view.shape[axis])
            offset += rest % view.shape[axis] * view.strides[axis] * SIZE;
        memcpy(elements + i * SIZE, (const char *)view.data + offset, SIZE);
    }
    *count = (size_t)total;
    return elements;
}

onnx_integers vxk_onnx_integers(onnx_importer *im, vxk_value value) {
    onnx_integers list = {0};
    if (value == ONNX_NONE) return list;
    vxk_tensor tensor = vxk_onnx_describe(im, value);
    if (vxk_is_float(tensor.dtype) && vxk_element_count(&tensor))
        vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "its input %s must be of integers", TENSOR_TEXT(&tensor));
    list.values = gather(im, value, VXK_S64, &list.count);
    return list;
}

onnx_reals vxk_onnx_reals(onnx_importer *im, vxk_value value) {
    onnx_reals list = {0};
    list.values = gather(im, value, VXK_F64, &list.count);
    return list;
}

static bool is_single(onnx_importer *im, vxk_value value, size_t count) {
    if (value != ONNX_NONE && count != 1)
        vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "an input has %zu elements, and must have one", count);
    return count == 1;
}

int64_t vxk_onnx_integer(onnx_importer *im, vxk_value value, int64_t fallback) {
    onnx_integers list = vxk_onnx_integers(im, value);
    return is_single(im, value, list.count) ? list.values[0] : fallback;
}

double vxk_onnx_real(onnx_importer *im, vxk_value value, double fallback) {
    onnx_reals list = vxk_onnx_reals(im, value);
    return is_single(im, value, list.count) ? list.values[0] : fallback;
}

onnx_integers vxk_onnx_list(onnx_importer *im, onnx_integers attribute, size_t input) {
    vxk_value value = vxk_onnx_input(im, input);
    if (!attribute.values) return vxk_onnx_integers(im, value);
    if (value != ONNX_NONE)
        vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "input %zu is also given as an attribute", input);
    return attribute;
}
