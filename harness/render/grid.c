#include "render/grid.h"

#include "render/format.h"
#include "render/kernel_names.h"

void grid_row(Grid *grid) {
    PUSH(*grid, (GridRow){0});
}

void grid_text(Grid *grid, const char *text) {
    GridRow *row = LAST(*grid);
    PUSH(*row, (Cell){phrase_of(displayable(text)), false});
}

void grid_name(Grid *grid, const char *name) {
    grid_text(grid, phrase_of(readable_name(name)));
    LAST(*LAST(*grid))->whole = phrase_of(whole_name(name));
}

void grid_number(Grid *grid, char *text) {
    GridRow *row = LAST(*grid);
    PUSH(*row, (Cell){phrase_of(displayable(text)), true});
    free(text);
}

void grid_drop_empty_columns(Grid *grid) {
    for (size_t i = grid->count ? grid->items->count : 0; i--;) {
        bool empty = true;
        for (size_t row = 1; row < grid->count; row++)
            empty = empty && !*grid->items[row].items[i].text;
        if (!empty)
            continue;
        FOR_EACH (row, *grid)
            memmove(row->items + i, row->items + i + 1, (--row->count - i) * sizeof *row->items);
    }
}

void grid_title_row(Grid *grid, const char *titles) {
    AUTO_STRINGS Strings list = strings_split(titles, "|");
    grid_row(grid);
    FOR_EACH (title, list)
        PUSH(*LAST(*grid), (Cell){phrase_of(displayable(*title + (**title == '>'))), **title == '>'});
}

static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void print_row(const GridRow *row, const int *widths, FILE *out, int indent) {
    int owed = indent; /* spaces are printed only ahead of text, so that no line ends in them */
    for (size_t i = 0; i < row->count; i++) {
        const Cell *cell = &row->items[i];
        int padding = widths[i] - width_of(cell->text);
        owed += cell->right ? padding : 0;
        if (*cell->text) {
            fprintf(out, "%*s%s", owed, "", cell->text);
            owed = 0;
        }
        owed += 2 + (cell->right ? 0 : padding);
    }
    fputc('\n', out);
}

void grid_print(Grid *grid, FILE *out, int indent) {
    size_t columns = 0;
    FOR_EACH (row, *grid)
        columns = row->count > columns ? row->count : columns;
    AUTO_FREE int *widths = allocate(columns, sizeof *widths);
    FOR_EACH (row, *grid)
        for (size_t i = 0; i < row->count; i++)
            widths[i] = width_of(row->items[i].text) > widths[i] ? width_of(row->items[i].text) : widths[i];
    FOR_EACH (row, *grid)
        print_row(row, widths, out, indent);
    grid_free(grid);
}

void grid_free(Grid *grid) {
    FOR_EACH (row, *grid)
        free(row->items);
    free(grid->items);
    *grid = (Grid){0};
}
