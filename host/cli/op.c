#include "op.h"

#include <stdio.h>
#include <string.h>

// Operators that would do nothing, or rarely what is meant, without one of these options.
static const struct {
    const char *name, *options[2];
} needs[] = {
    {"upsample3d", {"factors"}},
    {"pool3d", {"kernel", "global"}},
    {"resize3d", {"size", "scale"}},
    {"argmax", {"axis"}},
    {"softmax", {"axis"}},
    {"elementwise", {"steps"}},
    {"cast", {"to"}},
    {"clip", {"min", "max"}},
    {"pad", {"before", "after"}},
    {"reshape", {"size"}},
    {"expand", {"size"}},
    {"slice", {"ranges"}},
};

static int check_needs(const cli_arguments *arguments) {
    for (size_t i = 0; i < COUNT(needs); i++) {
        const char *one = needs[i].options[0], *other = needs[i].options[1];
        if (strcmp(needs[i].name, arguments->operands[0]) != 0 || cli_value(arguments, one)) continue;
        if (!other) return cli_usage(arguments, "%s needs --%s", needs[i].name, one);
        if (!cli_value(arguments, other))
            return cli_usage(arguments, "%s needs --%s or --%s", needs[i].name, one, other);
    }
    return 0;
}

static int set_parameters(op_request *r) {
    const cli_arguments *arguments = r->arguments;
    const cli_option *options = arguments->command->options;
    for (int i = OP_FIRST_PARAMETER; options[i].name; i++) {
        bool tiles_one_axis = r->op.kind == VXK_OPERATOR_TILE && strcmp(options[i].name, "axis") == 0;
        if (!arguments->values[i] || tiles_one_axis) continue;
        char key[32];
        snprintf(key, sizeof key, "%s", options[i].name);
        for (char *dash = NULL; (dash = strchr(key, '-'));) *dash = '_';
        if (vxk_operator_set(&r->op, key, options[i].value ? arguments->values[i] : "1") != VXK_OK)
            return cli_usage(arguments, "%s", vxk_last_error());
    }
    if (r->op.kind == VXK_OPERATOR_CONV3D) r->op.conv3d.algorithm = cli_value(arguments, "algorithm");
    return 0;
}

