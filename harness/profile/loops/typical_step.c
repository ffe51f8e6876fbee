/* The typical step is the mean of a sample of steps, without warm-up, rare shapes and outliers. */
#include "profile/loops/typical_step.h"

#include "profile/events/fitting.h"
#include "profile/events/replay_cost.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_STEPS = 500, MOST_ROWS = 500000, LEAST_STEPS = 3 };

static TypicalRow row_of(const Event *event, const char *kind) {
    TypicalRow row = {.name = (int32_t)event->name,
                      .in_graph = event->in_graph,
                      .count = 1,
                      .stream = event->kind == SPOOL_CALL ? ABSENT : (int64_t)event->stream,
                      .duration_ns = event->end_ns - event->start_ns};
    memcpy(row.kind, kind, strlen(kind));
    return row;
}

/* Of the operations of one call. */
static void add_operations(const Event *first, const Event *end, TypicalRows *rows) {
    AUTO_FREE ARRAY(NodeSpan) nodes = {0};
    int64_t start_ns = INT64_MAX, end_ns = 0;
    for (const Event *event = first; event < end; event++) {
        if (!event->own || event->start_ns == ABSENT)
            continue;
        PUSH(*rows, row_of(event, spool_operation_name(event->kind)));
        if (!first->in_graph)
            continue;
        LAST(*rows)->graph = graph_of(event->node);
        LAST(*rows)->node = graph_of(event->node) ? (uint32_t)event->node : 0;
        PUSH(nodes, (NodeSpan){event->start_ns, event->end_ns - event->start_ns});
        start_ns = MIN(start_ns, event->start_ns);
        end_ns = MAX(end_ns, event->end_ns);
    }
    fit_spans(nodes.items, nodes.count, nodes.count ? (double)untraced_ns(first, end_ns - start_ns) : 0);
    for (size_t i = 0; i < nodes.count; i++) {
        TypicalRow *row = rows->items + rows->count - nodes.count + i;
        row->start_ns = nodes.items[i].start_ns;
        row->duration_ns = nodes.items[i].duration_ns;
    }
}

void typical_rows(const Event *events, size_t count, TypicalRows *rows) {
    for (const Event *event = events, *end = events + count; event < end;) {
        const Event *call = event->kind == SPOOL_CALL ? event++ : NULL;
        size_t first = rows->count;
        const Event *operations = event;
        while (event < end && event->kind != SPOOL_CALL)
            event++;
        add_operations(operations, event, rows);
        if (call && call->own && call->role == ROLE_WAIT)
            PUSH(*rows, row_of(call, "wait"));
        if (call && call->own && call->blocks)
            PUSH(*rows, row_of(call, "blocker"));
        if (call && rows->count > first) {
            rows->items[first].call_ns = call->role == ROLE_WAIT ? 0 : untraced_call_ns(call, event);
            rows->items[first].pause_ns = call->pause_ns;
        }
    }
}

static void drop_step(StepSample *sample, SampledStep *step) {
    sample->rows -= step->rows.count;
    free(step->rows.items);
    *step = sample->steps.items[--sample->steps.count];
}

SampledStep step_describe(const Event *events, size_t count, Stretch stretch) {
    SampledStep step = {.stretch = stretch};
    for (const Event *event = events; event < events + count; event++) {
        if (!event->own)
            continue;
        step.unfinished += event->kind != SPOOL_CALL && event->start_ns == ABSENT;
        if (event->token && (event->drains || event->role != ROLE_WAIT))
            step.ends_with_wait = event->drains;
        step.calls += event->kind == SPOOL_CALL;
        step.joins += event->joins;
        step.node_updates += event->sets_node;
        step.launches += token_operations(event->token) > 0;
        step.lost += event->kind == SPOOL_CALL && event->role == ROLE_LAUNCH && !token_operations(event->token);
    }
    typical_rows(events, count, &step.rows);
    FOR_EACH (row, step.rows) {
        step.shape = (step.shape + (uint64_t)row->kind[0]) * 0x9e3779b97f4a7c15;
        step.operations += is_operation(row);
        step.waits += is_wait(row);
    }
    return step;
}

