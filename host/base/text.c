#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void vxk_append(char *text, size_t size, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

vxk_shape_text vxk_format_list(const int64_t *values, int count) {
    vxk_shape_text list = {"["};
    for (int i = 0; i < count; i++)
        vxk_append(list.text, sizeof list, "%s%" PRId64, i ? ", " : "", values[i]);
    vxk_append(list.text, sizeof list, "]");
    return list;
}

// Those that move the cursor, break a line or turn the direction of writing.
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// The bytes of the first character, or 0 if it is not a printable one.
static size_t printable_length(const char *text) {
    uint32_t code = (unsigned char)text[0];
    if (code < 0x80) return !is_control(code);
    size_t length = 2 + (code >= 0xe0) + (code >= 0xf0);
    if (code < 0xc0 || code >= 0xf8) return 0;
    code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool valid = code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return valid && !is_control(code) ? length : 0;
}

void vxk_make_printable(char *text) {
    while (*text) {
        size_t length = printable_length(text);
        if (!length) *text = *text >= '\t' && *text <= '\r' ? ' ' : '?';
        text += length ? length : 1;
    }
}

const char *vxk_setting(const char *given, const char *variable) {
    if (given) return given;
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}
