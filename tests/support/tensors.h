// Host tensors for tests: dense or strided, poisoned, between guard bytes, and compared by the numeric
// contract.
#ifndef TESTS_SUPPORT_TENSORS_H
#define TESTS_SUPPORT_TENSORS_H

#include "support/random.h"
#include <voxkern/voxkern.h>

// SHAPE(VXK_F32, 2, 3, 4) describes a dense tensor without memory.
#define SHAPE(type, ...)                                                                                     \
    ((vxk_tensor){.dtype = (type),                                                                           \
                  .rank = sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),                                \
                  .shape = {__VA_ARGS__}})

// Every byte starts as this. A float made of it is a NaN.
enum { POISON = 0xff };

// `view.data` is a block of `size` bytes, with the elements somewhere inside it.
typedef struct test_tensor {
    vxk_tensor view;
    size_t size;
} test_tensor;

// Both take the type and shape of `like`. A strided tensor may have gaps, reversed axes and another axis
// order.
test_tensor dense_tensor(vxk_tensor like);
test_tensor strided_tensor(vxk_tensor like, test_random *random);
void free_tensor(test_tensor *tensor);

void poison_tensor(test_tensor *tensor);

// Whether every byte of the block outside the elements is still poison.
bool guards_are_intact(const test_tensor *tensor);

// The same view of a new buffer that holds a copy of the whole block. download_tensor() copies the block back
// and destroys the buffer.
vxk_tensor upload_tensor(vxk_device *device, const test_tensor *tensor);
void download_tensor(vxk_tensor uploaded, test_tensor *tensor);

// The functions below take any view of host memory. An index counts elements with the last axis fastest.
int64_t count_elements(const vxk_tensor *view);
void *element_at(const vxk_tensor *view, int64_t index);

double get_element(const vxk_tensor *view, int64_t index);
void set_element(const vxk_tensor *view, int64_t index, double value);

// f32 and f16 get values from -1 to 1, other types any bits.
void fill_random(const vxk_tensor *view, test_random *random);
void fill_constant(const vxk_tensor *view, double value);

// Both return NULL for a match, else a sentence that lasts until the next comparison.
// A convolution's contract: a relative L2 error of 2e-5 for f32 and 2e-3 for f16, with NaN and Inf in the
// same places, and the same bits for integers.
const char *compare_bits(const vxk_tensor *actual, const vxk_tensor *expected);
const char *compare_results(const vxk_tensor *actual, const vxk_tensor *expected);

// The relative L2 error over the elements that `expected` has finite.
double relative_error(const vxk_tensor *actual, const vxk_tensor *expected);

#define assert_same_bits(actual, expected) check_match(compare_bits(actual, expected), __FILE__, __LINE__)
#define assert_close(actual, expected) check_match(compare_results(actual, expected), __FILE__, __LINE__)
void check_match(const char *difference, const char *file, int line);

#endif
