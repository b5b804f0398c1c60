// NIfTI files, among them pitfall P23.
#include "files.h"
#include "support/process.h"
#include <math.h>
#include <nifti2_io.h>
#include <string.h>

enum { VOXELS = 3 * 4 * 5, LATE_OFFSET = 640 };

// Signed 16-bit voxels of 3x4x5 that count up from -7.
typedef struct scan {
    int version;
    bool swapped;
    int offset;
    float slope, intercept;
} scan;

#define SCAN_FIELDS(s)                                                                                       \
    .dim = {3, 3, 4, 5, 1, 1, 1, 1}, .datatype = DT_INT16, .bitpix = 16, .pixdim = {1, 2, 3, 4},             \
    .scl_slope = (s).slope, .scl_inter = (s).intercept

static nifti_1_header first_header(scan s) {
    return (nifti_1_header){.sizeof_hdr = 348, .magic = "n+1", .vox_offset = (float)s.offset, SCAN_FIELDS(s)};
}

static void write_scan(scan s) {
    union {
        nifti_1_header one;
        nifti_2_header two;
        int16_t voxels[LATE_OFFSET / 2 + VOXELS];
    } file = {.voxels = {0}};
    if (s.version == 1) file.one = first_header(s);
    if (s.version == 2)
        file.two =
            (nifti_2_header){.sizeof_hdr = 540, .magic = "n+2", .vox_offset = s.offset, SCAN_FIELDS(s)};
    int start = s.offset ? s.offset : s.version == 1 ? 352 : 544;
    for (int i = 0; i < VOXELS; i++) file.voxels[start / 2 + i] = (int16_t)(i - 7);
    if (s.swapped) swap_nifti_header(&file, s.version);
    if (s.swapped) nifti_swap_2bytes(VOXELS, file.voxels + start / 2);
    write_bytes("a.nii", &file, (size_t)start + sizeof(int16_t) * VOXELS);
}

static void check_scan(scan s) {
    int16_t stored[VOXELS];
    float scaled[VOXELS];
    for (int i = 0; i < VOXELS; i++) {
        stored[i] = (int16_t)(i - 7);
        scaled[i] = (float)stored[i] * s.slope + s.intercept;
    }
    write_scan(s);
    if (s.slope == 2)
        assert_file_holds("a.nii", &(vxk_tensor){VXK_F32, 3, {5, 4, 3}, .data = scaled});
    else
        assert_file_holds("a.nii", &(vxk_tensor){VXK_S16, 3, {5, 4, 3}, .data = stored});
}

static void every_form_gives_the_true_values(void **state) {
    (void)state;
    static const float scalings[][2] = {{0, 5}, {NAN, NAN}, {1, 0}, {2, -1024}};
    for (int form = 0; form < 8; form++)
        for (size_t i = 0; i < VXK_COUNT(scalings); i++)
            check_scan(
                (scan){1 + form % 2, form & 2, form & 4 ? LATE_OFFSET : 0, scalings[i][0], scalings[i][1]});
}

static void a_pair_is_read_by_either_half(void **state) {
    (void)state;
    int16_t voxels[VOXELS];
    for (int i = 0; i < VOXELS; i++) voxels[i] = (int16_t)(i - 7);
    nifti_1_header header = first_header((scan){0});
    header.magic[1] = 'i';
    header.dim[0] = 4;
    header.dim[4] = 0;
    static const char *const pairs[][2] = {{"a.hdr", "a.img"}, {"B.HDR", "B.IMG"}, {"c.hdr", "c.img.gz"}};
    for (size_t i = 0; i < VXK_COUNT(pairs); i++) {
        write_bytes(pairs[i][0], &header, sizeof header);
        write_bytes(pairs[i][1], voxels, sizeof voxels);
        for (int half = 0; half < 2; half++)
            assert_file_holds(pairs[i][half], &(vxk_tensor){VXK_S16, 4, {1, 5, 4, 3}, .data = voxels});
    }
    write_bytes("a.img", voxels, sizeof voxels - 1);
    assert_unreadable("a.hdr", "a.img: it is truncated");
}

static void assert_same_matrix(double actual[][4], const double expected[3][4]) {
    for (int i = 0; i < 12; i++)
        if (!(fabs(actual[i / 4][i % 4] - expected[i / 4][i % 4]) < 1e-5))
            fail_test("entry %d is %g, expected %g", i, actual[i / 4][i % 4], expected[i / 4][i % 4]);
}

