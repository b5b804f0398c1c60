// The tuning file: reading it, acting on its records, and adding one.
#include "fuzz/fuzz.h"
#include "ops/conv3d/tuning.h"
#include <stdio.h>
#include <string.h>

#define PROBLEM "conv3d:f32,in=3x4x6,cin=4,cout=8,kernel=3x3x3"

static float weights[3 * 3 * 3 * 4 * 8];
static const vxk_tensor x = {.rank = 5, .shape = {1, 3, 4, 6, 4}};
static const vxk_conv3d_params params = {
    .weights = &(vxk_tensor){.rank = 5, .shape = {3, 3, 3, 4, 8}, .data = weights}};

static void expect_one_line(void *user, vxk_log_level level, const char *message) {
    (void)user, (void)level;
    expect_printable(message);
}

static vxk_device *open_host(void) {
    vxk_device *device = NULL;
    vxk_device_params host = {"host", fuzz_folder(), .threads = 1, .log = expect_one_line};
    expect(vxk_device_open(&host, &device) == VXK_OK);
    return device;
}

void make_seeds(void) {
    vxk_device *device = open_host();
    vxk_conv3d_candidate candidates[16];
    size_t count = 0;
    expect(vxk_conv3d_candidates(device, &params, &x, candidates, VXK_COUNT(candidates), &count) == VXK_OK);
    for (size_t i = 0; i < count && i < VXK_COUNT(candidates); i += 3) {
        remove(fuzz_path(VXK_TUNING_FILE));
        expect(vxk_tuning_store(device, PROBLEM, candidates[i].algorithm, "a remark") == VXK_OK);
        expect(vxk_tuning_store(device, PROBLEM ",stride=2x2x2", "direct", "another") == VXK_OK);
        add_seed_file(fuzz_path(VXK_TUNING_FILE));
    }
    vxk_device_destroy(device);
}

// No file may stop a convolution, and a record that was stored must be found.
void try_input(const uint8_t *data, size_t size) {
    input_file(VXK_TUNING_FILE, data, size);
    vxk_device *device = open_host();
    vxk_conv3d_op *op = NULL;
    expect(vxk_conv3d_create(device, &params, &x, &op) == VXK_OK);
    vxk_conv3d_destroy(op);
    char found[16];
    vxk_status status = vxk_tuning_store(device, PROBLEM, "stored", "");
    if (status == VXK_OK)
        expect(vxk_tuning_find(device, PROBLEM, found, sizeof found) && strcmp(found, "stored") == 0);
    else
        expect_clear_refusal(status);
    vxk_device_destroy(device);
}
