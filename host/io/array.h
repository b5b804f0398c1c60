#ifndef VXK_IO_ARRAY_H
#define VXK_IO_ARRAY_H

#include <voxkern/io.h>

bool vxk_is_dense(const vxk_tensor *tensor);

// The same elements in another order: axis i of the view is axis order[i] of `tensor`.
vxk_tensor vxk_permute(const vxk_tensor *tensor, int rank, const int *order);

// The host device on the calling thread, for a small job.
vxk_status vxk_open_helper(vxk_device **host);

// A dense copy of a tensor in host memory.
vxk_status vxk_array_copy(const vxk_tensor *tensor, vxk_array *array);

// Replaces each element by slope * element + intercept, as f16, f32 or f64.
vxk_status vxk_array_rescale(vxk_array *array, double slope, double intercept, vxk_dtype dtype);

#endif
