#include "segment/tiles.h"

#include "base/numbers.h"
#include <math.h>

enum { MOST_TILES_ALONG = 32 };

// Winograd's rounding depends on where its blocks lie, and for few channels it has none along the width. Cuts
// along the width alone then change no bit, which is worth so many times the work.
#define WIDTH_PREFERENCE 1.5

vxk_tiling vxk_single_tile(const vxk_network *whole) {
    vxk_tiling tiling;
    for (int i = 0; i < 3; i++) {
        int64_t in = vxk_extents(&whole->x)[i], out = whole->is_volume ? vxk_extents(&whole->y)[i] : 1;
        tiling.axes[i] = (vxk_tile_axis){.whole = in, .whole_output = out, .extent = in, .output = out};
    }
    return tiling;
}

vxk_tile_place vxk_place_tile(const vxk_tile_axis *axis, int64_t output) {
    if (axis->extent == axis->whole) return (vxk_tile_place){.end = axis->whole_output};
    const vxk_axis_reach *reach = &axis->reach;
    int64_t last = (axis->whole - axis->extent) / reach->alignment;
    int64_t steps = vxk_min(vxk_max(output - reach->before, 0) / reach->advance, last);
    return (vxk_tile_place){.input = steps * reach->alignment,
                            .output = steps * reach->advance,
                            .end = steps * reach->advance + axis->output - (steps < last ? reach->after : 0)};
}

int64_t vxk_count_tiles(const vxk_tile_axis *axis, int64_t begin, int64_t end) {
    int64_t count = 0;
    for (; begin < end; count++) begin = vxk_place_tile(axis, begin).end;
    return count;
}

// The smallest tile for each count of tiles along one axis.
typedef struct cuts {
    int count;
    vxk_tile_axis axes[MOST_TILES_ALONG];
    int64_t tiles[MOST_TILES_ALONG];
} cuts;

static void list_cuts(vxk_tile_axis axis, cuts *list) {
    *list = (cuts){1, {axis}, {1}};
    for (;;) {
        axis.extent -= axis.reach.alignment;
        axis.output -= axis.reach.advance;
        if (axis.extent < 1 || axis.output - axis.reach.before - axis.reach.after < axis.reach.advance)
            return;
        int64_t tiles = vxk_count_tiles(&axis, 0, axis.whole_output);
        if (tiles > MOST_TILES_ALONG) return;
        if (tiles > list->tiles[list->count - 1]) list->count++;
        list->axes[list->count - 1] = axis;
        list->tiles[list->count - 1] = tiles;
    }
}

vxk_tiling vxk_choose_tiling(const vxk_network *whole, const vxk_reach *reach, double voxels) {
    vxk_tiling best = vxk_single_tile(whole);
    cuts along[3];
    for (int i = 0; i < 3; i++) {
        best.axes[i].reach = reach->axes[i];
        list_cuts(best.axes[i], &along[i]);
        best.axes[i] = along[i].axes[along[i].count - 1];
    }
    double least = INFINITY;
    for (int n = 0; n < along[0].count * along[1].count * along[2].count; n++) {
        vxk_tiling tiling;
        double size = 1, count = 1;
        for (int i = 0, rest = n; i < 3; rest /= along[i++].count) {
            tiling.axes[i] = along[i].axes[rest % along[i].count];
            size *= (double)tiling.axes[i].extent;
            count *= (double)along[i].tiles[rest % along[i].count];
        }
        bool cuts_rows =
            tiling.axes[0].extent < tiling.axes[0].whole || tiling.axes[1].extent < tiling.axes[1].whole;
        double work = size * count * (cuts_rows ? WIDTH_PREFERENCE : 1);
        if (size > voxels || work >= least) continue;
        least = work;
        best = tiling;
    }
    return best;
}
