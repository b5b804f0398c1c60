// What the targets for .npy and NIfTI share.
#ifndef TESTS_FUZZ_ARRAYS_H
#define TESTS_FUZZ_ARRAYS_H

#include "fuzz/fuzz.h"
#include <voxkern/io.h>

// Adds a small array of each type, in ranks from 1 to 5, in the format of the name's ending.
void add_array_seeds(const char *name, const vxk_geometry *geometry);

// Returns false for a clear refusal. Reading must print nothing.
bool read_input(const uint8_t *data, size_t size, vxk_array *array);

// Written under this name and read again, the array must have the same shape and bytes.
void expect_round_trip(const vxk_array *array, const char *name);

#endif
