#include "segment/scan.h"

#include "base/memory.h"
#include "base/text.h"
#include "io/array.h"
#include "io/geometry.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

vxk_status vxk_view_part(const vxk_array *array, vxk_layout layout, vxk_tensor *view) {
    const vxk_tensor *x = &array->tensor;
    size_t size = 0;
    VXK_TRY(vxk_tensor_bytes(x, &size));
    VXK_REQUIRE(size > 0, "the array of %s is empty", vxk_format_extents(x->shape, x->rank).text);
    VXK_REQUIRE(x->data && !x->buffer, "the array must be in host memory");
    if (array->geometry.nifti_version) return vxk_array_view_volume(array, VXK_NCDHW, view);
    VXK_REQUIRE(x->rank >= 3 && x->rank <= 5, "the array has %d axes (%s), where a volume has 3 to 5",
                x->rank, vxk_format_extents(x->shape, x->rank).text);
    bool last = layout == VXK_NDHWC && x->rank > 3;
    vxk_shape full = {5, {1, 1, 1, 1, 1}};
    memcpy(full.extents + 5 - x->rank, x->shape, (size_t)x->rank * sizeof *x->shape);
    VXK_TRY(vxk_reshape_view(&full, x, view));
    *view = vxk_permute(view, 5, last ? (int[]){0, 4, 1, 2, 3} : (int[]){0, 1, 2, 3, 4});
    return VXK_OK;
}

static bool is_placed(const vxk_geometry *geometry) {
    return geometry->nifti_version && (geometry->sform_code > 0 || geometry->qform_code > 0);
}

// To a twentieth of a voxel, at the far end of the volume too.
static bool lie_alike(const vxk_geometry *a, const vxk_geometry *b, const int64_t extents[3]) {
    if (!is_placed(a) || !is_placed(b)) return true;
    const double(*p)[4] = vxk_affine_of(a), (*q)[4] = vxk_affine_of(b);
    double apart = 0, voxel = INFINITY;
    for (int i = 0; i < 3; i++) {
        double along = fabs(p[i][3] - q[i][3]);
        for (int axis = 0; axis < 3; axis++)
            along += fabs(p[i][axis] - q[i][axis]) * (double)extents[2 - axis];
        apart = fmax(apart, along);
        voxel = fmin(voxel, vxk_voxel_size(a, i));
    }
    return apart <= voxel / 20;
}

static vxk_status check_part(const vxk_array *parts, size_t index, const vxk_tensor *first,
                             const vxk_tensor *view) {
    VXK_REQUIRE(!parts->geometry.nifti_version == !parts[index].geometry.nifti_version,
                "NIfTI volumes and plain arrays cannot be the channels of one scan");
    VXK_REQUIRE(vxk_same_extents(vxk_extents(first), vxk_extents(view)) && first->shape[0] == view->shape[0],
                "the channels of a scan need one grid, but input 1 is %s and input %zu is %s",
                vxk_format_extents(parts->tensor.shape, parts->tensor.rank).text, index + 1,
                vxk_format_extents(parts[index].tensor.shape, parts[index].tensor.rank).text);
    VXK_REQUIRE(lie_alike(&parts->geometry, &parts[index].geometry, vxk_extents(first)),
                "the channels of a scan need one grid, but inputs 1 and %zu have different affines",
                index + 1);
    return VXK_OK;
}

static const char *side_name(char letter) {
    static const char *const names[] = {"right", "left", "anterior", "posterior", "superior", "inferior"};
    static const char letters[] = "RLAPSI";
    return names[strchr(letters, letter) - letters];
}

static void describe_axes(vxk_scan *scan, vxk_orientation from, vxk_orientation to, bool nibabel_order) {
    char *text = scan->axes;
    const size_t size = sizeof scan->axes;
    if (!*from.letters)
        vxk_append(text, size, "no orientation");
    else if (strcmp(from.letters, to.letters) == 0)
        vxk_append(text, size, "%s as stored", from.letters);
    else
        vxk_append(text, size, "%s turned to %s", from.letters, to.letters);
    vxk_append(text, size, "; the model's depth, height, width are %s",
               nibabel_order ? "i, j, k" : "k, j, i");
    for (int axis = 0; *to.letters && axis < 3; axis++)
        vxk_append(text, size, "%s%s", axis ? ", " : ", towards ",
                   side_name(to.letters[nibabel_order ? axis : 2 - axis]));
}

static vxk_status find_turn(vxk_scan *scan, const vxk_segment_params *params) {
    vxk_orientation from = vxk_orientation_of(&scan->geometry), to = from;
    if (params->orientation) {
        VXK_REQUIRE(scan->geometry.nifti_version,
                    "--orient needs a NIfTI scan; a plain array has no orientation");
        VXK_REQUIRE(*from.letters, "--orient needs an sform or a qform, and the scan has no valid one");
        VXK_TRY(vxk_orientation_parse(params->orientation, &to));
    }
    scan->turn = vxk_turn_between(from, to, params->nibabel_order && scan->geometry.nifti_version);
    if (scan->geometry.nifti_version)
        describe_axes(scan, from, to, params->nibabel_order);
    else
        vxk_append(scan->axes, sizeof scan->axes, "as stored, with the channels %s",
                   scan->layout == VXK_NCDHW ? "before the depth" : "last");
    return VXK_OK;
}

