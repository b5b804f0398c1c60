// A plain copy: a CPU's bandwidth limit.
#include "lib/peak_args.h"
#include "lib/vector.h"
#include "portable/worker.h"

KERNEL void peak_copy(GLOBAL const float *from, GLOBAL float *to, GLOBAL int *tickets,
                      peak_args args WORKER_PARAM) {
    for (int task = 0; next_task(tickets, args.tasks, args.workers, &task);) {
        i64 begin = (i64)task * args.rounds;
        for (i64 at = begin; at < begin + args.rounds; at += LANES) store_vec(to + at, load_vec(from + at));
    }
}
HOST_ENTRY(peak_copy, peak_args, buffers[0], buffers[1], buffers[2])
