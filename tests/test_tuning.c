// The tuner, its file, and the selector's use of it.
#include "base/file.h"
#include "support/harness.h"
#include "support/process.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <voxkern/trial.h>

#define PROBLEM "conv3d:f32,in=4x4x6,cin=16,cout=16,kernel=3x3x3"

typedef struct text {
    char text[8192];
} text;

static test_log device_log;

static vxk_trial *open_trial(const test_path *folder, const char *problem, const char *algorithm) {
    device_log.text[0] = '\0';
    vxk_device *device = OPEN_DEVICE(.name = "host", .cache_dir = folder->text, .threads = 1,
                                     .log = collect_log, .log_user = &device_log, .log_level = VXK_LOG_INFO);
    vxk_trial *trial = NULL;
    assert_ok(vxk_trial_create(device, problem, &(vxk_trial_params){.algorithm = algorithm}, &trial));
    vxk_device_destroy(device);
    return trial;
}

static vxk_status tune(const test_path *folder, const char *problem, const char *algorithm,
                       vxk_tune_result *result) {
    vxk_trial *trial = open_trial(folder, problem, algorithm);
    vxk_status status = vxk_tune(trial, &(vxk_tune_params){.candidates = 3, .seconds = 1e-6}, result);
    vxk_trial_destroy(trial);
    return status;
}

static void tune_with(const test_path *folder, const char *problem, const char *algorithm) {
    vxk_tune_result result;
    assert_ok(tune(folder, problem, algorithm, &result));
}

// What a new device logs as it prepares the problem.
static const char *choice_log(const test_path *folder, const char *problem, const char *forced) {
    vxk_trial *trial = open_trial(folder, problem, forced);
    vxk_trial_result result;
    assert_ok(vxk_trial_run(trial, &(vxk_trial_run_params){.verify = true}, &result));
    vxk_trial_destroy(trial);
    return device_log.text;
}

static text read_named(const test_path *folder, const char *name) {
    char *contents = NULL;
    size_t size = 0;
    assert_ok(vxk_file_load(folder->text, name, &contents, &size));
    text copy;
    snprintf(copy.text, sizeof copy.text, "%s", contents);
    free(contents);
    return copy;
}

static text read_tuning(const test_path *folder) { return read_named(folder, "tuning.txt"); }

static void write_tuning(const test_path *folder, const char *first, const char *second) {
    char contents[2 * sizeof(text)];
    int size = snprintf(contents, sizeof contents, "%s%s", first, second);
    assert_ok(vxk_file_store(folder->text, "tuning.txt", contents, (size_t)size));
}

static int count_in(const char *whole, const char *part) {
    int count = 0;
    for (; (whole = strstr(whole, part)); whole++) count++;
    return count;
}

