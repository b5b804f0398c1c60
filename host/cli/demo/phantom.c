#include "phantom.h"

#include <math.h>

enum { SIZE = 128, LATTICE = 16, LESION_COUNT = 5 };

#define VOXEL_MM 1.5
#define NOISE 0.11F

// The scalp is as bright as white matter, so that brightness alone cannot tell the tissues apart.
static const float brightness[TISSUE_COUNT] = {
    [SCALP] = 0.75F, [FLUID] = 0.2F, [GREY_MATTER] = 0.48F, [WHITE_MATTER] = 0.75F, [LESION] = 1.05F};

// The volume spans -1 to 1 along x (rightwards), y (forwards) and z (upwards).
typedef struct point {
    float x, y, z;
} point;

// Each lies near a middle plane, so that previews show it.
static const point lesion_sites[LESION_COUNT] = {
    {0.34F, 0.25F, 0}, {-0.3F, -0.38F, 0}, {-0.3F, 0, 0.25F}, {0, 0.4F, -0.22F}, {0, -0.25F, 0.35F}};

typedef struct ellipsoid {
    point centre, radii;
} ellipsoid;

typedef struct anatomy {
    ellipsoid head, ventricle, lesions[LESION_COUNT];
    float lattice[LATTICE][LATTICE][LATTICE]; // of the smooth noise
} anatomy;

// The high bits of Knuth's 64-bit linear congruential generator.
static float uniform(uint64_t *state, float low, float high) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (float)(*state >> 40) * 0x1p-24F;
}

// Nearly normal, with a variance of 1.
static float normal(uint64_t *state) {
    float sum = 0;
    for (int i = 0; i < 3; i++) sum += uniform(state, -1, 1);
    return sum;
}

static point near(uint64_t *state, point mean, float spread) {
    mean.x += uniform(state, -spread, spread);
    mean.y += uniform(state, -spread, spread);
    mean.z += uniform(state, -spread, spread);
    return mean;
}

static void draw_anatomy(uint64_t *state, anatomy *a) {
    for (int z = 0; z < LATTICE; z++)
        for (int y = 0; y < LATTICE; y++)
            for (int x = 0; x < LATTICE; x++) a->lattice[z][y][x] = uniform(state, -1, 1);
    a->head.centre = near(state, (point){0}, 0.02F);
    a->head.radii = near(state, (point){0.76F, 0.9F, 0.8F}, 0.04F);
    a->ventricle.centre = near(state, (point){0.1F, 0, 0.03F}, 0.02F);
    a->ventricle.radii = near(state, (point){0.08F, 0.28F, 0.11F}, 0.02F);
    for (int i = 0; i < LESION_COUNT; i++) {
        a->lesions[i].centre = near(state, lesion_sites[i], 0.06F);
        a->lesions[i].radii = near(state, (point){0.1F, 0.1F, 0.1F}, 0.04F);
    }
}

static float blend(float a, float b, float t) { return a + (b - a) * t * t * (3 - 2 * t); }

// From -1 to 1, with about `frequency` bumps in a unit of length, which must be under 7.
static float smooth_noise(const anatomy *a, point p, float frequency) {
    const float middle = (LATTICE - 1) / 2.F;
    point at = {middle + p.x * frequency, middle + p.y * frequency, middle + p.z * frequency};
    int x = (int)at.x, y = (int)at.y, z = (int)at.z;
    float planes[2];
    for (int i = 0; i < 2; i++) {
        const float *row = &a->lattice[z + i][y][x], *next = &a->lattice[z + i][y + 1][x];
        float t = at.x - (float)x;
        planes[i] = blend(blend(row[0], row[1], t), blend(next[0], next[1], t), at.y - (float)y);
    }
    return blend(planes[0], planes[1], at.z - (float)z);
}

// 0 at the centre and 1 on the surface.
static float radius_in(const ellipsoid *e, point p) {
    float x = (p.x - e->centre.x) / e->radii.x, y = (p.y - e->centre.y) / e->radii.y,
          z = (p.z - e->centre.z) / e->radii.z;
    return sqrtf(x * x + y * y + z * z);
}

static tissue tissue_at(const anatomy *a, point p) {
    float radius = radius_in(&a->head, p);
    if (radius > 1) return AIR;
    if (radius > 0.93F) return SCALP;
    float bumps = smooth_noise(a, p, 5), depth = 0.88F - radius;
    // Folds run inwards from the brain's surface, wherever the noise crosses zero.
    float from_fold = 0.3F * fabsf(bumps) + 0.5F * fmaxf(depth - 0.16F, 0) - 0.012F;
    float below_surface = fminf(depth, from_fold);
    if (below_surface < 0) return FLUID;
    if (radius_in(&a->ventricle, (point){fabsf(p.x), p.y, p.z}) < 1 + 0.25F * bumps) return FLUID;
    for (int i = 0; i < LESION_COUNT; i++)
        if (radius_in(&a->lesions[i], p) < 1 + 0.4F * bumps) return LESION;
    return below_surface < 0.065F ? GREY_MATTER : WHITE_MATTER;
}

static float coordinate(int index) { return (float)(2 * (index % SIZE) + 1) / SIZE - 1; }

static vxk_status create_volume(vxk_dtype dtype, vxk_array *volume) {
    vxk_status status =
        vxk_array_create(&(vxk_tensor){.dtype = dtype, .rank = 3, .shape = {SIZE, SIZE, SIZE}}, volume);
    // NIfTI's codes for the scanner's coordinates and for millimetres.
    volume->geometry = (vxk_geometry){.nifti_version = 1, .qform_code = 1, .sform_code = 1, .space_unit = 2};
    for (int axis = 0; axis < 3; axis++)
        volume->geometry.qform[axis][axis] = volume->geometry.sform[axis][axis] = VOXEL_MM;
    return status;
}

vxk_status phantom_create(uint64_t seed, phantom *made) {
    *made = (phantom){0};
    vxk_status status = create_volume(VXK_F32, &made->scan);
    if (status == VXK_OK) status = create_volume(VXK_U8, &made->truth);
    if (status != VXK_OK) return status;

    // Seeds that are close would start with numbers that are close.
    uint64_t state = (seed + 1) * 0x9E3779B97F4A7C15U;
    anatomy a;
    draw_anatomy(&state, &a);
    float *scan = made->scan.tensor.data;
    uint8_t *truth = made->truth.tensor.data;
    for (int i = 0; i < SIZE * SIZE * SIZE; i++) {
        point p = {coordinate(i), coordinate(i / SIZE), coordinate(i / SIZE / SIZE)};
        truth[i] = (uint8_t)tissue_at(&a, p);
        // A scanner's gain drifts across the volume.
        float signal = truth[i] == AIR ? 0 : brightness[truth[i]] * (1 + 0.15F * smooth_noise(&a, p, 1));
        scan[i] = fabsf(signal + NOISE * normal(&state));
    }
    return VXK_OK;
}

void phantom_free(phantom *made) {
    vxk_array_free(&made->scan);
    vxk_array_free(&made->truth);
}
