// Reading the steps of elementwise nodes, for fusion.
#ifndef VXK_GRAPH_STEPS_H
#define VXK_GRAPH_STEPS_H

#include "graph/graph.h"
#include "ops/elementwise/chain.h"

enum { VXK_NORM_STEPS = 3 };

// Element `channel` of a constant that has one element, or one axis longer than 1.
double vxk_read_channel(const vxk_tensor *constant, int64_t channel);

// Whether the node's first step multiplies or shifts each channel along `axis` by a finite constant.
bool vxk_step_is_linear(const vxk_node *node, int axis);

// Follows value * gain + offset with that step.
void vxk_apply_linear_step(const vxk_node *node, int64_t channel, double *gain, double *offset);

// Follows `activation` with `step`, if the two together are an activation.
bool vxk_extend_activation(vxk_activation *activation, const vxk_step *step);

// Takes the first step off the node, with the input that it reads.
void vxk_drop_first_step(vxk_node *node);

void vxk_drop_input(vxk_node *node, size_t index);

#endif
