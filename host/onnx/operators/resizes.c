// Resize, and Upsample before it.
#include "onnx/importer.h"

#include <math.h>

enum { STRETCH, NOT_LARGER, NOT_SMALLER };

static void read_mode(onnx_attributes *a, onnx_settings *s) {
    s->op = (vxk_operator){
        VXK_OPERATOR_RESIZE3D,
        .resize3d = {.coordinates = VXK_ASYMMETRIC, .nearest = VXK_NEAREST_FLOOR, .layout = VXK_NCDHW}};
    s->op.resize3d.interpolation = ONNX_CHOICE(a, "mode", "nearest", "linear");
}

static void read_upsample(onnx_attributes *a, onnx_settings *s) {
    read_mode(a, s);
    if (a->opset < 9) s->scales = vxk_onnx_floats(a, "scales");
}

static void read_resize(onnx_attributes *a, onnx_settings *s) {
    read_mode(a, s);
    if (a->opset < 11) return;
    vxk_resize3d_params *p = &s->op.resize3d;
    p->coordinates =
        ONNX_CHOICE(a, "coordinate_transformation_mode", "half_pixel", "pytorch_half_pixel",
                    "half_pixel_symmetric", "align_corners", "asymmetric", "tf_half_pixel_for_nn");
    p->nearest = ONNX_CHOICE(a, "nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil");
    s->option = ONNX_CHOICE(a, "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller");
    s->axes = vxk_onnx_any_ints(a, "axes");
    vxk_onnx_only(a, "antialias", 0);
    // These matter only to the cubic mode and to tf_crop_and_resize, which are refused.
    vxk_onnx_accept(a, "cubic_coeff_a");
    vxk_onnx_accept(a, "exclude_outside");
    vxk_onnx_accept(a, "extrapolation_value");
}

// For each axis of the input. Zeros leave it as it is.
typedef struct target {
    int64_t size[VXK_MAX_RANK];
    float scale[VXK_MAX_RANK];
} target;

// One scale for all named axes, which makes the input fit into the sizes or cover them.
static void keep_aspect_ratio(const vxk_tensor *x, int policy, target *t) {
    double scale = policy == NOT_LARGER ? INFINITY : 0;
    for (int i = 0; i < x->rank; i++) {
        if (!t->size[i]) continue;
        double ratio = (double)t->size[i] / (double)x->shape[i];
        scale = policy == NOT_LARGER ? fmin(scale, ratio) : fmax(scale, ratio);
    }
    for (int i = 0; i < x->rank; i++) {
        if (!t->size[i]) continue;
        t->scale[i] = (float)scale;
        t->size[i] = (int64_t)fmin(fmax(1, round(scale * (double)x->shape[i])), (double)ONNX_MAX_ELEMENTS);
    }
}

static onnx_reals scales_of(onnx_importer *im, const onnx_settings *s, bool is_old) {
    if (!s->scales.values) return vxk_onnx_reals(im, vxk_onnx_input(im, is_old ? 1 : 2));
    vxk_tensor list = {.rank = 1, .shape = {(int64_t)s->scales.count}, .data = (void *)s->scales.values};
    return vxk_onnx_reals(im, vxk_onnx_borrow(im, &list));
}

static vxk_value read_target(onnx_importer *im, const onnx_settings *s, const vxk_tensor *x, target *t) {
    onnx_reals scales = scales_of(im, s, im->network->opset < 11 || vxk_onnx_is(im->node, "Upsample"));
    onnx_integers sizes = vxk_onnx_integers(im, vxk_onnx_input(im, 3));
    size_t count = s->axes.count ? s->axes.count : (size_t)x->rank;
    vxk_onnx_axis_set(im, s->axes, x->rank);
    ONNX_REQUIRE(im, scales.count + sizes.count == count && (!scales.count || !sizes.count),
                 "it has %zu scales and %zu sizes for %zu axes", scales.count, sizes.count, count);
    for (size_t i = 0; i < count; i++) {
        int axis = s->axes.count ? vxk_onnx_axis(im, s->axes.values[i], x->rank) : (int)i;
        double given = sizes.count ? (double)sizes.values[i] : (float)scales.values[i];
        ONNX_REQUIRE(im, given > 0 || (sizes.count && given == 0 && !x->shape[axis]), "axis %d has the %s %g",
                     axis, sizes.count ? "size" : "scale", given);
        if (sizes.count)
            t->size[axis] = sizes.values[i];
        else
            t->scale[axis] = (float)given;
    }
    if (sizes.count && s->option != STRETCH) keep_aspect_ratio(x, s->option, t);
    return ONNX_NONE;
}

