// Operators and their parameters, as the problem notation spells them.
#ifndef VXK_TRIAL_PARAMETERS_H
#define VXK_TRIAL_PARAMETERS_H

#include <voxkern/trial.h>

bool vxk_has_parameter(vxk_operator_kind kind, const char *key);

// Appends ",key=value" for each parameter in which `op` differs from `plain`. Not for conv3d.
void vxk_append_parameters(char *text, size_t size, const vxk_operator *op, const vxk_operator *plain);

#endif
