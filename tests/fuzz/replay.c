// Stands in for libFuzzer: tries each seed whole, cut short, and with a few bytes changed.
#include "fuzz/fuzz.h"
#include "support/random.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VARIANTS = 200, MAX_CHANGES = 4 };
static int seed_count;

static void try_variant(const uint8_t *seed, size_t size, test_random *random) {
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff, '9', '-', '\n'};
    if (random_chance(random, 25)) size = (size_t)random_int(random, 1, (int64_t)size);
    uint8_t *variant = malloc(size);
    expect(variant);
    memcpy(variant, seed, size);
    for (int64_t changes = random_int(random, 1, MAX_CHANGES); changes > 0; changes--) {
        uint8_t byte = random_chance(random, 50) ? RANDOM_PICK(random, edges) : (uint8_t)random_bits(random);
        variant[random_int(random, 0, (int64_t)size - 1)] = byte;
    }
    try_input(variant, size);
    free(variant);
}

void add_seed(const void *data, size_t size) {
    test_random random = {(uint64_t)++seed_count};
    try_input(data, size);
    for (int i = 0; i < VARIANTS; i++) try_variant(data, size, &random);
}

int main(void) {
    make_seeds();
    printf("%d seeds, each with %d variants\n", seed_count, VARIANTS);
    return seed_count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