static bool changes(const vxk_tensor *x, const target *t, int axis) {
    return t->scale[axis] ? t->scale[axis] != 1 : t->size[axis] && t->size[axis] != x->shape[axis];
}

// ONNX aligns the last corner with the scaled extent before it is rounded down. PyTorch and ONNX Runtime
// align it with the last voxel, so that is what their files mean.
static void align_whole_voxels(onnx_importer *im, vxk_value x, vxk_resize3d_params *p) {
    const char *producer = im->network->proto->producer_name;
    if (strcmp(producer, "pytorch") != 0 && strcmp(producer, "onnx.quantize") != 0) return;
    vxk_tensor input = vxk_onnx_describe(im, x), volume = {.rank = 5, .shape = {1, 1, 1, 1, 1}}, y;
    for (int i = 2; i < input.rank; i++) volume.shape[5 - input.rank + i] = input.shape[i];
    if (im->status != VXK_OK || vxk_resize3d_output(p, &volume, &y) != VXK_OK || !vxk_element_count(&y))
        return;
    for (int i = 0; i < 3; i++) {
        p->size[i] = y.shape[2 + i];
        p->scale[i] = 0;
    }
}

// ONNX Runtime's quantizer leaves a linear resize between 8-bit tensors, and cuts its result towards zero.
static vxk_value resize_volume(onnx_importer *im, vxk_operator *op, vxk_value x) {
    vxk_dtype dtype = vxk_onnx_describe(im, x).dtype;
    bool widens = (dtype == VXK_U8 || dtype == VXK_S8) && op->resize3d.interpolation != VXK_NEAREST;
    if (op->resize3d.coordinates == VXK_ALIGN_CORNERS) align_whole_voxels(im, x, &op->resize3d);
    return vxk_onnx_convert(im, ONNX_ADD(im, op, widens ? vxk_onnx_convert(im, x, VXK_F32) : x), dtype);
}

static vxk_value add_resize(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor input = vxk_onnx_describe(im, x);
    target t = {0};
    read_target(im, s, &input, &t);
    int first = 0, rank = input.rank;
    while (first < rank && !changes(&input, &t, first)) first++;
    if (first == rank) return x;
    ONNX_SUPPORT(im, rank - first <= 3, "it resizes axis %d of %s, and can resize only the last three", first,
                 TENSOR_TEXT(&input));
    vxk_operator op = s->op;
    vxk_shape volume = {5, {vxk_onnx_product(&input, 0, first), 1, 1, 1, 1}};
    for (int axis = first, i = 3 - (rank - first); axis < rank; axis++, i++) {
        volume.extents[2 + i] = input.shape[axis];
        op.resize3d.size[i] = t.size[axis];
        op.resize3d.scale[i] = t.scale[axis];
    }
    if (first >= 2 && rank <= 5) return resize_volume(im, &op, x);

    vxk_value y = resize_volume(im, &op, vxk_onnx_reshape(im, x, volume));
    vxk_tensor resized = vxk_onnx_describe(im, y);
    for (int axis = first; axis < rank; axis++) input.shape[axis] = resized.shape[5 - rank + axis];
    return vxk_onnx_reshape(im, y, vxk_onnx_shape_of(&input));
}

const onnx_operator vxk_onnx_resizes[] = {
    {"Resize", 2, 4, read_resize, add_resize, .parameters = ONNX_INPUTS_FROM(1), .optional = ONNX_INPUT(1),
     .flags = ONNX_LAYER},
    {"Upsample", 1, 2, read_upsample, add_resize, .parameters = ONNX_INPUT(1), .flags = ONNX_LAYER},
    {0},
};
