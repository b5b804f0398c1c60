// NIfTI-1 and NIfTI-2. libnifti interprets and builds the headers, once they are known not to make it print.
// The voxels bypass it, because its reader turns NaN into 0 and may open another file of a similar name.
#include "base/error.h"
#include "base/numbers.h"
#include "io/array.h"
#include "io/formats.h"
#include <ctype.h>
#include <inttypes.h>
#include <nifti2_io.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_AXES = 7, EXTENSION_FLAG_SIZE = 4 };

typedef union nifti_header {
    int32_t size;
    nifti_1_header one;
    nifti_2_header two;
    char bytes[sizeof(nifti_2_header) + EXTENSION_FLAG_SIZE];
} nifti_header;

// NIfTI has no f16.
static const int type_codes[] = {
    [VXK_F32] = DT_FLOAT32, [VXK_F16] = -1,        [VXK_U8] = DT_UINT8,    [VXK_S8] = DT_INT8,
    [VXK_S32] = DT_INT32,   [VXK_U16] = DT_UINT16, [VXK_S16] = DT_INT16,   [VXK_U32] = DT_UINT32,
    [VXK_U64] = DT_UINT64,  [VXK_S64] = DT_INT64,  [VXK_F64] = DT_FLOAT64, [VXK_BOOL] = DT_UINT8,
};

static size_t header_size(int version) {
    return version == 1 ? sizeof(nifti_1_header) : sizeof(nifti_2_header);
}

// A header starts with its own size. Returns 0 for any other number.
static int version_of(const char *magic, bool *swapped) {
    uint32_t size = 0;
    memcpy(&size, magic, sizeof size);
    for (int version = 1; version <= 2; version++) {
        *swapped = __builtin_bswap32(size) == header_size(version);
        if (*swapped || size == header_size(version)) return version;
    }
    return 0;
}

bool vxk_nifti_matches(const char magic[VXK_MAGIC_SIZE]) {
    bool swapped = false;
    return version_of(magic, &swapped) != 0;
}

static vxk_status find_type(int code, vxk_dtype *dtype) {
    for (size_t i = 0; code > 0 && i < VXK_COUNT(type_codes); i++) {
        if (type_codes[i] != code) continue;
        *dtype = (vxk_dtype)i;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_FILE, "its voxels have type %d (%s), not integers or floats of up to 8 bytes",
                    code, nifti_datatype_string(code));
}

static vxk_status describe_voxels(const nifti_header *h, int version, vxk_tensor *like) {
    int64_t rank = version == 1 ? h->one.dim[0] : h->two.dim[0];
    if (rank < 1 || rank > MAX_AXES)
        return VXK_FAIL(VXK_ERROR_FILE, "its header gives %" PRId64 " axes, outside 1 to %d", rank, MAX_AXES);
    like->rank = (int)rank;
    for (int i = 1; i <= rank; i++) {
        int64_t extent = like->shape[rank - i] = version == 1 ? h->one.dim[i] : h->two.dim[i];
        // Some writers count an axis that they do not use.
        if (extent == 0 && i > 3) extent = like->shape[rank - i] = 1;
        if (extent < 1) return VXK_FAIL(VXK_ERROR_FILE, "its axis %d has the extent %" PRId64, i, extent);
    }
    return find_type(version == 1 ? h->one.datatype : h->two.datatype, &like->dtype);
}

bool vxk_nifti_find_half(const char *path, const char *wanted, char found[PATH_MAX]) {
    size_t stem = strlen(path);
    if (stem > 3 && strcasecmp(path + stem - 3, ".gz") == 0) stem -= 3;
    if (stem < 4 || strncasecmp(path + (stem -= 4), strcmp(wanted, ".hdr") == 0 ? ".img" : ".hdr", 4) != 0)
        return false;
    for (int form = 0; form < 4; form++) {
        if (snprintf(found, PATH_MAX, "%.*s%s%s", (int)stem, path, wanted, form & 2 ? ".gz" : "") >= PATH_MAX)
            return false;
        for (char *c = found + stem; (form & 1) && *c; c++) *c = (char)toupper(*c);
        if (access(found, F_OK) == 0) return access(path, F_OK) == 0;
    }
    return false;
}

static vxk_status read_from(vxk_input *input, double offset, double least, const vxk_tensor *like,
                            bool swapped, vxk_array *array) {
    if (!(offset >= least && offset <= INT32_MAX))
        return VXK_FAIL(VXK_ERROR_FILE, "its voxels start at byte %g, inside its header or far beyond it",
                        offset);
    VXK_TRY(vxk_input_skip_to(input, (int64_t)offset));
    return vxk_input_read_array(input, like, swapped, array);
}

static vxk_status read_voxels(vxk_input *input, const nifti_header *h, int version, bool swapped,
                              vxk_array *array) {
    const char *magic = version == 1 ? h->one.magic : h->two.magic;
    bool is_pair = memcmp(magic, version == 1 ? "ni1" : "ni2", 4) == 0;
    if (!is_pair && memcmp(magic, version == 1 ? "n+1" : "n+2", 4) != 0)
        return VXK_FAIL(VXK_ERROR_FILE,
                        "it is Analyze, which does not tell left from right; convert it to NIfTI");
    vxk_tensor like = {0};
    VXK_TRY(describe_voxels(h, version, &like));
    double offset = version == 1 ? h->one.vox_offset : (double)h->two.vox_offset,
           size = (double)header_size(version);
    // Some writers leave the offset 0.
    if (!is_pair)
        return read_from(input, offset == 0 ? size + EXTENSION_FLAG_SIZE : offset, size, &like, swapped,
                         array);

    char path[PATH_MAX];
    if (!vxk_nifti_find_half(input->path, ".img", path))
        return VXK_FAIL(VXK_ERROR_FILE, "it is half of a .hdr and .img pair, and the .img is not beside it");
    vxk_input image;
    vxk_status status = vxk_input_open(path, &image);
    if (status == VXK_OK) status = read_from(&image, offset, 0, &like, swapped, array);
    vxk_input_close(&image);
    return vxk_blame(path, status);
}

