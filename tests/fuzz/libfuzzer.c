// The entry points of libFuzzer. The seeds go into the corpus folder, which is the last argument.
#include "fuzz/fuzz.h"
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static const char *corpus;

void add_seed(const void *data, size_t size) {
    static int count;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%d", corpus, count++);
    FILE *file = fopen(path, "wbe");
    expect(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    struct stat status;
    corpus = (*arguments)[*count - 1];
    if (stat(corpus, &status) == 0 && S_ISDIR(status.st_mode)) make_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_input(data, size);
    return 0;
}
