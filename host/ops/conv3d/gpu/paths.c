#include "ops/conv3d/gpu/paths.h"

#include "base/half.h"
#include "gpu/conv_args.h"
#include <stdio.h>
#include <string.h>

_Static_assert((int)VXK_PATH_PLAIN <= (int)VXK_MAX_TRIALS, "each path has a verdict");

typedef struct path_traits {
    const char *name;
    const char *extension; // without it there is no trial, since a failed build makes some drivers print
    const char *defines;
    bool eight_bit; // of the trial's data; else f16
} path_traits;

#define NVIDIA "cl_nv_device_attribute_query"

static const path_traits paths[] = {
    [VXK_PATH_DOT_DP4A] = {"dp4a", NVIDIA, "-DDOT_DP4A", true},
    [VXK_PATH_DOT_ARM_ACCUMULATE] = {"arm_dot_acc", "cl_arm_integer_dot_product_accumulate_int8",
                                     "-DDOT_ARM_ACCUMULATE", true},
    [VXK_PATH_DOT_ARM] = {"arm_dot", "cl_arm_integer_dot_product_int8", "-DDOT_ARM", true},
    [VXK_PATH_DOT_QCOM] = {"qcom_dot8_acc", "cl_qcom_dot_product8", "-DDOT_QCOM", true},
    [VXK_PATH_DOT_KHR] = {"dot_acc_sat", "cl_khr_integer_dot_product", "-cl-std=CL3.0 -DDOT_KHR", true},
    [VXK_PATH_NATIVE_HALF] = {"the half type", "cl_khr_fp16", "-DNATIVE_HALF", false},
    [VXK_PATH_IMAGE] = {"image reads", NULL, "-DIMAGE", false},
    [VXK_PATH_WAVES] = {"choosing the wave size", "cl_qcom_reqd_sub_group_size", "-DWAVE=64", false},
    [VXK_PATH_MMA_F16] = {"f16 tensor cores", NVIDIA, "-DMMA", false},
    [VXK_PATH_MMA_8_BIT] = {"8-bit tensor cores", NVIDIA, "-DMMA", true},
    [VXK_PATH_PLAIN] = {"plain arithmetic", NULL, "", false},
};

const char *vxk_path_defines(vxk_path path) { return paths[path].defines; }

enum { ROWS = 16, COLUMNS = 8, LINE_BYTES = STEP_QUADS * QUAD_BYTES };

typedef union line {
    uint16_t halves[LINE_BYTES / 2];
    int8_t bytes[LINE_BYTES];
} line;

typedef struct trial {
    vxk_path path;
    line rows[ROWS], columns[COLUMNS];
    union {
        float real;
        int32_t integer;
    } product[ROWS][COLUMNS];
    vxk_buffer *row_buffer, *column_buffer, *column_image, *product_buffer;
} trial;

// f16 values are small multiples of `unit`, so that sums are exact in any order.
static void fill_line(line *l, bool eight_bit, double unit, uint32_t *random) {
    for (int i = 0; i < LINE_BYTES / 2; i++) {
        *random = *random * 1664525 + 1013904223;
        l->halves[i] = eight_bit ? *random >> 16 : vxk_half_from_double(((int)(*random >> 26) - 32) * unit);
    }
}

static double expected_sum(const trial *t, const line *row, const line *column) {
    double sum = 0;
    if (!paths[t->path].eight_bit) {
        for (int i = 0; i < LINE_BYTES / 2; i++)
            sum += vxk_half_to_float(row->halves[i]) * vxk_half_to_float(column->halves[i]);
        return sum;
    }
    for (int i = 0; i < LINE_BYTES; i++)
        sum += (t->path == VXK_PATH_DOT_QCOM ? (uint8_t)row->bytes[i] : row->bytes[i]) * column->bytes[i];
    return sum;
}

static vxk_status upload(vxk_device *device, const void *data, size_t size, vxk_buffer **buffer) {
    VXK_TRY(vxk_buffer_create(device, size, buffer));
    return vxk_buffer_write(*buffer, 0, size, data);
}

