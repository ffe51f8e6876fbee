/* What copies cost: pinned or pageable, whole or in pieces, with or without overlap. */
#include "report/topics/built_in.h"

void write_transfer_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long whole = -1, cut = -1, overlapped = -1;
    FOR_EACH_CASE (i, results, workload) {
        const CaseRow *row = &results->cases.items[i];
        if (!text_equal(row->variant, "pinned"))
            continue;
        double pieces = case_parameter(results, i, "pieces");
        bool works = case_parameter(results, i, "work") > 0, plain = !works && case_strategy(row) == STRATEGY_STREAM;
        whole = plain && pieces == 1 && whole < 0 ? i : whole;
        cut = plain && pieces > 1 && !(pieces <= case_parameter(results, cut, "pieces")) ? i : cut;
        overlapped = works && case_strategy(row) == STRATEGY_STREAMS && overlapped < 0 ? i : overlapped;
    }
    long uncut = with_setting(results, cut, "pieces=1");
    whole = with_variant(results, uncut, "pageable") < 0 ? whole : uncut;
    Strings parts = {0};
    add_comparison(&parts, report, phrase("pinned memory, at %.0f KiB,", case_parameter(results, whole, "kib")), whole,
                   "pageable", with_variant(results, whole, "pageable"));
    add_comparison(&parts, report, phrase("one copy of %.0f KiB", case_parameter(results, cut, "kib")), uncut,
                   phrase("%.0f small ones", case_parameter(results, cut, "pieces")), cut);
    add_comparison(
        &parts, report,
        phrase("overlapping copies with kernels in %.0f streams", case_parameter(results, overlapped, "lanes")),
        overlapped, "one stream", with_strategy(results, overlapped, STRATEGY_STREAM));
    write_finding(report->page, "Copies", "There and back, ", &parts);
}
