// A plan: a list of calls whose tensors all have their places.
#ifndef VXK_GRAPH_PLAN_H
#define VXK_GRAPH_PLAN_H

#include "graph/placement.h"
#include "ops/conv3d/fusion.h"
#include <voxkern/plan.h>

// One layer's call.
typedef struct vxk_task {
    vxk_node_kind kind;
    vxk_operator op;
    vxk_conv3d_op *convolution;
    vxk_conv3d_fusion fusion;
    vxk_layout layout; // for which the convolution was created
    size_t first;      // of its operands: the inputs, the output, and a convolution's moments
    size_t input_count;
    double work; // an estimate of its time, in flops
} vxk_task;

struct vxk_plan {
    vxk_device *device;
    bool runs; // an estimate does not
    vxk_plan_info info;
    vxk_tensor *arguments; // the inputs, then the outputs
    vxk_layer *layers;
    vxk_task *tasks;
    double work;

    size_t operand_count;
    vxk_tensor *operands;
    int *operand_arguments; // which of the run's tensors takes the operand's place, or -1

    vxk_arena activations, constants;
    vxk_conv3d_op **convolutions; // for each value
    size_t value_count;
};

// Fills in the tasks, their operands and their layers, and adds up the work.
vxk_status vxk_list_tasks(vxk_plan *plan, const vxk_graph *graph, const vxk_placement *placement,
                          vxk_layout layout);

// `operands` are the task's, and `node` is what it computes.
void vxk_describe_layer(const vxk_node *node, const vxk_task *task, const vxk_tensor *operands,
                        vxk_layer *layer);

#endif
