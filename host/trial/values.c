#include "trial/values.h"

#include "base/text.h"
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_REALS_TEXT = 128 };

vxk_status vxk_parse_list(const char *key, const char *text, int64_t least, int64_t values[VXK_MAX_RANK],
                          int *count) {
    *count = 0;
    for (const char *at = text; *text; at++) {
        VXK_REQUIRE(*count < VXK_MAX_RANK, "%s is '%.60s', more than %d numbers", key, text, VXK_MAX_RANK);
        char *end = NULL;
        errno = 0;
        int64_t value = strtoll(at, &end, 10);
        VXK_REQUIRE(end > at && strchr("xX,", *end), "%s is '%.60s'; it takes whole numbers", key, text);
        VXK_REQUIRE(errno == 0, "%s is '%.60s', which overflows", key, text);
        VXK_REQUIRE(value >= least, "%s is '%.60s'; the least is %" PRId64, key, text, least);
        values[(*count)++] = value;
        at = end;
        if (!*at) break;
    }
    return VXK_OK;
}

vxk_status vxk_parse_triple(const char *key, const char *text, int64_t least, int64_t values[3]) {
    int64_t list[VXK_MAX_RANK];
    int count = 0;
    VXK_TRY(vxk_parse_list(key, text, least, list, &count));
    VXK_REQUIRE(count == 1 || count == 3, "%s is '%.60s'; it takes one number or three, as in 1x2x2", key,
                text);
    for (int i = 0; i < 3; i++) values[i] = list[count == 3 ? i : 0];
    return VXK_OK;
}

vxk_status vxk_parse_integer(const char *key, const char *text, int64_t least, int64_t *value) {
    int64_t list[VXK_MAX_RANK];
    int count = 0;
    VXK_TRY(vxk_parse_list(key, text, least, list, &count));
    VXK_REQUIRE(count == 1, "%s is '%.60s'; it takes one number", key, text);
    *value = list[0];
    return VXK_OK;
}

vxk_status vxk_parse_int32(const char *key, const char *text, int32_t *value) {
    int64_t wide = 0;
    VXK_TRY(vxk_parse_integer(key, text, -INT32_MAX, &wide));
    VXK_REQUIRE(wide <= INT32_MAX, "%s is '%.60s', which overflows", key, text);
    *value = (int32_t)wide;
    return VXK_OK;
}

vxk_status vxk_parse_reals(const char *key, const char *text, int count, float *values) {
    const char *at = text;
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        values[i] = strtof(at, &end);
        VXK_REQUIRE(end > at && *end == (i + 1 < count ? ':' : '\0'), "%s is '%.60s'; it takes %s", key, text,
                    count == 1 ? "a number" : "two numbers, as in 0:6");
        at = end + 1;
    }
    return VXK_OK;
}

vxk_status vxk_parse_real_triple(const char *key, const char *text, float values[3]) {
    // Cut up first, since strtof() would read 0x2 as one number.
    char copy[MAX_REALS_TEXT], *rest = copy;
    bool fits = snprintf(copy, sizeof copy, "%s", text) < MAX_REALS_TEXT;
    int count = 0;
    for (; fits && rest && count < 3; count++)
        VXK_TRY(vxk_parse_reals(key, strsep(&rest, "xX,"), 1, &values[count]));
    VXK_REQUIRE(!rest && count != 2, "%s is '%.60s'; it takes one number or three, as in 1x0.5x0.5", key,
                text);
    if (count == 1) values[1] = values[2] = values[0];
    return VXK_OK;
}

vxk_status vxk_parse_word(const char *key, const char *text, const char *words, int *index) {
    char choices[256] = "";
    for (int i = 0; *words; i++) {
        size_t length = strcspn(words, "|");
        if (strncasecmp(text, words, length) == 0 && !text[length]) {
            *index = i;
            return VXK_OK;
        }
        vxk_append(choices, sizeof choices, "%s%.*s",
                   i == 0          ? ""
                   : words[length] ? ", "
                                   : " or ",
                   (int)length, words);
        words += length + (words[length] != 0);
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "%s is '%.60s'; use %s", key, text, choices);
}

vxk_status vxk_parse_dtype(const char *text, vxk_dtype *dtype) {
    for (vxk_dtype candidate = VXK_F32; vxk_dtype_name(candidate); candidate++) {
        if (strcasecmp(text, vxk_dtype_name(candidate)) != 0) continue;
        *dtype = candidate;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "unknown type '%.40s'; the usual ones are f32, f16, u8, s8 and s32",
                    text);
}

void vxk_append_list(char *text, size_t size, const int64_t *values, int count) {
    for (int i = 0; i < count; i++) vxk_append(text, size, "%s%" PRId64, i ? "x" : "", values[i]);
}

void vxk_append_real(char *text, size_t size, float value) {
    char brief[32];
    snprintf(brief, sizeof brief, "%g", value);
    vxk_append(text, size, "%.*g", strtof(brief, NULL) == value ? FLT_DIG : FLT_DECIMAL_DIG, value);
}
