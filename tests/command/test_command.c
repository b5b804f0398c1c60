// The voxkern command, as a shell runs it.
#include "files.h"
#include "shell.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LAYER "conv3d:f32,in=6x8x12,cin=16,cout=16,kernel=3x3x3,pad=1x1x1"
#define MISCOMPILING                                                                                         \
    "VOXKERN_CACHE_DIR=cache VOXKERN_OPENCL_LIBRARY='" MISCOMPILER "' MISCOMPILED='(conv3d_winograd,' "

static void it_describes_itself(void **state) {
    (void)state;
    expect(0, "voxkern --version", "voxkern " VXK_VERSION "\n");
    static const char *const commands[] = {"",        "run",      "inspect", "demo",  "phantom",
                                           "devices", "selftest", "op",      "bench", "tune"};
    for (size_t i = 0; i < VXK_COUNT(commands); i++) {
        char line[64];
        snprintf(line, sizeof line, "voxkern %s --help", commands[i]);
        expect(0, line, "Examples:\n  voxkern ");
    }
    expect(0, "voxkern help op", "Usage: voxkern op ");
    expect(0, "voxkern devices", "opencl takes opencl:");
    expect(0, "VOXKERN_FAMILY=adreno voxkern devices", "adreno kernels");
    expect(0, "VOXKERN_OPENCL_LIBRARY=./none.so voxkern devices", "auto takes host\nopencl is not available");
}

static void wrong_usage_is_status_2(void **state) {
    (void)state;
    static const char *const refusals[][2] = {
        {"voxkern dance", "unknown command 'dance'"},
        {"voxkern help dance", "unknown command 'dance'"},
        {"voxkern --device host selftest", "name a command before --device"},
        {"voxkern selftest --verbose=1", "--verbose takes no value"},
        {"voxkern devices now", "unexpected argument 'now'"},
        {"voxkern selftest --fast", "unknown option --fast"},
        {"voxkern selftest --device", "--device needs a value"},
        {"voxkern selftest --device cuda", "cuda"},
        {"voxkern op", "name an operator"},
        {"voxkern op pool x.npy -o y.npy", "unknown operator 'pool'"},
        {"voxkern op conv3d x.npy -o y.npy", "at least 2 input files, not 1"},
        {"voxkern op conv3d x.npy w.npy", "-o"},
        {"voxkern op conv3d x.npy w.npy -o y.txt", "'y.txt' ends in none of"},
        {"voxkern op conv3d x.npy w.npy -o y.npy --stride 1,2", "stride is '1,2'"},
        {"voxkern op conv3d x.npy w.npy -o y.npy --factors 2", "conv3d has no parameter 'factors'"},
        {"voxkern op conv3d x.npy w.npy -o y.npy --x-zero 1", "need --x-scale too"},
        {"voxkern op conv3d x.npy w.npy -o y.npy --x-scale 1", "need --w-scale or --w-scales too"},
        {"voxkern op conv3d x.npy w.npy -o y.npy --x-scale 1 --w-scale 1", "need --y-scale too"},
        {"voxkern op conv3d x.npy w.npy -o y.npy --w-scale 1 --w-scales s.npy", "not both"},
        {"voxkern op upsample3d x.npy -o y.npy", "needs --factors"},
        {"voxkern op tile x.npy -o y.npy --axis 0", "either --repeats"},
        {"voxkern op stack x.npy -o y.npy --algorithm direct", "--algorithm is for conv3d"},
        {"voxkern bench conv3d:f32,in=4", "'cin' is missing"},
        {"voxkern bench --seconds soon", "--seconds is 'soon'"},
        {"voxkern bench --type float", "unknown type 'float'"},
        {"voxkern tune --layout NHWC", "layout is 'NHWC'"},
        {"voxkern tune --top 0", "--top is '0'"},
    };
    for (size_t i = 0; i < VXK_COUNT(refusals); i++) expect(2, refusals[i][0], refusals[i][1]);
}

