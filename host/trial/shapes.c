#include "trial/shapes.h"

#include "base/error.h"
#include "base/numbers.h"
#include "ops/operator.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_TENSORS = 1 << 20 };

// Seeded values are uniform over all 256 steps. These scales spread the outputs over most of theirs.
static void default_quantization(vxk_problem *p) {
    vxk_quantization *q = &p->op.quantization;
    int32_t middle = p->sizes.dtype == VXK_U8 ? 128 : 0;
    if (q->x_scale == 0) q->x_scale = 1.0F / 128;
    if (q->w_scale == 0) q->w_scale = (float)(1 / (128 * sqrt(vxk_problem_terms(p))));
    if (q->y_scale == 0) q->y_scale = 1.0F / 128;
    if (q->x_zero == VXK_UNSET_ZERO) q->x_zero = middle - 8;
    if (q->w_zero == VXK_UNSET_ZERO) q->w_zero = p->weights.dtype == VXK_U8 ? 128 : 0;
    if (q->y_zero == VXK_UNSET_ZERO) q->y_zero = middle + 5;
}

static vxk_status shape_weights(vxk_problem *p) {
    const vxk_problem_sizes *s = &p->sizes;
    const vxk_conv3d_params *params = &p->op.conv3d;
    int64_t groups = vxk_max(params->groups, 1), split = params->transposed ? s->cout : s->cin;
    VXK_REQUIRE(split % groups == 0, "%" PRId64 " groups do not divide %" PRId64 " %s channels", groups,
                split, params->transposed ? "output" : "input");
    bool oidhw = params->weights_layout == VXK_OIDHW;
    p->weights = (vxk_tensor){.dtype = s->weights_dtype, .rank = 5};
    memcpy(p->weights.shape + (oidhw ? 2 : 0), s->kernel, sizeof s->kernel);
    p->weights.shape[oidhw ? 1 : 3] = split / groups;
    p->weights.shape[oidhw ? 0 : 4] = params->transposed ? s->cin : s->cout;
    return vxk_check_shape(&p->weights, "weights");
}

static vxk_status shape_conv3d(vxk_problem *p) {
    const vxk_problem_sizes *s = &p->sizes;
    const char *missing = s->in[0] == VXK_UNSET       ? "in"
                          : s->cin == VXK_UNSET       ? "cin"
                          : s->cout == VXK_UNSET      ? "cout"
                          : s->kernel[0] == VXK_UNSET ? "kernel"
                                                      : NULL;
    VXK_REQUIRE(!missing, "'%s' is missing, as in conv3d:f32,in=32,cin=8,cout=8,kernel=3", missing);
    VXK_TRY(shape_weights(p));
    vxk_conv3d_params *params = &p->op.conv3d;
    bool quantized = vxk_dtype_size(s->dtype) == 1;
    p->xs[0] = (vxk_tensor){.dtype = s->dtype, .rank = 5, .shape = {s->batch}};
    p->xs[0].shape[vxk_channel_axis(params->layout)] = s->cin;
    memcpy(p->xs[0].shape + vxk_depth_axis(params->layout), s->in, sizeof s->in);
    p->bias = (vxk_tensor){.dtype = quantized ? VXK_S32 : s->dtype, .rank = 1, .shape = {s->cout}};
    if (quantized) default_quantization(p);
    params->weights = &p->weights;
    params->bias = &p->bias;
    *params = vxk_operator_conv3d(&p->op, p->xs, 1);
    return vxk_conv3d_resolve(params, p->xs, &p->conv3d);
}

static void add_input(vxk_problem *p, vxk_dtype dtype, const vxk_shape *shape) {
    vxk_tensor *x = &p->xs[p->x_count++];
    *x = (vxk_tensor){.dtype = dtype, .rank = shape->rank};
    memcpy(x->shape, shape->extents, sizeof x->shape);
}

static void add_channel_inputs(vxk_problem *p, int count) {
    const vxk_shape *shape = &p->sizes.shape;
    int axis = p->op.norm.layout == VXK_NCDHW ? 1 : shape->rank - 1;
    vxk_shape channels = {1, {shape->rank > 1 ? shape->extents[axis] : 1}};
    for (int i = 0; i < count; i++) add_input(p, p->sizes.dtype, &channels);
}

static vxk_status add_operands(vxk_problem *p) {
    const vxk_problem_sizes *s = &p->sizes;
    size_t count = vxk_elementwise_input_count(&p->op.elementwise);
    VXK_REQUIRE(count <= VXK_COUNT(p->xs), "the steps take %zu inputs, and the most is %zu", count,
                VXK_COUNT(p->xs));
    VXK_REQUIRE(count > 1 || s->other.rank == VXK_UNSET, "'other' is given, but no step takes an operand");
    bool quantizes = strcmp(p->name, "quantize") == 0, dequantizes = strcmp(p->name, "dequantize") == 0;
    vxk_shape shape = s->other.rank != VXK_UNSET ? s->other
                      : quantizes || dequantizes ? (vxk_shape){0}
                                                 : s->shape;
    for (size_t i = 1; i < count; i++) add_input(p, s->dtype, &shape);
    if (quantizes) p->xs[2].dtype = p->op.elementwise.dtype; // the zero point
    if (dequantizes) p->xs[2].dtype = VXK_F32;               // the scale
    return VXK_OK;
}

static vxk_status shape_inputs(vxk_problem *p) {
    const vxk_problem_sizes *s = &p->sizes;
    if (p->op.kind == VXK_OPERATOR_CONV3D) {
        p->x_count = 1;
        return shape_conv3d(p);
    }
    VXK_REQUIRE(s->shape.rank != VXK_UNSET, "'shape' is missing, as in shape=1x32x32x32x8");
    add_input(p, s->dtype, &s->shape);
    switch (p->op.kind) {
    case VXK_OPERATOR_NORM: add_channel_inputs(p, 2); break;
    case VXK_OPERATOR_BATCH_NORM: add_channel_inputs(p, 4); break;
    case VXK_OPERATOR_ELEMENTWISE: return add_operands(p);
    case VXK_OPERATOR_MATMUL:
        VXK_REQUIRE(s->other.rank != VXK_UNSET, "'other' is missing: the shape of the second matrix");
        add_input(p, s->dtype, &s->other);
        if (s->addend.rank != VXK_UNSET) add_input(p, s->dtype, &s->addend);
        break;
    default: break;
    }
    return VXK_OK;
}

// The output was described for one input.
static vxk_status repeat_input(vxk_problem *p) {
    VXK_REQUIRE(p->sizes.count != VXK_UNSET, "'count' is missing: how many tensors to %s", p->name);
    p->x_count = (size_t)p->sizes.count;
    int64_t *extent = &p->y.shape[p->op.axis < 0 ? p->op.axis + p->y.rank : p->op.axis];
    VXK_REQUIRE(vxk_multiply(*extent, p->sizes.count, extent), "the output is too large");
    return vxk_check_shape(&p->y, "output");
}

vxk_status vxk_problem_shape(vxk_problem *p) {
    VXK_TRY(shape_inputs(p));
    p->distinct_inputs = p->x_count;
    VXK_TRY(vxk_operator_output(&p->op, p->xs, p->x_count, &p->y, &p->y_count));
    int64_t most = vxk_max(p->sizes.count, (int64_t)p->y_count);
    VXK_REQUIRE(most <= MAX_TENSORS, "%" PRId64 " tensors are more than a trial takes, %d", most,
                MAX_TENSORS);
    return vxk_joins_inputs(p->op.kind) ? repeat_input(p) : VXK_OK;
}
