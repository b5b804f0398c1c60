#include "segment/fit.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include <stdio.h>
#include <string.h>

// What the strides of networks multiply to.
static const int64_t multiples[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256};

// A network without skips runs at any size, but where its strides round, its output is a little off the grid.
typedef enum verdict { REFUSED, OFF_THE_GRID, ON_THE_GRID } verdict;

static vxk_status judge(const vxk_recipe *recipe, const int64_t size[3], verdict *found) {
    vxk_recipe scores = *recipe;
    scores.argmax = false;
    vxk_network network = {0};
    vxk_status status = vxk_network_build(&scores, size, &network);
    vxk_graph_destroy(network.graph);
    *found = status == VXK_OK ? ON_THE_GRID : REFUSED;
    for (int axis = 0; status == VXK_OK && network.is_volume && axis < 3; axis++) {
        int64_t out = vxk_extents(&network.y)[axis];
        if (out == 0 || (size[axis] % out != 0 && out % size[axis] != 0)) *found = OFF_THE_GRID;
    }
    return status == VXK_ERROR_MEMORY ? status : VXK_OK;
}

// Pads the dynamic axes alike until the verdict is good enough, then takes back what each axis can spare.
static vxk_status search(const vxk_recipe *recipe, const int64_t scan[3], verdict wanted, int64_t size[3],
                         verdict *found) {
    int64_t declared[3];
    vxk_declared_extents(recipe, declared);
    *found = REFUSED;
    for (size_t i = 0; i < VXK_COUNT(multiples) && *found < wanted; i++) {
        for (int axis = 0; axis < 3; axis++)
            size[axis] = declared[axis] < 0 ? vxk_round_up(scan[axis], multiples[i]) : declared[axis];
        VXK_TRY(judge(recipe, size, found));
    }
    for (int axis = 0; axis < 3 && *found >= wanted; axis++) {
        for (size_t i = 0; i < VXK_COUNT(multiples) && declared[axis] < 0; i++) {
            int64_t smaller[3] = {size[0], size[1], size[2]};
            smaller[axis] = vxk_round_up(scan[axis], multiples[i]);
            verdict other = REFUSED;
            if (smaller[axis] < size[axis]) VXK_TRY(judge(recipe, smaller, &other));
            if (other >= wanted) size[axis] = smaller[axis];
        }
    }
    return VXK_OK;
}

static vxk_status find_padded_size(const vxk_recipe *recipe, const int64_t scan[3], int64_t size[3],
                                   bool *exists) {
    verdict found = REFUSED;
    VXK_TRY(search(recipe, scan, ON_THE_GRID, size, &found));
    if (found != ON_THE_GRID) VXK_TRY(search(recipe, scan, OFF_THE_GRID, size, &found));
    *exists = found != REFUSED;
    return VXK_OK;
}

// Lets the model say why it refuses, and names a size that it takes after `advice`.
static vxk_status check_size(const vxk_recipe *recipe, const char *subject, const int64_t size[3],
                             const char *advice) {
    verdict found = REFUSED;
    VXK_TRY(judge(recipe, size, &found));
    if (found != REFUSED) return VXK_OK;
    char reason[256];
    snprintf(reason, sizeof reason, "%s", vxk_last_error());
    int64_t padded[3];
    bool exists = false;
    VXK_TRY(find_padded_size(recipe, size, padded, &exists));
    VXK_REQUIRE(exists, "the model cannot run on %s of %s: %s", subject, VXK_TRIPLE(size), reason);
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "the model cannot run on %s of %s; %s %s (%s)", subject,
                    VXK_TRIPLE(size), advice, VXK_TRIPLE(padded), reason);
}

