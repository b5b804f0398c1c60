#include "graph/volume.h"

#include "base/error.h"
#include "tensor/tensor.h"

bool vxk_volume_layout(const vxk_operator *op, vxk_layout *layout) {
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: *layout = op->conv3d.layout; return true;
    case VXK_OPERATOR_UPSAMPLE3D: *layout = op->upsample3d.layout; return true;
    case VXK_OPERATOR_POOL3D: *layout = op->pool3d.layout; return true;
    case VXK_OPERATOR_RESIZE3D: *layout = op->resize3d.layout; return true;
    default: return false;
    }
}

static int missing_axes(int rank) { return rank == 3 || rank == 4 ? 5 - rank : 0; }

vxk_tensor vxk_as_volume(const vxk_tensor *tensor, int depth_axis) {
    vxk_tensor volume = *tensor;
    int added = missing_axes(tensor->rank);
    volume.rank += added;
    for (int i = depth_axis; i < volume.rank; i++) {
        bool is_new = i < depth_axis + added;
        volume.shape[i] = is_new ? 1 : tensor->shape[i - added];
        volume.strides[i] = is_new ? 0 : tensor->strides[i - added];
    }
    return volume;
}

void vxk_widen_operands(const vxk_operator *op, vxk_tensor *operands, size_t count) {
    vxk_layout layout = VXK_NDHWC;
    if (count == 0 || !vxk_volume_layout(op, &layout)) return;
    if (op->kind == VXK_OPERATOR_CONV3D && count > 1 && operands[1].rank == operands[0].rank)
        operands[1] = vxk_as_volume(&operands[1], op->conv3d.weights_layout == VXK_OIDHW ? 2 : 0);
    operands[0] = vxk_as_volume(&operands[0], vxk_depth_axis(layout));
}

vxk_status vxk_narrow_output(const vxk_operator *op, int rank, vxk_tensor *y) {
    vxk_layout layout = VXK_NDHWC;
    if (!vxk_volume_layout(op, &layout)) return VXK_OK;
    int added = missing_axes(rank), depth = vxk_depth_axis(layout);
    for (int i = depth; i < depth + added; i++)
        VXK_REQUIRE(y->shape[i] == 1, "%s: an input of rank %d has no %s, but the output would be %s",
                    vxk_operator_name(op->kind), rank, i == depth ? "depth" : "height",
                    vxk_format_shape(y).text);
    y->rank -= added;
    for (int i = depth; i < y->rank; i++) y->shape[i] = y->shape[i + added];
    return VXK_OK;
}
