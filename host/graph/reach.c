// How far the borders of a tile reach into its output. For each value, and each spatial axis of the input,
// this follows where the axis has gone, and how many voxels at either end would differ in a larger volume.
#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "graph/graph.h"
#include "graph/volume.h"
#include "tensor/tensor.h"
#include <stdlib.h>

typedef struct trace {
    int axis;
    int64_t inputs, outputs; // so many of the graph's input voxels make so many of this value's
    int64_t alignment;
    int64_t before, after;
} trace;

typedef struct state {
    bool varies;              // with the input
    const vxk_node *obstacle; // the first node on the way here that is not local
    trace traces[3];
} state;

static bool rescale(trace *t, int64_t inputs, int64_t outputs) {
    if (!vxk_multiply(t->inputs, inputs, &t->inputs) || !vxk_multiply(t->outputs, outputs, &t->outputs))
        return false;
    int64_t common = vxk_gcd(t->inputs, t->outputs);
    t->inputs /= common;
    t->outputs /= common;
    return vxk_multiply(t->alignment / vxk_gcd(t->alignment, t->inputs), t->inputs, &t->alignment) &&
           t->alignment <= INT32_MAX && t->outputs <= INT32_MAX && vxk_max(t->before, t->after) <= INT32_MAX;
}

static bool repeat(trace *t, int64_t factor) {
    return vxk_multiply(t->before, factor, &t->before) && vxk_multiply(t->after, factor, &t->after) &&
           rescale(t, 1, factor);
}

// Windows along one axis. The last tap lies `span` after the first.
typedef struct window {
    int64_t in, out, span, stride, pad;
    bool pads_same;
} window;

static bool slide(trace *t, window w) {
    if (w.pads_same) w.pad = vxk_max((w.out - 1) * w.stride + w.span + 1 - w.in, 0) / 2;
    t->before = vxk_max(vxk_ceil_div(t->before + w.pad, w.stride), 0);
    t->after = vxk_max(w.out - vxk_ceil_div(w.in - t->after + w.pad - w.span, w.stride), 0);
    return rescale(t, w.stride, 1);
}

// A transposed convolution. "Same" takes off at most the span.
static bool spread(trace *t, window w) {
    t->before = vxk_max((t->before - 1) * w.stride - (w.pads_same ? 0 : w.pad) + w.span + 1, 0);
    t->after = vxk_max(w.out - (w.in - t->after) * w.stride + (w.pads_same ? w.span : w.pad), 0);
    return rescale(t, 1, w.stride);
}

// Which of a volume's depth, height and width the trace is, or -1.
static int spatial_index(const vxk_node *node, vxk_layout layout, const trace *t) {
    int index = t->axis - vxk_depth_axis(layout);
    return node->tensor.rank == 5 && index >= 0 && index < 3 ? index : -1;
}

static bool through_conv3d(const vxk_node *node, trace *t, window w) {
    const vxk_conv3d_params *p = &node->op.conv3d;
    int i = spatial_index(node, p->layout, t);
    if (i < 0) return false;
    int64_t kernel = node->inputs[1]->tensor.shape[(p->weights_layout == VXK_OIDHW ? 2 : 0) + i];
    int64_t repeats = vxk_max(p->upsampling[i], 1);
    w = (window){w.in * repeats,
                 w.out,
                 (kernel - 1) * vxk_max(p->dilation[i], 1),
                 vxk_max(p->stride[i], 1),
                 p->pad_before[i],
                 p->padding == VXK_PAD_SAME};
    return repeat(t, repeats) && (p->transposed ? spread(t, w) : slide(t, w));
}

static bool through_pool3d(const vxk_node *node, trace *t, window w) {
    const vxk_pool3d_params *p = &node->op.pool3d;
    int i = spatial_index(node, p->layout, t);
    if (i < 0 || p->global) return false;
    int64_t kernel = vxk_max(p->kernel[i], 1);
    return slide(t, (window){w.in, w.out, (kernel - 1) * vxk_max(p->dilation[i], 1),
                             p->stride[i] ? p->stride[i] : kernel, p->pad_before[i],
                             p->padding == VXK_PAD_SAME});
}

