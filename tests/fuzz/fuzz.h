// A fuzz target is a file fuzz_NAME.c that defines the first two functions. `./dev fuzz NAME` runs it under
// libFuzzer, and CTest runs it on its seeds and on seeded damage to them.
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/error.h"
#include "base/numbers.h"
#include <voxkern/voxkern.h>

// Calls add_seed() with valid inputs.
void make_seeds(void);

// Must survive any bytes.
void try_input(const uint8_t *data, size_t size);

void add_seed(const void *data, size_t size);
void add_seed_file(const char *path);

// Aborts, so that libFuzzer keeps the input.
#define expect(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *condition, const char *file, int line);

// One line without control characters, as the message of a refusal has to be.
void expect_printable(const char *text);
void expect_clear_refusal(vxk_status status);

// A private folder that lasts until exit, and a path in it that lasts until the next call.
const char *fuzz_folder(void);
const char *fuzz_path(const char *name);

// Puts the bytes in a file of that folder, and returns its path.
const char *input_file(const char *name, const void *data, size_t size);

#endif
