// The tuning file in a device's cache folder, which docs/tuning.md describes.
#ifndef VXK_OPS_CONV3D_TUNING_H
#define VXK_OPS_CONV3D_TUNING_H

#include "device/device.h"

#define VXK_TUNING_FILE "tuning.txt"

// Copies the algorithm recorded for `problem`, if there is one. A device reads the file once. Call with the
// device locked.
bool vxk_tuning_find(vxk_device *device, const char *problem, char *algorithm, size_t size);

// Fails if vxk_tuning_store() could not work: there is no folder, it is read-only, or a newer voxkern wrote
// the file.
vxk_status vxk_tuning_check(const vxk_device *device);

// Adds or replaces one record, and keeps every other line. Call with the device locked.
vxk_status vxk_tuning_store(vxk_device *device, const char *problem, const char *algorithm,
                            const char *remark);

#endif
