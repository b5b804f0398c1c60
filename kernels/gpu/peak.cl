// A GPU's compute and bandwidth limits.
#include "lib/dialect.h"
#include "lib/peak_args.h"

kernel void peak_compute(global const float *from, global float *to, peak_args args) {
    (void)from;
    int task = (int)get_global_id(0);
    float sums[PEAK_GPU_SUMS];
    UNROLLED_FOR (int i = 0; i < PEAK_GPU_SUMS; i++) sums[i] = (float)(task + i);
    for (int round = 0; round < args.rounds; round++)
        UNROLLED_FOR (int i = 0; i < PEAK_GPU_PER_ROUND; i++)
            sums[i % PEAK_GPU_SUMS] = sums[i % PEAK_GPU_SUMS] * args.factor + args.term;
    UNROLLED_FOR (int i = 1; i < PEAK_GPU_SUMS; i++) sums[0] += sums[i];
    // The sums stay positive, which the compiler cannot know.
    if (sums[0] < 0) *to = sums[0];
}

kernel void peak_copy(global const float4 *from, global float4 *to, peak_args args) {
    int task = (int)get_global_id(0);
    if (task < args.tasks) to[task] = from[task];
}
