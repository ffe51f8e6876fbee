/* The importers of other tracers' files, and what they share: each reads its format into these events. A new
 * importer does the same, and gets a case in foreign.c. */
#pragma once

#include "trace/foreign.h"

#define PYTORCH_TRACER "PyTorch's profiler"
#define NSIGHT_TRACER "Nsight Systems"

bool pytorch_import(const Input *input, Import *import, ForeignTrace *trace);
bool nsight_import(Input *input, Import *import, ForeignTrace *trace);

/* The analysis keeps no more of a name. */
enum { FOREIGN_NAME_BYTES = 2048 };

/* A time that the trace does not have. */
#define NO_TIME INT64_MIN

typedef struct {
    SpoolKind kind; /* a call or an operation */
    const char *name;
    int64_t start_ns, end_ns; /* on the tracer's clock, which may start anywhere */
    uint64_t correlation;     /* or 0 */
    uint64_t place, id;       /* as in a SpoolRecord */
    uint64_t device;          /* of an operation */
} ForeignEvent;

void foreign_add_event(Import *import, uint64_t process_id, const ForeignEvent *event);
void foreign_add_range(ImportedProcess *process, bool is_operator, const char *name, uint64_t thread, int64_t start_ns,
                       int64_t end_ns);
void foreign_end_process(ImportedProcess *process, const ForeignTrace *trace);

/* These leave out what is empty, or not above 0. */
void foreign_add_fact(ForeignTrace *trace, const char *name, const char *value);
void foreign_add_cuda_version(ForeignTrace *trace, const char *name, int64_t version); /* 12040 is 12.4 */

typedef struct {
    int64_t id, major, minor, sm_count, memory_bytes;
    char name[128];
} ForeignGpu;

void foreign_add_gpu(ForeignTrace *trace, const ForeignGpu *gpu);
