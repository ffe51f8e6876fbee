#include "profile/advice/frameworks/model_only.h"

#include "profile/places/time_parts.h"

const FrameRow *outermost_module(const Adviser *adviser, const FrameRow *stack) {
    const FrameRow *module = NULL;
    for (; (stack = innermost(adviser->results, stack, MODULE_FRAME)); stack = caller_of(adviser->results, stack))
        module = stack;
    return module;
}

/* The backward pass has no modules, so its rows are shared out as the forward pass's are. */
void capture_only_model(const Adviser *adviser, Capture *capture, const FrameRow *outermost) {
    double forward = 0, inside = 0, owed = 0;
    for (size_t i = 0; i < adviser->step.count; i++) {
        const FrameRow *module = outermost_module(adviser, adviser->sites[i].call);
        capture->stays[i] = !module || (outermost && module != outermost);
        forward += module && phase_of(adviser->results, adviser->sites[i].call) == ACTIVITY_FORWARD;
        inside += !capture->stays[i];
    }
    for (size_t i = 0; i < adviser->step.count && forward > 0; i++) {
        if (phase_of(adviser->results, adviser->sites[i].call) != ACTIVITY_BACKWARD)
            continue;
        owed += inside / forward;
        capture->stays[i] = owed < 1;
        owed -= !capture->stays[i];
    }
}
