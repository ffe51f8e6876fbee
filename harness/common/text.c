#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <strings.h>
#include <sys/param.h>

char *text_copy(const char *text) {
    return allocated(strdup(text));
}

char *text_formatv(const char *format, va_list arguments) {
    char *text = NULL;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_formatv(format, arguments);
    va_end(arguments);
    return text;
}

void text_replace(char **slot, char *text) {
    free(*slot);
    *slot = text;
}

bool text_equal(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

bool text_starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_to_long(const char *text, long *value) {
    char *end = NULL;
    errno = 0;
    *value = strtol(text, &end, 10);
    return errno == 0 && end != text && end[strspn(end, " \t\r\n")] == '\0';
}

static int compare_phrases(const void *a, const void *b) {
    return strcmp(a, b);
}

const char *phrase_of(char *text) {
    static void *phrases;
    const char *stored = *(char **)allocated(tsearch(text, &phrases, compare_phrases));
    if (stored != text)
        free(text);
    return stored;
}

const char *phrase(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_formatv(format, arguments);
    va_end(arguments);
    return phrase_of(text);
}

/* How many bytes the first character has, or 0 if they are not UTF-8. */
static size_t decode(const unsigned char *text, unsigned *code) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    *code = length == 1 ? *text : *text & 0xffU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    return *code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff) ? 0 : length;
}

/* C0; DEL and C1; the marks and overrides of direction, with the separators of lines; and two that XML forbids. */
static bool is_control(unsigned code) {
    static const unsigned ranges[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},  {0x200e, 0x200f},
                                         {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

char *printable(const char *text) {
    char *copy = allocate(strlen(text) + 1, strlen("\\u0000")), *end = copy;
    for (size_t length; *text; text += MAX(length, 1)) {
        unsigned code = 0;
        length = decode((const unsigned char *)text, &code);
        if (!length)
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        else if (is_control(code))
            end += sprintf(end, code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\u%04x", code);
        else
            end = mempcpy(end, text, length);
    }
    return allocated(realloc(copy, (size_t)(end - copy) + 1));
}

void print_line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = text_formatv(format, arguments);
    va_end(arguments);
    text_replace(&line, printable(line));
    fprintf(out, "%s\n", line);
}

void strings_add(Strings *strings, const char *text) {
    PUSH(*strings, text_copy(text));
}

long strings_find(const Strings *strings, const char *text) {
    for (size_t i = 0; i < strings->count; i++)
        if (text_equal(strings->items[i], text))
            return (long)i;
    return -1;
}

size_t strings_intern(Strings *strings, const char *text) {
    long found = strings_find(strings, text);
    if (found >= 0)
        return (size_t)found;
    strings_add(strings, text);
    return strings->count - 1;
}

Strings strings_split(const char *text, const char *separators) {
    Strings parts = {0};
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        PUSH(parts, (char *)allocated(strndup(text, length)));
        text += length;
    }
    return parts;
}

char *strings_join(const Strings *strings, const char *separator) {
    char *joined = text_copy("");
    for (size_t i = 0; i < strings->count; i++)
        text_replace(&joined, text_format("%s%s%s", joined, i ? separator : "", strings->items[i]));
    return joined;
}

void strings_free(Strings *strings) {
    FOR_EACH (item, *strings)
        free(*item);
    free(strings->items);
    *strings = (Strings){0};
}

enum { LONGEST_WORD = 63 };

/* Ignores letter case, and counts swapped neighbours as one edit. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *strings_closest(const Strings *candidates, const char *typed) {
    size_t length = strlen(typed), best_distance = 2 + length / 4;
    const char *best = NULL, *containing = NULL, *word = typed + strspn(typed, "-");
    FOR_EACH (candidate, *candidates) {
        size_t distance = edit_distance(typed, *candidate);
        if (distance < best_distance) {
            best_distance = distance;
            best = *candidate;
        }
        if (!containing && strlen(word) >= 3 && strcasestr(*candidate, word))
            containing = *candidate;
    }
    return best ? best : containing;
}

long strings_choose(const Strings *candidates, const char *typed, const char *what, Error *error) {
    for (size_t i = 0; i < candidates->count; i++)
        if (strcasecmp(candidates->items[i], typed) == 0)
            return (long)i;
    const char *closest = strings_closest(candidates, typed);
    if (closest)
        error_set(error, STATUS_USAGE, "unknown %s '%s'; did you mean '%s'?", what, typed, closest);
    AUTO_FREE char *all = strings_join(candidates, ", ");
    error_set(error, STATUS_USAGE, "unknown %s '%s'; choose from %s", what, typed, all);
    return -1;
}
