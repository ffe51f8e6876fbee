/* A rhythm is a kind of beat that has more in it than the step, and comes back at one distance. */
#include "profile/loops/rhythms.h"

#include "analysis/statistics.h"

#include <math.h>
#include <sys/param.h>

/* This share of a kind's distances must be the usual one. The rest may be longer, where a rarer rhythm took its turn.
 * Kernels that come and go at random are every second step as often as not, so one that is seen only a few times must
 * keep its distance without fail. */
static const double LEAST_REGULAR = 0.65;
enum { LEAST_BEATS = 3, FEW_BEATS = 7 };

/* It must go on for this share of the steps. */
static const double LEAST_SPAN = 0.5;

/* When there are too many kinds, the rarest makes way, and of those the one that was seen longest ago. */
static BeatKind *kind_of(Beats *beats, Beat beat) {
    BeatKind *rarest = beats->kinds.items;
    FOR_EACH (kind, beats->kinds) {
        if (kind->operations == beat.operations && kind->waits == beat.waits)
            return kind;
        if (kind->count < rarest->count || (kind->count == rarest->count && kind->last_step < rarest->last_step))
            rarest = kind;
    }
    if (beats->kinds.count < MOST_BEAT_KINDS) {
        PUSH(beats->kinds, (BeatKind){0});
        rarest = LAST(beats->kinds);
    }
    *rarest = (BeatKind){beat.operations, beat.waits};
    return rarest;
}

void beats_add(Beats *beats, const Piece *piece, bool is_timed) {
    for (size_t i = 0; i < piece->count; i++) {
        const Event *event = &piece->events[i];
        beats->open.operations += event->own && event->kind != SPOOL_CALL;
        beats->open.waits += event->own && event->kind == SPOOL_CALL && event->role == ROLE_WAIT;
    }
    beats->open.ns += piece->stretch.total_ns;
    if (!piece->is_step)
        return;
    if (beats->steps++) { /* the first has all of the start-up */
        BeatKind *kind = kind_of(beats, beats->open);
        kind->ns[kind->count % KEPT_BEATS] = is_timed ? beats->open.ns : ABSENT;
        if (kind->count++)
            kind->distances[(kind->count - 2) % KEPT_BEATS] = beats->steps - kind->last_step;
        kind->last_step = beats->steps;
    }
    beats->open = (Beat){0};
}

static double median_of(const int64_t *values, int64_t count) {
    Numbers numbers = {0};
    for (int64_t i = 0; i < MIN(count, KEPT_BEATS); i++)
        if (values[i] != ABSENT)
            PUSH(numbers, (double)values[i]);
    return take_median(&numbers);
}

/* Or 0. */
static double regular_distance(const BeatKind *kind, int64_t steps) {
    if (kind->count < LEAST_BEATS)
        return 0;
    int64_t known = MIN(kind->count - 1, KEPT_BEATS), regular = 0;
    double distance = median_of(kind->distances, known);
    for (int64_t i = 0; i < known; i++)
        regular += (double)kind->distances[i] == distance;
    bool keeps_it = kind->count < FEW_BEATS ? regular == known : (double)regular >= LEAST_REGULAR * (double)known;
    return keeps_it && distance > 1 && (double)kind->count * distance >= LEAST_SPAN * (double)steps ? distance : 0;
}

ORDER_BY(compare_distances, Rhythm, steps)

size_t beats_rhythms(const Beats *beats, int64_t operations, int64_t waits, Rhythm rhythms[MOST_RHYTHMS]) {
    double usual_ns = NAN;
    FOR_EACH (kind, beats->kinds)
        if (kind->operations == operations && kind->waits == waits)
            usual_ns = median_of(kind->ns, kind->count);
    AUTO_FREE ARRAY(Rhythm) found = {0};
    FOR_EACH (kind, beats->kinds) {
        bool has_more = kind->operations >= operations && kind->waits >= waits &&
                        kind->operations + kind->waits > operations + waits;
        double distance = has_more && !isnan(usual_ns) ? regular_distance(kind, beats->steps) : 0;
        if (distance > 0)
            PUSH(found, (Rhythm){distance, (double)(kind->operations - operations), (double)(kind->waits - waits),
                                 fmax(median_of(kind->ns, kind->count) - usual_ns, 0)});
    }
    SORT(found, compare_distances);
    size_t count = MIN(found.count, MOST_RHYTHMS);
    for (size_t i = 0; i < count; i++)
        rhythms[i] = found.items[i];
    return count;
}
