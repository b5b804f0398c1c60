#include "trial/values.h"

#include "base/error.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

vxk_status vxk_parse_either(const char *key, const char *text, const char *first, const char *second,
                            bool *is_second) {
    *is_second = strcasecmp(text, second) == 0;
    VXK_REQUIRE(*is_second || strcasecmp(text, first) == 0, "%s is '%.60s'; use %s or %s", key, text, first,
                second);
    return VXK_OK;
}
