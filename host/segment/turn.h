// Turning a volume: reordering and reversing its spatial axes, without moving a voxel.
#ifndef VXK_SEGMENT_TURN_H
#define VXK_SEGMENT_TURN_H

#include <voxkern/io.h>

// For each of i, j and k, the letter of the side that it points to: "RAS".
typedef struct vxk_orientation {
    char letters[4];
} vxk_orientation;

// In any case.
vxk_status vxk_orientation_parse(const char *text, vxk_orientation *orientation);

// The nearest, by nibabel's rule, from the sform or else the qform. Empty if there is neither.
vxk_orientation vxk_orientation_of(const vxk_geometry *geometry);

// For each of the turned depth, height and width: the stored axis (0 is k), and whether it is reversed.
typedef struct vxk_turn {
    int axes[3];
    bool flips[3];
} vxk_turn;

// Afterwards the depth is k, or with `nibabel_order` i. Both orientations may be empty.
vxk_turn vxk_turn_between(vxk_orientation from, vxk_orientation to, bool nibabel_order);

bool vxk_turn_is_none(const vxk_turn *turn);

// Of an NCDHW view.
vxk_tensor vxk_turn_view(const vxk_turn *turn, const vxk_tensor *view);

#endif
