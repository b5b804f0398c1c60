// Tests of operators with one large input: tensors in the arrangements that graphs and users have, checks
// against the reference, and runs on every instruction set.
#ifndef TESTS_SUPPORT_ONE_INPUT_H
#define TESTS_SUPPORT_ONE_INPUT_H

#include "support/harness.h"
#include "support/tensors.h"

typedef vxk_status one_input_operator(vxk_device *device, const void *params, const vxk_tensor *x,
                                      const vxk_tensor *y);

typedef struct one_input_case {
    one_input_operator *run;
    const void *params;
    vxk_tensor x, y; // types and shapes
    bool exact;      // the same values as the reference's, not just close ones
    bool in_place;   // may be tried so
    double shift;    // is added to the input
} one_input_case;

// Runs the case on random data, now and then with a NaN or an infinity, in tensors that are dense, have their
// second axis last, are slices of wider ones, or have any strides.
void check_one_input(vxk_device *device, const one_input_case *c, test_random *random);

// For a large f32 output, which can be written past the caches only if it is aligned: the bits are the same
// either way.
void check_alignments(vxk_device *device, const one_input_case *c);

// Calls `check` with TEST_CASES seeds, or `cases` of them. On the host, the seeds take turns among the
// instruction sets. `most` is TEST_MAX_ELEMENTS, a bound on the input's size.
typedef void seeded_check(vxk_device *device, test_random *random, int64_t most);
void check_seeds(void **state, seeded_check *check, int64_t cases);

// Halves the longest extent until the tensor has at most `most` elements.
void shrink_to(vxk_tensor *shape, int64_t most);

test_tensor tensor_of(vxk_tensor like, const double *values);

// Each element is within `tolerance` of its value.
#define assert_values(view, tolerance, ...)                                                                  \
    check_values(view, (const double[]){__VA_ARGS__}, VXK_COUNT(((const double[]){__VA_ARGS__})), tolerance, \
                 __FILE__, __LINE__)
void check_values(const vxk_tensor *view, const double *values, int64_t count, double tolerance,
                  const char *file, int line);

#endif
