// Operators that move elements.
#include "onnx/importer.h"

static void read_concat(onnx_attributes *a, onnx_settings *s) {
    if (a->opset >= 4) vxk_onnx_require(a, "axis");
    s->axis = vxk_onnx_axis_attribute(a, 1);
}

static vxk_value add_concat(onnx_importer *im, const onnx_settings *s) {
    vxk_value *xs = vxk_onnx_inputs(im);
    size_t count = 0, total = im->node->proto->n_input;
    if (!xs) return ONNX_NONE;
    // PyTorch lets an empty list join tensors of any rank.
    for (size_t i = 0; i < total; i++) {
        vxk_tensor tensor = vxk_onnx_describe(im, xs[i]);
        if (tensor.rank != 1 || tensor.shape[0] || (i + 1 == total && !count)) xs[count++] = xs[i];
    }
    return vxk_onnx_concat(im, s->axis, xs, count);
}

static vxk_value add_tile(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    onnx_integers repeats = vxk_onnx_integers(im, vxk_onnx_input(im, 1));
    ONNX_REQUIRE(im, repeats.count == (size_t)tensor.rank, "it has %zu repeats for %s", repeats.count,
                 TENSOR_TEXT(&tensor));
    vxk_operator op = {VXK_OPERATOR_TILE, .tile = {.rank = tensor.rank}};
    for (int i = 0; i < tensor.rank; i++) op.tile.repeats[i] = repeats.values[i];
    return ONNX_ADD(im, &op, x);
}

enum { PAD_WRAP = VXK_PAD_REFLECT + 1 };

static void read_pad(onnx_attributes *a, onnx_settings *s) {
    s->option = ONNX_CHOICE(a, "mode", "constant", "edge", "reflect", "wrap");
    s->sizes = vxk_onnx_any_ints(a, "pads");
    if (s->sizes.values) s->scalar.real = vxk_onnx_float(a, "value", 0);
}

static vxk_value wrap_axis(onnx_importer *im, vxk_value x, int axis, int64_t before, int64_t after) {
    if (!before && !after) return x;
    int64_t extent = vxk_onnx_describe(im, x).shape[axis];
    ONNX_SUPPORT(im, vxk_min(before, after) >= 0 && vxk_max(before, after) <= extent,
                 "it wraps by %" PRId64 " and %" PRId64 ", outside 0 to the extent %" PRId64, before, after,
                 extent);
    vxk_value end = vxk_onnx_slice(im, x, axis, extent - before, extent),
              start = vxk_onnx_slice(im, x, axis, 0, after);
    return vxk_onnx_concat(im, axis, (vxk_value[]){end, x, start}, 3);
}

static vxk_value add_pad(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0), value = vxk_onnx_input(im, 2);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    onnx_integers pads = vxk_onnx_list(im, s->sizes, 1), axes = vxk_onnx_integers(im, vxk_onnx_input(im, 3));
    size_t count = axes.values ? axes.count : (size_t)tensor.rank;
    vxk_onnx_axis_set(im, axes, tensor.rank);
    ONNX_REQUIRE(im, pads.count == 2 * count, "it has %zu pads for %zu axes", pads.count, count);
    vxk_operator op = {VXK_OPERATOR_PAD, .pad = {.mode = s->option}};
    for (size_t i = 0; i < count; i++) {
        int axis = axes.values ? vxk_onnx_axis(im, axes.values[i], tensor.rank) : (int)i;
        op.pad.before[axis] = pads.values[i];
        op.pad.after[axis] = pads.values[count + i];
        if (s->option == PAD_WRAP) x = wrap_axis(im, x, axis, op.pad.before[axis], op.pad.after[axis]);
    }
    if (s->option == PAD_WRAP) return x;
    onnx_reals constant = vxk_onnx_reals(im, value);
    ONNX_REQUIRE(im, constant.count <= 1, "it has %zu constant values", constant.count);
    op.pad.value = constant.count ? constant.values[0] : s->scalar.real;
    return ONNX_ADD(im, &op, x);
}

static void read_gather(onnx_attributes *a, onnx_settings *s) { s->axis = vxk_onnx_axis_attribute(a, 0); }

