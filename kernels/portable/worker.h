// How a portable kernel runs: as one worker per core, each drawing tasks until none is left.
//
//   KERNEL void name(GLOBAL ... buffers, GLOBAL int *tickets, name_args args WORKER_PARAM) {
//       for (int task; next_task(tickets, args.tasks, args.workers, &task);) ...
//   }
//   HOST_ENTRY(name, name_args, buffers[0], buffers[1], ...)
#ifndef VXK_KERNELS_WORKER_H
#define VXK_KERNELS_WORKER_H

#include "lib/dialect.h"

#ifdef __OPENCL_VERSION__
// The hint keeps Intel's compiler from vectorising across work-items, which takes it many seconds.
#define KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float4)))
#define WORKER_PARAM
#define WORKER ((int)get_global_id(0))
#define HOST_ENTRY(name, args_type, ...)
#define DRAW_TICKET(tickets) atomic_inc(tickets)
#else
#define KERNEL static
#define WORKER_PARAM , int worker __attribute__((unused))
#define WORKER worker
// The build names HOST_SYMBOL after the kernel and the instruction set.
#define HOST_ENTRY(name, args_type, ...)                                                                     \
    void HOST_SYMBOL(void *const *buffers, const void *args, int worker) {                                   \
        name(__VA_ARGS__, *(const args_type *)args, worker);                                                 \
    }
#define DRAW_TICKET(tickets) __atomic_fetch_add(tickets, 1, __ATOMIC_ACQ_REL)
#endif

// Every worker draws one ticket too many, so the last of those can reset the counter for the next launch.
// Drawing also orders the worker's streaming stores.
INLINE bool next_task(GLOBAL int *tickets, int tasks, int workers, int *task) {
    *task = DRAW_TICKET(tickets);
    if (*task == tasks + workers - 1) *tickets = 0;
    return *task < tasks;
}

#endif
