// `voxkern op`, from its input files to its output files.
#include "op.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct job {
    const cli_arguments *arguments;
    vxk_operator op;
    const char *output_path;
    vxk_file_format format;
    vxk_array *inputs, *outputs, scales;
    vxk_tensor *xs, *ys;
    size_t input_count, x_count, y_count;
} job;

static const char *path_of(const job *j, size_t input) { return j->arguments->operands[input + 1]; }

// NULL for an operator that does not tell channels from other axes.
static const vxk_layout *layout_of(const job *j) {
    switch (j->op.kind) {
    case VXK_OPERATOR_CONV3D: return &j->op.conv3d.layout;
    case VXK_OPERATOR_UPSAMPLE3D: return &j->op.upsample3d.layout;
    case VXK_OPERATOR_POOL3D: return &j->op.pool3d.layout;
    case VXK_OPERATOR_RESIZE3D: return &j->op.resize3d.layout;
    case VXK_OPERATOR_NORM:
    case VXK_OPERATOR_BATCH_NORM: return &j->op.norm.layout;
    default: return NULL;
    }
}

static bool computes_in_floats(const vxk_operator *op) {
    if (op->kind == VXK_OPERATOR_RESIZE3D) return op->resize3d.interpolation != VXK_NEAREST;
    if (op->kind == VXK_OPERATOR_ELEMENTWISE) return op->elementwise.step_count > 0;
    return op->kind >= VXK_OPERATOR_POOL3D && op->kind <= VXK_OPERATOR_MATMUL;
}

// How a scanner happened to store a volume should not matter to arithmetic.
static int convert_input(const job *j, vxk_array *input) {
    const char *type = cli_value(j->arguments, "type");
    if (!type && !(input->geometry.nifti_version && computes_in_floats(&j->op))) return 0;
    return cli_check(vxk_array_convert(input, type && strcmp(type, "f16") == 0 ? VXK_F16 : VXK_F32));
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
    const char *scales = cli_value(j->arguments, "w-scales");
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
    vxk_tile_params params;
    TRY(cli_check(vxk_tile_along_axis(j->xs, (int)axis, count, &params)));
    j->op.tile = params;
    return 0;
}

static int read_inputs(job *j) {
    size_t files = (size_t)j->arguments->operand_count - 1;
    j->inputs = calloc(files, sizeof *j->inputs);
    j->xs = calloc(files, sizeof *j->xs);
    if (!j->inputs || !j->xs) return cli_fail("out of memory for %zu inputs", files);
    for (; j->input_count < files; j->input_count++)
        TRY(cli_check(vxk_array_read(path_of(j, j->input_count), &j->inputs[j->input_count])));
    for (size_t i = 0; i < files; i++) TRY(convert_input(j, &j->inputs[i]));
    if (j->op.kind == VXK_OPERATOR_CONV3D) TRY(attach_weights(j));
    j->x_count = j->op.kind == VXK_OPERATOR_CONV3D ? 1 : files;
    for (size_t i = 0; i < j->x_count; i++) j->xs[i] = j->inputs[i].tensor;
    // The steps take the zero point first, and the command takes the files as for quantize.
    if (strcmp(j->arguments->operands[0], "dequantize") == 0) {
        j->xs[1] = j->inputs[2].tensor;
        j->xs[2] = j->inputs[1].tensor;
    }
    if (layout_of(j) && j->inputs->geometry.nifti_version)
        TRY(cli_check(vxk_array_view_volume(j->inputs, *layout_of(j), j->xs)));
    return cli_value(j->arguments, "count") ? tile_along_axis(j) : 0;
}

// Pair by pair, so that the message can name the odd one among many files.
static int check_stackable(const job *j) {
    for (size_t i = 1; j->op.kind == VXK_OPERATOR_STACK && i < j->x_count; i++) {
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
    if (difference.bound > 0 && vxk_error_bound(j->ys->dtype) == 0)
        printf("verified: no element is more than %g from the reference\n", difference.bound);
    else if (difference.bound > 0)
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
    if (layout_of(j) && y.rank == 5 && j->format != VXK_FILE_NPY)
        TRY(cli_check(vxk_volume_view_nifti(&j->ys[index], *layout_of(j), &y)));
    TRY(cli_check(vxk_file_write(path, &y, geometry)));
    printf("wrote %s: %s [", path, vxk_dtype_name(vxk_file_dtype(j->format, y.dtype)));
    for (int i = 0; i < y.rank; i++)
        printf("%s%" PRId64, i ? ", " : "", y.shape[j->format == VXK_FILE_NPY ? i : y.rank - 1 - i]);
    printf("]\n");
    return 0;
}

static int run_job(vxk_device *device, job *j) {
    TRY(read_inputs(j));
    TRY(check_stackable(j));
    TRY(create_outputs(j));
    TRY(cli_check(vxk_operator_run(device, &j->op, j->xs, j->x_count, j->ys, j->y_count)));
    if (cli_value(j->arguments, "verify")) TRY(verify(j));
    vxk_geometry geometry = j->inputs->geometry;
    TRY(cli_check(vxk_geometry_follow(&j->op, j->xs, &geometry)));
    if (j->y_count == 0) printf("wrote nothing: the axis is empty\n");
    for (size_t i = 0; i < j->y_count; i++) TRY(write_output(j, i, &geometry));
    return 0;
}

int op_run_request(vxk_device *device, const cli_arguments *arguments, void *request) {
    const op_request *r = request;
    job j = {.arguments = arguments, .op = r->op, .output_path = r->output_path, .format = r->format};
    int result = run_job(device, &j);
    for (size_t i = 0; i < j.input_count; i++) vxk_array_free(&j.inputs[i]);
    for (size_t i = 0; i < j.y_count; i++) vxk_array_free(&j.outputs[i]);
    vxk_array_free(&j.scales);
    free(j.inputs);
    free(j.outputs);
    free(j.xs);
    free(j.ys);
    return result;
}
