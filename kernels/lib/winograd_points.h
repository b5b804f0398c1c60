// The interpolation points of Winograd's algorithm. Host code includes this too.
//
// Four points are 0, 1, -1 and infinity. Six are 0, NEAR, -NEAR, FAR, -FAR and infinity; these values are
// exact in f32, as are their products, and in 3D give a third of the error of the usual 1 and 2.
#ifndef VXK_KERNELS_WINOGRAD_POINTS_H
#define VXK_KERNELS_WINOGRAD_POINTS_H

#define POINT_NEAR 0.625F
#define POINT_FAR 1.5F

// Eight points are 0, 1/2, -1/2, 1, -1, 2, -2 and infinity. Their error allows them on one axis only.
enum { MAX_POINTS = 6, MAX_LONE_POINTS = 8 };

#endif
