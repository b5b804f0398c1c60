// The NIfTI reader, and what is then done with a header's geometry.
#include "fuzz/arrays.h"

void make_seeds(void) {
    vxk_geometry geometry = {.qform_code = 1,
                             .sform_code = 2,
                             .qform = {{0, 2, 0, -7}, {-1, 0, 0, 3}, {0, 0, 3, 5}},
                             .sform = {{1, 0.25, 0, -7}, {0, 0, 2, 3}, {0, -3, 0, 5}}};
    for (geometry.nifti_version = 1; geometry.nifti_version <= 2; geometry.nifti_version++)
        add_array_seeds("seed.nii", &geometry);
    add_array_seeds("seed.nii.gz", NULL);
}

void try_input(const uint8_t *data, size_t size) {
    vxk_array array;
    if (!read_input(data, size, &array)) return;
    vxk_tensor volume;
    if (array.geometry.nifti_version) {
        expect_round_trip(&array, "again.nii");
        vxk_operator upsample = {VXK_OPERATOR_UPSAMPLE3D, .upsample3d = {.factors = {2, 1, 3}}};
        vxk_status status = vxk_array_view_volume(&array, VXK_NDHWC, &volume);
        if (status == VXK_OK) status = vxk_geometry_follow(&upsample, &volume, &array.geometry);
        if (status != VXK_OK) expect_clear_refusal(status);
    }
    vxk_array_free(&array);
}
