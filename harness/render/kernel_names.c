#include "render/kernel_names.h"

#include "common/text.h"

#include <ctype.h>
#include <sys/param.h>

enum { MOST_BYTES = 80, MOST_NUMBERS = 32 };

/* From the C++ runtime. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static bool is_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static const char *past_brackets(const char *text) {
    int depth = 0;
    do {
        depth += (*text == '(' || *text == '{' || *text == '[') - (*text == ')' || *text == '}' || *text == ']');
        text++;
    } while (depth > 0 && *text);
    return text;
}

/* A lambda keeps the name of its function, which is all that tells PyTorch's element-wise kernels apart.
 * Nsight writes [lambda] for {lambda}, and <unnamed> for (anonymous namespace). */
static void shorten(char *name) {
    char *out = name;
    for (const char *in = name + (text_starts(name, "void ") ? strlen("void ") : 0); *in;) {
        if (*in == '(' || *in == '{' || text_starts(in, "[lambda")) {
            in = past_brackets(in);
        } else if (text_equal(in, " const")) {
            break;
        } else if (text_starts(in, "<unnamed>::")) {
            in += strlen("<unnamed>::");
        } else if (text_starts(in, "::operator()") || text_starts(in, " const::") || text_starts(in, "::{") ||
                   text_starts(in, "::operator ()") || text_starts(in, "::[lambda")) {
            in += strcspn(in + 2, "(:{[") + 2;
        } else if (text_starts(in, "::") && out > name && out[-1] == '>') { /* a member of a template */
            *out++ = *in++;
            *out++ = *in++;
        } else if (text_starts(in, "::")) {
            while (out > name && is_word(out[-1]))
                out--;
            in += 2;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

/* As other tracers store them. */
static bool is_demangled(const char *name) {
    return (text_starts(name, "void ") || strstr(name, "::")) && name[strlen(name) - 1] == ')';
}

/* The length of a mangled number such as Li42E, or 0. */
static size_t literal_length(const char *text) {
    size_t digits = text[0] == 'L' && islower((unsigned char)text[1]) ? strspn(text + 2, "n0123456789") : 0;
    return digits && text[2 + digits] == 'E' ? digits + 3 : 0;
}

/* The C++ runtime refuses a name of over 1,024 bytes. Long lists of numbers can go, since nothing refers to them. */
static char *demangle(const char *name) {
    char *text = __cxa_demangle(name, NULL, NULL, &(int){0});
    if (text)
        return text;
    AUTO_FREE char *shorter = allocate(strlen(name) + 1, 1);
    size_t used = 0, in_row = 0;
    for (size_t length; *name; name += MAX(length, 1)) {
        length = literal_length(name);
        in_row = length ? in_row + 1 : 0;
        if (in_row <= MOST_NUMBERS)
            used += strlen(strncpy(shorter + used, name, MAX(length, 1)));
    }
    return __cxa_demangle(shorter, NULL, NULL, &(int){0});
}

static bool is_mostly_numbers(const char *start, const char *end) {
    long letters = 0;
    for (const char *at = start; at < end; at++)
        letters += isalpha((unsigned char)*at) != 0;
    return end - start > MOST_BYTES && 2 * letters < end - start;
}

/* A long list of numbers says nothing, while the arguments after it may be all that tells two kernels apart. */
static void keep_last_arguments(char *text) {
    char *first = strchr(text, '<'), *inner_end = NULL;
    size_t length = strlen(text);
    if (length <= MOST_BYTES || !first || text[length - 1] != '>')
        return;
    for (char *at = first; at < text + length - 1; at++)
        inner_end = *at == '>' ? at : inner_end;
    bool has_numbers =
        inner_end && inner_end[1] == ',' && strspn(inner_end + 1, ", -0123456789ul") == strlen(inner_end) - 2;
    if (has_numbers && is_mostly_numbers(first, inner_end))
        memmove(stpcpy(first + 1, "..."), inner_end + 1, strlen(inner_end + 1) + 1);
}

char *demangled_name(const char *name) {
    return text_starts(name, "_Z") ? demangle(name) : NULL;
}

static char *plain_name(const char *name, bool is_whole) {
    char *text = demangled_name(name);
    bool is_signature = text || is_demangled(name);
    text = text ? text : text_copy(name);
    if (is_signature) {
        shorten(text);
        if (!is_whole)
            keep_last_arguments(text);
    }
    char *version = strrchr(text, '_');
    if (text_starts(text, "cuda") && version && version[1] == 'v' && strspn(version + 2, "0123456789") >= 4)
        *version = '\0';
    return text;
}

char *whole_name(const char *name) {
    return plain_name(name, true);
}

char *readable_name(const char *name) {
    char *text = plain_name(name, false);
    size_t cut = MOST_BYTES - strlen("...");
    if (strlen(text) > MOST_BYTES) {
        while (cut > 0 && (text[cut] & 0xc0) == 0x80)
            cut--;
        memcpy(text + cut, "...", sizeof "...");
    }
    return text;
}
