// `voxkern op` beyond convolutions and copies, and where its outputs lie.
#include "files.h"
#include "shell.h"
#include <math.h>
#include <stdio.h>

static void write_floats(const char *path, vxk_tensor like, float *values) {
    like.data = values;
    assert_ok(vxk_file_write(path, &like, NULL));
}

static void assert_floats(const char *path, const float *expected, size_t count) {
    vxk_array y;
    size_t bytes = 0;
    assert_ok(vxk_array_read(path, &y));
    assert_ok(vxk_array_convert(&y, VXK_F32));
    assert_ok(vxk_tensor_bytes(&y.tensor, &bytes));
    assert_int_equal(bytes, count * sizeof *expected);
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(((float *)y.tensor.data)[i] - expected[i]) < 1e-3F))
            fail_test("element %zu is %g, expected %g", i, ((float *)y.tensor.data)[i], expected[i]);
    vxk_array_free(&y);
}

static void every_operator_runs(void **state) {
    (void)state;
    write_floats("x.npy", SHAPE(VXK_F32, 2, 2), (float[]){1, -3, 5, 3});
    write_floats("volume.npy", SHAPE(VXK_F32, 1, 1, 1, 4, 1), (float[]){1, -3, 5, 3});
    write_floats("w.npy", SHAPE(VXK_F32, 1, 1, 2, 1, 1), (float[]){1, 2});
    write_floats("b.npy", SHAPE(VXK_F32, 2), (float[]){2, 4});
    write_floats("c.npy", SHAPE(VXK_F32, 2), (float[]){1, 3});
    static const struct {
        const char *arguments;
        size_t count;
        float expected[8];
    } cases[] = {
        {"conv3d volume.npy w.npy --transposed --stride 1,1,2", 8, {1, 2, -3, -6, 5, 10, 3, 6}},
        {"conv3d volume.npy w.npy --upsampling 1,1,2", 7, {3, -5, -9, 7, 15, 11, 9}},
        {"pool3d volume.npy --kernel 1,1,2", 2, {1, 5}},
        {"pool3d volume.npy --kernel 1,1,3 --pad 0,0,1 --mode average --count-pad", 2, {-2.0F / 3, 8.0F / 3}},
        {"pool3d volume.npy --global --mode average --type f16", 1, {1.5F}},
        {"resize3d volume.npy --size 1,1,3 --mode trilinear --coordinates align_corners", 3, {1, 1, 3}},
        {"resize3d volume.npy --scale 1,1,0.5 --rounding ceil", 2, {-3, 3}},
        {"norm x.npy b.npy c.npy --groups 1", 4, {3, -1, 3, -1}},
        {"batch_norm x.npy b.npy c.npy c.npy c.npy --epsilon 1", 4, {1, -9, 6.65685F, 3}},
        {"mean x.npy --axes 0 --keepdims", 2, {3, 0}},
        {"argmax x.npy --axis 0 --to u8", 2, {1, 1}},
        {"softmax x.npy --axis -1", 4, {0.98201F, 0.01799F, 0.88080F, 0.11920F}},
        {"matmul x.npy x.npy b.npy --transpose-b --alpha 0.5", 4, {7, 2, 0, 21}},
        {"rsub x.npy b.npy", 4, {1, 7, -3, 1}},
        {"mul x.npy --constant 2", 4, {2, -6, 10, 6}},
        {"leaky_relu x.npy --alpha 0.5", 4, {1, -1.5F, 5, 3}},
        {"clip x.npy --max 2", 4, {1, -3, 2, 2}},
        {"elementwise x.npy b.npy --steps add+mul:-1+clip:-4:0", 4, {-3, -1, -4, -4}},
        {"cast x.npy --to u8", 4, {1, 0, 5, 3}},
        {"quantize x.npy b.npy c.npy --to s8", 4, {1, 2, 3, 4}},
        {"dequantize x.npy b.npy c.npy", 4, {0, -24, 8, 0}},
        {"concat b.npy c.npy", 4, {2, 4, 1, 3}},
        {"pad b.npy --before 1 --after 2 --value 9", 5, {9, 2, 4, 9, 9}},
        {"pad x.npy --before -1,1 --mode reflect", 3, {3, 5, 3}},
        {"reshape x.npy --size -1", 4, {1, -3, 5, 3}},
        {"expand b.npy --size 2,1", 4, {2, 4, 2, 4}},
        {"transpose x.npy", 4, {1, 5, -3, 3}},
        {"slice x.npy --ranges 1:,::-1", 2, {3, 5}},
    };
    for (size_t i = 0; i < VXK_COUNT(cases); i++) {
        char line[256];
        snprintf(line, sizeof line, "voxkern op %s -o y.npy -d host --verify", cases[i].arguments);
        expect(0, line, "verified");
        assert_floats("y.npy", cases[i].expected, cases[i].count);
    }
}