static void failures_are_status_1(void **state) {
    (void)state;
    test_tensor x = write_random("x.npy", SHAPE(VXK_F32, 1, 4, 4, 4, 3), NULL);
    test_tensor w = write_random("w.npy", SHAPE(VXK_F32, 3, 3, 3, 4, 2), NULL);
    expect(1, "voxkern op conv3d x.npy w.npy -o x.npy", "input has 3 channels, weights expect 4");
    assert_file_holds("x.npy", &x.view);
    expect(1, "voxkern op conv3d x.npy none.npy -o y.npy", "cannot read none.npy");
    expect(1, "voxkern op stack x.npy x.npy w.npy -o y.npy", "x.npy and w.npy: ");
    double weights[] = {1, 2, 3};
    assert_ok(vxk_file_write("w64.npy", &(vxk_tensor){VXK_F64, 5, {1, 1, 1, 3, 1}, .data = weights}, NULL));
    expect(1, "voxkern op conv3d x.npy w64.npy -o y.npy", "w64.npy has type f64; add --type f32");
    expect(1, "voxkern op stack x.npy -o no/y.npy", "cannot write no/y.npy");
    int files = count_files();
    expect(1, "ulimit -f 8; voxkern op tile x.npy -o y.npy --repeats 100 -d host", "cannot write y.npy");
    assert_int_equal(count_files(), files);
    expect(1, "voxkern selftest --device opencl:63", "opencl:63");
    expect(1, "voxkern bench none.tsv", "cannot read none.tsv");
    expect(1, "voxkern bench x.npy", "x.npy is not a list of problems");
    expect(1, "voxkern bench " LAYER " --algorithm depthwise", "depthwise declines");
    expect(1, "VOXKERN_CACHE_DIR=x.npy/cache voxkern tune -d host " LAYER " " LAYER, "x.npy/cache");
    expect(1, "voxkern tune --device reference", "nothing to tune");
    free_tensor(&x);
    free_tensor(&w);
}

// The file holds the reference's result.
static void assert_result(const char *path, vxk_operator op, const vxk_tensor *xs, size_t count) {
    vxk_tensor like;
    size_t outputs = 0;
    assert_ok(vxk_operator_output(&op, xs, count, &like, &outputs));
    test_tensor y = dense_tensor(like);
    assert_ok(vxk_operator_run(named_device("reference"), &op, xs, count, &y.view, 1));
    vxk_array written;
    assert_ok(vxk_array_read(path, &written));
    assert_memory_equal(written.tensor.shape, like.shape, sizeof like.shape);
    assert_close(&written.tensor, &y.view);
    vxk_array_free(&written);
    free_tensor(&y);
}

static void op_passes_every_float_parameter(void **state) {
    (void)state;
    test_tensor files[] = {write_random("x.npy", SHAPE(VXK_F32, 2, 4, 6, 7, 9), NULL),
                           write_random("w.npy", SHAPE(VXK_F32, 6, 2, 2, 3, 2), NULL),
                           write_random("b.npy", SHAPE(VXK_F32, 6), NULL)};
    expect(
        0,
        "voxkern op conv3d x.npy w.npy b.npy -o y.npy --layout NCDHW --weights-layout OIDHW --groups 2 "
        "--stride 1,2,3 --dilation 2x1x1 --pad-after 0,2,1 --padding 1 --ceil-mode --activation clamp:-1:0.5 "
        "--device opencl --verify",
        "verified: the relative error is");
    vxk_conv3d_params params = {&files[1].view,
                                &files[2].view,
                                VXK_NCDHW,
                                VXK_OIDHW,
                                .stride = {1, 2, 3},
                                .dilation = {2, 1, 1},
                                .pad_before = {1, 1, 1},
                                .pad_after = {0, 2, 1},
                                .ceil_mode = true,
                                .groups = 2,
                                .activation = {VXK_ACTIVATION_CLAMP, .min = -1, .max = 0.5F}};
    assert_result("y.npy", (vxk_operator){.conv3d = params}, &files[0].view, 1);
    expect(0,
           "voxkern op conv3d x.npy w.npy b.npy -o y.npy --layout NCDHW --weights-layout OIDHW --groups 2 "
           "--type f16 --pad 0,0,1",
           "wrote y.npy: f16 [2, 6, 5, 5, 10]");
    for (size_t i = 0; i < VXK_COUNT(files); i++) free_tensor(&files[i]);
}

static void op_passes_the_quantization(void **state) {
    (void)state;
    test_tensor x = write_random("x.npy", SHAPE(VXK_U8, 1, 4, 5, 6, 3), NULL);
    test_tensor w = write_random("w.npy", SHAPE(VXK_S8, 2, 2, 2, 3, 2), NULL);
    float scales[] = {0.25F, 0.125F};
    assert_ok(vxk_file_write("s.npy", &(vxk_tensor){VXK_F32, 1, {2}, .data = scales}, NULL));
    expect(1, "voxkern op conv3d x.npy w.npy -o y.npy", "needs quantization");
    expect(
        0,
        "voxkern op conv3d x.npy w.npy -o y.npy --padding same --x-scale 0.5 --w-scales s.npy --y-scale 64 "
        "--x-zero 120 --w-zero -3 --y-zero 100 --rounding nearest_even --activation leaky_relu:0.5 --verify",
        "the same bits");
    vxk_operator op = {.conv3d = {&w.view, .padding = VXK_PAD_SAME,
                                  .activation = {VXK_ACTIVATION_LEAKY_RELU, .slope = 0.5F}},
                       .quantization = {0.5F, 0, 64, 120, -3, 100, scales, 2, VXK_ROUND_NEAREST_EVEN}};
    assert_result("y.npy", op, &x.view, 1);
    free_tensor(&x);
    free_tensor(&w);
}

