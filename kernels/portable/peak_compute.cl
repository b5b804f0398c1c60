// Multiply-adds on registers alone: a CPU's compute limit.
#include "lib/peak_args.h"
#include "lib/vector.h"
#include "portable/worker.h"

#define SUMS PEAK_CPU_SUMS(REGISTERS)

KERNEL void peak_compute(GLOBAL const float *from, GLOBAL float *to, GLOBAL int *tickets,
                         peak_args args WORKER_PARAM) {
    (void)from;
    vec factor = SPLAT(args.factor), term = SPLAT(args.term);
    for (int task = 0; next_task(tickets, args.tasks, args.workers, &task);) {
        vec sums[SUMS];
        UNROLLED_FOR (int i = 0; i < SUMS; i++) sums[i] = SPLAT((float)(task + i));
        for (int round = 0; round < args.rounds; round++)
            UNROLLED_FOR (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + term;
        UNROLLED_FOR (int i = 1; i < SUMS; i++) sums[0] += sums[i];
        store_vec(to + (i64)task * LANES, sums[0]);
    }
}
HOST_ENTRY(peak_compute, peak_args, buffers[0], buffers[1], buffers[2])