static const vxk_geometry placed = {.nifti_version = 1,
                                    .qform_code = 1,
                                    .sform_code = 4,
                                    .qform = {{0, -2, 0, 10}, {1.5, 0, 0, -3}, {0, 0, -3, 7}},
                                    .sform = {{1, 0.5, 0, 1}, {0, 2, 0, 2}, {0, 0, 4, 3}},
                                    .space_unit = NIFTI_UNITS_MM,
                                    .time_unit = NIFTI_UNITS_SEC,
                                    .time_step = 2.5};

static void check_written(const char *path, int version) {
    vxk_geometry geometry = placed;
    geometry.nifti_version = version;
    test_tensor tensor = write_random(path, SHAPE(VXK_F32, 2, 5, 4, 3), &geometry);
    nifti_image *image = nifti_image_read(path, 1);
    assert_non_null(image);
    assert_true(image->nx == 3 && image->ny == 4 && image->nz == 5 && image->nt == 2 && image->dt == 2.5);
    assert_true(image->qform_code == 1 && image->sform_code == 4 && image->xyz_units == NIFTI_UNITS_MM);
    assert_same_matrix(image->qto_xyz.m, placed.qform);
    assert_same_matrix(image->sto_xyz.m, placed.sform);
    assert_memory_equal(image->data, element_at(&tensor.view, 0), sizeof(float) * 2 * VOXELS);
    nifti_image_free(image);

    vxk_array array;
    assert_ok(vxk_array_read(path, &array));
    assert_true(array.geometry.nifti_version == version && array.geometry.time_step == 2.5);
    assert_same_matrix(array.geometry.qform, placed.qform);
    assert_same_matrix(array.geometry.sform, placed.sform);
    vxk_array_free(&array);
    free_tensor(&tensor);
}

static void libnifti_reads_what_is_written(void **state) {
    (void)state;
    for (int version = 1; version <= 2; version++) {
        check_written("plain.nii", version);
        check_written("packed.nii.gz", version);
    }
}

static void the_handedness_is_valid_without_a_qform(void **state) {
    (void)state;
    float voxel = 0;
    vxk_tensor x = {VXK_F32, 3, {1, 1, 1}, .data = &voxel};
    union {
        nifti_1_header one;
        nifti_2_header two;
        char file[1024];
    } written;
    assert_ok(vxk_file_write("one.nii", &x, NULL));
    read_bytes("one.nii", &written, sizeof written);
    assert_true(written.one.pixdim[0] == 1);
    assert_ok(vxk_file_write("two.nii", &x, &(vxk_geometry){.nifti_version = 2}));
    read_bytes("two.nii", &written, sizeof written);
    assert_true(written.two.pixdim[0] == 1);
}

static void every_type_comes_back(void **state) {
    (void)state;
    for (vxk_dtype dtype = VXK_F32; dtype < VXK_BOOL; dtype++) {
        if (dtype == VXK_F16) continue;
        // Too long an axis for NIfTI-1, every other time.
        test_tensor tensor = write_random("A.NII.GZ", SHAPE(dtype, 2, dtype % 2 ? 40000 : 3), NULL);
        assert_file_holds("A.NII.GZ", &tensor.view);
        free_tensor(&tensor);
    }
    uint16_t halves[] = {0x3e00, 0x7e00, 0xfc00};
    float floats[] = {1.5F, NAN, -INFINITY};
    assert_ok(vxk_file_write("a.nii", &(vxk_tensor){VXK_F16, 1, {3}, .data = halves}, NULL));
    assert_file_holds("a.nii", &(vxk_tensor){VXK_F32, 1, {3}, .data = floats});
    assert_fails(vxk_file_write("a.nii", &(vxk_tensor){.data = floats}, NULL), VXK_ERROR_ARGUMENT,
                 "1 to 7 axes");
    assert_fails(vxk_file_write("a.nii", &SHAPE(VXK_F32, 0), NULL), VXK_ERROR_ARGUMENT, "empty");
}

#define ASSERT_HEADER_REFUSED(field, value, cause)                                                           \
    do {                                                                                                     \
        nifti_1_header headers[2] = {first_header((scan){0})};                                               \
        headers->field = (value);                                                                            \
        write_bytes("a.nii", headers, sizeof headers);                                                       \
        assert_unreadable("a.nii", cause);                                                                   \
    } while (0)

