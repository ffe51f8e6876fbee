/* A plan is plain data: steps, lane after lane. */
#pragma once

#include "common/memory.h"
#include "launchtax.h"

typedef enum { STEP_KERNEL, STEP_COPY, STEP_FILL, STEP_CALL } StepKind;

typedef struct {
    StepKind kind;
    size_t lane;
    union {
        struct {
            lt_launch kernel;
            const lt_argument *arguments; /* those after the stamp */
            size_t argument_count;
            bool may_ignore_arguments; /* lt_add_kernel lets a kernel take less than it is given */
        };
        struct {
            void *to;
            const void *from;
            size_t bytes;
            uint8_t value;
        };
        struct {
            lt_call call;
            void *context;
            size_t operations; /* that it queues; 0 until an executor has counted them */
        };
    };
} Step;

typedef struct {
    ARRAY(Step) steps;
    size_t lane_count;
    bool has_run; /* under some strategy, so its kernels are loaded and its libraries are ready */
    bool calls_are_thread_safe;
    struct {
        size_t first_step;
        const unsigned *done; /* NULL if the plan does not repeat */
        long max_passes;
    } loop;
} Plan;

static inline bool plan_has(const Plan *plan, StepKind kind) {
    FOR_EACH (step, plan->steps)
        if (step->kind == kind)
            return true;
    return false;
}

static inline size_t volume(lt_dim3 extent) {
    return (size_t)extent.x * extent.y * extent.z;
}

static inline bool step_is_stamped(const Step *step) {
    return step->kind == STEP_KERNEL && (step->kernel.flags & LT_KERNEL_STAMPED);
}

/* The first kernel that takes no stamps, or NULL. */
static inline const Step *plan_unstamped_kernel(const Plan *plan) {
    FOR_EACH (step, plan->steps)
        if (step->kind == STEP_KERNEL && !step_is_stamped(step))
            return step;
    return NULL;
}

/* It takes all kernels or none, or the time of the others would go missing. A library's kernels take no stamps. */
static inline bool plan_can_be_stamped(const Plan *plan) {
    return plan_has(plan, STEP_KERNEL) && !plan_has(plan, STEP_CALL) && !plan_unstamped_kernel(plan);
}
