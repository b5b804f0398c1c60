#include "segment/patch.h"

#include "base/numbers.h"
#include "base/text.h"
#include "io/array.h"
#include <inttypes.h>
#include <string.h>

vxk_tensor vxk_volume_like(vxk_dtype dtype, int64_t batch, int64_t channels, const int64_t extents[3]) {
    return (vxk_tensor){
        .dtype = dtype, .rank = 5, .shape = {batch, channels, extents[0], extents[1], extents[2]}};
}

double vxk_count_bytes(const vxk_tensor *like) {
    double bytes = (double)vxk_dtype_size(like->dtype);
    for (int i = 0; i < like->rank; i++) bytes *= (double)like->shape[i];
    return bytes;
}

bool vxk_same_extents(const int64_t a[3], const int64_t b[3]) { return memcmp(a, b, 3 * sizeof *a) == 0; }

vxk_tensor vxk_narrow(const vxk_tensor *view, int axis, int64_t first, int64_t count) {
    vxk_tensor part = *view;
    part.shape[axis] = count;
    if (count > 0) part.offset += first * view->strides[axis] * (int64_t)vxk_dtype_size(view->dtype);
    return part;
}

vxk_patch vxk_patch_of(const vxk_array *array, const int64_t origin[3]) {
    return (vxk_patch){vxk_permute(&array->tensor, 5, (int[]){0, 1, 2, 3, 4}),
                       {origin[0], origin[1], origin[2]}};
}

vxk_patch vxk_patch_crop(const vxk_patch *patch, int axis, int64_t begin, int64_t end) {
    vxk_patch part = *patch;
    part.origin[axis] = vxk_max(begin, patch->origin[axis]);
    int64_t count = vxk_max(vxk_min(end, vxk_patch_end(patch, axis)) - part.origin[axis], 0);
    part.view = vxk_narrow(&patch->view, VXK_DEPTH + axis, part.origin[axis] - patch->origin[axis], count);
    return part;
}

vxk_tensor vxk_patch_within(const vxk_patch *patch, const vxk_patch *other) {
    vxk_patch part = *patch;
    for (int axis = 0; axis < 3; axis++)
        part = vxk_patch_crop(&part, axis, other->origin[axis], vxk_patch_end(other, axis));
    return part.view;
}

vxk_status vxk_patch_copy(vxk_device *host, const vxk_patch *from, const vxk_patch *to) {
    vxk_tensor x = vxk_patch_within(from, to), y = vxk_patch_within(to, from);
    return vxk_copy(host, &x, &y);
}

vxk_extents_text vxk_format_extents(const int64_t *extents, int count) {
    vxk_extents_text out = {""};
    for (int i = 0; i < count; i++) {
        if (i > 0) vxk_append(out.text, sizeof out.text, "x");
        if (extents[i] < 0)
            vxk_append(out.text, sizeof out.text, "?");
        else
            vxk_append(out.text, sizeof out.text, "%" PRId64, extents[i]);
    }
    return out;
}
