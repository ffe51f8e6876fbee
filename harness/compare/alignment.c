/* Brings the keys of two sides into line, and the kinds of their samples. */
#include "compare/measurements.h"

static Metric *only_one_with(const Measurements *side, const char *alias) {
    Metric *found = NULL;
    size_t count = 0;
    FOR_EACH (metric, side->metrics) {
        if (text_equal(metric->alias, alias)) {
            found = metric;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static void record_names(Measurements *side, const char *first, size_t count) {
    AUTO_FREE char *names = count > 1 ? text_format("%s and %zu more", first, count - 1) : text_copy(first);
    facts_set(&side->machine, "name", names);
}

static void match_aliases(Measurements *base, Measurements *new) {
    AUTO_STRINGS Strings was = {0}, is = {0};
    FOR_EACH (earlier, base->metrics) {
        if (!earlier->alias || measurements_find(new, earlier->key) || !only_one_with(base, earlier->alias))
            continue;
        Metric *later = only_one_with(new, earlier->alias);
        if (!later || measurements_find(base, later->key))
            continue;
        strings_add(&was, earlier->key);
        strings_add(&is, later->key);
        text_replace(&later->key, text_copy(earlier->key));
    }
    if (was.count) {
        record_names(base, was.items[0], was.count);
        record_names(new, is.items[0], is.count);
    }
}

static const Sampling whole_process = {"samples", "Against whole processes, a file's one process is one sample.",
                                       "a folder of files, or `launchtax gate`, gives a sample for each process"};

/* A few slow rounds raise the mean of a process but not that of its typical stretch, which would look like a change. */
static void join_stretches(Metric *metric, const Metric *other) {
    if (metric->whole_ns <= 0 || !metric->observations.count || other->whole_ns > 0 || !other->observations.count)
        return;
    metric->observations.items[0].ns = metric->whole_ns;
    metric->observations.count = 1;
    metric->sampling = other->observations.count == 1 ? other->sampling : &whole_process;
}

void align_sides(Measurements *base, Measurements *new) {
    match_aliases(base, new);
    FOR_EACH (earlier, base->metrics) {
        Metric *later = measurements_find(new, earlier->key);
        if (later) {
            join_stretches(earlier, later);
            join_stretches(later, earlier);
        }
    }
}