static void op_copies(void **state) {
    (void)state;
    test_tensor a = write_random("a.npy", SHAPE(VXK_S16, 1, 2, 3, 4, 2), NULL);
    test_tensor b = write_random("b.npy", a.view, NULL);
    expect(0, "voxkern op upsample3d a.npy -o y.npy --factors 1,2,3 --layout NCDHW", "s16 [1, 2, 3, 8, 6]");
    assert_result("y.npy", (vxk_operator){VXK_OPERATOR_UPSAMPLE3D, .upsample3d = {{1, 2, 3}, VXK_NCDHW}},
                  &a.view, 1);
    vxk_operator tile = {VXK_OPERATOR_TILE, .tile = {2, {3, 1}}};
    expect(0, "voxkern op tile a.npy -o y.npy --repeats 3,1", "wrote");
    assert_result("y.npy", tile, &a.view, 1);
    expect(0, "voxkern op tile a.npy -o z.npy --axis -2 --count 3", "wrote");
    assert_result("z.npy", tile, &a.view, 1);
    expect(0, "voxkern op stack a.npy b.npy -o y.npy --axis -1 --verify", "s16 [1, 2, 3, 4, 2, 2]");
    expect(0, "voxkern op unstack y.npy -o part.npy --axis 5 --verify", "wrote part_1.npy");
    assert_file_holds("part_0.npy", &a.view);
    assert_file_holds("part_1.npy", &b.view);
    expect(0, "voxkern op tile a.npy -o y.npy --axis 0 --count 0", "s16 [0, 2, 3, 4, 2]");
    expect(0, "voxkern op unstack y.npy -o part.npy", "wrote nothing");
    free_tensor(&a);
    free_tensor(&b);
}

static void op_takes_a_scan(void **state) {
    (void)state;
    vxk_geometry geometry = {1, .sform_code = 2, .sform = {{-1, 0, 0, 9}, {0, 2, 0, 8}, {0, 0, 3, 7}}};
    uint8_t voxels[] = {1, 2, 3, 4, 5, 6};
    float weights[] = {1, 10}, expected[] = {1, 3, 4, 6, 10, 30, 40, 60};
    assert_ok(vxk_file_write("t1.nii.gz", &(vxk_tensor){VXK_U8, 3, {1, 2, 3}, .data = voxels}, &geometry));
    assert_ok(vxk_file_write("w.npy", &(vxk_tensor){VXK_F32, 5, {1, 1, 1, 1, 2}, .data = weights}, NULL));
    expect(0, "voxkern op conv3d t1.nii.gz w.npy -o y.nii --stride 1,1,2", "wrote y.nii: f32 [2, 2, 1, 2]");
    assert_file_holds("y.nii", &(vxk_tensor){VXK_F32, 4, {2, 1, 2, 2}, .data = expected});
    vxk_array y;
    assert_ok(vxk_array_read("y.nii", &y));
    geometry.sform[0][0] = -2;
    assert_memory_equal(y.geometry.sform, geometry.sform, sizeof geometry.sform);
    vxk_array_free(&y);
    expect(0, "voxkern op conv3d t1.nii.gz w.npy -o y.nii --type f16", "wrote y.nii: f32 [");
    assert_ok(vxk_file_write("mask.npy", &(vxk_tensor){VXK_BOOL, 1, {1}, .data = voxels}, NULL));
    expect(0, "voxkern op tile mask.npy -o y.nii --repeats 2", "wrote y.nii: u8 [2]");
}

static void bench_shows_kernel_and_share(void **state) {
    (void)state;
    expect(0, "voxkern bench " LAYER " -d opencl -s 0.001 --verify --algorithm winograd --top 2",
           "estimate ms");
    assert_contains(out, "GFLOP/s in f32");
    assert_contains(out, "  winograd,");
    expect(0, "VOXKERN_FAMILY=mali voxkern bench tile:u8,shape=9x9,repeats=2 -d opencl -s 0.001",
           "% bandwidth");
    expect(0, "voxkern bench -d host -s 0.001 --only 1x1x1", "1x1x1, 64 channels");
}

