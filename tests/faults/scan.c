#include "faults/scan.h"

#include "support/harness.h"
#include "support/onnx_builder.h"
#include "support/tensors.h"
#include <unistd.h>
#include <voxkern/segment.h>

static vxk_status segment(vxk_model *model, const vxk_segment_params *params) {
    vxk_segmenter *segmenter = NULL;
    VXK_TRY(vxk_segmenter_create(model, params, &segmenter));
    vxk_segment_files files = {(const char *[]){"scan.nii.gz"}, 1, "result.nii", "result.png"};
    vxk_status status = vxk_segmenter_run_files(segmenter, &files, NULL);
    vxk_segmenter_destroy(segmenter);
    return status;
}

static vxk_status perform_scan(vxk_device *device, const char *name) {
    (void)name;
    vxk_model *model = NULL;
    VXK_TRY(vxk_model_load(device, "scan.onnx", NULL, &model));
    vxk_status status =
        segment(model, &(vxk_segment_params){"LIA", .fits = true, .argmax = true, .profiles = true});
    if (status == VXK_OK) status = segment(model, &(vxk_segment_params){.window = {2, 2, 2}});
    vxk_model_destroy(model);
    return status;
}

workload scan_workload(void) {
    assert_int_equal(chdir(scratch_folder().text), 0);
    write_onnx("scan.onnx", "input x f32[1,1,4,4,4]; y = Mul x f32[2,1,1,1]{1,-1}; output y f32[1,2,4,4,4];");
    float voxels[] = {1, -2, 3};
    vxk_geometry geometry = {1, .sform_code = 1, .sform = {{1}, {0, 1}, {0, 0, 1}}};
    assert_ok(vxk_file_write("scan.nii.gz", &(vxk_tensor){VXK_F32, 3, {1, 1, 3}, .data = voxels}, &geometry));
    return (workload){"a scan", perform_scan};
}
