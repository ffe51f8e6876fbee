/* What the files of this folder offer to the table in topics.c, and to each other. */
#pragma once

#include "report/topics/topics.h"

typedef void Section(const Report *report, const WorkloadRow *workload);
typedef void Charts(const Report *report, const Survey *survey);

Section write_busy_finding, write_busy_chart;
Section write_call_finding, write_call_chart, write_queue_finding;
Section write_several_streams_finding, write_cold_start_finding, write_cold_start_chart;
Section write_graph_update_finding, write_graph_setup_charts;
Section write_front_end_finding, write_front_end_chart;
Section write_llm_finding;
Section write_lone_launch_finding;
Section write_transfer_finding;
Section write_launch_cost_finding, write_strategy_findings;
Section write_launch_parts, write_launch_latencies;
Charts write_empty_charts, write_front_end_table, write_llm_tables;

void print_encoder_tables(const Results *results, FILE *out);
void print_front_end_table(const Results *results, FILE *out);
void print_llm_tables(const Results *results, FILE *out);

/* Nanoseconds for a sector's records, in the fastest mainnet case; NaN if there is none. */
Estimate sector_time(const Results *results, bool on_host);

long empty_line_nearest(const Results *results, bool several_lanes); /* under any strategy */
