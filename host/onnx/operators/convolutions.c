// Operators that slide a window over one to three axes.
#include "onnx/operators/convolutions.h"

enum { MAX_STEP = 1 << 20, MAX_EXTENT = 1 << 30 };

static void read_window(onnx_attributes *a, onnx_window *w) {
    w->kernel = vxk_onnx_ints(a, "kernel_shape", 1, MAX_EXTENT);
    w->strides = vxk_onnx_ints(a, "strides", 1, MAX_STEP);
    w->dilations = vxk_onnx_ints(a, "dilations", 1, MAX_STEP);
    w->pads = vxk_onnx_ints(a, "pads", 0, MAX_EXTENT);
    w->auto_pad = ONNX_CHOICE(a, "auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "");
    if (w->auto_pad > ONNX_SAME_LOWER) w->auto_pad = ONNX_NOTSET;
    bool pads = false;
    for (size_t i = 0; i < w->pads.count; i++) pads |= w->pads.values[i] != 0;
    if (pads && w->auto_pad != ONNX_NOTSET)
        vxk_onnx_refuse(a, "attributes pads and auto_pad contradict each other");
}

// A window along the last axes of a volume, with units along the others.
typedef struct window {
    int64_t in[3], kernel[3], stride[3], dilation[3], before[3], after[3], extra[3];
} window;

// Entry `part` of a list that has `parts` entries for each axis, part after part.
static void take_triple(onnx_importer *im, const char *name, onnx_integers list, int axes, int part,
                        int parts, int64_t *triple) {
    if (list.count && list.count != (size_t)axes * (size_t)parts)
        vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "attribute %s has %zu entries for %d spatial axes", name,
                      list.count, axes);
    for (int i = 0; im->status == VXK_OK && list.count && i < axes; i++)
        triple[3 - axes + i] = list.values[part * axes + i];
}

static int count_spatial_axes(onnx_importer *im, const vxk_tensor *x) {
    if (x->rank < 3 || x->rank > 5)
        vxk_onnx_fail(im, x->rank < 3 ? VXK_ERROR_ARGUMENT : VXK_ERROR_UNSUPPORTED,
                      "its input %s must have one to three spatial axes", TENSOR_TEXT(x));
    return im->status == VXK_OK ? x->rank - 2 : 0;
}

static window take_window(onnx_importer *im, const onnx_window *given, const vxk_tensor *x,
                          onnx_integers kernel) {
    window w = {.in = {1, 1, 1}, .kernel = {1, 1, 1}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}};
    int axes = count_spatial_axes(im, x);
    take_triple(im, "", (onnx_integers){(size_t)axes, x->shape + 2}, axes, 0, 1, w.in);
    take_triple(im, "kernel_shape", kernel, axes, 0, 1, w.kernel);
    take_triple(im, "strides", given->strides, axes, 0, 1, w.stride);
    take_triple(im, "dilations", given->dilations, axes, 0, 1, w.dilation);
    take_triple(im, "pads", given->pads, axes, 0, 2, w.before);
    take_triple(im, "pads", given->pads, axes, 1, 2, w.after);
    take_triple(im, "output_padding", given->output_padding, axes, 0, 1, w.extra);
    return w;
}

static int64_t span_of(const window *w, int i) { return (w->kernel[i] - 1) * w->dilation[i] + 1; }

static void share_padding(window *w, int i, int64_t total, onnx_auto_pad auto_pad) {
    w->before[i] = auto_pad == ONNX_SAME_UPPER ? total / 2 : total - total / 2;
    w->after[i] = total - w->before[i];
}

static void pad_same(window *w, onnx_auto_pad auto_pad) {
    for (int i = 0; i < 3 && auto_pad >= ONNX_SAME_UPPER; i++) {
        int64_t reach = (vxk_ceil_div(w->in[i], w->stride[i]) - 1) * w->stride[i] + span_of(w, i);
        share_padding(w, i, vxk_max(0, reach - w->in[i]), auto_pad);
    }
}

// A stated output shape overrules the pads. What it has beyond the last window comes at the end.
static void pad_transposed(onnx_importer *im, window *w, const onnx_window *given, int axes) {
    onnx_integers shape = given->output_shape;
    if (!shape.count && given->auto_pad < ONNX_SAME_UPPER) return;
    if (shape.count == (size_t)axes + 2) shape = (onnx_integers){(size_t)axes, shape.values + 2};
    int64_t out[3];
    for (int i = 0; i < 3; i++) out[i] = w->in[i] * w->stride[i];
    take_triple(im, "output_shape", shape, axes, 0, 1, out);
    for (int i = 0; i < 3; i++) {
        int64_t total = (w->in[i] - 1) * w->stride[i] + span_of(w, i) + w->extra[i] - out[i];
        share_padding(w, i, vxk_max(0, total), given->auto_pad);
        w->extra[i] += vxk_max(0, -total);
    }
}

void vxk_onnx_read_conv(onnx_attributes *a, onnx_settings *s) {
    read_window(a, &s->window);
    s->op = (vxk_operator){VXK_OPERATOR_CONV3D, .conv3d = {.layout = VXK_NCDHW, .weights_layout = VXK_OIDHW}};
    s->op.conv3d.groups = vxk_onnx_int(a, "group", 1, 1, MAX_EXTENT);
}

