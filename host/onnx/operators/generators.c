// Operators that make constants, from attributes and shapes.
#include "onnx/importer.h"

#include <math.h>

static vxk_tensor list_of(vxk_dtype dtype, size_t count, const void *values) {
    return (vxk_tensor){.dtype = dtype, .rank = 1, .shape = {(int64_t)count}, .data = (void *)values};
}

// A second value is left unasked for, and so refused.
static void read_constant(onnx_attributes *a, onnx_settings *s) {
    if (vxk_onnx_has(a, "value_float")) {
        s->scalar.real = vxk_onnx_float(a, "value_float", 0);
        s->tensor = (vxk_tensor){.dtype = VXK_F32, .data = &s->scalar};
    } else if (vxk_onnx_has(a, "value_int")) {
        s->scalar.integer = vxk_onnx_int(a, "value_int", 0, INT64_MIN, INT64_MAX);
        s->tensor = (vxk_tensor){.dtype = VXK_S64, .data = &s->scalar};
    } else if (vxk_onnx_has(a, "value_floats")) {
        onnx_floats floats = vxk_onnx_floats(a, "value_floats");
        s->tensor = list_of(VXK_F32, floats.count, floats.values);
    } else if (vxk_onnx_has(a, "value_ints")) {
        onnx_integers integers = vxk_onnx_any_ints(a, "value_ints");
        s->tensor = list_of(VXK_S64, integers.count, integers.values);
    } else {
        vxk_onnx_require(a, "value");
        vxk_onnx_tensor(a, "value", &s->tensor);
    }
}

static vxk_value add_constant(onnx_importer *im, const onnx_settings *s) {
    return s->tensor.data == &s->scalar ? vxk_onnx_constant(im, &s->tensor) : vxk_onnx_borrow(im, &s->tensor);
}

static void read_constant_of_shape(onnx_attributes *a, onnx_settings *s) {
    s->option = vxk_onnx_tensor(a, "value", &s->tensor);
}

static vxk_value add_constant_of_shape(onnx_importer *im, const onnx_settings *s) {
    vxk_value value = s->option ? vxk_onnx_borrow(im, &s->tensor) : vxk_onnx_number(im, VXK_F32, 0);
    vxk_shape shape = vxk_onnx_shape_from(im, vxk_onnx_integers(im, vxk_onnx_input(im, 0)));
    return vxk_onnx_expand(im, vxk_onnx_reshape(im, value, (vxk_shape){0}), shape);
}

static void read_shape(onnx_attributes *a, onnx_settings *s) {
    s->op.slice.ranges[0].start = vxk_onnx_int(a, "start", 0, INT64_MIN, INT64_MAX);
    s->op.slice.ranges[0].stop = vxk_onnx_int(a, "end", INT64_MAX, INT64_MIN, INT64_MAX);
}

static vxk_value add_shape(onnx_importer *im, const onnx_settings *s) {
    vxk_tensor x = vxk_onnx_describe(im, vxk_onnx_input(im, 0)),
               extents = list_of(VXK_S64, (size_t)x.rank, x.shape);
    vxk_range range = s->op.slice.ranges[0];
    return vxk_onnx_slice(im, vxk_onnx_constant(im, &extents), 0, range.start, range.stop);
}

static vxk_value add_size(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    vxk_tensor x = vxk_onnx_describe(im, vxk_onnx_input(im, 0));
    return vxk_onnx_number(im, VXK_S64, vxk_element_count(&x));
}

static vxk_value real_range(onnx_importer *im, const vxk_value *inputs) {
    double start = vxk_onnx_real(im, inputs[0], 0), limit = vxk_onnx_real(im, inputs[1], 0);
    double delta = vxk_onnx_real(im, inputs[2], 1), steps = ceil((limit - start) / delta);
    ONNX_REQUIRE(im, delta != 0 && steps <= (double)ONNX_MAX_ELEMENTS,
                 "it never gets from %g to %g in steps of %g", start, limit, delta);
    uint64_t count = steps > 0 ? (uint64_t)steps : 0;
    double *values = vxk_onnx_scratch(im, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++) values[i] = start + (double)i * delta;
    vxk_tensor list = list_of(VXK_F64, (size_t)count, values);
    return vxk_onnx_constant(im, &list);
}

// Unsigned, since the distance between two integers may not be one.
static vxk_value integer_range(onnx_importer *im, const vxk_value *inputs) {
    int64_t start = vxk_onnx_integer(im, inputs[0], 0), limit = vxk_onnx_integer(im, inputs[1], 0);
    int64_t delta = vxk_onnx_integer(im, inputs[2], 1);
    ONNX_REQUIRE(im, delta, "its step is 0");
    uint64_t count = 0;
    if (delta > 0 && limit > start) count = ((uint64_t)limit - (uint64_t)start - 1) / (uint64_t)delta + 1;
    if (delta < 0 && limit < start)
        count = ((uint64_t)start - (uint64_t)limit - 1) / (0 - (uint64_t)delta) + 1;
    uint64_t *values = vxk_onnx_scratch(im, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++) values[i] = (uint64_t)start + i * (uint64_t)delta;
    vxk_tensor list = list_of(VXK_S64, (size_t)count, values);
    return vxk_onnx_constant(im, &list);
}

static vxk_value add_range(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    const vxk_value *inputs = vxk_onnx_inputs(im);
    if (!inputs) return ONNX_NONE;
    vxk_dtype dtype = vxk_onnx_describe(im, inputs[0]).dtype;
    return vxk_onnx_convert(im, vxk_is_float(dtype) ? real_range(im, inputs) : integer_range(im, inputs),
                            dtype);
}

const onnx_operator vxk_onnx_generators[] = {
    {"Constant", 0, 0, read_constant, .add = add_constant},
    {"ConstantOfShape", 1, 1, read_constant_of_shape, add_constant_of_shape, .parameters = ONNX_INPUT(0)},
    {"Shape", 1, 1, read_shape, add_shape, .described = ONNX_INPUT(0)},
    {"Size", 1, 1, .add = add_size, .described = ONNX_INPUT(0)},
    {"Range", 3, 3, .add = add_range, .parameters = ONNX_INPUTS_FROM(0)},
    {0},
};
