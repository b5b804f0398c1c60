// Checks that pooling, resizing, the norms and the reductions share.
#ifndef VXK_OPS_REDUCE_CHECKS_H
#define VXK_OPS_REDUCE_CHECKS_H

#include "ops/copy/checks.h"

// Extents of a volume are at most this, so that a position along an axis fits an int.
enum { VXK_MAX_VOLUME_EXTENT = 1 << 30 };

static inline const char *vxk_spatial_axis_name(int i) {
    return i == 0 ? "depth" : i == 1 ? "height" : "width";
}

static inline vxk_status vxk_check_layout(vxk_layout layout) {
    VXK_REQUIRE(layout == VXK_NDHWC || layout == VXK_NCDHW, "unknown layout %d", (int)layout);
    return VXK_OK;
}

static inline vxk_status vxk_check_floats(const vxk_tensor *tensor, const char *role) {
    VXK_TRY(vxk_check_shape(tensor, role));
    VXK_REQUIRE(tensor->dtype == VXK_F32 || tensor->dtype == VXK_F16, "%s has type %s; use f32 or f16", role,
                vxk_dtype_name(tensor->dtype));
    return VXK_OK;
}

// A rank-5 input of floats, or with `takes_bytes` of u8 or s8 too.
static inline vxk_status vxk_check_volume(const vxk_tensor *x, vxk_layout layout, bool takes_bytes) {
    VXK_TRY(vxk_check_layout(layout));
    VXK_TRY(vxk_check_shape(x, "input"));
    VXK_REQUIRE(x->rank == 5, "input has shape %s, expected rank 5", vxk_format_shape(x).text);
    if (!takes_bytes) return vxk_check_floats(x, "input");
    VXK_REQUIRE(x->dtype == VXK_F32 || x->dtype == VXK_F16 || x->dtype == VXK_U8 || x->dtype == VXK_S8,
                "input has type %s; use f32, f16, u8 or s8", vxk_dtype_name(x->dtype));
    return VXK_OK;
}

static inline vxk_status vxk_check_along(int axis, const char *what, int64_t value, int64_t least) {
    VXK_REQUIRE(value >= least && value <= VXK_MAX_VOLUME_EXTENT,
                "%s in %s is %" PRId64 ", outside %" PRId64 " to %d", what, vxk_spatial_axis_name(axis),
                value, least, VXK_MAX_VOLUME_EXTENT);
    return VXK_OK;
}

#endif
