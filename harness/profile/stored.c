/* The names and layout of what a profile keeps in /samples and /typical. */
#include "profile/stored.h"

#include <math.h>

const char *const step_metrics[SHARE_COUNT] = {"step_busy", "step_launching", "step_waiting",
                                               "step_host", "step_cuda",      "step_unexplained"};
const char *const trace_metrics[SHARE_COUNT] = {"trace_busy", "trace_launching", "trace_waiting",
                                                "trace_host", "trace_cuda",      "trace_unexplained"};

void add_sample(Results *results, long case_row, const char *metric, double value, const char *unit) {
    if (isfinite(value))
        PUSH(results->samples,
             (SampleRow){(int32_t)case_row, (int32_t)case_row, text_copy(metric), value, text_copy(unit)});
}

Step step_of_case(const Results *results, long case_row) {
    Step step = {0};
    FOR_EACH (row, results->typical) {
        if (row->case_row == case_row && !step.count)
            step.items = row;
        step.count += row->case_row == case_row;
    }
    return step;
}

KernelSpan kernel_span(Step step) {
    KernelSpan span = {step.count, 0};
    for (size_t i = 0; i < step.count; i++) {
        if (is_kernel(&step.items[i]))
            span = (KernelSpan){span.first < i ? span.first : i, i};
    }
    return span;
}

static void add_numbered(Results *results, long case_row, const char *group, size_t index, const char *field,
                         double value, const char *unit) {
    AUTO_FREE char *metric = text_format("%s_%zu_%s", group, index + 1, field);
    add_sample(results, case_row, metric, value, unit);
}

static double numbered(const Results *results, long case_row, const char *group, size_t index, const char *field) {
    AUTO_FREE char *metric = text_format("%s_%zu_%s", group, index + 1, field);
    return sample_value(results, case_row, metric);
}

void loop_store(Results *results, long case_row, size_t index, LoopFigures loop) {
    add_numbered(results, case_row, "loop", index, "operations", loop.operations, "");
    add_numbered(results, case_row, "loop", index, "repeats", loop.repeats, "");
    add_numbered(results, case_row, "loop", index, "share", loop.share, "");
    add_numbered(results, case_row, "loop", index, "parent", loop.parent, "");
}

bool loop_read(const Results *results, long case_row, size_t index, LoopFigures *loop) {
    *loop = (LoopFigures){numbered(results, case_row, "loop", index, "operations"),
                          numbered(results, case_row, "loop", index, "repeats"),
                          numbered(results, case_row, "loop", index, "share"),
                          (int)fmin(fmax(numbered(results, case_row, "loop", index, "parent"), -1), (double)index - 1)};
    return loop->repeats > 0;
}

void rhythm_store(Results *results, long case_row, size_t index, Rhythm rhythm) {
    add_numbered(results, case_row, "rhythm", index, "steps", rhythm.steps, "steps");
    add_numbered(results, case_row, "rhythm", index, "operations", rhythm.operations, "");
    add_numbered(results, case_row, "rhythm", index, "waits", rhythm.waits, "");
    add_numbered(results, case_row, "rhythm", index, "time", rhythm.ns, "ns");
}

bool rhythm_read(const Results *results, long case_row, size_t index, Rhythm *rhythm) {
    *rhythm = (Rhythm){numbered(results, case_row, "rhythm", index, "steps"),
                       numbered(results, case_row, "rhythm", index, "operations"),
                       numbered(results, case_row, "rhythm", index, "waits"),
                       numbered(results, case_row, "rhythm", index, "time")};
    return index < MOST_RHYTHMS && rhythm->steps > 0;
}