// Only a whole factor treats every place alike. An output reads at most one voxel beyond its own.
static bool through_resize3d(const vxk_node *node, trace *t, window w) {
    const vxk_resize3d_params *p = &node->op.resize3d;
    int i = spatial_index(node, p->layout, t);
    if (i < 0 || w.in == 0 || w.out == 0) return i < 0 && w.in > 0;
    if (p->scale[i] != 0 && (double)p->scale[i] * (double)w.in != (double)w.out) return false;
    if (w.in == w.out && p->coordinates != VXK_TF_HALF_PIXEL) return true;
    if (p->coordinates == VXK_ALIGN_CORNERS || (w.in % w.out != 0 && w.out % w.in != 0)) return false;
    if (w.out < w.in)
        return slide(t, (window){w.in, w.out, .span = w.in / w.out + 1, .stride = w.in / w.out, .pad = 1});
    bool repeats = p->interpolation == VXK_NEAREST && p->coordinates == VXK_ASYMMETRIC &&
                   p->nearest == VXK_NEAREST_FLOOR;
    t->before += !repeats;
    t->after += !repeats;
    return repeat(t, w.out / w.in);
}

static bool through_pad(const vxk_pad_params *p, trace *t) {
    t->before = vxk_max(t->before + p->before[t->axis], vxk_max(p->before[t->axis], 0));
    t->after = vxk_max(t->after + p->after[t->axis], vxk_max(p->after[t->axis], 0));
    return true;
}

static bool is_axis(int axis, const vxk_tensor *x, const trace *t) {
    return axis == t->axis || axis + x->rank == t->axis;
}

static bool through_reduction(const int *axes, int count, bool keeps, const vxk_tensor *x, trace *t) {
    int dropped = 0;
    for (int i = 0; i < count; i++) {
        if (is_axis(axes[i], x, t)) return false;
        dropped += !keeps && (axes[i] + x->rank) % x->rank < t->axis;
    }
    t->axis -= dropped;
    return count > 0;
}

// The axis lasts if it keeps its extent and what lies before it.
static bool through_reshape(const vxk_tensor *x, const vxk_tensor *y, trace *t) {
    int64_t outer = 1, passed = 1;
    for (int i = 0; i < t->axis; i++) outer *= x->shape[i];
    for (int i = 0; i < y->rank; passed *= y->shape[i++]) {
        if (passed != outer || y->shape[i] != x->shape[t->axis]) continue;
        t->axis = i;
        return true;
    }
    return false;
}

static bool through_transpose(const vxk_transpose_params *p, const vxk_tensor *x, trace *t) {
    int moved = x->rank - 1 - t->axis;
    for (int i = 0; i < p->rank; i++)
        if (is_axis(p->axes[i], x, t)) moved = i;
    t->axis = moved;
    return true;
}

static bool through_slice(const vxk_slice_params *p, const vxk_tensor *x, const trace *t, window w) {
    for (int i = 0; i < p->count; i++)
        if (is_axis(p->ranges[i].axis, x, t) && (w.in != w.out || p->ranges[i].step < 0)) return false;
    return true;
}

// Moves a trace from the input `x` of a node to its output. False if the node is not local along it.
static bool follow(const vxk_node *node, const vxk_tensor *x, trace *t) {
    const vxk_operator *op = &node->op;
    const vxk_tensor *y = &node->tensor;
    window w = {.in = x->shape[t->axis], .out = y->shape[t->axis]};
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: return through_conv3d(node, t, w);
    case VXK_OPERATOR_POOL3D: return through_pool3d(node, t, w);
    case VXK_OPERATOR_RESIZE3D: return through_resize3d(node, t, w);
    case VXK_OPERATOR_UPSAMPLE3D: return w.in > 0 && repeat(t, w.out / w.in);
    case VXK_OPERATOR_PAD: return through_pad(&op->pad, t);
    case VXK_OPERATOR_BATCH_NORM: return t->axis != vxk_channels_of(op->norm.layout, x->rank);
    case VXK_OPERATOR_SOFTMAX:
    case VXK_OPERATOR_CONCAT: return !is_axis(op->axis, x, t);
    case VXK_OPERATOR_MEAN:
        return through_reduction(op->mean.axes, op->mean.axis_count, op->mean.keeps_axes, x, t);
    case VXK_OPERATOR_ARGMAX: return through_reduction(&op->argmax.axis, 1, op->argmax.keeps_axis, x, t);
    case VXK_OPERATOR_MATMUL:
        return x == &node->inputs[0]->tensor && !op->matmul.transposes_a &&
               node->inputs[1]->tensor.rank == 2 && x->rank > 2 && t->axis < x->rank - 1 && w.in == w.out;
    case VXK_OPERATOR_RESHAPE: return through_reshape(x, y, t);
    case VXK_OPERATOR_TRANSPOSE: return through_transpose(&op->transpose, x, t);
    case VXK_OPERATOR_SLICE: return through_slice(&op->slice, x, t, w);
    case VXK_OPERATOR_ELEMENTWISE:
    case VXK_OPERATOR_EXPAND:
    case VXK_OPERATOR_TILE: t->axis += y->rank - x->rank; return y->shape[t->axis] == w.in;
    default: return false;
    }
}

