#include "profile/source/file.h"

#include "common/files.h"
#include "profile/stored.h"
#include "store/reader.h"
#include "trace/foreign.h"

/* A tracer's clock that reads less than this, which is 2001, does not count from 1970. */
enum { EARLIEST_DATE_S = 1000000000 };

static bool import_stored(TraceFile *file, const char *path) {
    Error *error = file->import.error;
    if (!results_load(path, &file->origin, error))
        return false;
    if (!is_profile(&file->origin))
        return failure(error, STATUS_USAGE, "%s is a run, and not a profile; `launchtax report` shows it",
                       file->import.path);
    file->by_rounds = !file->origin.has_ranges;
    return stored_trace_import(path, &file->origin, &file->import);
}

static void describe_foreign(const ForeignTrace *trace, const char *path, Results *origin) {
    facts_set(&origin->run, "program", basename(path));
    facts_set(&origin->run, "command", phrase("launchtax profile --from %s", basename(path)));
    facts_set(&origin->run, "outcome", "complete");
    facts_set(&origin->run, "tracer", trace->tracer);
    if ((time_t)trace->started_s > EARLIEST_DATE_S)
        facts_set_date(&origin->run, "started", (time_t)trace->started_s);
    facts_set(&origin->machine, "gpu", "unknown GPU");
    FOR_EACH (fact, trace->machine)
        facts_set(&origin->machine, fact->name, fact->value);
    if (trace->is_amd)
        facts_set(&origin->machine, "gpu_vendor", "AMD");
    FOR_EACH (note, trace->notes)
        strings_add(&origin->notes, *note);
    if (trace->whole_microseconds) {
        facts_set(&origin->run, "resolution_ns", "1000");
        strings_add(&origin->notes,
                    "its times were rounded down to whole microseconds, so short kernels ran longer than "
                    "shown; a prediction allows for that");
    }
}

static bool import_foreign(TraceFile *file, Input *input) {
    AUTO(foreign_free) ForeignTrace trace;
    if (!foreign_import(input, &file->import, &trace))
        return false;
    describe_foreign(&trace, file->import.path, &file->origin);
    if (trace.step_name)
        facts_set(&file->origin.run, STEP_RANGE_FACT, trace.step_name);
    return true;
}

bool trace_file_open(TraceFile *file, const char *path, Error *error) {
    file->folder = folder_create_private(error);
    file->import = (Import){path, file->folder, error};
    if (!file->folder)
        return false;
    AUTO(input_close) Input input;
    return input_open(&input, path, error) &&
           (input.kind == INPUT_HDF5 ? import_stored(file, input.name) : import_foreign(file, &input));
}

void trace_file_close(TraceFile *file) {
    import_free(&file->import);
    if (file->folder)
        folder_remove(file->folder);
    free(file->folder);
    results_free(&file->origin);
}
