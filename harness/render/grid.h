/* A table of text in aligned columns. */
#pragma once

#include "common/text.h"

#include <stdio.h>

typedef struct {
    const char *text;
    bool right;        /* aligned to the right, as numbers are */
    const char *whole; /* what a page shows in its place, or NULL */
} Cell;

typedef ARRAY(Cell) GridRow;
typedef ARRAY(GridRow) Grid;

void grid_row(Grid *grid);
void grid_title_row(Grid *grid, const char *titles); /* separated by bars; those of numbers start with '>' */
void grid_text(Grid *grid, const char *text);
void grid_name(Grid *grid, const char *name); /* from a trace: shortened for a terminal, and whole for a page */
void grid_number(Grid *grid, char *text);     /* takes the text */

/* Takes out each column that has nothing under its title. All rows must be of one length. */
void grid_drop_empty_columns(Grid *grid);

/* Prints it with each line indented, and frees it. */
void grid_print(Grid *grid, FILE *out, int indent);
void grid_free(Grid *grid);
