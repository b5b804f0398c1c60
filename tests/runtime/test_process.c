// What is settled once in a process: the OpenCL library, the environment, fork() (P22) and exit.
// Each test runs in a child, so this process itself never starts OpenCL.
#include "support/convolution.h"
#include "support/harness.h"
#include "support/process.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct missing_opencl {
    const char *variable, *value, *reason;
} missing_opencl;

static void fall_back_to_the_host(void *context) {
    const missing_opencl *missing = context;
    setenv(missing->variable, missing->value, 1);
    unsetenv("OCL_ICD_FILENAMES");
    assert_does_not_open(VXK_ERROR_NO_DEVICE, missing->reason, .name = "opencl");

    vxk_device_info infos[4];
    size_t count = 0;
    assert_ok(vxk_device_list(infos, VXK_COUNT(infos), &count));
    assert_int_equal(count, 2);
    assert_string_equal(infos[0].name, "host");

    static test_log log;
    vxk_device *device = OPEN_DEVICE(.log = collect_log, .log_user = &log, .log_level = VXK_LOG_INFO);
    assert_int_equal(vxk_device_get_info(device)->kind, VXK_DEVICE_HOST);
    assert_contains(log.text, "auto takes the host");
    assert_contains(log.text, missing->reason);
    check_default(device, SMALL_PROBLEM);
}

static void without_opencl_auto_takes_the_host(void **state) {
    (void)state;
    test_path empty = scratch_folder();
    missing_opencl cases[] = {
        {"VOXKERN_OPENCL_LIBRARY", "libNoOpenCL.so", "no OpenCL library: libNoOpenCL.so"},
        {"VOXKERN_OPENCL_LIBRARY", "libm.so.6", "libm.so.6 lacks cl"},
        {"OCL_ICD_VENDORS", empty.text, "no OpenCL driver is installed"},
    };
    for (size_t i = 0; i < VXK_COUNT(cases); i++) run_in_child(fall_back_to_the_host, &cases[i]);
}

// Ends with its device open, as programs often do.
static void succeed_and_fail(void *name) {
    static vxk_device *device;
    device = OPEN_DEVICE(.name = name);
    check_default(device, THREADED_PROBLEM);
    assert_fails(vxk_conv3d(device, NULL, NULL, NULL), VXK_ERROR_ARGUMENT, "no weights");
}

static void use_wrapper(void *name) {
    setenv("VOXKERN_OPENCL_LIBRARY", WRAPPED_OPENCL, 1);
    succeed_and_fail(name);
}

static void a_wrapper_may_hand_out_the_functions(void **state) {
    run_in_child(use_wrapper, (void *)device_name_of(state));
}

static void nothing_is_printed(void **state) {
    assert_string_equal(run_in_child(succeed_and_fail, (void *)device_name_of(state)).text, "");
}

static void the_environment_asks_for_a_log(void **state) {
    (void)state;
    setenv("VOXKERN_LOG", "info", 1);
    child_output output = run_in_child(succeed_and_fail, "host");
    setenv("VOXKERN_LOG", "loud", 1);
    assert_does_not_open(VXK_ERROR_ARGUMENT, "VOXKERN_LOG is 'loud'; use warning, info or debug",
                         .name = "host");
    unsetenv("VOXKERN_LOG");
    assert_contains(output.text, "voxkern info: device host");
    assert_contains(output.text, "voxkern info: conv3d:f32,in=12x24x40");
    assert_null(strstr(output.text, "voxkern debug"));
}

static void a_callback_gets_its_level_and_those_above(void **state) {
    (void)state;
    for (vxk_log_level level = VXK_LOG_WARNING; level <= VXK_LOG_DEBUG; level++) {
        test_log log = {""};
        vxk_device *device =
            OPEN_DEVICE(.name = "host", .log = collect_log, .log_user = &log, .log_level = level);
        check_default(device, SMALL_PROBLEM);
        vxk_device_destroy(device);
        assert_int_equal(strstr(log.text, "info: conv3d:f32") != NULL, level >= VXK_LOG_INFO);
        assert_int_equal(strstr(log.text, "debug: depthwise declines") != NULL, level >= VXK_LOG_DEBUG);
    }
}

// Messages quote files, and a terminal would obey what these hold.
static void messages_hold_no_control_characters(void **state) {
    (void)state;
    assert_does_not_open(VXK_ERROR_ARGUMENT, "'?[2J a??b\u00e9'", .name = "host",
                         .cpu = "\033[2J\na\302\233b\u00e9");
}

static void go_on_using(void *device) {
    check_default(device, THREADED_PROBLEM);
    vxk_device_destroy(device);
}

static void only_destroy(void *device) { vxk_device_destroy(device); }

static void the_host_works_after_fork(void **state) {
    (void)state;
    vxk_device *host = OPEN_DEVICE(.name = "host", .threads = 3);
    check_default(host, THREADED_PROBLEM);
    run_in_child(go_on_using, host);
    run_in_child(only_destroy, host);
    go_on_using(host);
}

