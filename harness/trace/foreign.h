/* The traces of other tracers, and their import. */
#pragma once

#include "store/input.h"
#include "trace/import.h"

/* The names are those of a result file's /machine. */
typedef struct {
    const char *name;
    char *value;
} MachineFact;

/* What a trace says beside its events. */
typedef struct {
    const char *tracer;    /* as a sentence would name it */
    const char *step_name; /* a glob over the ranges with which it marks steps, or NULL */
    ARRAY(MachineFact) machine;
    Strings notes;
    int64_t started_s;       /* since 1970, or 0 */
    bool whole_microseconds; /* its times were rounded down to them */
    bool is_amd;
} ForeignTrace;

/* The ranges with which PyTorch's profiler marks steps, after its own warm-up. */
#define PYTORCH_STEP "ProfilerStep#"
#define PYTORCH_STEPS PYTORCH_STEP "*"

/* Fills and finishes the import. Free the trace after a failure too. */
bool foreign_import(Input *input, Import *import, ForeignTrace *trace);
void foreign_free(ForeignTrace *trace);

char *foreign_libraries(void); /* the importers' own, with their versions */
