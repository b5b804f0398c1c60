#include "ops/conv3d/tuning.h"

#include "base/file.h"
#include "base/memory.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, MAX_HEADING = 512 };
static const char version_prefix[] = "voxkern tuning ";
static const char lock_name[] = "tuning.lock", damaged_name[] = VXK_TUNING_FILE ".damaged";

typedef struct span {
    const char *begin, *end;
} span;

typedef struct line {
    span whole;   // with its line break
    span content; // without spaces around it, or a remark
    span problem, algorithm;
} line;

static int length_of(span s) { return (int)(s.end - s.begin); }

static bool equals(span s, const char *text) {
    return (size_t)length_of(s) == strlen(text) && memcmp(s.begin, text, strlen(text)) == 0;
}

static span trim(span s) {
    while (s.begin < s.end && isspace((unsigned char)*s.begin)) s.begin++;
    while (s.begin < s.end && isspace((unsigned char)s.end[-1])) s.end--;
    return s;
}

// Takes the next line from `text`.
static bool next_line(span *text, line *l) {
    if (text->begin == text->end) return false;
    const char *end = memchr(text->begin, '\n', (size_t)(text->end - text->begin));
    l->whole = (span){text->begin, end ? end + 1 : text->end};
    text->begin = l->whole.end;
    const char *remark = memchr(l->whole.begin, '#', (size_t)length_of(l->whole));
    l->content = trim((span){l->whole.begin, remark ? remark : l->whole.end});
    const char *gap = l->content.begin;
    while (gap < l->content.end && !isspace((unsigned char)*gap)) gap++;
    l->problem = (span){l->content.begin, gap};
    l->algorithm = trim((span){gap, l->content.end});
    return true;
}

static bool is_heading(const line *l) { return length_of(l->content) > 0 && *l->content.begin == '['; }

// The version that the first line names, or 0.
static long version_of(span text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text.begin, byte_order_mark, strlen(byte_order_mark)) == 0)
        text.begin += strlen(byte_order_mark);
    for (line l; next_line(&text, &l);) {
        if (length_of(l.content) == 0) continue;
        if (strncmp(l.content.begin, version_prefix, strlen(version_prefix)) != 0) return 0;
        return strtol(l.content.begin + strlen(version_prefix), NULL, 10);
    }
    return 0;
}

// All that decides which algorithm is fastest. The thread count is left out, so that it changes no result.
static void format_heading(const vxk_device *device, char heading[MAX_HEADING]) {
    const vxk_device_info *info = &device->info;
    snprintf(heading, MAX_HEADING, "[%s; %s; %s]", info->description, info->driver,
             device->family == VXK_FAMILY_CPU ? device->cpu.level : info->family);
    for (char *c = heading; *c; c++)
        if (*c == '#' || iscntrl((unsigned char)*c)) *c = ' ';
}

// Moves the device's own records to the start of `text`, and ends it after them.
static void keep_own_records(const vxk_device *device, char *text, size_t size) {
    char heading[MAX_HEADING], *to = text;
    format_heading(device, heading);
    span rest = {text, text + size};
    bool own = false;
    for (line l; next_line(&rest, &l);) {
        if (is_heading(&l)) own = equals(l.content, heading);
        if (!own || is_heading(&l) || length_of(l.content) == 0) continue;
        if (length_of(l.algorithm) == 0 || memchr(l.whole.begin, '\0', (size_t)length_of(l.whole))) {
            vxk_log(&device->logger, VXK_LOG_WARNING, "%s/%s: '%.*s' is not a problem and an algorithm",
                    device->cache_dir, VXK_TUNING_FILE, length_of(l.content), l.content.begin);
            continue;
        }
        memmove(to, l.whole.begin, (size_t)length_of(l.whole));
        to += length_of(l.whole);
    }
    *to = '\0';
}

// A missing file is an empty one.
static vxk_status load_file(const vxk_device *device, char **text, size_t *size) {
    *size = 0;
    if (!vxk_file_exists(device->cache_dir, VXK_TUNING_FILE)) {
        *text = vxk_calloc(1, 1);
        return *text ? VXK_OK : VXK_ERROR_MEMORY;
    }
    VXK_TRY(vxk_file_load(device->cache_dir, VXK_TUNING_FILE, text, size));
    // A carriage return on its own ends a line too.
    for (char *c = *text; c < *text + *size; c++)
        if (c[0] == '\r' && c[1] != '\n') *c = '\n';
    return VXK_OK;
}

static vxk_status check_version(const vxk_device *device, long version) {
    if (version == FORMAT_VERSION) return VXK_OK;
    if (version > FORMAT_VERSION)
        return VXK_FAIL(VXK_ERROR_FILE,
                        "%s/%s has format %ld, from a newer voxkern; this one knows format %d",
                        device->cache_dir, VXK_TUNING_FILE, version, FORMAT_VERSION);
    return VXK_FAIL(VXK_ERROR_FILE, "%s/%s does not start with '%s%d'", device->cache_dir, VXK_TUNING_FILE,
                    version_prefix, FORMAT_VERSION);
}

