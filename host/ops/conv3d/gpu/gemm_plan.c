#include "ops/conv3d/gpu/gemm_plan.h"

#include <math.h>

#define FAMILY(name) (1U << VXK_FAMILY_##name)
#define PHONES (FAMILY(MALI) | FAMILY(ADRENO))

// Mali's local memory is no faster than the rest, so it has no tiled shapes.
static const unsigned families_of_kind[] = {[VXK_GEMM_DIRECT] = ~0U,
                                            [VXK_GEMM_IMAGE] = FAMILY(ADRENO),
                                            [VXK_GEMM_TILED] = FAMILY(DESKTOP) | FAMILY(ADRENO),
                                            [VXK_GEMM_TENSOR] = FAMILY(DESKTOP)};

static const struct {
    bool tiled;
    unsigned families;
    vxk_gemm_shape shape;
} shapes[] = {
    {false, ~0U, {4, 8, 64, 128, 4, 8}},
    {false, PHONES, {4, 8, 128, 128, 4, 8}},
    {false, FAMILY(MALI), {4, 8, 64, 64, 4, 8}},
    {false, FAMILY(MALI), {4, 8, 128, 64, 4, 8}},
    {false, PHONES | FAMILY(DESKTOP), {4, 4, 64, 128, 4, 4}},
    {false, PHONES, {4, 4, 128, 128, 4, 4}},
    {false, FAMILY(DESKTOP), {4, 16, 64, 128, 4, 16}},
    {true, FAMILY(DESKTOP), {128, 16, 128, 128, 4, 4}},
    {true, FAMILY(DESKTOP), {128, 32, 128, 128, 4, 8}},
    {true, FAMILY(DESKTOP) | FAMILY(ADRENO), {64, 64, 128, 128, 4, 8}},
    {true, FAMILY(DESKTOP), {128, 64, 128, 128, 8, 8}},
    {true, FAMILY(DESKTOP), {128, 128, 256, 128, 8, 8}},
};

vxk_gemm_plan vxk_gemm_plan_of(vxk_gemm_kind kind, const int settings[VXK_GEMM_SHAPE_SETTINGS], int parts) {
    vxk_gemm_plan plan = {.kind = kind, .parts = parts};
    for (size_t i = 0; i < VXK_COUNT(shapes); i++) {
        const vxk_gemm_shape *s = &shapes[i].shape;
        if (s->voxels == settings[0] && s->channels == settings[1] && s->group == settings[2] &&
            s->load == settings[3])
            plan.shape = *s;
    }
    return plan;
}

vxk_gemm_sizes vxk_gemm_measure(const vxk_conv3d_problem *p, const vxk_gemm_plan *plan) {
    enum { USUAL_SPAN = 4 };
    bool tiled = vxk_gemm_is_tiled(plan->kind);
    int64_t words = vxk_gpu_words(p);
    vxk_gemm_sizes s = {.groups = p->groups,
                        .row_multiple = tiled ? 1 : plan->shape.rows,
                        .pitch = vxk_round_up(p->cout, plan->shape.channels)};
    s.slots = vxk_gpu_slots(p, s.row_multiple);
    s.length = tiled ? vxk_ceil_div(p->taps * vxk_ceil_div(words, QUAD_WORDS), STEP_QUADS) : words;
    s.part_length = vxk_round_up(vxk_ceil_div(s.length, plan->parts), tiled ? 1 : QUAD_WORDS);
    s.depth = s.length * (tiled ? (int64_t)STEP_QUADS * QUAD_WORDS : p->taps);
    s.weight_quads = p->groups * s.depth * s.pitch / QUAD_WORDS;
    // Neighbours share their inputs. If there are few voxels, more channels have to fill a work-group.
    int64_t span = vxk_max(USUAL_SPAN, plan->shape.group / vxk_ceil_div(s.slots, plan->shape.rows));
    while (2 << s.span_bits <= span && s.pitch / plan->shape.columns % (2 << s.span_bits) == 0) s.span_bits++;
    return s;
}

void vxk_gemm_range(const vxk_gemm_plan *plan, const vxk_gemm_sizes *sizes, int64_t slots, int64_t items[3]) {
    const vxk_gemm_shape *s = &plan->shape;
    int64_t down = vxk_ceil_div(slots, s->voxels), across = sizes->pitch / s->channels;
    bool tiled = vxk_gemm_is_tiled(plan->kind);
    items[0] = tiled ? down * across * s->group : vxk_round_up(down << sizes->span_bits, s->group);
    items[1] = plan->parts * (tiled ? 1 : across >> sizes->span_bits);
    items[2] = sizes->groups;
}

