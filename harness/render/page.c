#include "render/page.h"

#include "common/files.h"
#include "render/format.h"

#include <ctype.h>
#include <errno.h>

EMBED_PLOT(page_style, "plots/page.css");

static void markup(Page *page, const char *html, const char *markdown) {
    fputs(html, page->html);
    fputs(markdown, page->markdown);
}

static void write_html(FILE *out, const char *text) {
    AUTO_FREE char *line = displayable(text);
    for (const char *c = line; *c; c++)
        fprintf(out, strchr("&<>\"", *c) ? "&#%d;" : "%c", *c);
}

/* An underscore inside a word means nothing to Markdown, and a colon only ahead of an address. */
static void write_markdown(FILE *out, const char *text) {
    AUTO_FREE char *line = displayable(text);
    for (const char *c = line; *c; c++) {
        bool in_word = c > line && isalnum((unsigned char)c[-1]) && isalnum((unsigned char)c[1]);
        bool special = strchr("\\`*[]<>|&~$#@", *c) || (*c == '_' && !in_word) || (*c == ':' && c[1] == '/');
        fprintf(out, special ? "\\%c" : "%c", *c);
    }
}

static void write_text(Page *page, const char *text) {
    write_html(page->html, text);
    write_markdown(page->markdown, text);
}

static void end_list(Page *page) {
    if (page->in_list)
        markup(page, "</ul>\n", "\n");
    page->in_list = false;
}

static void begin_block(Page *page) {
    end_list(page);
    for (size_t level = 0; level < COUNT_OF(page->headings); level++) {
        if (!page->headings[level])
            continue;
        if (!level)
            strings_add(&page->sections, page->headings[0]);
        markup(page, level ? "<h3>" : phrase("<h2 id=\"s%zu\">", page->sections.count), level ? "### " : "## ");
        write_text(page, page->headings[level]);
        markup(page, level ? "</h3>\n" : "</h2>\n", "\n\n");
        page->headings[level] = NULL;
    }
}

void page_open(Page *page, Canvas canvas, const char *title) {
    *page = (Page){.canvas = canvas};
    page->html = allocated(open_memstream(&page->html_text, &page->html_bytes));
    page->markdown = allocated(open_memstream(&page->markdown_text, &page->markdown_bytes));
    fprintf(page->html,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n<style>\n%s</style>\n<title>",
            page_style);
    write_html(page->html, title);
    markup(page, "</title>\n<h1>", "# ");
    write_text(page, title);
    markup(page, "</h1>\n", "\n\n");
}

void page_contents(Page *page) {
    page->contents_at = ftell(page->html);
}

/* The sections are known only at the end, so what follows the links is written again after them. */
static void insert_contents(Page *page) {
    fflush(page->html);
    AUTO_FREE char *rest = text_copy(page->html_text + page->contents_at);
    fseek(page->html, page->contents_at, SEEK_SET);
    fputs("<nav>", page->html);
    for (size_t i = 0; i < page->sections.count; i++) {
        fprintf(page->html, "<a href=\"#s%zu\">", i + 1);
        write_html(page->html, page->sections.items[i]);
        fputs("</a>\n", page->html);
    }
    fprintf(page->html, "</nav>\n%s", rest);
}

char *page_close(Page *page) {
    Error *error = page->canvas.error;
    page_section(page, NULL);
    if (error->status != STATUS_OK)
        page_warning(page, phrase("Some charts are missing: %s", error->message));
    if (page->contents_at)
        insert_contents(page);
    fclose(page->html);
    fclose(page->markdown);
    const char *html = phrase("%s/report.html", page->canvas.folder);
    bool ok = folder_create(page->canvas.folder, error) &&
              file_publish(html, page->html_text, page->html_bytes, FILE_SCRATCH, error) &&
              file_publish(phrase("%s/report.md", page->canvas.folder), page->markdown_text, page->markdown_bytes,
                           FILE_SCRATCH, error);
    char *path = ok ? text_copy(html) : NULL;
    free(page->html_text);
    free(page->markdown_text);
    strings_free(&page->canvas.drawn);
    strings_free(&page->sections);
    return path;
}

void page_section(Page *page, const char *heading) {
    page_subsection(page, NULL);
    page->headings[0] = heading;
}

void page_subsection(Page *page, const char *heading) {
    end_list(page);
    page->headings[1] = heading;
}

static void write_paragraph(Page *page, const char *style, const char *opening, const char *text) {
    begin_block(page);
    markup(page, phrase("<p%s>", style), opening);
    write_text(page, text);
    markup(page, "</p>\n", *opening ? "**\n\n" : "\n\n");
}

void page_lead(Page *page, const char *text) {
    write_paragraph(page, " class=\"lead\"", "", text);
}

