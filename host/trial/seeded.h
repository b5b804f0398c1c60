// Values that look random, and are the same on every machine.
#ifndef VXK_TRIAL_SEEDED_H
#define VXK_TRIAL_SEEDED_H

#include <voxkern/tensor.h>

void vxk_seed_bytes(void *data, size_t size, uint64_t *state);

// Fills a dense tensor uniformly over `centre` +- `spread`. Integers wrap, and a bool is the lowest bit.
void vxk_seed_values(const vxk_tensor *tensor, double centre, double spread, uint64_t *state);

#endif