static char *load_records(const vxk_device *device) {
    char *text = NULL;
    size_t size = 0;
    vxk_status status = load_file(device, &text, &size);
    if (status == VXK_OK && size > 0) status = check_version(device, version_of((span){text, text + size}));
    if (status == VXK_OK) {
        keep_own_records(device, text, size);
        return text;
    }
    vxk_log(&device->logger, VXK_LOG_WARNING, "tuning is ignored: %s", vxk_last_error());
    free(text);
    return strdup("");
}

bool vxk_tuning_find(vxk_device *device, const char *problem, char *algorithm, size_t size) {
    if (!device->tuning && device->cache_dir) device->tuning = load_records(device);
    // Of two records the later wins, as a line added by hand should.
    bool found = false;
    for (const char *at = device->tuning; at && (at = strstr(at, problem)); at++) {
        const char *start = at;
        while (start > device->tuning && start[-1] != '\n') start--;
        line l;
        if (!next_line(&(span){start, strchrnul(at, '\n')}, &l) || !equals(l.problem, problem)) continue;
        snprintf(algorithm, size, "%.*s", length_of(l.algorithm), l.algorithm.begin);
        found = true;
    }
    return found;
}

typedef struct record {
    const char *problem, *algorithm, *remark;
} record;

// Where the last line of the device's section ends, or NULL.
static const char *find_section_end(span text, const char *heading) {
    const char *end = NULL;
    bool own = false;
    for (line l; next_line(&text, &l);) {
        if (is_heading(&l)) own = equals(l.content, heading);
        if (own && length_of(l.content) > 0) end = l.whole.end;
    }
    return end;
}

// Writes `old` with the record at the end of the device's section, in place of any for the same problem.
static void merge(const vxk_device *device, span old, const record *r, FILE *to) {
    char heading[MAX_HEADING];
    format_heading(device, heading);
    if (old.begin == old.end)
        fprintf(to, "%s%d\n# Under each [device]: a problem, then the algorithm that it takes.\n",
                version_prefix, FORMAT_VERSION);
    const char *section_end = find_section_end(old, heading);
    span before = {old.begin, section_end ? section_end : old.end}, after = {before.end, old.end};
    bool own = false;
    for (line l; next_line(&before, &l);) {
        if (is_heading(&l)) own = equals(l.content, heading);
        if (own && equals(l.problem, r->problem)) continue;
        fwrite(l.whole.begin, 1, (size_t)length_of(l.whole), to);
        if (l.whole.end[-1] != '\n') fputc('\n', to);
    }
    if (!section_end) fprintf(to, "\n%s\n", heading);
    fprintf(to, "%s  %s  # %s\n", r->problem, r->algorithm, r->remark);
    fwrite(after.begin, 1, (size_t)(after.end - after.begin), to);
}

static vxk_status store_merged(const vxk_device *device, span old, const record *r) {
    char *merged = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&merged, &size);
    if (stream) merge(device, old, r, stream);
    bool complete = stream && !ferror(stream);
    if (stream && fclose(stream) != 0) complete = false;
    vxk_status status = complete && merged
                            ? vxk_file_store(device->cache_dir, VXK_TUNING_FILE, merged, size)
                            : VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for the tuning file");
    free(merged);
    return status;
}

static vxk_status revise(const vxk_device *device, span old, const record *r) {
    long version = version_of(old);
    if (version > FORMAT_VERSION) return check_version(device, version);
    if (!r) return VXK_OK;
    if (version != FORMAT_VERSION && old.begin != old.end) {
        VXK_TRY(vxk_file_store(device->cache_dir, damaged_name, old.begin, (size_t)(old.end - old.begin)));
        vxk_log(&device->logger, VXK_LOG_WARNING, "%s/%s is damaged, and is now %s", device->cache_dir,
                VXK_TUNING_FILE, damaged_name);
        old.end = old.begin;
    }
    return store_merged(device, old, r);
}

// Without a record it only checks. Readers need no lock, because the file is replaced whole.
static vxk_status update(const vxk_device *device, const record *r) {
    if (!device->cache_dir)
        return VXK_FAIL(VXK_ERROR_FILE, "there is no cache folder to keep tuning in; set VOXKERN_CACHE_DIR");
    int lock = -1;
    VXK_TRY(vxk_file_lock(device->cache_dir, lock_name, &lock));
    char *text = NULL;
    size_t size = 0;
    vxk_status status = load_file(device, &text, &size);
    if (status == VXK_OK) status = revise(device, (span){text, text + size}, r);
    free(text);
    vxk_file_unlock(lock);
    return status;
}

vxk_status vxk_tuning_check(const vxk_device *device) { return update(device, NULL); }

vxk_status vxk_tuning_store(vxk_device *device, const char *problem, const char *algorithm,
                            const char *remark) {
    free(device->tuning);
    device->tuning = NULL;
    return update(device, &(record){problem, algorithm, remark});
}
