#include "problems.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bench {
    vxk_device *device;
    cli_problems problems;
    vxk_trial_run_params run;
    bool candidates, started, has_heading;
    int64_t top;
    vxk_limits limits; // zero on the reference device
    int name_width;
} bench;

// The limits wait for the first valid problem, so that a mistyped one is refused at once.
static int start(bench *b) {
    if (b->started) return 0;
    b->started = true;
    return cli_measure_limits(b->device, &b->limits);
}

static void print_heading(bench *b) {
    b->has_heading = true;
    printf("\n%-*s %10s %10s %8s %7s %16s %9s %8s", b->name_width, "", "best ms", "median ms", "GFLOP/s",
           "GB/s", "share of limit", "first ms", "work MiB");
    if (b->run.verify) printf(" %8s", "error");
    if (b->candidates) printf(" %11s", "estimate ms");
    printf("  algorithm\n");
}

static int time_one(const bench *b, vxk_trial *trial, const char *name,
                    const vxk_conv3d_candidate *candidate) {
    const vxk_trial_info *info = vxk_trial_get_info(trial);
    vxk_trial_run_params params = b->run;
    if (candidate) params.algorithm = candidate->algorithm;
    vxk_trial_result r;
    vxk_status status = vxk_trial_run(trial, &params, &r);
    if (candidate && status == VXK_ERROR_UNSUPPORTED) {
        printf("%-*s %s is skipped: %s\n", b->name_width, name, candidate->algorithm, vxk_last_error());
        return 0;
    }
    if (status == VXK_ERROR_MISMATCH)
        return cli_fail("%s is wrong on %s: %s", r.algorithm, info->problem, vxk_last_error());
    TRY(cli_check(status));
    printf("%-*s %10.4f %10.4f %8.1f %7.2f", b->name_width, name, r.best * 1e3, r.median * 1e3,
           info->flops / r.best / 1e9, info->bytes / r.best / 1e9);
    cli_print_share(&b->limits, info->flops, info->bytes, r.best);
    printf(" %9.1f %8.1f", r.first_call * 1e3, (double)r.workspace / (1 << 20));
    if (b->run.verify) printf(" %8.1e", r.difference.relative_error);
    if (candidate) printf(" %11.4f", candidate->cost * 1e3);
    if (b->candidates && !candidate) printf(" %11s", "-");
    printf("  %s\n", r.algorithm);
    return 0;
}

static int time_problem(vxk_trial *trial, const char *name, void *context) {
    bench *b = context;
    TRY(start(b));
    if (!b->has_heading) print_heading(b);
    if (!name) {
        printf("%s\n", vxk_trial_get_info(trial)->problem);
        name = "";
    }
    const vxk_conv3d_candidate *candidates = NULL;
    size_t count = 0;
    if (b->candidates) TRY(cli_check(vxk_trial_candidates(trial, &candidates, &count)));
    if (count == 0) return time_one(b, trial, name, NULL);
    int result = 0;
    for (size_t i = 0; i < count && (int64_t)i < b->top; i++)
        result |= time_one(b, trial, name, &candidates[i]);
    return result;
}

static int time_model(vxk_model *model, const vxk_tensor *inputs, const vxk_plan_info *plan, const char *path,
                      void *context) {
    bench *b = context;
    TRY(start(b));
    b->has_heading = false;
    double *layer_seconds = calloc(plan->layer_count + 1, sizeof *layer_seconds);
    if (!layer_seconds) return cli_fail("out of memory for %zu layers", plan->layer_count);
    vxk_trial_result r;
    int result = cli_check(vxk_time_model(model, inputs, b->run.seconds, &r, layer_seconds));
    if (result == 0) {
        for (size_t i = 0; i < plan->layer_count; i++) layer_seconds[i] /= r.runs;
        cli_print_layers(plan, layer_seconds, 1, &b->limits);
        printf("\n%s on", path);
        for (size_t i = 0; i < vxk_model_get_info(model)->input_count; i++) {
            printf("%s ", i ? "," : "");
            cli_print_extents(inputs[i].shape, inputs[i].rank);
        }
        printf(": best %.3f ms, median %.3f ms of %d runs; %.1f GFLOP/s; peak memory %.1f MiB\n",
               r.best * 1e3, r.median * 1e3, r.runs, plan->flops / r.best / 1e9,
               (double)plan->memory.peak / MIB);
    }
    free(layer_seconds);
    return result;
}

static int time_all(vxk_device *device, const cli_arguments *arguments, void *context) {
    bench *b = context;
    b->device = device;
    for (size_t i = 0; i < b->problems.count; i++) {
        const char *name = b->problems.items[i].name;
        if (name && (int)strlen(name) > b->name_width) b->name_width = (int)strlen(name);
    }
    // These options are about single convolutions.
    bool splits_models =
        b->candidates || b->run.verify || cli_value(arguments, "algorithm") || cli_value(arguments, "only");
    cli_problem_handler handler = {time_problem, splits_models ? NULL : time_model, b};
    return cli_problems_try(&b->problems, device, arguments, &handler);
}

static int run(const cli_arguments *arguments) {
    bench b = {.run = {.verify = cli_value(arguments, "verify") != NULL, .seconds = 0.3},
               .candidates = cli_value(arguments, "candidates") || cli_value(arguments, "top"),
               .top = INT64_MAX};
    TRY(cli_positive(arguments, "seconds", &b.run.seconds));
    TRY(cli_integer(arguments, "top", 1, &b.top));
    int result = cli_problems_gather(arguments, &b.problems);
    if (result == 0) result = cli_with_device(arguments, time_all, &b);
    cli_problems_free(&b.problems);
    return result;
}

const cli_command bench_command = {
    .name = "bench",
    .operands = "[PROBLEM | FILE | MODEL.onnx]...",
    .summary = "Time problems or networks, and show each one's kernel and its share of the device's limit",
    .options = {DEVICE_OPTION,
                PROBLEM_OPTIONS,
                {"verify", NULL, "check each result against the reference first", 0},
                {"candidates", NULL, "time every way to run a convolution, beside its estimated cost", 'c'},
                {"top", "N", "as --candidates, for the N of lowest estimated cost", 0},
                {"seconds", "S", "how long to time each one (default 0.3)", 's'}},
    .examples = "  voxkern bench\n"
                "  voxkern bench conv3d:f16,in=16x56x56,cin=64,cout=64,kernel=3,pad=same --verify\n"
                "  voxkern bench upsample3d:f32,shape=1x32x32x32x8,factors=2 tile:u8,shape=99x3,repeats=4x4\n"
                "  voxkern bench layers.tsv --type u8 --layout NCDHW --device opencl\n"
                "  voxkern bench unet.onnx --shape 1x1x96x96x96 --precision f16\n",
    .run = run,
};
