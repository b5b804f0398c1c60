#include "onnx/files.h"

#include "base/error.h"
#include "base/memory.h"
#include "onnx/printable.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static vxk_status cannot_read(void) {
    return VXK_FAIL(errno == ENOMEM ? VXK_ERROR_MEMORY : VXK_ERROR_FILE, "cannot read it: %s",
                    strerror(errno));
}

// Looks first, since merely opening a FIFO or a device can block or have effects.
static vxk_status open_regular(const char *path, int *file, struct stat *about) {
    if (stat(path, about) != 0) return cannot_read();
    if (!S_ISREG(about->st_mode)) return VXK_FAIL(VXK_ERROR_FILE, "it is not a regular file");
    *file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return *file < 0 ? cannot_read() : VXK_OK;
}

static vxk_status read_range(int file, int64_t offset, size_t size, uint8_t *bytes) {
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(file, bytes + done, size - done, offset + (int64_t)done));
        if (got < 0) return cannot_read();
        if (got == 0) return VXK_FAIL(VXK_ERROR_FILE, "it became shorter while it was read");
        done += (size_t)got;
    }
    return VXK_OK;
}

static vxk_status read_model(int file, int64_t file_size, void **bytes, size_t *size) {
    if (file_size > (int64_t)ONNX_MAX_FILE_BYTES)
        return VXK_FAIL(VXK_ERROR_FILE, "it has %" PRId64 " bytes, and an ONNX file is under 2 GiB",
                        file_size);
    *size = (size_t)file_size;
    *bytes = vxk_calloc(file_size, 1);
    return *bytes ? read_range(file, 0, *size, *bytes) : VXK_ERROR_MEMORY;
}

vxk_status vxk_onnx_read_file(const char *path, void **bytes, size_t *size) {
    int file = -1;
    struct stat about;
    *bytes = NULL;
    VXK_TRY(open_regular(path, &file, &about));
    vxk_status status = read_model(file, about.st_size, bytes, size);
    close(file);
    return status;
}

static const char *entry_of(const VxkOnnx__Tensor *tensor, const char *key) {
    for (size_t i = 0; i < tensor->n_external_data; i++)
        if (!strcmp(tensor->external_data[i]->key, key)) return tensor->external_data[i]->value;
    return NULL;
}

// Leaves `count` as it is if the tensor has no such entry.
static vxk_status read_count(const VxkOnnx__Tensor *tensor, const char *key, int64_t *count) {
    const char *text = entry_of(tensor, key);
    if (!text) return VXK_OK;
    char *end = NULL;
    errno = 0;
    *count = strtoll(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_FILE, "the %s '%s' is not a count of bytes", key, SHOWN(text));
}

static bool climbs(const char *location) {
    for (const char *dots = strstr(location, ".."); dots; dots = strstr(dots + 1, ".."))
        if ((dots == location || dots[-1] == '/') && (!dots[2] || dots[2] == '/')) return true;
    return false;
}

// With the slash at its end.
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static vxk_status resolve_beside(const char *model_path, const char *name, char resolved[PATH_MAX]) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", (int)folder_length(model_path), model_path, name) >= PATH_MAX)
        return VXK_FAIL(VXK_ERROR_FILE, "its path is too long");
    return realpath(path, resolved) ? VXK_OK : cannot_read();
}

// A download cache links the model and its data to two files of another folder. That one is the model's
// folder too, though not what lies below it.
static vxk_status locate(const char *model_path, const char *location, char path[PATH_MAX]) {
    if (*location == '/' || climbs(location))
        return VXK_FAIL(VXK_ERROR_FILE,
                        "the path is absolute or has '..', and must stay inside the model's folder");
    char folder[PATH_MAX], model[PATH_MAX];
    VXK_TRY(resolve_beside(model_path, location, path));
    VXK_TRY(resolve_beside(model_path, ".", folder));
    if (!realpath(model_path, model)) return cannot_read();
    size_t length = strcmp(folder, "/") ? strlen(folder) : 0;
    bool below = !strncmp(path, folder, length) && (path[length] == '/' || !path[length]);
    bool beside = folder_length(path) == folder_length(model) && !strncmp(path, model, folder_length(model));
    return below || beside ? VXK_OK : VXK_FAIL(VXK_ERROR_FILE, "it is a link that leaves the model's folder");
}

typedef struct file_identity {
    uint64_t device, inode;
} file_identity;

static int compare_files(const void *a, const void *b) { return memcmp(a, b, sizeof(file_identity)); }

// Tensors may share bytes, but thousands that name the same ones must not multiply a small file.
static vxk_status raise_limit(onnx_folder *folder, onnx_pool *pool, const struct stat *about) {
    file_identity file = {about->st_dev, about->st_ino};
    if (tfind(&file, &folder->seen, compare_files)) return VXK_OK;
    file_identity *kept = vxk_onnx_allocate(pool, 1, sizeof file);
    if (!kept) return pool->status;
    *kept = file;
    if (!tsearch(kept, &folder->seen, compare_files)) return VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory");
    pool->limit += 2 * (uint64_t)about->st_size;
    return VXK_OK;
}

static vxk_status find_range(const VxkOnnx__Tensor *tensor, int64_t size, int64_t file_size,
                             int64_t *offset) {
    int64_t length = size;
    VXK_TRY(read_count(tensor, "offset", offset));
    VXK_TRY(read_count(tensor, "length", &length));
    if (length != size)
        return VXK_FAIL(VXK_ERROR_FILE, "the length is %" PRId64 " bytes, and the shape needs %" PRId64,
                        length, size);
    if (*offset > file_size - size)
        return VXK_FAIL(VXK_ERROR_FILE,
                        "it has %" PRId64 " bytes, too few for %" PRId64 " at offset %" PRId64, file_size,
                        size, *offset);
    return VXK_OK;
}

static vxk_status read_location(onnx_folder *folder, onnx_pool *pool, const VxkOnnx__Tensor *tensor,
                                const char *location, size_t size, uint8_t **bytes) {
    if (!folder->model_path)
        return VXK_FAIL(VXK_ERROR_FILE, "a model from memory has no folder to find it in");
    char path[PATH_MAX];
    int file = -1;
    int64_t offset = 0;
    struct stat about;
    VXK_TRY(locate(folder->model_path, location, path));
    VXK_TRY(open_regular(path, &file, &about));
    vxk_status status = find_range(tensor, (int64_t)size, about.st_size, &offset);
    if (status == VXK_OK) status = raise_limit(folder, pool, &about);
    if (status == VXK_OK) {
        *bytes = vxk_onnx_allocate(pool, size, 1);
        status = *bytes ? read_range(file, offset, size, *bytes) : pool->status;
    }
    close(file);
    return status;
}

vxk_status vxk_onnx_read_external(onnx_folder *folder, onnx_pool *pool, const VxkOnnx__Tensor *tensor,
                                  size_t size, uint8_t **bytes) {
    const char *location = entry_of(tensor, "location");
    if (!location) return VXK_FAIL(VXK_ERROR_FILE, "its external data have no location");
    vxk_status status = read_location(folder, pool, tensor, location, size, bytes);
    return status == VXK_OK ? status
                            : VXK_FAIL(status, "external file '%s': %s", SHOWN(location), vxk_last_error());
}

static void leave_to_pool(void *file) { (void)file; }

void vxk_onnx_close_folder(onnx_folder *folder) { tdestroy(folder->seen, leave_to_pool); }