static int64_t count_items(const vxk_conv3d_problem *p, const vxk_gemm_plan *plan) {
    vxk_gemm_sizes sizes = vxk_gemm_measure(p, plan);
    int64_t items[3];
    vxk_gemm_range(plan, &sizes, sizes.slots, items);
    return items[0] * items[1] * items[2];
}

vxk_path vxk_gemm_path(vxk_device *device, const vxk_conv3d_problem *p, vxk_gemm_kind kind) {
    if (kind == VXK_GEMM_TENSOR) {
        vxk_path path = p->quantized ? VXK_PATH_MMA_8_BIT : VXK_PATH_MMA_F16;
        return vxk_path_works(device, path) ? path : VXK_PATH_PLAIN;
    }
    // A long sum has to wrap. The Khronos instruction saturates, and Qualcomm's is reported to.
    vxk_path path = vxk_path_for_words(device, p->dtype);
    int largest_product = path == VXK_PATH_DOT_QCOM ? UINT8_MAX * -INT8_MIN : INT8_MIN * INT8_MIN;
    bool may_wrap =
        p->taps * vxk_round_up(p->cin, QUAD_BYTES) > INT32_MAX / largest_product - STEP_QUADS * QUAD_BYTES;
    return (path == VXK_PATH_DOT_KHR || path == VXK_PATH_DOT_QCOM) && may_wrap ? VXK_PATH_PLAIN : path;
}

static const char *why_not(vxk_device *device, const vxk_conv3d_problem *p, vxk_gemm_kind kind) {
    if (!vxk_device_is_opencl(device)) return "it needs OpenCL";
    if (!(families_of_kind[kind] >> device->family & 1)) return "it is for another family of devices";
    if (kind == VXK_GEMM_IMAGE && !vxk_path_works(device, VXK_PATH_IMAGE))
        return "the device reads no images";
    if (kind != VXK_GEMM_TENSOR) return NULL;
    if (p->dtype == VXK_F32) return "tensor cores would round f32 inputs";
    if (vxk_gemm_path(device, p, kind) == VXK_PATH_PLAIN && !vxk_gpu_of(device)->imposed)
        return "the device has no tensor cores that OpenCL reaches";
    return NULL;
}

static bool fits(const vxk_device *device, const vxk_conv3d_problem *p, const vxk_gemm_plan *plan) {
    const vxk_gemm_shape *s = &plan->shape;
    uint64_t quads = (uint64_t)vxk_gemm_measure(p, plan).weight_quads;
    if (quads > device->info.max_allocation / QUAD_BYTES || quads > INT32_MAX) return false;
    if (plan->kind == VXK_GEMM_IMAGE) return quads <= vxk_gpu_of(device)->image_texels;
    if (!vxk_gemm_is_tiled(plan->kind)) return true;
    size_t tile = (size_t)STEP_QUADS * QUAD_BYTES * (TILE_PITCH(s->voxels) + TILE_PITCH(SKEWED(s->channels)));
    return 2 * tile + s->voxels * sizeof(int64_t) <= device->local_memory &&
           (size_t)s->group <= device->max_group && (size_t)s->group <= device->max_items[0];
}

// Splits the sum ever finer, until the device is more than full or the parts outgrow the workspace.
static void add_splits(const vxk_device *device, const vxk_conv3d_problem *p, vxk_gemm_plan plan,
                       vxk_gemm_plans *plans) {
    enum { MAX_PARTS = 64, MOST_ITEMS_PER_LANE = 4 };
    const vxk_gpu_rates *rates = &vxk_gpu_of(device)->rates;
    plans->items[plans->count++] = plan;
    for (int wanted = 2; wanted <= MAX_PARTS && device->family != VXK_FAMILY_CPU; wanted *= 2) {
        vxk_gemm_plan finer = {plan.kind, plan.shape, wanted};
        vxk_gemm_sizes s = vxk_gemm_measure(p, &finer);
        finer.parts = (int)vxk_ceil_div(s.length, s.part_length);
        if (count_items(p, &plan) >= MOST_ITEMS_PER_LANE * rates->units * rates->lanes ||
            (uint64_t)(finer.parts * p->groups * s.slots * s.pitch) > device->workspace_limit / sizeof(float))
            return;
        if (finer.parts > plan.parts) plans->items[plans->count++] = plan = finer;
    }
}

