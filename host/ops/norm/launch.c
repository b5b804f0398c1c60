// The stages of a norm on the kernels.
#include "ops/norm/problem.h"

#include "base/numbers.h"
#include "lib/terms_args.h"
#include "ops/reduce/launch.h"
#include "ops/reduce/share.h"
#include "tensor/tensor.h"
#include <voxkern/elementwise.h>

enum { PART_ELEMENTS = 32 << 10, PART_VOXELS = 256, CPU_PARTS = 128, GPU_PARTS = 1024, BLOCK_CHANNELS = 64 };

int64_t vxk_moment_parts(const vxk_device *device, vxk_layout layout, const vxk_tensor *x) {
    int64_t elements = vxk_element_count(x);
    if (elements == 0) return 1;
    int64_t voxels = elements / x->shape[0] / x->shape[vxk_norm_axis(layout, x)];
    int64_t parts = vxk_min(elements / x->shape[0] / PART_ELEMENTS, voxels / PART_VOXELS);
    return vxk_max(1, vxk_min(parts, device->family == VXK_FAMILY_CPU ? CPU_PARTS : GPU_PARTS));
}

vxk_status vxk_launch_moments(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *moments) {
    vxk_reduction reduction = {REDUCE_MOMENTS, .parts = moments->shape[1], .part_stride = moments->strides[1],
                               .moment_stride = moments->strides[2]};
    for (int i = 1; i < x->rank; i++) reduction.reduced[i] = i != axis;
    vxk_tensor y = {VXK_F32, x->rank, .strides = {moments->strides[0]}, .buffer = moments->buffer,
                    .offset = moments->offset};
    y.strides[axis] = moments->strides[3];
    return vxk_launch_reduction(device, &reduction, x, &y);
}

static channel_values values_of(const vxk_tensor *view) {
    return (channel_values){view->offset, view->strides[0], (int)view->dtype, view->buffer != NULL};
}

vxk_status vxk_launch_norm_terms(vxk_device *device, const vxk_norm_problem *p, const vxk_tensor *inputs,
                                 const vxk_tensor *terms) {
    const vxk_tensor *moments = &inputs[VXK_NORM_X];
    terms_args args = {.scale = values_of(&inputs[VXK_NORM_SCALE]),
                       .bias = values_of(&inputs[VXK_NORM_BIAS]),
                       .mean = values_of(&inputs[VXK_NORM_MEAN]),
                       .variance = values_of(&inputs[VXK_NORM_VARIANCE]),
                       .moments_offset = moments->offset,
                       .moments_end = vxk_view_extent(moments).end,
                       .terms_offset = terms->offset,
                       .parts = moments->shape[1],
                       .channels = p->channels,
                       .group_size = p->group_size,
                       .epsilon = p->epsilon};
    vxk_buffer *buffers[VXK_NORM_INPUTS + 2] = {[VXK_NORM_INPUTS] = terms->buffer, &device->tickets};
    for (int i = 0; i < VXK_NORM_INPUTS; i++)
        buffers[i] = inputs[i].buffer ? inputs[i].buffer : terms->buffer;
    vxk_launch launch = {NULL, buffers, VXK_COUNT(buffers), .args = &args, .args_size = sizeof args};
    double work = (double)vxk_element_count(moments);
    if (device->family == VXK_FAMILY_CPU) {
        args.block = vxk_round_up(BLOCK_CHANNELS, p->group_size);
        args.share.items = terms->shape[0] * vxk_ceil_div(p->channels, args.block);
        VXK_TRY(VXK_PORTABLE_KERNEL(device, "norm_terms", &launch.kernel));
        return vxk_share_among_workers(device, launch, &args.share, work);
    }
    launch.buffer_count--;
    VXK_TRY(vxk_device_kernel(device, "gpu/norm_terms.cl", "norm_terms", "", &launch.kernel));
    int group = vxk_largest_group(device, launch.kernel);
    args.team = vxk_power_of_two_up_to(vxk_max(args.parts, 1) * p->group_size, group);
    args.share.items = terms->shape[0] * p->channels / p->group_size;
    return vxk_share_among_groups(device, launch, &args.share,
                                  vxk_ceil_div(args.share.items, group / args.team), group, work);
}

static vxk_status apply_terms(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *terms,
                              const vxk_tensor *y) {
    vxk_tensor term = {VXK_F32, x->rank, .strides = {terms->strides[0]}, true, .buffer = terms->buffer};
    for (int i = 0; i < x->rank; i++) term.shape[i] = i == 0 || i == axis ? x->shape[i] : 1;
    term.strides[axis] = 1;
    vxk_tensor operands[] = {*x, term, term, term};
    for (int i = 0; i < 3; i++)
        operands[1 + i].offset = terms->offset + i * terms->strides[1] * (int64_t)sizeof(float);
    vxk_elementwise_params steps = {
        3, .steps = {{.kind = VXK_STEP_SUB}, {.kind = VXK_STEP_MUL}, {.kind = VXK_STEP_ADD}}};
    return vxk_elementwise(device, &steps, operands, VXK_COUNT(operands), y);
}

vxk_status vxk_launch_norm(vxk_device *device, const vxk_norm_problem *p, const vxk_tensor *inputs,
                           const vxk_tensor *y) {
    const vxk_tensor *x = &inputs[VXK_NORM_X];
    bool measures = !inputs[VXK_NORM_MEAN].buffer;
    int64_t entries = measures ? p->batch : 1, record = VXK_MOMENTS * p->channels;
    int64_t parts = measures ? vxk_moment_parts(device, p->axis == 1 ? VXK_NCDHW : VXK_NDHWC, x) : 0;
    VXK_TRY(vxk_device_reserve(device, (size_t)(entries * (1 + parts) * record) * sizeof(float)));
    vxk_tensor terms = {VXK_F32,
                        3,
                        {entries, 3, p->channels},
                        {measures ? record : 0, p->channels, 1},
                        .buffer = &device->workspace};
    vxk_tensor sources[VXK_NORM_INPUTS] = {{VXK_F32,
                                            4,
                                            {entries, parts, VXK_MOMENTS, p->channels},
                                            {parts * record, record, p->channels, 1},
                                            .buffer = &device->workspace,
                                            .offset = entries * record * (int64_t)sizeof(float)}};
    for (int i = VXK_NORM_SCALE; i < VXK_NORM_INPUTS; i++) sources[i] = inputs[i];
    if (measures) VXK_TRY(vxk_launch_moments(device, p->axis, x, &sources[VXK_NORM_X]));
    VXK_TRY(vxk_launch_norm_terms(device, p, sources, &terms));
    return apply_terms(device, p->axis, x, &terms, y);
}
