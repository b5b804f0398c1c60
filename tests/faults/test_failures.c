// Each allocation, start of a thread and OpenCL call fails in turn. The outcome is an error with its reason,
// or the right result; and nothing is left behind.
#include "faults/injection.h"
#include "faults/scan.h"
#include "faults/workloads.h"
#include "runtime/mock_opencl.h"
#include "support/harness.h"
#include <string.h>
#include <unistd.h>
#include <voxkern/trial.h>

static test_log warnings;

static vxk_device_params params_for(const char *name) {
    if (strcmp(name, "opencl") == 0) intercept_opencl();
    return (vxk_device_params){.name = name, .threads = 3, .log = collect_log, .log_user = &warnings};
}

// The driver frees a buffer's memory on a thread of its own.
static bool blocks_return_to(int count) {
    for (int patience = 5000; patience > 0 && live_blocks() > count; patience--) usleep(1000);
    return live_blocks() <= count;
}

// Without these two, only a log's text or the check for overlapping sub-buffers is poorer.
static bool may_pass_unnoticed(const char *function) {
    return strcmp(function, "clGetMemObjectInfo") == 0 || strcmp(function, "clGetProgramBuildInfo") == 0;
}

static const char *judge(const char *failed, vxk_status status) {
    if (status == VXK_OK)
        return !failed || *warnings.text || may_pass_unnoticed(failed) ? NULL : "no warning";
    if (!failed || status == VXK_ERROR_MISMATCH) return "a wrong outcome";
    bool is_opencl = strncmp(failed, "cl", 2) == 0;
    const char *cause = is_opencl ? "OpenCL" : "memory";
    // A forced algorithm declines once the trial of something that it needs has failed.
    if (status == VXK_ERROR_UNSUPPORTED && strstr(warnings.text, cause)) return NULL;
    if (!is_opencl && status != VXK_ERROR_MEMORY) return "another status than VXK_ERROR_MEMORY";
    return strstr(vxk_last_error(), cause) ? NULL : "a message without the cause";
}

// The first round fails nothing, so that what a device keeps is there before anything is counted.
static void fail_each_call(vxk_device *device, workload w) {
    assert_ok(w.perform(device, w.name));
    int blocks = live_blocks(), objects = mock.alive;
    for (int index = 0;; index++) {
        warnings.text[0] = '\0';
        vxk_set_error("%s", "");
        fail_call(index);
        vxk_status status = w.perform(device, w.name);
        const char *failed = stop_failing(), *fault = judge(failed, status);
        if (!fault && (mock.alive != objects || !blocks_return_to(blocks))) fault = "a leak";
        if (fault)
            fail_test("%s, call %d (%s): %s; status %d: %s", w.name, index, failed ? failed : "none", fault,
                      status, vxk_last_error());
        if (failed) continue;
        print_message("%4d calls: %s\n", index, w.name);
        return;
    }
}

static void on_an_open_device(void **state) {
    vxk_device_params params = params_for(device_name_of(state));
    vxk_device *device = open_device_with(&params);
    for (size_t i = 0; workload_at(i).name; i++) fail_each_call(device, workload_at(i));
    vxk_device_destroy(device);
    assert_int_equal(mock.alive, 0);
}

static vxk_device_params fresh;
static bool empties_cache;

static vxk_status perform_on_a_fresh_device(vxk_device *unused, const char *problem) {
    (void)unused;
    test_path folder = empties_cache ? scratch_folder() : (test_path){""};
    fresh.cache_dir = empties_cache ? folder.text : NULL;
    vxk_device *device = NULL;
    VXK_TRY(vxk_device_open(&fresh, &device));
    vxk_status status = perform_problem(device, problem);
    vxk_device_destroy(device);
    return status;
}

static void from_opening_to_closing(void **state) {
    fresh = params_for(device_name_of(state));
    fail_each_call(NULL,
                   (workload){"conv3d:f32,in=6x12x20,cin=8,cout=16,kernel=3", perform_on_a_fresh_device});
}

static void while_compiling(void **state) {
    fresh = params_for(device_name_of(state));
    empties_cache = true;
    fail_each_call(NULL, (workload){"tile:u8,shape=3,repeats=2", perform_on_a_fresh_device});
    empties_cache = false;
}

static void on_a_phone(void **state) {
    fresh = params_for(device_name_of(state));
    fresh.family = "adreno";
    fail_each_call(NULL, (workload){"conv3d:f32,in=2x3x4,cin=8,cout=8,kernel=3,pad=1,algorithm=gpu_image",
                                    perform_on_a_fresh_device});
}

static void on_a_gpu_with_its_own_memory(void **state) {
    mock.real = (mock_device){.type = CL_DEVICE_TYPE_GPU, .separate_memory = true};
    vxk_device_params params = params_for(device_name_of(state));
    vxk_device *device = open_device_with(&params);
    mock.real = (mock_device){0};
    fail_each_call(device, PLAN_WORKLOAD);
    vxk_device_destroy(device);
}

static vxk_status tune(vxk_device *unused, const char *problem) {
    (void)unused;
    vxk_device *device = NULL;
    vxk_trial *trial = NULL;
    static vxk_tune_result result;
    VXK_TRY(vxk_device_open(&fresh, &device));
    vxk_status status = vxk_trial_create(device, problem, NULL, &trial);
    if (status == VXK_OK)
        status = vxk_tune(trial, &(vxk_tune_params){.candidates = 1, .seconds = 1e-9}, &result);
    vxk_trial_destroy(trial);
    vxk_device_destroy(device);
    return status;
}

static void while_tuning(void **state) {
    test_path folder = scratch_folder();
    fresh = params_for(device_name_of(state));
    fresh.cache_dir = folder.text;
    fail_each_call(NULL, (workload){"conv3d:f32,in=2x3x4,cin=2,cout=3,kernel=1,algorithm=direct", tune});
}

static void while_segmenting(void **state) { fail_each_call(device_of(state), scan_workload()); }

int main(void) {
    set_up_workloads();
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(on_an_open_device),
        ON_ALL_DEVICES(from_opening_to_closing),
        ON_DEVICE(while_compiling, "opencl"),
        ON_DEVICE(on_a_phone, "opencl"),
        ON_DEVICE(on_a_gpu_with_its_own_memory, "opencl"),
        ON_DEVICE(while_tuning, "host"),
        ON_DEVICE(while_segmenting, "host"),
    };
    return RUN_TESTS(tests);
}
