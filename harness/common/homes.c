/* Goes through a text word by word, and changes only the words that are paths. */
#include "common/homes.h"

#include "common/text.h"

#include <ctype.h>
#include <fnmatch.h>

#define WORD_ENDS " \t\r\n\"'`=:;,|@()[]{}<>"

/* Each is a user's folder. One that is not at the top must have something in it, or a file could be taken for one. */
static const char *const TOP_HOMES[] = {"/root", "/home/*", "/Users/*", "\\\\Users\\\\*"};
static const char *const DEEPER_HOMES[] = {"*/home/*", "*/home[0-9s]/*", "*/users/*", "/u/*"};

static bool ends_name(char c) {
    return !c || strchr("/\\" WORD_ENDS, c);
}

static size_t own_home_length(const char *path, const char *home) {
    size_t length = home ? strlen(home) : 0;
    while (length && home[length - 1] == '/')
        length--;
    return length && strncmp(path, home, length) == 0 && ends_name(path[length]) ? length : 0;
}

static bool matches_any(const char *const *patterns, size_t count, const char *folder) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], folder, 0) == 0)
            return true;
    return false;
}

/* Of the home that an absolute path starts with, or 0. The user's own may have spaces, and be a link. */
static size_t home_length(const char *path) {
    enum { MOST_DEPTH = 5 };
    const char *home = getenv("HOME");
    AUTO_FREE char *real = home ? realpath(home, NULL) : NULL;
    size_t length = own_home_length(path, home);
    if (length || (length = own_home_length(path, real)))
        return length;
    for (int depth = 0; depth < MOST_DEPTH && (path[length] == '/' || path[length] == '\\'); depth++) {
        length += 1 + strcspn(path + length + 1, "/\\" WORD_ENDS);
        AUTO_FREE char *folder = allocated(strndup(path, length));
        if (!ends_name(path[length - 1]) &&
            (matches_any(TOP_HOMES, COUNT_OF(TOP_HOMES), folder) ||
             (path[length] == '/' && matches_any(DEEPER_HOMES, COUNT_OF(DEEPER_HOMES), folder))))
            return length;
    }
    return 0;
}

/* The name counts in that of a folder, as in /tmp/torchinductor_ann/, and as the whole last part of an absolute path.
 * So ./a.out stays, for a user called a. */
static void copy_without_name(FILE *out, const char *path, const char *end, bool is_absolute) {
    const char *user = getenv("USER") ? getenv("USER") : getenv("LOGNAME");
    size_t length = user && !text_equal(user, "root") ? strlen(user) : 0;
    for (const char *at = path; at < end; at++) {
        bool is_name = length && at > path && text_starts(at, user) && !isalnum((unsigned char)at[-1]) &&
                       !isalnum((unsigned char)at[length]) &&
                       (memchr(at, '/', (size_t)(end - at)) || (is_absolute && at[-1] == '/' && at + length == end));
        fprintf(out, is_name ? "$USER" : "%c", *at);
        at += is_name ? length - 1 : 0;
    }
}

char *without_homes(const char *text) {
    if (!strpbrk(text, "/\\"))
        return text_copy(text);
    char *copy = NULL;
    size_t bytes = 0;
    FILE *out = allocated(open_memstream(&copy, &bytes));
    for (int open_brackets = 0; *text;) {
        size_t lead = strspn(text, WORD_ENDS);
        bool goes_on = false; /* as in sum<int>/root/4 */
        for (size_t i = 0; i < lead; i++) {
            goes_on = open_brackets > 0 && strchr(")]}>", text[i]);
            open_brackets += (strchr("([{<", text[i]) != NULL) - goes_on;
        }
        lead += text[lead] == '-' && isalpha((unsigned char)text[lead + 1]) ? 2 : 0; /* as in -o/home/ann/run.h5 */
        while (text_starts(text + lead, "//"))
            lead++;
        fwrite(text, 1, lead, out);
        text += lead;
        size_t home = !goes_on && (*text == '/' || *text == '\\') ? home_length(text) : 0;
        fputs(home ? "~" : "", out);
        const char *rest = text + home, *end = rest + strcspn(rest, WORD_ENDS);
        if (home || (!goes_on && text[strspn(text, ".~")] == '/'))
            copy_without_name(out, rest, end, *text == '/' || *text == '~');
        else
            fwrite(rest, 1, (size_t)(end - rest), out);
        text = end;
    }
    fclose(out);
    return allocated(copy);
}
