// Files in a scratch folder, which is the working folder.
#ifndef TESTS_COMMAND_FILES_H
#define TESTS_COMMAND_FILES_H

#include "support/harness.h"
#include "support/tensors.h"
#include <voxkern/io.h>

int enter_scratch_folder(void **state);
#define IN_SCRATCH_FOLDER(test) cmocka_unit_test_setup(test, enter_scratch_folder)

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

// Returns the size. A NUL follows the bytes.
size_t read_bytes(const char *path, void *bytes, size_t capacity);

// Hidden ones too.
int count_files(void);

// Writes seeded values, and returns them for the caller to free.
test_tensor write_random(const char *path, vxk_tensor like, const vxk_geometry *geometry);

// The file has the type, the shape and the bits of `expected`.
void assert_file_holds(const char *path, const vxk_tensor *expected);

// Reading fails with a message that names the file and holds `cause`.
void assert_unreadable(const char *path, const char *cause);

// Every shorter start of the file is refused.
void assert_truncations_fail(const char *path);

#endif
