// Any operator as one value, for graphs and for programs that learn which to run only at run time.
#ifndef VOXKERN_OPERATOR_H
#define VOXKERN_OPERATOR_H

#include <voxkern/conv3d.h>
#include <voxkern/copy.h>
#include <voxkern/elementwise.h>
#include <voxkern/matmul.h>
#include <voxkern/norm.h>
#include <voxkern/pool3d.h>
#include <voxkern/reduce.h>
#include <voxkern/resize3d.h>
#include <voxkern/view.h>

// Beside each, its inputs if they are more than one. Those in brackets may be left off from the end.
typedef enum vxk_operator_kind {
    VXK_OPERATOR_CONV3D = 0, // x, and if the parameters have no weights: weights, [bias]
    VXK_OPERATOR_UPSAMPLE3D,
    VXK_OPERATOR_TILE,
    VXK_OPERATOR_STACK, // any number
    VXK_OPERATOR_UNSTACK,
    VXK_OPERATOR_POOL3D,
    VXK_OPERATOR_RESIZE3D,
    VXK_OPERATOR_NORM,       // x, [scale], [bias]
    VXK_OPERATOR_BATCH_NORM, // x, scale, bias, mean, variance
    VXK_OPERATOR_MEAN,
    VXK_OPERATOR_ARGMAX,
    VXK_OPERATOR_SOFTMAX,
    VXK_OPERATOR_MATMUL,      // a, b, [c]
    VXK_OPERATOR_ELEMENTWISE, // as its steps need
    VXK_OPERATOR_CONCAT,      // any number
    VXK_OPERATOR_PAD,
    // These four are views in a graph, and copies on their own.
    VXK_OPERATOR_RESHAPE,
    VXK_OPERATOR_EXPAND,
    VXK_OPERATOR_TRANSPOSE,
    VXK_OPERATOR_SLICE,
} vxk_operator_kind;

typedef struct vxk_operator {
    vxk_operator_kind kind;
    union {
        vxk_conv3d_params conv3d;
        vxk_upsample3d_params upsample3d;
        vxk_tile_params tile;
        int axis; // of stack, unstack, softmax and concat
        vxk_pool3d_params pool3d;
        vxk_resize3d_params resize3d;
        vxk_norm_params norm; // of batch norm too
        vxk_mean_params mean;
        vxk_argmax_params argmax;
        vxk_matmul_params matmul;
        vxk_elementwise_params elementwise;
        vxk_pad_params pad;
        vxk_shape shape; // of reshape and expand
        vxk_transpose_params transpose;
        vxk_slice_params slice;
    };
    vxk_quantization quantization; // serves if conv3d.quantization is NULL and any scale is set
} vxk_operator;

// "conv3d", "tile" and so on, or NULL for a value outside the enum.
VXK_API const char *vxk_operator_name(vxk_operator_kind kind);

// "add", "leaky_relu" and so on, or NULL for a value outside the enum.
VXK_API const char *vxk_step_name(vxk_step_kind kind);

// The operator called `name`, with default parameters.
VXK_API vxk_status vxk_operator_init(const char *name, vxk_operator *op);

// Sets one parameter as the problem notation spells it: ("stride", "1x2x2"), ("activation", "clamp:0:6").
VXK_API vxk_status vxk_operator_set(vxk_operator *op, const char *key, const char *value);

// Only unstack has several outputs. `y` describes each output.
VXK_API vxk_status vxk_operator_output(const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                                       vxk_tensor *y, size_t *y_count);

VXK_API vxk_status vxk_operator_run(vxk_device *device, const vxk_operator *op, const vxk_tensor *xs,
                                    size_t x_count, const vxk_tensor *ys, size_t y_count);

#endif
