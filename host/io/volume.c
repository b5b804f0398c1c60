// Between the order of axes in NIfTI's volumes and in the operators' tensors.
#include "base/error.h"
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
