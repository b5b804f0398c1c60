// The caller's arrays as the model is to see them: turned and normalized. Nothing is copied until a piece is
// asked for.
#ifndef VXK_SEGMENT_SCAN_H
#define VXK_SEGMENT_SCAN_H

#include "segment/patch.h"
#include "segment/statistics.h"
#include "segment/turn.h"
#include <voxkern/segment.h>

// One channel of one batch entry.
typedef struct vxk_channel {
    vxk_tensor stored;
    vxk_statistics statistics;
} vxk_channel;

typedef struct vxk_scan {
    vxk_geometry geometry;
    size_t part_count;
    int rank;          // of the first part
    vxk_layout layout; // of the parts, and of the result
    vxk_turn turn;
    char axes[sizeof((vxk_segment_report *)0)->axes];
    int64_t batch, channel_count, extents[3];
    int64_t origin[3]; // where it lies among the zeros around it
    vxk_channel *channels;
    vxk_normalization normalization;
    double bytes;
    vxk_tensor ready; // the only part, if the model can read that as it is; else without data
} vxk_scan;

// An NCDHW view of an array in the form that the segmenter takes. `layout` is that of one without geometry.
vxk_status vxk_view_part(const vxk_array *array, vxk_layout layout, vxk_tensor *view);

// `layout` is the model's. The scan needs closing even after a failure.
vxk_status vxk_scan_open(const vxk_array *parts, size_t count, const vxk_segment_params *params,
                         vxk_layout layout, vxk_scan *scan);
void vxk_scan_close(vxk_scan *scan);

// Takes the statistics of each channel.
vxk_status vxk_scan_measure(vxk_scan *scan, vxk_device *host);

// Fills a dense f32 patch, with zeros where it lies outside the scan.
vxk_status vxk_scan_read(const vxk_scan *scan, vxk_device *host, const vxk_patch *piece);

#endif
