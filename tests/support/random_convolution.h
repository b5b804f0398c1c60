#ifndef TESTS_SUPPORT_RANDOM_CONVOLUTION_H
#define TESTS_SUPPORT_RANDOM_CONVOLUTION_H

#include "support/convolution.h"

// A problem of at most `max_work` multiply-adds, the same on every platform. Consecutive seeds take turns
// among the kinds of filter that rows specialise in, and every fifth is as large as `max_work` allows.
conv_problem random_problem(uint64_t seed, int64_t max_work);

// Likewise, but transposed or upsampling.
conv_problem random_phased_problem(uint64_t seed, int64_t max_work);

#endif
