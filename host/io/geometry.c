// Where an operator's output voxels lie.
#include "io/geometry.h"

#include "base/error.h"
#include "base/numbers.h"
#include "tensor/tensor.h"

void vxk_geometry_resample(vxk_geometry *geometry, int axis, double origin, double step) {
    for (int i = 0; i < 6; i++) {
        double *row = i < 3 ? geometry->qform[i] : geometry->sform[i - 3];
        row[3] += origin * row[2 - axis];
        row[2 - axis] *= step;
    }
}

// The old and the new voxels cover the same stretch.
static void subdivide(vxk_geometry *geometry, int axis, double factor) {
    vxk_geometry_resample(geometry, axis, (1 / factor - 1) / 2, 1 / factor);
}

// Windows that slide along one axis.
typedef struct window {
    int64_t inputs, outputs, kernel, stride, dilation, pad_before;
    vxk_padding padding;
} window;

static double first_centre(window w) {
    int64_t reach = (w.kernel - 1) * vxk_max(w.dilation, 1);
    int64_t same = vxk_max((w.outputs - 1) * w.stride + reach + 1 - w.inputs, 0) / 2;
    return (double)reach / 2 - (double)(w.padding == VXK_PAD_SAME ? same : w.pad_before);
}

static void follow_conv3d(const vxk_conv3d_params *p, const vxk_tensor *x, const vxk_tensor *y,
                          vxk_geometry *geometry) {
    const int64_t *kernel = p->weights->shape + (p->weights_layout == VXK_OIDHW ? 2 : 0);
    for (int i = 0; i < 3; i++) {
        int axis = vxk_depth_axis(p->layout) + i;
        int64_t repeats = vxk_max(p->upsampling[i], 1);
        window w = {x->shape[axis] * repeats, y->shape[axis],   kernel[i], vxk_max(p->stride[i], 1),
                    p->dilation[i],           p->pad_before[i], p->padding};
        subdivide(geometry, i, (double)repeats);
        if (p->transposed) { // the windows slide over the output
            w.inputs = y->shape[axis] - p->output_padding[i];
            w.outputs = x->shape[axis];
            vxk_geometry_resample(geometry, i, -first_centre(w) / (double)w.stride, 1 / (double)w.stride);
        } else {
            vxk_geometry_resample(geometry, i, first_centre(w), (double)w.stride);
        }
    }
}

static void follow_pool3d(const vxk_pool3d_params *p, const vxk_tensor *x, const vxk_tensor *y,
                          vxk_geometry *geometry) {
    for (int i = 0; i < 3; i++) {
        int axis = vxk_depth_axis(p->layout) + i;
        int64_t kernel = vxk_max(p->kernel[i], 1), stride = p->stride[i] ? p->stride[i] : kernel;
        window w = {x->shape[axis], y->shape[axis],   kernel,    stride,
                    p->dilation[i], p->pad_before[i], p->padding};
        if (p->global)
            subdivide(geometry, i, 1 / (double)w.inputs);
        else
            vxk_geometry_resample(geometry, i, first_centre(w), (double)stride);
    }
}

static void follow_resize3d(const vxk_resize3d_params *p, const vxk_tensor *x, const vxk_tensor *y,
                            vxk_geometry *geometry) {
    for (int i = 0; i < 3; i++) {
        int axis = vxk_depth_axis(p->layout) + i;
        double in = (double)x->shape[axis], out = (double)y->shape[axis];
        double step = p->scale[i] > 0 ? 1 / (double)p->scale[i] : in / out, origin = (step - 1) / 2;
        // Rounding down moves half a voxel on average, which these two modes make up for.
        bool floors = p->interpolation == VXK_NEAREST && p->nearest == VXK_NEAREST_FLOOR;
        if (p->coordinates == VXK_ASYMMETRIC && !floors) origin = 0;
        if (p->coordinates == VXK_TF_HALF_PIXEL && !floors) origin = step / 2;
        if (p->coordinates == VXK_HALF_PIXEL_SYMMETRIC) origin += (in - out * step) / 2;
        if (p->coordinates == VXK_PYTORCH_HALF_PIXEL && out == 1) origin = 0;
        if (p->coordinates == VXK_ALIGN_CORNERS) origin = 0;
        if (p->coordinates == VXK_ALIGN_CORNERS && in > 1 && out > 1) step = (in - 1) / (out - 1);
        vxk_geometry_resample(geometry, i, origin, step);
    }
}

