// One warp multiplies 16 rows by 8 columns of STEP_QUADS quads, the way the build options ask, so that the
// host can check a vendor's instructions before any result depends on them.
#include "gpu/mma.h"
#include "gpu/weights.h"

WAVE_ATTRIBUTE kernel void trial(global const uint4 *rows, WEIGHTS columns, global sum *product,
                                 const uint pitch) {
    uint g = get_global_id(0) / 4, t = get_global_id(0) % 4;
    sum sums[2][2] = {{0, 0}, {0, 0}};
#ifdef MMA
    multiply_in_warp(rows[g * STEP_QUADS + t], rows[(g + 8) * STEP_QUADS + t], columns[g * STEP_QUADS + t],
                     sums[0], sums[1]);
#else
    for (int q = 0; q < STEP_QUADS; q++)
        UNROLLED_FOR (int i = 0; i < 2; i++)
            UNROLLED_FOR (int j = 0; j < 2; j++)
                sums[i][j] =
                    multiply_add_quads(rows[(g + 8 * i) * STEP_QUADS + q],
                                       READ_WEIGHTS(columns, (2 * t + j) * STEP_QUADS, q), sums[i][j]);
#endif
    UNROLLED_FOR (int i = 0; i < 2; i++)
        UNROLLED_FOR (int j = 0; j < 2; j++) product[(g + 8 * i) * pitch + 2 * t + j] = sums[i][j];
}
