#include "cli.h"

#include <stdio.h>

typedef struct tally {
    bool verbose;
    int passed, skipped;
} tally;

static void report(void *user, const vxk_case *outcome) {
    tally *t = user;
    bool passed = outcome->status == VXK_OK, skipped = outcome->status == VXK_ERROR_UNSUPPORTED;
    t->passed += passed;
    t->skipped += skipped;
    if (!passed)
        printf("%-7s %s  %s: %s\n", skipped ? "skipped" : "FAILED", outcome->problem,
               outcome->result.algorithm, outcome->message);
    else if (t->verbose)
        printf("ok      %s  %s: error %.2g\n", outcome->problem, outcome->result.algorithm,
               outcome->result.difference.relative_error);
}

static int test_device(vxk_device *device, const cli_arguments *arguments, void *context) {
    (void)context;
    cli_print_device(device);
    tally t = {.verbose = cli_value(arguments, "verbose") != NULL};
    vxk_selftest_params params = {
        .all_settings = cli_value(arguments, "all") != NULL, .report = report, .user = &t};
    TRY(cli_check(vxk_selftest(device, &params)));
    printf("%d cases agree with the reference", t.passed);
    if (t.skipped) printf(", and %d were skipped", t.skipped);
    printf("\n");
    return 0;
}

static int run(const cli_arguments *arguments) { return cli_with_device(arguments, test_device, NULL); }

const cli_command selftest_command = {
    .name = "selftest",
    .summary = "Check every kernel that a device would use against the reference",
    .options = {DEVICE_OPTION,
                {"all", NULL, "try every setting of each algorithm, not only its best", 0},
                {"verbose", NULL, "print the cases that pass too", 'v'}},
    .examples = "  voxkern selftest\n"
                "  voxkern selftest --device opencl:1 --all\n",
    .run = run,
};
