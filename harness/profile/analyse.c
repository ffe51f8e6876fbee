/* The life of an analysis, and what its parts share. process_case.c and untraced.c fill it. */
#include "profile/analyse.h"

#include "profile/stored.h"

#include <search.h>

Analysis analysis_open(const char *path, const char *program, const char *step_name) {
    Analysis analysis = {.stream = path ? stream_open(path) : NULL, .step_name = step_name};
    facts_set(&analysis.results.run, "program", program); /* which makes the file a profile */
    facts_set(&analysis.results.run, COUNTING_FACT, COUNTING_RULES);
    PUSH(analysis.results.workloads,
         (WorkloadRow){text_copy(PROFILE_WORKLOAD), text_copy("a program under `launchtax profile`"), text_copy("step"),
                       text_copy("program"), text_copy(""), text_copy(WORKLOAD_WORK), text_copy(""), text_copy("")});
    return analysis;
}

void analysis_add_row(Analysis *analysis, TableId table, const void *row) {
    if (analysis->stream)
        stream_add(analysis->stream, table, row);
}

typedef struct {
    const char *text;
    int32_t row;
} KnownName;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const KnownName *)a)->text, ((const KnownName *)b)->text);
}

int32_t analysis_name(Analysis *analysis, const char *text, bool may_add) {
    KnownName *known = set_find(&analysis->names, &(KnownName){text}, compare_names);
    if (known || !may_add)
        return known ? known->row : ABSENT;
    strings_add(&analysis->results.names, text);
    KnownName added = {*LAST(analysis->results.names), (int32_t)analysis->results.names.count - 1};
    return ((KnownName *)set_add(&analysis->names, &added, sizeof added, compare_names))->row;
}

bool analysis_has(const Analysis *analysis, const char *metric) {
    FOR_EACH (sample, analysis->results.samples)
        if (sample->value > 0 && text_equal(sample->metric, metric))
            return true;
    return false;
}

bool analysis_save(Analysis *analysis, Error *error) {
    bool saved = stream_close(analysis->stream, &analysis->results, error);
    analysis->stream = NULL;
    return saved;
}

void analysis_free(Analysis *analysis) {
    if (analysis->stream)
        stream_close(analysis->stream, NULL, &(Error){0});
    tdestroy(analysis->names, free);
    FOR_EACH (marks, analysis->marks)
        free(marks->spans.items);
    free(analysis->marks.items);
    results_free(&analysis->results);
}
