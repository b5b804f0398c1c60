#include "base/file.h"

#include "base/error.h"
#include "base/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static vxk_status fail(const char *action, const char *path) {
    return VXK_FAIL(VXK_ERROR_FILE, "cannot %s %s: %s", action, path, strerror(errno));
}

static vxk_status join(char path[PATH_MAX], const char *folder, const char *name, const char *suffix) {
    if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) < PATH_MAX) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_FILE, "the path of %s in %.200s is too long", name, folder);
}

static vxk_status read_whole(FILE *file, const char *path, char **contents, size_t *size) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0) return fail("read", path);
    *contents = vxk_calloc(status.st_size + 1, 1);
    if (!*contents) return VXK_ERROR_MEMORY;
    *size = fread(*contents, 1, (size_t)status.st_size, file);
    if (!ferror(file)) return VXK_OK;
    free(*contents);
    *contents = NULL;
    return fail("read", path);
}

vxk_status vxk_file_load(const char *folder, const char *name, char **contents, size_t *size) {
    char path[PATH_MAX];
    *contents = NULL;
    VXK_TRY(join(path, folder, name, ""));
    FILE *file = fopen(path, "rbe");
    if (!file) return fail("read", path);
    vxk_status status = read_whole(file, path, contents, size);
    fclose(file);
    return status;
}

static void create_folders_of(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

vxk_status vxk_file_store(const char *folder, const char *name, const void *contents, size_t size) {
    char path[PATH_MAX], temporary[PATH_MAX];
    VXK_TRY(join(path, folder, name, ""));
    VXK_TRY(join(temporary, folder, name, ".XXXXXX"));
    create_folders_of(path);
    int descriptor = mkstemp(temporary);
    if (descriptor < 0) return fail("write", path);
    bool written = write(descriptor, contents, size) == (ssize_t)size;
    if (close(descriptor) == 0 && written && rename(temporary, path) == 0) return VXK_OK;
    vxk_status status = fail("write", path);
    unlink(temporary);
    return status;
}

bool vxk_file_exists(const char *folder, const char *name) {
    char path[PATH_MAX];
    return join(path, folder, name, "") == VXK_OK && access(path, F_OK) == 0;
}

vxk_status vxk_file_lock(const char *folder, const char *name, int *lock) {
    char path[PATH_MAX];
    VXK_TRY(join(path, folder, name, ""));
    create_folders_of(path);
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*lock < 0) return fail("write", path);
    if (TEMP_FAILURE_RETRY(flock(*lock, LOCK_EX)) == 0) return VXK_OK;
    vxk_status status = fail("lock", path);
    close(*lock);
    return status;
}

void vxk_file_unlock(int lock) {
    // Closing alone would leave it held by a child forked meanwhile.
    flock(lock, LOCK_UN);
    close(lock);
}
