// Seeded random copies against the reference, on every kernel. TEST_CASES sets how many.
#include "device/device.h"
#include "support/copies.h"
#include "support/harness.h"
#include <stdio.h>

static const vxk_dtype dtypes[] = {VXK_U8, VXK_BOOL, VXK_F16, VXK_F32, VXK_S64};
static const int64_t extents[] = {1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 13, 16, 17, 33, 64, 100};

static int64_t pick_factor(test_random *random, int64_t *elements, int64_t most) {
    int64_t factor = random_chance(random, 75) ? random_int(random, 1, 3) : RANDOM_PICK(random, extents);
    if (*elements * factor > most) factor = 1;
    *elements *= factor;
    return factor;
}

// Mostly short axes, and one that brings the tensor to about `elements`.
static void pick_shape(test_random *random, int rank, int64_t elements, vxk_tensor *x) {
    x->rank = rank;
    int64_t filler = random_int(random, 0, vxk_max(rank - 1, 0));
    for (int i = rank - 1; i >= 0; i--) {
        if (i == filler) continue;
        x->shape[i] = vxk_min(RANDOM_PICK(random, extents), elements);
        elements /= x->shape[i];
    }
    x->shape[filler] = random_chance(random, 2) ? 0 : elements;
}

static int pick_rank(test_random *random, int lowest, int highest) {
    return (int)random_int(random, lowest, random_chance(random, 75) ? 3 : highest);
}

static void permute_strides(test_random *random, vxk_tensor *x) {
    for (int64_t placed = 0, stride = 1; placed < x->rank;) {
        int64_t axis = random_int(random, 0, x->rank - 1);
        if (x->strides[axis]) continue;
        x->strides[axis] = stride;
        stride *= vxk_max(x->shape[axis], 1);
        placed++;
    }
}

static copy_problem random_copy(uint64_t seed) {
    test_random r = {seed};
    copy_problem p = {.op = (copy_operator)(seed % 5), .x.dtype = RANDOM_PICK(&r, dtypes)};
    p.memory = (copy_memory)random_int(&r, IN_HOST_MEMORY, SCATTERED_IN_ONE_BUFFER);
    p.strided_inputs = random_chance(&r, 30);
    p.strided_outputs = random_chance(&r, 30);
    p.mixed_strides = random_chance(&r, 25);
    static const int64_t sizes[] = {30, 1000, 10000, 10000, 20000, 20000, 60000};
    int64_t most = RANDOM_PICK(&r, sizes), times = 1;
    int rank = pick_rank(&r, p.op == UNSTACK, VXK_MAX_RANK - (p.op == STACK));
    if (p.op == UPSAMPLE) {
        rank = 5;
        p.upsample.layout = random_chance(&r, 50) ? VXK_NDHWC : VXK_NCDHW;
        for (int i = 2; i >= 0; i--) p.upsample.factors[i] = pick_factor(&r, &times, most);
    } else if (p.op == TILE) {
        p.tile.rank = pick_rank(&r, 0, VXK_MAX_RANK);
        for (int i = p.tile.rank - 1; i >= 0; i--) p.tile.repeats[i] = pick_factor(&r, &times, most);
    } else if (p.op == STACK) {
        p.count = (size_t)(times = vxk_min(RANDOM_PICK(&r, extents), most));
    }
    pick_shape(&r, rank, most / times, &p.x);
    int axes = (int)vxk_max(rank + (p.op == STACK), 1);
    p.axis = random_chance(&r, 50) ? -1 : (int)random_int(&r, -axes, axes - 1);
    int64_t *slices = &p.x.shape[(p.axis + axes) % axes];
    if (p.op == UNSTACK) *slices = vxk_min(*slices, 100);
    if (p.op == COPY) permute_strides(&r, &p.x);
    return p;
}

static void assert_ran(const char *format, int number) {
    char way[64];
    snprintf(way, sizeof way, format, number);
    if (!copy_was_logged(way)) fail_test("nothing was copied %s", way);
}

static void assert_every_kernel_ran(const vxk_device *device) {
    for (int unit = 1; device->family != VXK_FAMILY_CPU && unit <= 4; unit *= 2) {
        assert_ran("by copy_gather -DUNIT=%d -DHAS_PARTS=0", unit);
        assert_ran("by copy_gather -DUNIT=%d -DHAS_PARTS=1", unit);
        assert_ran("by copy_transpose -DUNIT=%d -DHAS_PARTS=0", unit);
        assert_ran("by copy_transpose -DUNIT=%d -DHAS_PARTS=1", unit);
    }
    if (device->family != VXK_FAMILY_CPU) return;
    for (int size = 1; size <= 256; size *= size == 64 ? 4 : 2) assert_ran("by runs of %d.", size);
    unsigned features = device->cpu.features;
    int most = features & VXK_CPU_AVX512_VBMI ? 64 : features & (VXK_CPU_AVX2 | VXK_CPU_NEON) ? 16 : 0;
    for (int vectors = 1; vectors <= most; vectors *= 2) assert_ran("by shuffles of %d.", vectors);
}

