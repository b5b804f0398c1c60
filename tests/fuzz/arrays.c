#include "fuzz/arrays.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>

void add_array_seeds(const char *name, const vxk_geometry *geometry) {
    uint64_t elements[2 * 3 * 2 * 2 * 2];
    for (size_t i = 0; i < VXK_COUNT(elements); i++) elements[i] = i * 0x0101010101010101;
    for (vxk_dtype dtype = VXK_F32; dtype <= VXK_BOOL; dtype++) {
        vxk_tensor tensor = {dtype, 1 + (int)dtype % 5, {2, 3, 2, 2, 2}, .data = elements};
        expect(vxk_file_write(fuzz_path(name), &tensor, geometry) == VXK_OK);
        add_seed_file(fuzz_path(name));
    }
}

bool read_input(const uint8_t *data, size_t size, vxk_array *array) {
    static char printed[BUFSIZ];
    setvbuf(stderr, printed, _IOFBF, sizeof printed);
    vxk_status status = vxk_array_read(input_file("input", data, size), array);
    size_t printed_bytes = __fpending(stderr);
    setvbuf(stderr, NULL, _IONBF, 0);
    expect(printed_bytes == 0);
    if (status != VXK_OK) expect_clear_refusal(status);
    return status == VXK_OK;
}

void expect_round_trip(const vxk_array *array, const char *name) {
    const vxk_tensor *first = &array->tensor;
    vxk_array again;
    size_t size = 0;
    expect(vxk_file_write(fuzz_path(name), first, &array->geometry) == VXK_OK);
    expect(vxk_array_read(fuzz_path(name), &again) == VXK_OK);
    expect(again.tensor.dtype == first->dtype && again.tensor.rank == first->rank);
    expect(memcmp(again.tensor.shape, first->shape, sizeof(int64_t) * (size_t)first->rank) == 0);
    expect(vxk_tensor_bytes(first, &size) == VXK_OK && memcmp(again.tensor.data, first->data, size) == 0);
    vxk_array_free(&again);
}
