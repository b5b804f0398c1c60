// Operators on volumes take rank 5. A graph gives them tensors of rank 3 and 4 with unit axes added.
#ifndef VXK_GRAPH_VOLUME_H
#define VXK_GRAPH_VOLUME_H

#include <voxkern/operator.h>

// Returns false for an operator that is not on volumes.
bool vxk_volume_layout(const vxk_operator *op, vxk_layout *layout);

// `depth_axis` is where the unit axes go. Other ranks stay as they are.
vxk_tensor vxk_as_volume(const vxk_tensor *tensor, int depth_axis);

// Adds the unit axes that the operator needs to an output, or to the first `count` of its inputs.
void vxk_widen_operands(const vxk_operator *op, vxk_tensor *operands, size_t count);

// Takes them off the description of an output again.
vxk_status vxk_narrow_output(const vxk_operator *op, int rank, vxk_tensor *y);

static inline int vxk_channels_of(vxk_layout layout, int rank) { return layout == VXK_NCDHW ? 1 : rank - 1; }

#endif