typedef struct busy_operator {
    vxk_conv3d_op *op;
    conv_case *c;
    test_tensor y;
    atomic_bool started, stop;
} busy_operator;

static void *keep_running(void *context) {
    busy_operator *busy = context;
    while (!busy->stop) {
        vxk_conv3d_run(busy->op, &busy->c->x.view, &busy->y.view);
        busy->started = true;
    }
    return NULL;
}

static void run_once_more(void *context) {
    busy_operator *busy = context;
    poison_tensor(&busy->y);
    assert_ok(vxk_conv3d_run(busy->op, &busy->c->x.view, &busy->y.view));
    assert_close(&busy->y.view, expected_result(busy->c));
}

static void the_host_works_after_fork_during_a_run(void **state) {
    (void)state;
    vxk_device *host = OPEN_DEVICE(.name = "host", .threads = 1);
    static busy_operator busy;
    busy.c = make_case(THREADED_PROBLEM, 1);
    busy.y = dense_tensor(*expected_result(busy.c));
    assert_ok(vxk_conv3d_create(host, &busy.c->params, &busy.c->x.view, &busy.op));
    pthread_t thread = 0;
    assert_int_equal(pthread_create(&thread, NULL, keep_running, &busy), 0);
    while (!busy.started) sched_yield();
    for (int i = 0; i < 4; i++) run_in_child(run_once_more, &busy);
    busy.stop = true;
    pthread_join(thread, NULL);
    vxk_conv3d_destroy(busy.op);
    free_tensor(&busy.y);
    free_case(busy.c);
    vxk_device_destroy(host);
}

static void use_inherited(void *buffer_and_device) {
    void **handles = buffer_and_device;
    conv_case *c = make_case(SMALL_PROBLEM, 1);
    const char *reason = "was opened before fork()";
    assert_fails(vxk_conv3d(handles[1], &c->params, &c->x.view, expected_result(c)), VXK_ERROR_DEVICE,
                 reason);
    assert_fails(vxk_buffer_write(handles[0], 0, 1, "x"), VXK_ERROR_DEVICE, reason);
    assert_fails(vxk_device_finish(handles[1]), VXK_ERROR_DEVICE, reason);
    vxk_buffer_destroy(handles[0]);
    vxk_device_destroy(handles[1]);
    free_case(c);
    assert_does_not_open(VXK_ERROR_NO_DEVICE, "OpenCL was started before fork()", .name = "opencl");
    go_on_using(OPEN_DEVICE(.name = "auto"));
}

static void open_and_fork(void *name) {
    vxk_device *device = OPEN_DEVICE(.name = name);
    vxk_buffer *buffer = NULL;
    assert_ok(vxk_buffer_create(device, 8, &buffer));
    check_default(device, THREADED_PROBLEM);
    run_in_child(use_inherited, (void *[]){buffer, device});
    vxk_buffer_destroy(buffer);
    go_on_using(device);
}

static void an_inherited_device_gives_an_error(void **state) {
    run_in_child(open_and_fork, (void *)device_name_of(state));
}

static void use_cache(void *folder) {
    static test_log log;
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .cache_dir = folder, .log = collect_log,
                                     .log_user = &log, .log_level = VXK_LOG_DEBUG);
    float x = 3, y = 0;
    assert_ok(vxk_copy(device, &(vxk_tensor){.data = &x}, &(vxk_tensor){.data = &y}));
    check_default(device, SMALL_PROBLEM);
    vxk_device_destroy(device);
    assert_true(y == 3);
    assert_null(strstr(log.text, "warning"));
    puts(strstr(log.text, "compiling") ? "compiled" : "loaded");
}

static void eight_processes_share_an_empty_cache(void **state) {
    device_name_of(state);
    // The driver's own cache is filled first, which spares eight compilations.
    test_path other = scratch_folder(), folder = scratch_folder();
    assert_string_equal(run_in_child(use_cache, other.text).text, "compiled\n");
    test_child children[8];
    for (size_t i = 0; i < VXK_COUNT(children); i++) children[i] = start_child(use_cache, folder.text);
    for (size_t i = 0; i < VXK_COUNT(children); i++) finish_child(children[i]);
    assert_string_equal(run_in_child(use_cache, folder.text).text, "loaded\n");
}

int main(void) {
    unsetenv("VOXKERN_LOG");
    unsetenv("VOXKERN_DEVICE");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_opencl_auto_takes_the_host),
        ON_DEVICE(a_wrapper_may_hand_out_the_functions, "opencl"),
        ON_ALL_DEVICES(nothing_is_printed),
        cmocka_unit_test(the_environment_asks_for_a_log),
        cmocka_unit_test(a_callback_gets_its_level_and_those_above),
        cmocka_unit_test(messages_hold_no_control_characters),
        cmocka_unit_test(the_host_works_after_fork),
        cmocka_unit_test(the_host_works_after_fork_during_a_run),
        ON_DEVICE(an_inherited_device_gives_an_error, "opencl"),
        ON_DEVICE(eight_processes_share_an_empty_cache, "opencl"),
    };
    return RUN_TESTS(tests);
}
