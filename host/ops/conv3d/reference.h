#ifndef VXK_OPS_CONV3D_REFERENCE_H
#define VXK_OPS_CONV3D_REFERENCE_H

#include "ops/conv3d/algorithm.h"

// The only algorithm of the reference device, and no row of the table.
extern const vxk_conv3d_algorithm vxk_conv3d_reference;

#endif
