// Cases of the five copying operators, checked against the reference device byte for byte.
#ifndef TESTS_SUPPORT_COPIES_H
#define TESTS_SUPPORT_COPIES_H

#include "support/tensors.h"

typedef enum copy_operator { COPY, UPSAMPLE, TILE, STACK, UNSTACK } copy_operator;

typedef enum copy_memory {
    IN_HOST_MEMORY, // each input right beside a page that cannot be read
    IN_BUFFERS,
    IN_ONE_BUFFER,          // all inputs in one and all outputs in another, evenly spaced if they are alike
    SCATTERED_IN_ONE_BUFFER // likewise, but unevenly
} copy_memory;

typedef struct copy_problem {
    copy_operator op;
    vxk_tensor x; // its type and shape; the input of a plain copy may also have strides that permute its axes
    vxk_upsample3d_params upsample;
    vxk_tile_params tile;
    int axis;
    size_t count; // of the inputs of a stack
    copy_memory memory;
    bool strided_inputs, strided_outputs;
    bool mixed_strides; // whether each of several tensors has strides of its own
} copy_problem;

typedef struct copy_case {
    copy_problem problem;
    uint64_t seed;
    size_t input_count, output_count;
    test_tensor *inputs, *outputs, *expected;
} copy_case;

// Makes random inputs and runs the reference.
copy_case make_copy_case(copy_problem problem, uint64_t seed);
void free_copy_case(copy_case *c);

// Fails unless the outputs, their gaps and their guards are as the reference left them.
void check_copy_case(vxk_device *device, const copy_case *c);

void check_copy(vxk_device *device, copy_problem problem, uint64_t seed);

// "host" or "opencl", alone or with a CPU level or GPU family: "host avx2", "opencl mali". NULL if
// TEST_DEVICES leaves it out. It logs how it copies, each sentence once, for copy_was_logged().
vxk_device *open_copy_device(const char *setting);
bool copy_was_logged(const char *text);

// For a test that ON_DEVICE gave such a setting. Each setting has seeds of its own.
vxk_device *open_setting_or_skip(void **state);
uint64_t first_seed_of(void **state);

#endif
