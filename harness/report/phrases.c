#include "report/phrases.h"

#include <math.h>

const char *case_text(const Results *results, long case_row) {
    return phrase("%s/%s", results->cases.items[case_row].variant, results->cases.items[case_row].strategy);
}

const char *parameters_text(const char *parameters) {
    Strings pairs = strings_split(parameters, ",");
    return joined_text(&pairs, ", ");
}

const char *settings_text(const Report *report, long case_row) {
    return parameters_text(key_parameters(report->results->cases.items[case_row].key));
}

void add_time(Strings *parts, Estimate ns, const char *words) {
    if (!isnan(ns.centre))
        PUSH(*parts, text_format("%s %s", time_range_text(ns), words));
}

void add_comparison(Strings *parts, const Report *report, const char *subject, long case_row, const char *object,
                    long baseline) {
    if (case_row >= 0 && baseline >= 0)
        PUSH(*parts,
             text_format("%s %s %s", subject, comparison_text(speedup(report->results, baseline, case_row)), object));
}

void write_finding(Page *page, const char *lead, const char *opening, Strings *parts) {
    if (parts->count)
        page_bullet(page, lead, phrase("%s%s.", opening, joined_text(parts, "; ")));
}

const char *comparison_text(Estimate gain) {
    if (gain.low > 1)
        return phrase("is %s as fast as", ratio_text(gain));
    if (gain.high < 1)
        return phrase("takes %s as long as", ratio_text((Estimate){1 / gain.centre, 1 / gain.high, 1 / gain.low}));
    return isnan(gain.low) ? "had too few processes to be told from" : "does not clearly differ from";
}

const char *gain_text(const Report *report, long baseline, long case_row) {
    Estimate gain = speedup(report->results, baseline, case_row);
    return baseline < 0            ? ""
           : case_row == baseline  ? " (baseline)"
           : clearly_differs(gain) ? phrase(" (%s×)", figure_text(gain.centre))
                                   : " (~)";
}

const char *graph_node_text(const Results *results, long graph_case) {
    return case_has(results, graph_case, TRAIT_ONE_STREAM_SO_FAR)
               ? "as a node of a graph"
               : "as a node of a graph in a process that has used several streams";
}

const char *graph_memory_text(const Results *results, long graph_case) {
    double bytes = sample_median(results, graph_case, "graph_memory");
    return isnan(bytes) ? "" : phrase("%.0f MiB", ceil(bytes / (1 << 20)));
}

const char *break_even_text(Estimate gain, double replays) {
    if (gain.low > 1 && isfinite(replays))
        return replays <= 1 ? "at the first replay" : phrase("after %.0f replays", replays);
    return gain.high < 1 ? "never" : isnan(gain.low) ? "too few processes" : "no clear saving";
}

const char *printed_text(const Report *report, void (*print)(const Results *results, FILE *out)) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = allocated(open_memstream(&text, &bytes));
    print(report->results, out);
    fclose(out);
    return phrase_of(text);
}
