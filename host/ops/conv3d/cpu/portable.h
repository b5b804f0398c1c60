// What the rows that run portable kernels share: offering, preparing and launching.
#ifndef VXK_OPS_CONV3D_CPU_PORTABLE_H
#define VXK_OPS_CONV3D_CPU_PORTABLE_H

#include "ops/conv3d/cpu/blocks.h"

// Writes the byte offsets of the terms that start at `tap`, which lies `voxel` staged voxels into its window.
// Returns how many they are.
typedef int (*vxk_term_lister)(const vxk_conv3d_op *op, int64_t tap, int64_t voxel, int *terms);

typedef struct vxk_portable_state {
    const vxk_kernel *kernel;
    conv3d_args args;
    vxk_buffer *weights, *terms, *taps;
    vxk_term_lister list_terms;
} vxk_portable_state;

static inline vxk_portable_state *vxk_portable_state_of(const vxk_conv3d_op *op) { return op->state; }

// Why the device cannot run portable kernels, or NULL.
const char *vxk_portable_declines(const vxk_conv3d_op *op);

// Why the problem cannot go through Winograd's transforms on any axis, or NULL.
const char *vxk_portable_winograd_declines(const vxk_conv3d_op *op);

// Offers `choice` at the cost of its best blocks, plus that of its weights: the plain ones, and `points`
// transformed ones per pair of channels. Returns why it cannot, or NULL.
const char *vxk_portable_offer(const vxk_conv3d_op *op, const vxk_block_scheme *scheme,
                               vxk_conv3d_choice choice, int64_t points, vxk_conv3d_offers *offers);

// Plans the blocks into the state's args, and packs the epilogue.
vxk_status vxk_portable_plan(vxk_conv3d_op *op, const vxk_block_scheme *scheme, int input_offset);

// Packs `floats` of weights, and the table of args.terms taps if the kernel has one.
vxk_status vxk_portable_pack(vxk_conv3d_op *op, int64_t floats, vxk_conv3d_packer pack_weights,
                             vxk_term_lister list_terms);

// Likewise for a Winograd kernel, whose packer ends with vxk_portable_pack_plain().
vxk_status vxk_portable_pack_transformed(vxk_conv3d_op *op, int64_t floats, vxk_conv3d_packer pack_weights,
                                         vxk_term_lister list_terms);

// The untransformed weights, from args.plain_weights on.
void vxk_portable_pack_plain(const vxk_conv3d_op *op, void *packed);

vxk_status vxk_portable_run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands);

// The panels of output channels, in the order in which the kernels go through them.
typedef struct vxk_panel {
    int64_t group;
    int64_t slice_first, slice_width; // all widths are whole vectors
    int64_t first, width;
} vxk_panel;

// Start from a panel of zeros.
bool vxk_next_panel(const vxk_conv3d_op *op, vxk_panel *panel);

// The panel's weights for one tap and input channel, with zeros past the last output. Returns their end.
float *vxk_portable_pack_term(const vxk_conv3d_op *op, const vxk_panel *panel, int64_t tap, int64_t channel,
                              float *to);

// Output channels in all panels together.
int64_t vxk_padded_outputs(const vxk_conv3d_op *op);

#endif
