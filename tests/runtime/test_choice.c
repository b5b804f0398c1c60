// Listing devices and choosing one, over several platforms.
#include "runtime/mock_opencl.h"
#include "support/harness.h"
#include <stdlib.h>

// The first platform has no device, and the most powerful device is too old.
static void list_five_devices(void) {
    mock = (mock_opencl){
        .platform_count = 4,
        .listed = {
            {.platform = 1, .name = "Big CPU", .type = CL_DEVICE_TYPE_CPU, .units = 64},
            {.platform = 2, .name = "Mali-G710", .type = CL_DEVICE_TYPE_GPU, .units = 10},
            {.platform = 2,
             .name = "Old card",
             .type = CL_DEVICE_TYPE_GPU,
             .units = 99,
             .separate_memory = true,
             .version = "OpenCL 1.1 Mesa"},
            {.platform = 3, .name = "Card", .type = CL_DEVICE_TYPE_GPU, .units = 4, .separate_memory = true},
            {.platform = 3, .name = "QUALCOMM Adreno(TM) 740", .type = CL_DEVICE_TYPE_GPU, .units = 6},
        }};
}

static void assert_opens(const char *name, const char *expected) {
    vxk_device *device = OPEN_DEVICE(.name = name);
    assert_string_equal(vxk_device_get_info(device)->name, expected);
    vxk_device_destroy(device);
    assert_int_equal(mock.alive, 0);
}

static void the_list_spans_all_platforms(void **state) {
    (void)state;
    list_five_devices();
    static const char *const names[] = {"opencl:0", "opencl:1", "opencl:2", "opencl:3",
                                        "opencl:4", "host",     "reference"};
    static const char *const families[] = {"cpu", "mali", "desktop", "desktop", "adreno", "cpu", "cpu"};
    vxk_device_info infos[8] = {0};
    size_t count = 0;
    assert_ok(vxk_device_list(infos, 2, &count));
    assert_int_equal(count, VXK_COUNT(names));
    assert_string_equal(infos[2].name, "");
    assert_ok(vxk_device_list(infos, VXK_COUNT(infos), &count));
    for (size_t i = 0; i < VXK_COUNT(names); i++) {
        assert_string_equal(infos[i].name, names[i]);
        assert_string_equal(infos[i].family, families[i]);
        assert_string_equal(infos[i].unusable, i == 2 ? "it has OpenCL 1.1, and voxkern needs 1.2" : "");
    }
    assert_string_equal(infos[1].description, "Mali-G710");
    assert_true(infos[1].shares_host_memory && !infos[3].shares_host_memory);
    assert_fails(vxk_device_list(NULL, 1, &count), VXK_ERROR_ARGUMENT, "is NULL");
}

static void auto_takes_a_card_then_a_shared_gpu_then_the_host(void **state) {
    (void)state;
    list_five_devices();
    assert_opens(NULL, "opencl:3");
    assert_opens("opencl", "opencl:3");
    mock.listed[3].no_compiler = true;
    assert_opens("auto", "opencl:1");
    mock.listed[1].name = NULL;
    assert_opens("auto", "host");
    assert_opens("opencl", "opencl:0");
    mock.listed[0].name = NULL;
    assert_opens("auto", "host");
    assert_does_not_open(VXK_ERROR_NO_DEVICE, "none of the 4 OpenCL platforms has a device",
                         .name = "opencl");
}

static void the_environment_replaces_only_auto(void **state) {
    (void)state;
    list_five_devices();
    setenv("VOXKERN_DEVICE", "opencl:4", 1);
    assert_opens(NULL, "opencl:4");
    assert_opens("auto", "opencl:4");
    assert_opens("opencl:0", "opencl:0");
    assert_opens("reference", "reference");
    unsetenv("VOXKERN_DEVICE");
}

static void wrong_names_are_refused(void **state) {
    (void)state;
    list_five_devices();
    assert_does_not_open(VXK_ERROR_NO_DEVICE, "there is no opencl:5; the last OpenCL device is opencl:4",
                         .name = "opencl:5");
    assert_does_not_open(VXK_ERROR_NO_DEVICE, "opencl:2 (Old card) cannot be used: it has OpenCL 1.1",
                         .name = "opencl:2");
    static const char *const unknown[] = {"cuda", "opencl:", "opencl:-1", "opencl:1x"};
    for (size_t i = 0; i < VXK_COUNT(unknown); i++)
        assert_does_not_open(VXK_ERROR_ARGUMENT, unknown[i], .name = unknown[i]);
    assert_does_not_open(VXK_ERROR_ARGUMENT, "unknown GPU family 'voodoo'", .name = "opencl",
                         .family = "voodoo");
    assert_fails(vxk_device_open(NULL, NULL), VXK_ERROR_ARGUMENT, "is NULL");
    assert_int_equal(mock.alive, 0);
}

int main(void) {
    unsetenv("VOXKERN_DEVICE");
    const struct CMUnitTest tests[] = {
        MOCKED(the_list_spans_all_platforms),
        MOCKED(auto_takes_a_card_then_a_shared_gpu_then_the_host),
        MOCKED(the_environment_replaces_only_auto),
        MOCKED(wrong_names_are_refused),
    };
    return RUN_TESTS(tests);
}
