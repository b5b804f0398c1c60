// Operators that only look at a tensor in another way.
#include "onnx/importer.h"

static vxk_value add_identity(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    return vxk_onnx_input(im, 0);
}

static void read_dropout(onnx_attributes *a, onnx_settings *s) {
    vxk_onnx_accept(a, "seed");
    s->scalar.real = vxk_onnx_float(a, "ratio", 0.5F);
    s->option = a->opset < 7 && !vxk_onnx_flag(a, "is_test", false);
}

static vxk_value add_dropout(onnx_importer *im, const onnx_settings *s) {
    bool trains = vxk_onnx_integer(im, vxk_onnx_input(im, 2), s->option);
    ONNX_SUPPORT(im, !trains || vxk_onnx_real(im, vxk_onnx_input(im, 1), s->scalar.real) == 0,
                 "it is in training mode; export the network in evaluation mode");
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    onnx_binding *mask = vxk_onnx_output(im, 1);
    if (mask) {
        vxk_value kept = vxk_onnx_number(im, im->network->opset < 10 ? tensor.dtype : VXK_BOOL, 1);
        mask->value = vxk_onnx_expand(im, kept, vxk_onnx_shape_of(&tensor));
    }
    return x;
}

static void read_reshape(onnx_attributes *a, onnx_settings *s) {
    s->option = vxk_onnx_flag(a, "allowzero", false);
}

static vxk_value add_reshape(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    vxk_shape shape = vxk_onnx_shape_from(im, vxk_onnx_integers(im, vxk_onnx_input(im, 1)));
    for (int i = 0; i < shape.rank && !s->option; i++) {
        if (shape.extents[i]) continue;
        ONNX_REQUIRE(im, i < tensor.rank, "%s has no axis %d whose extent to keep", TENSOR_TEXT(&tensor), i);
        shape.extents[i] = tensor.shape[i];
    }
    vxk_value y = vxk_onnx_reshape(im, x, shape),
              earlier = vxk_onnx_binding(im, im->node->inputs[0])->unshaped;
    vxk_onnx_output(im, 0)->unshaped = x;
    if (earlier == ONNX_NONE) return y;
    // A reshape that undoes another, as the last of a group norm does, leaves neither in the graph.
    vxk_tensor before = vxk_onnx_describe(im, earlier), after = vxk_onnx_describe(im, y);
    return vxk_same_shape(&before, &after) ? earlier : y;
}

static void read_flatten(onnx_attributes *a, onnx_settings *s) { s->axis = vxk_onnx_axis_attribute(a, 1); }

static vxk_value add_flatten(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    int rank = vxk_onnx_describe(im, x).rank;
    return vxk_onnx_flatten(im, x, s->axis == rank ? rank : vxk_onnx_axis(im, s->axis, rank));
}

static void read_axes(onnx_attributes *a, onnx_settings *s) { s->axes = vxk_onnx_any_ints(a, "axes"); }

static vxk_value add_squeeze(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    unsigned named = vxk_onnx_axis_set(im, vxk_onnx_list(im, s->axes, 1), tensor.rank);
    vxk_shape shape = {0};
    for (int i = 0; i < tensor.rank; i++) {
        bool drops = named ? named >> i & 1 : tensor.shape[i] == 1;
        ONNX_REQUIRE(im, !drops || tensor.shape[i] == 1, "axis %d of %s is not 1", i, TENSOR_TEXT(&tensor));
        if (!drops) shape.extents[shape.rank++] = tensor.shape[i];
    }
    return vxk_onnx_reshape(im, x, shape);
}

static vxk_value add_unsqueeze(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    onnx_integers axes = vxk_onnx_list(im, s->axes, 1);
    ONNX_REQUIRE(im, axes.values, "it names no axes");
    vxk_shape shape = {.rank = vxk_onnx_rank(im, (size_t)tensor.rank + axes.count)};
    unsigned added = vxk_onnx_axis_set(im, axes, shape.rank);
    for (int i = 0, next = 0; i < shape.rank; i++)
        shape.extents[i] = added >> i & 1 ? 1 : tensor.shape[next++];
    return vxk_onnx_reshape(im, x, shape);
}

static vxk_value add_expand(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    vxk_shape shape = vxk_onnx_shape_from(im, vxk_onnx_integers(im, vxk_onnx_input(im, 1)));
    return vxk_onnx_expand(im, vxk_onnx_input(im, 0), shape);
}

static void read_transpose(onnx_attributes *a, onnx_settings *s) {
    s->axes = vxk_onnx_ints(a, "perm", -VXK_MAX_RANK, VXK_MAX_RANK - 1);
}

