#include "../cli.h"
#include "phantom.h"

static vxk_status save(const char *path, const vxk_array *volume) {
    return vxk_file_write(path, &volume->tensor, &volume->geometry);
}

static int run(const cli_arguments *arguments) {
    const char *scan = cli_value(arguments, "output"), *truth = cli_value(arguments, "truth");
    if (!scan) return cli_usage(arguments, "name the scan's file with -o");
    int64_t seed = 0;
    TRY(cli_integer(arguments, "seed", 0, &seed));
    phantom made;
    int result = cli_check(phantom_create((uint64_t)seed, &made));
    if (result == 0) result = cli_check(save(scan, &made.scan));
    if (result == 0 && truth) result = cli_check(save(truth, &made.truth));
    phantom_free(&made);
    return result;
}

const cli_command phantom_command = {
    .name = "phantom",
    .summary = "Generate a noisy scan of a head, with its true labels",
    .options = {{"output", "FILE", "the scan: .npy, .nii or .nii.gz", 'o'},
                {"truth", "FILE", "the labels: air, scalp, fluid, grey matter, white matter, lesion", 0},
                {"seed", "N", "which head; default 0, the demo's", 0}},
    .examples = "  voxkern phantom -o scan.nii.gz --truth truth.nii.gz --seed 7\n",
    .run = run,
};
