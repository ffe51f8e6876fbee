/* For what can only be read from text. A test asks for the things that a message must name: the user's own text, an
 * option, a number. The sentence around them is left to a snapshot. Texts that are returned stay valid. */
#pragma once

#include "support/support.h"

#define PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The text has these parts, in this order. A number is not found within a longer one. */
#define assert_names(text, ...) check_names(text, PARTS(__VA_ARGS__), __FILE__, __LINE__)
void check_names(const char *text, const char *const *parts, const char *file, int line);

/* One line of the text names them. Gives that line. */
#define assert_line(text, ...) find_line(text, PARTS(__VA_ARGS__), __FILE__, __LINE__)
const char *find_line(const char *text, const char *const *parts, const char *file, int line);

/* A note of the results names them, and is among what was printed. Gives that note. */
#define assert_noted(results, printed, ...) find_note(results, printed, PARTS(__VA_ARGS__), __FILE__, __LINE__)
const char *find_note(const Results *results, const char *printed, const char *const *parts, const char *file,
                      int line);

const char *last_line(const char *text);

/* Where only words tell one cause from another. Holds the text against the entry with this label in
 * tests/snapshots/messages/FOLDER.txt, for the test's own folder. With UPDATE_SNAPSHOTS=1 it writes that entry. */
#define assert_worded(label, text) check_wording(label, text, __FILE__, __LINE__)
void check_wording(const char *label, const char *text, const char *file, int line);

/* A bad input, and up to three things that its message must name. */
typedef struct {
    const char *input, *names[4];
} Mistake;

#define assert_told(mistake, text) check_told(mistake, text, __FILE__, __LINE__)
void check_told(const Mistake *mistake, const char *text, const char *file, int line);
