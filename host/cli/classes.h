#ifndef VXK_CLI_CLASSES_H
#define VXK_CLI_CLASSES_H

#include <voxkern/io.h>

// Prints the best classes of each batch entry, if `result` has the shape of a classifier's scores or, with
// `are_labels`, of their argmax. It leaves `result` as f32.
int cli_print_classes(vxk_array *result, bool are_labels);

#endif
