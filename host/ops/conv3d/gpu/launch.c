#include "ops/conv3d/gpu/launch.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *vxk_gpu_required(const vxk_device *device) {
    return vxk_device_is_opencl(device) && device->family != VXK_FAMILY_CPU ? NULL : "it is for GPUs";
}

int64_t vxk_gpu_slots(const vxk_conv3d_problem *p, int64_t row_multiple) {
    return p->batch * p->axes[0].out * p->axes[1].out * vxk_round_up(p->axes[2].out, row_multiple);
}

radix vxk_gpu_radix(int64_t size) {
    radix r = {.size = size};
    while (INT64_C(1) << r.shift < size) r.shift++;
    r.reciprocal = vxk_ceil_div(INT64_C(1) << (31 + r.shift), size);
    return r;
}

conv_args vxk_gpu_describe(const vxk_conv3d_problem *p, int64_t row_multiple) {
    conv_args args = {.groups = p->groups,
                      .cin = p->cin,
                      .cout = p->cout,
                      .taps = p->taps,
                      .words = vxk_gpu_words(p),
                      .parts = 1,
                      .channels_first = p->layout == VXK_NCDHW,
                      .padding = (uint8_t)p->quantization.x_zero * WORD_OF_ONES,
                      .flip = p->dtype == VXK_U8 ? SIGN_BITS : 0};
    for (int i = 0; i < 3; i++) {
        const vxk_conv3d_axis *a = &p->axes[i];
        args.axes[i] = (window_axis){a->in, a->out, a->kernel, a->stride, a->dilation, a->pad_before};
        args.slab.extent[i] = vxk_gpu_radix(vxk_round_up(a->out, i == 2 ? row_multiple : 1));
    }
    return args;
}

double vxk_gpu_tensor_bytes(const vxk_conv3d_problem *p) {
    double inputs = (double)p->batch * (double)p->cin,
           outputs = (double)vxk_conv3d_voxels(p) * (double)p->cout;
    for (int i = 0; i < 3; i++) inputs *= (double)p->axes[i].in;
    return (inputs + outputs) * (double)p->groups * (double)vxk_dtype_size(p->dtype);
}

double vxk_gpu_seconds(const vxk_device *device, double items, double clocks, double bytes) {
    // A lane needs several work-items to hide the latency of their loads.
    enum { ITEMS_PER_LANE = 3 };
    const vxk_gpu_rates *rates = &vxk_gpu_of(device)->rates;
    double filled = fmax(items, (double)(ITEMS_PER_LANE * rates->units * rates->lanes));
    double computing = filled * clocks / vxk_gpu_peak(rates), moving = bytes / rates->bandwidth;
    return rates->launch_overhead + hypot(computing, moving);
}

int64_t vxk_gpu_slab_slots(const vxk_device *device, int64_t slots, double seconds, int64_t items_per_slot,
                           int64_t multiple) {
    enum { MAX_ITEMS = 1 << 29 };
    double launches = fmin(ceil(seconds / vxk_gpu_of(device)->rates.launch_limit), (double)slots);
    int64_t wanted = vxk_round_up(vxk_ceil_div(slots, vxk_max((int64_t)launches, 1)), multiple);
    return vxk_max(vxk_min(wanted, MAX_ITEMS / items_per_slot / multiple * multiple), multiple);
}

double vxk_gpu_packing_seconds(const vxk_conv3d_problem *p) {
    return 2e-9 * (double)vxk_conv3d_weight_count(p);
}

static void copy_filter(const vxk_conv3d_op *op, void *packed) {
    int64_t count = vxk_conv3d_weight_count(&op->problem);
    if (!op->problem.quantized)
        memcpy(packed, op->filter.weights, (size_t)count * sizeof(float));
    else
        for (int64_t i = 0; i < count; i++) ((int32_t *)packed)[i] = (int32_t)op->filter.weights[i];
}

vxk_status vxk_gpu_pack_filter(vxk_conv3d_op *op, vxk_buffer **weights) {
    return vxk_conv3d_pack(op, vxk_conv3d_weight_count(&op->problem) * (int64_t)sizeof(float), copy_filter,
                           weights);
}

// Registers are scarce on phones, and their buffers seldom have more elements than 32 bits count.
static bool has_short_offsets(const vxk_conv3d_op *op) {
    return (op->device->family == VXK_FAMILY_MALI || op->device->family == VXK_FAMILY_ADRENO) &&
           op->device->info.max_allocation / vxk_dtype_size(op->problem.dtype) <= UINT64_C(1) << 32;
}

