/* The one table of what the report knows about particular workloads. */
#include "report/topics/built_in.h"

/* Those of one place are written in this order. One without a topic is always written, and is given no workload. */
static const struct {
    Place place;
    const char *topic;
    Section *write;
} sections[] = {
    {PLACE_COSTS, "empty", write_launch_cost_finding},
    {PLACE_COSTS, "cold", write_several_streams_finding},
    {PLACE_COSTS, "lone", write_lone_launch_finding},
    {PLACE_COSTS, "cold", write_cold_start_finding},
    {PLACE_COSTS, "front-end", write_front_end_finding},
    {PLACE_COSTS, "front-end", write_front_end_chart},
    {PLACE_ADVICE, "busy", write_busy_finding},
    {PLACE_ADVICE, "empty", write_strategy_findings},
    {PLACE_ADVICE, "graph-setup", write_graph_update_finding},
    {PLACE_ADVICE, "transfer", write_transfer_finding},
    {PLACE_ADVICE, "llm", write_llm_finding},
    {PLACE_PARTS, "empty", write_launch_parts},
    {PLACE_LATENCIES, NULL, write_launch_latencies},
    {PLACE_CURES, "busy", write_busy_chart},
    {PLACE_CURES, "graph-setup", write_graph_setup_charts},
    {PLACE_PROBES, "call", write_call_finding},
    {PLACE_PROBES, "queue", write_queue_finding},
    {PLACE_PROBES, "call", write_call_chart},
    {PLACE_PROBES, "cold", write_cold_start_chart},
};

void topics_write(const Report *report, Place place) {
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const WorkloadRow *workload = workload_about(report->results, sections[i].topic);
        if (sections[i].place == place && (workload || !sections[i].topic))
            sections[i].write(report, workload);
    }
}

bool topics_write_charts(const Report *report, const Survey *survey) {
    const char *topic = survey->workload->topic;
    if (text_equal(topic, "empty"))
        write_empty_charts(report, survey);
    if (text_equal(topic, "front-end"))
        write_front_end_table(report, survey);
    if (text_equal(topic, "llm")) /* which gets the usual charts too */
        write_llm_tables(report, survey);
    return text_equal(topic, "empty") || text_equal(topic, "front-end") ||
           text_equal(topic, "busy"); /* whose chart stands among the cures */
}

void topics_write_details(const Report *report, const WorkloadRow *workload) {
    if (text_equal(workload->topic, "encoder"))
        page_preformatted(report->page, printed_text(report, print_encoder_tables));
}

void topics_print_summary(const Results *results, FILE *out) {
    print_front_end_table(results, out);
}

bool topic_charts_sizes(const WorkloadRow *workload) {
    return !text_equal(workload->topic, "front-end");
}

void topics_print(const Results *results, FILE *out) {
    print_encoder_tables(results, out);
    print_llm_tables(results, out);
}

bool topic_needs_cupti(const WorkloadRow *workload) {
    return workload && text_equal(workload->topic, "transfer");
}

LaunchCost launch_cost(const Results *results, size_t index) {
    long cold = first_case(results, workload_about(results, "cold"), "native");
    const LaunchCost costs[LAUNCH_COSTS] = {
        {"One more launch in a stream", empty_line(results, STRATEGY_STREAM, false)},
        {"One more node of a graph", empty_line(results, STRATEGY_GRAPH, false)},
        {"A launch and a wait", empty_line(results, STRATEGY_SYNC, false)},
        {"A lone launch, until seen", first_case(results, workload_about(results, "lone"), "spin")},
        {"A cold start", with_setting(results, cold, "loading=lazy")}};
    return costs[index];
}
