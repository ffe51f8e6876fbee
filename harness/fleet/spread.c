/* The report on a fleet: each case's spread over the GPUs, and those that stand apart. */
#include "fleet/folder.h"

#include "compare/judge.h"
#include "fleet/health.h"
#include "fleet/outliers.h"
#include "render/format.h"
#include "render/grid.h"

#include <math.h>

EMBED_PLOT(plot_fleet, "plots/fleet.gp");

/* One GPU over all its cases. */
typedef struct {
    Numbers deviations;
    bool beyond_margin; /* in a case where it is no outlier */
} GpuSpread;

typedef struct {
    const RunList *runs;
    Strings hosts, keys;
    GpuScores scores;
    GpuSpread *spreads; /* beside the scores */
    size_t cases;       /* that some GPU measured */
} Survey;

static void add_spread_row(Grid *grid, const char *key, Numbers *logarithms, size_t apart) {
    static const double fractions[] = {0, 0.05, 0.95, 1};
    double median = quantile(logarithms, 0.5);
    grid_row(grid);
    grid_text(grid, key);
    grid_number(grid, text_format("%zu", logarithms->count));
    grid_number(grid, format_duration(exp(median)));
    for (size_t i = 0; i < COUNT_OF(fractions); i++)
        grid_number(grid, format_change(quantile(logarithms, fractions[i]) - median));
    grid_number(grid, apart ? text_format("%zu", apart) : text_copy(""));
}

static bool timed_by(const CaseFigure *figure, bool one_stream) {
    return figure && figure->time.centre > 0 && figure->judged.one_stream == one_stream;
}

static void survey_method(Survey *survey, const char *key, bool one_stream, const char *title, Grid *grid) {
    AUTO_FREE Readings readings = {0};
    AUTO_FREE Numbers logarithms = {0};
    for (size_t gpu = 0; gpu < survey->scores.count; gpu++) {
        const CaseFigure *figure = figure_of(survey->runs->items[gpu], key);
        if (!timed_by(figure, one_stream))
            continue;
        Estimate ns = figure->time_range;
        PUSH(readings, (Reading){gpu, survey->scores.items[gpu].node, {log(ns.centre), log(ns.low), log(ns.high)}});
    }
    judge_readings(&readings, log1p(DEFAULT_MARGIN_PERCENT / 100), survey->keys.count);
    size_t apart = 0;
    FOR_EACH (reading, readings) {
        PUSH(logarithms, reading->value.centre);
        PUSH(survey->spreads[reading->gpu].deviations, reading->deviation);
        survey->spreads[reading->gpu].beyond_margin |= reading->verdict == GPU_BEYOND_MARGIN;
        if (reading->verdict == GPU_OUTLIER) {
            scores_count_outlier(&survey->scores, reading, key);
            apart++;
        }
    }
    add_spread_row(grid, title, &logarithms, apart);
}

/* Where the GPUs timed a graph by different methods, each is held against those that share its own. */
static void survey_case(Survey *survey, const char *key, Grid *grid) {
    bool several = false, one = false;
    FOR_EACH (run, *survey->runs) {
        several |= timed_by(figure_of(*run, key), false);
        one |= timed_by(figure_of(*run, key), true);
    }
    if (one)
        survey_method(survey, key, true, key, grid);
    if (several)
        survey_method(survey, key, false, one ? phrase("%s (after several streams)", key) : key, grid);
    survey->cases += one || several;
}

/* Few nodes say little of how nodes vary, so a slow one may be no outlier. It must not pass for a usual one. */
static void print_inconclusive(const Survey *survey, FILE *out) {
    const char *text =
        phrase("over %g%% from the median in some case, but the fleet is too small or too varied to tell",
               DEFAULT_MARGIN_PERCENT);
    Tally tally = {0};
    for (size_t gpu = 0; gpu < survey->scores.count; gpu++)
        if (survey->spreads[gpu].beyond_margin && !survey->scores.items[gpu].cases)
            tally_add(&tally, text, survey->runs->items[gpu]);
    AUTO_STRINGS Strings lines = {0};
    tally_take_lines(&tally, "inconclusive: ", &lines);
    FOR_EACH (line, lines)
        print_line(out, "%s", *line);
}

