// The host device's threads.
//
// A run never waits for a thread that has not begun: the caller takes over its share. Pools that do wait
// lose several time slices on every run while other programs keep the cores busy.
#ifndef VXK_DEVICE_CPU_POOL_H
#define VXK_DEVICE_CPU_POOL_H

#include "base/log.h"

typedef struct vxk_pool vxk_pool;
typedef void (*vxk_pool_task)(const void *context, int index);

// The caller counts as one of the threads. If the system refuses some, the pool warns and does with fewer.
vxk_status vxk_pool_create(int threads, const vxk_logger *logger, vxk_pool **pool);
void vxk_pool_destroy(vxk_pool *pool);

// Calls the task once for each index below `count`, and returns when all are done. One caller at a time.
void vxk_pool_run(vxk_pool *pool, vxk_pool_task task, const void *context, int count);

#endif
