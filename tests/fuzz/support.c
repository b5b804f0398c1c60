#include "fuzz/fuzz.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[PATH_MAX];

void give_up(const char *condition, const char *file, int line) {
    dprintf(STDERR_FILENO, "%s:%d: %s is false; the last error is: %s\n", file, line, condition,
            vxk_last_error());
    abort();
}

void expect_printable(const char *text) {
    for (; *text; text++) expect(!iscntrl((unsigned char)*text));
}

void expect_clear_refusal(vxk_status status) {
    expect(status != VXK_OK && *vxk_last_error());
    expect_printable(vxk_last_error());
}

static void remove_folder(void) {
    DIR *entries = opendir(folder);
    expect(entries);
    for (const struct dirent *entry; (entry = readdir(entries));) unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
    rmdir(folder);
}

const char *fuzz_folder(void) {
    if (folder[0]) return folder;
    // In memory, since written files are synced.
    snprintf(folder, sizeof folder, "/dev/shm/voxkern-fuzz-XXXXXX");
    expect(mkdtemp(folder) && atexit(remove_folder) == 0);
    return folder;
}

const char *fuzz_path(const char *name) {
    static char path[PATH_MAX];
    expect(snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name) < PATH_MAX);
    return path;
}

const char *input_file(const char *name, const void *data, size_t size) {
    const char *path = fuzz_path(name);
    unlink(path);
    FILE *file = fopen(path, "wbe");
    expect(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}

void add_seed_file(const char *path) {
    static char contents[1 << 20];
    FILE *file = fopen(path, "rbe");
    expect(file);
    size_t size = fread(contents, 1, sizeof contents, file);
    expect(feof(file) && fclose(file) == 0);
    add_seed(contents, size);
}
