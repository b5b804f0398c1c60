// Convolutions with their data, and running them through every row of the table.
//
// The rows are those shaped for the device's family, or those that TEST_ROWS="direct winograd" names.
// TEST_SETTINGS is how many of a row's settings to try on
// each case: by default 4, and 1 on the GPU families, where a setting may be a program of its own.
#ifndef TESTS_SUPPORT_CONVOLUTION_H
#define TESTS_SUPPORT_CONVOLUTION_H

#include "support/tensors.h"

typedef struct conv_problem {
    vxk_dtype dtype;
    int64_t batch, cin, cout, in[3], kernel[3]; // channels of all groups together
    vxk_conv3d_params params;                   // without its pointers
    vxk_quantization quantization;              // scales left zero are fitted to the data
    bool signed_weights;                        // for u8 input
    bool bias, f32_bias;                        // the second for f16 input
    bool per_channel;
    bool small_values; // 8-bit values stay near their zero points, which makes multipliers above 1
    bool strided;      // every tensor, the output too
    bool in_buffers;   // the input and the output
} conv_problem;

// A 3x3x3 filter that keeps the volume's size.
static inline conv_problem padded_cube(vxk_dtype dtype, int64_t cin, int64_t cout, int64_t d, int64_t h,
                                       int64_t w) {
    return (conv_problem){.dtype = dtype,
                          .batch = 1,
                          .cin = cin,
                          .cout = cout,
                          .in = {d, h, w},
                          .kernel = {3, 3, 3},
                          .params = {.pad_before = {1, 1, 1}, .pad_after = {1, 1, 1}}};
}

// An unpadded filter.
#define CONV_PROBLEM(type, ...) ((conv_problem){.dtype = (type), .batch = 1, __VA_ARGS__})

typedef struct conv_case {
    conv_problem problem;
    vxk_conv3d_params params;
    test_tensor x, w, bias;
    vxk_tensor volume, filter; // x as NCDHW and w as OIDHW, whatever their layouts
    float *w_scales;
    test_tensor expected;
    test_random random;
    char name[192]; // for messages
} conv_case;

// Seeded data that is the same in every layout. A test may change it before the first run.
conv_case *make_case(conv_problem problem, uint64_t seed);
void free_case(conv_case *c);

// The input or the output of `c` with its axes in the order NCDHW.
vxk_tensor as_ncdhw(const conv_case *c, const vxk_tensor *view);

// The reference device's output, computed once.
const vxk_tensor *expected_result(conv_case *c);

// Prepares `algorithm`, or the default for NULL, and runs it into a poisoned output with a poisoned
// workspace. Fails if it writes outside the output. The caller frees the result.
test_tensor run_case(vxk_device *device, conv_case *c, const char *algorithm);

// Checks the default algorithm against the reference.
void check_default(vxk_device *device, conv_problem problem);

// A convolution that takes every thread, and a small one.
#define THREADED_PROBLEM padded_cube(VXK_F32, 8, 16, 12, 24, 40)
#define SMALL_PROBLEM padded_cube(VXK_F32, 8, 16, 3, 4, 7)

typedef struct algorithm_list {
    int count;
    vxk_conv3d_candidate items[256];
} algorithm_list;

// For each row that accepts the case, its best settings and some others.
algorithm_list choose_algorithms(vxk_device *device, conv_case *c);

// Checks each of choose_algorithms() against the reference, and returns them.
algorithm_list check_every_row(vxk_device *device, conv_case *c);

// Runs the case, in both layouts, on the reference and through every row. `fill` changes its data and may be
// NULL. `verify` gets each result as NCDHW.
typedef void (*case_filler)(conv_case *c);
typedef void (*result_verifier)(conv_case *c, const vxk_tensor *y);
void verify_every_row(vxk_device *device, conv_problem problem, case_filler fill, result_verifier verify);
void verify_like_reference(conv_case *c, const vxk_tensor *y);
void verify_element(const conv_case *c, const vxk_tensor *y, int64_t index, double expected);

// The index of an element of a rank-5 tensor in its first batch entry.
static inline int64_t index_of(const vxk_tensor *t, int64_t channel, int64_t d, int64_t h, int64_t w) {
    return ((channel * t->shape[2] + d) * t->shape[3] + h) * t->shape[4] + w;
}

bool row_is_wanted(const vxk_device *device, const char *row);

#endif
