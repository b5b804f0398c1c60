// Three slices side by side, each where the most voxels have a label. A scan with an orientation is shown as
// sagittal, coronal and axial, with its right on the right.
#include "segment/preview.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "io/array.h"
#include "io/geometry.h"
#include "io/stream.h"
#include "segment/network.h"
#include "tensor/element.h"
#include <float.h>
#include <png.h>
#include <stdlib.h>

enum { SIDE = 384, MARGIN = 8, RGB = 3 }; // the longest axis, in pixels
#define OPACITY 0.45
#define CLIPPED_SHARE 0.005 // of the pixels, at either end of the grey scale

static const uint8_t colours[][RGB] = {{255, 70, 50},  {40, 150, 255},  {60, 220, 80},  {255, 210, 30},
                                       {200, 80, 255}, {30, 230, 220},  {255, 140, 20}, {255, 110, 190},
                                       {170, 255, 60}, {110, 100, 255}, {170, 110, 50}};

typedef struct picture {
    vxk_tensor scan, labels; // turned
    vxk_array classes;       // the labels, if they had to be made from scores
    bool upright;            // heights rise, as anatomy is shown
    int64_t pixels[3], slices[3];
    int64_t width, height;
    float *grey; // NaN where there is no voxel
    uint8_t *rgb;
} picture;

static double voxel(const vxk_tensor *volume, const int64_t at[3]) {
    int64_t index = 0;
    for (int i = 0; i < 3; i++) index += at[i] * volume->strides[VXK_DEPTH + i];
    return vxk_read_element((const char *)volume->data + volume->offset, volume->dtype, index);
}

// Several channels give their best. One of fractions is a probability, or with negative values a logit.
static vxk_status make_labels(vxk_device *host, picture *p) {
    vxk_tensor scores = vxk_narrow(&p->labels, VXK_BATCH, 0, 1), like = scores;
    int64_t classes = scores.shape[VXK_CHANNELS];
    vxk_statistics of = {0};
    if (classes == 1 && vxk_is_float(scores.dtype)) VXK_TRY(vxk_measure_voxels(host, &scores, &of));
    if (classes == 1 && !of.has_fractions) return VXK_OK;
    vxk_argmax_params best = {.dtype = VXK_BOOL};
    if (classes > 1) VXK_TRY(vxk_label_params(VXK_CHANNELS, classes, &best));
    best.keeps_axis = true;
    like.dtype = best.dtype;
    like.shape[VXK_CHANNELS] = 1;
    VXK_TRY(vxk_array_create(&like, &p->classes));
    p->labels = vxk_patch_of(&p->classes, (int64_t[3]){0}).view;
    if (classes > 1) return vxk_argmax(host, &best, &scores, &p->labels);
    vxk_elementwise_params above = {
        .step_count = 2,
        .steps = {{.kind = VXK_STEP_SUB, .alpha = of.min < 0 ? 0 : 0.5F, .constant = true},
                  {.kind = VXK_STEP_RELU}},
        .converts = true,
        .dtype = VXK_BOOL};
    return vxk_elementwise(host, &above, &scores, 1, &p->labels);
}

// Of slices with equally many labels, the one nearest to the middle.
static int64_t fullest(const int64_t *counts, int64_t extent) {
    int64_t best = extent / 2;
    for (int64_t i = 0; i < extent; i++)
        if (counts[i] > counts[best] ||
            (counts[i] == counts[best] && llabs(i - extent / 2) < llabs(best - extent / 2)))
            best = i;
    return best;
}

static vxk_status choose_slices(picture *p) {
    const int64_t *extents = vxk_extents(&p->labels);
    int64_t *counts = vxk_calloc(extents[0] + extents[1] + extents[2], sizeof *counts);
    if (!counts) return VXK_ERROR_MEMORY;
    int64_t *along[3] = {counts, counts + extents[0], counts + extents[0] + extents[1]}, at[3];
    for (at[0] = 0; at[0] < extents[0]; at[0]++)
        for (at[1] = 0; at[1] < extents[1]; at[1]++)
            for (at[2] = 0; at[2] < extents[2]; at[2]++)
                if (voxel(&p->labels, at) >= 1)
                    for (int i = 0; i < 3; i++) along[i][at[i]]++;
    for (int i = 0; i < 3; i++) p->slices[i] = fullest(along[i], extents[i]);
    free(counts);
    return VXK_OK;
}

static void lay_out(picture *p, const vxk_geometry *geometry, const vxk_turn *turn) {
    double lengths[3], longest = 0;
    for (int i = 0; i < 3; i++) {
        double size = geometry->nifti_version ? vxk_voxel_size(geometry, 2 - turn->axes[i]) : 1;
        lengths[i] = (double)vxk_extents(&p->scan)[i] * (size > 0 && size < FLT_MAX ? size : 1);
        longest = fmax(longest, lengths[i]);
    }
    for (int i = 0; i < 3; i++) p->pixels[i] = vxk_max(llround(SIDE * lengths[i] / longest), 1);
    p->width = p->pixels[1] + 2 * p->pixels[2] + (int64_t)4 * MARGIN;
    p->height = vxk_max(p->pixels[0], p->pixels[1]) + (int64_t)2 * MARGIN;
}

