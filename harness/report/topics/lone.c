/* How long one launch on an idle GPU takes. */
#include "report/topics/built_in.h"

#include <math.h>

void write_lone_launch_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long spin = first_case(results, workload, "spin");
    Strings parts = {0};
    add_time(&parts, item_time(results, spin), "with a spinning wait");
    add_time(&parts, item_time(results, first_case(results, workload, "block")), "with a blocking wait");
    add_time(&parts, item_time(results, first_case(results, workload, "doorbell")),
             "with no launch, by signalling a resident kernel");
    Estimate start = sample_of(results, spin, "to_start");
    const char *opening =
        isnan(start.centre) ? ""
                            : phrase("The kernel starts %s after the call, by clocks that agree within %s. ",
                                     time_range_text(start), time_text(sample_of(results, spin, "clock_error").centre));
    write_finding(report->page, "A lone launch", phrase("%sFrom the call until the host sees the end takes ", opening),
                  &parts);
}