// Each run of consecutive indices is a slice.
static vxk_value gather_runs(onnx_importer *im, vxk_value x, int axis, onnx_integers indices) {
    enum { MAX_RUNS = 4096 };
    int64_t extent = vxk_onnx_describe(im, x).shape[axis];
    vxk_value *runs = vxk_onnx_scratch(im, indices.count, sizeof *runs);
    size_t count = 0;
    for (size_t i = 0, first = 0; i < indices.count; i++) {
        int64_t index = indices.values[i];
        ONNX_REQUIRE(im, index >= -extent && index < extent,
                     "index %" PRId64 " is outside an axis of %" PRId64, index, extent);
        if (i + 1 < indices.count && index != -1 && indices.values[i + 1] == index + 1) continue;
        ONNX_SUPPORT(im, count < MAX_RUNS, "its indices form over %d runs of consecutive ones", MAX_RUNS);
        runs[count++] = vxk_onnx_slice(im, x, axis, indices.values[first], index == -1 ? extent : index + 1);
        first = i + 1;
    }
    if (!count) return vxk_onnx_slice(im, x, axis, 0, 0);
    return count == 1 ? runs[0] : vxk_onnx_concat(im, axis, runs, count);
}

static vxk_value add_gather(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0), indices = vxk_onnx_input(im, 1);
    vxk_tensor data = vxk_onnx_describe(im, x), picks = vxk_onnx_describe(im, indices);
    int axis = vxk_onnx_axis(im, s->axis, data.rank);
    if (im->status != VXK_OK) return ONNX_NONE;
    vxk_shape shape = {.rank = vxk_onnx_rank(im, (size_t)data.rank - 1 + (size_t)picks.rank)};
    for (int i = 0; i < shape.rank; i++) {
        bool is_picked = i >= axis && i < axis + picks.rank;
        shape.extents[i] = is_picked ? picks.shape[i - axis] : data.shape[i < axis ? i : i + 1 - picks.rank];
    }
    return vxk_onnx_reshape(im, gather_runs(im, x, axis, vxk_onnx_integers(im, indices)), shape);
}

static void read_block_size(onnx_attributes *a, onnx_settings *s) {
    vxk_onnx_require(a, "blocksize");
    s->scalar.integer = vxk_onnx_int(a, "blocksize", 1, 1, 1 << 10);
}

static void read_depth_to_space(onnx_attributes *a, onnx_settings *s) {
    read_block_size(a, s);
    s->option = ONNX_CHOICE(a, "mode", "DCR", "CRD");
}

static vxk_value rearrange(onnx_importer *im, vxk_shape split, vxk_transpose_params order, vxk_shape joined) {
    vxk_operator op = {VXK_OPERATOR_TRANSPOSE, .transpose = order};
    return vxk_onnx_reshape(im, ONNX_ADD(im, &op, vxk_onnx_reshape(im, vxk_onnx_input(im, 0), split)),
                            joined);
}

static vxk_value add_depth_to_space(onnx_importer *im, const onnx_settings *s) {
    vxk_tensor x = vxk_onnx_describe(im, vxk_onnx_input(im, 0));
    int64_t b = s->scalar.integer, n = x.shape[0], c = x.shape[1] / (b * b), h = x.shape[2], w = x.shape[3];
    ONNX_REQUIRE(im, x.rank == 4 && x.shape[1] == c * b * b, "%s has no blocks of %" PRId64, TENSOR_TEXT(&x),
                 b);
    vxk_shape joined = {4, {n, c, h * b, w * b}};
    if (s->option)
        return rearrange(im, (vxk_shape){6, {n, c, b, b, h, w}},
                         (vxk_transpose_params){6, {0, 1, 4, 2, 5, 3}}, joined);
    return rearrange(im, (vxk_shape){6, {n, b, b, c, h, w}}, (vxk_transpose_params){6, {0, 3, 4, 1, 5, 2}},
                     joined);
}

static vxk_value add_space_to_depth(onnx_importer *im, const onnx_settings *s) {
    vxk_tensor x = vxk_onnx_describe(im, vxk_onnx_input(im, 0));
    int64_t b = s->scalar.integer, n = x.shape[0], c = x.shape[1], h = x.shape[2] / b, w = x.shape[3] / b;
    ONNX_REQUIRE(im, x.rank == 4 && x.shape[2] == h * b && x.shape[3] == w * b,
                 "%s has no blocks of %" PRId64, TENSOR_TEXT(&x), b);
    return rearrange(im, (vxk_shape){6, {n, c, h, b, w, b}}, (vxk_transpose_params){6, {0, 3, 5, 1, 2, 4}},
                     (vxk_shape){4, {n, c * b * b, h, w}});
}

const onnx_operator vxk_onnx_copies[] = {
    {"Concat", 1, ONNX_ANY, read_concat, .add = add_concat},
    {"Tile", 2, 2, .add = add_tile, .parameters = ONNX_INPUT(1)},
    {"Pad", 1, 4, read_pad, add_pad, .parameters = ONNX_INPUTS_FROM(1)},
    {"Gather", 2, 2, read_gather, add_gather, .parameters = ONNX_INPUT(1)},
    {"DepthToSpace", 1, 1, read_depth_to_space, .add = add_depth_to_space},
    {"SpaceToDepth", 1, 1, read_block_size, .add = add_space_to_depth},
    {0},
};
