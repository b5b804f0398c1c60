// Whether views share a byte. Interleaved views, such as two channel ranges of one volume, do not.
// Both answer true if a bounded search cannot tell.
#ifndef VXK_TENSOR_OVERLAP_H
#define VXK_TENSOR_OVERLAP_H

#include <voxkern/tensor.h>

// `distance` is the bytes from the lowest element of `a` to the lowest of `b`. Neither view is empty.
bool vxk_views_overlap(const vxk_tensor *a, const vxk_tensor *b, int64_t distance);

bool vxk_view_overlaps_itself(const vxk_tensor *view);

#endif
