#include "trial/timing.h"

#include "base/memory.h"
#include <stdlib.h>

enum { MIN_RUNS = 2, MAX_RUNS = 1 << 16 };

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

vxk_status vxk_time(vxk_timed work, void *context, double seconds, vxk_timing *timing) {
    double *times = vxk_calloc(MAX_RUNS, sizeof *times);
    if (!times) return VXK_ERROR_MEMORY;
    vxk_status status = VXK_OK;
    int runs = 0;
    double now = vxk_now(), end = now + seconds;
    while (status == VXK_OK && runs < MAX_RUNS && (runs < MIN_RUNS || now < end)) {
        double start = now;
        status = work(context);
        now = vxk_now();
        times[runs++] = now - start;
    }
    qsort(times, (size_t)runs, sizeof *times, by_value);
    *timing = (vxk_timing){.best = times[0], .median = times[(runs - 1) / 2], .runs = runs};
    free(times);
    return status;
}
