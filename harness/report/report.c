/* The order of one run's page: the answer first, then the evidence. */
#include "report/report.h"

#include "report/tables.h"
#include "report/topics/topics.h"

static void print_all_direct_cases(const Results *results, FILE *out) {
    FOR_EACH (workload, results->workloads)
        print_direct_cases(results, workload, out);
}

static void write_direct_cases(const Report *report) {
    const char *tables = printed_text(report, print_all_direct_cases);
    if (!*tables)
        return;
    page_fold(report->page, "Every probe and CPU case");
    page_preformatted(report->page, tables);
    page_fold_end(report->page);
}

static void write_method(const Report *report) {
    Page *page = report->page;
    page_bullet(page, "Strategies",
                "sync waits after every launch. stream queues them all in one stream. streams gives each independent "
                "lane of work a stream, and threads gives it a host thread too. graph replays streams as a CUDA graph. "
                "pdl and graph-pdl add programmatic dependent launch, which lets a kernel start before the last has "
                "ended.");
    page_bullet(page, "Gains",
                "A strategy is held against the same kernels under stream. What a graph saves is launch cost, and the "
                "overlap of lanes where there are several. A fused kernel does the work of many launches in one, and "
                "saves memory traffic too. It is held against the fastest unfused case, which may be a graph or a "
                "library's batched call.");
    page_bullet(
        page, "Times",
        "They come from processes with no observer, unless one is named: stamps, where kernels note the GPU's "
        "clock, or cupti, NVIDIA's tracer. Intervals cover the spread between the processes of this run; another "
        "day or host can differ by more.");
    page_bullet(page, "Charts",
                "The folder that this page was written to holds each chart's data and gnuplot script, under the name "
                "that ends its caption.");
    page_fold(page, "The machine and the command");
    Grid grid = page_grid("Fact|Value");
    const Facts *lists[] = {&report->results->run, &report->results->machine};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        FOR_EACH (fact, *lists[i]) {
            grid_row(&grid);
            grid_text(&grid, fact->name);
            grid_text(&grid, fact->value);
        }
    }
    page_table(page, &grid);
    page_fold_end(page);
}

static void write_sections(const Report *report) {
    Page *page = report->page;
    page_section(page, "The summary in figures");
    write_headline_figures(report);
    page_section(page, "Findings");
    page_subsection(page, "What a launch costs");
    topics_write(report, PLACE_COSTS);
    page_subsection(page, "What to use when");
    topics_write(report, PLACE_ADVICE);
    FOR_EACH (workload, report->results->workloads)
        write_winners(report, workload);
    page_subsection(page, "How far to trust this run");
    write_run_quality(report);
    page_section(page, "Common claims");
    write_claims(report);
    page_section(page, "Where the time goes");
    topics_write(report, PLACE_PARTS);
    write_timeline(report, best_timeline(report->results, NULL));
    topics_write(report, PLACE_LATENCIES);
    page_section(page, "When a cure pays");
    write_break_even(report);
    topics_write(report, PLACE_CURES);
    page_section(page, "Workloads");
    FOR_EACH (workload, report->results->workloads)
        write_workload(report, workload);
    page_section(page, "Probes and CPU cases");
    topics_write(report, PLACE_PROBES);
    write_direct_cases(report);
    page_section(page, "Observers");
    write_observers(report);
    page_section(page, "Terms and method");
    write_method(report);
}

/* A run of a few workloads is named after them. */
static const char *title_text(const Results *results) {
    enum { MOST_NAMED = 3 };
    AUTO_STRINGS Strings names = {0};
    FOR_EACH (workload, results->workloads)
        FOR_EACH (row, results->cases)
            if (text_equal(row->workload, workload->name))
                strings_intern(&names, workload->name);
    const char *machine = ran_on_gpu(results) ? facts_get(&results->machine, "gpu") : "a machine with no GPU";
    return names.count && names.count <= MOST_NAMED
               ? phrase("%s: launch costs on %s", joined_text(&names, ", "), machine)
               : phrase("Kernel launch costs on %s", machine);
}

char *write_report(const RunFile *file, Canvas canvas) {
    const Results *results = &file->results;
    const char *label = file->borrowed ? "RECORDED ON ANOTHER MACHINE: " : "";
    bool complete = text_equal(facts_get(&results->run, "outcome"), "complete");
    AUTO_FREE char *origin = format_origin(results);
    canvas.origin = phrase("%s%s%s", label, complete ? "" : "INCOMPLETE RUN: ", origin);
    Page page;
    page_open(&page, canvas, phrase("%s%s", label, title_text(results)));
    if (file->borrowed)
        page_warning(&page, "Nothing on this page was measured on the machine that made it, which has no GPU.");
    const Report report = {&page, file->path, results};
    write_run_warning(&report);
    write_opening(&report);
    page_paragraph(&page, phrase("Measured by launchtax: %s. Below, ranges in brackets are 95%% intervals, and two "
                                 "cases count as different only where those say so.",
                                 origin));
    page_contents(&page);
    write_sections(&report);
    return page_close(&page);
}
