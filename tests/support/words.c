#include "support/words.h"

#include <ctype.h>
#include <sys/file.h>
#include <unistd.h>

#define INDENT "    "

static bool is_digit(char c) {
    return isdigit((unsigned char)c);
}

static bool is_within_number(const char *text, const char *at) {
    return at > text && ((is_digit(at[-1]) && (is_digit(*at) || (*at == '.' && is_digit(at[1])))) ||
                         (at[-1] == '.' && is_digit(*at) && at - 1 > text && is_digit(at[-2])));
}

static bool has_parts(const char *text, const char *const *parts) {
    for (const char *at = text; *parts; at += strlen(*parts++)) {
        while ((at = strstr(at, *parts)) && (is_within_number(text, at) || is_within_number(text, at + strlen(*parts))))
            at++;
        if (!at)
            return false;
    }
    return true;
}

static const char *first_with(const Strings *texts, const char *const *parts, const char *file, int line) {
    FOR_EACH (text, *texts)
        if (has_parts(*text, parts))
            return phrase_of(text_copy(*text));
    for (; *parts; parts++)
        fprintf(stderr, "'%s' ", *parts);
    fprintf(stderr, "is not named by:\n%s\n", phrase_of(strings_join(texts, "\n")));
    _fail(file, line);
    return "";
}

void check_names(const char *text, const char *const *parts, const char *file, int line) {
    first_with(&(Strings){(char *[]){(char *)text}, 1}, parts, file, line);
}

const char *find_line(const char *text, const char *const *parts, const char *file, int line) {
    AUTO_STRINGS Strings lines = strings_split(text, "\n");
    return first_with(&lines, parts, file, line);
}

const char *find_note(const Results *results, const char *printed, const char *const *parts, const char *file,
                      int line) {
    const char *note = first_with(&results->notes, parts, file, line);
    check_contains(printed, note, true, file, line);
    return note;
}

const char *last_line(const char *text) {
    AUTO_STRINGS Strings lines = strings_split(text, "\n");
    return lines.count ? phrase_of(text_copy(*LAST(lines))) : "";
}

/* The label, and under it the text's lines. The scratch folder's name changes from run to run. */
static const char *entry_of(const char *label, const char *text) {
    const char *scratch = scratch_path("");
    for (const char *at; (at = strstr(text, scratch));)
        text = phrase("%.*s$T/%s", (int)(at - text), text, at + strlen(scratch));
    AUTO_STRINGS Strings lines = strings_split(text, "\n");
    return phrase("%s\n" INDENT "%s\n", label, phrase_of(strings_join(&lines, "\n" INDENT)));
}

static Strings read_entries(FILE *snapshot) {
    Strings entries = {0};
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, snapshot) > 0;) {
        if (entries.count && text_starts(line, INDENT))
            text_replace(LAST(entries), text_format("%s%s", *LAST(entries), line));
        else
            strings_add(&entries, line);
    }
    return entries;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void check_wording(const char *label, const char *text, const char *file, int line) {
    const char *folder = file + strlen("tests/"), *entry = entry_of(label, text);
    const char *path = phrase("tests/snapshots/messages/%.*s.txt", (int)strcspn(folder, "/"), folder);
    bool updates = text_equal(getenv("UPDATE_SNAPSHOTS"), "1");
    FILE *snapshot = fopen(path, updates ? "a+" : "r");
    if (!snapshot) {
        perror(path);
        _fail(file, line);
        return;
    }
    flock(fileno(snapshot), LOCK_EX); /* tests run side by side */
    AUTO_STRINGS Strings entries = read_entries(snapshot);
    const char *first_line = phrase("%s\n", label);
    size_t at = 0;
    while (at < entries.count && !text_starts(entries.items[at], first_line))
        at++;
    if (at == entries.count)
        strings_add(&entries, first_line);
    bool ok = updates ? ftruncate(fileno(snapshot), 0) == 0 : text_equal(entries.items[at], entry);
    if (!ok) {
        fprintf(stderr, "%s has:\n%sand now it is:\n%sIf that change is meant, run the test with UPDATE_SNAPSHOTS=1.\n",
                path, entries.items[at], entry);
    } else if (updates) {
        text_replace(&entries.items[at], text_copy(entry));
        SORT(entries, compare_entries);
        FOR_EACH (each, entries)
            fputs(*each, snapshot);
    }
    if (fclose(snapshot) != 0 || !ok)
        _fail(file, line);
}

void check_told(const Mistake *mistake, const char *text, const char *file, int line) {
    check_names(text, mistake->names, file, line);
    check_wording(mistake->input, text, file, line);
}