static vxk_status follow_slice(const vxk_slice_params *p, const vxk_tensor *x, vxk_geometry *geometry) {
    for (int i = 0; i < p->count; i++) {
        vxk_range range = p->ranges[i];
        int axis = range.axis < 0 ? range.axis + x->rank : range.axis;
        if (axis < x->rank - 3) continue;
        // In a row of bytes, the offset of a slice is the index of its first element.
        vxk_tensor row = {VXK_U8, .rank = 1, .shape = {x->shape[axis]}};
        range.axis = 0;
        VXK_TRY(vxk_slice_view(&(vxk_slice_params){1, {range}}, &row, &row));
        vxk_geometry_resample(geometry, axis + 3 - x->rank, (double)row.offset,
                              range.step ? (double)range.step : 1);
    }
    return VXK_OK;
}

static bool is_spatial(int axis, int rank) { return (axis < 0 ? -axis : rank - axis) <= 3; }

static bool moves_spatial_axes(const vxk_transpose_params *p, int rank) {
    for (int i = 0; i < p->rank; i++)
        if (is_spatial(i, rank) && p->axes[i] != i && p->axes[i] != i - rank) return true;
    return p->rank == 0 && rank > 1;
}

static bool changes_spatial_extents(const vxk_tensor *x, const vxk_tensor *y) {
    for (int i = 1; i <= 3 && i <= x->rank; i++)
        if (i > y->rank || x->shape[x->rank - i] != y->shape[y->rank - i]) return true;
    return false;
}

static bool loses_geometry(const vxk_operator *op, const vxk_tensor *x, const vxk_tensor *y) {
    switch (op->kind) {
    case VXK_OPERATOR_STACK: return is_spatial(op->axis, y->rank);
    case VXK_OPERATOR_UNSTACK: return is_spatial(op->axis, x->rank);
    case VXK_OPERATOR_ARGMAX: return is_spatial(op->argmax.axis, x->rank);
    case VXK_OPERATOR_TRANSPOSE: return moves_spatial_axes(&op->transpose, x->rank);
    case VXK_OPERATOR_RESHAPE: return changes_spatial_extents(x, y);
    case VXK_OPERATOR_MEAN:
        for (int i = 0; i < op->mean.axis_count; i++)
            if (is_spatial(op->mean.axes[i], x->rank)) return true;
        return op->mean.axis_count == 0;
    default: return false;
    }
}

vxk_status vxk_geometry_follow(const vxk_operator *op, const vxk_tensor *x, vxk_geometry *geometry) {
    VXK_REQUIRE(op && geometry, "the operator or the geometry is NULL");
    // These need more inputs than `x`.
    if (op->kind == VXK_OPERATOR_MATMUL) *geometry = (vxk_geometry){0};
    if (op->kind == VXK_OPERATOR_MATMUL || op->kind == VXK_OPERATOR_ELEMENTWISE ||
        op->kind == VXK_OPERATOR_BATCH_NORM)
        return VXK_OK;
    vxk_tensor y;
    size_t count = 0;
    VXK_TRY(vxk_operator_output(op, x, 1, &y, &count));
    if (loses_geometry(op, x, &y)) *geometry = (vxk_geometry){0};
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: follow_conv3d(&op->conv3d, x, &y, geometry); break;
    case VXK_OPERATOR_POOL3D: follow_pool3d(&op->pool3d, x, &y, geometry); break;
    case VXK_OPERATOR_RESIZE3D: follow_resize3d(&op->resize3d, x, &y, geometry); break;
    case VXK_OPERATOR_SLICE: return follow_slice(&op->slice, x, geometry);
    case VXK_OPERATOR_UPSAMPLE3D:
        for (int i = 0; i < 3; i++) subdivide(geometry, i, (double)op->upsample3d.factors[i]);
        break;
    case VXK_OPERATOR_PAD:
        for (int axis = (int)vxk_max(x->rank - 3, 0); axis < x->rank; axis++)
            vxk_geometry_resample(geometry, axis + 3 - x->rank, -(double)op->pad.before[axis], 1);
        break;
    default: break;
    }
    return VXK_OK;
}
