#include "profile/events/replay_cost.h"

#include <sys/param.h>

/* Measured on Hopper without a tracer: the call that launches a graph of any number of kernels, which is also how soon
 * the first starts; what each copy or fill adds to that call; and the longest gap between two operations in a queue. */
enum { GRAPH_CALL_NS = 3500, COPY_NODE_NS = 1000, QUEUED_GAP_NS = 1000 };

const Event *operations_end(const Event *call, const Event *end) {
    const Event *event = call + 1;
    while (event < end && event->kind != SPOOL_CALL && event->correlation == call->correlation)
        event++;
    return event;
}

int64_t untraced_call_ns(const Event *call, const Event *end) {
    int64_t traced_ns = call->end_ns - call->start_ns, ns = GRAPH_CALL_NS;
    if (!(call->token & TOKEN_GRAPH))
        return traced_ns;
    for (const Event *node = call + 1, *last = operations_end(call, end); node < last; node++)
        ns += node->kind == SPOOL_KERNEL ? 0 : COPY_NODE_NS;
    return MIN(ns, traced_ns);
}

static int64_t beyond(int64_t ns) {
    return MAX(ns, 0);
}

/* The work of a call starts earlier by as much as both its launch and the work before it allow. Gives how long it would
 * keep the GPU busy at most. */
static int64_t follow_work(ReplayCost *cost, const Event *call, const Event *end, int64_t *cut_ns) {
    int64_t start_ns = INT64_MAX, end_ns = 0;
    for (const Event *operation = call + 1; operation < end; operation++) {
        start_ns = operation->start_ns == ABSENT ? start_ns : MIN(start_ns, operation->start_ns);
        end_ns = MAX(end_ns, operation->end_ns);
    }
    if (start_ns > end_ns)
        return 0;
    int64_t added_ns = call->end_ns - call->start_ns - untraced_call_ns(call, end), span_ns = end_ns - start_ns;
    int64_t by_launch_ns = cost->host_lead_ns + MIN(beyond(start_ns - call->start_ns - GRAPH_CALL_NS), added_ns) +
                           beyond(MIN(cost->gpu_free_ns, start_ns) - call->end_ns);
    int64_t by_queue_ns = cost->gpu_lead_ns + beyond(start_ns - cost->gpu_free_ns - QUEUED_GAP_NS);
    cost->host_lead_ns = MIN(cost->host_lead_ns + added_ns, MAX_TIME_NS);
    if (end_ns >= cost->gpu_free_ns) {
        cost->gpu_lead_ns = MIN(MIN(by_launch_ns, by_queue_ns) + span_ns - untraced_ns(call + 1, span_ns), MAX_TIME_NS);
        cost->gpu_free_ns = end_ns;
    }
    *cut_ns = MIN(*cut_ns + span_ns - untraced_ns(call + 1, span_ns), MAX_TIME_NS);
    return untraced_ns(call + 1, span_ns);
}

/* A wait that is over well before the last work is for earlier work, as with two buffers that take turns. One that
 * blocked for longer than it was early may only show that the GPU's clock is ahead. */
static bool awaits_last_work(const ReplayCost *cost, const Event *call) {
    return call->drains && cost->gpu_free_ns - call->end_ns <= call->end_ns - call->start_ns;
}

static void follow_wait(ReplayCost *cost, const Event *call) {
    cost->host_lead_ns = MIN(cost->host_lead_ns + beyond(MIN(cost->gpu_free_ns, call->end_ns) - call->start_ns),
                             cost->gpu_lead_ns + beyond(call->start_ns - cost->gpu_free_ns));
}

/* A GPU that is through sooner is idle for longer, unless the stretch shrinks by as much. */
static Stretch shortened(Stretch stretch, int64_t ns, int64_t busy_ns) {
    static const Share idle[] = {SHARE_LAUNCHING, SHARE_HOST, SHARE_WAITING, SHARE_UNEXPLAINED};
    stretch.shares_ns[SHARE_BUSY] -= busy_ns;
    stretch.total_ns -= busy_ns;
    ns -= busy_ns;
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        int64_t part_ns = MIN(ns, stretch.shares_ns[idle[i]]);
        stretch.shares_ns[idle[i]] -= part_ns;
        stretch.total_ns -= part_ns;
        ns -= part_ns;
    }
    stretch.host_ns = MIN(stretch.host_ns, stretch.total_ns);
    return stretch;
}

Stretch without_replay_cost(ReplayCost *cost, const Event *events, size_t count, Stretch stretch) {
    int64_t lead_ns = cost->taken_ns, busy_ns = 0, cut_ns = 0;
    bool replays = false;
    for (const Event *call = events; call < events + count; call++) {
        if (!call->token || !call->own || call->start_ns == ABSENT)
            continue;
        replays |= (call->token & TOKEN_GRAPH) != 0;
        int64_t work_ns = follow_work(cost, call, operations_end(call, events + count), &cut_ns);
        busy_ns = MIN(busy_ns + work_ns, MAX_TIME_NS);
        bool awaits = awaits_last_work(cost, call);
        if (awaits)
            follow_wait(cost, call);
        lead_ns = awaits ? cost->host_lead_ns : cost->gpu_lead_ns;
    }
    int64_t ns = lead_ns - cost->taken_ns;
    cost->taken_ns = lead_ns;
    return replays ? shortened(stretch, beyond(ns), MIN(beyond(stretch.shares_ns[SHARE_BUSY] - busy_ns), cut_ns))
                   : stretch;
}
