// Plans the step of kernels/portable/copy_shuffle.cl.
#ifndef VXK_OPS_COPY_SHUFFLE_H
#define VXK_OPS_COPY_SHUFFLE_H

#include "ops/copy/plan.h"
#include "portable/copy_args.h"

// Looks for the cheapest shuffle on vectors of `width` bytes. If it takes fewer cycles per byte than
// `to_beat`, fills in the tables, the windows and the axes' steps, and returns true.
bool vxk_plan_shuffle(const vxk_copy_plan *plan, int width, double to_beat, shuffle_args *args);

#endif
