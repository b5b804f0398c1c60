#include "classes.h"
#include "model.h"
#include "progress.h"
#include "scans.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <voxkern/segment.h>

// What the process is allowed beyond its size at the start: for streams, stacks and the preview, and for an
// OpenCL driver's compiler.
#define PROGRAM_GROWTH (16 * MIB)
#define COMPILER_GROWTH (192 * MIB)

typedef struct session {
    vxk_segment_params params;
    cli_scans scans;
    cli_progress progress;
    vxk_limits limits;
    vxk_segmenter *segmenter;
} session;

static int read_window(const cli_arguments *arguments, vxk_segment_params *params) {
    const char *window = cli_value(arguments, "window"), *overlap = cli_value(arguments, "overlap");
    if (!window) return overlap ? cli_usage(arguments, "--overlap needs --window") : 0;
    vxk_shape shape = {0};
    const char *rest = cli_read_extents(window, &shape);
    if (!rest || *rest || (shape.rank != 1 && shape.rank != 3))
        return cli_usage(arguments, "--window is '%s'; it takes a size such as 96x96x64, or 96 for a cube",
                         window);
    for (int axis = 0; axis < 3; axis++) params->window[axis] = shape.extents[axis % shape.rank];
    if (!overlap) return 0;
    char *end = NULL;
    double share = strtod(overlap, &end);
    if (end == overlap || *end || !(share >= 0 && share < 1))
        return cli_usage(arguments, "--overlap is '%s'; it takes a share from 0 to below 1, such as 0.25",
                         overlap);
    params->overlap = share > 0 ? share : VXK_NO_OVERLAP;
    return 0;
}

static int read_memory_limit(const cli_arguments *arguments, uint64_t *limit) {
    static const char prefixes[] = "KMGT";
    const char *text = cli_value(arguments, "memory-limit");
    if (!text) return 0;
    char *unit = NULL;
    double bytes = strtod(text, &unit);
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) bytes = ldexp(bytes, 10 * (int)(prefix - prefixes + 1));
    if (prefix) unit += unit[1] == 'i' ? 2 : 1;
    if (!(bytes >= 1 && bytes < 0x1p62) || (*unit && strcasecmp(unit, "B") != 0))
        return cli_usage(arguments, "--memory-limit is '%s'; it takes a size such as 512M or 1.5G", text);
    if (!prefix && !*unit && bytes < MIB)
        return cli_usage(arguments, "--memory-limit is '%s', which counts bytes; add a unit such as M or G",
                         text);
    *limit = (uint64_t)bytes;
    return 0;
}

static int read_options(const cli_arguments *arguments, session *s) {
    int normalization = -1, order = 0;
    TRY(cli_choice(arguments, "normalize", &normalization));
    TRY(cli_choice(arguments, "axis-order", &order));
    s->params =
        (vxk_segment_params){.orientation = cli_value(arguments, "orient"),
                             .nibabel_order = order == 1,
                             .normalization = (vxk_normalization)(normalization + VXK_NORMALIZE_MINMAX),
                             .fits = cli_value(arguments, "fit") != NULL,
                             .argmax = cli_value(arguments, "argmax") != NULL,
                             .output_name = cli_value(arguments, "output-name"),
                             .profiles = cli_value(arguments, "profile") != NULL,
                             .progress = cli_progress_show,
                             .user = &s->progress};
    TRY(read_window(arguments, &s->params));
    return read_memory_limit(arguments, &s->params.memory_limit);
}

// getrusage() would count the size of the process that started this one.
static double resident_bytes(void) {
    char pages[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file) return 0;
    const char *second = fgets(pages, sizeof pages, file) ? strchr(pages, ' ') : NULL;
    fclose(file);
    return second ? strtod(second, NULL) * getpagesize() : 0;
}

// A limit that the program itself would mostly use up can only be meant for the rest.
static void count_the_process(const vxk_model *model, vxk_segment_params *params) {
    if (!params->memory_limit) return;
    bool compiles = vxk_device_get_info(vxk_model_get_device(model))->kind <= VXK_DEVICE_OPENCL_CPU;
    double bytes = fmax(resident_bytes() - (double)vxk_model_get_info(model)->weight_bytes, 0) +
                   PROGRAM_GROWTH + (compiles ? COMPILER_GROWTH : 0);
    if (bytes <= (double)params->memory_limit / 2)
        params->memory_in_use = (uint64_t)bytes;
    else
        printf("memory: the program%s may take %.0f MiB on top of the limit\n",
               compiles ? " and its driver" : "", bytes / MIB);
}

static void print_report(const cli_scan *scan, const vxk_segment_report *report, const vxk_tensor *y,
                         double seconds) {
    cli_print_text(scan->inputs.items[0]);
    if (scan->inputs.count > 1) printf(" and %zu more", scan->inputs.count - 1);
    printf("%s", scan->output ? " -> " : "");
    cli_print_text(scan->output ? scan->output : "");
    printf(": %s, %.2f s\n", vxk_dtype_name(y->dtype), seconds);
    if (!*report->axes) return;
    printf("  axes: %s\n  model: ", report->axes);
    cli_print_extents(report->size, 3);
    if (report->pass_count > 1) {
        printf(" in %zu passes of ", report->pass_count);
        cli_print_extents(report->piece, 3);
    }
    printf(", %.0f MiB\n", ceil((double)report->memory / MIB));
}

