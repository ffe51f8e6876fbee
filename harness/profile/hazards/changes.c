#include "profile/hazards/changes.h"

#include "analysis/sites.h"
#include "analysis/statistics.h"

#include <sys/param.h>

/* Of each sign, so many of the user's lines are stored. */
enum { MOST_LINES = 8 };

void changes_add(Changes *changes, const Piece *step, bool is_steady) {
    if (!changes->counts)
        changes->counts = allocate(changes->trace->spool.names.count, sizeof *changes->counts);
    AUTO_FREE Slot *slots = allocate(step->count, sizeof *slots);
    slots_number(step, changes->counts, slots);
    if (step->has_stacks)
        series_add(&changes->series, changes->trace, step, slots, changes->steps);
    changes->steps++;
    changes->last_count = step->count;
    bool is_whole = true;
    for (const Event *event = step->events; is_steady && event < step->events + step->count; event++) {
        changes->allocates |= event->pools || changes->trace->facts.items[event->name].call == CALL_ALLOCATE;
        is_whole &= event->kind != SPOOL_CALL || event->role != ROLE_LAUNCH || token_operations(event->token);
    }
    if (is_steady && is_whole)
        variants_add(&changes->variants, changes->trace, step, slots, changes->steps - 1);
    if (is_steady)
        threads_add(&changes->threads, step);
}

/* Ranges leave no doubt about what is a step. */
void changes_add_rest(Changes *changes, const Piece *piece) {
    if (!changes->steps || changes->trace->ranges.count)
        return;
    Piece start = {piece->events, MIN(piece->count, changes->last_count)};
    AUTO_FREE Slot *slots = allocate(start.count, sizeof *slots);
    slots_number(&start, changes->counts, slots);
    variants_add_rest(&changes->variants, changes->trace, &start, slots);
}

static bool is_listed(const Results *results, const HazardRow *row) {
    size_t alike = 0;
    const FrameRow *stack = frame_at(results, row->frame);
    AUTO_FREE char *place = stack_text(results, stack);
    FOR_EACH (other, results->hazards) {
        if (other->case_row != row->case_row || !text_equal(other->sign, row->sign))
            continue;
        AUTO_FREE char *others_place = stack_text(results, frame_at(results, other->frame));
        if (text_equal(place, others_place))
            return true;
        alike++;
    }
    return alike == MOST_LINES;
}

/* Where shapes change, so do the lengths and the places that follow from them. Where threads share an
 * allocator, a temporary's memory may go to one that was not followed. */
static bool is_news(const Changes *changes, const Founds *founds, HazardSign sign) {
    bool shapes_change = founds->count && hazard_signs[founds->items->sign].kind == HAZARD_SHAPE &&
                         founds->items->sign != SIGN_LAST_SIZES;
    if (sign == SIGN_FRESH && LAST(*founds)->sign == SIGN_THREADS)
        return false;
    if (sign == SIGN_WHOLE || sign == SIGN_FRESH || sign == SIGN_ALTERNATES)
        return !shapes_change && (sign != SIGN_ALTERNATES || !changes->allocates);
    return true;
}

/* How many steps had their arguments compared with another's, for the launch of the step that is in the middle. */
static double compared_steps(const SeriesSet *set) {
    Numbers counts = {0};
    FOR_EACH (series, set->all)
        if ((*series)->samples.count > 1)
            PUSH(counts, (double)(*series)->samples.count);
    return take_median(&counts);
}

static int32_t frame_row(int32_t first, uint32_t frame) {
    return frame && first != ABSENT ? first + (int32_t)frame - 1 : ABSENT;
}

void changes_store(Changes *changes, Results *results, int32_t first_frame) {
    int32_t case_row = (int32_t)results->cases.count - 1;
    char *const *names = changes->trace->spool.names.items;
    AUTO_FREE Founds founds = {0};
    series_sort(&changes->series);
    variants_judge(&changes->variants, changes->trace, &changes->series, &founds);
    find_values(&changes->series, names, sample_value(results, case_row, "operations"), &founds);
    find_addresses(&changes->series, names, &founds);
    size_t threads = threads_running_step(&changes->threads);
    if (threads > 1)
        PUSH(founds, (Found){SIGN_THREADS, .count = (int64_t)threads});
    add_sample(results, case_row, COMPARED_STEPS, compared_steps(&changes->series), "");
    if (changes->variants.last_sum)
        add_sample(results, case_row, SIZED_STEPS, (double)changes->variants.steps, "");
    FOR_EACH (found, founds) {
        HazardRow row = {case_row,
                         case_row,
                         (char *)hazard_signs[found->sign].id,
                         found->sign == SIGN_THREADS ? "" : names[found->name],
                         found->argument,
                         frame_row(first_frame, found->frame),
                         frame_row(first_frame, found->read_frame),
                         found->count,
                         found->examples[0],
                         found->examples[1],
                         found->examples[2]};
        if (is_news(changes, &founds, found->sign) && !is_listed(results, &row))
            push_hazard(results, row);
    }
}

void changes_free(Changes *changes) {
    free(changes->counts);
    series_free(&changes->series);
    variants_free(&changes->variants);
    free(changes->threads.items);
}