static int check_option_use(const op_request *r) {
    const cli_arguments *arguments = r->arguments;
    static const char *const of_conv3d[] = {"algorithm", "w-scales"};
    for (size_t i = 0; r->op.kind != VXK_OPERATOR_CONV3D && i < COUNT(of_conv3d); i++)
        if (cli_value(arguments, of_conv3d[i]))
            return cli_usage(arguments, "--%s is for conv3d", of_conv3d[i]);
    const char *type = cli_value(arguments, "type"), *count = cli_value(arguments, "count");
    if (type && strcmp(type, "f32") != 0 && strcmp(type, "f16") != 0)
        return cli_usage(arguments, "--type is '%s'; use f32 or f16", type);
    if (cli_value(arguments, "steps") && strcmp(arguments->operands[0], "elementwise") != 0)
        return cli_usage(arguments, "--steps is for elementwise");
    if (vxk_trial_check_params(&(vxk_trial_params){.algorithm = cli_value(arguments, "algorithm")}) != VXK_OK)
        return cli_usage(arguments, "%s", vxk_last_error());
    TRY(check_needs(arguments));
    if (r->op.kind != VXK_OPERATOR_TILE) return count ? cli_usage(arguments, "--count is for tile") : 0;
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

static int check_file_count(const op_request *r) {
    const char *name = r->arguments->operands[0];
    size_t files = (size_t)r->arguments->operand_count - 1, fewest = 1, most = 1;
    switch (r->op.kind) {
    case VXK_OPERATOR_CONV3D:
    case VXK_OPERATOR_MATMUL: fewest = 2, most = 3; break;
    case VXK_OPERATOR_NORM: most = 3; break;
    case VXK_OPERATOR_BATCH_NORM: fewest = most = 5; break;
    case VXK_OPERATOR_STACK:
    case VXK_OPERATOR_CONCAT: most = SIZE_MAX; break;
    case VXK_OPERATOR_ELEMENTWISE: fewest = most = vxk_elementwise_input_count(&r->op.elementwise); break;
    default: break;
    }
    if (files >= fewest && files <= most) return 0;
    size_t bound = files < fewest ? fewest : most;
    const char *side = fewest == most ? "" : files < fewest ? "at least " : "at most ";
    return cli_usage(r->arguments, "%s takes %s%zu input %s, not %zu", name, side, bound,
                     bound == 1 ? "file" : "files", files);
}

static int read_request(op_request *r) {
    const cli_arguments *arguments = r->arguments;
    if (arguments->operand_count == 0) return cli_usage(arguments, "name an operator and its files");
    if (vxk_operator_lookup(arguments->operands[0], &r->op) != VXK_OK)
        return cli_usage(arguments, "%s", vxk_last_error());
    r->output_path = cli_value(arguments, "output");
    if (!r->output_path) return cli_usage(arguments, "name the output file with -o");
    if (vxk_file_format_of(r->output_path, &r->format) != VXK_OK)
        return cli_usage(arguments, "the output %s", vxk_last_error());
    TRY(check_option_use(r));
    TRY(set_parameters(r));
    TRY(check_file_count(r));
    return r->op.kind == VXK_OPERATOR_CONV3D ? check_quantization(arguments) : 0;
}

static int run(const cli_arguments *arguments) {
    op_request request = {.arguments = arguments};
    TRY(read_request(&request));
    return cli_with_device(arguments, op_run_request, &request);
}

const cli_command op_command = {
    .name = "op",
    .operands = "OPERATOR FILE... -o OUTPUT",
    .summary = "Run one operator on .npy or NIfTI files",
    .options =
        {
            {"output", "FILE", ".npy, .nii or .nii.gz; unstack adds _0, _1 and so on", 'o'},
            DEVICE_OPTION,
            {"verify", NULL, "compare with the reference, and write nothing if it differs", 0},
            {"type", "T", "convert the files to f32 or f16 first", 0},
            {"algorithm", "A", "conv3d: force this algorithm", 0},
            {"w-scales", "FILE", "8-bit conv3d: a weight scale for each output channel", 0},
            {"count", "N", "tile: repeat --axis this often", 0},
            [OP_FIRST_PARAMETER] =
                {"axis", "N",
                 "stack, unstack, concat (default 0), tile, argmax, softmax; negative counts from the end",
                 0},
            {"axes", "N,N,...", "mean (default all), transpose (default reversed)", 0},
            {"keepdims", NULL, "mean, argmax: keep the axes, with an extent of 1", 0},
            {"last", NULL, "argmax: the last of equal elements", 0},
            {"repeats", "N,N,...", "tile: as in NumPy", 0},
            {"size", "N,N,...", "reshape, expand, resize3d: of the output", 0},
            {"ranges", "A:B:STEP,...", "slice: as in Python, for each leading axis", 0},
            {"before", "N,N,...", "pad: for each leading axis; negative crops", 0},
            {"after", "N,N,...", "pad: the same for the far ends", 0},
            {"value", "V", "pad: the constant (default 0)", 0},
            {"mode", "M", "pad: constant, edge, reflect; pool3d: max, average; resize3d: nearest, trilinear",
             0},
            {"steps", "S+S...", "elementwise: as in add+mul:0.5+clip:0:6", 0},
            {"to", "T", "a step, cast, quantize, dequantize, argmax: the output's type", 0},
            {"constant", "V", "add, sub, mul, div, min, max, prelu: in place of a second file", 0},
            {"alpha", "V", "leaky_relu, elu, hard_sigmoid, matmul", 0},
            {"beta", "V", "hard_sigmoid, matmul", 0},
            {"min", "V", "clip", 0},
            {"max", "V", "clip", 0},
            {"transpose-a", NULL, "matmul: swap the last two axes of the first file", 0},
            {"transpose-b", NULL, "of the second", 0},
            {"layout", "L", "operators on volumes, and norms: NDHWC (default) or NCDHW", 0},
            {"epsilon", "V", "norm, batch_norm (default 1e-5)", 0},
            {"groups", "N", "conv3d (default 1), norm (default one for each channel)", 0},
            {"factors", "D,H,W", "upsample3d; one number stands for three, here and below", 0},
            {"scale", "D,H,W", "resize3d: in place of --size", 0},
            {"coordinates", "C", "resize3d: half_pixel (default), align_corners, asymmetric, ...", 0},
            {"rounding", "R",
             "resize3d: ties_down, ties_up, floor, ceil; 8-bit conv3d: fixed_point, nearest_even", 0},
            {"kernel", "D,H,W", "pool3d", 0},
            {"global", NULL, "pool3d: one window over the whole volume", 0},
            {"count-pad", NULL, "pool3d: an average counts the padding", 0},
            {"stride", "D,H,W", "conv3d (default 1), pool3d (default the kernel)", 0},
            {"dilation", "D,H,W", "both: default 1", 0},
            {"padding", "D,H,W", "both: on each side, or same (default 0)", 0},
            {"pad", "D,H,W", "the same as --padding", 0},
            {"pad-after", "D,H,W", "both: where the far sides differ from --padding", 0},
            {"ceil-mode", NULL, "both: round the output size up", 0},
            {"weights-layout", "L", "conv3d, as are all below: DHWIO (default) or OIDHW", 0},
            {"transposed", NULL, "the transposed convolution, with PyTorch's order of I and O", 0},
            {"output-pad", "D,H,W", "more outputs at its far ends", 0},
            {"upsampling", "D,H,W", "convolve the input as upsample3d would repeat it", 0},
            {"activation", "A", "relu, clamp:MIN:MAX or leaky_relu:SLOPE", 0},
            {"x-scale", "S", "8-bit: real = scale * (stored - zero), for the input", 0},
            {"w-scale", "S", "for the weights", 0},
            {"y-scale", "S", "for the output", 0},
            {"x-zero", "Z", "8-bit: the input's zero point (default 0)", 0},
            {"w-zero", "Z", "the weights'", 0},
            {"y-zero", "Z", "the output's", 0},
        },
    .examples =
        "  voxkern op conv3d x.npy w.npy b.npy -o y.npy --padding 1 --verify\n"
        "  voxkern op conv3d t1.nii.gz w.npy -o y.nii.gz --weights-layout OIDHW --padding same\n"
        "  voxkern op conv3d x.npy w.npy -o y.npy --x-scale 0.02 --x-zero 128 --w-scale 0.01 --y-scale 0.1\n"
        "  voxkern op upsample3d t1.nii.gz -o large.nii.gz --factors 2\n"
        "  voxkern op tile x.npy -o y.npy --repeats 2,1,3\n"
        "  voxkern op stack a.npy b.npy c.npy -o y.npy --axis -1\n"
        "  voxkern op unstack x.npy -o part.npy --axis 0\n"
        "  voxkern op resize3d t1.nii.gz -o small.nii.gz --mode trilinear --scale 0.5\n"
        "  voxkern op mul t1.nii.gz mask.nii.gz -o brain.nii.gz\n"
        "  voxkern op argmax logits.npy -o labels.npy --axis 1 --to u8\n"
        "\nOperators, with their files after the first:\n"
        "  conv3d WEIGHTS [BIAS], norm [SCALE [BIAS]], batch_norm SCALE BIAS MEAN VARIANCE, matmul B [C]\n"
        "  pool3d, resize3d, upsample3d, mean, argmax, softmax\n"
        "  stack FILE..., concat FILE..., unstack, tile, pad, reshape, expand, transpose, slice\n"
        "  add B, sub B, rsub B, mul B, div B, rdiv B, min B, max B, prelu B, elementwise FILE...\n"
        "  relu, leaky_relu, elu, sigmoid, tanh, erf, gelu, gelu_tanh, swish, hard_swish, hard_sigmoid, "
        "clip, round\n"
        "  cast, quantize SCALE ZERO, dequantize SCALE ZERO\n",
    .run = run,
};
