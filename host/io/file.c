// Choosing a file's format.
#include "base/error.h"
#include "io/array.h"
#include "io/formats.h"
#include <string.h>
#include <strings.h>

static vxk_status read_contents(vxk_input *input, vxk_array *array) {
    char magic[VXK_MAGIC_SIZE];
    if (input->most == 0) return VXK_FAIL(VXK_ERROR_FILE, "it is empty");
    VXK_TRY(vxk_input_read(input, magic, sizeof magic, "header"));
    if (vxk_npy_matches(magic)) return vxk_npy_read(input, array);
    if (vxk_nifti_matches(magic)) return vxk_nifti_read(input, magic, array);
    if (memcmp(magic, "PK", 2) == 0)
        return VXK_FAIL(VXK_ERROR_FILE, "it is a zip archive, as .npz is; save one array with numpy.save");
    return VXK_FAIL(VXK_ERROR_FILE, "it is neither a .npy nor a NIfTI file");
}

vxk_status vxk_array_read(const char *path, vxk_array *array) {
    VXK_REQUIRE(array, "the place for the array is NULL");
    *array = (vxk_array){0};
    VXK_REQUIRE(path, "the path is NULL");
    vxk_input input;
    char header[PATH_MAX];
    vxk_status status = vxk_input_open(vxk_nifti_find_half(path, ".hdr", header) ? header : path, &input);
    if (status == VXK_OK) status = read_contents(&input, array);
    vxk_input_close(&input);
    if (status == VXK_OK) return VXK_OK;
    vxk_array_free(array);
    return VXK_FAIL(status, "cannot read %s: %s", path, vxk_last_error());
}

vxk_status vxk_file_format_of(const char *path, vxk_file_format *format) {
    static const char *const endings[] = {
        [VXK_FILE_NPY] = ".npy", [VXK_FILE_NIFTI] = ".nii", [VXK_FILE_NIFTI_GZ] = ".nii.gz"};
    VXK_REQUIRE(path && format, "the path or the place for its format is NULL");
    for (vxk_file_format known = VXK_FILE_NPY; known <= VXK_FILE_NIFTI_GZ; known++) {
        size_t length = strlen(endings[known]);
        if (strlen(path) < length || strcasecmp(path + strlen(path) - length, endings[known]) != 0) continue;
        *format = known;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "'%s' ends in none of .npy, .nii and .nii.gz", path);
}

vxk_dtype vxk_file_dtype(vxk_file_format format, vxk_dtype dtype) {
    if (format == VXK_FILE_NPY) return dtype;
    if (dtype == VXK_F16) return VXK_F32;
    return dtype == VXK_BOOL ? VXK_U8 : dtype;
}

// `copy` is the caller's to free.
static vxk_status write_contents(const char *path, vxk_file_format format, const vxk_tensor *tensor,
                                 const vxk_geometry *geometry, vxk_array *copy) {
    size_t size = 0;
    VXK_TRY(vxk_tensor_bytes(tensor, &size));
    VXK_REQUIRE(!tensor->buffer && (tensor->data || size == 0), "the tensor must be in host memory");
    bool widens = tensor->dtype == VXK_F16 && vxk_file_dtype(format, VXK_F16) == VXK_F32;
    if (widens || !vxk_is_dense(tensor)) {
        VXK_TRY(vxk_array_copy(tensor, copy));
        if (widens) VXK_TRY(vxk_array_convert(copy, VXK_F32));
        tensor = &copy->tensor;
        VXK_TRY(vxk_tensor_bytes(tensor, &size));
    }
    vxk_bytes elements = {size ? (const char *)tensor->data + tensor->offset : "", size};
    if (format == VXK_FILE_NPY) return vxk_npy_write(path, tensor, elements);
    return vxk_nifti_write(path, format == VXK_FILE_NIFTI_GZ, tensor, elements, geometry);
}

vxk_status vxk_file_write(const char *path, const vxk_tensor *tensor, const vxk_geometry *geometry) {
    vxk_file_format format = VXK_FILE_NPY;
    VXK_TRY(vxk_file_format_of(path, &format));
    vxk_array copy = {0};
    vxk_status status = write_contents(path, format, tensor, geometry, &copy);
    vxk_array_free(&copy);
    return status == VXK_OK ? status : VXK_FAIL(status, "cannot write %s: %s", path, vxk_last_error());
}
