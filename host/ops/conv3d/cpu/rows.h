// The rows of the table that are shaped for CPUs, each followed by a comma.
#ifndef VXK_OPS_CONV3D_CPU_ROWS_H
#define VXK_OPS_CONV3D_CPU_ROWS_H

#include "ops/conv3d/algorithm.h"

#define VXK_CONV3D_CPU_ROWS

#endif
