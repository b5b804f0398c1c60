// Seeded data for a problem, and the result that it must give.
#ifndef VXK_TRIAL_DATA_H
#define VXK_TRIAL_DATA_H

#include "trial/problem.h"
#include "trial/tensors.h"

// All in host memory.
typedef struct vxk_trial_data {
    vxk_tensors xs, weights, bias, scales;
    vxk_tensors expected; // after vxk_data_expect()
} vxk_trial_data;

// Points the problem's weights, bias and scales into `data`. The caller frees it, after a failure too.
vxk_status vxk_data_create(vxk_problem *problem, vxk_trial_data *data);

// Runs the reference, unless it has run.
vxk_status vxk_data_expect(const vxk_problem *problem, vxk_trial_data *data);

void vxk_data_free(vxk_trial_data *data);

#endif
