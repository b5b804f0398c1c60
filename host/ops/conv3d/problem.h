// A convolution with all defaults filled in and all checks passed.
#ifndef VXK_OPS_CONV3D_PROBLEM_H
#define VXK_OPS_CONV3D_PROBLEM_H

#include <voxkern/conv3d.h>

// Extents, padded extents, strides, dilations and channel counts are at most this, so they fit an int.
enum { VXK_CONV3D_MAX_EXTENT = 1 << 30 };

typedef struct vxk_conv3d_axis {
    int64_t in, out, kernel, stride, dilation, pad_before, pad_after;
    int64_t output_padding, upsampling; // the second is 0 where the input is not repeated
} vxk_conv3d_axis;

typedef struct vxk_conv3d_problem {
    vxk_dtype dtype, weights_dtype;
    vxk_layout layout;
    int64_t batch, groups;
    int64_t cin, cout; // of one group; at least 1
    vxk_conv3d_axis axes[3];
    int64_t taps;
    bool transposed; // `in` and `cin` are still those of the operator's input
    bool quantized;
    vxk_quantization quantization; // without w_scales, which the filter has folded in
    vxk_activation activation;
} vxk_conv3d_problem;

vxk_status vxk_conv3d_resolve(const vxk_conv3d_params *params, const vxk_tensor *x,
                              vxk_conv3d_problem *problem);

// Whether it is computed by the phases of phases.h.
static inline bool vxk_conv3d_is_phased(const vxk_conv3d_problem *p) {
    return p->transposed || p->axes[0].upsampling || p->axes[1].upsampling || p->axes[2].upsampling;
}

// The dense input and output.
vxk_tensor vxk_conv3d_input_of(const vxk_conv3d_problem *problem);
vxk_tensor vxk_conv3d_output_of(const vxk_conv3d_problem *problem);

// The problem notation, leaving out what has its default: "conv3d:f32,in=8x8x8,cin=4,cout=4,kernel=3x3x3".
void vxk_conv3d_format(const vxk_conv3d_problem *problem, char *text, size_t size);

// From a sum to output steps. Both rounding rules take two f32 roundings, in this order.
static inline float vxk_conv3d_multiplier(const vxk_quantization *q, float w_scale) {
    float product = q->x_scale * w_scale;
    return product / q->y_scale;
}

// Output voxels over the whole batch.
static inline int64_t vxk_conv3d_voxels(const vxk_conv3d_problem *p) {
    return p->batch * p->axes[0].out * p->axes[1].out * p->axes[2].out;
}

#endif
