// From a ranking of choices to an operator that runs. All with the device locked, but the release.
#ifndef VXK_OPS_CONV3D_PREPARE_H
#define VXK_OPS_CONV3D_PREPARE_H

#include "ops/conv3d/select.h"

// Prepares the first choice that works. Reorders the ranking.
vxk_status vxk_conv3d_prepare(vxk_conv3d_op *op, vxk_conv3d_ranking ranking);

vxk_status vxk_conv3d_launch(const vxk_conv3d_op *op, vxk_conv3d_operands operands);

// Undoes the preparation, after a failure too.
void vxk_conv3d_release(vxk_conv3d_op *op);

#endif
