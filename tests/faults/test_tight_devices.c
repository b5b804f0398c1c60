// Operators and networks on drivers with little to offer (P18), and with a compiler that fails (P19).
#include "faults/workloads.h"
#include "runtime/mock_opencl.h"
#include "support/harness.h"
#include <string.h>

static void perform_all(const char *family) {
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .family = family);
    for (size_t i = 0; workload_at(i).name; i++) {
        workload w = workload_at(i);
        vxk_status status = w.perform(device, w.name);
        // Reductions have no kernel without local memory. Convolutions must find one.
        if (status == VXK_ERROR_UNSUPPORTED && mock.real.local_memory && !strstr(w.name, "conv3d"))
            assert_contains(vxk_last_error(), "bytes of local memory, and opencl:0 has 1024");
        else if (status != VXK_OK)
            fail_test("%s: %s", w.name, vxk_last_error());
    }
    vxk_device_destroy(device);
    assert_int_equal(mock.alive, 0);
}

static void groups_may_be_small(void **state) {
    (void)state;
    mock.real = (mock_device){.max_items = {1024, 1, 1}};
    mock.kernel_group = 12;
    perform_all("desktop");
}

// The least that the embedded profile allows.
static void little_local_memory_serves_or_is_named(void **state) {
    (void)state;
    mock.real.local_memory = 1024;
    perform_all("desktop");
}

static void a_small_largest_allocation_serves_or_is_named(void **state) {
    (void)state;
    mock.real.max_allocation = 1 << 18;
    perform_all(NULL);
    for (mock.real.max_allocation /= 4; mock.real.max_allocation >= 1024; mock.real.max_allocation /= 4) {
        vxk_device *device = OPEN_DEVICE(.name = "opencl");
        vxk_status status = perform_model(device, NULL);
        if (status == VXK_ERROR_UNSUPPORTED)
            assert_contains(vxk_last_error(), " bytes");
        else if (status != VXK_OK)
            assert_fails(status, VXK_ERROR_MEMORY, "largest buffer");
        vxk_device_destroy(device);
        assert_int_equal(mock.alive, 0);
    }
}

static void a_failing_compiler_is_quoted(void **state) {
    (void)state;
    mock.failing_builds = INT32_MAX;
    static test_log log;
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .cache_dir = "", .log = collect_log, .log_user = &log);
    for (size_t i = 0; workload_at(i).name; i++) {
        log.text[0] = '\0';
        assert_fails(workload_at(i).perform(device, workload_at(i).name), VXK_ERROR_BUILD, "");
        // Where one algorithm gave way to another, the error is the last one's.
        assert_contains(*log.text ? log.text : vxk_last_error(), "out of registers");
    }
    vxk_device_destroy(device);
    assert_int_equal(mock.alive, 0);
}

int main(void) {
    set_up_workloads();
    const struct CMUnitTest tests[] = {
        MOCKED(groups_may_be_small), MOCKED(little_local_memory_serves_or_is_named),
        MOCKED(a_small_largest_allocation_serves_or_is_named), MOCKED(a_failing_compiler_is_quoted)};
    return RUN_TESTS(tests);
}