static void files_of_problems_come_in_many_forms(void **state) {
    (void)state;
    static const char *const forms[] = {
        "# mine\n\n conv3d:f32,in=2x3x4,cin=2,cout=3,kernel=1,stride=1x1x2  # the head",
        "name\tclass\tcin\tcout\tinput\tkernel\tstride\nhead #1\tother\t2\t3\t2x3x4\t1x1x1\t1x1x2\n",
        "\xef\xbb\xbfLayers\r\n\r\nCin;Cout;In;Kernel;Pad;Stride;Note\r\n2.0;3;2x3x4;1;;1x1x2;\";\"\r\n;\r\n",
        "\"\",\"cin\",\"cout\",\"in\",\"kernel\",\"stride\"\r0,2,3,\"2x3x4\",1,1x1x2",
        "cin  cout  in     kernel stride\n  2     3  2x3x4  1      1x1x2\n",
    };
    for (size_t i = 0; i < VXK_COUNT(forms); i++) {
        write_text("list", forms[i]);
        expect(0, "VOXKERN_CACHE_DIR=cache voxkern tune list -d host -s 1e-6 --type u8s8 --layout NCDHW",
               "conv3d:u8s8,in=2x3x4,cin=2,cout=3,kernel=1x1x1,stride=1x1x2,layout=NCDHW\n");
        assert_contains(out, "stored 1 record in cache/tuning.txt");
    }
    write_text("list", "cin,cout,in,kernel,strides\n2,3,4,1,2\n");
    expect(1, "voxkern bench list", "no parameter 'strides'");
    write_text("list", "tile:u8,shape=2\r\ntile:u9\r\nstack:u8,shape=2,count=2\r\n");
    expect(1, "voxkern bench list -d reference -s 1e-6", "list:2: ");
    assert_contains(out, "stack:u8,shape=2,count=2");
}

static void selftest_passes(void **state) {
    (void)state;
    expect(0, "voxkern selftest --device host --all", "cases agree with the reference");
    expect(0, "voxkern selftest --device opencl --verbose", "cases agree with the reference");
    static const char *const expected[] = {"conv3d:u8s8", " direct",      " depthwise",
                                           " planar",     " winograd",    "unstack:f64",
                                           "softmax:f16", "transposed=1", "+conv3d+add+"};
    for (size_t i = 0; i < VXK_COUNT(expected); i++) assert_contains(out, expected[i]);
}

// Pitfall P19.
static void a_wrong_compiler_is_caught(void **state) {
    (void)state;
    expect(1, MISCOMPILING "voxkern selftest -d opencl", "cases failed on opencl:");
    assert_contains(out, "FAILED  conv3d:f32");
    expect(1, MISCOMPILING "voxkern bench " LAYER ",activation=relu -d opencl -a winograd --verify",
           "is wrong on");

    test_tensor x = write_random("x.npy", SHAPE(VXK_F32, 1, 6, 8, 12, 16), NULL);
    test_tensor w = write_random("w.npy", SHAPE(VXK_F32, 3, 3, 3, 16, 16), NULL);
    expect(1,
           MISCOMPILING
           "voxkern op conv3d x.npy w.npy -o y.npy -d opencl --activation relu --algorithm winograd --verify",
           "differs from the reference");
    assert_int_not_equal(access("y.npy", F_OK), 0);

    expect(0, MISCOMPILING "voxkern tune " LAYER ",activation=relu -d opencl -s 1e-6", "rejected winograd,");
    expect(0,
           MISCOMPILING "VOXKERN_LOG=info voxkern op conv3d x.npy w.npy -o y.npy -d opencl --activation relu "
                        "--padding 1 --verify",
           "verified");
    assert_contains(err, "(tuned)");
    free_tensor(&x);
    free_tensor(&w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(it_describes_itself),
        IN_SCRATCH_FOLDER(wrong_usage_is_status_2),
        IN_SCRATCH_FOLDER(failures_are_status_1),
        IN_SCRATCH_FOLDER(op_passes_every_float_parameter),
        IN_SCRATCH_FOLDER(op_passes_the_quantization),
        IN_SCRATCH_FOLDER(op_copies),
        IN_SCRATCH_FOLDER(op_takes_a_scan),
        IN_SCRATCH_FOLDER(bench_shows_kernel_and_share),
        IN_SCRATCH_FOLDER(files_of_problems_come_in_many_forms),
        IN_SCRATCH_FOLDER(selftest_passes),
        IN_SCRATCH_FOLDER(a_wrong_compiler_is_caught),
    };
    return RUN_TESTS(tests);
}
