/* What a profile says of one process, as plain statements for the terminal and the page to lay out. */
#pragma once

#include "render/grid.h"
#include "render/kernel_names.h"
#include "store/results.h"

typedef enum {
    STATEMENT_HEADING,
    STATEMENT_VERDICT,
    STATEMENT_SUBHEADING,
    STATEMENT_ACTION, /* its table has no titles: each row is a label and a text */
    STATEMENT_SENTENCE,
    STATEMENT_TABLE,
} StatementKind;

typedef struct {
    StatementKind kind;
    const char *text; /* of a table, its caption */
    Grid table;       /* its first row holds the titles */
    bool opens;       /* it is among the first few: the verdict, and what to do */
} Statement;

typedef ARRAY(Statement) Diagnosis;

Diagnosis diagnose(const Results *results, long case_row, NameForm *name_form); /* of the kernels in actions */
void diagnosis_free(Diagnosis *diagnosis);
