/* What makes a launch call cheaper or dearer, and what makes it block. */
#include "report/topics/built_in.h"

#include <math.h>

enum { MOST_BARS = 30 };

/* How a case differs from the plain call: its variant and parameters where they are not the same. */
static const char *difference_text(const CaseRow *row, const CaseRow *plain) {
    Strings parts = {0};
    AUTO_STRINGS Strings own = strings_split(key_parameters(row->key), ","),
                         usual = strings_split(key_parameters(plain->key), ",");
    if (!text_equal(row->variant, plain->variant))
        strings_add(&parts, row->variant);
    FOR_EACH (pair, own)
        if (strings_find(&usual, *pair) < 0)
            strings_add(&parts, *pair);
    return joined_text(&parts, " with ");
}

/* The runtime's, with the fewest bytes, blocks and threads. */
static long plainest_call(const Results *results, const WorkloadRow *workload) {
    long plainest = -1;
    double least = INFINITY;
    FOR_EACH_CASE (i, results, workload) {
        if (!text_equal(results->cases.items[i].variant, "runtime"))
            continue;
        double size = case_parameter(results, i, "bytes") + case_parameter(results, i, "blocks") +
                      case_parameter(results, i, "threads");
        if (plainest < 0 || size < least) {
            plainest = i;
            least = size;
        }
    }
    return plainest;
}

void write_call_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long plain = plainest_call(results, workload);
    Strings parts = {0};
    static const char *const variants[][2] = {{"driver", "the driver API"}, {"default-stream", "the default stream"}};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        add_comparison(&parts, report, variants[i][1], with_variant(results, plain, variants[i][0]), "that", plain);
    static const char *const parameters[][2] = {
        {"bytes", "argument bytes"}, {"blocks", "blocks, which the GPU has to start,"}, {"threads", "host threads"}};
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        const char *name = parameters[i][0];
        double most = case_parameter(results, case_with_most(results, workload, "runtime", name), name);
        long case_row = with_setting(results, plain, phrase("%s=%.0f", name, most));
        add_comparison(&parts, report, phrase("with %.0f %s it", most, parameters[i][1]),
                       case_row == plain ? -1 : case_row, "that", plain);
    }
    write_finding(
        report->page, "The call",
        phrase("A plain launch through the runtime API costs %s; ", time_range_text(item_time(results, plain))),
        &parts);
}

void write_call_chart(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long plain = plainest_call(results, workload);
    Bars bars = {0};
    FOR_EACH_CASE (i, results, workload) {
        const CaseRow *row = &results->cases.items[i];
        if (plain < 0 || bars.count == MOST_BARS)
            break;
        Estimate time = in_microseconds(item_time(results, i));
        PUSH(bars, (Bar){i == plain ? "runtime" : difference_text(row, &results->cases.items[plain]),
                         phrase("%s%s", figure_text(time.centre), gain_text(report, plain, i)), "direct", time});
    }
    if (bars.count)
        draw_bars(report->page,
                  &(Chart){.name = "calls",
                           .heading = "What changes the cost of a launch",
                           .detail = phrase("unless named: %s", settings_text(report, plain)),
                           .x_axis = "microseconds per launch, over all threads",
                           .caption = "A line of launches and a final wait, so a large grid counts its own time too. "
                                      "In brackets is the speed-up, or ~ where it is not clear."},
                  &bars);
}

/* How many launches can be pending before a call blocks. */
void write_queue_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long deepest = case_with_most(results, workload, NULL, "depth");
    if (deepest < 0)
        return;
    double knee = sample_median(results, deepest, "knee"), depth = case_parameter(results, deepest, "depth");
    page_bullet(report->page, "The queue",
                knee < depth ? phrase("Calls block once about %.0f launches are pending.", knee)
                             : phrase("No call blocked with up to %.0f launches pending.", depth));
}
