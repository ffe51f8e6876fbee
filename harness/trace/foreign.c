#include "trace/foreign.h"

#include "trace/foreign_events.h"

#include <sqlite3.h>
#include <yajl/yajl_version.h>

bool foreign_import(Input *input, Import *import, ForeignTrace *trace) {
    *trace = (ForeignTrace){0};
    if (input->kind == INPUT_UNKNOWN)
        return failure(import->error, STATUS_USAGE,
                       "%s is neither a launchtax profile, a JSON trace from " PYTORCH_TRACER
                       ", nor an SQLite export from " NSIGHT_TRACER,
                       import->path);
    bool imported =
        input->kind == INPUT_SQLITE ? nsight_import(input, import, trace) : pytorch_import(input, import, trace);
    FOR_EACH (process, import->processes)
        foreign_end_process(*process, trace);
    return import_finish(import) && imported;
}

char *foreign_libraries(void) {
    int yajl = yajl_version();
    return text_format("yajl %d.%d.%d, SQLite %s, zlib %s", yajl / 10000, yajl / 100 % 100, yajl % 100,
                       sqlite3_libversion(), zlibVersion());
}

void foreign_free(ForeignTrace *trace) {
    FOR_EACH (fact, trace->machine)
        free(fact->value);
    free(trace->machine.items);
    strings_free(&trace->notes);
}
