#include "device/opencl/outcomes.h"

// Returns whether the oldest launch has ended, well or not.
static bool note_oldest(vxk_outcomes *o) {
    cl_int state = CL_COMPLETE;
    cl_int result = vxk_cl.GetEventInfo(o->events[o->oldest % VXK_WATCHED_LAUNCHES],
                                        CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (result != CL_SUCCESS) state = result;
    if (state < 0 && !o->failure) o->failure = state;
    return state <= CL_COMPLETE;
}

static void drop_oldest(vxk_outcomes *o) {
    vxk_cl.ReleaseEvent(o->events[o->oldest++ % VXK_WATCHED_LAUNCHES]);
}

void vxk_outcomes_watch(vxk_outcomes *outcomes, cl_event event) {
    if (outcomes->next - outcomes->oldest == VXK_WATCHED_LAUNCHES) {
        note_oldest(outcomes);
        drop_oldest(outcomes);
    }
    outcomes->events[outcomes->next++ % VXK_WATCHED_LAUNCHES] = event;
}

vxk_status vxk_outcomes_check(vxk_outcomes *outcomes) {
    while (outcomes->oldest != outcomes->next && note_oldest(outcomes)) drop_oldest(outcomes);
    if (!outcomes->failure) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_DEVICE, "the driver ended a kernel with OpenCL error %d; open the device again",
                    outcomes->failure);
}

void vxk_outcomes_release(vxk_outcomes *outcomes) {
    while (outcomes->oldest != outcomes->next) drop_oldest(outcomes);
}
