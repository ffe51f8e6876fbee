#include "profile/advice/prospect.h"

#include <math.h>

/* A capture gives back launches, and the other estimates give back long pauses, so they add up. What a capture leaves
 * on the host is as uncertain as the step's own time. */
static Estimate step_after(const Prediction *p, const Action *capture, double pauses_ns) {
    Estimate eager = p->eager_ns, rest = capture ? p->replay_ns : eager;
    double left_ns = capture ? fmax(eager.centre - capture->ns - rest.centre, 0) : 0;
    double least_ns = p->graph_ns.low;
    return (Estimate){
        fmax(rest.centre + left_ns - pauses_ns, fmin(p->graph_ns.centre, rest.centre)),
        fmax(rest.low + left_ns * eager.low / eager.centre - pauses_ns, fmin(least_ns, rest.low)),
        fmax(rest.high + left_ns * eager.high / eager.centre - pauses_ns, fmin(p->graph_ns.high, rest.high))};
}

Prospect prospect_of(const Actions *actions, const Prediction *prediction, double busy_ns) {
    const Action *capture = NULL;
    double pauses_ns = 0, bounds_ns = 0, fused_ns = 0;
    FOR_EACH (action, actions->list) {
        capture = action->is_capture && !action->is_bound ? action : capture;
        pauses_ns += action->is_capture || action->is_bound ? 0 : action->ns;
        bounds_ns += action->is_bound ? action->ns : 0;
        fused_ns += action->advice.topic == TOPIC_FUSE ? action->ns : 0;
    }
    Prospect prospect = {capture || pauses_ns > 0,
                         step_after(prediction, capture, pauses_ns),
                         {1, 1, 1},
                         capture && capture->is_whole && pauses_ns == 0};
    if (prospect.is_estimated)
        prospect.speedup = speedup_to(prediction, prospect.ns);
    /* The bounds overlap, and none but fusion shortens the GPU's own work. */
    double least_ns = fmax(prediction->graph_ns.centre, busy_ns) - fused_ns;
    prospect.best_ns = fmin(fmax(prospect.ns.centre - bounds_ns, least_ns), prospect.ns.centre);
    if (!prospect.is_estimated)
        prospect.speedup.high = prospect.ns.centre / fmax(prospect.best_ns, 1);
    return prospect;
}
