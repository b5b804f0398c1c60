#ifndef VXK_SEGMENT_BLEND_H
#define VXK_SEGMENT_BLEND_H

#include "segment/passes.h"
#include "segment/windows.h"

// Runs every window, and fills `result` with the blended scores or their argmax.
vxk_status vxk_blend_windows(const vxk_windows *windows, vxk_passes *passes, const vxk_patch *result);

#endif
