/* The spool that the collector would write. */
#include "stand_in/stand_in.h"

#include "common/clock.h"
#include "trace/spool_writer.h"
#include "worker/gpu.h"

#include <stdlib.h>
#include <unistd.h>

static SpoolWriter spool;
static uint32_t correlations;
static uint64_t ranges, records, dropped;

static void finish(void) {
    spool_close(&spool, dropped);
}

static bool tracing(void) {
    const char *folder = getenv(SPOOL_FOLDER_VARIABLE);
    if (folder && !spool.file && spool_open(&spool, folder, 1)) {
        atexit(finish);
        if (stand_in_is("STAND_IN_TRACE", "refused"))
            spool_write(&spool, (SpoolRecord){.kind = SPOOL_PROBLEM}, "another tool holds CUPTI");
    }
    return spool.file != NULL;
}

static void write_timed(SpoolRecord record, const char *name, long ns) {
    record.start_ns = (uint64_t)clock_now_ns();
    stand_in_spend(ns);
    if (!tracing())
        return;
    record.end_ns = (uint64_t)clock_now_ns();
    record.name = spool_name(&spool, name);
    if (record.kind != SPOOL_CALL) {
        bool afflicted = ++records % 50 == 0;
        if (stand_in_is("STAND_IN_TRACE", "nothing") || (afflicted && stand_in_is("STAND_IN_TRACE", "drop"))) {
            dropped++;
            return;
        }
        if (afflicted && stand_in_is("STAND_IN_TRACE", "unfinished"))
            record.start_ns = record.end_ns = 0;
    }
    spool_write(&spool, record, NULL);
}

uint32_t stand_in_call(const char *name, long ns) {
    write_timed((SpoolRecord){.kind = SPOOL_CALL, .correlation = ++correlations, .place = (uint32_t)gettid()}, name,
                ns + (tracing() ? STAND_IN_TRACER_NS : 0));
    return correlations;
}

void stand_in_record(int spool_kind, const char *name, uint32_t correlation, uint32_t stream, uint64_t node) {
    write_timed((SpoolRecord){.kind = (uint16_t)spool_kind, .correlation = correlation, .place = stream, .id = node},
                name, STAND_IN_RUN_NS);
}

void range_begin(size_t case_index, size_t round) {
    char name[64];
    snprintf(name, sizeof name, SPOOL_ROUND_FORMAT, case_index, round);
    stand_in_spend(1);
    spool_write(&spool, (SpoolRecord){.kind = SPOOL_RANGE_BEGIN, .id = ++ranges, .start_ns = (uint64_t)clock_now_ns()},
                name);
}

void range_end(void) {
    spool_write(&spool, (SpoolRecord){.kind = SPOOL_RANGE_END, .id = ranges, .start_ns = (uint64_t)clock_now_ns()},
                NULL);
    stand_in_spend(1);
}
