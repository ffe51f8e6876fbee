/* The chart of each case's change, with its interval. */
#include "common/files.h"
#include "compare/verdicts.h"
#include "render/gnuplot.h"

#include <math.h>

EMBED_PLOT(plot_changes, "plots/changes.gp");

enum { MOST_ROWS = 40, LABEL_START = 24, LABEL_END = 45 };

/* The first line of a chart's data names its page. */
static const char OWNER[] = "# for the page ";

/* A chart's name keeps only plain characters, so that of another page may be the same. It then gets a number. */
static const char *unclaimed_name(const char *folder, const char *page, const char *claim) {
    AUTO_FREE char *stem = path_without_extension(page), *wanted = text_format("%s changes", basename(stem));
    AUTO_FREE char *usual = chart_file_name(wanted);
    for (int number = 1;; number++) {
        const char *name = number > 1 ? phrase("%.180s-%d", usual, number) : phrase("%s", usual);
        AUTO_FREE char *owner = file_first_line(phrase("%s/%s.dat", folder, name));
        if (!owner || !text_starts(owner, OWNER) || text_equal(owner, claim))
            return name;
    }
}

static size_t start_of_character(const char *text, size_t at) {
    while (at > 0 && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* Long keys tend to differ at their ends. */
static char *label_of(const char *key) {
    size_t length = strlen(key);
    if (length <= LABEL_START + strlen("...") + LABEL_END)
        return text_copy(key);
    return text_format("%.*s...%s", (int)start_of_character(key, LABEL_START), key,
                       key + start_of_character(key, length - LABEL_END));
}

char *draw_changes(const Comparison *comparison, const char *page, Error *error) {
    size_t drawable = 0;
    FOR_EACH (judgement, comparison->cases)
        drawable += isnan(judgement->change.low) ? 0 : 1;
    if (!drawable)
        return NULL;
    AUTO_FREE char *origin =
        text_format("%s; the band is the margin%s", comparison->rules->paired ? "paired" : "unpaired",
                    drawable > MOST_ROWS ? "; only the first cases of the table are shown" : "");
    AUTO_FREE char *folder = path_parent(page), *page_name = printable(basename(page));
    const char *claim = phrase("%s%s", OWNER, page_name), *name = unclaimed_name(folder, page, claim);
    Canvas canvas = {.folder = folder, .origin = origin, .error = error};
    Plot plot;
    plot_begin(&plot, &canvas, "%s", name);
    plot_text(&plot, "heading", "%s", verdict_headline(comparison));
    fprintf(plot.settings, "margin = %f\n", comparison->rules->margin_percent);
    fprintf(plot.data, "%s\n# percent, and the ends of the 95%% interval\n", claim);
    Strings labels = {0}, verdicts = {0};
    FOR_EACH (judgement, comparison->cases) {
        if (isnan(judgement->change.low) || labels.count == MOST_ROWS)
            continue;
        fprintf(plot.data, "%f %f %f\n", 100 * expm1(judgement->change.centre), 100 * expm1(judgement->change.low),
                100 * expm1(judgement->change.high));
        PUSH(labels, label_of(judgement->key));
        strings_add(&verdicts, verdict_names[judgement->verdict]);
    }
    plot_texts(&plot, "labels", &labels);
    plot_texts(&plot, "verdicts", &verdicts);
    plot_draw(&plot, plot_changes);
    char *drawn = canvas.drawn.count ? text_copy(canvas.drawn.items[0]) : NULL;
    strings_free(&canvas.drawn);
    return drawn;
}
