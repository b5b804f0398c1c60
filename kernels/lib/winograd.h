// Winograd's transforms along one axis, in place on v[0], v[step], ... With `points` = outputs + taps - 1,
// which is 1, 4, 6 or 8, they give F(2,3), F(4,3), F(2,5), F(4,5) and F(2,7). Call them with constants.
#ifndef VXK_KERNELS_WINOGRAD_H
#define VXK_KERNELS_WINOGRAD_H

#include "lib/vector.h"
#include "lib/winograd_points.h"

INLINE void to_eight_points(vec *v, int step) {
    // For each pair of points, the sum and the product of the other pairs' squares.
    const float point[] = {0.5F, 1, 2}, added[] = {5, 4.25F, 1.25F}, multiplied[] = {4, 1, 0.25F};
    vec d[8];
    UNROLLED_FOR (int i = 0; i < 8; i++) d[i] = v[i * step];
    v[0] = (d[6] - d[0]) + 5.25F * (d[2] - d[4]);
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        vec even = d[6] - added[i] * d[4] + multiplied[i] * d[2],
            odd = d[5] - added[i] * d[3] + multiplied[i] * d[1];
        v[(2 * i + 1) * step] = even + point[i] * odd;
        v[(2 * i + 2) * step] = even - point[i] * odd;
    }
    v[7 * step] = (d[7] - d[1]) + 5.25F * (d[3] - d[5]);
}

INLINE void to_points(vec *v, int step, int points) {
    const float near2 = POINT_NEAR * POINT_NEAR, far2 = POINT_FAR * POINT_FAR;
    if (points == 4) {
        vec a = v[0], b = v[step], c = v[2 * step], d = v[3 * step];
        v[0] = c - a;
        v[step] = c + b;
        v[2 * step] = c - b;
        v[3 * step] = d - b;
    } else if (points == 6) {
        vec a = v[0], b = v[step], c = v[2 * step], d = v[3 * step], e = v[4 * step], f = v[5 * step];
        vec near_even = e - far2 * c, near_odd = d - far2 * b, far_even = e - near2 * c,
            far_odd = d - near2 * b;
        v[0] = near_even - near2 * (c - far2 * a);
        v[step] = near_even + POINT_NEAR * near_odd;
        v[2 * step] = near_even - POINT_NEAR * near_odd;
        v[3 * step] = far_even + POINT_FAR * far_odd;
        v[4 * step] = far_even - POINT_FAR * far_odd;
        v[5 * step] = (f - far2 * d) - near2 * near_odd;
    } else if (points == 8) {
        to_eight_points(v, step);
    }
}

INLINE void from_eight_points(vec *v, int step, int outputs) {
    vec even[3], odd[3], last = v[7 * step];
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        even[i] = v[(2 * i + 1) * step] + v[(2 * i + 2) * step];
        odd[i] = v[(2 * i + 1) * step] - v[(2 * i + 2) * step];
    }
    v[0] += even[0] + even[1] + even[2];
    v[step] = 0.5F * odd[0] + odd[1] + 2.0F * odd[2];
    if (outputs == 4) {
        v[2 * step] = 0.25F * even[0] + even[1] + 4.0F * even[2];
        v[3 * step] = 0.125F * odd[0] + odd[1] + 8.0F * odd[2];
    }
    v[(outputs - 1) * step] += last;
}

INLINE void from_points(vec *v, int step, int points, int outputs) {
    const float near2 = POINT_NEAR * POINT_NEAR, far2 = POINT_FAR * POINT_FAR;
    if (points == 4) {
        v[0] += v[step] + v[2 * step];
        v[step] = v[step] - v[2 * step] + v[3 * step];
    } else if (points == 8) {
        from_eight_points(v, step, outputs);
    } else if (points == 6) {
        vec near_even = v[step] + v[2 * step], near_odd = v[step] - v[2 * step];
        vec far_even = v[3 * step] + v[4 * step], far_odd = v[3 * step] - v[4 * step];
        v[0] += near_even + far_even;
        if (outputs == 2) {
            v[step] = POINT_NEAR * near_odd + (POINT_FAR * far_odd + v[5 * step]);
        } else {
            v[step] = POINT_NEAR * near_odd + POINT_FAR * far_odd;
            v[2 * step] = near2 * near_even + far2 * far_even;
            v[3 * step] = near2 * POINT_NEAR * near_odd + (far2 * POINT_FAR * far_odd + v[5 * step]);
        }
    }
}

#endif
