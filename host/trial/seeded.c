#include "trial/seeded.h"

#include "tensor/element.h"
#include "tensor/tensor.h"
#include <string.h>

// SplitMix64.
static uint64_t next_random(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

void vxk_seed_bytes(void *data, size_t size, uint64_t *state) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits = next_random(state);
        memcpy((char *)data + at, &bits, size - at < sizeof bits ? size - at : sizeof bits);
    }
}

void vxk_seed_values(const vxk_tensor *tensor, double centre, double spread, uint64_t *state) {
    vxk_dtype dtype = tensor->dtype;
    for (int64_t i = 0, count = vxk_element_count(tensor); i < count; i++) {
        double value = centre + spread * ((double)(int64_t)(next_random(state) >> 11) * 0x1p-52 - 1);
        if (vxk_is_float(dtype))
            vxk_write_element(tensor->data, dtype, i, value);
        else
            vxk_write_integer(tensor->data, dtype, i,
                              dtype == VXK_BOOL ? (int64_t)value & 1 : (int64_t)value);
    }
}
