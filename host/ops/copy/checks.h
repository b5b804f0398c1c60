// Checks that the copying operators share.
#ifndef VXK_OPS_COPY_CHECKS_H
#define VXK_OPS_COPY_CHECKS_H

#include "base/error.h"
#include "base/numbers.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <stdio.h>

// Makes a negative axis count from the end.
static inline vxk_status vxk_resolve_axis(int *axis, int rank, const char *role) {
    VXK_REQUIRE(rank > 0, "%s is a scalar and has no axis %d", role, *axis);
    VXK_REQUIRE(*axis >= -rank && *axis < rank, "axis %d is outside %d to %d, the axes of the %s", *axis,
                -rank, rank - 1, role);
    if (*axis < 0) *axis += rank;
    return VXK_OK;
}

// vxk_check_matches() for one tensor of a list. The message has its number.
static inline vxk_status vxk_check_listed(const vxk_tensor *list, size_t index, const vxk_tensor *expected,
                                          const char *role) {
    if (vxk_check_matches(&list[index], expected, role) == VXK_OK) return VXK_OK;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s %zu", role, index);
    return vxk_check_matches(&list[index], expected, numbered);
}

static inline vxk_status vxk_scale_extent(int64_t *extent, int64_t factor) {
    int64_t given = *extent;
    VXK_REQUIRE(vxk_multiply(given, factor, extent),
                "output is too large: the extent %" PRId64 " times %" PRId64 " overflows", given, factor);
    return VXK_OK;
}

// The last step of a public *_output function.
static inline vxk_status vxk_describe_output(const vxk_tensor *output, vxk_tensor *y) {
    VXK_REQUIRE(y, "the place for the output's description is NULL");
    *y = *output;
    return VXK_OK;
}

#endif
