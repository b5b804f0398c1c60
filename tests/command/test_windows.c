// Sliding windows, tiles and memory limits.
#include "models.h"
#include <math.h>
#include <stdlib.h>

enum { MOST_WINDOWS = 64 };

typedef struct sliding {
    int64_t batch, size[3], window[3];
    double overlap;
} sliding;

// One axis by MONAI's rules. A start is negative where the window is the larger.
static int list_starts(int64_t size, int64_t window, double overlap, int64_t starts[MOST_WINDOWS]) {
    int64_t interval = vxk_max((int64_t)((double)window * (1 - overlap)), 1);
    int count = 1;
    starts[0] = vxk_min(size - window, 0) / 2;
    for (; starts[count - 1] + window < size; count++)
        starts[count] = vxk_min(count * interval, size - window);
    return count;
}

// The index of a window's voxel in the volume, or -1 outside it.
static int64_t locate(const sliding *s, const int64_t start[3], int64_t voxel, double *weight) {
    int64_t index = 0, stride = 1;
    *weight = 1;
    for (int i = 2; i >= 0; voxel /= s->window[i], stride *= s->size[i--]) {
        int64_t inside = voxel % s->window[i], at = start[i] + inside;
        double sigma = 0.125 * (double)s->window[i],
               distance = (double)inside - (double)(s->window[i] - 1) / 2;
        if (at < 0 || at >= s->size[i]) return -1;
        *weight *= exp(-distance * distance / (2 * sigma * sigma));
        index += at * stride;
    }
    *weight = fmax(*weight, 1e-3);
    return index;
}

static void add_window(vxk_model *model, const sliding *s, const int64_t start[3], const float *x,
                       float *sums, float *weights) {
    int64_t voxels = s->window[0] * s->window[1] * s->window[2], all = s->size[0] * s->size[1] * s->size[2];
    vxk_array piece = random_array(SHAPE(VXK_F32, s->batch, 1, s->window[0], s->window[1], s->window[2]));
    double weight = 0;
    for (int64_t i = 0; i < s->batch * voxels; i++) {
        int64_t at = locate(s, start, i % voxels, &weight);
        ((float *)piece.tensor.data)[i] = at < 0 ? 0 : x[i / voxels * all + at];
    }
    vxk_array y = run_model(model, &piece.tensor);
    for (int64_t i = 0; i < s->batch * 3 * voxels; i++) {
        int64_t at = locate(s, start, i % voxels, &weight);
        if (at < 0) continue;
        sums[i / voxels * all + at] += (float)weight * ((float *)y.tensor.data)[i];
        weights[i / voxels * all + at] += (float)weight;
    }
    vxk_array_free(&piece);
    vxk_array_free(&y);
}

static vxk_array blend_plainly(vxk_model *model, const sliding *s, const float *x) {
    vxk_array sums = random_array(SHAPE(VXK_F32, s->batch, 3, s->size[0], s->size[1], s->size[2])),
              weights = random_array(sums.tensor);
    fill_constant(&sums.tensor, 0);
    fill_constant(&weights.tensor, 0);
    int64_t starts[3][MOST_WINDOWS];
    int counts[3];
    for (int i = 0; i < 3; i++) counts[i] = list_starts(s->size[i], s->window[i], s->overlap, starts[i]);
    for (int d = 0; d < counts[0]; d++)
        for (int h = 0; h < counts[1]; h++)
            for (int w = 0; w < counts[2]; w++)
                add_window(model, s, (int64_t[]){starts[0][d], starts[1][h], starts[2][w]}, x,
                           sums.tensor.data, weights.tensor.data);
    for (int64_t i = 0; i < count_elements(&sums.tensor); i++)
        ((float *)sums.tensor.data)[i] /= ((float *)weights.tensor.data)[i];
    vxk_array_free(&weights);
    return sums;
}

