#include "ops/copy/strided.h"

#include "portable/copy_args.h"

vxk_status vxk_copy_loops(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y,
                          const vxk_copy_loop *loops, int count) {
    int64_t size = (int64_t)vxk_dtype_size(x->dtype);
    copy_args args = {.from = x->offset, .to = y->offset, .run = size, .runs = 1};
    for (const vxk_copy_loop *loop = loops + count; loop-- > loops;) {
        if (loop->extent == 1) continue;
        if (loop->from * size == args.run && loop->to * size == args.run) {
            args.run *= loop->extent;
            continue;
        }
        args.runs *= args.axes[args.rank].extent = loop->extent;
        args.axes[args.rank].from = loop->from * size;
        args.axes[args.rank++].to = loop->to * size;
    }
    vxk_buffer *buffers[] = {x->buffer, y->buffer};
    vxk_launch launch = {.buffers = buffers, .buffer_count = 2, .args = &args, .args_size = sizeof args};
    VXK_TRY(VXK_PORTABLE_KERNEL(device, "copy", &launch.kernel));
    return vxk_device_launch_workers(device, launch, 1);
}

vxk_status vxk_copy_view(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_copy_loop loops[VXK_MAX_RANK];
    for (int i = 0; i < x->rank; i++) loops[i] = (vxk_copy_loop){x->shape[i], x->strides[i], y->strides[i]};
    return vxk_copy_loops(device, x, y, loops, x->rank);
}

vxk_status vxk_copy_to_slots(vxk_device *device, const vxk_tensor *xs, size_t count, const vxk_tensor *slot,
                             int64_t step) {
    vxk_tensor y = *slot;
    for (size_t i = 0; i < count; i++, y.offset += step * (int64_t)vxk_dtype_size(y.dtype))
        VXK_TRY(vxk_copy_view(device, &xs[i], &y));
    return VXK_OK;
}

vxk_status vxk_copy_from_slots(vxk_device *device, const vxk_tensor *slot, int64_t step, const vxk_tensor *ys,
                               size_t count) {
    vxk_tensor x = *slot;
    for (size_t i = 0; i < count; i++, x.offset += step * (int64_t)vxk_dtype_size(x.dtype))
        VXK_TRY(vxk_copy_view(device, &x, &ys[i]));
    return VXK_OK;
}