// Runs of every size, and interleaving of every width, whatever the random cases reach.
static void sweep(vxk_device *device) {
    uint64_t seed = 0;
    static const int64_t runs[] = {1, 2, 3, 4, 7, 8, 12, 16, 31, 32, 63, 64, 255, 256, 333, 9001};
    for (size_t i = 0; i < VXK_COUNT(runs); i++, seed++)
        check_copy(device,
                   (copy_problem){TILE, SHAPE(VXK_U8, 5, runs[i]), .tile = {2, {1, 3}}, .memory = seed % 2},
                   seed);
    static const int counts[] = {2, 3, 4, 7, 8, 16, 31, 64, 100};
    for (size_t i = 0; i < VXK_COUNT(counts); i++) {
        for (size_t j = 1; j < VXK_COUNT(dtypes); j++, seed++) {
            // Long enough for a CPU to shuffle, and short enough for a simulated GPU.
            int64_t length = (200 + 3000 / counts[i]) / (device->family == VXK_FAMILY_CPU ? 1 : 5);
            copy_memory memory = seed % 3;
            check_copy(device,
                       (copy_problem){STACK, SHAPE(dtypes[j], length), .axis = 1, .count = counts[i],
                                      .memory = memory},
                       seed);
            check_copy(
                device,
                (copy_problem){UNSTACK, SHAPE(dtypes[j], length, counts[i]), .axis = 1, .memory = memory},
                seed);
        }
    }
    for (size_t i = 0; i < VXK_COUNT(dtypes); i++)
        check_copy(device, (copy_problem){STACK, SHAPE(dtypes[i], 77), .count = 3, .memory = IN_BUFFERS},
                   seed);
    check_copy(device,
               (copy_problem){UPSAMPLE, SHAPE(VXK_U8, 1, 9, 10, 21, 1), .upsample = {{2, 2, 2}, VXK_NDHWC}},
               seed);
}

static void matches_the_reference(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    sweep(device);
    assert_every_kernel_ran(device);
    uint64_t first = first_seed_of(state);
    for (uint64_t seed = first; seed < first + 5 * (uint64_t)setting_or("TEST_CASES", 120); seed++)
        check_copy(device, random_copy(seed), seed);
    vxk_device_destroy(device);
}

// Nothing merges, so there are more loops than a CPU kernel has.
static void tiles_along_every_axis(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    check_copy(
        device,
        (copy_problem){TILE, SHAPE(VXK_U8, 2, 2, 2, 2, 2, 2, 2, 2), .tile = {8, {2, 2, 2, 2, 2, 2, 2, 2}}},
        1);
    vxk_device_destroy(device);
}

static void takes_thousands_of_tensors(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    for (copy_memory memory = IN_HOST_MEMORY; memory <= SCATTERED_IN_ONE_BUFFER; memory++) {
        // More than one launch takes even on a CPU.
        int64_t count = memory == SCATTERED_IN_ONE_BUFFER ? 9000 : 1500;
        check_copy(device,
                   (copy_problem){STACK, SHAPE(VXK_F32, 5), .axis = (int)memory % 2, .count = count,
                                  .memory = memory},
                   1);
        check_copy(device, (copy_problem){UNSTACK, SHAPE(VXK_U8, 3, count), .axis = 1, .memory = memory}, 2);
    }
    vxk_device_destroy(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(matches_the_reference),
        ON_DEVICE(matches_the_reference, "host baseline"),
        ON_DEVICE(matches_the_reference, "host avx2"),
        ON_DEVICE(matches_the_reference, "host avx512"),
        ON_DEVICE(matches_the_reference, "opencl avx2"),
        ON_DEVICE(matches_the_reference, "opencl mali"),
        ON_DEVICE(matches_the_reference, "opencl adreno"),
        ON_DEVICE(matches_the_reference, "opencl desktop"),
        ON_FAST_DEVICES(tiles_along_every_axis),
        ON_FAST_DEVICES(takes_thousands_of_tensors),
        ON_DEVICE(takes_thousands_of_tensors, "opencl desktop"),
    };
    return RUN_TESTS(tests);
}
