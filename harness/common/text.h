/* Strings and lists of them. Whatever is returned through a non-const pointer is the caller's to free. */
#pragma once

#include "common/error.h"
#include "common/memory.h"

#include <stdio.h>

typedef ARRAY(char *) Strings;

__attribute__((returns_nonnull)) char *text_copy(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *text_formatv(const char *format, va_list arguments);
void text_replace(char **slot, char *text); /* frees the old text and takes the new */
bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *start);
bool text_to_long(const char *text, long *value); /* a whole decimal number, with any spaces around it */

/* A phrase is a text that nobody frees: it lasts until the program ends, and equal ones are stored once. They are for
 * wording that only the main thread makes. phrase_of takes the text. */
__attribute__((returns_nonnull)) const char *phrase_of(char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) const char *phrase(const char *format, ...);

/* Valid UTF-8 on one line. A character that could steer a terminal or reorder a page is spelled as in JSON, such as
 * \u001b, and a byte that is no character as \xff. */
char *printable(const char *text);

/* printf, then a newline, with the whole line made printable. */
void print_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

void strings_add(Strings *strings, const char *text);
size_t strings_intern(Strings *strings, const char *text);       /* its position, after adding it if it is new */
long strings_find(const Strings *strings, const char *text);     /* its position, or -1 */
Strings strings_split(const char *text, const char *separators); /* leaves out empty parts */
char *strings_join(const Strings *strings, const char *separator);
void strings_free(Strings *strings);
#define AUTO_STRINGS AUTO(strings_free)

/* The candidate that `typed` is most likely a misspelling of, or NULL. */
const char *strings_closest(const Strings *candidates, const char *typed);

/* The position of `typed` among the candidates, in any letter case. Else -1, and a usage error that calls it an
 * unknown `what` and says what was probably meant. */
long strings_choose(const Strings *candidates, const char *typed, const char *what, Error *error);
