/* The details behind a process's findings, as plain statements for the terminal and the page to lay out. */
#pragma once

#include "profile/advice/findings.h"
#include "render/grid.h"

typedef enum { STATEMENT_TOPIC, STATEMENT_SENTENCE, STATEMENT_TABLE } StatementKind;

typedef struct {
    StatementKind kind;
    const char *text; /* of a table, its caption */
    Grid table;       /* its first row holds the titles */
} Statement;

typedef ARRAY(Statement) Diagnosis; /* the tables, and then each topic with its sentences */

Diagnosis diagnose(const Findings *findings);
void diagnosis_free(Diagnosis *diagnosis);
