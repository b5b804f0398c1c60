// Makes one call of the library's fail: an allocation, a thread's start or an OpenCL function. The linker
// routes the first two through here, so the driver's own allocations are left alone.
#ifndef TESTS_FAULTS_INJECTION_H
#define TESTS_FAULTS_INJECTION_H

#include <stdbool.h>

// Of the calls that this thread makes from now on, the one with this index fails.
void fail_call(int index);

// Returns the name of the function that failed, or NULL if there were too few calls.
const char *stop_failing(void);

// Counts a call, and says whether it is the one.
bool is_failing(const char *function);

// Puts the library's OpenCL functions among the calls.
void intercept_opencl(void);

// Blocks that the library or the test has allocated and not freed.
int live_blocks(void);

#endif
