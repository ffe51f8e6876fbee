/* What a new process pays for its context, for its first launch, and for having used several streams. */
#include "report/topics/built_in.h"

#include <math.h>

enum { MOST_BARS = 30 };

void write_several_streams_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long native = first_case(results, workload, "native");
    Estimate price = sample_ratio(results, native, "node_several_streams", native, "node_one_stream");
    if (isnan(price.centre))
        return;
    const char *verdict = isnan(price.low)         ? "there were too few processes to tell them apart"
                          : clearly_differs(price) ? phrase("that is %s as long", ratio_text(price))
                                                   : "that is no clear difference";
    page_bullet(report->page, "The price of several streams",
                phrase("An empty graph node takes %s in a process that has only ever used one stream, and %s once it "
                       "has used several; %s. Cases of several lanes are measured in the second state.",
                       time_range_text(sample_of(results, native, "node_one_stream")),
                       time_range_text(sample_of(results, native, "node_several_streams")), verdict));
}

void write_cold_start_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long native = first_case(results, workload, "native"), lazy = with_setting(results, native, "loading=lazy");
    native = lazy < 0 ? native : lazy;
    if (native < 0)
        return;
    Strings parts = {0};
    add_time(&parts, sample_of(results, native, "first_launch"), "with native code");
    add_time(&parts, sample_of(results, with_variant(results, native, "ptx-cold"), "first_launch"),
             "if the driver must compile PTX");
    add_time(&parts, sample_of(results, with_variant(results, native, "ptx-warm"), "first_launch"),
             "if it has that in its cache");
    long eager = with_setting(results, native, "loading=eager");
    add_comparison(&parts, report, "in all, eager loading", eager == native ? -1 : eager, "lazy", native);
    write_finding(report->page, "A cold start",
                  phrase("A new process (%s) spends %s on its context. Its first launch then takes ",
                         key_parameters(results->cases.items[native].key),
                         time_range_text(sample_of(results, native, "context"))),
                  &parts);
}

void write_cold_start_chart(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    Bars bars = {0};
    FOR_EACH_CASE (i, results, workload) {
        const CaseRow *row = &results->cases.items[i];
        if (bars.count < MOST_BARS)
            PUSH(bars, (Bar){phrase("%s, %s", row->variant, key_parameters(row->key)),
                             phrase("%s + %s", time_text(sample_of(results, i, "context").centre),
                                    time_text(sample_of(results, i, "first_launch").centre)),
                             "direct", scaled(item_time(results, i), 1e-6)});
    }
    draw_bars(report->page,
              &(Chart){.name = "cold start",
                       .heading = "A cold start",
                       .detail = "the context + the first launch",
                       .x_axis = "milliseconds until the first kernel has finished",
                       .caption = "A new process with native code, or with PTX that the driver compiles (cold) or "
                                  "finds in its cache (warm)."},
              &bars);
}
