// A view of a volume with a place on a grid, so that two of them know where they overlap.
#ifndef VXK_SEGMENT_PATCH_H
#define VXK_SEGMENT_PATCH_H

#include <voxkern/io.h>

enum { VXK_BATCH = 0, VXK_CHANNELS = 1, VXK_DEPTH = 2 };

typedef struct vxk_patch {
    vxk_tensor view; // NCDHW, with its strides written out
    int64_t origin[3];
} vxk_patch;

static inline const int64_t *vxk_extents(const vxk_tensor *volume) { return volume->shape + VXK_DEPTH; }

static inline int64_t vxk_patch_end(const vxk_patch *patch, int axis) {
    return patch->origin[axis] + vxk_extents(&patch->view)[axis];
}

vxk_tensor vxk_volume_like(vxk_dtype dtype, int64_t batch, int64_t channels, const int64_t extents[3]);

// In floating point, since sizes that are only being considered may overflow.
double vxk_count_bytes(const vxk_tensor *like);

bool vxk_same_extents(const int64_t a[3], const int64_t b[3]);

// `count` entries along one axis of a view.
vxk_tensor vxk_narrow(const vxk_tensor *view, int axis, int64_t first, int64_t count);

// The whole of a dense array of rank 5.
vxk_patch vxk_patch_of(const vxk_array *array, const int64_t origin[3]);

// What lies from `begin` to `end` along a spatial axis. It may be empty.
vxk_patch vxk_patch_crop(const vxk_patch *patch, int axis, int64_t begin, int64_t end);

// The part of `patch` that lies inside `other`.
vxk_tensor vxk_patch_within(const vxk_patch *patch, const vxk_patch *other);

// Copies where the two overlap.
vxk_status vxk_patch_copy(vxk_device *host, const vxk_patch *from, const vxk_patch *to);

// "197x233x189", with "?" for a negative extent. By value, so that it can stand in an argument list.
typedef struct vxk_extents_text {
    char text[VXK_MAX_RANK * 21];
} vxk_extents_text;
vxk_extents_text vxk_format_extents(const int64_t *extents, int count);
#define VXK_TRIPLE(extents) (vxk_format_extents(extents, 3).text)

#endif