static void a_winner_is_stored_and_taken(void **state) {
    (void)state;
    test_path folder = scratch_folder();
    assert_contains(choice_log(&folder, PROBLEM, NULL), "(lowest estimated cost)");
    vxk_tune_result result;
    assert_ok(tune(&folder, PROBLEM, NULL, &result));
    assert_true(result.tried >= 3 && result.rejected == 0 && result.winner.best <= result.untuned.best);

    char expected[256];
    snprintf(expected, sizeof expected, PROBLEM ": %s (tuned)", result.winner.algorithm);
    assert_contains(choice_log(&folder, PROBLEM, NULL), expected);
    assert_contains(choice_log(&folder, PROBLEM, "direct"), "(forced)");
    assert_contains(choice_log(&folder, PROBLEM ",pad=1", NULL), "(lowest estimated cost)");
    struct stat status;
    assert_int_equal(stat(result.file, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
}

static void the_tuned_device_takes_it_at_once(void **state) {
    (void)state;
    test_path folder = scratch_folder();
    vxk_trial *trial = open_trial(&folder, PROBLEM, NULL);
    vxk_trial_result run;
    vxk_tune_result result;
    assert_ok(vxk_trial_run(trial, NULL, &run));
    assert_ok(vxk_tune(trial, &(vxk_tune_params){.candidates = 1, .seconds = 1e-6}, &result));
    assert_ok(vxk_trial_run(trial, NULL, &run));
    assert_contains(device_log.text, "(tuned)");
    vxk_trial_destroy(trial);
}

static void edits_count_and_survive(void **state) {
    (void)state;
    test_path folder = scratch_folder();
    tune_with(&folder, PROBLEM, "direct");
    write_tuning(&folder, read_tuning(&folder).text,
                 "# mine\r\n  " PROBLEM "\twinograd,tile=2  # by hand\r[another device]\r\n" PROBLEM
                 " planar");
    assert_contains(choice_log(&folder, PROBLEM, NULL), "winograd,tile=2");
    assert_null(strstr(device_log.text, "warning"));

    tune_with(&folder, PROBLEM ",pad=1", "direct");
    tune_with(&folder, PROBLEM, "winograd,tile=4");
    assert_contains(choice_log(&folder, PROBLEM, NULL), "winograd,tile=4");
    assert_contains(choice_log(&folder, PROBLEM ",pad=1", NULL), "(tuned)");
    text file = read_tuning(&folder);
    assert_contains(file.text, "# mine\r\n");
    assert_contains(file.text, "[another device]\r\n" PROBLEM " planar");
    assert_int_equal(count_in(file.text, PROBLEM), 3);
}

static void stale_records_fall_back(void **state) {
    (void)state;
    static const char *const records[][2] = {
        {PROBLEM " retired,tile=9\n", "unknown algorithm 'retired'"},
        {PROBLEM " winograd,tile=99\n", "not on offer"},
        {PROBLEM " depthwise\n", "not on offer"},
        {PROBLEM " winograd,tile=", "needs a whole number"},
    };
    test_path folder = scratch_folder();
    tune_with(&folder, PROBLEM, "direct");
    text file = read_tuning(&folder);
    for (size_t i = 0; i < VXK_COUNT(records); i++) {
        write_tuning(&folder, file.text, records[i][0]);
        assert_contains(choice_log(&folder, PROBLEM, NULL), "(lowest estimated cost)");
        assert_contains(device_log.text, "warning: " PROBLEM ": the tuned record");
        assert_contains(device_log.text, records[i][1]);
    }
}

static void any_truncation_is_harmless(void **state) {
    (void)state;
    static const char tiny[] = "conv3d:f32,in=1x1x1,cin=1,cout=1,kernel=1x1x1";
    test_path folder = scratch_folder();
    tune_with(&folder, tiny, "direct");
    text file = read_tuning(&folder);
    for (size_t size = strlen(file.text); size-- > 0;) {
        file.text[size] = '\0';
        write_tuning(&folder, file.text, "");
        assert_contains(choice_log(&folder, tiny, NULL), tiny);
        tune_with(&folder, tiny, "direct");
        assert_contains(choice_log(&folder, tiny, NULL), "(tuned)");
    }
}

static void a_damaged_file_is_set_aside(void **state) {
    (void)state;
    test_path folder = scratch_folder();
    write_tuning(&folder, "\xff\xfe what is this", "");
    assert_contains(choice_log(&folder, PROBLEM, NULL), "warning: tuning is ignored");
    tune_with(&folder, PROBLEM, "direct");
    assert_contains(choice_log(&folder, PROBLEM, NULL), "(tuned)");
    assert_contains(read_named(&folder, "tuning.txt.damaged").text, "what is this");
}

static void a_newer_file_is_left_alone(void **state) {
    (void)state;
    static const char newer[] = "voxkern tuning 2\nwho knows\n";
    test_path folder = scratch_folder();
    write_tuning(&folder, newer, "");
    assert_contains(choice_log(&folder, PROBLEM, NULL), "has format 2, from a newer voxkern");
    vxk_tune_result result;
    assert_fails(tune(&folder, PROBLEM, NULL, &result), VXK_ERROR_FILE, "from a newer voxkern");
    assert_int_equal(result.tried, 0);
    text file = read_tuning(&folder);
    assert_string_equal(file.text, newer);
}

static void what_cannot_be_tuned_is_refused(void **state) {
    (void)state;
    test_path folder = scratch_folder(), none = {""}, below_a_file;
    vxk_tune_result result;
    assert_fails(tune(&folder, "tile:u8,shape=2,repeats=2", NULL, &result), VXK_ERROR_UNSUPPORTED, "nothing");
    assert_fails(tune(&folder, PROBLEM ",n=0", NULL, &result), VXK_ERROR_ARGUMENT, "empty output");
    assert_fails(tune(&none, PROBLEM, NULL, &result), VXK_ERROR_FILE, "no cache folder");
    write_tuning(&folder, "", "");
    snprintf(below_a_file.text, sizeof below_a_file.text, "%.900s/tuning.txt/cache", folder.text);
    assert_fails(tune(&below_a_file, PROBLEM, NULL, &result), VXK_ERROR_FILE, "cannot write");
}

enum { WRITERS = 8, RECORDS_EACH = 4 };

typedef struct writer {
    test_path folder;
    int index;
} writer;

static void tune_own_problems(void *context) {
    const writer *w = context;
    for (int i = 1; i <= RECORDS_EACH; i++) {
        char problem[64];
        snprintf(problem, sizeof problem, "conv3d:f32,in=1,cin=%d,cout=%d,kernel=1", w->index + 1, i);
        tune_with(&w->folder, problem, "direct");
    }
}

static void concurrent_writers_lose_nothing(void **state) {
    (void)state;
    writer w = {.folder = scratch_folder()};
    test_child children[WRITERS];
    for (w.index = 0; w.index < WRITERS; w.index++) children[w.index] = start_child(tune_own_problems, &w);
    for (int i = 0; i < WRITERS; i++) finish_child(children[i]);
    assert_int_equal(count_in(read_tuning(&w.folder).text, "\nconv3d:"), WRITERS * RECORDS_EACH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_winner_is_stored_and_taken),
        cmocka_unit_test(the_tuned_device_takes_it_at_once),
        cmocka_unit_test(edits_count_and_survive),
        cmocka_unit_test(stale_records_fall_back),
        cmocka_unit_test(any_truncation_is_harmless),
        cmocka_unit_test(a_damaged_file_is_set_aside),
        cmocka_unit_test(a_newer_file_is_left_alone),
        cmocka_unit_test(what_cannot_be_tuned_is_refused),
        cmocka_unit_test(concurrent_writers_lose_nothing),
    };
    return RUN_TESTS(tests);
}