static vxk_status list_channels(vxk_scan *scan, const vxk_array *parts, size_t count) {
    scan->channels = vxk_calloc(scan->batch * scan->channel_count, sizeof *scan->channels);
    if (!scan->channels) return VXK_ERROR_MEMORY;
    vxk_channel *next = scan->channels;
    for (int64_t entry = 0; entry < scan->batch; entry++) {
        for (size_t i = 0; i < count; i++) {
            vxk_tensor view;
            VXK_TRY(vxk_view_part(&parts[i], scan->layout, &view));
            view = vxk_narrow(&view, VXK_BATCH, entry, 1);
            for (int64_t c = 0; c < view.shape[VXK_CHANNELS]; c++)
                next++->stored = vxk_narrow(&view, VXK_CHANNELS, c, 1);
        }
    }
    return VXK_OK;
}

vxk_status vxk_scan_open(const vxk_array *parts, size_t count, const vxk_segment_params *params,
                         vxk_layout layout, vxk_scan *scan) {
    *scan = (vxk_scan){.geometry = parts->geometry,
                       .part_count = count,
                       .rank = parts->tensor.rank,
                       .layout = parts->geometry.nifti_version ? VXK_NCDHW : layout,
                       .normalization = params->normalization};
    vxk_tensor first, view;
    VXK_TRY(vxk_view_part(parts, layout, &first));
    for (size_t i = 0; i < count; i++) {
        VXK_TRY(vxk_view_part(&parts[i], layout, &view));
        if (i > 0) VXK_TRY(check_part(parts, i, &first, &view));
        scan->channel_count += view.shape[VXK_CHANNELS];
        scan->bytes += vxk_count_bytes(&view);
    }
    VXK_TRY(find_turn(scan, params));
    scan->batch = first.shape[VXK_BATCH];
    for (int axis = 0; axis < 3; axis++) scan->extents[axis] = vxk_extents(&first)[scan->turn.axes[axis]];
    if (count == 1 && first.dtype == VXK_F32 && !scan->normalization && vxk_turn_is_none(&scan->turn))
        scan->ready = first;
    return list_channels(scan, parts, count);
}

void vxk_scan_close(vxk_scan *scan) { free(scan->channels); }

vxk_status vxk_scan_measure(vxk_scan *scan, vxk_device *host) {
    for (int64_t i = 0; i < scan->batch * scan->channel_count; i++)
        VXK_TRY(vxk_measure_voxels(host, &scan->channels[i].stored, &scan->channels[i].statistics));
    return VXK_OK;
}

static vxk_elementwise_params normalizing_steps(vxk_normalization normalization, const vxk_statistics *of) {
    bool spans = normalization == VXK_NORMALIZE_MINMAX;
    float zero = (float)(spans ? of->min : of->mean),
          unit = (float)(spans ? of->max - of->min : of->deviation);
    return (vxk_elementwise_params){
        .step_count = normalization ? 2 : 0,
        .steps = {{.kind = VXK_STEP_SUB, .alpha = zero, .constant = true},
                  {.kind = VXK_STEP_DIV, .alpha = unit > 0 ? unit : 1, .constant = true}},
        .converts = true,
        .dtype = VXK_F32};
}

static vxk_status read_channel(const vxk_scan *scan, vxk_device *host, const vxk_channel *channel,
                               const vxk_patch *to) {
    vxk_patch from = {.view = vxk_turn_view(&scan->turn, &channel->stored)};
    memcpy(from.origin, scan->origin, sizeof from.origin);
    vxk_tensor x = vxk_patch_within(&from, to), y = vxk_patch_within(to, &from);
    float *values = (float *)((char *)to->view.data + to->view.offset);
    size_t size = (size_t)vxk_count_bytes(&to->view);
    if (!vxk_same_extents(vxk_extents(&y), vxk_extents(&to->view))) memset(values, 0, size);
    vxk_elementwise_params steps = normalizing_steps(scan->normalization, &channel->statistics);
    VXK_TRY(vxk_elementwise(host, &steps, &x, 1, &y));
    if (!scan->normalization || channel->statistics.nonfinite_count == 0) return VXK_OK;
    for (size_t i = 0; i < size / sizeof *values; i++) values[i] = isfinite(values[i]) ? values[i] : 0;
    return VXK_OK;
}

vxk_status vxk_scan_read(const vxk_scan *scan, vxk_device *host, const vxk_patch *piece) {
    for (int64_t i = 0; i < scan->batch * scan->channel_count; i++) {
        vxk_patch to = *piece;
        to.view = vxk_narrow(&to.view, VXK_BATCH, i / scan->channel_count, 1);
        to.view = vxk_narrow(&to.view, VXK_CHANNELS, i % scan->channel_count, 1);
        VXK_TRY(read_channel(scan, host, &scan->channels[i], &to));
    }
    return VXK_OK;
}
