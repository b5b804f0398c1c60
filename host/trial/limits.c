// How fast a device can multiply and copy, from kernels that do nothing else.
#include "base/numbers.h"
#include "device/device.h"
#include "lib/peak_args.h"
#include "trial/timing.h"
#include <math.h>
#include <voxkern/trial.h>

enum { COPY_BYTES = 128 << 20, GPU_GROUP = 256, GPU_GROUPS_PER_UNIT = 16, CPU_TASKS_PER_WORKER = 16 };
enum { CPU_COPY_TASK_BYTES = 256 << 10, GPU_COPY_ITEM_BYTES = 16 };
enum { MAX_ROUNDS = 1 << 24, LAUNCH_COST_RATIO = 16 };
static const double seconds_per_limit = 0.15, shortest_launch = 0.01, longest_launch = 0.1;

typedef struct probe {
    vxk_device *device;
    vxk_buffer *buffers[3]; // source, destination, tickets
    peak_args args;
    vxk_launch launch;
} probe;

static vxk_status launch_and_wait(void *context) {
    const probe *p = context;
    if (p->device->family == VXK_FAMILY_CPU)
        VXK_TRY(vxk_device_launch_workers(p->device, p->launch, p->args.workers));
    else
        VXK_TRY(vxk_device_launch(p->device, &p->launch));
    return vxk_device_finish(p->device);
}

// A task is what a CPU's worker draws, and what a GPU's work-item does.
static vxk_status aim(probe *p, bool copies, int tasks) {
    vxk_device *device = p->device;
    bool on_cpu = device->family == VXK_FAMILY_CPU;
    p->args = (peak_args){
        .tasks = tasks, .workers = device->info.compute_units, .rounds = 1, .factor = 0.5F, .term = 1};
    p->launch = (vxk_launch){
        .buffers = p->buffers, .buffer_count = on_cpu ? 3 : 2, .args = &p->args, .args_size = sizeof p->args};
    if (on_cpu && copies) return VXK_PORTABLE_KERNEL(device, "peak_copy", &p->launch.kernel);
    if (on_cpu) return VXK_PORTABLE_KERNEL(device, "peak_compute", &p->launch.kernel);
    VXK_TRY(vxk_device_kernel(device, "gpu/peak.cl", copies ? "peak_copy" : "peak_compute", "",
                              &p->launch.kernel));
    p->launch.global[0] = (size_t)tasks;
    p->launch.local[0] = GPU_GROUP;
    vxk_device_fit_group(device, p->launch.kernel, p->launch.local);
    return VXK_OK;
}

static vxk_status measure_compute(probe *p, double *flops) {
    bool on_cpu = p->device->family == VXK_FAMILY_CPU;
    int tasks_per_unit = on_cpu ? CPU_TASKS_PER_WORKER : GPU_GROUP * GPU_GROUPS_PER_UNIT;
    VXK_TRY(aim(p, false, p->device->info.compute_units * tasks_per_unit));
    // The work grows until it dwarfs the cost of a launch, which on a busy machine is milliseconds.
    vxk_timing timing;
    VXK_TRY(vxk_time(launch_and_wait, p, 0, &timing));
    double wanted = fmin(fmax(shortest_launch, LAUNCH_COST_RATIO * timing.best), longest_launch);
    do {
        p->args.rounds *= 4;
        VXK_TRY(vxk_time(launch_and_wait, p, 0, &timing));
        if (timing.best >= wanted) VXK_TRY(vxk_time(launch_and_wait, p, seconds_per_limit, &timing));
    } while (timing.best < wanted && p->args.rounds < MAX_ROUNDS);
    int per_round =
        on_cpu ? PEAK_CPU_SUMS(p->device->cpu.registers) * p->device->cpu.lanes : PEAK_GPU_PER_ROUND;
    *flops = 2.0 * per_round * p->args.rounds * p->args.tasks / timing.best;
    return VXK_OK;
}

static vxk_status measure_bandwidth(probe *p, double *bandwidth) {
    int task_bytes = p->device->family == VXK_FAMILY_CPU ? CPU_COPY_TASK_BYTES : GPU_COPY_ITEM_BYTES;
    VXK_TRY(aim(p, true, (int)(p->buffers[0]->size / (size_t)task_bytes)));
    p->args.rounds = task_bytes / (int)sizeof(float);
    // Both buffers are written once first: reading untouched pages would measure no memory.
    for (int i = 0; i < 2; i++) {
        vxk_buffer *written = p->buffers[0];
        p->buffers[0] = p->buffers[1];
        p->buffers[1] = written;
        VXK_TRY(launch_and_wait(p));
    }
    vxk_timing timing;
    VXK_TRY(vxk_time(launch_and_wait, p, seconds_per_limit, &timing));
    *bandwidth = 2.0 * task_bytes * p->args.tasks / timing.best;
    return VXK_OK;
}

static vxk_status measure(probe *p, vxk_limits *limits) {
    const vxk_device_info *info = &p->device->info;
    size_t size =
        (size_t)vxk_min(COPY_BYTES, vxk_min((int64_t)info->max_allocation, (int64_t)info->memory / 8));
    VXK_TRY(vxk_buffer_create(p->device, size, &p->buffers[0]));
    VXK_TRY(vxk_buffer_create(p->device, size, &p->buffers[1]));
    VXK_TRY(vxk_device_enter(p->device));
    vxk_status status = measure_compute(p, &limits->flops);
    if (status == VXK_OK) status = measure_bandwidth(p, &limits->bandwidth);
    vxk_device_leave(p->device);
    return status;
}

vxk_status vxk_measure_limits(vxk_device *device, vxk_limits *limits) {
    VXK_TRY(vxk_device_check(device));
    VXK_REQUIRE(limits, "the place for the limits is NULL");
    if (device->info.kind == VXK_DEVICE_REFERENCE)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "the reference device has no limits to measure");
    probe p = {.device = device, .buffers = {NULL, NULL, &device->tickets}};
    vxk_status status = measure(&p, limits);
    vxk_buffer_destroy(p.buffers[0]);
    vxk_buffer_destroy(p.buffers[1]);
    return status;
}
