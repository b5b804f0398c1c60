// The arguments of the kernels that measure a device's limits.
#ifndef VXK_KERNELS_PEAK_ARGS_H
#define VXK_KERNELS_PEAK_ARGS_H

// Independent sums, enough to hide the latency of a multiply-add.
#define PEAK_CPU_SUMS(registers) ((registers)*3 / 4)
#define PEAK_GPU_SUMS 8
#define PEAK_GPU_STEPS 16
#define PEAK_GPU_PER_ROUND (PEAK_GPU_SUMS * PEAK_GPU_STEPS)

typedef struct peak_args {
    int tasks, workers;
    int rounds; // of multiply-adds in a task, or the floats that it copies
    float factor, term;
} peak_args;

#endif
