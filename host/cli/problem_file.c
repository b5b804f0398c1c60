// Files of problems: one on each line, or a table of convolutions as a spreadsheet saves it.
#include "problems.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_COLUMNS = 64, MAX_TEXT = 1024, MAX_FILE = 4 << 20 };

typedef struct row {
    char *cells[MAX_COLUMNS];
    int count;
} row;

typedef struct reader {
    cli_problems *problems;
    char place[MAX_TEXT];
    char delimiter; // once a header was seen
    row header;
} reader;

static char *trim(char *text) {
    while (isspace((unsigned char)*text)) text++;
    for (size_t n = strlen(text); n > 0 && isspace((unsigned char)text[n - 1]); n--) text[n - 1] = '\0';
    return text;
}

// Ends the cell at `*line` and moves on, to NULL after the last. A run of spaces is one delimiter.
static char *next_cell(char **line, char delimiter) {
    char *cell = *line + strspn(*line, " "), *to = cell, *at = cell;
    for (bool quoted = false; *at && (quoted || *at != delimiter); at++) {
        if (*at == '"')
            quoted = !quoted;
        else
            *to++ = *at;
    }
    *line = *at ? at + 1 : NULL;
    *to = '\0';
    return trim(cell);
}

static row split(char *line, char delimiter) {
    row r = {0};
    while (line && r.count < MAX_COLUMNS) r.cells[r.count++] = next_cell(&line, delimiter);
    while (r.count > 0 && !*r.cells[r.count - 1]) r.count--;
    return r;
}

static bool is_header(const char *line) {
    return !strpbrk(line, "=#") && strcasestr(line, "cin") && strcasestr(line, "cout");
}

static void read_header(reader *r, char *line) {
    const char *found = strpbrk(line, "\t;,|");
    r->delimiter = (char)(found ? *found : ' ');
    r->header = split(line, r->delimiter);
}

static bool is_label(const char *key) {
    static const char *const labels[] = {"", "name", "class", "note", "notes", "comment"};
    for (size_t i = 0; i < COUNT(labels); i++)
        if (strcasecmp(key, labels[i]) == 0) return true;
    return false;
}

// Spreadsheets write the whole number 32 as 32.0 or 3.2E+01 too.
static int format_field(char *text, size_t size, const char *key, const char *value) {
    char *end = NULL;
    double number = strtod(value, &end);
    if (*end || strpbrk(value, "xX") || number != floor(number) || fabs(number) > INT32_MAX)
        return snprintf(text, size, ",%s=%s", key, value);
    return snprintf(text, size, ",%s=%.0f", key, number);
}

static int read_row(reader *r, char *line) {
    row values = split(line, r->delimiter);
    if (values.count == 0) return 0;
    if (values.count != r->header.count && (values.count > r->header.count || r->delimiter == ' '))
        return cli_fail("%s: %d cells under %d columns", r->place, values.count, r->header.count);
    char text[MAX_TEXT] = "conv3d:f32";
    const char *name = NULL;
    for (int i = 0; i < values.count; i++) {
        const char *key = r->header.cells[i];
        char *value = values.cells[i];
        if (strcasecmp(key, "name") == 0) name = *value ? value : NULL;
        if (!*value || is_label(key)) continue;
        size_t length = strlen(text);
        if (format_field(text + length, sizeof text - length, key, value) >= (int)(sizeof text - length))
            return cli_fail("%s: the row is too long", r->place);
    }
    return cli_problems_add(r->problems, text, name, r->place);
}

static int read_line(reader *r, char *line, bool is_table) {
    if (line[strspn(line, " \t")] == '#') return 0;
    if (is_header(line)) {
        read_header(r, line);
        return 0;
    }
    if (r->delimiter) return read_row(r, line);
    line[strcspn(line, "#")] = '\0';
    line = trim(line);
    // Above a table there may be a title.
    if (!*line || (is_table && !strchr(line, '='))) return 0;
    return cli_problems_add(r->problems, line, NULL, r->place);
}

static size_t line_length(const char *text) { return strcspn(text, "\r\n"); }

static size_t break_length(const char *text) { return strncmp(text, "\r\n", 2) == 0 ? 2 : *text != '\0'; }

static bool has_header(const char *text) {
    for (; *text; text += line_length(text), text += break_length(text)) {
        char line[MAX_TEXT];
        snprintf(line, sizeof line, "%.*s", (int)line_length(text), text);
        if (is_header(line)) return true;
    }
    return false;
}

static int read_lines(const char *path, char *text, cli_problems *problems) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0) text += strlen(byte_order_mark);
    reader r = {.problems = problems};
    bool is_table = has_header(text);
    size_t before = problems->count;
    for (int number = 1; *text; number++) {
        char *line = text, *end = text + line_length(text);
        text = end + break_length(end);
        *end = '\0';
        snprintf(r.place, sizeof r.place, "%s:%d", path, number);
        TRY(read_line(&r, line, is_table));
    }
    return problems->count > before ? 0 : cli_fail("%s holds no problems", path);
}

static int read_file(const char *path, FILE *file, char *text, cli_problems *problems) {
    size_t size = fread(text, 1, MAX_FILE + 1, file);
    if (ferror(file)) return cli_fail("cannot read %s: %s", path, strerror(errno));
    if (memchr(text, '\0', size)) return cli_fail("%s is not a list of problems in UTF-8 text", path);
    if (size > MAX_FILE)
        return cli_fail("%s is over %d bytes, too long for a list of problems", path, MAX_FILE);
    return read_lines(path, text, problems);
}

int cli_problems_read(const char *path, cli_problems *problems) {
    FILE *file = fopen(path, "rbe");
    if (!file) return cli_fail("cannot read %s: %s", path, strerror(errno));
    char *text = calloc(MAX_FILE + 2, 1);
    int result = text ? read_file(path, file, text, problems) : cli_fail("out of memory for %s", path);
    free(text);
    fclose(file);
    return result;
}
