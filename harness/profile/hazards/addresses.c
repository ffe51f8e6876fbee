/* Finds the addresses that a launch is given anew in each step.
 *
 * An allocator moves a step's temporaries too, which does no harm, but it uses the same few places again and again. So
 * an address counts if it walks by one stride, or if no other step has it. Any other change is only noted, since it
 * matters only in a program that has no allocator. */
#include "profile/hazards/found.h"

#include <search.h>
#include <sys/param.h>

/* Fewer steps may each have an address of their own by chance. */
enum { LEAST_FRESH = 5 };

typedef struct {
    uint64_t address;
    int64_t first, last; /* of the steps that have it */
    bool is_listed;
} Use;

ORDER_BY(compare_uses, Use, address)

static void *uses_of(const SeriesSet *set) {
    void *uses = NULL;
    FOR_EACH (series, set->all) {
        FOR_EACH (sample, (*series)->samples) {
            for (size_t word = 0; word < sample->arguments.words; word++) {
                if (!sample->arguments.on_gpu[word])
                    continue;
                Use wanted = {sample->arguments.values[word], sample->step, sample->step};
                Use *use = set_add(&uses, &wanted, sizeof wanted, compare_uses);
                use->first = MIN(use->first, sample->step);
                use->last = MAX(use->last, sample->step);
            }
        }
    }
    return uses;
}

/* How one word of a series behaves. */
typedef struct {
    size_t on_gpu, changes, fresh;
    double stride;
    Use *latest; /* or NULL */
} Track;

static Track track_word(const Series *series, size_t word, void *uses) {
    Track track = {0};
    AUTO_FREE double *addresses = allocate(series->samples.count, sizeof *addresses);
    for (size_t i = 0; i < series->samples.count; i++) {
        const Arguments *arguments = &series->samples.items[i].arguments;
        addresses[i] = (double)arguments->values[word];
        track.on_gpu += arguments->on_gpu[word];
        track.changes += i && addresses[i] != addresses[i - 1];
        track.latest = arguments->on_gpu[word] ? set_find(&uses, &(Use){arguments->values[word]}, compare_uses) : NULL;
        track.fresh += track.latest && track.latest->last - track.latest->first <= 1; /* the next step may read it */
    }
    track.stride = track.changes ? steady_stride(series, addresses) : 0;
    return track;
}

/* An upload is of a new input if either of its ends moves, since the host may use one buffer again for it. A download's
 * first word is on the host. False if the word is harmless. */
static bool sign_of(const Series *series, const char *name, size_t word, Track track, bool is_argument,
                    HazardSign *sign) {
    size_t count = series->samples.count;
    bool is_fresh = count >= LEAST_FRESH && track.fresh == count && track.changes == count - 1;
    *sign = track.stride != 0 ? SIGN_WALKS : is_fresh ? SIGN_FRESH : SIGN_ALTERNATES;
    if (spool_is_upload(name))
        *sign = SIGN_UPLOAD;
    if (track.on_gpu == count)
        return *sign != SIGN_ALTERNATES || is_argument;
    return *sign == SIGN_UPLOAD || (word == 0 && text_equal(name, SPOOL_DOWNLOAD) && *sign == SIGN_WALKS);
}

static void judge_series(const Series *series, const char *name, void *uses, Founds *founds) {
    const Arguments *layout = &series->samples.items->arguments;
    for (size_t i = 0; i < layout->count; i++) {
        SpoolArgument argument = layout->list[i];
        for (size_t word = howmany(argument.offset, sizeof(uint64_t));
             (word + 1) * sizeof(uint64_t) <= (size_t)argument.offset + argument.size; word++) {
            Track track = track_word(series, word, uses);
            HazardSign sign = SIGN_WALKS;
            if (!track.changes || (track.latest && track.latest->is_listed) ||
                !sign_of(series, name, word, track, argument.size == sizeof(uint64_t), &sign))
                continue;
            /* Later launches only use it again, or carry it in their stale bytes. */
            if (track.latest)
                track.latest->is_listed = true;
            PUSH(*founds, (Found){sign, series->slot.name, series->frame, .argument = (int32_t)i + 1,
                                  .count = (int64_t)series->samples.count, .examples = {track.stride}});
        }
    }
}

void find_addresses(const SeriesSet *set, char *const *names, Founds *founds) {
    void *uses = uses_of(set);
    FOR_EACH (series, set->all)
        if ((*series)->samples.count > 1)
            judge_series(*series, names[(*series)->slot.name], uses, founds);
    tdestroy(uses, free);
}