void page_paragraph(Page *page, const char *text) {
    write_paragraph(page, "", "", text);
}

void page_strong(Page *page, const char *text) {
    write_paragraph(page, " class=\"strong\"", "**", text);
}

void page_warning(Page *page, const char *text) {
    write_paragraph(page, " class=\"warning\"", "> **", text);
}

void page_bullet(Page *page, const char *lead, const char *text) {
    if (!page->in_list) {
        begin_block(page);
        markup(page, "<ul>\n", "");
        page->in_list = true;
    }
    markup(page, "<li>", "- ");
    if (lead) {
        markup(page, "<b>", "**");
        write_text(page, lead);
        markup(page, ".</b> ", ".** ");
    }
    write_text(page, text);
    markup(page, "</li>\n", "\n");
}

void page_preformatted(Page *page, const char *lines) {
    Strings parts = strings_split(lines, "\n");
    if (!parts.count)
        return;
    begin_block(page);
    markup(page, "<pre>", "<pre>");
    FOR_EACH (line, parts) {
        write_html(page->html, *line);
        write_html(page->markdown, *line);
        markup(page, "\n", "\n");
    }
    markup(page, "</pre>\n", "</pre>\n\n");
    strings_free(&parts);
}

/* As an image's address, a picture can run nothing, and its IDs stay its own. */
static void write_address(Page *page, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(page->canvas.error, STATUS_UNMEASURED, "cannot read %s: %s", path, strerror(errno));
        return;
    }
    fputs("data:image/svg+xml,", page->html);
    for (int c; (c = getc(file)) != EOF;)
        fprintf(page->html, c == '\n' || c == '\t' ? " " : c > '~' || strchr("\"#%&", c) ? "%%%02X" : "%c", c);
    fclose(file);
}

void page_picture(Page *page, const char *file, const char *description, const char *caption, Screen screen) {
    static const char *const classes[] = {"", " class=\"wide\"", " class=\"narrow\"", " class=\"full\""};
    int stem = (int)(strlen(file) - strlen(".svg"));
    begin_block(page);
    fprintf(page->html, "<figure%s><img alt=\"", classes[screen]);
    write_html(page->html, description);
    fputs("\" src=\"", page->html);
    write_address(page, phrase("%s/%s", page->canvas.folder, file));
    fputs("\">\n<figcaption>", page->html);
    write_html(page->html, caption);
    fprintf(page->html, " <small>%.*s</small></figcaption></figure>", stem, file);
    if (screen == SCREEN_NARROW)
        return;
    fputs("![", page->markdown);
    write_markdown(page->markdown, description);
    fprintf(page->markdown, "](%s)\n\n", file);
    write_markdown(page->markdown, caption);
    fprintf(page->markdown, " [Data](%.*s.dat), [script](%.*s.gp).\n\n", stem, file, stem, file);
}

Grid page_grid(const char *titles) {
    Grid grid = {0};
    grid_title_row(&grid, titles);
    return grid;
}

/* A column is aligned as it is in the first row under the titles. */
static void write_row(Page *page, const Grid *grid, const GridRow *row) {
    const GridRow *model = &grid->items[1];
    const char *tag = row == grid->items ? "th" : "td";
    markup(page, "<tr>", "|");
    for (size_t i = 0; i < row->count; i++) {
        bool number = i < model->count && model->items[i].right;
        markup(page, phrase("<%s%s>", tag, number ? " class=\"number\"" : ""), " ");
        write_text(page, row->items[i].whole ? row->items[i].whole : row->items[i].text);
        markup(page, phrase("</%s>", tag), " |");
    }
    markup(page, "</tr>\n", row == grid->items ? "\n|" : "");
    for (size_t i = 0; row == grid->items && i < row->count; i++)
        markup(page, "", i < model->count && model->items[i].right ? " --: |" : " --- |");
    markup(page, "", "\n");
}

static void write_table(Page *page, Grid *grid, const char *style) {
    if (grid->count > 1) {
        begin_block(page);
        markup(page, phrase("<div class=\"%s\"><table>\n", style), "");
        FOR_EACH (row, *grid)
            write_row(page, grid, row);
        markup(page, "</table></div>\n", "\n");
    }
    grid_free(grid);
}

void page_table(Page *page, Grid *grid) {
    write_table(page, grid, "table");
}

void page_records(Page *page, Grid *grid) {
    write_table(page, grid, "records");
}

void page_fold(Page *page, const char *summary) {
    begin_block(page);
    markup(page, "<details><summary>", "<details><summary>");
    write_html(page->html, summary);
    write_html(page->markdown, summary);
    markup(page, "</summary>\n", "</summary>\n\n");
}

void page_fold_end(Page *page) {
    end_list(page);
    markup(page, "</details>\n", "</details>\n\n");
}