static void read_conv_transpose(onnx_attributes *a, onnx_settings *s) {
    vxk_onnx_read_conv(a, s);
    s->op.conv3d.transposed = true;
    s->window.output_padding = vxk_onnx_ints(a, "output_padding", 0, MAX_EXTENT);
    s->window.output_shape = vxk_onnx_ints(a, "output_shape", 1, MAX_EXTENT);
}

#define COPY_TRIPLE(to, from) memcpy(to, from, sizeof(int64_t[3]))

vxk_value vxk_onnx_convolve(onnx_importer *im, const onnx_settings *s, vxk_value x, vxk_value weights,
                            vxk_value bias) {
    vxk_tensor input = vxk_onnx_describe(im, x), filter = vxk_onnx_describe(im, weights);
    int axes = count_spatial_axes(im, &input);
    onnx_integers kernel = {(size_t)axes, filter.shape + 2}, stated = s->window.kernel;
    ONNX_REQUIRE(im, filter.rank == input.rank, "its weights %s and its input %s differ in rank",
                 TENSOR_TEXT(&filter), TENSOR_TEXT(&input));
    ONNX_REQUIRE(im,
                 !stated.count || (stated.count == kernel.count &&
                                   !memcmp(stated.values, kernel.values, kernel.count * sizeof(int64_t))),
                 "attribute kernel_shape does not match its weights %s", TENSOR_TEXT(&filter));
    window w = take_window(im, &s->window, &input, kernel);
    vxk_operator op = s->op;
    if (op.conv3d.transposed)
        pad_transposed(im, &w, &s->window, axes);
    else
        pad_same(&w, s->window.auto_pad);
    COPY_TRIPLE(op.conv3d.stride, w.stride);
    COPY_TRIPLE(op.conv3d.dilation, w.dilation);
    COPY_TRIPLE(op.conv3d.pad_before, w.before);
    COPY_TRIPLE(op.conv3d.pad_after, w.after);
    COPY_TRIPLE(op.conv3d.output_padding, w.extra);
    return ONNX_ADD(im, &op, x, weights, bias);
}

static vxk_value add_conv(onnx_importer *im, const onnx_settings *s) {
    return vxk_onnx_convolve(im, s, vxk_onnx_input(im, 0), vxk_onnx_input(im, 1), vxk_onnx_input(im, 2));
}

static void read_pool(onnx_attributes *a, onnx_settings *s) {
    read_window(a, &s->window);
    if (!s->window.kernel.count && !*a->refusals) vxk_onnx_refuse(a, "attribute kernel_shape is missing");
    // The output of SAME has its size however it is rounded.
    s->op.pool3d.ceil_mode = vxk_onnx_flag(a, "ceil_mode", false) && s->window.auto_pad < ONNX_SAME_UPPER;
}

static void read_max_pool(onnx_attributes *a, onnx_settings *s) {
    read_pool(a, s);
    // It only concerns the indices, an output that is refused.
    vxk_onnx_accept(a, "storage_order");
}

static void read_average_pool(onnx_attributes *a, onnx_settings *s) {
    read_pool(a, s);
    s->op.pool3d.counts_padding = vxk_onnx_flag(a, "count_include_pad", false);
}

static vxk_value add_pool(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor input = vxk_onnx_describe(im, x);
    window w = take_window(im, &s->window, &input, s->window.kernel);
    pad_same(&w, s->window.auto_pad);
    vxk_operator op = {VXK_OPERATOR_POOL3D, .pool3d = s->op.pool3d};
    op.pool3d.kind = im->node->kind->variant;
    op.pool3d.layout = VXK_NCDHW;
    op.pool3d.global = !s->window.kernel.count;
    COPY_TRIPLE(op.pool3d.kernel, w.kernel);
    COPY_TRIPLE(op.pool3d.stride, w.stride);
    COPY_TRIPLE(op.pool3d.dilation, w.dilation);
    COPY_TRIPLE(op.pool3d.pad_before, w.before);
    COPY_TRIPLE(op.pool3d.pad_after, w.after);
    return ONNX_ADD(im, &op, x);
}

const onnx_operator vxk_onnx_convolutions[] = {
    {"Conv", 2, 3, vxk_onnx_read_conv, add_conv, .parameters = ONNX_INPUTS_FROM(1), .flags = ONNX_LAYER},
    {"ConvTranspose", 2, 3, read_conv_transpose, add_conv, .parameters = ONNX_INPUTS_FROM(1),
     .flags = ONNX_LAYER},
    {"MaxPool", 1, 1, read_max_pool, add_pool, VXK_POOL_MAX, .flags = ONNX_LAYER},
    {"AveragePool", 1, 1, read_average_pool, add_pool, VXK_POOL_AVERAGE, .flags = ONNX_LAYER},
    {"GlobalMaxPool", 1, 1, NULL, add_pool, VXK_POOL_MAX, .flags = ONNX_LAYER},
    {"GlobalAveragePool", 1, 1, NULL, add_pool, VXK_POOL_AVERAGE, .flags = ONNX_LAYER},
    {0},
};
