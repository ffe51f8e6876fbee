/* The texts here are those that the releases wrote, and must not follow today's wording. */
#include "profile/source/earlier.h"

#include "profile/stored.h"

/* The reasons and notes that their analysis gave. All others are about the trace, and still hold. */
static bool is_about_analysis(const char *text) {
    static const char *const parts[] = {"the step has launches whose work is missing",
                                        "in most steps, work that was launched waits",
                                        "one of its graphs holds",
                                        "its kernels can launch",
                                        "the work that comes every so many steps",
                                        "the run is so short that taking stacks",
                                        "no NVTX range matches",
                                        "several threads launch in no fixed order",
                                        "an untraced time of",
                                        "the rerun gives no time",
                                        "it was not run again",
                                        "there is no prediction without launch costs",
                                        "its untraced time was",
                                        "release 1.0.0 stored no NVTX ranges"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(text, parts[i]))
            return true;
    return false;
}

static const char *text_after(const char *text, const char *start) {
    return text_starts(text, start) && text[strlen(start)] ? text + strlen(start) : NULL;
}

void earlier_profile_backfill(Results *profile) {
    enum { FIRST_WITH_CODES = 3 };
    if (strtol(facts_get(&profile->run, COUNTING_FACT), NULL, 10) >= FIRST_WITH_CODES)
        return;
    FOR_EACH (row, profile->cases) {
        const char *quoted = text_after(row->label, "the NVTX range '");
        if (quoted) {
            facts_set(&profile->run, STEP_RANGE_FACT, phrase("%.*s", (int)strlen(quoted) - 1, quoted));
            add_sample(profile, row - profile->cases.items, "by_ranges", 1, "");
        }
        if (*row->reason && !is_about_analysis(row->reason))
            add_sample(profile, row - profile->cases.items, "no_verdict", REASON_TRACER, "");
    }
    FOR_EACH (note, profile->notes) {
        const char *gpu = text_after(*note, "the costs are from another GPU, ");
        if (gpu)
            facts_set(&profile->run, COSTS_GPU_FACT, gpu);
        if (gpu || is_about_analysis(*note))
            mark_analysis_note(profile, (size_t)(note - profile->notes.items));
    }
}
