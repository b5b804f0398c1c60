// Any of the five operators as one value, for programs that learn which to run only at run time.
#ifndef VOXKERN_OPERATOR_H
#define VOXKERN_OPERATOR_H

#include <voxkern/conv3d.h>
#include <voxkern/copy.h>

typedef enum vxk_operator_kind {
    VXK_OPERATOR_CONV3D = 0,
    VXK_OPERATOR_UPSAMPLE3D,
    VXK_OPERATOR_TILE,
    VXK_OPERATOR_STACK,
    VXK_OPERATOR_UNSTACK,
} vxk_operator_kind;

// Only the parameters of `kind` are read.
typedef struct vxk_operator {
    vxk_operator_kind kind;
    vxk_conv3d_params conv3d;
    vxk_quantization quantization; // serves if conv3d.quantization is NULL and any scale is set
    vxk_upsample3d_params upsample3d;
    vxk_tile_params tile;
    int axis; // of stack and unstack
} vxk_operator;

// The operator called `name` ("conv3d", "tile" and so on), with default parameters.
VXK_API vxk_status vxk_operator_init(const char *name, vxk_operator *op);

// Sets one parameter as the problem notation spells it: ("stride", "1x2x2"), ("activation", "clamp:0:6").
VXK_API vxk_status vxk_operator_set(vxk_operator *op, const char *key, const char *value);

// Only stack has several inputs, and only unstack several outputs. `y` describes each output.
VXK_API vxk_status vxk_operator_output(const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                                       vxk_tensor *y, size_t *y_count);

VXK_API vxk_status vxk_operator_run(vxk_device *device, const vxk_operator *op, const vxk_tensor *xs,
                                    size_t x_count, const vxk_tensor *ys, size_t y_count);

#endif
