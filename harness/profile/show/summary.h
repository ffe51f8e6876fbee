/* The words with which the terminal and the page both open. They are phrases. */
#pragma once

#include "profile/advice/findings.h"
#include "profile/places/time_parts.h"
#include "render/grid.h"

#define LOOPS_CAPTION "Loops (`launchtax profile --from FILE --loop N` takes another for the step)"

const char *profile_title(const Results *results);
const char *verdict_sentence(const Findings *findings);
Strings summary_sentences(const Findings *findings); /* which follow the verdict; the caller frees them */

/* The step's loop is in it, and `most` of the others. */
Grid loops_table(const Findings *findings, size_t most);

/* Its number, its title and what it gives back. */
const char *action_heading(const Findings *findings, const Action *action);

/* The hazards and blockers, as they follow a capture. Without one, they follow NEEDS_CAPTION. */
typedef struct {
    const char *label, *words;
} Need;

typedef ARRAY(Need) Needs;

#define NEEDS_CAPTION "What a graph of the step would get wrong"

Needs needs_of(const Findings *findings); /* the caller frees the array */

const char *where_text(Where where);

const char *part_words(const TimePart *part); /* "busy", or what may follow "idle" */
