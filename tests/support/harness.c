#include "support/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77, MAX_DEVICES = 8 };

static struct {
    char name[32];
    vxk_device *device;
} devices[MAX_DEVICES];
static size_t skipped;
static test_path scratch_root;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status, (void)kind, (void)position;
    return remove(path);
}

// The name may go on, as "opencl mali" does.
static bool is_left_out(const char *device) {
    const char *wanted = getenv("TEST_DEVICES");
    return wanted && !memmem(wanted, strlen(wanted), device, strcspn(device, " "));
}

static void skip_device(void **state) { skip_test("TEST_DEVICES leaves out %s", (const char *)*state); }

int run_test_table(const char *title, const struct CMUnitTest *tests, size_t count) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    cmocka_set_test_filter(getenv("TEST_FILTER"));
    // A skip from the middle of a test would leak what the test holds by then.
    struct CMUnitTest chosen[count];
    for (size_t i = 0; i < count; i++) {
        chosen[i] = tests[i];
        if (strstr(tests[i].name, " on ") && is_left_out(tests[i].initial_state))
            chosen[i].test_func = skip_device;
    }
    int failed = _cmocka_run_group_tests(title, chosen, count, NULL, NULL);
    for (int i = 0; i < MAX_DEVICES; i++) vxk_device_destroy(devices[i].device);
    memset(devices, 0, sizeof devices);
    if (scratch_root.text[0]) nftw(scratch_root.text, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    scratch_root.text[0] = '\0';
    if (failed) return EXIT_FAILURE;
    return skipped == count ? EXIT_SKIPPED : EXIT_SUCCESS;
}

const char *device_name_of(void **state) { return *state; }

vxk_device *device_of(void **state) { return named_device(device_name_of(state)); }

vxk_device *open_device_with(const vxk_device_params *params) {
    vxk_device *device = NULL;
    assert_ok(vxk_device_open(params, &device));
    return device;
}

vxk_device *named_device(const char *name) {
    for (int i = 0; i < MAX_DEVICES; i++) {
        if (!devices[i].device) {
            devices[i].device = OPEN_DEVICE(.name = name);
            snprintf(devices[i].name, sizeof devices[i].name, "%s", name);
        }
        if (strcmp(devices[i].name, name) == 0) return devices[i].device;
    }
    fail_test("more than %d devices are open", MAX_DEVICES);
}

void skip_test(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    skipped++;
    skip();
    abort();
}

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (*part && !strstr(text, part)) fail_at(file, line, "\"%s\" is not in \"%s\"", part, text);
}

void check_status(vxk_status status, vxk_status expected, const char *text, const char *file, int line) {
    if (status != expected)
        fail_at(file, line, "status %d, expected %d: %s", status, expected, status ? vxk_last_error() : text);
    check_contains(vxk_last_error(), text, file, line);
}

test_path shared_path(const char *relative) {
    test_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", SHARED_DIR, relative);
    if (access(path.text, R_OK) != 0) skip_test("%s is not there", path.text);
    return path;
}

char *read_whole_file(const char *folder, const char *name, size_t *size) {
    test_path path;
    struct stat status;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    FILE *file = fopen(path.text, "rbe");
    if (!file || fstat(fileno(file), &status) != 0) fail_test("cannot read %s", path.text);
    *size = (size_t)status.st_size;
    char *contents = calloc(*size + 1, 1);
    assert_true(contents && fread(contents, 1, *size, file) == *size);
    fclose(file);
    return contents;
}

test_path scratch_folder(void) {
    if (!scratch_root.text[0]) {
        scratch_root = (test_path){BUILD_DIR "/scratch-XXXXXX"};
        assert_non_null(mkdtemp(scratch_root.text));
    }
    test_path folder;
    snprintf(folder.text, sizeof folder.text, "%.1000s/XXXXXX", scratch_root.text);
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

int64_t setting_or(const char *variable, int64_t fallback) {
    const char *text = getenv(variable);
    if (!text || !*text) return fallback;
    char *end = NULL;
    int64_t value = strtoll(text, &end, 10);
    if (*end) fail_test("%s is '%s', not a number", variable, text);
    return value;
}

void collect_log(void *log, vxk_log_level level, const char *message) {
    static const char *const levels[] = {"warning", "info", "debug"};
    char *text = ((test_log *)log)->text;
    size_t used = strlen(text);
    snprintf(text + used, sizeof(test_log) - used, "%s: %s\n", levels[level], message);
}
