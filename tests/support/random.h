// Seeded numbers that are the same on every platform.
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct test_random {
    uint64_t state; // any seed
} test_random;

// SplitMix64.
static inline uint64_t random_bits(test_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

// Both ends are included.
static inline int64_t random_int(test_random *random, int64_t low, int64_t high) {
    return low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

static inline bool random_chance(test_random *random, int percent) {
    return random_int(random, 0, 99) < percent;
}

// From -1 to 1.
static inline double random_real(test_random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-52 - 1;
}

#define RANDOM_PICK(random, array) (array)[random_int(random, 0, sizeof(array) / sizeof((array)[0]) - 1)]

#endif