static void print_outliers(const Survey *survey, const Outliers *outliers, FILE *out) {
    if (!outliers->count) {
        if (survey->runs->count < LEAST_FLEET)
            print_line(out, "It takes %d GPUs to find outliers.", LEAST_FLEET);
        else if (survey->cases)
            print_line(out, "No GPU stands apart from the fleet.");
        return;
    }
    AUTO(facts_free) Facts usual = usual_facts(survey->runs);
    Grid grid = {0};
    grid_title_row(&grid, "outlier|>cases|>at worst|in|unlike the fleet");
    FOR_EACH (outlier, *outliers) {
        grid_row(&grid);
        grid_text(&grid, outlier->name);
        grid_number(&grid, text_format("%zu of %zu", outlier->score.cases, survey->cases));
        grid_number(&grid, format_change(outlier->score.worst));
        grid_text(&grid, outlier->score.worst_key);
        grid_text(&grid, unusual_facts(outlier->score.run, &usual));
    }
    grid_print(&grid, out, 2);
}

static void draw_fleet(const Survey *survey, const Outliers *outliers, Canvas *canvas, const char *prefix) {
    enum { MOST_LABELS = 12 };
    Plot plot;
    plot_begin(&plot, canvas, "%s fleet", prefix);
    plot_text(&plot, "heading", "%zu GPUs against their fleet's median, over %zu cases", survey->runs->count,
              survey->cases);
    fputs("# a GPU a line: its node; the median, 5% and 95% of its cases, in percent; 1 for an outlier\n", plot.data);
    for (size_t i = 0; i < survey->scores.count; i++) {
        const GpuScore *gpu = &survey->scores.items[i];
        Numbers *deviations = &survey->spreads[i].deviations;
        if (deviations->count)
            fprintf(plot.data, "%zu %f %f %f %d\n", gpu->node, 100 * expm1(quantile(deviations, 0.5)),
                    100 * expm1(quantile(deviations, 0.05)), 100 * expm1(quantile(deviations, 0.95)), gpu->cases > 0);
    }
    Strings hosts = {0}, marks = {0};
    FOR_EACH (host, survey->hosts) {
        bool marked = false;
        for (size_t i = 0; i < outliers->count && i < MOST_LABELS; i++)
            marked = marked || text_equal(run_host(outliers->items[i].score.run), *host);
        PUSH(hosts, text_format("%.*s", (int)fmin(20, (double)strcspn(*host, ".")), *host));
        strings_add(&marks, marked ? *LAST(hosts) : "");
    }
    plot_texts(&plot, "hosts", &hosts);
    plot_texts(&plot, "marks", &marks);
    plot_draw(&plot, plot_fleet);
}

static int by_their_numbers(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* What needs attention comes last, since the end is what stays on the screen. */
void report_fleet(const RunList *runs, Canvas *canvas, const char *prefix, FILE *out) {
    Survey survey = {runs, .spreads = allocate(runs->count, sizeof(GpuSpread))};
    runs_add_keys(runs, &survey.keys);
    SORT(survey.keys, by_their_numbers);
    FOR_EACH (run, *runs) {
        scores_add_gpu(&survey.scores, *run);
        strings_intern(&survey.hosts, run_host(*run));
    }
    Grid grid = {0};
    grid_title_row(&grid, "case|>GPUs|>median|>fastest|>5%|>95%|>slowest|>apart");
    FOR_EACH (key, survey.keys)
        survey_case(&survey, *key, &grid);
    grid_print(&grid, out, 0);

    fputc('\n', out);
    print_line(out, "A fleet of %s on %s: %s", count_phrase((double)runs->count, "GPU", "GPUs"),
               count_phrase((double)survey.hosts.count, "node", "nodes"), runs->items[0]->hardware);
    AUTO_FREE Outliers outliers = outliers_among(&survey.scores);
    print_outliers(&survey, &outliers, out);
    print_inconclusive(&survey, out);
    print_fleet_health(runs, out);
    if (canvas->folder && survey.cases)
        draw_fleet(&survey, &outliers, canvas, prefix);

    for (size_t i = 0; i < runs->count; i++)
        free(survey.spreads[i].deviations.items);
    free(survey.spreads);
    free(survey.scores.items);
    strings_free(&survey.hosts);
    strings_free(&survey.keys);
}