vxk_status vxk_gpu_kernel(const vxk_conv3d_op *op, const char *file, const char *name,
                          const vxk_kernel **kernel, const char *format, ...) {
    char defines[256];
    int used = snprintf(defines, sizeof defines, "-DTYPE=%d -DOFFSET_BITS=%d %s",
                        op->problem.quantized ? TYPE_U8 : (int)op->problem.dtype,
                        has_short_offsets(op) ? 32 : 64, op->fusion.adds ? "-DADDS " : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(defines + used, sizeof defines - used, format, arguments);
    va_end(arguments);
    return vxk_device_kernel(op->device, file, name, defines, kernel);
}

vxk_status vxk_gpu_launch_grid(vxk_device *device, const vxk_kernel *kernel, vxk_buffer *const *buffers,
                               const conv_args *args, const int64_t items[3], int group) {
    vxk_launch launch = {kernel,         buffers, 0, args, sizeof *args, {items[0], items[1], items[2]},
                         {(size_t)group}};
    while (buffers[launch.buffer_count]) launch.buffer_count++;
    vxk_device_fit_group(device, kernel, launch.local);
    return vxk_device_launch(device, &launch);
}

vxk_status vxk_gpu_finish_kernel(const vxk_conv3d_op *op, const vxk_kernel **kernel) {
    return vxk_gpu_kernel(op, "gpu/conv3d_finish.cl", "conv3d_finish", kernel, "%s", "");
}

vxk_status vxk_gpu_finish(vxk_device *device, const vxk_kernel *kernel, vxk_buffer *terms, vxk_gpu_buffers b,
                          const conv_args *args) {
    return vxk_gpu_launch(device, kernel, (vxk_buffer *[]){&device->workspace, terms, b.y, b.residual, NULL},
                          args, vxk_ceil_div(args->cout, 4) * args->slab.count * args->groups, VXK_GPU_GROUP);
}

static unsigned merge_strides(const volume_view *view, int64_t group_stride, vxk_dtype dtype) {
    uint64_t merged =
        view->offset | view->batch | view->axis[0] | view->axis[1] | view->axis[2] | group_stride;
    return view->channel == 1 ? (unsigned)(merged * vxk_dtype_size(dtype)) : 1;
}

static void fill_views(const vxk_conv3d_op *op, const vxk_tensor *x, const vxk_tensor *y, conv_args *args) {
    const vxk_conv3d_problem *p = &op->problem;
    args->x = vxk_conv3d_view(op, x);
    args->y = vxk_conv3d_view(op, y);
    args->x_group = p->groups > 1 ? p->cin * args->x.channel : 0;
    args->x_strides = merge_strides(&args->x, args->x_group, p->dtype);
    args->y_strides = merge_strides(&args->y, p->groups > 1 ? p->cout : 0, p->dtype);
}

// Only a cl_mem of the caller's can be larger than the device's limit.
static vxk_status check_reach(const vxk_conv3d_op *op, const vxk_buffer *buffer) {
    if (!has_short_offsets(op) || buffer->size <= op->device->info.max_allocation) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "a buffer of %zu bytes exceeds the largest of the %s family",
                    buffer->size, op->device->info.family);
}

vxk_status vxk_gpu_run_slabs(const vxk_conv3d_op *op, conv_args args, vxk_gpu_slab_runner run,
                             const vxk_conv3d_operands *operands) {
    const vxk_tensor *x = &operands->x, *y = &operands->y, *residual = &operands->extras.residual;
    VXK_TRY(check_reach(op, x->buffer));
    VXK_TRY(check_reach(op, y->buffer));
    VXK_TRY(check_reach(op, residual->buffer));
    fill_views(op, x, y, &args);
    args.residual = vxk_conv3d_view(op, residual);
    const radix *extent = args.slab.extent;
    int64_t slots = op->problem.batch * extent[0].size * extent[1].size * extent[2].size;
    for (int64_t first = 0; first < slots; first += args.slab.count) {
        if (first > 0) VXK_TRY(vxk_gpu_flush(op->device));
        conv_args slab = args;
        int64_t batch = first;
        for (int i = 2; i >= 0; batch /= extent[i--].size) slab.slab.first[i] = batch % extent[i].size;
        slab.slab.count = vxk_min(args.slab.count, slots - first);
        slab.x.offset += batch * args.x.batch;
        slab.y.offset += batch * args.y.batch;
        slab.residual.offset += batch * args.residual.batch;
        VXK_TRY(run(op, &slab, (vxk_gpu_buffers){x->buffer, y->buffer, residual->buffer}));
    }
    return VXK_OK;
}
