// Every instruction set that this CPU has, reached by masking the better ones.
//
// For runs under emulation: TEST_CPU is the level that the CPU must be found to have, and TEST_DIGEST is the
// digest of 8-bit results that this program printed on another architecture.
#include "support/harness.h"
#include "support/random_convolution.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const levels[] = {"baseline",    "avx2", "avx2_vnni", "avx512",
                                     "avx512_vnni", "neon", "neon_dot"};

static bool has_level(const vxk_device *host, const char *level) {
    char words[64];
    snprintf(words, sizeof words, "with %s kernels", level);
    return strstr(vxk_device_get_info(host)->description, words);
}

static bool cpu_has_level(const char *level) {
    vxk_device *host = OPEN_DEVICE(.name = "host", .cpu = level);
    bool found = has_level(host, level);
    vxk_device_destroy(host);
    return found;
}

static void check_random_cases(vxk_device *device, uint64_t first) {
    for (uint64_t seed = first; seed < first + (uint64_t)setting_or("TEST_CASES", 66); seed++) {
        conv_case *c = make_case(random_problem(seed, setting_or("TEST_MAX_WORK", 20000000)), seed);
        check_every_row(device, c);
        free_case(c);
    }
}

// The level's own builds ran. The others that did are those it extends, or one that extends it unnamed.
static void assert_builds_are_of(const char *level, const test_log *log) {
    char own[64];
    snprintf(own, sizeof own, ": the %s build", level);
    assert_contains(log->text, own);
    for (const char *line = log->text; (line = strstr(line, "info: host kernel")); line++) {
        const char *build = strstr(line, ": the ") + strlen(": the ");
        int length = (int)strcspn(build, " ");
        bool is_vbmi = strcmp(level, "avx512_vnni") == 0 && strncmp(build, "avx512_vbmi", length) == 0;
        if (strncmp(build, level, length) != 0 && !is_vbmi)
            fail_test("the %.*s build ran at %s", length, build, level);
    }
}

static void collect_builds(void *log, vxk_log_level level, const char *message) {
    if (!strstr(message, "host kernel")) return;
    collect_log(log, level, message);
    puts(message);
}

static void every_level_matches_the_reference(void **state) {
    (void)state;
    static test_log log;
    for (size_t i = 0; i < VXK_COUNT(levels); i++) {
        if (!cpu_has_level(levels[i])) continue;
        log.text[0] = '\0';
        vxk_device *host = OPEN_DEVICE(.name = "host", .cpu = levels[i], .log = collect_builds,
                                       .log_user = &log, .log_level = VXK_LOG_INFO);
        check_random_cases(host, 1000 * (i + 1));
        assert_builds_are_of(levels[i], &log);
        vxk_device_destroy(host);
    }
}

static void avx2_matches_the_reference(void **state) {
    const char *name = device_name_of(state);
    if (!cpu_has_level("avx2")) skip_test("this CPU has no AVX2");
    setenv("VOXKERN_CPU", "avx2", 1);
    vxk_device *device = OPEN_DEVICE(.name = name), *host = OPEN_DEVICE(.name = "host");
    unsetenv("VOXKERN_CPU");
    assert_true(has_level(host, "avx2"));
    check_random_cases(device, 500);
    vxk_device_destroy(device);
    vxk_device_destroy(host);
}

static void an_unknown_level_is_refused(void **state) {
    (void)state;
    assert_does_not_open(VXK_ERROR_ARGUMENT, "unknown CPU level 'sse9'; use one of baseline, avx2",
                         .name = "host", .cpu = "sse9");
}

static void the_best_level_is_found(void **state) {
    (void)state;
    const char *best = getenv("TEST_CPU");
    for (size_t i = 0; !getenv("TEST_CPU") && i < VXK_COUNT(levels); i++)
        if (cpu_has_level(levels[i])) best = levels[i];
    assert_true(has_level(named_device("host"), best));
}

// FNV-1a over the outputs of seeded 8-bit problems.
static uint64_t digest_of_results(vxk_device *device) {
    uint64_t digest = 0xcbf29ce484222325U;
    for (uint64_t seed = 0; seed < 110; seed++) {
        conv_problem problem = random_problem(seed, 1000000);
        if (vxk_dtype_size(problem.dtype) != 1) continue;
        conv_case *c = make_case(problem, seed);
        test_tensor y = run_case(device, c, NULL);
        for (int64_t i = 0, count = count_elements(&y.view); i < count; i++)
            digest = (digest ^ *(const uint8_t *)element_at(&y.view, i)) * 0x100000001b3U;
        free_tensor(&y);
        free_case(c);
    }
    return digest;
}

static void eight_bit_results_are_the_same_everywhere(void **state) {
    (void)state;
    uint64_t digest = digest_of_results(named_device("host"));
    printf("8-bit digest: %016" PRIx64 "\n", digest);
    const char *other = getenv("TEST_DIGEST");
    assert_int_equal(digest,
                     other ? strtoull(other, NULL, 16) : digest_of_results(named_device("reference")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_level_is_found),
        cmocka_unit_test(an_unknown_level_is_refused),
        cmocka_unit_test(every_level_matches_the_reference),
        ON_DEVICE(avx2_matches_the_reference, "opencl"),
        cmocka_unit_test(eight_bit_results_are_the_same_everywhere),
    };
    return RUN_TESTS(tests);
}
