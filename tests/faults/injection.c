#include "faults/injection.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local int calls_left = -1;
static _Thread_local const char *failed;

void fail_call(int index) {
    calls_left = index;
    failed = NULL;
}

const char *stop_failing(void) {
    calls_left = -1;
    return failed;
}

bool is_failing(const char *function) {
    if (calls_left < 0 || calls_left-- > 0) return false;
    failed = function;
    errno = ENOMEM;
    return true;
}

// A driver's thread may free a buffer's memory.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[1 << 14];
static int block_count;

static void *remember(void *block) {
    pthread_mutex_lock(&lock);
    if (block_count == sizeof blocks / sizeof *blocks) abort();
    if (block) blocks[block_count++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void forget(const void *block) {
    pthread_mutex_lock(&lock);
    int i = block_count - 1;
    while (i >= 0 && blocks[i] != block) i--;
    if (i >= 0) blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
}

int live_blocks(void) {
    pthread_mutex_lock(&lock);
    int count = block_count;
    pthread_mutex_unlock(&lock);
    return count;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(type, function, parameters)                                                                     \
    type __real_##function parameters;                                                                       \
    type __wrap_##function parameters

WRAP(void *, malloc, (size_t size)) { return is_failing("malloc") ? NULL : remember(__real_malloc(size)); }

WRAP(void *, calloc, (size_t count, size_t size)) {
    return is_failing("calloc") ? NULL : remember(__real_calloc(count, size));
}

WRAP(void *, realloc, (void *block, size_t size)) {
    if (is_failing("realloc")) return NULL;
    forget(block);
    return remember(__real_realloc(block, size));
}

WRAP(int, posix_memalign, (void **block, size_t alignment, size_t size)) {
    int error = is_failing("posix_memalign") ? ENOMEM : __real_posix_memalign(block, alignment, size);
    if (!error) remember(*block);
    return error;
}

WRAP(char *, strdup, (const char *text)) {
    return is_failing("strdup") ? NULL : remember(__real_strdup(text));
}

WRAP(int, asprintf, (char **text, const char *format, ...)) {
    if (is_failing("asprintf")) return -1;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(text, format, arguments);
    va_end(arguments);
    if (length >= 0) remember(*text);
    return length;
}

WRAP(FILE *, open_memstream, (char **text, size_t *size)) {
    return is_failing("open_memstream") ? NULL : __real_open_memstream(text, size);
}

WRAP(void, free, (void *block)) {
    if (block) forget(block);
    __real_free(block);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *traits, void *(*body)(void *), void *context)) {
    return is_failing("pthread_create") ? EAGAIN : __real_pthread_create(thread, traits, body, context);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
