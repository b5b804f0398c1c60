// Where the items of a reduction lie.
#ifndef VXK_KERNELS_REDUCE_H
#define VXK_KERNELS_REDUCE_H

#include "lib/position.h"
#include "lib/reduce_args.h"

// A step of one side: its offsets in elements, and the positions from there to the end of the first axis.
typedef struct place {
    i64 from, to, left;
} place;

INLINE place place_of(const reduce_side *side, int positions_per_step, i64 step) {
    i64 outer = side->rank > 1 ? step / side->steps : 0,
        first = (step - outer * side->steps) * positions_per_step;
    place p = {first * side->axes[0].from, first * side->axes[0].to, side->axes[0].extent - first};
    UNROLLED_FOR (int i = 1; i < REDUCE_AXES; i++) {
        if (i < side->rank) {
            i64 position = take_position(&outer, side->axes[i].extent);
            p.from += position * side->axes[i].from;
            p.to += position * side->axes[i].to;
        }
    }
    return p;
}

#endif
