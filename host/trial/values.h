// The values of the problem notation. `key` is what messages call the value.
#ifndef VXK_TRIAL_VALUES_H
#define VXK_TRIAL_VALUES_H

#include <voxkern/tensor.h>

// Up to VXK_MAX_RANK numbers from `least` up, joined by 'x' or ','. No text is no numbers.
vxk_status vxk_parse_list(const char *key, const char *text, int64_t least, int64_t values[VXK_MAX_RANK],
                          int *count);

// One number stands for three.
vxk_status vxk_parse_triple(const char *key, const char *text, int64_t least, int64_t values[3]);

vxk_status vxk_parse_integer(const char *key, const char *text, int64_t least, int64_t *value);
vxk_status vxk_parse_int32(const char *key, const char *text, int32_t *value);

// Exactly `count` real numbers, joined by ':'.
vxk_status vxk_parse_reals(const char *key, const char *text, int count, float *values);

// Three real numbers joined by 'x' or ',', or one that stands for three.
vxk_status vxk_parse_real_triple(const char *key, const char *text, float values[3]);

// Which of `words`, joined by '|', the text is, in any case.
vxk_status vxk_parse_word(const char *key, const char *text, const char *words, int *index);

vxk_status vxk_parse_dtype(const char *text, vxk_dtype *dtype);

// Both append to `text` what the functions above read back.
void vxk_append_list(char *text, size_t size, const int64_t *values, int count);
void vxk_append_real(char *text, size_t size, float value);

#endif