static vxk_value add_transpose(onnx_importer *im, const onnx_settings *s) {
    vxk_operator op = {VXK_OPERATOR_TRANSPOSE, .transpose = {.rank = vxk_onnx_rank(im, s->axes.count)}};
    for (int i = 0; i < op.transpose.rank; i++) op.transpose.axes[i] = (int)s->axes.values[i];
    return ONNX_ADD(im, &op, vxk_onnx_input(im, 0));
}

static void read_slice(onnx_attributes *a, onnx_settings *s) {
    read_axes(a, s);
    s->starts = vxk_onnx_any_ints(a, "starts");
    s->ends = vxk_onnx_any_ints(a, "ends");
}

static vxk_value add_slice(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    onnx_integers starts = vxk_onnx_list(im, s->starts, 1), ends = vxk_onnx_list(im, s->ends, 2);
    onnx_integers axes = vxk_onnx_list(im, s->axes, 3), steps = vxk_onnx_integers(im, vxk_onnx_input(im, 4));
    size_t count = starts.count;
    ONNX_REQUIRE(im,
                 starts.values && count <= (size_t)tensor.rank && ends.count == count &&
                     (!axes.count || axes.count == count) && (!steps.count || steps.count == count),
                 "it has %zu starts, %zu ends, %zu axes and %zu steps for %s", count, ends.count, axes.count,
                 steps.count, TENSOR_TEXT(&tensor));
    vxk_operator op = {VXK_OPERATOR_SLICE, .slice = {.count = (int)count}};
    for (size_t i = 0; i < count; i++) {
        int axis = vxk_onnx_axis(im, axes.count ? axes.values[i] : (int64_t)i, tensor.rank);
        int64_t step = steps.count ? steps.values[i] : 1;
        ONNX_REQUIRE(im, step, "the step along axis %d is 0", axis);
        // Unlike Python, ONNX moves a start before the first element onto it, for a negative step too.
        int64_t start = vxk_max(starts.values[i], -tensor.shape[axis]);
        op.slice.ranges[i] = (vxk_range){axis, start, ends.values[i], step};
    }
    return ONNX_ADD(im, &op, x);
}

static void read_split(onnx_attributes *a, onnx_settings *s) {
    s->axis = vxk_onnx_axis_attribute(a, 0);
    s->sizes = vxk_onnx_any_ints(a, "split");
    // The count of outputs says the same, but only this allows a shorter last part.
    s->option = vxk_onnx_has(a, "num_outputs");
    vxk_onnx_only(a, "num_outputs", (int64_t)a->node->n_output);
}

static vxk_value add_split(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0), first = ONNX_NONE;
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    int axis = vxk_onnx_axis(im, s->axis, tensor.rank);
    onnx_integers sizes = vxk_onnx_list(im, s->sizes, 1);
    size_t count = im->node->proto->n_output;
    int64_t extent = tensor.shape[axis], even = vxk_ceil_div(extent, (int64_t)count), start = 0;
    ONNX_REQUIRE(im, !sizes.count || sizes.count == count, "it has %zu sizes for %zu outputs", sizes.count,
                 count);
    ONNX_REQUIRE(im, sizes.count || s->option || extent % (int64_t)count == 0,
                 "axis %d of %s does not make %zu equal parts", axis, TENSOR_TEXT(&tensor), count);
    for (size_t i = 0; i < count; i++) {
        int64_t size = sizes.count ? sizes.values[i] : vxk_min(even, extent - start);
        ONNX_REQUIRE(im, size >= 0 && size <= extent - start && (i + 1 < count || size == extent - start),
                     "its sizes do not add up to axis %d of %s", axis, TENSOR_TEXT(&tensor));
        onnx_binding *part = vxk_onnx_output(im, i);
        if (part) part->value = vxk_onnx_slice(im, x, axis, start, start + size);
        if (part && i == 0) first = part->value;
        start += size;
    }
    return first;
}

const onnx_operator vxk_onnx_views[] = {
    {"Identity", 1, 1, .add = add_identity},
    {"Dropout", 1, 3, read_dropout, add_dropout, .parameters = ONNX_INPUTS_FROM(1), .more_outputs = 1},
    {"Reshape", 2, 2, read_reshape, add_reshape, .parameters = ONNX_INPUT(1)},
    {"Flatten", 1, 1, read_flatten, .add = add_flatten},
    {"Squeeze", 1, 2, read_axes, add_squeeze, .parameters = ONNX_INPUT(1)},
    {"Unsqueeze", 1, 2, read_axes, add_unsqueeze, .parameters = ONNX_INPUT(1)},
    {"Expand", 2, 2, .add = add_expand, .parameters = ONNX_INPUT(1)},
    {"Transpose", 1, 1, read_transpose, .add = add_transpose},
    {"Slice", 1, 5, read_slice, add_slice, .parameters = ONNX_INPUTS_FROM(1)},
    {"Split", 1, 2, read_split, add_split, .parameters = ONNX_INPUT(1), .more_outputs = ONNX_ANY},
    {0},
};