static void windows_blend_as_monai_does(void **state) {
    static const sliding cases[] = {{1, {13, 17, 20}, {6, 8, 8}, 0.25},
                                    {2, {15, 5, 14}, {8, 8, 5}, 0.5},
                                    {1, {3, 4, 7}, {6, 7, 8}, 0.25},
                                    {1, {9, 10, 11}, {6, 6, 6}, 0.8},
                                    {1, {9, 12, 13}, {4, 4, 4}, 0}};
    vxk_model *model = model_of(device_of(state), NORMALIZED);
    for (const sliding *s = cases; s < cases + VXK_COUNT(cases); s++) {
        vxk_array x = random_array(SHAPE(VXK_F32, s->batch, 1, s->size[0], s->size[1], s->size[2]));
        vxk_array expected = blend_plainly(model, s, x.tensor.data), labels = best_classes(&expected.tensor);
        vxk_segment_params params = {.window = {s->window[0], s->window[1], s->window[2]}};
        if (s->overlap != 0.25) params.overlap = s->overlap > 0 ? s->overlap : VXK_NO_OVERLAP;
        assert_result(segment(model, &x, params), &expected.tensor);
        params.argmax = true;
        assert_result(segment(model, &x, params), &labels.tensor);
        vxk_array_free(&x);
        vxk_array_free(&expected);
        vxk_array_free(&labels);
    }
    vxk_model_destroy(model);
}

static void windows_may_change_the_resolution(void **state) {
    static const char *const texts[] = {
        ANY_SIZE "y = AveragePool x kernel_shape=[2,2,2] strides=[2,2,2];" ANY_OUTPUT,
        ANY_SIZE "const u f32[1,2,2,1,3]; y = ConvTranspose x u strides=[2,1,3];" ANY_OUTPUT};
    vxk_array x = random_array(SHAPE(VXK_F32, 1, 1, 14, 4, 20));
    for (size_t i = 0; i < VXK_COUNT(texts); i++) {
        vxk_model *model = model_of(device_of(state), texts[i]);
        vxk_array expected = run_model(model, &x.tensor);
        assert_result(SEGMENT(model, &x, .window = {8, 8, 8}), &expected.tensor);
        vxk_array_free(&expected);
        vxk_model_destroy(model);
    }
    vxk_array_free(&x);
}

// Lowers the limit until the run is refused, and returns the most passes that it took.
static size_t squeeze(vxk_model *model, const vxk_array *x, vxk_segment_params params, bool keeps_bits) {
    vxk_array whole = segment(model, x, params), result;
    size_t passes = latest.pass_count;
    for (int round = 0; round < 5; round++) {
        params.memory_limit = keeps_bits ? latest.memory - 1 : latest.memory * 9 / 10;
        vxk_status status = try_segment(model, params, x, 1, &result);
        if (status != VXK_OK) {
            assert_fails(status, VXK_ERROR_MEMORY, "over the memory limit");
            break;
        }
        assert_in_range(latest.memory, 1, params.memory_limit);
        passes = latest.pass_count;
        if (keeps_bits) assert_same_bits(&result.tensor, &whole.tensor);
        assert_result(result, &whole.tensor);
    }
    vxk_array_free(&whole);
    return passes;
}

static void strips_keep_every_bit(void **state) {
    vxk_model *model = model_of(device_of(state), NORMALIZED);
    vxk_array x = random_array(SHAPE(VXK_F32, 1, 1, 12, 19, 21));
    for (int argmax = 0; argmax < 2; argmax++)
        assert_in_range(squeeze(model, &x,
                                (vxk_segment_params){.window = {8, 8, 8}, .overlap = 0.6, .argmax = argmax},
                                true),
                        3 * 5 * 6 + 1, 1000);
    vxk_array_free(&x);
    vxk_model_destroy(model);
}

static void tiles_give_the_whole_result(void **state) {
    vxk_model *model = model_of(device_of(state), UNET);
    vxk_array x = random_array(SHAPE(VXK_F32, 45, 58, 63));
    x.geometry = (vxk_geometry){1, .sform_code = 1, .sform = {{1}, {0, 1}, {0, 0, 1}}};
    assert_in_range(squeeze(model, &x, (vxk_segment_params){.orientation = "PIL", .fits = true}, false), 3,
                    1000);
    // One window more along the depth, and tiles inside each.
    assert_in_range(squeeze(model, &x, (vxk_segment_params){.window = {40, 60, 64}}, false), 4, 1000);
    vxk_array_free(&x);
    vxk_model_destroy(model);
}

