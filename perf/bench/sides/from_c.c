// Times one problem through the C API, for from_c.py. Each line of input asks for so many seconds more.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <voxkern/trial.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void check(vxk_status status) {
    if (status == VXK_OK) return;
    fprintf(stderr, "%s\n", vxk_last_error());
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fprintf(stderr, "usage: %s DEVICE PROBLEM SECONDS [ALGORITHM]\n", argv[0]);
        return 2;
    }
    vxk_device *device = NULL;
    double start = now();
    check(vxk_device_open(&(vxk_device_params){.name = argv[1]}, &device));
    double opening = now() - start;

    vxk_trial *trial = NULL;
    vxk_trial_result result;
    check(vxk_trial_create(device, argv[2], &(vxk_trial_params){.algorithm = argv[4]}, &trial));
    check(vxk_trial_run(trial, &(vxk_trial_run_params){.seconds = strtod(argv[3], NULL)}, &result));
    printf("%g %g %g\n", opening + result.first_call, result.best, result.median);
    for (char line[64]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        check(vxk_trial_run(trial, &(vxk_trial_run_params){.seconds = strtod(line, NULL)}, &result));
        printf("%g\n", result.best);
    }
    vxk_trial_destroy(trial);
    vxk_device_destroy(device);
    return EXIT_SUCCESS;
}
