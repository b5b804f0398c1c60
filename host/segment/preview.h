#ifndef VXK_SEGMENT_PREVIEW_H
#define VXK_SEGMENT_PREVIEW_H

#include <voxkern/segment.h>

// vxk_preview_write() on a host device that is open already. `layout` is that of arrays without geometry.
vxk_status vxk_preview_write_on(vxk_device *host, vxk_layout layout, const char *path, const vxk_array *scan,
                                const vxk_array *labels);

#endif
