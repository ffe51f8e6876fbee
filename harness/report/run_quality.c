/* What makes a run doubtful: what it noted while it ran, and what its figures show. */
#include "report/sections.h"
#include "report/tables.h"

#include <math.h>

static const double WIDE_INTERVAL = 0.10, CLOCK_SWING = 0.05;

enum { MOST_NOTES = 30, LONGEST_NOTE = 400 };

static bool gpu_is_shared(const Results *results) {
    return text_equal(facts_get(&results->machine, "mps"), "on") ||
           text_equal(facts_get(&results->machine, "mig"), "on");
}

static void write_noise(const Report *report) {
    const Results *results = report->results;
    Page *page = report->page;
    size_t measured = 0, bare = 0, wide = 0;
    double widest = 0;
    const char *worst = "";
    for (long i = 0; i < (long)results->cases.count; i++) {
        if (!case_measured(results, i))
            continue;
        Estimate time = item_time(results, i);
        double half_width = (time.high - time.low) / time.centre / 2;
        measured++;
        bare += isnan(half_width) ? 1 : 0;
        wide += half_width > WIDE_INTERVAL;
        worst = half_width > widest ? results->cases.items[i].key : worst;
        widest = fmax(widest, half_width);
    }
    if (bare)
        page_bullet(page, "Too few processes",
                    phrase("%zu of %zu cases have no interval, which takes six processes, so no difference between "
                           "them counts.",
                           bare, measured));
    if (wide)
        page_bullet(page, "Noise",
                    phrase("%zu of %zu cases are uncertain by more than %.0f%% either way. The worst is %s, by %.0f%%.",
                           wide, measured, 100 * WIDE_INTERVAL, worst, 100 * widest));
    else if (measured > bare)
        page_bullet(page, NULL, phrase("Noise is low: no interval is wider than %.1f%% either way.", 100 * widest));
}

static void write_gpu_state(const Report *report) {
    const Results *results = report->results;
    Page *page = report->page;
    double least = INFINITY, most = 0;
    FOR_EACH (sample, results->samples) {
        if (text_equal(sample->metric, "sm_clock") && sample->value > 0) {
            least = fmin(least, sample->value);
            most = fmax(most, sample->value);
        }
    }
    if (most > least * (1 + CLOCK_SWING))
        page_bullet(page, "The GPU's clock moved", phrase("It read from %.0f to %.0f MHz.", least, most));
    if (gpu_is_shared(results))
        page_bullet(page, "A shared GPU", "MPS or MIG is on, so others may have used it meanwhile.");
    if (most == 0)
        page_bullet(page, "The GPU was not watched",
                    "The run has no readings from NVML, so throttling would go unseen.");
    else if (!results->notes.count)
        page_bullet(page, NULL, "The run saw no throttling, and at its start no display or other process on the GPU.");
}

static void write_lines(Page *page, const char *lead, const Strings *lines) {
    for (size_t i = 0; i < lines->count && i < MOST_NOTES; i++)
        page_bullet(page, lead, clipped_text(lines->items[i], LONGEST_NOTE));
    if (lines->count > MOST_NOTES)
        page_bullet(page, lead, phrase("The result file has %zu more.", lines->count - MOST_NOTES));
}

void write_run_quality(const Report *report) {
    const Results *results = report->results;
    write_lines(report->page, "Note", &results->notes);
    if (ran_on_gpu(results))
        write_gpu_state(report);
    write_noise(report);
    AUTO_STRINGS Strings accounts = strings_split(printed_text(report, print_accounts), "\n");
    write_lines(report->page, NULL, &accounts);
}

void write_run_warning(const Report *report) {
    const Results *results = report->results;
    AUTO_FREE char *skipped = format_mostly_skipped(results);
    if (skipped)
        page_warning(report->page, phrase("%s.", clipped_text(skipped, LONGEST_NOTE)));
    size_t wrong = 0, failed = 0;
    FOR_EACH (row, results->cases) {
        wrong += row->wrong != 0;
        failed += !row->wrong && text_equal(row->status, "failed");
    }
    Strings parts = {0};
    if (!text_equal(facts_get(&results->run, "outcome"), "complete"))
        strings_add(&parts, "it did not finish");
    if (wrong)
        PUSH(parts, text_format("%zu of its cases gave a wrong result", wrong));
    if (failed)
        PUSH(parts, text_format("%zu of its cases failed", failed));
    if (gpu_is_shared(results))
        strings_add(&parts, "its GPU may have been shared");
    if (results->notes.count)
        PUSH(parts, text_format("it noted that %s%s", clipped_text(results->notes.items[0], LONGEST_NOTE),
                                results->notes.count > 1 ? ", and more, listed below" : ""));
    if (parts.count)
        page_warning(report->page, phrase("Read this run with care: %s.", joined_text(&parts, "; ")));
}