void sample_offer(StepSample *sample, SampledStep step, int64_t number) {
    step.number = number;
    step.priority = erand48(sample->seed);
    if (step.priority < sample->least_priority || step.unfinished) {
        free(step.rows.items);
        return;
    }
    sample->rows += step.rows.count;
    PUSH(sample->steps, step);
    while (sample->steps.count > MOST_STEPS || (sample->rows > MOST_ROWS && sample->steps.count > LEAST_STEPS)) {
        SampledStep *lowest = sample->steps.items;
        FOR_EACH (other, sample->steps)
            lowest = other->priority < lowest->priority ? other : lowest;
        sample->least_priority = lowest->priority;
        drop_step(sample, lowest);
    }
}

ORDER_BY(compare_numbers, SampledStep, number)
ORDER_BY(compare_times, SampledStep, stretch.total_ns)
ORDER_BY(compare_sizes, SampledStep, rows.count)

static void keep_only(StepSample *sample, size_t first, size_t end) {
    while (sample->steps.count > end)
        drop_step(sample, LAST(sample->steps));
    while (first-- > 0)
        drop_step(sample, &sample->steps.items[first]);
}

static bool same_shape(const SampledStep *a, const SampledStep *b) {
    return a->shape == b->shape && a->rows.count == b->rows.count;
}

/* Where no shape is more common than that of the step of median size, that one stands for all. */
static void keep_usual_shape(StepSample *sample) {
    SORT(sample->steps, compare_sizes);
    SampledStep usual = {0};
    for (size_t i = 0, most = 0, count = sample->steps.count; i < count; i++) {
        const SampledStep *step = &sample->steps.items[(count / 2 + i) % count];
        size_t alike = 0;
        FOR_EACH (other, sample->steps)
            alike += same_shape(step, other);
        if (alike > most) {
            most = alike;
            usual = *step;
        }
    }
    for (size_t i = sample->steps.count; i-- > 0;)
        if (!same_shape(&usual, &sample->steps.items[i]))
            drop_step(sample, &sample->steps.items[i]);
}

/* Of an int64_t within each sampled step. */
#define MEAN(result, sample, field)                                    \
    do {                                                               \
        double sum = 0;                                                \
        FOR_EACH (step, (sample)->steps)                               \
            sum += (double)step->field;                                \
        (result).field = llround(sum / (double)(sample)->steps.count); \
    } while (0)

SampledStep sample_reduce(StepSample *sample) {
    SORT(sample->steps, compare_numbers);
    keep_only(sample, sample->steps.count / 4, sample->steps.count);
    keep_usual_shape(sample);
    SORT(sample->steps, compare_times);
    size_t quarter = (sample->steps.count + 1) / 4;
    keep_only(sample, quarter, sample->steps.count - quarter);

    SampledStep mean = sample->steps.items[0];
    mean.rows = (TypicalRows){0};
    MEAN(mean, sample, stretch.total_ns);
    MEAN(mean, sample, stretch.host_ns);
    for (Share share = 0; share < SHARE_COUNT; share++)
        MEAN(mean, sample, stretch.shares_ns[share]);
    FOR_EACH (row, sample->steps.items[0].rows) {
        size_t i = mean.rows.count;
        PUSH(mean.rows, *row);
        MEAN(mean, sample, rows.items[i].duration_ns);
        MEAN(mean, sample, rows.items[i].start_ns);
        MEAN(mean, sample, rows.items[i].call_ns);
        MEAN(mean, sample, rows.items[i].pause_ns);
    }
    return mean;
}

void sample_free(StepSample *sample) {
    keep_only(sample, 0, 0);
    free(sample->steps.items);
}
