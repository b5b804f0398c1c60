#include "problems.h"

#include <stdio.h>

static const struct {
    const char *name, *text;
} steps[] = {
    {"conv3d 3x3x3, f32", "conv3d:f32,in=64,cin=32,cout=32,kernel=3,pad=1,activation=relu"},
    {"conv3d 3x3x3, u8", "conv3d:u8,in=64,cin=32,cout=32,kernel=3,pad=1,activation=relu"},
    {"upsample3d in depth", "upsample3d:f32,shape=1x64x64x64x32,factors=2x1x1"},
    {"tile the batch", "tile:f32,shape=1x64x64x64x32,repeats=2x1x1x1x1"},
    {"stack 32 channels", "stack:f32,shape=1x64x64x64,count=32,axis=-1"},
    {"unstack them", "unstack:f32,shape=1x64x64x64x32,axis=-1"},
};

static int show_step(vxk_trial *trial, const char *name, void *context) {
    (void)context;
    const vxk_trial_info *info = vxk_trial_get_info(trial);
    vxk_trial_result result;
    if (vxk_trial_run(trial, &(vxk_trial_run_params){.verify = true, .seconds = 0.2}, &result) != VXK_OK)
        return cli_fail("%s: %s", name, vxk_last_error());
    char agreement[32] = "the same bits";
    if (result.difference.bound > 0)
        snprintf(agreement, sizeof agreement, "error %.1e", result.difference.relative_error);
    bool computes = info->flops > 0;
    printf("%-20s %8.2f ms %7.1f %-7s  %-14s %s\n", name, result.best * 1e3,
           (computes ? info->flops : info->bytes) / result.best / 1e9, computes ? "Gop/s" : "GB/s", agreement,
           result.algorithm);
    return 0;
}

static int show_steps(vxk_device *device, const cli_arguments *arguments, void *problems) {
    cli_print_device(device);
    printf("volume: 64x64x64 generated voxels of 32 channels\n\n");
    printf("%-20s %11s %15s  %-14s %s\n", "", "time", "", "reference", "algorithm");
    TRY(cli_problems_try(problems, device, arguments, &(cli_problem_handler){.on_trial = show_step}));
    printf("\nEvery result agrees with the reference.\n");
    return 0;
}

static int run(const cli_arguments *arguments) {
    cli_problems problems = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT(steps); i++)
        result = cli_problems_add(&problems, steps[i].text, steps[i].name, NULL);
    if (result == 0) result = cli_with_device(arguments, show_steps, &problems);
    cli_problems_free(&problems);
    return result;
}

const cli_command demo_command = {
    .name = "demo",
    .summary = "Run the five operators on a generated volume, checked and timed",
    .options = {DEVICE_OPTION},
    .examples = "  voxkern demo\n"
                "  voxkern demo --device opencl\n",
    .run = run,
};