static void a_limit_that_cannot_be_kept_is_explained(void **state) {
    // The others are local, but one's resizing holds a size, and one divides by its width.
    static const char *const refusals[][2] = {
        {NORMALIZED, "(norm) is not local"},
        {ANY_SIZE CONVOLVE "y = Resize c - - {1,3,64,64,64};" ANY_OUTPUT, "cannot run in tiles"},
        {ANY_SIZE CONVOLVE "s = Shape x start=4; n = Cast s to=1; y = Div c n;" ANY_OUTPUT,
         "computes with the size of the input"}};
    vxk_array x = random_array(SHAPE(VXK_F32, 32, 32, 32)), result;
    for (size_t i = 0; i < VXK_COUNT(refusals); i++) {
        vxk_model *model = model_of(device_of(state), refusals[i][0]);
        result = SEGMENT(model, &x, .argmax = true);
        vxk_array_free(&result);
        vxk_segment_params params = {.argmax = true, .memory_limit = latest.memory, .memory_in_use = 1};
        assert_fails(try_segment(model, params, &x, 1, &result), VXK_ERROR_MEMORY, refusals[i][1]);
        assert_null(result.tensor.data);
        vxk_model_destroy(model);
    }
    vxk_array_free(&x);
}

// A GPU's largest buffer is often a quarter of its memory.
static void tiles_keep_within_the_largest_buffer(void **state) {
    (void)state;
    vxk_device *device = NULL;
    assert_ok(vxk_device_open(&(vxk_device_params){.name = "host", .cache_dir = ""}, &device));
    vxk_model *local = model_of(device, LOCAL), *normalized = model_of(device, NORMALIZED);
    vxk_array x = random_array(SHAPE(VXK_F32, 1, 1, 32, 32, 32)), whole = run_model(local, &x.tensor), result;
    vxk_array labels = best_classes(&whole.tensor);
    ((vxk_device_info *)vxk_device_get_info(device))->max_allocation = 200 << 10;
    assert_result(segment(local, &x, (vxk_segment_params){0}), &whole.tensor);
    assert_in_range(latest.pass_count, 2, 4);
    assert_result(SEGMENT(local, &x, .argmax = true, .memory_limit = 1 << 30), &labels.tensor);
    assert_fails(try_segment(normalized, (vxk_segment_params){0}, &x, 1, &result), VXK_ERROR_MEMORY,
                 "largest buffer of 0.20 MiB; --window");
    vxk_array_free(&x);
    vxk_array_free(&whole);
    vxk_array_free(&labels);
    vxk_model_destroy(local);
    vxk_model_destroy(normalized);
    vxk_device_destroy(device);
}

typedef struct listener {
    double done, stop;
} listener;

static bool listen_until(void *user, double done) {
    listener *l = user;
    assert_true(done >= l->done && l->done < 1);
    l->done = done;
    return done < l->stop;
}

static void progress_rises_to_one_and_can_cancel(void **state) {
    vxk_model *model = model_of(device_of(state), LOCAL);
    vxk_array x = random_array(SHAPE(VXK_F32, 12, 12, 12)), result;
    listener l = {.stop = 0.5};
    vxk_segmenter *segmenter = NULL;
    assert_ok(vxk_segmenter_create(
        model, &(vxk_segment_params){.window = {6, 6, 6}, .progress = listen_until, .user = &l}, &segmenter));
    assert_fails(vxk_segmenter_run(segmenter, &x, 1, &result), VXK_ERROR_CANCELLED, "");
    assert_true(l.done < 0.6 && !result.tensor.data);
    l = (listener){.stop = 2};
    assert_ok(vxk_segmenter_run(segmenter, &x, 1, &result));
    assert_true(l.done == 1);
    vxk_segmenter_destroy(segmenter);
    vxk_array_free(&result);
    vxk_array_free(&x);
    vxk_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_FAST_DEVICES(windows_blend_as_monai_does),
                                       ON_DEVICE(windows_may_change_the_resolution, "host"),
                                       ON_DEVICE(strips_keep_every_bit, "host"),
                                       ON_FAST_DEVICES(tiles_give_the_whole_result),
                                       ON_DEVICE(a_limit_that_cannot_be_kept_is_explained, "host"),
                                       cmocka_unit_test(tiles_keep_within_the_largest_buffer),
                                       ON_DEVICE(progress_rises_to_one_and_can_cancel, "host")};
    return RUN_TESTS(tests);
}
