// A made-up noisy scan of a head, with the true tissue of every voxel.
#ifndef VXK_CLI_DEMO_PHANTOM_H
#define VXK_CLI_DEMO_PHANTOM_H

#include <voxkern/io.h>

typedef enum tissue { AIR = 0, SCALP, FLUID, GREY_MATTER, WHITE_MATTER, LESION, TISSUE_COUNT } tissue;

typedef struct phantom {
    vxk_array scan;  // f32
    vxk_array truth; // u8
} phantom;

// Each seed gives another head. Free it after a failure too.
vxk_status phantom_create(uint64_t seed, phantom *made);
void phantom_free(phantom *made);

#endif
