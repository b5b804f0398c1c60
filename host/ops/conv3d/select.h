// The table of algorithms, and the ranking of what they offer.
#ifndef VXK_OPS_CONV3D_SELECT_H
#define VXK_OPS_CONV3D_SELECT_H

#include "ops/conv3d/algorithm.h"

typedef struct vxk_conv3d_ranking {
    vxk_conv3d_choice *choices; // best first; the caller frees it
    size_t count;               // at least 1
} vxk_conv3d_ranking;

// That `forced` names an algorithm, and only settings that it has.
vxk_status vxk_conv3d_check_algorithm(const char *forced);

// With `forced` ("name" or "name,setting=value,..."), only the choices that match it.
vxk_status vxk_conv3d_rank(const vxk_conv3d_op *op, const char *forced, bool runs_once,
                           vxk_conv3d_ranking *ranking);

// Moves the choice that the tuning file records for this problem, if any, to the front.
void vxk_conv3d_prefer_tuned(const vxk_conv3d_op *op, vxk_conv3d_ranking ranking);

void vxk_conv3d_format_choice(const vxk_conv3d_choice *choice, char *text, size_t size);

#endif
