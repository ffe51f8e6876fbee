#include "profile/events/fitting.h"

#include "common/memory.h"

#include <math.h>
#include <sys/param.h>

ORDER_BY(compare_spans, NodeSpan, start_ns)

double newly_covered_ns(uint64_t *until_ns, uint64_t start_ns, uint64_t end_ns) {
    uint64_t from_ns = MAX(*until_ns, start_ns);
    *until_ns = MAX(from_ns, end_ns);
    return (double)(*until_ns - from_ns);
}

double covered_ns(NodeSpan *spans, size_t count) {
    double ns = 0;
    uint64_t until_ns = 0;
    qsort(spans, count, sizeof *spans, compare_spans);
    for (const NodeSpan *span = spans; span < spans + count; span++)
        ns += newly_covered_ns(&until_ns, (uint64_t)span->start_ns, (uint64_t)(span->start_ns + span->duration_ns));
    return ns;
}

static int compare_starts(const void *a, const void *b) {
    return ORDER((*(NodeSpan *const *)a)->start_ns, (*(NodeSpan *const *)b)->start_ns);
}

void fit_spans(NodeSpan *spans, size_t count, double ns) {
    if (!count)
        return;
    AUTO_FREE NodeSpan **in_order = allocate(count, sizeof(void *));
    AUTO_FREE double *idle_before = allocate(count, sizeof *idle_before);
    for (size_t i = 0; i < count; i++)
        in_order[i] = spans + i;
    qsort((void *)in_order, count, sizeof(void *), compare_starts);
    int64_t first_ns = in_order[0]->start_ns;
    double at_ns = 0, idle_ns = 0;
    for (size_t i = 0; i < count; i++) {
        double start_ns = (double)(in_order[i]->start_ns - first_ns);
        idle_before[i] = idle_ns += fmax(start_ns - at_ns, 0);
        at_ns = fmax(at_ns, start_ns + (double)in_order[i]->duration_ns);
    }
    double closed = fmin(fmax((at_ns - ns) / fmax(idle_ns, 1), 0), 1), scale = ns / fmax(at_ns - closed * idle_ns, 1);
    for (size_t i = 0; i < count; i++) {
        double start_ns = (double)(in_order[i]->start_ns - first_ns) - closed * idle_before[i];
        int64_t end_ns = llround(scale * (start_ns + (double)in_order[i]->duration_ns));
        in_order[i]->start_ns = llround(scale * start_ns);
        in_order[i]->duration_ns = end_ns - in_order[i]->start_ns;
    }
}
