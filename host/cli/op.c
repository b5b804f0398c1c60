#include "cli.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <voxkern/io.h>

// The options from here on are parameters of the problem notation, with '-' for '_'.
enum { FIRST_PARAMETER = 7 };

typedef struct job {
    const cli_arguments *arguments;
    vxk_operator op;
    const char *output_path;
    vxk_file_format format;
    vxk_array *inputs, *outputs, scales;
    vxk_tensor *xs, *ys;
    size_t input_count, x_count, y_count;
} job;

static bool has_volumes(const job *j) { return j->op.kind <= VXK_OPERATOR_UPSAMPLE3D; }

static const char *path_of(const job *j, size_t input) { return j->arguments->operands[input + 1]; }

static vxk_layout layout_of(const job *j) {
    return j->op.kind == VXK_OPERATOR_CONV3D ? j->op.conv3d.layout : j->op.upsample3d.layout;
}

static int set_parameters(job *j) {
    const cli_arguments *arguments = j->arguments;
    const cli_option *options = arguments->command->options;
    for (int i = FIRST_PARAMETER; options[i].name; i++) {
        bool tiles_one_axis = j->op.kind == VXK_OPERATOR_TILE && strcmp(options[i].name, "axis") == 0;
        if (!arguments->values[i] || tiles_one_axis) continue;
        char key[32];
        snprintf(key, sizeof key, "%s", options[i].name);
        for (char *dash = NULL; (dash = strchr(key, '-'));) *dash = '_';
        if (vxk_operator_set(&j->op, key, options[i].value ? arguments->values[i] : "1") != VXK_OK)
            return cli_usage(arguments, "%s", vxk_last_error());
    }
    if (j->op.kind == VXK_OPERATOR_CONV3D) j->op.conv3d.algorithm = cli_value(arguments, "algorithm");
    return 0;
}

static int check_option_use(const job *j) {
    const cli_arguments *arguments = j->arguments;
    static const char *const of_conv3d[] = {"algorithm", "type", "w-scales"};
    for (size_t i = 0; j->op.kind != VXK_OPERATOR_CONV3D && i < COUNT(of_conv3d); i++)
        if (cli_value(arguments, of_conv3d[i]))
            return cli_usage(arguments, "--%s is for conv3d", of_conv3d[i]);
    const char *type = cli_value(arguments, "type"), *count = cli_value(arguments, "count");
    if (type && strcmp(type, "f32") != 0 && strcmp(type, "f16") != 0)
        return cli_usage(arguments, "--type is '%s'; use f32 or f16", type);
    if (j->op.kind == VXK_OPERATOR_UPSAMPLE3D && !cli_value(arguments, "factors"))
        return cli_usage(arguments, "upsample3d needs --factors");
    if (j->op.kind != VXK_OPERATOR_TILE) return count ? cli_usage(arguments, "--count is for tile") : 0;
    const char *axis = cli_value(arguments, "axis");
    bool is_complete = cli_value(arguments, "repeats") ? !axis && !count : axis && count;
    return is_complete ? 0 : cli_usage(arguments, "tile takes either --repeats, or --axis and --count");
}

// The library would see a missing scale as 0, and would ignore zero points that come without scales.
static int check_quantization(const cli_arguments *arguments) {
    static const char *const names[] = {"x-scale", "w-scale", "w-scales", "y-scale",
                                        "x-zero",  "w-zero",  "y-zero",   "rounding"};
    const char *one = cli_value(arguments, "w-scale"), *each = cli_value(arguments, "w-scales");
    if (one && each) return cli_usage(arguments, "give --w-scale or --w-scales, not both");
    const char *missing = !cli_value(arguments, "x-scale")   ? "--x-scale"
                          : !one && !each                    ? "--w-scale or --w-scales"
                          : !cli_value(arguments, "y-scale") ? "--y-scale"
                                                             : NULL;
    for (size_t i = 0; missing && i < COUNT(names); i++)
        if (cli_value(arguments, names[i]))
            return cli_usage(arguments, "--%s is for 8-bit tensors, which need %s too", names[i], missing);
    return 0;
}

