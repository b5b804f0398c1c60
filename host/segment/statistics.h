#ifndef VXK_SEGMENT_STATISTICS_H
#define VXK_SEGMENT_STATISTICS_H

#include <voxkern/device.h>

// Of the finite voxels, as f32. Without any, the numbers are 0.
typedef struct vxk_statistics {
    double min, max, mean, deviation;
    bool has_fractions;
    uint64_t nonfinite_count;
} vxk_statistics;

// `volume` is an NCDHW view of one channel of one batch entry.
vxk_status vxk_measure_voxels(vxk_device *host, const vxk_tensor *volume, vxk_statistics *statistics);

#endif
