#include "ops/conv3d/winograd.h"

#include "base/numbers.h"
#include <math.h>

enum { BATCH = VXK_WINOGRAD_BATCH, MAX_VOLUME = VXK_WINOGRAD_MAX_VOLUME };

bool vxk_winograd_fits(const vxk_conv3d_axis *axis, int tile) {
    return axis->stride == 1 &&
           ((axis->kernel == 3 && (tile == 2 || tile == 4)) || (axis->kernel == 5 && tile == 2));
}

bool vxk_winograd_fits_longest(const vxk_conv3d_axis *axis, int tile) {
    return vxk_winograd_fits(axis, tile) || (axis->stride == 1 && axis->kernel == 5 && tile == 4);
}

bool vxk_winograd_fits_alone(const vxk_conv3d_axis *axis, int tile) {
    return vxk_winograd_fits_longest(axis, tile) || (axis->stride == 1 && axis->kernel == 7 && tile == 2);
}

float vxk_winograd_overflow_scale(const vxk_conv3d_filter *filter) {
    // Inputs from about 2^26 on overflow. The scale's inverse has to stay well clear of the subnormals.
    enum { WEIGHT_EXPONENT = 100, MAX_EXPONENT = 116 };
    return ldexpf(
        1, (int)vxk_min(WEIGHT_EXPONENT - (filter->largest > 0 ? ilogbf(filter->largest) : 0), MAX_EXPONENT));
}

// Each row evaluates the taps as a polynomial at its point, over the weight that interpolation gives the
// point.
static void fill_matrix(int points, int taps, double matrix[MAX_LONE_POINTS][MAX_LONE_POINTS]) {
    const double four[] = {0, 1, -1}, six[] = {0, POINT_NEAR, -POINT_NEAR, POINT_FAR, -POINT_FAR};
    const double eight[] = {0, 0.5, -0.5, 1, -1, 2, -2};
    const double *finite = points == 4 ? four : points == 6 ? six : eight;
    int finite_count = (int)(points == 4 ? VXK_COUNT(four) : points == 6 ? VXK_COUNT(six) : VXK_COUNT(eight));
    for (int i = 0; i < finite_count; i++) {
        double scale = 1;
        for (int j = 0; j < finite_count; j++) scale *= j == i ? 1 : finite[i] - finite[j];
        for (int tap = 0; tap < taps; tap++) matrix[i][tap] = pow(finite[i], tap) / scale;
    }
    matrix[finite_count][taps - 1] = 1;
}

vxk_winograd vxk_winograd_make(const vxk_conv3d_problem *problem, const int tiles[3]) {
    vxk_winograd w = {.scale = 1};
    for (int i = 0; i < 3; i++) {
        w.taps[i] = (int)problem->axes[i].kernel;
        w.points[i] = tiles[i] + w.taps[i] - 1;
        if (tiles[i] > 1) fill_matrix(w.points[i], w.taps[i], w.matrix[i]);
        for (int tap = 0; tiles[i] == 1 && tap < w.taps[i]; tap++) w.matrix[i][tap][tap] = 1;
    }
    return w;
}

typedef struct channels {
    double values[BATCH];
} channels;

// NOLINTBEGIN(clang-analyzer-core.*): it cannot tell that the counts of taps and points agree

// [outer][taps][inner] to [outer][points][inner].
static void transform_axis(const vxk_winograd *w, int axis, int64_t outer, int64_t inner,
                           const channels *from, channels *to) {
    for (int64_t o = 0; o < outer; o++, from += w->taps[axis] * inner) {
        for (int point = 0; point < w->points[axis]; point++) {
            const double *row = w->matrix[axis][point];
            for (int64_t i = 0; i < inner; i++) {
                channels sum = {0};
                for (int tap = 0; tap < w->taps[axis]; tap++) {
                    if (row[tap] == 0) continue;
                    for (int c = 0; c < BATCH; c++)
                        sum.values[c] += row[tap] * from[tap * inner + i].values[c];
                }
                *to++ = sum;
            }
        }
    }
}

void vxk_winograd_transform(const vxk_winograd *w, const vxk_conv3d_problem *problem,
                            const vxk_conv3d_filter *filter, int64_t group, int64_t channel,
                            int64_t first_output, float (*points)[BATCH]) {
    channels even[MAX_VOLUME], odd[MAX_VOLUME];
    int64_t count = vxk_min(BATCH, problem->cout - first_output);
    for (int64_t tap = 0; tap < problem->taps; tap++) {
        const float *weights = vxk_conv3d_weights_at(problem, filter, group, tap, channel) + first_output;
        even[tap] = (channels){0};
        for (int64_t c = 0; c < count; c++) even[tap].values[c] = weights[c];
    }
    transform_axis(w, 0, 1, (int64_t)w->taps[1] * w->taps[2], even, odd);
    transform_axis(w, 1, w->points[0], w->taps[2], odd, even);
    transform_axis(w, 2, (int64_t)w->points[0] * w->points[1], 1, even, odd);
    for (int point = 0; point < vxk_winograd_point_count(w); point++)
        for (int c = 0; c < BATCH; c++) points[point][c] = (float)(odd[point].values[c] * w->scale);
}

// NOLINTEND(clang-analyzer-core.*)
