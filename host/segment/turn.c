#include "segment/turn.h"

#include "base/error.h"
#include "io/array.h"
#include "segment/patch.h"
#include <ctype.h>
#include <math.h>
#include <nifti2_io.h>
#include <string.h>

// Both ends of x, y and z, the positive one first.
static const char sides[] = "RLAPSI";

static int world_axis(char letter) { return (int)(strchr(sides, letter) - sides) / 2; }

vxk_status vxk_orientation_parse(const char *text, vxk_orientation *orientation) {
    *orientation = (vxk_orientation){""};
    unsigned seen = 0;
    for (int i = 0; i < 3 && strlen(text) == 3; i++) {
        char letter = orientation->letters[i] = (char)toupper((unsigned char)text[i]);
        if (strchr(sides, letter)) seen |= 1U << world_axis(letter);
    }
    VXK_REQUIRE(seen == 7, "the orientation '%.20s' is not one letter each of R or L, A or P, and S or I",
                text);
    return VXK_OK;
}

// The rotation that is nearest to an affine. Fails if that is singular or not finite.
static bool find_rotation(const double affine[3][4], nifti_dmat33 *rotation) {
    nifti_dmat33 unit;
    for (int axis = 0; axis < 3; axis++) {
        double length = hypot(hypot(affine[0][axis], affine[1][axis]), affine[2][axis]);
        for (int row = 0; row < 3; row++) unit.m[row][axis] = affine[row][axis] / length;
    }
    if (!(fabs(nifti_dmat33_determ(unit)) > 1e-6)) return false;
    *rotation = nifti_dmat33_polar(unit);
    return true;
}

// The axis that is best aligned chooses first.
static vxk_orientation nearest_orientation(const nifti_dmat33 *rotation) {
    double alignment[3] = {0};
    for (int i = 0; i < 9; i++) alignment[i % 3] = fmax(alignment[i % 3], fabs(rotation->m[i / 3][i % 3]));
    vxk_orientation orientation = {""};
    bool taken[3] = {false};
    for (int round = 0; round < 3; round++) {
        int axis = 0, world = -1;
        for (int i = 1; i < 3; i++)
            if (alignment[i] > alignment[axis]) axis = i;
        for (int i = 0; i < 3; i++)
            if (!taken[i] && (world < 0 || fabs(rotation->m[i][axis]) > fabs(rotation->m[world][axis])))
                world = i;
        orientation.letters[axis] = sides[2 * world + (rotation->m[world][axis] < 0)];
        taken[world] = true;
        alignment[axis] = -1;
    }
    return orientation;
}

vxk_orientation vxk_orientation_of(const vxk_geometry *geometry) {
    nifti_dmat33 rotation;
    bool found = (geometry->sform_code > 0 && find_rotation(geometry->sform, &rotation)) ||
                 (geometry->qform_code > 0 && find_rotation(geometry->qform, &rotation));
    return geometry->nifti_version && found ? nearest_orientation(&rotation) : (vxk_orientation){""};
}

vxk_turn vxk_turn_between(vxk_orientation from, vxk_orientation to, bool nibabel_order) {
    vxk_turn turn;
    for (int axis = 0; axis < 3; axis++) {
        int target = nibabel_order ? axis : 2 - axis, source = target;
        for (int i = 0; i < 3 && *from.letters; i++)
            if (world_axis(from.letters[i]) == world_axis(to.letters[target])) source = i;
        turn.axes[axis] = 2 - source;
        turn.flips[axis] = from.letters[source] != to.letters[target];
    }
    return turn;
}

bool vxk_turn_is_none(const vxk_turn *turn) {
    for (int axis = 0; axis < 3; axis++)
        if (turn->axes[axis] != axis || turn->flips[axis]) return false;
    return true;
}

vxk_tensor vxk_turn_view(const vxk_turn *turn, const vxk_tensor *view) {
    int order[5] = {VXK_BATCH, VXK_CHANNELS};
    for (int axis = 0; axis < 3; axis++) order[VXK_DEPTH + axis] = VXK_DEPTH + turn->axes[axis];
    vxk_tensor turned = vxk_permute(view, 5, order);
    for (int axis = VXK_DEPTH; axis < 5; axis++) {
        if (!turn->flips[axis - VXK_DEPTH]) continue;
        turned = vxk_narrow(&turned, axis, turned.shape[axis] - 1, turned.shape[axis]);
        turned.strides[axis] = -turned.strides[axis];
    }
    return turned;
}