// `place` runs from 0 to 1 along each axis, so that the labels may have another resolution.
static double sample(const vxk_tensor *volume, const double place[3]) {
    int64_t at[3];
    for (int i = 0; i < 3; i++) at[i] = (int64_t)(place[i] * (double)vxk_extents(volume)[i]);
    return voxel(volume, at);
}

// Notes each pixel's grey value and its label's colour. Returns the panel's width.
static int64_t draw_slice(picture *p, int axis, int64_t left) {
    int down = axis == 0 ? 1 : 0, across = axis == 2 ? 1 : 2;
    int64_t rows = p->pixels[down], columns = p->pixels[across], top = (p->height - rows) / 2;
    double place[3];
    place[axis] = ((double)p->slices[axis] + 0.5) / (double)vxk_extents(&p->labels)[axis];
    for (int64_t i = 0; i < rows * columns; i++) {
        int64_t row = i / columns, column = i % columns, pixel = (top + row) * p->width + left + column;
        place[down] = ((double)(p->upright ? rows - 1 - row : row) + 0.5) / (double)rows;
        place[across] = ((double)column + 0.5) / (double)columns;
        p->grey[pixel] = (float)sample(&p->scan, place);
        int64_t label = vxk_saturate(sample(&p->labels, place), VXK_S32);
        for (int c = 0; label > 0 && c < RGB; c++)
            p->rgb[pixel * RGB + c] = colours[(size_t)(label - 1) % VXK_COUNT(colours)][c];
    }
    return columns;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void shade(const picture *p) {
    enum { SAMPLES = 4096 };
    float samples[SAMPLES] = {0};
    int64_t pixels = p->width * p->height;
    size_t count = 0;
    for (int64_t i = 0; i < pixels; i += vxk_ceil_div(pixels, SAMPLES))
        if (isfinite(p->grey[i])) samples[count++] = p->grey[i];
    qsort(samples, count, sizeof *samples, compare_floats);
    size_t clipped = (size_t)(CLIPPED_SHARE * (double)count);
    double black = samples[clipped], white = samples[count ? count - 1 - clipped : 0];
    for (int64_t i = 0; i < pixels; i++) {
        double level = (p->grey[i] - black) / (white - black),
               grey = level > 0 ? UINT8_MAX * fmin(level, 1) : 0;
        uint8_t *rgb = p->rgb + i * RGB;
        double opacity = rgb[0] || rgb[1] || rgb[2] ? OPACITY : 0;
        for (int c = 0; c < RGB; c++) rgb[c] = (uint8_t)(opacity * rgb[c] + (1 - opacity) * grey);
    }
}

static vxk_status write_png(const picture *p, const char *path) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)p->width,
                       .height = (png_uint_32)p->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = vxk_calloc((int64_t)size, 1);
    if (!bytes) return VXK_ERROR_MEMORY;
    vxk_status status = png_image_write_to_memory(&image, bytes, &size, 0, p->rgb, 0, NULL)
                            ? vxk_output_write(path, false, (vxk_bytes){"", 0}, (vxk_bytes){bytes, size})
                            : VXK_FAIL(VXK_ERROR_MEMORY, "libpng fails: %s", image.message);
    free(bytes);
    return status;
}

static vxk_status draw(vxk_device *host, const vxk_geometry *geometry, picture *p) {
    vxk_orientation stored = vxk_orientation_of(geometry);
    vxk_turn turn = vxk_turn_between(stored, *stored.letters ? (vxk_orientation){"RAS"} : stored, false);
    VXK_TRY(make_labels(host, p));
    p->scan = vxk_turn_view(&turn, &p->scan);
    p->labels = vxk_turn_view(&turn, &p->labels);
    p->upright = geometry->nifti_version != 0;
    VXK_TRY(choose_slices(p));
    lay_out(p, geometry, &turn);
    p->grey = vxk_calloc(p->width * p->height, sizeof *p->grey);
    p->rgb = vxk_calloc(p->width * p->height, RGB);
    if (!p->grey || !p->rgb) return VXK_ERROR_MEMORY;
    for (int64_t i = 0; i < p->width * p->height; i++) p->grey[i] = NAN;
    int64_t left = MARGIN;
    for (int axis = 2; axis >= 0; axis--) left += draw_slice(p, axis, left) + MARGIN;
    shade(p);
    return VXK_OK;
}

vxk_status vxk_preview_write_on(vxk_device *host, vxk_layout layout, const char *path, const vxk_array *scan,
                                const vxk_array *labels) {
    picture p = {0};
    vxk_status status = vxk_view_part(scan, layout, &p.scan);
    if (status == VXK_OK) status = vxk_view_part(labels, layout, &p.labels);
    if (status == VXK_OK) status = draw(host, &scan->geometry, &p);
    if (status == VXK_OK) status = write_png(&p, path);
    vxk_array_free(&p.classes);
    free(p.grey);
    free(p.rgb);
    return status == VXK_OK ? status : VXK_FAIL(status, "cannot write %s: %s", path, vxk_last_error());
}

vxk_status vxk_preview_write(const char *path, const vxk_array *scan, const vxk_array *labels) {
    VXK_REQUIRE(path && scan && labels, "the path, the scan or the labels are NULL");
    vxk_device *host = NULL;
    VXK_TRY(vxk_open_helper(&host));
    vxk_status status = vxk_preview_write_on(host, VXK_NCDHW, path, scan, labels);
    vxk_device_destroy(host);
    return status;
}
