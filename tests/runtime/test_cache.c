// The program cache on disk (P20).
#include "device/device.h"
#include "runtime/mock_opencl.h"
#include "support/harness.h"
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static test_log last_log;
static const char *last_file, *last_name; // of the kernel that ran

// Runs a kernel on a new device, and returns whether it had to be compiled.
static bool copying_compiles(const char *folder) {
    last_log.text[0] = '\0';
    mock.compilations = 0;
    vxk_device *device =
        OPEN_DEVICE(.name = "opencl", .cache_dir = folder, .log = collect_log, .log_user = &last_log);
    float x[] = {1, 2, 3, 4}, y[] = {0, 0};
    assert_ok(vxk_copy(device, &(vxk_tensor){.rank = 1, .shape = {2}, .strides = {2}, .data = x},
                       &(vxk_tensor){.rank = 1, .shape = {2}, .data = y}));
    assert_true(y[0] == 1 && y[1] == 3);
    last_file = device->kernels->file;
    last_name = device->kernels->name;
    vxk_device_destroy(device);
    assert_int_equal(mock.alive, 0);
    return mock.compilations > 0;
}

static test_path below(const char *folder, const char *name) {
    test_path path;
    snprintf(path.text, sizeof path.text, "%.900s/%.100s", folder, name);
    return path;
}

static test_path only_file_in(const char *folder) {
    glob_t found;
    assert_int_equal(glob(below(folder, "*").text, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    test_path path;
    snprintf(path.text, sizeof path.text, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void the_key_holds_device_driver_and_options(void **state) {
    (void)state;
    test_path folder = scratch_folder();
    const mock_device devices[] = {
        {0}, {.name = "Another CPU"}, {.driver = "99.0"}, {.version = "OpenCL 3.0 other"}};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < VXK_COUNT(devices); i++) {
            mock.real = devices[i];
            assert_int_equal(copying_compiles(folder.text), pass == 0);
        }
    }
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .cache_dir = folder.text);
    const vxk_kernel *kernel = NULL;
    char options[256];
    snprintf(options, sizeof options, "%s -DOTHER", device->cpu.defines);
    mock.failing_builds = 1;
    assert_fails(vxk_device_kernel(device, last_file, last_name, options, &kernel), VXK_ERROR_BUILD, "");
    assert_int_equal(mock.compilations, 1);
    vxk_device_destroy(device);
}

// All portable kernels have the same options.
static void the_key_holds_the_source(void **state) {
    (void)state;
    test_path folder = scratch_folder();
    assert_true(copying_compiles(folder.text));
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .cache_dir = folder.text);
    const vxk_kernel *kernel = NULL;
    mock = (mock_opencl){0};
    assert_ok(vxk_device_kernel(device, last_file, last_name, device->cpu.defines, &kernel));
    assert_int_equal(mock.binary_loads, 1);
    mock.failing_builds = 1;
    assert_fails(vxk_device_kernel(device, "portable/worker.h", last_name, device->cpu.defines, &kernel),
                 VXK_ERROR_BUILD, "");
    assert_int_equal(mock.binary_loads, 1);
    vxk_device_destroy(device);
}

static void assert_rebuilds_once(const char *folder) {
    assert_true(copying_compiles(folder));
    assert_contains(last_log.text, "warning: rebuilding portable/");
    assert_false(copying_compiles(folder));
    assert_string_equal(last_log.text, "");
}

static void a_bad_entry_costs_one_rebuild(void **state) {
    (void)state;
    test_path folder = scratch_folder();
    assert_true(copying_compiles(folder.text));
    test_path entry = only_file_in(folder.text);
    for (off_t size = 0; size <= 100; size += 100) {
        assert_int_equal(truncate(entry.text, size), 0);
        assert_rebuilds_once(folder.text);
    }
    FILE *file = fopen(entry.text, "r+b");
    assert_true(file && fseek(file, 200, SEEK_SET) == 0 && fputs("flipped", file) >= 0 && fclose(file) == 0);
    assert_rebuilds_once(folder.text);
    // The driver refuses a binary whose checksum is right.
    mock.failing_builds = 1;
    assert_rebuilds_once(folder.text);
    only_file_in(folder.text);
}

static void assert_refused_once(const char *folder, const char *reason) {
    assert_true(copying_compiles(folder));
    assert_contains(last_log.text, reason);
    assert_false(copying_compiles(folder));
}

static void an_entry_that_others_control_is_not_loaded(void **state) {
    (void)state;
    test_path folder = scratch_folder(), elsewhere = below(scratch_folder().text, "program");
    assert_true(chmod(folder.text, ACCESSPERMS) == 0 && copying_compiles(folder.text));
    test_path entry = only_file_in(folder.text);
    assert_int_equal(chmod(entry.text, DEFFILEMODE), 0);
    assert_refused_once(folder.text, "can be written by other users");
    assert_true(rename(entry.text, elsewhere.text) == 0 && symlink(elsewhere.text, entry.text) == 0);
    assert_refused_once(folder.text, "is a symbolic link");
    assert_true(unlink(entry.text) == 0 && mkfifo(entry.text, S_IRUSR | S_IWUSR) == 0);
    assert_refused_once(folder.text, "is not a regular file");
    // Only root can give a file away.
    if (chown(entry.text, geteuid() + 1, getegid()) == 0)
        assert_refused_once(folder.text, "belongs to another user");
}

// Permissions do not stop root, so a file stands where the folder should be.
static void an_unwritable_folder_is_only_a_warning(void **state) {
    (void)state;
    assert_true(copying_compiles("/dev/null/cache"));
    assert_contains(last_log.text, " is not cached: cannot write /dev/null/cache/");
}

static void the_folder_comes_from_the_environment(void **state) {
    (void)state;
    static const char *const places[][2] = {
        {"VOXKERN_CACHE_DIR", "."}, {"XDG_CACHE_HOME", "voxkern"}, {"HOME", ".cache/voxkern"}};
    for (size_t i = 0; i < VXK_COUNT(places); i++) {
        test_path base = scratch_folder();
        setenv(places[i][0], base.text, 1);
        assert_true(copying_compiles(""));
        assert_true(copying_compiles(NULL));
        struct stat status;
        assert_int_equal(stat(only_file_in(below(base.text, places[i][1]).text).text, &status), 0);
        assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
        unsetenv(places[i][0]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MOCKED(the_key_holds_device_driver_and_options), MOCKED(the_key_holds_the_source),
        MOCKED(a_bad_entry_costs_one_rebuild),           MOCKED(an_unwritable_folder_is_only_a_warning),
        MOCKED(the_folder_comes_from_the_environment),   MOCKED(an_entry_that_others_control_is_not_loaded),
    };
    return RUN_TESTS(tests);
}
