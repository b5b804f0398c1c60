// The portable kernels' scratch regions. They lie end to end, so a write past one lands in the next and
// seldom changes a result. Here they are moved apart, and the gaps are checked.
#include "ops/conv3d/cpu/portable.h"
#include "support/harness.h"
#include "support/random_convolution.h"
#include <string.h>

enum { GAP_FLOATS = 1024, GAP_BYTE = 0xa5, MAX_WORK = 300000 };
enum { REGIONS = offsetof(scratch_layout, size) / sizeof(i64) };

typedef union layout {
    scratch_layout named;
    i64 offsets[REGIONS + 1]; // the last is the size
} layout;

// Puts a gap before every region and after the last. Regions that share an offset go on sharing it.
static layout spread(layout packed) {
    layout apart = packed;
    for (int j = 0; j <= REGIONS; j++) {
        bool shared = false;
        for (int i = 0; i < j; i++) shared |= packed.offsets[i] == packed.offsets[j];
        for (int i = 0; !shared && i <= REGIONS; i++)
            if (packed.offsets[i] >= packed.offsets[j]) apart.offsets[i] += GAP_FLOATS;
    }
    return apart;
}

static void check_gaps(vxk_device *device, conv_case *c, const char *algorithm, const vxk_tensor *y) {
    vxk_conv3d_params params = c->params;
    params.algorithm = algorithm;
    vxk_conv3d_op *op = NULL;
    assert_ok(vxk_conv3d_create(device, &params, &c->x.view, &op));
    conv3d_args *args = &vxk_portable_state_of(op)->args;
    layout apart = spread((layout){args->scratch});
    args->scratch = apart.named;
    args->workers = 1;
    size_t size = (size_t)apart.named.size * sizeof(float);
    assert_ok(vxk_device_reserve(device, size));
    float *scratch = memset(device->workspace.handle, POISON, size);
    static char gap[GAP_FLOATS * sizeof(float)];
    memset(gap, GAP_BYTE, sizeof gap);
    for (int i = 0; i <= REGIONS; i++) memcpy(scratch + apart.offsets[i] - GAP_FLOATS, gap, sizeof gap);

    assert_ok(vxk_conv3d_run(op, &c->x.view, y));
    for (int i = 0; i <= REGIONS; i++)
        if (memcmp((char *)(scratch + apart.offsets[i] - GAP_FLOATS), gap, sizeof gap) != 0)
            fail_test("%s: %s with %s on %s wrote before field %d of the scratch layout", c->name,
                      op->info.problem, algorithm, device->cpu.level, i);
    vxk_conv3d_destroy(op);
}

static void kernels_stay_inside_their_regions(void **state) {
    (void)state;
    vxk_device *devices[] = {OPEN_DEVICE(.name = "host", .threads = 1),
                             OPEN_DEVICE(.name = "host", .threads = 5, .workspace_limit = 256 << 10),
                             OPEN_DEVICE(.name = "host", .threads = 2, .cpu = "baseline")};
    int64_t first = setting_or("TEST_SEED", 0), count = setting_or("TEST_CASES", 1200), runs = 0;
    for (uint64_t seed = (uint64_t)first; seed < (uint64_t)(first + count); seed++) {
        conv_case *c = make_case(random_problem(seed, setting_or("TEST_MAX_WORK", MAX_WORK)), seed);
        vxk_tensor shape;
        assert_ok(vxk_conv3d_output(&c->params, &c->x.view, &shape));
        test_tensor y = dense_tensor(shape);
        for (size_t d = 0; d < VXK_COUNT(devices); d++) {
            algorithm_list chosen = choose_algorithms(devices[d], c);
            for (int i = 0; i < chosen.count; i++)
                check_gaps(devices[d], c, chosen.items[i].algorithm, &y.view);
            runs += chosen.count;
        }
        free_tensor(&y);
        free_case(c);
    }
    for (size_t d = 0; d < VXK_COUNT(devices); d++) vxk_device_destroy(devices[d]);
    if (runs == 0) skip_test("no row accepts these cases");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_stay_inside_their_regions)};
    return RUN_TESTS(tests);
}