const char *vxk_gemm_list(vxk_device *device, const vxk_conv3d_problem *p, vxk_gemm_kind kind,
                          vxk_gemm_plans *plans) {
    plans->count = 0;
    const char *reason = why_not(device, p, kind);
    for (size_t i = 0; !reason && i < VXK_COUNT(shapes); i++) {
        vxk_gemm_plan plan = {kind, shapes[i].shape, 1};
        if (shapes[i].tiled == vxk_gemm_is_tiled(kind) && shapes[i].families >> device->family & 1 &&
            fits(device, p, &plan))
            add_splits(device, p, plan, plans);
    }
    if (reason || plans->count > 0) return reason;
    return "it exceeds the device's limits on work-groups, local memory, buffers or images";
}

// The estimates below are in clocks of one lane.

static double multiply_clocks(vxk_device *device, const vxk_conv3d_problem *p, vxk_gemm_kind kind) {
    bool plain = vxk_gemm_path(device, p, kind) == VXK_PATH_PLAIN;
    if (kind == VXK_GEMM_TENSOR) return plain ? 100 : 0.15;
    return p->quantized && !plain ? 1 : (double)vxk_gpu_word_channels(p);
}

// The loads that a quad of the input takes, if the tensor is dense.
static double loads_per_quad(const vxk_conv3d_problem *p, const vxk_gemm_shape *shape) {
    int64_t per_word = vxk_gpu_word_channels(p), words = shape->load / 32;
    if (p->layout == VXK_NCDHW || p->cin % per_word) return (double)(QUAD_WORDS * vxk_min(per_word, p->cin));
    return p->cin % (per_word * words) ? QUAD_WORDS : QUAD_WORDS / (double)words;
}

static double blocked_clocks(const vxk_device *device, const vxk_conv3d_problem *p, const vxk_gemm_plan *plan,
                             double multiply) {
    enum { MALI_REGISTERS = 64, OTHER_REGISTERS = 20 };
    double load = device->family == VXK_FAMILY_MALI ? 6 : 10;
    // Adreno's buffer reads bypass its first cache.
    double weight_load = plan->kind == VXK_GEMM_IMAGE ? load / 2 : load;
    const vxk_gemm_shape *s = &plan->shape;
    double word = s->rows * s->columns * multiply +
                  (s->rows * loads_per_quad(p, s) * load + s->columns * weight_load) / QUAD_WORDS;
    int registers = s->rows * (s->columns + s->load / 32) + OTHER_REGISTERS;
    if (device->family == VXK_FAMILY_MALI && registers > MALI_REGISTERS) word *= 1.5;
    double words = (double)vxk_min(vxk_gemm_measure(p, plan).part_length, vxk_gpu_words(p));
    return (double)p->taps * (words * word + 6 * s->rows);
}

static double tiled_clocks(const vxk_device *device, const vxk_conv3d_problem *p, const vxk_gemm_plan *plan,
                           double multiply) {
    const vxk_gemm_shape *s = &plan->shape;
    double local_load = device->family == VXK_FAMILY_DESKTOP ? 4 : 10;
    double fragments = (s->rows + s->columns) * (plan->kind == VXK_GEMM_TENSOR ? 8 : STEP_QUADS * local_load);
    double staging =
        STEP_QUADS * (s->voxels * (10 + 4 * loads_per_quad(p, s)) + s->channels * 6.0) / s->group;
    double step = STEP_QUADS * QUAD_WORDS * s->rows * s->columns * multiply + fragments + staging + 30;
    return (double)vxk_gemm_measure(p, plan).part_length * step + 300;
}

double vxk_gemm_seconds(vxk_device *device, const vxk_conv3d_problem *p, const vxk_gemm_plan *plan,
                        double bytes) {
    enum { STORE_CLOCKS = 4, START_CLOCKS = 150 };
    vxk_gemm_sizes s = vxk_gemm_measure(p, plan);
    double clocks = (vxk_gemm_is_tiled(plan->kind) ? tiled_clocks : blocked_clocks)(
        device, p, plan, multiply_clocks(device, p, plan->kind));
    clocks += START_CLOCKS + STORE_CLOCKS * plan->shape.rows * plan->shape.columns;
    // The last work-groups leave some units idle.
    int64_t items = vxk_round_up(count_items(p, plan), vxk_gpu_of(device)->rates.units * plan->shape.group);
    double seconds =
        vxk_gpu_seconds(device, (double)items, clocks, bytes + QUAD_BYTES * (double)s.weight_quads);
    if (plan->parts == 1) return seconds;
    double sums = (double)(p->groups * s.slots * s.pitch);
    return seconds +
           vxk_gpu_seconds(device, sums / 4, START_CLOCKS + 10.0 * plan->parts, 8 * sums * plan->parts);
}