static int read_arguments(job *j) {
    const cli_arguments *arguments = j->arguments;
    if (arguments->operand_count == 0) return cli_usage(arguments, "name an operator and its files");
    if (vxk_operator_init(arguments->operands[0], &j->op) != VXK_OK)
        return cli_usage(arguments, "%s", vxk_last_error());
    int files = arguments->operand_count - 1;
    if (j->op.kind == VXK_OPERATOR_CONV3D && (files < 2 || files > 3))
        return cli_usage(arguments, "conv3d takes an input, weights and perhaps a bias, not %d files", files);
    if (j->op.kind != VXK_OPERATOR_CONV3D && (files < 1 || (files > 1 && j->op.kind != VXK_OPERATOR_STACK)))
        return cli_usage(arguments, "%s cannot take %d input files", arguments->operands[0], files);
    j->output_path = cli_value(arguments, "output");
    if (!j->output_path) return cli_usage(arguments, "name the output file with -o");
    if (vxk_file_format_of(j->output_path, &j->format) != VXK_OK)
        return cli_usage(arguments, "the output %s", vxk_last_error());
    TRY(check_option_use(j));
    TRY(set_parameters(j));
    return check_quantization(arguments);
}

static int read_scales(job *j, const char *path) {
    TRY(cli_check(vxk_array_read(path, &j->scales)));
    TRY(cli_check(vxk_array_convert(&j->scales, VXK_F32)));
    size_t bytes = 0;
    TRY(cli_check(vxk_tensor_bytes(&j->scales.tensor, &bytes)));
    j->op.quantization.w_scales = j->scales.tensor.data;
    j->op.quantization.w_scale_count = bytes / sizeof(float);
    return 0;
}

static int attach_weights(job *j) {
    const char *type = cli_value(j->arguments, "type"), *scales = cli_value(j->arguments, "w-scales");
    for (size_t i = 0; type && i < j->input_count; i++)
        TRY(cli_check(vxk_array_convert(&j->inputs[i], strcmp(type, "f16") == 0 ? VXK_F16 : VXK_F32)));
    // How a scanner happened to store a volume should not matter to float weights.
    vxk_dtype dtype = j->inputs[1].tensor.dtype;
    if (j->inputs[0].geometry.nifti_version && (dtype == VXK_F32 || dtype == VXK_F16))
        TRY(cli_check(vxk_array_convert(&j->inputs[0], dtype)));
    for (size_t i = 0; i < j->input_count && !cli_value(j->arguments, "x-scale"); i++)
        if (j->inputs[i].tensor.dtype == VXK_F64)
            return cli_fail("%s has type f64; add --type f32 to convert it", path_of(j, i));
    j->op.conv3d.weights = &j->inputs[1].tensor;
    j->op.conv3d.bias = j->input_count > 2 ? &j->inputs[2].tensor : NULL;
    return scales ? read_scales(j, scales) : 0;
}

static int tile_along_axis(job *j) {
    int64_t axis = 0, count = 0;
    TRY(cli_integer(j->arguments, "axis", -VXK_MAX_RANK, &axis));
    TRY(cli_integer(j->arguments, "count", 0, &count));
    return cli_check(vxk_tile_along_axis(j->xs, (int)axis, count, &j->op.tile));
}

static int read_inputs(job *j) {
    size_t files = (size_t)j->arguments->operand_count - 1;
    j->inputs = calloc(files, sizeof *j->inputs);
    j->xs = calloc(files, sizeof *j->xs);
    if (!j->inputs || !j->xs) return cli_fail("out of memory for %zu inputs", files);
    for (; j->input_count < files; j->input_count++)
        TRY(cli_check(vxk_array_read(path_of(j, j->input_count), &j->inputs[j->input_count])));
    if (j->op.kind == VXK_OPERATOR_CONV3D) TRY(attach_weights(j));
    j->x_count = j->op.kind == VXK_OPERATOR_STACK ? files : 1;
    for (size_t i = 0; i < j->x_count; i++) j->xs[i] = j->inputs[i].tensor;
    if (has_volumes(j) && j->inputs->geometry.nifti_version)
        TRY(cli_check(vxk_array_view_volume(j->inputs, layout_of(j), j->xs)));
    return cli_value(j->arguments, "count") ? tile_along_axis(j) : 0;
}

