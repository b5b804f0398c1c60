// 3D convolution. Triples are in the order depth, height, width.
//
//   input   weights    bias       output
//   f32     f32        f32        f32
//   f16     f16        f16, f32   f16
//   u8      u8, s8     s32        u8
//   s8      s8         s32        s8
#ifndef VOXKERN_CONV3D_H
#define VOXKERN_CONV3D_H

#include <voxkern/device.h>

// I counts the input channels of one group, O all output channels.
typedef enum vxk_weights_layout { VXK_DHWIO = 0, VXK_OIDHW } vxk_weights_layout;

typedef enum vxk_padding {
    VXK_PAD_EXPLICIT = 0,
    VXK_PAD_SAME, // output = ceil(input / stride); an odd total puts the extra voxel after
} vxk_padding;

typedef enum vxk_activation_kind {
    VXK_ACTIVATION_NONE = 0,
    VXK_ACTIVATION_RELU,
    VXK_ACTIVATION_CLAMP,
    VXK_ACTIVATION_LEAKY_RELU,
} vxk_activation_kind;

// Values are real numbers, for 8-bit tensors too.
typedef struct vxk_activation {
    vxk_activation_kind kind;
    float min, max; // of the clamp
    float slope;    // of the leaky ReLU below zero
} vxk_activation;

typedef enum vxk_rounding {
    VXK_ROUND_FIXED_POINT = 0, // Arm Compute Library's rule
    VXK_ROUND_NEAREST_EVEN,    // ONNX Runtime's rule
} vxk_rounding;

// real = scale * (stored - zero). Required for 8-bit tensors. The bias is in units of x_scale * w_scale.
typedef struct vxk_quantization {
    float x_scale, w_scale, y_scale;
    int32_t x_zero, w_zero, y_zero;
    const float *w_scales; // one per output channel, in place of w_scale
    size_t w_scale_count;
    vxk_rounding rounding;
} vxk_quantization;

typedef struct vxk_conv3d_params {
    const vxk_tensor *weights; // in host memory
    const vxk_tensor *bias;    // in host memory, one per output channel; or NULL
    vxk_layout layout;         // of input and output
    vxk_weights_layout weights_layout;
    int64_t stride[3];   // default 1
    int64_t dilation[3]; // default 1
    vxk_padding padding;
    int64_t pad_before[3], pad_after[3];
    bool ceil_mode; // round the output size up
    int64_t groups; // default 1; the input's channel count makes it depthwise
    vxk_activation activation;
    const vxk_quantization *quantization;
    // Forces an algorithm by name, and optionally its settings: "winograd", "winograd,tile=2".
    // VXK_ERROR_UNSUPPORTED gives the reason if it declines.
    const char *algorithm;
    // Runs the transpose of the convolution that the fields above describe, for f32 and f16. So the weights'
    // O counts all input channels and I the output channels of a group, as in PyTorch, and the padding is
    // taken off the output. With VXK_PAD_SAME, output = input * stride. A weight that is not finite may also
    // give NaN where its tap falls outside the input.
    bool transposed;
    int64_t output_padding[3]; // more outputs at the end of each axis of a transposed convolution
    // The convolution sees f32 or f16 input as vxk_upsample3d() would repeat it, 1 (the default) to 8 times.
    // Needs stride 1, and dilation 1 on the axes that are repeated.
    int64_t upsampling[3];
} vxk_conv3d_params;

// Describes the dense output. Needs no device and reads no tensor data.
VXK_API vxk_status vxk_conv3d_output(const vxk_conv3d_params *params, const vxk_tensor *x, vxk_tensor *y);

// Prepares, runs once and frees. `y` must not overlap `x`.
VXK_API vxk_status vxk_conv3d(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                              const vxk_tensor *y);

// A convolution prepared for one input type and shape.
typedef struct vxk_conv3d_op vxk_conv3d_op;

typedef struct vxk_conv3d_info {
    char problem[256];   // in the problem notation, which `voxkern bench` takes
    char algorithm[128]; // with its settings, as vxk_conv3d_params.algorithm takes it
    size_t workspace;    // bytes of the device's scratch memory, which all operators share
    size_t weights;      // bytes of packed weights
} vxk_conv3d_info;

// Chooses an algorithm, compiles it and packs a copy of the weights. Reads only the type and shape of `x`.
VXK_API vxk_status vxk_conv3d_create(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                                     vxk_conv3d_op **op);

// `x` and `y` may have other strides and other memory on each run.
VXK_API vxk_status vxk_conv3d_run(vxk_conv3d_op *op, const vxk_tensor *x, const vxk_tensor *y);

// Valid as long as the operator.
VXK_API const vxk_conv3d_info *vxk_conv3d_get_info(const vxk_conv3d_op *op);

VXK_API void vxk_conv3d_destroy(vxk_conv3d_op *op);

// The name of each algorithm in turn, then NULL.
VXK_API const char *vxk_conv3d_algorithm_name(size_t index);

// One way to run a convolution.
typedef struct vxk_conv3d_candidate {
    char algorithm[128]; // as in vxk_conv3d_info
    double cost;         // an estimate, only good for ranking
} vxk_conv3d_candidate;

// Lists up to `capacity` candidates that the device has for this problem, lowest cost first, and sets `count`
// to how many there are. `params->algorithm` narrows the list.
VXK_API vxk_status vxk_conv3d_candidates(vxk_device *device, const vxk_conv3d_params *params,
                                         const vxk_tensor *x, vxk_conv3d_candidate *candidates,
                                         size_t capacity, size_t *count);

#endif