static void read_bad_files(void *context) {
    (void)context;
    ASSERT_HEADER_REFUSED(dim[0], 9, "9 axes");
    ASSERT_HEADER_REFUSED(dim[1], 0, "axis 1 has the extent 0");
    ASSERT_HEADER_REFUSED(dim[3], -5, "axis 3 has the extent -5");
    ASSERT_HEADER_REFUSED(dim[2], 30000, "truncated");
    ASSERT_HEADER_REFUSED(datatype, DT_RGB24, "type 128");
    ASSERT_HEADER_REFUSED(datatype, -1, "type -1");
    ASSERT_HEADER_REFUSED(magic[1], 'i', "the .img is not beside it");
    ASSERT_HEADER_REFUSED(magic[0], 0, "Analyze");
    ASSERT_HEADER_REFUSED(vox_offset, 100, "start at byte 100");
    ASSERT_HEADER_REFUSED(vox_offset, NAN, "start at byte nan");

    write_scan((scan){.version = 2});
    assert_truncations_fail("a.nii");
    test_tensor tensor = write_random("a.nii.gz", SHAPE(VXK_F32, 3, 4, 5), NULL);
    char bytes[1024];
    size_t size = read_bytes("a.nii.gz", bytes, sizeof bytes);
    bytes[size - 6] ^= 1; // in the checksum
    write_bytes("b.nii.gz", bytes, size);
    assert_unreadable("b.nii.gz", "damaged");
    assert_truncations_fail("a.nii.gz");
    free_tensor(&tensor);
}

static void bad_files_are_refused_in_silence(void **state) {
    (void)state;
    child_output output = run_in_child(read_bad_files, NULL);
    assert_string_equal(output.text, "");
}

static void the_fourth_axis_is_the_channels(void **state) {
    (void)state;
    const vxk_tensor shapes[] = {SHAPE(VXK_F32, 2, 5, 4, 3), SHAPE(VXK_F32, 2, 1, 5, 4, 3)};
    float values[2 * VOXELS];
    for (size_t i = 0; i < VXK_COUNT(shapes); i++) {
        vxk_array array = {.tensor = shapes[i]};
        array.tensor.data = values;
        vxk_tensor volume, back;
        assert_ok(vxk_array_view_volume(&array, VXK_NDHWC, &volume));
        assert_memory_equal(volume.shape, ((int64_t[]){1, 5, 4, 3, 2}), 5 * sizeof(int64_t));
        assert_ptr_equal(element_at(&volume, 3), values + VOXELS + 1);
        assert_ok(vxk_volume_view_nifti(&volume, VXK_NDHWC, &back));
        assert_int_equal(back.rank, 4);
        assert_ptr_equal(element_at(&back, 77), values + 77);
    }
}

static vxk_geometry follow(vxk_operator op, vxk_tensor x) {
    vxk_geometry geometry = placed;
    assert_ok(vxk_geometry_follow(&op, &x, &geometry));
    return geometry;
}

static void geometry_follows_the_grid(void **state) {
    (void)state;
    vxk_tensor x = SHAPE(VXK_F32, 1, 8, 8, 8, 1), w = SHAPE(VXK_F32, 3, 3, 3, 1, 1);
    vxk_operator conv3d = {.conv3d = {.weights = &w, .padding = VXK_PAD_SAME}};
    vxk_geometry g = follow(conv3d, x);
    assert_same_matrix(g.sform, placed.sform);
    // In depth the first window covers voxels 0 to 2.
    conv3d.conv3d.stride[0] = 2;
    g = follow(conv3d, x);
    assert_same_matrix(g.sform, (const double[3][4]){{1, 0.5, 0, 1}, {0, 2, 0, 2}, {0, 0, 8, 7}});
    g = follow((vxk_operator){VXK_OPERATOR_UPSAMPLE3D, .upsample3d.factors = {1, 1, 2}}, x);
    assert_same_matrix(g.qform, (const double[3][4]){{0, -2, 0, 10}, {0.75, 0, 0, -3.375}, {0, 0, -3, 7}});

    vxk_tensor volume = SHAPE(VXK_F32, 5, 4, 3);
    assert_int_equal(follow((vxk_operator){VXK_OPERATOR_STACK, .axis = 0}, volume).sform_code, 4);
    assert_int_equal(follow((vxk_operator){VXK_OPERATOR_STACK, .axis = -1}, volume).sform_code, 0);
    assert_int_equal(follow((vxk_operator){VXK_OPERATOR_UNSTACK, .axis = 0}, volume).sform_code, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(every_form_gives_the_true_values),
        IN_SCRATCH_FOLDER(a_pair_is_read_by_either_half),
        IN_SCRATCH_FOLDER(libnifti_reads_what_is_written),
        IN_SCRATCH_FOLDER(the_handedness_is_valid_without_a_qform),
        IN_SCRATCH_FOLDER(every_type_comes_back),
        IN_SCRATCH_FOLDER(bad_files_are_refused_in_silence),
        cmocka_unit_test(the_fourth_axis_is_the_channels),
        cmocka_unit_test(geometry_follows_the_grid),
    };
    return RUN_TESTS(tests);
}
