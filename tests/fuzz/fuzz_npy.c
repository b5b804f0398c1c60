// The .npy reader.
#include "fuzz/arrays.h"
#include <stdio.h>

void make_seeds(void) {
    add_array_seeds("seed.npy", NULL);
    static const char *const headers[] = {
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3, 4), }",
        "{\"shape\": (2L, 0L), \"fortran_order\": True, \"descr\": \"=f8\"}",
        "{'descr': '<f2', 'fortran_order': False, 'shape': (), }",
    };
    for (size_t i = 0; i < VXK_COUNT(headers); i++) {
        enum { PREFIX = 12, HEADER = 116, ELEMENTS = 48 };
        char file[PREFIX + HEADER + ELEMENTS] = {0};
        snprintf(file, sizeof file, "\x93NUMPY\2%c%c%c%c%c%-*s", 0, HEADER, 0, 0, 0, HEADER, headers[i]);
        add_seed(file, sizeof file);
    }
}

void try_input(const uint8_t *data, size_t size) {
    vxk_array array;
    if (!read_input(data, size, &array)) return;
    expect_round_trip(&array, "again.npy");
    vxk_status status = vxk_array_convert(&array, VXK_F16);
    if (status != VXK_OK) expect_clear_refusal(status);
    vxk_array_free(&array);
}