static void wrong_usage_is_named(void **state) {
    (void)state;
    static const char *const refusals[][2] = {
        {"voxkern op add x.npy -o y.npy", "add takes 2 input files, not 1"},
        {"voxkern op norm a b c d -o y.npy", "at most 3"},
        {"voxkern op pool3d x.npy -o y.npy", "needs --kernel or --global"},
        {"voxkern op softmax x.npy -o y.npy", "needs --axis"},
        {"voxkern op relu x.npy -o y.npy --steps gelu", "--steps is for elementwise"},
        {"voxkern op relu x.npy -o y.npy --alpha 2", "no parameter 'alpha'"},
        {"voxkern op conv3d x.npy w.npy -o y.npy --algorithm fft", "unknown algorithm 'fft'"},
        {"voxkern bench --algorithm fft", "unknown algorithm 'fft'"},
        {"voxkern tune --algorithm winograd,size=2", "no setting 'size'"},
    };
    for (size_t i = 0; i < VXK_COUNT(refusals); i++) expect(2, refusals[i][0], refusals[i][1]);
}

// The input's voxels hold their own position along the width, as integers.
static void outputs_keep_their_place(void **state) {
    (void)state;
    vxk_geometry geometry = {1, .sform_code = 2, .sform = {{2, 0, 0, 10}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    uint8_t voxels[] = {10, 12, 14, 16, 18, 20, 22, 24, 26};
    assert_ok(vxk_file_write("x.nii", &(vxk_tensor){VXK_U8, 3, {1, 1, 9}, .data = voxels}, &geometry));
    write_floats("tent.npy", SHAPE(VXK_F32, 1, 1, 3, 1, 1), (float[]){0.5F, 1, 0.5F});
    write_floats("box.npy", SHAPE(VXK_F32, 1, 1, 2, 1, 1), (float[]){0.5F, 0.5F});
    static const char *const operators[] = {
        "pool3d x.nii --mode average --kernel 1,1,2",
        "resize3d x.nii --mode trilinear --size 1,1,4",
        "resize3d x.nii --mode trilinear --size 1,1,7 --coordinates align_corners",
        "resize3d x.nii --mode trilinear --scale 1,1,1.5 --coordinates asymmetric",
        "resize3d x.nii --mode trilinear --scale 1,1,0.5 --coordinates half_pixel_symmetric",
        "conv3d x.nii tent.npy --transposed --stride 1,1,2",
        "conv3d x.nii tent.npy --transposed --stride 1,1,2 --padding same",
        "conv3d x.nii box.npy --upsampling 1,1,2",
        "slice x.nii --ranges :,:,-2::-2",
        "pad x.nii --before 0,0,2",
        "mul x.nii --constant 1",
    };
    for (size_t i = 0; i < VXK_COUNT(operators); i++) {
        char line[256];
        snprintf(line, sizeof line, "voxkern op %s -o y.nii -d host", operators[i]);
        expect(0, line, "wrote");
        vxk_array y;
        assert_ok(vxk_array_read("y.nii", &y));
        assert_ok(vxk_array_convert(&y, VXK_F32));
        double position = 3 * y.geometry.sform[0][0] + y.geometry.sform[0][3],
               value = ((float *)y.tensor.data)[3];
        if (fabs(position - value) > 1e-3)
            fail_test("%s: voxel 3 is %g and lies at %g", line, value, position);
        vxk_array_free(&y);
    }
    expect(0, "voxkern op transpose x.nii -o y.nii -d host", "wrote");
    vxk_array turned;
    assert_ok(vxk_array_read("y.nii", &turned));
    assert_int_equal(turned.geometry.sform_code, 0);
    vxk_array_free(&turned);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(every_operator_runs),
        IN_SCRATCH_FOLDER(wrong_usage_is_named),
        IN_SCRATCH_FOLDER(outputs_keep_their_place),
    };
    return RUN_TESTS(tests);
}