// Pair by pair, so that the message can name the odd one among many files.
static int check_stackable(const job *j) {
    for (size_t i = 1; i < j->x_count; i++) {
        vxk_tensor y;
        if (vxk_stack_output(0, (vxk_tensor[]){j->xs[0], j->xs[i]}, 2, &y) != VXK_OK)
            return cli_fail("%s and %s: %s", path_of(j, 0), path_of(j, i), vxk_last_error());
    }
    return 0;
}

static int create_outputs(job *j) {
    vxk_tensor y;
    size_t count = 0;
    TRY(cli_check(vxk_operator_output(&j->op, j->xs, j->x_count, &y, &count)));
    j->outputs = calloc(count + 1, sizeof *j->outputs);
    j->ys = calloc(count + 1, sizeof *j->ys);
    if (!j->outputs || !j->ys) return cli_fail("out of memory for %zu outputs", count);
    for (; j->y_count < count; j->y_count++) {
        TRY(cli_check(vxk_array_create(&y, &j->outputs[j->y_count])));
        j->ys[j->y_count] = j->outputs[j->y_count].tensor;
    }
    return 0;
}

static int verify(const job *j) {
    vxk_difference difference;
    vxk_status status = vxk_verify(&j->op, j->xs, j->x_count, j->ys, j->y_count, &difference);
    if (status == VXK_ERROR_MISMATCH)
        return cli_fail("the result differs from the reference, and is not written: %s", vxk_last_error());
    TRY(cli_check(status));
    if (difference.bound > 0)
        printf("verified: the relative error is %.2g, within %.2g\n", difference.relative_error,
               difference.bound);
    else
        printf("verified: the same bits as the reference\n");
    return 0;
}

static int write_output(const job *j, size_t index, const vxk_geometry *geometry) {
    static const size_t ending_lengths[] = {
        [VXK_FILE_NPY] = 4, [VXK_FILE_NIFTI] = 4, [VXK_FILE_NIFTI_GZ] = 7};
    const char *path = j->output_path;
    char numbered[PATH_MAX];
    if (j->op.kind == VXK_OPERATOR_UNSTACK) {
        int stem = (int)(strlen(path) - ending_lengths[j->format]);
        if (snprintf(numbered, sizeof numbered, "%.*s_%zu%s", stem, path, index, path + stem) >= PATH_MAX)
            return cli_fail("the output's path is too long");
        path = numbered;
    }
    vxk_tensor y = j->ys[index];
    if (has_volumes(j) && j->format != VXK_FILE_NPY)
        TRY(cli_check(vxk_volume_view_nifti(&j->ys[index], layout_of(j), &y)));
    TRY(cli_check(vxk_file_write(path, &y, geometry)));
    printf("wrote %s: %s [", path, vxk_dtype_name(vxk_file_dtype(j->format, y.dtype)));
    for (int i = 0; i < y.rank; i++)
        printf("%s%" PRId64, i ? ", " : "", y.shape[j->format == VXK_FILE_NPY ? i : y.rank - 1 - i]);
    printf("]\n");
    return 0;
}

static int run_job(vxk_device *device, const cli_arguments *arguments, void *context) {
    job *j = context;
    TRY(read_inputs(j));
    TRY(check_stackable(j));
    TRY(create_outputs(j));
    TRY(cli_check(vxk_operator_run(device, &j->op, j->xs, j->x_count, j->ys, j->y_count)));
    if (cli_value(arguments, "verify")) TRY(verify(j));
    vxk_geometry geometry = j->inputs->geometry;
    TRY(cli_check(vxk_geometry_follow(&j->op, j->xs, &geometry)));
    if (j->y_count == 0) printf("wrote nothing: the axis is empty\n");
    for (size_t i = 0; i < j->y_count; i++) TRY(write_output(j, i, &geometry));
    return 0;
}

