/* Finds the addresses that a launch is given anew in each step.
 *
 * An allocator moves a step's temporaries too, which does no harm. So an address counts if it walks by one stride, or
 * if it has many values and no other operand ever gets their memory. Any other change is only noted, since it matters
 * only in a program that has no allocator. */
#include "profile/hazards/found.h"

#include "profile/hazards/recycling.h"

#include <sys/param.h>

/* So many different addresses, since a temporary may have a few to itself. */
enum { LEAST_FRESH = 5 };

/* How one word of a series behaves. */
typedef struct {
    size_t on_gpu, different, recycled;
    double stride;
    Use *latest; /* or NULL */
} Track;

static Track track_word(const Series *series, size_t word, const Uses *uses) {
    Track track = {0};
    AUTO_FREE double *addresses = allocate(series->samples.count, sizeof *addresses);
    for (size_t i = 0; i < series->samples.count; i++) {
        const Sample *sample = &series->samples.items[i];
        addresses[i] = (double)sample->arguments.values[word];
        size_t first = 0;
        while (addresses[first] != addresses[i])
            first++;
        track.different += first == i;
        track.on_gpu += sample->arguments.on_gpu[word];
        track.latest = use_of(uses, sample, word);
        track.recycled += track.latest && track.latest->is_recycled;
    }
    track.stride = track.different > 1 ? steady_stride(series, addresses) : 0;
    return track;
}

/* An upload is of a new input if either of its ends moves, since the host may use one buffer again for it. A download's
 * first word is on the host. False if the word is harmless. */
static bool sign_of(const Series *series, const char *name, size_t word, Track track, bool is_argument,
                    HazardSign *sign) {
    size_t count = series->samples.count;
    bool is_fresh = track.different >= LEAST_FRESH && !track.recycled;
    *sign = track.stride != 0 ? SIGN_WALKS : is_fresh ? SIGN_FRESH : SIGN_ALTERNATES;
    if (spool_is_upload(name))
        *sign = SIGN_UPLOAD;
    if (track.on_gpu == count)
        return *sign != SIGN_ALTERNATES || is_argument;
    return *sign == SIGN_UPLOAD || (word == 0 && text_equal(name, SPOOL_DOWNLOAD) && *sign == SIGN_WALKS);
}

static void judge_series(const Series *series, const char *name, const Uses *uses, Founds *founds) {
    const Arguments *layout = &series->samples.items->arguments;
    for (size_t i = 0; i < layout->count; i++) {
        SpoolArgument argument = layout->list[i];
        for (size_t word = howmany(argument.offset, sizeof(uint64_t));
             (word + 1) * sizeof(uint64_t) <= (size_t)argument.offset + argument.size; word++) {
            Track track = track_word(series, word, uses);
            HazardSign sign = SIGN_WALKS;
            if (track.different < 2 || (track.latest && track.latest->is_listed) ||
                !sign_of(series, name, word, track, argument.size == sizeof(uint64_t), &sign))
                continue;
            /* Later launches only use it again, or carry it in their stale bytes. */
            if (track.latest)
                track.latest->is_listed = true;
            PUSH(*founds, (Found){sign, series->slot.name, series->frame, .argument = (int32_t)i + 1,
                                  .count = (int64_t)track.different, .examples = {track.stride}});
        }
    }
}

void find_addresses(const SeriesSet *set, char *const *names, Founds *founds) {
    AUTO_FREE Uses uses = uses_find(set);
    FOR_EACH (series, set->all)
        if ((*series)->samples.count > 1)
            judge_series(*series, names[(*series)->slot.name], &uses, founds);
}
