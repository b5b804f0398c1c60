// From files to files.
#include "base/error.h"
#include "base/memory.h"
#include "io/stream.h"
#include "segment/preview.h"
#include "segment/segmenter.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static vxk_status check_output(const vxk_segment_files *files, const char *path) {
    struct stat output, input;
    for (size_t i = 0; i < files->input_count && stat(path, &output) == 0; i++)
        VXK_REQUIRE(stat(files->inputs[i], &input) != 0 || input.st_dev != output.st_dev ||
                        input.st_ino != output.st_ino,
                    "the output %s would replace the input %s", path, files->inputs[i]);
    vxk_status status = vxk_output_check(path);
    return status == VXK_OK ? status : VXK_FAIL(status, "cannot write %s: %s", path, vxk_last_error());
}

static vxk_status check_files(const vxk_segment_files *files) {
    VXK_REQUIRE(files->inputs && files->input_count > 0, "there is no input");
    for (size_t i = 0; i < files->input_count; i++) {
        VXK_REQUIRE(files->inputs[i], "the path of input %zu is NULL", i + 1);
        if (access(files->inputs[i], R_OK) != 0)
            return VXK_FAIL(VXK_ERROR_FILE, "cannot read %s: %s", files->inputs[i], strerror(errno));
    }
    if (files->output) {
        VXK_TRY(vxk_file_format_of(files->output, &(vxk_file_format){0}));
        VXK_TRY(check_output(files, files->output));
    }
    if (!files->preview) return VXK_OK;
    const char *ending = strrchr(files->preview, '.');
    VXK_REQUIRE(ending && strcasecmp(ending, ".png") == 0, "the preview '%s' does not end in .png",
                files->preview);
    return check_output(files, files->preview);
}

static vxk_status process(vxk_segmenter *s, const vxk_segment_files *files, vxk_array *parts,
                          vxk_array *result) {
    for (size_t i = 0; i < files->input_count; i++) VXK_TRY(vxk_array_read(files->inputs[i], &parts[i]));
    VXK_TRY(vxk_blame(files->inputs[0], vxk_segmenter_run(s, parts, files->input_count, result)));
    if (files->output) VXK_TRY(vxk_file_write(files->output, &result->tensor, &result->geometry));
    if (!files->preview) return VXK_OK;
    VXK_REQUIRE(s->report.is_volume, "cannot write %s: the model's output is no volume", files->preview);
    vxk_array labels = *result;
    // A batch of labels has no channel axis, and its first entry is drawn.
    if (s->params.argmax && !labels.geometry.nifti_version && labels.tensor.rank == 4) {
        memmove(labels.tensor.shape, labels.tensor.shape + 1, 3 * sizeof *labels.tensor.shape);
        labels.tensor.rank = 3;
    }
    return vxk_preview_write_on(s->host, s->recipe.layout, files->preview, parts, &labels);
}

vxk_status vxk_segmenter_run_files(vxk_segmenter *segmenter, const vxk_segment_files *files,
                                   vxk_array *result) {
    if (result) *result = (vxk_array){0};
    VXK_REQUIRE(segmenter && files, "the segmenter or the files are NULL");
    VXK_TRY(check_files(files));
    vxk_segmenter_make_room(segmenter);
    vxk_array *parts = vxk_calloc((int64_t)files->input_count, sizeof *parts), made = {0};
    if (!parts) return VXK_ERROR_MEMORY;
    vxk_status status = process(segmenter, files, parts, &made);
    for (size_t i = 0; i < files->input_count; i++) vxk_array_free(&parts[i]);
    free(parts);
    if (status == VXK_OK && result)
        *result = made;
    else
        vxk_array_free(&made);
    return status;
}
