#include "problems.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct bench {
    vxk_device *device;
    cli_problems problems;
    vxk_trial_run_params run;
    bool candidates, started;
    int64_t top;
    vxk_limits limits; // zero on the reference device
    int name_width;
} bench;

// The heading waits for the first valid problem, so that a mistyped one is refused at once.
static int start(bench *b) {
    b->started = true;
    cli_print_device(b->device);
    if (vxk_device_get_info(b->device)->kind != VXK_DEVICE_REFERENCE) {
        TRY(cli_check(vxk_measure_limits(b->device, &b->limits)));
        printf("limits: %.0f GFLOP/s in f32, %.1f GB/s\n", b->limits.flops / 1e9, b->limits.bandwidth / 1e9);
    }
    printf("\n%-*s %10s %10s %8s %7s %16s %9s %8s", b->name_width, "", "best ms", "median ms", "GFLOP/s",
           "GB/s", "share of limit", "first ms", "work MiB");
    if (b->run.verify) printf(" %8s", "error");
    if (b->candidates) printf(" %11s", "estimate ms");
    printf("  algorithm\n");
    return 0;
}

// The limit that binds is the one that allows the longer time.
static void print_share(const bench *b, const vxk_trial_info *info, double seconds) {
    if (b->limits.flops == 0) {
        printf(" %16s", "-");
        return;
    }
    double compute = info->flops / b->limits.flops, memory = info->bytes / b->limits.bandwidth;
    printf(" %5.0f%% %-9s", 100 * fmax(compute, memory) / seconds,
           compute > memory ? "compute" : "bandwidth");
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
    print_share(b, info, r.best);
    printf(" %9.1f %8.1f", r.first_call * 1e3, (double)r.workspace / (1 << 20));
    if (b->run.verify) printf(" %8.1e", r.difference.relative_error);
    if (candidate) printf(" %11.4f", candidate->cost * 1e3);
    if (b->candidates && !candidate) printf(" %11s", "-");
    printf("  %s\n", r.algorithm);
    return 0;
}

static int time_problem(vxk_trial *trial, const char *name, void *context) {
    bench *b = context;
    if (!b->started) TRY(start(b));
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

static int time_all(vxk_device *device, const cli_arguments *arguments, void *context) {
    bench *b = context;
    b->device = device;
    for (size_t i = 0; i < b->problems.count; i++) {
        const char *name = b->problems.items[i].name;
        if (name && (int)strlen(name) > b->name_width) b->name_width = (int)strlen(name);
    }
    return cli_problems_try(&b->problems, device, arguments, time_problem, b);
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
    .operands = "[PROBLEM | FILE]...",
    .summary = "Time problems, and show each one's kernel and its share of the device's limit",
    .options = {DEVICE_OPTION,
                PROBLEM_OPTIONS,
                {"verify", NULL, "check each result against the reference first", 0},
                {"candidates", NULL, "time every way to run a convolution, beside its estimated cost", 'c'},
                {"top", "N", "as --candidates, for the N of lowest estimated cost", 0},
                {"seconds", "S", "how long to time each one (default 0.3)", 's'}},
    .examples = "  voxkern bench\n"
                "  voxkern bench conv3d:f16,in=16x56x56,cin=64,cout=64,kernel=3,pad=same --verify\n"
                "  voxkern bench upsample3d:f32,shape=1x32x32x32x8,factors=2 tile:u8,shape=99x3,repeats=4x4\n"
                "  voxkern bench layers.tsv --type u8 --layout NCDHW --device opencl\n",
    .run = run,
};
