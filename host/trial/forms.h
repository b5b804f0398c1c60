// The forms that a parameter's value takes in the problem notation.
#ifndef VXK_TRIAL_FORMS_H
#define VXK_TRIAL_FORMS_H

#include <voxkern/operator.h>

enum { VXK_MAX_VALUE_TEXT = 256 };

typedef struct vxk_parameter vxk_parameter;

typedef struct vxk_form {
    vxk_status (*parse)(const vxk_parameter *parameter, const char *text, vxk_operator *op);
    // Appends to a text of VXK_MAX_VALUE_TEXT bytes. NULL if another parameter's text covers this one.
    void (*print)(const vxk_parameter *parameter, const vxk_operator *op, char *text);
} vxk_form;

struct vxk_parameter {
    vxk_operator_kind kind;
    const char *key;
    const vxk_form *form;
    size_t field;      // its offset in vxk_operator
    size_t companion;  // the offset of a list's length, or of the flag that turns a value on; or 0
    int64_t least;     // of whole numbers
    const char *words; // the names of an enum's values, joined by '|'
};

extern const vxk_form vxk_flag_form, vxk_word_form, vxk_type_form;
extern const vxk_form vxk_int_form, vxk_integer_form, vxk_triple_form, vxk_list_form, vxk_axes_form;
extern const vxk_form vxk_float_form, vxk_double_form, vxk_float_triple_form;

// The field of the first is a vxk_padding, and its companion the triples before and after. It prints both.
extern const vxk_form vxk_padding_form, vxk_far_padding_form;

extern const vxk_form vxk_activation_form, vxk_ranges_form, vxk_matmul_factor_form;

#endif
