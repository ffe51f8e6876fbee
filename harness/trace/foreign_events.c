#include "trace/foreign_events.h"

/* In a spool 0 means unknown, but another tracer's clock may start there, or a little before. */
static const int64_t CLOCK_LEAD_NS = INT64_C(1) << 40, LATEST_NS = INT64_C(1) << 62;

static uint64_t spool_time(int64_t ns) {
    return ns > -CLOCK_LEAD_NS && ns < LATEST_NS ? (uint64_t)(ns + CLOCK_LEAD_NS) : 0;
}

void foreign_add_event(Import *import, uint64_t process_id, const ForeignEvent *event) {
    ImportedProcess *process = import_process(import, process_id);
    if (!process)
        return;
    SpoolRecord record = {
        (uint16_t)event->kind, .correlation = (uint32_t)event->correlation, .place = (uint32_t)event->place,
        .id = event->id,       .start_ns = spool_time(event->start_ns),     .end_ns = spool_time(event->end_ns)};
    bool is_operation = spool_is_operation(&record);
    /* The IDs are what puts events in order. The analysis knows what to do with a graph's node that has none. */
    if (record.correlation || (is_operation && record.id))
        import_event(process, record, event->name);
    else
        process->untied += is_operation;
    if (event->kind == SPOOL_KERNEL)
        process->devices |= UINT64_C(1) << event->device % 64;
    if (process->spool.name_count > SPOOL_MAX_NAMES)
        error_set(import->error, STATUS_USAGE, "%s has more than %d different kernels", import->path, SPOOL_MAX_NAMES);
}

void foreign_add_range(ImportedProcess *process, bool is_operator, const char *name, uint64_t thread, int64_t start_ns,
                       int64_t end_ns) {
    if (process && spool_time(start_ns) && spool_time(end_ns) >= spool_time(start_ns))
        import_range(process, is_operator, name, (uint32_t)thread, spool_time(start_ns), spool_time(end_ns));
}

void foreign_end_process(ImportedProcess *process, const ForeignTrace *trace) {
    SpoolWriter *spool = &process->spool;
    if (process->devices & (process->devices - 1))
        spool_write(spool, (SpoolRecord){SPOOL_NOTE}, "it used several GPUs, which are counted as one");
    if (process->untied) {
        AUTO_FREE char *reason =
            text_format("the trace ties %llu of the GPU's operations to no call, and they are left out",
                        (unsigned long long)process->untied);
        spool_write(spool, (SpoolRecord){SPOOL_NO_VERDICT}, reason);
    }
    if (trace->is_amd)
        spool_write(spool, (SpoolRecord){SPOOL_NO_VERDICT},
                    "this is the trace of an AMD GPU, and nothing is predicted for it from NVIDIA's launch costs");
}

static void add_fact(ForeignTrace *trace, const char *name, char *value) {
    FOR_EACH (fact, trace->machine) {
        if (text_equal(fact->name, name)) {
            text_replace(&fact->value, value);
            return;
        }
    }
    PUSH(trace->machine, (MachineFact){name, value});
}

void foreign_add_fact(ForeignTrace *trace, const char *name, const char *value) {
    if (*value)
        add_fact(trace, name, text_format("%.255s", value));
}

void foreign_add_cuda_version(ForeignTrace *trace, const char *name, int64_t version) {
    if (version > 0)
        add_fact(trace, name, text_format("%lld.%lld", (long long)version / 1000, (long long)version % 1000 / 10));
}

void foreign_add_gpu(ForeignTrace *trace, const ForeignGpu *gpu) {
    foreign_add_fact(trace, "gpu", gpu->name);
    if (gpu->major > 0 && !trace->is_amd)
        add_fact(trace, "compute_capability", text_format("%lld.%lld", (long long)gpu->major, (long long)gpu->minor));
    if (gpu->sm_count > 0)
        add_fact(trace, "sm_count", text_format("%lld", (long long)gpu->sm_count));
    if (gpu->memory_bytes > 0)
        add_fact(trace, "gpu_memory_mib", text_format("%lld", (long long)gpu->memory_bytes >> 20));
}
