// voxkern: 3D neural networks and their operators, on OpenCL devices and on the host CPU.
//
// Conventions of the whole API:
// - A zero in a parameter struct means the default, and a NULL struct means all defaults. Structs and what
//   they point to need only outlive the call.
// - A call that fails returns a status, and vxk_last_error() names the cause. Bad arguments are found before
//   any output is written.
// - Any thread may use any handle. Calls on one device run one at a time.
// - Every destroy function accepts NULL. Handles may be destroyed in any order.
#ifndef VOXKERN_VOXKERN_H
#define VOXKERN_VOXKERN_H

#include <voxkern/buffer.h>
#include <voxkern/device.h>
#include <voxkern/graph.h>
#include <voxkern/model.h>
#include <voxkern/operator.h>
#include <voxkern/plan.h>
#include <voxkern/status.h>
#include <voxkern/tensor.h>

#endif