static vxk_status multiply_on_device(vxk_device *device, trial *t) {
    char defines[64];
    snprintf(defines, sizeof defines, "-DTYPE=%d %s", paths[t->path].eight_bit ? TYPE_U8 : TYPE_F16,
             paths[t->path].defines);
    const vxk_kernel *kernel = NULL;
    VXK_TRY(vxk_device_kernel(device, "gpu/trial.cl", "trial", defines, &kernel));
    VXK_TRY(upload(device, t->rows, sizeof t->rows, &t->row_buffer));
    VXK_TRY(upload(device, t->columns, sizeof t->columns, &t->column_buffer));
    VXK_TRY(upload(device, t->product, sizeof t->product, &t->product_buffer));
    if (t->path == VXK_PATH_IMAGE) VXK_TRY(vxk_gpu_create_image(t->column_buffer, &t->column_image));

    vxk_buffer *buffers[] = {t->row_buffer, t->column_image ? t->column_image : t->column_buffer,
                             t->product_buffer};
    const uint32_t pitch = COLUMNS;
    vxk_launch launch = {kernel, buffers, 3, &pitch, sizeof pitch, {WARP}, {WARP}};
    vxk_device_fit_group(device, kernel, launch.local);
    while (WARP % launch.local[0]) launch.local[0]--;
    VXK_TRY(vxk_device_launch(device, &launch));
    return vxk_buffer_read(t->product_buffer, 0, sizeof t->product, t->product);
}

static vxk_status check_product(const trial *t) {
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            double expected = expected_sum(t, &t->rows[row], &t->columns[column]);
            double actual = paths[t->path].eight_bit ? (double)t->product[row][column].integer
                                                     : (double)t->product[row][column].real;
            if (actual != expected)
                return VXK_FAIL(VXK_ERROR_MISMATCH, "its trial gave %.9g in place of %.9g", actual, expected);
        }
    }
    return VXK_OK;
}

static vxk_status run_trial(vxk_device *device, vxk_path path) {
    trial t = {.path = path};
    uint32_t random = 1;
    // Every other row is subnormal, which some conversions flush to zero.
    for (int i = 0; i < ROWS; i++) fill_line(&t.rows[i], paths[path].eight_bit, i % 2 ? 0x1p-24 : 1, &random);
    for (int i = 0; i < COLUMNS; i++) fill_line(&t.columns[i], paths[path].eight_bit, 1, &random);
    vxk_status status = multiply_on_device(device, &t);
    vxk_buffer_destroy(t.column_image);
    vxk_buffer_destroy(t.row_buffer);
    vxk_buffer_destroy(t.column_buffer);
    vxk_buffer_destroy(t.product_buffer);
    return status == VXK_OK ? check_product(&t) : status;
}

bool vxk_path_works(vxk_device *device, vxk_path path) {
    vxk_gpu *gpu = vxk_gpu_of(device);
    const path_traits *traits = &paths[path];
    if (traits->extension ? !vxk_gpu_has_extension(device, traits->extension) : gpu->image_texels == 0)
        return false;
    if (gpu->verdicts[path] == VXK_UNTRIED) {
        bool passed = run_trial(device, path) == VXK_OK;
        gpu->verdicts[path] = passed ? VXK_PASSED : VXK_FAILED;
        if (passed)
            vxk_log(&device->logger, VXK_LOG_INFO, "%s: trial passed", traits->name);
        else
            vxk_log(&device->logger, VXK_LOG_WARNING, "doing without %s: %s", traits->name, vxk_last_error());
    }
    return gpu->verdicts[path] == VXK_PASSED;
}

vxk_path vxk_path_for_words(vxk_device *device, vxk_dtype dtype) {
    if (dtype == VXK_F32) return VXK_PATH_PLAIN;
    vxk_path first = dtype == VXK_F16 ? VXK_PATH_NATIVE_HALF : VXK_PATH_DOT_DP4A,
             last = dtype == VXK_F16 ? VXK_PATH_NATIVE_HALF : VXK_PATH_DOT_KHR;
    for (vxk_path path = first; path <= last; path++)
        if (vxk_path_works(device, path)) return path;
    return VXK_PATH_PLAIN;
}
