// The size at which the model runs.
#ifndef VXK_SEGMENT_FIT_H
#define VXK_SEGMENT_FIT_H

#include "segment/network.h"

// The scan's own size, or with `fits` the smallest around it that the model takes. A refusal names both
// shapes and the option that helps.
vxk_status vxk_choose_size(const vxk_recipe *recipe, const vxk_scan *scan, bool fits, int64_t size[3]);

// That the model takes windows of this size.
vxk_status vxk_check_window(const vxk_recipe *recipe, const int64_t window[3]);

// Builds a network of local operators at another size than `whole`, and checks that it does the same there.
vxk_status vxk_network_resize(const vxk_recipe *recipe, const vxk_network *whole, const int64_t extents[3],
                              vxk_network *network);

#endif