static vxk_status refuse_size(const vxk_scan *scan, const int64_t declared[3], const int64_t size[3]) {
    const int64_t *extents = scan->extents;
    int64_t stored[3];
    bool is_larger = false, is_reversed = scan->geometry.nifti_version != 0;
    for (int axis = 0; axis < 3; axis++) {
        stored[2 - scan->turn.axes[axis]] = extents[axis];
        is_larger = is_larger || extents[axis] > size[axis];
        is_reversed = is_reversed && extents[2 - axis] == declared[axis];
    }
    char file[128] = "", advice[160] = "--fit centres it among zeros";
    if (scan->geometry.nifti_version) vxk_append(file, sizeof file, " (%s in the file)", VXK_TRIPLE(stored));
    if (is_larger) *advice = '\0';
    if (is_reversed) vxk_append(advice, sizeof advice, "the other --axis-order gives that shape");
    if (!*advice)
        vxk_append(advice, sizeof advice, "--fit never crops, but --window %s slides over it",
                   VXK_TRIPLE(size));
    return VXK_FAIL(VXK_ERROR_ARGUMENT,
                    "the model takes a depth, height and width of %s, but the scan has %s%s; %s",
                    VXK_TRIPLE(declared), VXK_TRIPLE(extents), file, advice);
}

vxk_status vxk_choose_size(const vxk_recipe *recipe, const vxk_scan *scan, bool fits, int64_t size[3]) {
    int64_t declared[3], padded[3];
    vxk_declared_extents(recipe, declared);
    for (int axis = 0; axis < 3; axis++)
        size[axis] = declared[axis] < 0 ? scan->extents[axis] : declared[axis];
    for (int axis = 0; axis < 3; axis++)
        if (fits ? scan->extents[axis] > size[axis] : scan->extents[axis] != size[axis])
            return refuse_size(scan, declared, size);
    bool exists = false;
    if (fits) VXK_TRY(find_padded_size(recipe, scan->extents, padded, &exists));
    if (!exists) return check_size(recipe, "a scan", size, "--fit pads it to");
    memcpy(size, padded, sizeof padded);
    return VXK_OK;
}

vxk_status vxk_network_resize(const vxk_recipe *recipe, const vxk_network *whole, const int64_t extents[3],
                              vxk_network *network) {
    vxk_reach before, after;
    VXK_TRY(vxk_graph_reach(whole->graph, whole->input, whole->output, &before));
    vxk_status status = vxk_network_build(recipe, extents, network);
    if (status == VXK_OK) status = vxk_graph_reach(network->graph, network->input, network->output, &after);
    if (status == VXK_ERROR_MEMORY) return status;
    bool alike = status == VXK_OK && network->y.shape[VXK_CHANNELS] == whole->y.shape[VXK_CHANNELS];
    for (int axis = 0; alike && axis < 3; axis++) {
        const vxk_axis_reach *a = &before.axes[axis], *b = &after.axes[axis];
        int64_t fewer = vxk_extents(&whole->x)[axis] - extents[axis],
                lost = vxk_extents(&whole->y)[axis] - vxk_extents(&network->y)[axis];
        alike = a->alignment == b->alignment && a->advance == b->advance &&
                fewer * a->advance == lost * a->alignment && a->before == b->before && a->after == b->after;
    }
    if (alike) return vxk_graph_check_alike(whole->graph, network->graph);
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "its operators do not do the same at %s as at %s",
                    VXK_TRIPLE(extents), VXK_TRIPLE(vxk_extents(&whole->x)));
}

// A network of local operators works at other sizes than it declares.
static vxk_status check_other_window(const vxk_recipe *recipe, const int64_t size[3],
                                     const int64_t window[3]) {
    vxk_network whole = {0}, other = {0};
    vxk_status status = vxk_network_build(recipe, size, &whole);
    if (status == VXK_OK) status = vxk_network_resize(recipe, &whole, window, &other);
    vxk_graph_destroy(whole.graph);
    vxk_graph_destroy(other.graph);
    if (status != VXK_ERROR_UNSUPPORTED) return status;
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "the window is %s, but the model has a fixed size; use --window %s",
                    VXK_TRIPLE(window), VXK_TRIPLE(size));
}

vxk_status vxk_check_window(const vxk_recipe *recipe, const int64_t window[3]) {
    int64_t size[3];
    vxk_declared_extents(recipe, size);
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] < 0) size[axis] = window[axis];
    if (!vxk_same_extents(size, window)) return check_other_window(recipe, size, window);
    return check_size(recipe, "a window", window, "it takes --window");
}
