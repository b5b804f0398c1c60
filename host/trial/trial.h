#ifndef VXK_TRIAL_TRIAL_H
#define VXK_TRIAL_TRIAL_H

#include "trial/data.h"

struct vxk_trial {
    vxk_device *device;
    vxk_problem problem;
    vxk_trial_info info;
    vxk_trial_data data;
    vxk_tensors xs, ys;  // in the device's memory
    vxk_conv3d_op *conv; // during a run
    vxk_conv3d_candidate *candidates;
    size_t candidate_count;
};

// Tells `report`, which may be NULL, with the last error as the message of a failure.
void vxk_report_case(vxk_case outcome, vxk_case_callback report, void *user);

// Runs and reports. The outcome that it returns has no message.
vxk_case vxk_trial_run_case(vxk_trial *trial, const vxk_trial_run_params *params, vxk_case_callback report,
                            void *user);

// Whether a candidate is the best of its algorithm.
bool vxk_leads_its_algorithm(const vxk_conv3d_candidate *candidates, size_t index);

#endif
