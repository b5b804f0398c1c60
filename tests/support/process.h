// Running part of a test in a child process.
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

#include <stdio.h>
#include <sys/types.h>

typedef struct test_child {
    pid_t id;
    FILE *output;
} test_child;

typedef struct child_output {
    char text[8192]; // stdout and stderr together
} child_output;

// Forks. The child runs `body`, which may use assertions, and exits.
test_child start_child(void (*body)(void *context), void *context);

// Fails unless the child succeeded. One that hangs is ended by an alarm.
child_output finish_child(test_child child);

static inline child_output run_in_child(void (*body)(void *context), void *context) {
    return finish_child(start_child(body, context));
}

#endif
