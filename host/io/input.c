#include "io/stream.h"

#include "base/error.h"
#include <errno.h>
#include <nifti2_io.h>
#include <string.h>
#include <sys/stat.h>

enum { DEFLATE_MAX_RATIO = 1032, BUFFER_SIZE = 1 << 17 };

vxk_status vxk_input_open(const char *path, vxk_input *input) {
    struct stat status;
    *input = (vxk_input){.path = path, .file = gzopen(path, "rbe"), .most = UINT64_MAX};
    if (!input->file || stat(path, &status) != 0) return VXK_FAIL(VXK_ERROR_FILE, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode)) return VXK_FAIL(VXK_ERROR_FILE, "%s", strerror(EISDIR));
    gzbuffer(input->file, BUFFER_SIZE);
    if (S_ISREG(status.st_mode))
        input->most = (uint64_t)status.st_size * (gzdirect(input->file) ? 1 : DEFLATE_MAX_RATIO);
    return VXK_OK;
}

void vxk_input_close(vxk_input *input) {
    if (input->file) gzclose(input->file);
}

static vxk_status check_stream(const vxk_input *input) {
    int code = Z_OK;
    gzerror(input->file, &code);
    switch (code) {
    case Z_OK: return VXK_OK;
    case Z_ERRNO: return VXK_FAIL(VXK_ERROR_FILE, "%s", strerror(errno));
    case Z_MEM_ERROR: return VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for decompression");
    case Z_BUF_ERROR: return VXK_FAIL(VXK_ERROR_FILE, "it is truncated: the compressed data ends early");
    default: return VXK_FAIL(VXK_ERROR_FILE, "its compressed data is damaged");
    }
}

vxk_status vxk_input_read(vxk_input *input, void *data, size_t size, const char *what) {
    size_t got = gzfread(data, 1, size, input->file);
    if (got == size) return VXK_OK;
    VXK_TRY(check_stream(input));
    return VXK_FAIL(VXK_ERROR_FILE, "it is truncated: its %s lacks %zu bytes", what, size - got);
}

vxk_status vxk_input_skip_to(vxk_input *input, int64_t position) {
    char skipped[4096];
    for (int64_t left = position - gztell(input->file); left > 0; left -= (int64_t)sizeof skipped)
        VXK_TRY(vxk_input_read(input, skipped, left < (int64_t)sizeof skipped ? (size_t)left : sizeof skipped,
                               "header"));
    return VXK_OK;
}

// The checksum follows the last byte.
static vxk_status check_rest(const vxk_input *input) {
    char rest[4096];
    for (bool more = !gzdirect(input->file); more;) more = gzread(input->file, rest, sizeof rest) > 0;
    return check_stream(input);
}

vxk_status vxk_input_read_array(vxk_input *input, const vxk_tensor *like, bool swaps_bytes,
                                vxk_array *array) {
    size_t size = 0, element = vxk_dtype_size(like->dtype);
    if (vxk_tensor_bytes(like, &size) != VXK_OK) return VXK_ERROR_FILE;
    if (size > input->most)
        return VXK_FAIL(VXK_ERROR_FILE, "it is truncated: its header promises %zu bytes of data", size);
    VXK_TRY(vxk_array_create(like, array));
    VXK_TRY(vxk_input_read(input, array->tensor.data, size, "data"));
    if (swaps_bytes && element > 1)
        nifti_swap_Nbytes((int64_t)(size / element), (int)element, array->tensor.data);
    return check_rest(input);
}
