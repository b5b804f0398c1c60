#include "device/cpu/pool.h"

#include "base/clock.h"
#include "base/memory.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// Waking a thread takes tens of microseconds, so both sides poll for a while before they sleep.
#define HELPER_PATIENCE_SECONDS 1e-3
#define CALLER_PATIENCE_SECONDS 2e-4

struct vxk_pool {
    // These three stand still while any index is unfinished.
    vxk_pool_task task;
    const void *context;
    int count;
    atomic_int unclaimed, unfinished, caller_cpu;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t posted, done;
    int helper_count;
    pthread_t helpers[];
};

static void announce(vxk_pool *pool, pthread_cond_t *news) {
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(news);
}

static void sleep_until(vxk_pool *pool, pthread_cond_t *news, bool (*holds)(vxk_pool *pool)) {
    if (holds(pool)) return;
    pthread_mutex_lock(&pool->lock);
    while (!holds(pool)) pthread_cond_wait(news, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static bool needs_helpers(vxk_pool *pool) { return pool->unclaimed > 0 || pool->closing; }
static bool is_done(vxk_pool *pool) { return pool->unfinished == 0; }

static void run_index(vxk_pool *pool, int index) {
    pool->task(pool->context, index);
    if (--pool->unfinished == 0) announce(pool, &pool->done);
}

static void run_unclaimed(vxk_pool *pool) {
    for (int left = pool->unclaimed; left > 0;)
        if (atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1))
            run_index(pool, pool->count - left--);
}

// Linux may wake a thread on the waker's CPU and leave it there for milliseconds, while another CPU idles.
static void sleep_away_from_caller(vxk_pool *pool) {
    cpu_set_t allowed, others, now;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    others = allowed;
    CPU_CLR(pool->caller_cpu, &others);
    bool narrowed = known && sched_setaffinity(0, sizeof others, &others) == 0;
    sleep_until(pool, &pool->posted, needs_helpers);
    // The program may have set another mask meanwhile.
    if (narrowed && sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, &others))
        sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *help(void *context) {
    vxk_pool *pool = context;
    while (!pool->closing) {
        run_unclaimed(pool);
        for (double end = vxk_now() + HELPER_PATIENCE_SECONDS; !needs_helpers(pool) && vxk_now() < end;)
            sched_yield();
        if (!needs_helpers(pool)) sleep_away_from_caller(pool);
    }
    return NULL;
}

void vxk_pool_run(vxk_pool *pool, vxk_pool_task task, const void *context, int count) {
    pool->caller_cpu = sched_getcpu();
    pool->task = task;
    pool->context = context;
    pool->unfinished = pool->count = count;
    pool->unclaimed = count - 1;
    announce(pool, &pool->posted);
    run_index(pool, 0);
    run_unclaimed(pool);
    // Yielding here would give the core away for a whole time slice.
    for (double end = vxk_now() + CALLER_PATIENCE_SECONDS; !is_done(pool) && vxk_now() < end;) continue;
    sleep_until(pool, &pool->done, is_done);
}

vxk_status vxk_pool_create(int threads, const vxk_logger *logger, vxk_pool **pool) {
    vxk_pool *p = *pool = vxk_calloc(1, sizeof *p + (size_t)threads * sizeof(pthread_t));
    if (!p) return VXK_ERROR_MEMORY;
    pthread_mutex_init(&p->lock, NULL);
    pthread_cond_init(&p->posted, NULL);
    pthread_cond_init(&p->done, NULL);
    for (; p->helper_count < threads - 1; p->helper_count++) {
        int error = pthread_create(&p->helpers[p->helper_count], NULL, help, p);
        if (!error) continue;
        vxk_log(logger, VXK_LOG_WARNING, "running on %d of %d threads: %s", p->helper_count + 1, threads,
                strerror(error));
        break;
    }
    return VXK_OK;
}

void vxk_pool_destroy(vxk_pool *pool) {
    pool->closing = true;
    announce(pool, &pool->posted);
    for (int i = 0; i < pool->helper_count; i++) pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->posted);
    pthread_cond_destroy(&pool->done);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
