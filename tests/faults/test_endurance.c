// Operators and networks under many cycles, several threads (P21) and fork() (P22).
#include "faults/workloads.h"
#include "runtime/mock_opencl.h"
#include "support/harness.h"
#include "support/process.h"
#include <malloc.h>
#include <pthread.h>
#include <string.h>

enum { CALLERS = 4, WARM_UP_CYCLES = 20 };

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void cycle(vxk_device *device, workload w, int64_t count) {
    for (int64_t i = 0; i < count; i++) assert_ok(w.perform(device, w.name));
}

// The heap holds the driver's memory too. One block lost in each of 10,000 cycles would be 320,000 bytes.
static void assert_flat(vxk_device *device, workload w) {
    enum { SLACK = 256 << 10 };
    cycle(device, w, WARM_UP_CYCLES);
    size_t before = heap_bytes();
    int objects = mock.alive;
    cycle(device, w, setting_or("TEST_CYCLES", 10000));
    print_message("%s: the heap grew by %td bytes\n", w.name, (ptrdiff_t)(heap_bytes() - before));
    assert_int_equal(mock.alive, objects);
    assert_true(heap_bytes() < before + SLACK);
}

static void memory_stays_flat(void **state) {
    assert_flat(device_of(state), PROBLEM_WORKLOAD("conv3d:f32,in=1x2x3,cin=2,cout=3,kernel=1"));
    assert_flat(device_of(state), MODEL_WORKLOAD);
}

static void *perform_all(void *device) {
    for (size_t i = 0; workload_at(i).name; i++)
        if (workload_at(i).perform(device, workload_at(i).name) != VXK_OK) return strdup(vxk_last_error());
    return NULL;
}

static void threads_share_a_device(void **state) {
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state), .threads = 3);
    pthread_t callers[CALLERS];
    void *errors[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, perform_all, device), 0);
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], &errors[i]);
    for (int i = 0; i < CALLERS; i++)
        if (errors[i]) fail_test("%s", (const char *)errors[i]);
    vxk_device_destroy(device);
}

static void go_on(void *device) {
    for (size_t i = 0; workload_at(i).name; i++) cycle(device, workload_at(i), 1);
}

static void be_refused(void *device) {
    for (size_t i = 0; workload_at(i).name; i++)
        assert_fails(workload_at(i).perform(device, workload_at(i).name), VXK_ERROR_DEVICE, "before fork()");
}

static void a_child_works_or_is_refused(void **state) {
    vxk_device *device = device_of(state);
    go_on(device);
    run_in_child(strcmp(device_name_of(state), "host") == 0 ? go_on : be_refused, device);
}

int main(void) {
    set_up_workloads();
    const struct CMUnitTest tests[] = {ON_FAST_DEVICES(memory_stays_flat),
                                       ON_FAST_DEVICES(threads_share_a_device),
                                       ON_FAST_DEVICES(a_child_works_or_is_refused)};
    return RUN_TESTS(tests);
}
