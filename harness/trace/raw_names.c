#include "trace/raw_names.h"

#include "common/text.h"

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* From within a string, what follows it and its spaces. An empty text if JSON does not allow that string. */
static const char *after_string(const char *text) {
    for (; *text != '"'; text++) {
        if ((unsigned char)*text < ' ')
            return "";
        if (*text == '\\' && (!*++text || !strchr("\"\\/bfnrtu", *text) ||
                              (*text == 'u' && strspn(text + 1, "0123456789abcdefABCDEF") < 4)))
            return "";
    }
    return after_spaces(text + 1);
}

/* Whether it is a string, after which its object goes on with a key, or ends. */
static bool is_json(const char *name) {
    const char *next = after_string(name), *second = *next ? after_spaces(next + 1) : next;
    return *next == '}' ? strchr(",]}", *second) != NULL
                        : *next == ',' && *second == '"' && *after_string(second + 1) == ':';
}

/* An event's name is followed by its "pid", and a thread's ends the line. Each event has a "ph", so a name that would
 * take one in has lost its end. */
const char *raw_name_end(const char *name, const char *end) {
    if (is_json(name))
        return NULL;
    for (const char *quote = name; (quote = memchr(quote, '"', (size_t)(end - quote))); quote++) {
        if (text_starts(quote, "\"ph\": \""))
            return NULL;
        if (quote[1] == ',' ? text_starts(after_spaces(quote + 2), "\"pid\": ")
                            : (quote[1] == '\n' || quote[1] == '\r') && *after_spaces(quote + 1) == '}')
            return quote;
    }
    return NULL;
}

char *raw_name_escaped(const char *name, const char *end) {
    char *escaped = allocate((size_t)(end - name) + 1, strlen("\\u0000")), *next = escaped;
    for (const char *byte = name; byte < end; byte++) {
        if ((unsigned char)*byte < ' ' || *byte == '"' || *byte == '\\')
            next += sprintf(next, "\\u%04x", *byte ? *byte : ' ');
        else
            *next++ = *byte;
    }
    return escaped;
}
