// Between NIfTI's volumes and the operators' tensors: the order of axes, and where the voxels lie.
#include "base/error.h"
#include "base/numbers.h"
#include "io/array.h"
#include "tensor/tensor.h"

static const int channels_first[] = {0, 1, 2, 3, 4}, to_channels_last[] = {0, 2, 3, 4, 1},
                 from_channels_last[] = {0, 4, 1, 2, 3};

vxk_status vxk_array_view_volume(const vxk_array *array, vxk_layout layout, vxk_tensor *volume) {
    VXK_REQUIRE(array && volume, "the array or the place for its view is NULL");
    const vxk_tensor *stored = &array->tensor;
    vxk_shape shape = {5, {1, 1, 1, 1, 1}};
    for (int i = stored->rank - 1, axis = 4; i >= 0; i--) {
        if (axis < 2 && stored->shape[i] == 1) continue;
        VXK_REQUIRE(axis >= 0, "the volume has more than two axes beyond depth, height and width");
        shape.extents[axis--] = stored->shape[i];
    }
    vxk_tensor full;
    VXK_TRY(vxk_reshape_view(&shape, stored, &full));
    *volume = vxk_permute(&full, 5, layout == VXK_NCDHW ? channels_first : to_channels_last);
    return VXK_OK;
}

vxk_status vxk_volume_view_nifti(const vxk_tensor *volume, vxk_layout layout, vxk_tensor *view) {
    VXK_REQUIRE(volume && view && volume->rank == 5, "a volume has rank 5");
    const int *order = layout == VXK_NCDHW ? channels_first : from_channels_last;
    int dropped = 0;
    while (dropped < 2 && volume->shape[order[dropped]] == 1) dropped++;
    *view = vxk_permute(volume, 5 - dropped, order + dropped);
    return VXK_OK;
}

// Along a spatial axis (0 is depth), the new voxel n lies at the old position origin + n * step.
static void resample(vxk_geometry *geometry, int axis, double origin, double step) {
    for (int i = 0; i < 6; i++) {
        double *row = i < 3 ? geometry->qform[i] : geometry->sform[i - 3];
        row[3] += origin * row[2 - axis];
        row[2 - axis] *= step;
    }
}

static void follow_conv3d(const vxk_conv3d_params *params, const vxk_tensor *x, const vxk_tensor *y,
                          vxk_geometry *geometry) {
    const int64_t *kernel = params->weights->shape + (params->weights_layout == VXK_OIDHW ? 2 : 0);
    for (int i = 0; i < 3; i++) {
        int axis = vxk_depth_axis(params->layout) + i;
        int64_t stride = vxk_max(params->stride[i], 1),
                reach = (kernel[i] - 1) * vxk_max(params->dilation[i], 1);
        int64_t same = vxk_max((y->shape[axis] - 1) * stride + reach + 1 - x->shape[axis], 0) / 2;
        int64_t before = params->padding == VXK_PAD_SAME ? same : params->pad_before[i];
        resample(geometry, i, (double)reach / 2 - (double)before, (double)stride);
    }
}

vxk_status vxk_geometry_follow(const vxk_operator *op, const vxk_tensor *x, vxk_geometry *geometry) {
    VXK_REQUIRE(geometry, "the geometry is NULL");
    vxk_tensor y;
    size_t count = 0;
    VXK_TRY(vxk_operator_output(op, x, 1, &y, &count));
    if (op->kind == VXK_OPERATOR_CONV3D) follow_conv3d(&op->conv3d, x, &y, geometry);
    for (int i = 0; op->kind == VXK_OPERATOR_UPSAMPLE3D && i < 3; i++) {
        double step = 1 / (double)op->upsample3d.factors[i];
        resample(geometry, i, (step - 1) / 2, step);
    }
    if (op->kind == VXK_OPERATOR_STACK || op->kind == VXK_OPERATOR_UNSTACK) {
        int from_end = op->axis < 0 ? -op->axis : (int)vxk_max(x->rank, y.rank) - op->axis;
        if (from_end <= 3) *geometry = (vxk_geometry){0};
    }
    return VXK_OK;
}
