// Callers on several threads, and the host device's own threads (P21).
#include "support/harness.h"
#include "support/random_convolution.h"
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { CALLERS = 4, CALLS = 10 };

// cmocka's assertions are for the main thread, so a caller only records what happened.
typedef struct caller {
    pthread_t thread;
    pthread_barrier_t *start;
    const char *name;
    vxk_device *device; // NULL to open one
    vxk_conv3d_op *op;  // NULL to prepare one on every call
    conv_case *c;
    test_tensor y;
    vxk_status status;
} caller;

static void *call_repeatedly(void *context) {
    caller *self = context;
    pthread_barrier_wait(self->start);
    vxk_device *own = NULL;
    if (!self->device) self->status = vxk_device_open(&(vxk_device_params){.name = self->name}, &own);
    const vxk_tensor *x = &self->c->x.view, *y = &self->y.view;
    for (int i = 0; i < CALLS && self->status == VXK_OK; i++) {
        poison_tensor(&self->y);
        self->status = self->op ? vxk_conv3d_run(self->op, x, y)
                                : vxk_conv3d(own ? own : self->device, &self->c->params, x, y);
    }
    vxk_device_destroy(own);
    return NULL;
}

// All callers have the same weights, and each its own input.
static void run_callers(caller shared) {
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, CALLERS);
    shared.start = &start;
    caller callers[CALLERS];
    for (caller *each = callers; each < callers + CALLERS; each++) {
        *each = shared;
        each->c = make_case(padded_cube(VXK_F32, 8, 16, 6, 12, 20), 1);
        fill_random(&each->c->x.view, &(test_random){(uint64_t)(each - callers)});
        each->y = dense_tensor(*expected_result(each->c));
        assert_int_equal(pthread_create(&each->thread, NULL, call_repeatedly, each), 0);
    }
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i].thread, NULL);
    for (caller *each = callers; each < callers + CALLERS; each++) {
        assert_ok(each->status);
        assert_close(&each->y.view, expected_result(each->c));
        free_tensor(&each->y);
        free_case(each->c);
    }
    pthread_barrier_destroy(&start);
}

static void first_calls_at_once_with_a_device_each(void **state) {
    run_callers((caller){.name = device_name_of(state)});
}

static void first_calls_at_once_on_one_device(void **state) {
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state));
    run_callers((caller){.device = device});
    vxk_device_destroy(device);
}

static void one_operator_runs_from_several_threads(void **state) {
    caller shared = {.device = device_of(state)};
    conv_case *c = make_case(padded_cube(VXK_F32, 8, 16, 6, 12, 20), 1);
    assert_ok(vxk_conv3d_create(shared.device, &c->params, &c->x.view, &shared.op));
    run_callers(shared);
    vxk_conv3d_destroy(shared.op);
    free_case(c);
}

static void *fail_otherwise(void *unused) {
    vxk_buffer_unmap(NULL);
    return unused;
}

static void each_thread_has_its_own_last_error(void **state) {
    (void)state;
    assert_int_equal(vxk_device_finish(NULL), VXK_ERROR_ARGUMENT);
    pthread_t thread = 0;
    assert_int_equal(pthread_create(&thread, NULL, fail_otherwise, NULL), 0);
    pthread_join(thread, NULL);
    assert_string_equal(vxk_last_error(), "the device is NULL");
}

static void assert_same_on_all(vxk_device *const devices[3], conv_case *c, const char *algorithm) {
    test_tensor first = run_case(devices[0], c, algorithm);
    for (int i = 1; i < 3; i++) {
        test_tensor other = run_case(devices[i], c, algorithm);
        assert_same_bits(&other.view, &first.view);
        free_tensor(&other);
    }
    free_tensor(&first);
}

static void the_thread_count_changes_no_bit(void **state) {
    (void)state;
    vxk_device *devices[] = {OPEN_DEVICE(.name = "host", .threads = 1),
                             OPEN_DEVICE(.name = "host", .threads = 2),
                             OPEN_DEVICE(.name = "host", .threads = 7)};
    // These seeds are the large cases of each kind of filter.
    for (uint64_t seed = 4; seed < 55; seed += 5) {
        conv_case *c = make_case(random_problem(seed, setting_or("TEST_MAX_WORK", 100000000)), seed);
        assert_same_on_all(devices, c, NULL);
        algorithm_list chosen = choose_algorithms(devices[0], c);
        for (int i = 0; i < chosen.count; i++) assert_same_on_all(devices, c, chosen.items[i].algorithm);
        free_case(c);
    }
    for (int i = 0; i < 3; i++) vxk_device_destroy(devices[i]);
}

static int threads_of_host(int asked) {
    vxk_device *device = OPEN_DEVICE(.name = "host", .threads = asked);
    int threads = vxk_device_get_info(device)->compute_units;
    vxk_device_destroy(device);
    return threads;
}

static void the_default_count_follows_the_affinity_mask(void **state) {
    (void)state;
    unsetenv("VOXKERN_THREADS");
    cpu_set_t allowed, one;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    assert_int_equal(threads_of_host(0), CPU_COUNT(&allowed));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    int threads = threads_of_host(0);
    assert_int_equal(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    assert_int_equal(threads, 1);
}

static void the_count_can_be_set(void **state) {
    (void)state;
    setenv("VOXKERN_THREADS", "5", 1);
    assert_int_equal(threads_of_host(0), 5);
    assert_int_equal(threads_of_host(3), 3);
    assert_does_not_open(VXK_ERROR_ARGUMENT, "the thread count -1 is outside", .name = "host", .threads = -1);
    setenv("VOXKERN_THREADS", "many", 1);
    assert_does_not_open(VXK_ERROR_ARGUMENT, "VOXKERN_THREADS is 'many', not a number", .name = "host");
    unsetenv("VOXKERN_THREADS");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(first_calls_at_once_with_a_device_each),
        ON_FAST_DEVICES(first_calls_at_once_on_one_device),
        ON_FAST_DEVICES(one_operator_runs_from_several_threads),
        cmocka_unit_test(each_thread_has_its_own_last_error),
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(the_default_count_follows_the_affinity_mask),
        cmocka_unit_test(the_count_can_be_set),
    };
    return RUN_TESTS(tests);
}
