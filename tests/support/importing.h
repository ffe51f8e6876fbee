/* For tests of `launchtax profile --from` on other tracers' files. */
#pragma once

#include "profile/stored.h"
#include "support/profiling.h"
#include "trace/spool.h"

#define FOREIGN "tests/data/foreign/"

/* Writes $T/p.h5 afresh. The worker would fail, if anything asked about this machine. */
#define IMPORT "rm -f $T/p.h5; $LT profile --details -o $T/p.h5 --worker false --from "

static inline const char *machine_fact(const char *name) {
    return facts_get(&load("p.h5")->machine, name);
}

static inline size_t count_ranges(const char *kind, const char *name) {
    const Results *results = load("p.h5");
    size_t count = 0;
    FOR_EACH (range, results->ranges)
        count += text_equal(range->kind, kind) && text_equal(results->names.items[range->name], name);
    return count;
}

/* Of the first process. */
static inline bool step_is_range(const char *name) {
    return text_equal(facts_get(&load("p.h5")->run, STEP_RANGE_FACT), name);
}

static inline size_t count_operations(const char *name) {
    const Results *results = load("p.h5");
    size_t count = 0;
    FOR_EACH (launch, results->launches)
        count += text_equal(results->names.items[launch->name], name);
    return count;
}

/* Of the first process's typical step. */
static inline int64_t count_in_graphs(void) {
    const Results *results = load("p.h5");
    int64_t count = 0;
    FOR_EACH (row, results->typical)
        count += row->case_row == 0 && row->in_graph ? row->count : 0;
    return count;
}

/* The file $T/in is refused, and nothing is left behind. The message is added to $T/refusals, for a snapshot. */
#define assert_refused()                                                                                               \
    do {                                                                                                               \
        expect(2, "cd $T; mkdir -p tmp; export TMPDIR=$T/tmp; " IMPORT "in 2>&1 | tee -a refusals; exit $PIPESTATUS"); \
        assert_string_equal(expect(0, "ls -A $T/tmp; ls -A $T | sed -n /p.h5/p"), "");                                 \
    } while (0)