static int run(const cli_arguments *arguments) {
    job j = {.arguments = arguments};
    TRY(read_arguments(&j));
    int result = cli_with_device(arguments, run_job, &j);
    for (size_t i = 0; i < j.input_count; i++) vxk_array_free(&j.inputs[i]);
    for (size_t i = 0; i < j.y_count; i++) vxk_array_free(&j.outputs[i]);
    vxk_array_free(&j.scales);
    free(j.inputs);
    free(j.outputs);
    free(j.xs);
    free(j.ys);
    return result;
}

const cli_command op_command = {
    .name = "op",
    .operands = "conv3d|upsample3d|tile|stack|unstack FILE... -o OUTPUT",
    .summary = "Run one operator on .npy or NIfTI files",
    .options =
        {
            {"output", "FILE", ".npy, .nii or .nii.gz; unstack adds _0, _1 and so on", 'o'},
            DEVICE_OPTION,
            {"verify", NULL, "compare with the reference, and write nothing if it differs", 0},
            {"type", "T", "conv3d: convert the files to f32 or f16 first", 0},
            {"algorithm", "A", "conv3d: force this algorithm", 0},
            {"w-scales", "FILE", "8-bit conv3d: a weight scale for each output channel", 0},
            {"count", "N", "tile: repeat --axis this often", 0},
            [FIRST_PARAMETER] = {"axis", "N",
                                 "stack, unstack (default 0), tile; negative counts from the end", 0},
            {"repeats", "N,N,...", "tile: as in NumPy", 0},
            {"factors", "D,H,W", "upsample3d; one number stands for three, here and below", 0},
            {"layout", "L", "conv3d, upsample3d: NDHWC (default) or NCDHW", 0},
            {"weights-layout", "L", "conv3d, as are all below: DHWIO (default) or OIDHW", 0},
            {"stride", "D,H,W", "default 1", 0},
            {"dilation", "D,H,W", "default 1", 0},
            {"padding", "D,H,W", "on both sides, or same (default 0)", 0},
            {"pad", "D,H,W", "the same as --padding", 0},
            {"pad-after", "D,H,W", "where the far sides differ from --padding", 0},
            {"ceil-mode", NULL, "round the output size up", 0},
            {"groups", "N", "default 1", 0},
            {"activation", "A", "relu, clamp:MIN:MAX or leaky_relu:SLOPE", 0},
            {"x-scale", "S", "8-bit: real = scale * (stored - zero), for the input", 0},
            {"w-scale", "S", "for the weights", 0},
            {"y-scale", "S", "for the output", 0},
            {"x-zero", "Z", "8-bit: the input's zero point (default 0)", 0},
            {"w-zero", "Z", "the weights'", 0},
            {"y-zero", "Z", "the output's", 0},
            {"rounding", "R", "8-bit: fixed_point (default) or nearest_even", 0},
        },
    .examples =
        "  voxkern op conv3d x.npy w.npy b.npy -o y.npy --padding 1 --verify\n"
        "  voxkern op conv3d t1.nii.gz w.npy -o y.nii.gz --weights-layout OIDHW --padding same\n"
        "  voxkern op conv3d x.npy w.npy -o y.npy --x-scale 0.02 --x-zero 128 --w-scale 0.01 --y-scale 0.1\n"
        "  voxkern op upsample3d t1.nii.gz -o large.nii.gz --factors 2\n"
        "  voxkern op tile x.npy -o y.npy --repeats 2,1,3\n"
        "  voxkern op stack a.npy b.npy c.npy -o y.npy --axis -1\n"
        "  voxkern op unstack x.npy -o part.npy --axis 0\n",
    .run = run,
};
