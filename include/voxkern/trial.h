// Checking and timing a device. voxkern.h does not include this header.
//
// A problem is a line of text, as logs print it. docs/measuring.md has the notation.
//
//   conv3d:f32,in=32x32x32,cin=16,cout=16,kernel=3x3x3,pad=1x1x1
//   tile:u8,shape=64x64x3,repeats=2x2x1
//   gelu:f16,shape=1x32x32x32x8
#ifndef VOXKERN_TRIAL_H
#define VOXKERN_TRIAL_H

#include <voxkern/model.h>

// As vxk_operator_init(), and also for the notation's other names, which are elementwise operators: each step
// ("add", "relu"), "cast", "quantize" and "dequantize".
VXK_API vxk_status vxk_operator_lookup(const char *name, vxk_operator *op);

typedef struct vxk_difference {
    double relative_error; // the L2 norm of the difference over that of the expected values, if not 0
    double bound;          // as vxk_compare() takes it
} vxk_difference;

// The bound that arithmetic keeps: 2e-5 for f32 and f64, 2e-3 for f16, else 0.
VXK_API double vxk_error_bound(vxk_dtype dtype);

// Compares two tensors of one type and shape in host memory. A `bound` of 0 asks for equal bits. Any other is
// on the relative error of floats, whose NaNs and infinities must still agree, and on each integer's
// difference. VXK_ERROR_MISMATCH names the worst element. `difference` may be NULL.
VXK_API vxk_status vxk_compare(const vxk_tensor *actual, const vxk_tensor *expected, double bound,
                               vxk_difference *difference);

// Runs the reference on `xs` and compares `ys` with its result. All tensors are in host memory.
// docs/measuring.md states each operator's bound, and how it widens for sums that nearly cancel.
// `difference` may be NULL.
VXK_API vxk_status vxk_verify(const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                              const vxk_tensor *ys, size_t y_count, vxk_difference *difference);

// A problem with seeded data in a device's memory. One thread at a time may use it.
typedef struct vxk_trial vxk_trial;

// Each replaces what the problem says, where its operator has such a thing.
typedef struct vxk_trial_params {
    const char *type;      // "f16"
    const char *layout;    // "NCDHW"
    const char *algorithm; // as vxk_conv3d_params.algorithm
} vxk_trial_params;

// Refuses an unknown type, layout or algorithm, which would fail every problem of a list.
VXK_API vxk_status vxk_trial_check_params(const vxk_trial_params *params);

typedef struct vxk_trial_info {
    char problem[512]; // in its canonical spelling
    vxk_operator_kind kind;
    double flops; // two per multiply-add of a product or of the direct sum, padding included
    double bytes; // of inputs, weights and outputs, once each
} vxk_trial_info;

VXK_API vxk_status vxk_trial_create(vxk_device *device, const char *problem, const vxk_trial_params *params,
                                    vxk_trial **trial);

VXK_API void vxk_trial_destroy(vxk_trial *trial);

// Valid as long as the trial.
VXK_API const vxk_trial_info *vxk_trial_get_info(const vxk_trial *trial);

// As vxk_conv3d_candidates(); other operators have none. The list is valid as long as the trial.
VXK_API vxk_status vxk_trial_candidates(vxk_trial *trial, const vxk_conv3d_candidate **candidates,
                                        size_t *count);

typedef struct vxk_trial_run_params {
    const char *algorithm; // replaces the trial's
    bool verify;           // checks every output element; the reference runs once per trial
    double seconds;        // how long to keep timing; 0 runs once
} vxk_trial_run_params;

// Times are in seconds, for the prepared operator on device tensors, through to finish.
typedef struct vxk_trial_result {
    char algorithm[128];
    double first_call; // with choosing, compiling and packing
    double best, median;
    int runs; // after the first call
    size_t workspace;
    vxk_difference difference; // if verified
} vxk_trial_result;

// A wrong result is VXK_ERROR_MISMATCH, and is not timed.
VXK_API vxk_status vxk_trial_run(vxk_trial *trial, const vxk_trial_run_params *params,
                                 vxk_trial_result *result);

// Times a network from host memory to host memory, on seeded inputs of the types and shapes of `inputs`.
// `layer_seconds` may be NULL, or gets the time of each of the plan's layers in as many further runs
// together.
VXK_API vxk_status vxk_time_model(vxk_model *model, const vxk_tensor *inputs, double seconds,
                                  vxk_trial_result *result, double *layer_seconds);

typedef struct vxk_limits {
    double flops;     // f32 operations per second, from multiply-adds on registers
    double bandwidth; // bytes read plus bytes written per second, in a copy of up to 128 MiB
} vxk_limits;

// Takes about half a second. The reference device has no limits to measure.
VXK_API vxk_status vxk_measure_limits(vxk_device *device, vxk_limits *limits);

// One case of a self-test or of tuning. The pointers are valid during the callback.
typedef struct vxk_case {
    const char *problem;
    // VXK_ERROR_UNSUPPORTED: the device cannot run this algorithm, and would take another.
    vxk_status status;
    const char *message; // why, if the status is not VXK_OK
    vxk_trial_result result;
} vxk_case;

typedef void (*vxk_case_callback)(void *user, const vxk_case *outcome);

typedef struct vxk_selftest_params {
    bool all_settings; // every candidate of each algorithm, not only its best
    vxk_case_callback report;
    void *user;
} vxk_selftest_params;

// Runs every algorithm that the device has, in each type, alone and with a graph's fusions, and every other
// operator against the reference. It goes on after a failed case, and then returns VXK_ERROR_MISMATCH.
VXK_API vxk_status vxk_selftest(vxk_device *device, const vxk_selftest_params *params);

typedef struct vxk_tune_params {
    // How many candidates to try, lowest estimated cost first. Default 12. Each algorithm's best is tried
    // too.
    size_t candidates;
    double seconds;           // of timing for each; default 0.1
    vxk_case_callback report; // hears of each candidate
    void *user;
} vxk_tune_params;

typedef struct vxk_tune_result {
    vxk_trial_result winner;
    vxk_trial_result untuned; // the right candidate of lowest estimated cost
    int tried, rejected;
    char file[4096]; // where the winner was stored
} vxk_tune_result;

// Finds the fastest way to run the trial's convolution that agrees with the reference, and records it in the
// device's cache folder. This device, and any like it that is opened later, then takes it for this problem.
VXK_API vxk_status vxk_tune(vxk_trial *trial, const vxk_tune_params *params, vxk_tune_result *result);

#endif
