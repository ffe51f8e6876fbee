/* How many launches can be pending before a call blocks. */
#include "report/topics/built_in.h"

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
