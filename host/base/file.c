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

enum { MAX_FILE_SIZE = 256 << 20 };

static vxk_status fail(const char *action, const char *path) {
    return VXK_FAIL(VXK_ERROR_FILE, "cannot %s %s: %s", action, path, strerror(errno));
}

static vxk_status join(char path[PATH_MAX], const char *folder, const char *name, const char *suffix) {
    if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) < PATH_MAX) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_FILE, "the path of %s in %.200s is too long", name, folder);
}

// A cached program is code that will run, so a file counts only if nobody else can have written it.
static vxk_status check_own(int descriptor, const char *path, struct stat *status) {
    if (fstat(descriptor, status) != 0) return fail("read", path);
    bool shared = status->st_mode & S_IWOTH || (status->st_mode & S_IWGRP && status->st_gid != getegid());
    const char *fault = !S_ISREG(status->st_mode)                            ? "is not a regular file"
                        : status->st_uid != geteuid() && status->st_uid != 0 ? "belongs to another user"
                        : shared                                             ? "can be written by other users"
                        : status->st_size > MAX_FILE_SIZE                    ? "is larger than 256 MiB"
                                                                             : NULL;
    return fault ? VXK_FAIL(VXK_ERROR_FILE, "%s %s", path, fault) : VXK_OK;
}

// Neither follows a link nor waits for a pipe.
static vxk_status open_own(const char *path, int flags, int *descriptor, struct stat *status) {
    *descriptor = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
    if (*descriptor < 0 && errno == ELOOP) return VXK_FAIL(VXK_ERROR_FILE, "%s is a symbolic link", path);
    if (*descriptor < 0) return fail(flags & O_CREAT ? "write" : "read", path);
    vxk_status result = check_own(*descriptor, path, status);
    if (result != VXK_OK) close(*descriptor);
    return result;
}

static vxk_status read_whole(int descriptor, const char *path, size_t most, char **contents, size_t *size) {
    *contents = vxk_calloc((int64_t)most + 1, 1);
    if (!*contents) return VXK_ERROR_MEMORY;
    ssize_t got = 0;
    *size = 0;
    while ((got = TEMP_FAILURE_RETRY(read(descriptor, *contents + *size, most - *size))) > 0)
        *size += (size_t)got;
    if (got == 0) return VXK_OK;
    vxk_status status = fail("read", path);
    free(*contents);
    *contents = NULL;
    return status;
}

vxk_status vxk_file_load(const char *folder, const char *name, char **contents, size_t *size) {
    char path[PATH_MAX];
    int descriptor = -1;
    struct stat file;
    *contents = NULL;
    VXK_TRY(join(path, folder, name, ""));
    VXK_TRY(open_own(path, O_RDONLY, &descriptor, &file));
    vxk_status status = read_whole(descriptor, path, (size_t)file.st_size, contents, size);
    close(descriptor);
    return status;
}

static bool write_whole(int descriptor, const char *contents, size_t size) {
    for (ssize_t put = 0; size > 0; contents += put, size -= (size_t)put)
        if ((put = TEMP_FAILURE_RETRY(write(descriptor, contents, size))) < 0) return false;
    return true;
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
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0) return fail("write", path);
    bool written = write_whole(descriptor, contents, size);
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
    VXK_TRY(open_own(path, O_RDWR | O_CREAT, lock, &(struct stat){0}));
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
