// What every C test includes: cmocka, devices, status checks and the shared data folder.
//
//     static void adds_up(void **state) {
//         vxk_device *device = device_of(state);
//         assert_ok(vxk_device_finish(device));
//     }
//
//     int main(void) {
//         const struct CMUnitTest tests[] = {ON_ALL_DEVICES(adds_up), cmocka_unit_test(needs_no_device)};
//         return RUN_TESTS(tests);
//     }
//
// TEST_DEVICES="host reference" skips the tests of other devices. TEST_FILTER='*pattern*' picks tests by
// name.
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/numbers.h"
#include <cmocka.h>
#include <voxkern/voxkern.h>

#define ON_DEVICE(test, device)                                                                              \
    { .name = #test " on " device, .test_func = (test), .initial_state = (device) }
#define ON_FAST_DEVICES(test) ON_DEVICE(test, "opencl"), ON_DEVICE(test, "host")
#define ON_ALL_DEVICES(test) ON_FAST_DEVICES(test), ON_DEVICE(test, "reference")

// The exit status: 0, 1, or what CTest reports as a skip if every test was skipped.
#define RUN_TESTS(tests) run_test_table(__FILE__, tests, VXK_COUNT(tests))
int run_test_table(const char *title, const struct CMUnitTest *tests, size_t count);

// The name that ON_DEVICE gave this test.
const char *device_name_of(void **state);

// Both devices are opened on first use, shared by the program's tests, and closed by RUN_TESTS.
vxk_device *device_of(void **state);
vxk_device *named_device(const char *name);

// OPEN_DEVICE(.name = "host", .threads = 2) opens a device that the test destroys itself.
#define OPEN_DEVICE(...) open_device_with(&(vxk_device_params){__VA_ARGS__})
vxk_device *open_device_with(const vxk_device_params *params);
#define assert_does_not_open(status, text, ...)                                                              \
    assert_fails(vxk_device_open(&(vxk_device_params){__VA_ARGS__}, &(vxk_device *){NULL}), status, text)

_Noreturn void skip_test(const char *format, ...) VXK_PRINTF(1, 2);
_Noreturn void fail_at(const char *file, int line, const char *format, ...) VXK_PRINTF(3, 4);
#define fail_test(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

#define assert_ok(call) check_status(call, VXK_OK, "", __FILE__, __LINE__)
// The call returns `status`, and vxk_last_error() contains `text`.
#define assert_fails(call, status, text) check_status(call, status, text, __FILE__, __LINE__)
void check_status(vxk_status status, vxk_status expected, const char *text, const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

typedef struct test_path {
    char text[1024];
} test_path;

// A path below ../shared, beside the repository. Skips the test if it is not there.
test_path shared_path(const char *relative);

// The contents have a NUL after their `size` bytes. The caller frees them.
char *read_whole_file(const char *folder, const char *name, size_t *size);

// A new, empty folder, which RUN_TESTS removes.
test_path scratch_folder(void);

// The environment variable as a number, or `fallback` if it is not set.
int64_t setting_or(const char *variable, int64_t fallback);

// Collects a device's log: .log = collect_log, .log_user = &log.
typedef struct test_log {
    char text[1 << 16]; // one line for each message, after "warning: ", "info: " or "debug: "
} test_log;
void collect_log(void *log, vxk_log_level level, const char *message);

#endif
