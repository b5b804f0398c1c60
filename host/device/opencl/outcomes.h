// Whether launches ran to their end. A phone's watchdog may end one, and only its event then tells:
// clFinish() need not. Desktop drivers fail every later call instead, so their launches are spared the
// events.
#ifndef VXK_DEVICE_OPENCL_OUTCOMES_H
#define VXK_DEVICE_OPENCL_OUTCOMES_H

#include "device/device.h"
#include "device/opencl/api.h"

enum { VXK_WATCHED_LAUNCHES = 1024 };

typedef struct vxk_outcomes {
    cl_event events[VXK_WATCHED_LAUNCHES]; // a ring of the latest launches
    unsigned oldest, next;
    cl_int failure; // of any launch so far
} vxk_outcomes;

static inline bool vxk_outcomes_matter(const vxk_device *device) {
    return device->family == VXK_FAMILY_MALI || device->family == VXK_FAMILY_ADRENO;
}

// All three take the outcomes of a locked device. This one takes over the event.
void vxk_outcomes_watch(vxk_outcomes *outcomes, cl_event event);

// Fails from the first failed launch on, since the specification promises nothing of the context after it.
vxk_status vxk_outcomes_check(vxk_outcomes *outcomes);

void vxk_outcomes_release(vxk_outcomes *outcomes);

#endif
