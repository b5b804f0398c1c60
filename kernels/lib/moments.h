// The statistics of a norm, one channel in each lane. Values are summed as distances from a centre near their
// mean, so a large mean does not drown a small variance. Define MOMENT as float to use these on scalars.
//
//   if (m.count is 0) m.mean = the first value;
//   deviations d = {0};
//   for (up to a few hundred values) add_deviation(&d, value - m.mean);
//   absorb_deviations(&m, d, their count);
#ifndef VXK_KERNELS_MOMENTS_H
#define VXK_KERNELS_MOMENTS_H

#include "lib/dialect.h"

#ifndef MOMENT
#include "lib/vector.h"
#define MOMENT vec
#endif

// `squares` sums the squared distances from the mean. With a count of 0 the others must still be finite.
typedef struct moments {
    MOMENT count, mean, squares;
} moments;

typedef struct deviations {
    MOMENT sum, squares;
} deviations;

// Changes no count but 0, and keeps that from giving a NaN.
#define AS_DIVISOR(count) ((count) + 1e-30F)

INLINE void add_deviation(deviations *d, MOMENT distance) {
    d->sum += distance;
    d->squares += distance * distance;
}

// `d` holds `count` distances from m->mean.
INLINE void absorb_deviations(moments *m, deviations d, MOMENT count) {
    m->count += count;
    MOMENT shift = d.sum / AS_DIVISOR(m->count);
    m->mean += shift;
    m->squares += d.squares - d.sum * shift;
}

INLINE moments merge_moments(moments a, moments b) {
    MOMENT count = a.count + b.count, share = b.count / AS_DIVISOR(count), distance = b.mean - a.mean;
    return (moments){count, a.mean + distance * share,
                     a.squares + b.squares + distance * share * a.count * distance};
}

#endif
