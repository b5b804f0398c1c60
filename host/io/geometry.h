#ifndef VXK_IO_GEOMETRY_H
#define VXK_IO_GEOMETRY_H

#include <math.h>
#include <voxkern/io.h>

// The sform if there is one, else the qform.
static inline const double (*vxk_affine_of(const vxk_geometry *geometry))[4] {
    return geometry->sform_code > 0 ? geometry->sform : geometry->qform;
}

// Along NIfTI's axis i, j or k.
static inline double vxk_voxel_size(const vxk_geometry *geometry, int axis) {
    const double(*affine)[4] = vxk_affine_of(geometry);
    return hypot(hypot(affine[0][axis], affine[1][axis]), affine[2][axis]);
}

// Along a spatial axis (0 is depth), the new voxel n lies at the old position origin + n * step.
void vxk_geometry_resample(vxk_geometry *geometry, int axis, double origin, double step);

#endif
