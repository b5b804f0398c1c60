// voxkern run and voxkern inspect, as a shell runs them.
#include "models.h"
#include "shell.h"
#include <fcntl.h>
#include <png.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN "voxkern run -d host "

static const vxk_geometry placed = {1, .qform_code = 1, .qform = {{1}, {0, 1}, {0, 0, 2}}};

static void write_scan(const char *path, vxk_tensor like) {
    vxk_array scan = random_array(like);
    assert_ok(vxk_file_write(path, &scan.tensor, &placed));
    vxk_array_free(&scan);
}

static void assert_same_files(const char *path, const char *other) {
    vxk_array expected;
    assert_ok(vxk_array_read(other, &expected));
    assert_file_holds(path, &expected.tensor);
    vxk_array_free(&expected);
}

static void the_options_reach_the_library(void **state) {
    (void)state;
    write_onnx("m.onnx", NORMALIZED);
    write_scan("größe 脑, 1.NII.GZ", SHAPE(VXK_S16, 1, 9, 10, 11));
    expect(0,
           RUN "m.onnx größe* -o y.nii --orient lps --axis-order ijk --normalize zscore --window 4x6x8 "
               "--overlap 0 --memory-limit 1.5GiB",
           "axes: RAS turned to LPS; the model's depth, height, width are i, j, k");
    vxk_model *model = model_of(named_device("host"), NORMALIZED);
    vxk_array scan;
    assert_ok(vxk_array_read("größe 脑, 1.NII.GZ", &scan));
    vxk_array y = SEGMENT(model, &scan, "LPS", true, VXK_NORMALIZE_ZSCORE, .window = {4, 6, 8},
                          .overlap = VXK_NO_OVERLAP);
    assert_file_holds("y.nii", &y.tensor);
    expect(0, RUN "m.onnx größe* --precision f16 --profile", "share of limit  kernel\n");
    assert_contains(out, "conv3d:f16,in=9x10x11");
    vxk_array_free(&scan);
    vxk_array_free(&y);
    vxk_model_destroy(model);
}

static void wrong_usage_is_status_2(void **state) {
    (void)state;
    static const char *const refusals[][2] = {
        {RUN "m.onnx", "at least one input"},
        {RUN "m.onnx a.nii", "name the output"},
        {RUN "m.onnx a.nii -o y.txt", "ends in none of"},
        {RUN "m.onnx a.nii --preview y.jpg", ".png"},
        {RUN "m.onnx a.nii -o y.nii --normalize max", "minmax|zscore"},
        {RUN "m.onnx a.nii -o y.nii --orient XYZ", "'XYZ'"},
        {RUN "m.onnx a.nii -o y.nii --window 4x4", "--window is '4x4'"},
        {RUN "m.onnx a.nii -o y.nii --window 4 --overlap 25", "--overlap is '25'"},
        {RUN "m.onnx a.nii -o y.nii --overlap 0.5", "needs --window"},
        {RUN "m.onnx a.nii -o y.nii --memory-limit 4000", "which counts bytes"},
        {RUN "m.onnx a.nii -o y.nii --memory-limit 1X", "--memory-limit is '1X'"},
        {RUN "m.onnx a.nii -o ./a.nii", "would replace an input"},
        {RUN "m.onnx a.nii -o link.nii", "would replace an input"},
        {RUN "m.onnx a.nii -o .", "would replace an input"},
        {RUN "m.onnx a.nii a_y.nii -o {name}_y.nii", "would replace an input"},
        {RUN "m.onnx a.nii other/a.nii -o new/", "two scans would write"},
        {RUN "m.onnx a.nii b.nii -o new/ --preview y.png", "two scans would write"},
        {"voxkern inspect", "name one ONNX file"},
        {"voxkern inspect m.onnx --shape 4x", "--shape is '4x'"},
    };
    write_onnx("m.onnx", LOCAL);
    write_scan("a.nii", SHAPE(VXK_F32, 4, 4, 4));
    assert_int_equal(symlink("a.nii", "link.nii"), 0);
    for (size_t i = 0; i < VXK_COUNT(refusals); i++) expect(2, refusals[i][0], refusals[i][1]);
    expect(1, RUN "m.onnx a.nii -o none/y.nii", "cannot write none/y.nii");
    expect(1, RUN "m.onnx none.nii -o new/", "cannot read none.nii");
    assert_int_equal(count_files(), 5);
}

