// vxk_copy(): y = x.
#include "ops/copy/checks.h"
#include "ops/copy/reference.h"
#include "ops/copy/strided.h"
#include <voxkern/copy.h>

static void reference(const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index index = {0};
    do vxk_copy_element(x, &index, y, &index);
    while (vxk_next_index(y, &index));
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *x, const vxk_tensor *y) {
    (void)context;
    if (device->info.kind != VXK_DEVICE_REFERENCE) return vxk_copy_view(device, x, y);
    reference(x, y);
    return VXK_OK;
}

vxk_status vxk_copy(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_status status = vxk_check_shape(x, "input");
    if (status == VXK_OK) status = vxk_check_matches(y, x, "output");
    if (status == VXK_OK) status = vxk_call(device, run, NULL, x, 1, y, 1);
    return vxk_blame("copy", status);
}
