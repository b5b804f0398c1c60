#include "problems.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct tuner {
    cli_problems problems;
    vxk_tune_params params;
    bool verbose, cannot_store;
    int stored;
    vxk_tune_result last; // that was stored
} tuner;

static void report(void *user, const vxk_case *outcome) {
    const tuner *t = user;
    if (outcome->status != VXK_OK && (t->verbose || outcome->status != VXK_ERROR_UNSUPPORTED))
        printf("  rejected %s: %s\n", outcome->result.algorithm, outcome->message);
    else if (t->verbose)
        printf("  %8s %10.4f ms  %s\n", "", outcome->result.best * 1e3, outcome->result.algorithm);
}

static int tune_problem(vxk_trial *trial, const char *name, void *context) {
    tuner *t = context;
    if (t->cannot_store) return EXIT_FAILURE;
    const vxk_trial_info *info = vxk_trial_get_info(trial);
    printf("%s%s%s\n", name ? name : "", name ? ": " : "", info->problem);
    if (info->kind != VXK_OPERATOR_CONV3D) {
        printf("  nothing to tune: it has one algorithm\n");
        return 0;
    }
    vxk_tune_result result;
    vxk_status status = vxk_tune(trial, &t->params, &result);
    t->cannot_store = status == VXK_ERROR_FILE;
    TRY(cli_check(status));
    printf("  untuned  %10.4f ms  %s\n", result.untuned.best * 1e3, result.untuned.algorithm);
    printf("  tuned    %10.4f ms  %s (%.2fx, of %d tried)\n", result.winner.best * 1e3,
           result.winner.algorithm, result.untuned.best / result.winner.best, result.tried);
    t->stored++;
    t->last = result;
    return 0;
}

static int tune_all(vxk_device *device, const cli_arguments *arguments, void *context) {
    tuner *t = context;
    if (vxk_device_get_info(device)->kind == VXK_DEVICE_REFERENCE)
        return cli_fail("the reference device has nothing to tune");
    cli_print_device(device);
    int result =
        cli_problems_try(&t->problems, device, arguments, &(cli_problem_handler){tune_problem, .context = t});
    if (t->stored)
        printf("stored %d %s in %s\n", t->stored, t->stored == 1 ? "record" : "records", t->last.file);
    return result;
}

static int run(const cli_arguments *arguments) {
    tuner t = {.params = {.report = report, .user = &t}, .verbose = cli_value(arguments, "verbose") != NULL};
    int64_t top = 0;
    TRY(cli_integer(arguments, "top", 1, &top));
    TRY(cli_positive(arguments, "seconds", &t.params.seconds));
    t.params.candidates = cli_value(arguments, "all") ? SIZE_MAX : (size_t)top;
    int result = cli_problems_gather(arguments, &t.problems);
    if (result == 0) result = cli_with_device(arguments, tune_all, &t);
    cli_problems_free(&t.problems);
    return result;
}

const cli_command tune_command = {
    .name = "tune",
    .operands = "[PROBLEM | FILE | MODEL.onnx]...",
    .summary = "Find the fastest right kernel for each convolution, and keep it for later runs",
    .options = {DEVICE_OPTION,
                PROBLEM_OPTIONS,
                {"top", "N", "try the N of lowest estimated cost (default 12) and each algorithm's best", 0},
                {"all", NULL, "try every candidate", 0},
                {"seconds", "S", "how long to time each one (default 0.1)", 's'},
                {"verbose", NULL, "print every candidate's time", 'v'}},
    .examples = "  voxkern tune conv3d:f16,in=64,cin=32,cout=32,kernel=3,pad=1\n"
                "  voxkern tune layers.tsv --type u8 --device opencl --all\n"
                "  voxkern tune unet.onnx --shape 1x1x96x96x96\n",
    .run = run,
};