static bool merge(trace *into, const trace *other) {
    into->before = vxk_max(into->before, other->before);
    into->after = vxk_max(into->after, other->after);
    into->alignment *= other->alignment / vxk_gcd(into->alignment, other->alignment);
    return into->axis == other->axis && into->inputs == other->inputs && into->outputs == other->outputs &&
           into->alignment <= INT32_MAX;
}

// A constant that is laid over the volume must be the same at every place.
static bool is_uniform(const vxk_node *node, size_t index, const state *s) {
    bool is_addend = vxk_node_is(node, VXK_OPERATOR_MATMUL) && index == 2;
    if (!is_addend && !vxk_node_is(node, VXK_OPERATOR_ELEMENTWISE) && !vxk_node_is(node, VXK_OPERATOR_CONCAT))
        return true;
    const vxk_tensor *constant = &node->inputs[index]->tensor;
    for (int i = 0; i < 3; i++) {
        int axis = s->traces[i].axis - (node->tensor.rank - constant->rank);
        if (axis >= 0 && constant->shape[axis] != 1) return false;
    }
    return true;
}

static state state_of(const vxk_node *node, const state *states) {
    state s = {0};
    bool is_local = true;
    for (size_t n = 0; n < node->input_count; n++) {
        state input = states[node->inputs[n]->value];
        if (input.obstacle) return input;
        if (!input.varies) continue;
        for (int i = 0; i < 3; i++)
            is_local = is_local && follow(node, &node->inputs[n]->tensor, &input.traces[i]) &&
                       (!s.varies || merge(&s.traces[i], &input.traces[i]));
        if (!s.varies) s = input;
    }
    for (size_t n = 0; s.varies && is_local && n < node->input_count; n++)
        is_local = states[node->inputs[n]->value].varies || is_uniform(node, n, &s);
    if (!is_local) s.obstacle = node;
    return s;
}

static vxk_status conclude(const vxk_node *output, const state *s, vxk_reach *reach) {
    if (s->obstacle)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "its node '%s' (%s) is not local", s->obstacle->name,
                        vxk_operator_name(s->obstacle->op.kind));
    for (int i = 0; i < 3; i++) {
        const trace *t = &s->traces[i];
        if (!s->varies || t->axis != output->tensor.rank - 3 + i)
            return VXK_FAIL(VXK_ERROR_UNSUPPORTED,
                            "its output does not end in the input's depth, height and width");
        reach->axes[i] =
            (vxk_axis_reach){t->alignment, t->alignment / t->inputs * t->outputs, t->before, t->after};
    }
    return VXK_OK;
}

vxk_status vxk_graph_reach(const vxk_graph *graph, vxk_value input, vxk_value output, vxk_reach *reach) {
    vxk_node *first = NULL, *last = NULL;
    VXK_TRY(vxk_graph_find(graph, input, &first));
    VXK_TRY(vxk_graph_find(graph, output, &last));
    VXK_REQUIRE(reach, "the place for the reach is NULL");
    VXK_REQUIRE(first->tensor.rank >= 3, "the input has rank %d, so it has no depth, height and width",
                first->tensor.rank);
    state *states = vxk_calloc((int64_t)graph->count, sizeof *states);
    if (!states) return VXK_ERROR_MEMORY;
    states[input].varies = true;
    for (int i = 0; i < 3; i++)
        states[input].traces[i] =
            (trace){.axis = first->tensor.rank - 3 + i, .inputs = 1, .outputs = 1, .alignment = 1};
    for (vxk_value value = input + 1; value <= output; value++)
        states[value] = state_of(graph->nodes[value], states);
    vxk_status status = conclude(last, &states[output], reach);
    free(states);
    return status;
}
