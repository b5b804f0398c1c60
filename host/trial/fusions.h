// A trial's convolution among the operators that a plan fuses into it.
#ifndef VXK_TRIAL_FUSIONS_H
#define VXK_TRIAL_FUSIONS_H

#include "trial/trial.h"

#define VXK_FUSIONS_TEXT "norm+leaky_relu+conv3d+add+relu+norm"

// Runs them fused on the trial's device, with `algorithm`, and compares with the reference's unfused result.
// That is computed into `expected` if it is empty. The caller frees it, after a failure too.
vxk_status vxk_check_fusions(vxk_trial *trial, const char *algorithm, vxk_tensors *expected,
                             vxk_difference *difference);

#endif