static vxk_geometry geometry_of(const nifti_image *image, int version) {
    vxk_geometry geometry = {.nifti_version = version,
                             .qform_code = image->qform_code,
                             .sform_code = image->sform_code,
                             .space_unit = image->xyz_units,
                             .time_unit = image->time_units,
                             .time_step = image->dt,
                             .time_offset = image->toffset};
    memcpy(geometry.qform, image->qto_xyz.m, sizeof geometry.qform);
    memcpy(geometry.sform, image->sto_xyz.m, sizeof geometry.sform);
    return geometry;
}

vxk_status vxk_nifti_read(vxk_input *input, const char magic[VXK_MAGIC_SIZE], vxk_array *array) {
    bool swapped = false;
    int version = version_of(magic, &swapped);
    nifti_header header = {0};
    memcpy(header.bytes, magic, VXK_MAGIC_SIZE);
    VXK_TRY(vxk_input_read(input, header.bytes + VXK_MAGIC_SIZE, header_size(version) - VXK_MAGIC_SIZE,
                           "header"));
    if (swapped && version == 1) nifti_swap_as_nifti1(&header.one);
    if (swapped && version == 2) nifti_swap_as_nifti2(&header.two);
    VXK_TRY(read_voxels(input, &header, version, swapped, array));

    nifti_image *image =
        version == 1 ? nifti_convert_n1hdr2nim(header.one, NULL) : nifti_convert_n2hdr2nim(header.two, NULL);
    if (!image) return VXK_FAIL(VXK_ERROR_FILE, "libnifti refuses its header");
    array->geometry = geometry_of(image, version);
    // libnifti has turned a slope or an intercept that is not finite into 0.
    double slope = image->scl_slope, intercept = image->scl_inter;
    nifti_image_free(image);
    if (slope == 0 || (slope == 1 && intercept == 0)) return VXK_OK;
    return vxk_array_rescale(array, slope, intercept, array->tensor.dtype == VXK_F64 ? VXK_F64 : VXK_F32);
}

static void place(nifti_image *image, const vxk_geometry *geometry) {
    image->qform_code = geometry->qform_code;
    image->sform_code = geometry->sform_code;
    image->xyz_units = geometry->space_unit;
    image->time_units = geometry->time_unit;
    image->dt = geometry->time_step;
    image->toffset = geometry->time_offset;
    memcpy(image->sto_xyz.m, geometry->sform, sizeof geometry->sform);
    memcpy(image->qto_xyz.m, geometry->qform, sizeof geometry->qform);
    nifti_dmat44_to_quatern(image->qto_xyz, &image->quatern_b, &image->quatern_c, &image->quatern_d,
                            &image->qoffset_x, &image->qoffset_y, &image->qoffset_z, &image->dx, &image->dy,
                            &image->dz, &image->qfac);
}

static nifti_image image_of(const vxk_tensor *tensor, int version) {
    nifti_image image = {.ndim = tensor->rank,
                         .datatype = type_codes[tensor->dtype],
                         .nbyper = (int)vxk_dtype_size(tensor->dtype),
                         .scl_slope = 1,
                         .nifti_type = version == 1 ? NIFTI_FTYPE_NIFTI1_1 : NIFTI_FTYPE_NIFTI2_1,
                         .iname_offset = (int64_t)header_size(version) + EXTENSION_FLAG_SIZE};
    int64_t *extents[] = {&image.nx, &image.ny, &image.nz, &image.nt, &image.nu, &image.nv, &image.nw};
    for (int i = 0; i < MAX_AXES; i++)
        *extents[i] = i < tensor->rank ? tensor->shape[tensor->rank - 1 - i] : 1;
    image.dx = image.dy = image.dz = image.dt = image.du = image.dv = image.dw = image.qfac = 1;
    return image;
}

vxk_status vxk_nifti_write(const char *path, bool compresses, const vxk_tensor *tensor, vxk_bytes elements,
                           const vxk_geometry *geometry) {
    VXK_REQUIRE(tensor->rank >= 1 && tensor->rank <= MAX_AXES, "NIfTI holds 1 to %d axes, not %d; use .npy",
                MAX_AXES, tensor->rank);
    VXK_REQUIRE(elements.size > 0, "NIfTI cannot hold an empty tensor; use .npy");
    int version = geometry && geometry->nifti_version == 2 ? 2 : 1;
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->shape[i] > INT16_MAX) version = 2;
    nifti_image image = image_of(tensor, version);
    if (geometry && geometry->nifti_version) place(&image, geometry);

    nifti_header header;
    memset(&header, 0, sizeof header);
    if (version == 1 ? nifti_convert_nim2n1hdr(&image, &header.one)
                     : nifti_convert_nim2n2hdr(&image, &header.two))
        return VXK_FAIL(VXK_ERROR_FILE, "libnifti cannot build its header");
    // Without a qform libnifti leaves the handedness at 0, where the format asks for 1 or -1.
    if (version == 1) header.one.pixdim[0] = (float)image.qfac;
    if (version == 2) header.two.pixdim[0] = image.qfac;
    // libnifti 3.0.1 leaves out the four bytes that show a transfer in text mode.
    if (version == 2) memcpy(header.two.magic, "n+2\0\r\n\032\n", sizeof header.two.magic);
    return vxk_output_write(path, compresses, (vxk_bytes){&header, (size_t)image.iname_offset}, elements);
}
