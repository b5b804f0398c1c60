// From the sizes that a problem's text gives to its tensors.
#ifndef VXK_TRIAL_SHAPES_H
#define VXK_TRIAL_SHAPES_H

#include "trial/problem.h"

// Of a size, a rank or a zero point that the text does not give.
enum { VXK_UNSET = -1, VXK_UNSET_ZERO = INT32_MIN };

vxk_status vxk_problem_shape(vxk_problem *problem);

#endif
