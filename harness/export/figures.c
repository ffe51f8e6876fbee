/* The per-case figures of the reports, as a table. */
#include "export/export.h"

#include "analysis/groups.h"
#include "analysis/timing.h"

#include <math.h>

typedef struct {
    int32_t case_row;
    char *workload, *variant, *strategy, *status, *reason;
    int64_t items, processes;
    Estimate time, speedup;
    double tracer_slowdown, stamps_slowdown;
} FiguresRow;

#define FIGURE(field) COLUMN(FiguresRow, field)
#define ESTIMATE(name, field) \
    { name, COLUMN_DOUBLE, offsetof(FiguresRow, field) }

const Table figures_table = {"figures", sizeof(FiguresRow),
                             .columns = {{"case", COLUMN_ROW, offsetof(FiguresRow, case_row), TABLE_CASES},
                                         FIGURE(workload),
                                         FIGURE(variant),
                                         FIGURE(strategy),
                                         FIGURE(status),
                                         FIGURE(reason),
                                         FIGURE(items),
                                         FIGURE(processes),
                                         ESTIMATE("item_ns", time.centre),
                                         ESTIMATE("item_low_ns", time.low),
                                         ESTIMATE("item_high_ns", time.high),
                                         ESTIMATE("speedup", speedup.centre),
                                         ESTIMATE("speedup_low", speedup.low),
                                         ESTIMATE("speedup_high", speedup.high),
                                         FIGURE(tracer_slowdown),
                                         FIGURE(stamps_slowdown)}};

static void add_speedups(const Results *results, const WorkloadRow *workload, FiguresRow *rows) {
    AUTO(groups_free) Groups groups = groups_of(results, workload);
    FOR_EACH (group, groups) {
        long baseline = group_baseline(results, group, STRATEGY_STREAM);
        FOR_EACH (row, group->cases)
            rows[*row].speedup = speedup(results, baseline, *row);
    }
}

Rows figures_rows(const Results *results) {
    FiguresRow *rows = allocate(results->cases.count, sizeof *rows);
    for (long i = 0; i < (long)results->cases.count; i++) {
        const CaseRow *c = &results->cases.items[i];
        const SummaryRow *traced = traced_summary(results, i), *stamped = observed_summary(results, i, "stamps");
        rows[i] = (FiguresRow){(int32_t)i, c->workload, c->variant, c->strategy, c->status, c->reason, c->items};
        rows[i].processes = (int64_t)untraced_processes(results, i);
        rows[i].time = item_time(results, case_measured(results, i) ? i : -1);
        rows[i].speedup = (Estimate){NAN, NAN, NAN};
        rows[i].tracer_slowdown = traced ? traced->slowdown : NAN;
        rows[i].stamps_slowdown = stamped ? stamped->slowdown : NAN;
    }
    FOR_EACH (workload, results->workloads)
        add_speedups(results, workload, rows);
    return (Rows){(char *)rows, results->cases.count};
}