static void a_bad_scan_does_not_stop_the_rest(void **state) {
    (void)state;
    write_onnx("m.onnx", LOCAL);
    assert_int_equal(mkdir("in", ACCESSPERMS), 0);
    write_scan("in/a.nii", SHAPE(VXK_F32, 4, 5, 6));
    write_text("in/b.nii.gz", "This is no scan.");
    write_scan("in/c.npy", SHAPE(VXK_U8, 7, 5, 3));
    write_text("in/._a.nii", "");
    write_text("in/a.json", "");
    expect(1, RUN "m.onnx in -o out/labels --argmax --preview out/", "cannot read in/b.nii.gz");
    assert_contains(out, "2 of 3 scans are done");
    assert_true(access("out/a.png", F_OK) == 0 && access("out/c.png", F_OK) == 0);
    expect(0, RUN "m.onnx in/c.npy -o {folder}/{name}_y.nii --argmax", "in/c.npy -> in/c_y.nii");
    assert_same_files("out/labels/c.npy", "in/c_y.nii");
    write_text("kept.nii", "kept");
    expect(1, RUN "m.onnx in/c.npy -o kept.nii --orient RAS", "needs a NIfTI scan");
    read_bytes("kept.nii", out, sizeof out);
    assert_string_equal(out, "kept");
}

static void files_are_channels_as_a_fourth_axis_is(void **state) {
    (void)state;
    write_onnx("m.onnx", "input x f32[1,2,4,5,6]; y = Identity x; output y f32[1,2,4,5,6];");
    write_scan("both.nii", SHAPE(VXK_F32, 2, 4, 5, 6));
    expect(0, "voxkern op unstack both.nii -o c.nii -d host", "");
    expect(0, RUN "m.onnx both.nii -o y.nii", "");
    assert_same_files("y.nii", "both.nii");
    expect(0, RUN "m.onnx c_0.nii c_1.nii -o z.nii", "");
    assert_same_files("z.nii", "both.nii");
    expect(0, RUN "m.onnx c_0.nii,c_1.nii c_1.nii,c_0.nii -o out/", "2 of 2");
    assert_same_files("out/c_0.nii", "both.nii");
}

static void a_classifier_prints_its_best_classes(void **state) {
    (void)state;
    write_onnx("m.onnx", CLASSIFIER);
    write_scan("a.npy", SHAPE(VXK_F32, 4, 5, 6));
    expect(0, RUN "m.onnx a.npy", "  class 3: 5 (softmax 63.3%)\n  class 5: 4 (softmax 23.3%)\n  class 1: 3");
    expect(0, RUN "m.onnx a.npy --argmax", "  class 3\n");
}

static void inspect_shows_what_a_model_needs(void **state) {
    (void)state;
    write_onnx("m.onnx", LOCAL);
    expect(0, "voxkern inspect m.onnx -d host --shape 10x10x10", "input: x, f32 [n, 1, d, h, w]\n");
    static const char *const parts[] = {"Conv 1",       "unsupported: none", "to 1x3x10x10x10",
                                        "work: 0.0001", "peak memory",       "halo of 1x1x1"};
    for (size_t i = 0; i < VXK_COUNT(parts); i++) assert_contains(out, parts[i]);
    write_onnx("m.onnx", "input l f32[1,d=4,h=4,w=4,1]; x = Transpose l perm=[0,4,1,2,3];" CONVOLVE
                         "y = Transpose c perm=[0,2,3,4,1]; output y f32[1,d=4,h=4,w=4,3];");
    expect(0, "voxkern inspect m.onnx -d host", "halo of 1x1x1");
    assert_contains(out, "from 1x128x128x128x1");
    write_onnx("m.onnx", ANY_SIZE "y = Einsum x;" ANY_OUTPUT);
    expect(0, "voxkern inspect m.onnx -d host", "unsupported:\n  ");
    expect(1, RUN "m.onnx a.npy -o y.npy", "Einsum");
}