static int run_scan(session *s, const cli_scan *scan) {
    vxk_segment_files files = {(const char *const *)scan->inputs.items, scan->inputs.count, scan->output,
                               scan->preview};
    if (s->scans.are_named) cli_scan_create_folders(scan);
    double start = cli_seconds();
    vxk_array result;
    vxk_status status = vxk_segmenter_run_files(s->segmenter, &files, &result);
    cli_progress_next(&s->progress);
    TRY(cli_check(status));
    const vxk_segment_report *report = vxk_segmenter_get_report(s->segmenter);
    print_report(scan, report, &result.tensor, cli_seconds() - start);
    if (report->nonfinite_count > 0)
        fprintf(stderr, "voxkern warning: %" PRIu64 " voxels are NaN or infinite, and %s\n",
                report->nonfinite_count,
                s->params.normalization ? "count as 0"
                                        : "spoil the outputs around them; --normalize sets them to 0");
    int outcome = report->is_volume ? 0 : cli_print_classes(&result, s->params.argmax);
    vxk_array_free(&result);
    if (s->params.profiles)
        cli_print_layers(report->plan, report->layer_seconds, report->pass_count, &s->limits);
    return outcome;
}

// Only scores can be shown without a file.
static int check_output(const cli_arguments *arguments, const vxk_model_info *info, const char *name) {
    const vxk_port *port = info->outputs;
    for (size_t i = 0; name && i < info->output_count; i++)
        if (strcmp(name, info->outputs[i].name) == 0) port = &info->outputs[i];
    bool is_seen =
        cli_value(arguments, "output") || cli_value(arguments, "preview") || cli_value(arguments, "profile");
    for (int axis = 2; axis < port->rank && !is_seen; axis++)
        if (port->shape[axis] != 1) return cli_usage(arguments, "name the output with -o");
    if (!name && info->output_count > 1)
        printf("output: '%s', the first of %zu; --output-name takes another\n", port->name,
               info->output_count);
    return 0;
}

static int run_scans(const cli_arguments *arguments, vxk_model *model, session *s) {
    count_the_process(model, &s->params);
    vxk_status status = vxk_segmenter_create(model, &s->params, &s->segmenter);
    if (status == VXK_ERROR_ARGUMENT) return cli_usage(arguments, "%s", vxk_last_error());
    TRY(cli_check(status));
    TRY(check_output(arguments, vxk_model_get_info(model), s->params.output_name));
    if (s->params.profiles) TRY(cli_measure_limits(vxk_model_get_device(model), &s->limits));
    cli_progress_start(&s->progress, s->scans.count);
    size_t failures = 0;
    for (size_t i = 0; i < s->scans.count; i++) failures += run_scan(s, &s->scans.items[i]) != 0;
    if (s->scans.count > 1) printf("%zu of %zu scans are done\n", s->scans.count - failures, s->scans.count);
    return failures ? EXIT_FAILURE : 0;
}

static int run_on(vxk_device *device, const cli_arguments *arguments, void *context) {
    session *s = context;
    vxk_model *model = NULL;
    TRY(cli_load_model(device, arguments, arguments->operands[0], false, &model));
    int result = run_scans(arguments, model, s);
    vxk_segmenter_destroy(s->segmenter);
    vxk_model_destroy(model);
    return result;
}

static int run(const cli_arguments *arguments) {
    if (arguments->operand_count < 2) return cli_usage(arguments, "name an ONNX file and at least one input");
    session s = {0};
    TRY(read_options(arguments, &s));
    int result = cli_scans_gather(arguments, &s.scans);
    if (result == 0) result = cli_with_device(arguments, run_on, &s);
    cli_scans_free(&s.scans);
    return result;
}

const cli_command run_command = {
    .name = "run",
    .operands = "MODEL.onnx INPUT... -o OUTPUT",
    .summary = "Run a model on NIfTI or .npy scans, and write the result on each scan's own grid",
    .options = {{"output", "OUTPUT", "a file: the inputs are channels; a folder or {name}: each is a scan",
                 'o'},
                DEVICE_OPTION,
                {"normalize", "minmax|zscore", "scale each channel by its own voxels", 0},
                {"orient", "LIA", "turn the scan to these axis codes, and the result back", 0},
                {"axis-order", "kji|ijk", "the model's depth, height, width; ijk is nibabel's and MONAI's",
                 0},
                {"fit", NULL, "centre the scan among zeros, in a size that the model takes", 0},
                {"argmax", NULL, "write each voxel's best class", 0},
                {"window", "DxHxW", "slide windows over the scan, and blend them", 0},
                {"overlap", "F", "the share by which windows overlap (default 0.25)", 0},
                {"memory-limit", "512M", "for the whole process; runs in tiles if the model allows", 0},
                PRECISION_OPTION,
                {"output-name", "NAME", "which of the model's outputs to take (default the first)", 0},
                {"preview", "FILE.png", "draw three slices with the labels over them", 0},
                {"profile", NULL, "print each layer's time, kernel and share of the device's limit", 0}},
    .examples =
        "  voxkern run meshnet.onnx t1.nii.gz -o labels.nii.gz --orient LIA --fit --normalize minmax "
        "--argmax\n"
        "  voxkern run monai.onnx ct.nii.gz -o labels.nii.gz --orient RAS --axis-order ijk --window 96 "
        "--argmax\n"
        "  voxkern run unet.onnx t1.nii t2.nii -o labels.nii --argmax       # two channels of one scan\n"
        "  voxkern run unet.onnx scans/ -o labels/ --preview previews/ --argmax\n"
        "  voxkern run unet.onnx */t1.nii.gz -o '{folder}/{name}_labels.nii.gz' --argmax --memory-limit 2G\n"
        "  voxkern run model.onnx x.npy -o y.npy --profile\n",
    .run = run,
};
