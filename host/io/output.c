#include "io/stream.h"

#include "base/error.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static vxk_status fail(void) { return VXK_FAIL(VXK_ERROR_FILE, "%s", strerror(errno)); }

// Unlike mkstemp(), this leaves the permissions to the user's umask.
static int create_beside(const char *path, char temporary[PATH_MAX]) {
    static atomic_uint serial;
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    for (;;) {
        if (snprintf(temporary, PATH_MAX, "%.*s.voxkern-%d-%u.tmp", folder_length, path, (int)getpid(),
                     atomic_fetch_add(&serial, 1)) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
}

static vxk_status write_parts(int descriptor, bool compresses, vxk_bytes header, vxk_bytes body) {
    int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (own < 0) return fail();
    gzFile file = gzdopen(own, compresses ? "wb1" : "wbT");
    if (!file) {
        close(own);
        return VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for a stream");
    }
    bool written = gzfwrite(header.data, 1, header.size, file) == header.size &&
                   gzfwrite(body.data, 1, body.size, file) == body.size;
    vxk_status status = written ? VXK_OK : fail();
    if (gzclose(file) != Z_OK && status == VXK_OK) status = fail();
    return status;
}

vxk_status vxk_output_check(const char *path) {
    char folder[PATH_MAX];
    struct stat old;
    bool replaces = realpath(path, folder) && stat(folder, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode)) return VXK_FAIL(VXK_ERROR_FILE, "it is not a regular file");
    if (replaces && access(folder, W_OK) != 0) return fail();
    if (!replaces && errno != ENOENT) return fail();
    if (!replaces) snprintf(folder, sizeof folder, "%s", path);
    const char *parent = dirname(folder);
    if (access(parent, W_OK | X_OK) == 0) return VXK_OK;
    return errno == ENOENT ? VXK_FAIL(VXK_ERROR_FILE, "the folder %s does not exist", parent) : fail();
}

vxk_status vxk_output_write(const char *path, bool compresses, vxk_bytes header, vxk_bytes body) {
    VXK_TRY(vxk_output_check(path));
    // A file that is replaced keeps its permissions, and a link to it stays a link.
    char target[PATH_MAX], temporary[PATH_MAX];
    struct stat old;
    bool replaces = realpath(path, target) && stat(target, &old) == 0;
    if (replaces) path = target;

    int descriptor = create_beside(path, temporary);
    if (descriptor < 0) return fail();
    if (replaces) fchmod(descriptor, old.st_mode & ACCESSPERMS);
    vxk_status status = write_parts(descriptor, compresses, header, body);
    if (status == VXK_OK && fsync(descriptor) != 0) status = fail();
    if (close(descriptor) != 0 && status == VXK_OK) status = fail();
    if (status == VXK_OK && rename(temporary, path) != 0) status = fail();
    if (status != VXK_OK) unlink(temporary);
    return status;
}
