// Running a model on host tensors.
#ifndef TESTS_ONNX_RUNNING_H
#define TESTS_ONNX_RUNNING_H

#include "support/harness.h"
#include "support/onnx_builder.h"
#include "support/tensors.h"

enum { MAX_RESULTS = 16 };

typedef struct results {
    size_t count;
    vxk_tensor views[MAX_RESULTS];
    test_tensor blocks[MAX_RESULTS];
} results;

// Allocates the outputs. The caller frees them, after a failure too.
vxk_status run_model(vxk_model *model, const vxk_tensor *inputs, results *outputs);
void free_results(results *outputs);

// Both take the builder's notation. The second fails the test unless the model loads.
vxk_status parse_text(vxk_device *device, const char *text, const vxk_model_params *params,
                      vxk_model **model);
vxk_model *model_of(vxk_device *device, const char *text);

// Whether the types and shapes are the same, and each element is within `relative` times the expected one,
// plus `absolute`. Integers must be equal.
bool matches(const vxk_tensor *actual, const vxk_tensor *expected, double relative, double absolute);

#endif
