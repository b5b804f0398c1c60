#include "segment/statistics.h"

#include "base/error.h"
#include "base/numbers.h"
#include "segment/patch.h"
#include <math.h>

enum { SLAB_VOXELS = 1 << 16 };

// The sums are about the first finite value, so that a large mean does not swallow the variance.
typedef struct totals {
    uint64_t count;
    double centre, sum, squares;
    float min, max;
    bool has_fractions;
} totals;

static void add_values(totals *into, const float *values, int64_t count) {
    totals t = *into;
    for (int64_t i = 0; i < count; i++) {
        float value = values[i];
        if (!isfinite(value)) continue;
        if (t.count++ == 0) t.centre = t.min = t.max = value;
        t.min = value < t.min ? value : t.min;
        t.max = value > t.max ? value : t.max;
        t.sum += value - t.centre;
        t.squares += (value - t.centre) * (value - t.centre);
        if (!t.has_fractions) t.has_fractions = fabsf(value) < 0x1p24F && value != (float)(int32_t)value;
    }
    *into = t;
}

static vxk_status add_slabs(vxk_device *host, const vxk_tensor *volume, vxk_tensor slab, totals *t) {
    static const vxk_elementwise_params to_f32 = {.converts = true, .dtype = VXK_F32};
    const int64_t *extents = vxk_extents(volume), planes = slab.shape[VXK_DEPTH];
    for (int64_t first = 0; first < extents[0]; first += planes) {
        int64_t count = slab.shape[VXK_DEPTH] = vxk_min(planes, extents[0] - first);
        vxk_tensor part = vxk_narrow(volume, VXK_DEPTH, first, count);
        VXK_TRY(vxk_elementwise(host, &to_f32, &part, 1, &slab));
        add_values(t, slab.data, count * extents[1] * extents[2]);
    }
    return VXK_OK;
}

vxk_status vxk_measure_voxels(vxk_device *host, const vxk_tensor *volume, vxk_statistics *statistics) {
    const int64_t *extents = vxk_extents(volume), plane = extents[1] * extents[2];
    vxk_tensor like = vxk_volume_like(VXK_F32, 1, 1, extents);
    like.shape[VXK_DEPTH] = vxk_min(vxk_ceil_div(SLAB_VOXELS, plane), extents[0]);
    vxk_array slab;
    VXK_TRY(vxk_array_create(&like, &slab));
    totals t = {0};
    vxk_status status = add_slabs(host, volume, slab.tensor, &t);
    vxk_array_free(&slab);
    double count = t.count ? (double)t.count : 1, shift = t.sum / count;
    *statistics = (vxk_statistics){.min = t.min,
                                   .max = t.max,
                                   .mean = t.centre + shift,
                                   .deviation = sqrt(fmax(t.squares / count - shift * shift, 0)),
                                   .has_fractions = t.has_fractions,
                                   .nonfinite_count = (uint64_t)(extents[0] * plane) - t.count};
    return status;
}
