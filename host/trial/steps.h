// Elementwise steps as text: "add+mul:0.5+clip:0:6".
#ifndef VXK_TRIAL_STEPS_H
#define VXK_TRIAL_STEPS_H

#include "trial/forms.h"

// The steps of an operator such as "relu", "cast" or "quantize", if `name` is one.
bool vxk_named_steps(const char *name, vxk_elementwise_params *params);

// The first is for all the steps. The second is for one number of a single step, which the parameter's key
// names.
extern const vxk_form vxk_steps_form, vxk_step_number_form;

#endif
