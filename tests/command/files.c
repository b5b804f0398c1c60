#include "files.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int enter_scratch_folder(void **state) {
    (void)state;
    return chdir(scratch_folder().text);
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

size_t read_bytes(const char *path, void *bytes, size_t capacity) {
    FILE *file = fopen(path, "rb");
    if (!file) fail_test("%s is not there", path);
    size_t size = fread(bytes, 1, capacity - 1, file);
    assert_true(feof(file));
    fclose(file);
    ((char *)bytes)[size] = '\0';
    return size;
}

int count_files(void) {
    glob_t found;
    assert_int_equal(glob("*", GLOB_PERIOD, NULL, &found), 0);
    int count = (int)found.gl_pathc - 2; // . and ..
    globfree(&found);
    return count;
}

test_tensor write_random(const char *path, vxk_tensor like, const vxk_geometry *geometry) {
    static test_random random;
    test_tensor tensor = dense_tensor(like);
    fill_random(&tensor.view, &random);
    assert_ok(vxk_file_write(path, &tensor.view, geometry));
    return tensor;
}

void assert_file_holds(const char *path, const vxk_tensor *expected) {
    vxk_array array;
    assert_ok(vxk_array_read(path, &array));
    assert_int_equal(array.tensor.dtype, expected->dtype);
    assert_int_equal(array.tensor.rank, expected->rank);
    for (int i = 0; i < expected->rank; i++) assert_int_equal(array.tensor.shape[i], expected->shape[i]);
    assert_same_bits(&array.tensor, expected);
    vxk_array_free(&array);
}

void assert_unreadable(const char *path, const char *cause) {
    vxk_array array;
    assert_fails(vxk_array_read(path, &array), VXK_ERROR_FILE, cause);
    assert_contains(vxk_last_error(), path);
    assert_null(array.tensor.data);
}

void assert_truncations_fail(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    for (off_t size = status.st_size - 1; size >= 0; size--) {
        assert_int_equal(truncate(path, size), 0);
        assert_unreadable(path, size ? "truncated" : "empty");
    }
}
