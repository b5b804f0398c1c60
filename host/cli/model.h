// What the commands that take a model share.
#ifndef VXK_CLI_MODEL_H
#define VXK_CLI_MODEL_H

#include "cli.h"
#include <voxkern/segment.h>

#define MIB 0x1p20

#define PRECISION_OPTION                                                                                     \
    { "precision", "f32|f16", "the type between layers (default f32)", 0 }
#define SHAPE_OPTION                                                                                         \
    { "shape", "1x1x96x96x96", "the inputs' shapes, separated by commas; a short one gives the last axes", 0 }

// Reads --precision.
int cli_load_model(vxk_device *device, const cli_arguments *arguments, const char *path,
                   bool keeps_unsupported, vxk_model **model);

// The type and shape of each input, for the caller to free. Dynamic axes that --shape does not set are 1 for
// the batch and the channels, and 128 for the others.
int cli_model_inputs(const cli_arguments *arguments, const vxk_model *model, vxk_tensor **inputs);

// Reads "96x96x64", and returns what follows it, or NULL if there are not 1 to VXK_MAX_RANK extents.
const char *cli_read_extents(const char *text, vxk_shape *shape);

void cli_print_extents(const int64_t *extents, int count);

// A column of 17 characters. `limits` is zero on the reference device.
void cli_print_share(const vxk_limits *limits, double flops, double bytes, double seconds);

// Measures the device's limits and prints them.
int cli_measure_limits(vxk_device *device, vxk_limits *limits);

// A line for each layer and one for all. `seconds` are those of `runs` runs together.
void cli_print_layers(const vxk_plan_info *plan, const double *seconds, size_t runs,
                      const vxk_limits *limits);

#endif