// A label in the right, anterior and superior corner shows at the top right of all three slices.
static void the_preview_is_upright_and_to_scale(void **state) {
    (void)state;
    vxk_array scan = random_array(SHAPE(VXK_F32, 4, 8, 8)), labels = random_array(SHAPE(VXK_U8, 4, 8, 8));
    scan.geometry = placed;
    scan.geometry.qform[0][0] = -1;
    labels.geometry = scan.geometry;
    fill_constant(&labels.tensor, 0);
    set_element(&labels.tensor, 3 * 64 + 7 * 8, 1);
    assert_ok(vxk_preview_write("a.png", &scan, &labels));
    enum { PANEL = 384, MARGIN = 8, WIDTH = 3 * PANEL + 4 * MARGIN, HEIGHT = PANEL + 2 * MARGIN };
    static uint8_t rgb[HEIGHT][WIDTH][3];
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, "a.png") && image.width == WIDTH &&
                image.height == HEIGHT);
    assert_true(png_image_finish_read(&image, NULL, rgb, 0, NULL));
    int coloured = 0;
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        coloured += rgb[i / WIDTH][i % WIDTH][0] != rgb[i / WIDTH][i % WIDTH][2];
    assert_int_equal(coloured, (2 + 2 + 1) * (PANEL / 8) * (PANEL / 8));
    for (int right = PANEL + MARGIN - 1; right < WIDTH; right += PANEL + MARGIN)
        assert_true(rgb[MARGIN][right][0] > rgb[MARGIN][right][2]);
    vxk_array_free(&scan);
    vxk_array_free(&labels);
}

// Its stderr is `terminal`.
static pid_t start_run(char *limit, char *overlap, const char *terminal) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, terminal, O_WRONLY | O_NOCTTY, 0);
    char *words[] = {COMMAND,    "run",         "m.onnx", "a.nii", "-oy.nii", "-dhost",
                     "--argmax", "--window=32", limit,    overlap, NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawn(&child, COMMAND, &actions, NULL, words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static void a_terminal_gets_a_bar_and_ctrl_c_leaves_nothing(void **state) {
    (void)state;
    write_onnx("m.onnx", NORMALIZED);
    write_scan("a.nii", SHAPE(VXK_U8, 96, 96, 96));
    write_text("y.nii", "kept");
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), status = 0;
    if (terminal < 0 || unlockpt(terminal) != 0) skip_test("there is no pseudo-terminal");
    signal(SIGINT, SIG_DFL);
    // These 65^3 windows would take minutes.
    pid_t child = start_run("--memory-limit=1G", "--overlap=0.99", ptsname(terminal));
    char shown[4096] = "";
    for (ssize_t size = 0, got = 1; got > 0 && !strstr(shown, " left"); size += got)
        got = read(terminal, shown + size, sizeof shown - 1 - (size_t)size);
    kill(child, SIGINT);
    assert_int_equal(waitpid(child, &status, 0), child);
    close(terminal);
    assert_contains(shown, " left");
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    assert_int_equal(count_files(), 3);
    read_bytes("y.nii", out, sizeof out);
    assert_string_equal(out, "kept");
}

// All scores would take 750 MiB. A child inherits this program's peak, so this test runs first.
static void the_limit_holds_for_the_process(void **state) {
    (void)state;
    struct rusage usage;
    if (*SANITIZERS) skip_test("a sanitizer takes memory of its own");
    write_onnx("m.onnx", ANY_SIZE "const k f32[100,1,1,1,1]; y = Conv x k;" ANY_OUTPUT);
    write_scan("a.nii", SHAPE(VXK_U8, 56, 176, 200));
    int status = 0;
    pid_t child = start_run("--memory-limit=64M", "--overlap=0.25", "/dev/null");
    assert_int_equal(wait4(child, &status, 0, &usage), child);
    assert_int_equal(status, 0);
    assert_in_range(usage.ru_maxrss, 1, 64 << 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {IN_SCRATCH_FOLDER(the_limit_holds_for_the_process),
                                       IN_SCRATCH_FOLDER(the_options_reach_the_library),
                                       IN_SCRATCH_FOLDER(wrong_usage_is_status_2),
                                       IN_SCRATCH_FOLDER(a_bad_scan_does_not_stop_the_rest),
                                       IN_SCRATCH_FOLDER(files_are_channels_as_a_fourth_axis_is),
                                       IN_SCRATCH_FOLDER(a_classifier_prints_its_best_classes),
                                       IN_SCRATCH_FOLDER(inspect_shows_what_a_model_needs),
                                       IN_SCRATCH_FOLDER(the_preview_is_upright_and_to_scale),
                                       IN_SCRATCH_FOLDER(a_terminal_gets_a_bar_and_ctrl_c_leaves_nothing)};
    return RUN_TESTS(tests);
}
