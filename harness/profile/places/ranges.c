/* Joins each range's beginning to its end. A spool has them in either order, and holds too many to keep. */
#include "profile/places/ranges.h"

#include "common/interrupt.h"
#include "profile/stored.h"
#include "trace/range_names.h"

#include <search.h>

/* A program that numbers its ranges has a name for each. */
enum { MAX_OPEN = 200000, MAX_NAMES = 200000, MAX_NAME_BYTES = 255 };

/* Its times are 0, and its name is ABSENT, until they are known. */
typedef struct {
    uint64_t id, start_ns, end_ns;
    Range row;
    int halves;
} HalfRange;

typedef struct {
    Analysis *analysis;
    const Trace *trace;
    RangeOrder *order;
    void *open; /* a set */
    size_t open_count;
    bool overflowed;
} Joining;

ORDER_BY(compare_ids, HalfRange, id)

static HalfRange *find_range(Joining *joining, uint64_t id) {
    HalfRange wanted = {id, .row = {.name = ABSENT, .id = (uint32_t)id}};
    return joining->open_count == MAX_OPEN ? set_find(&joining->open, &wanted, compare_ids)
                                           : set_add(&joining->open, &wanted, sizeof wanted, compare_ids);
}

static void close_range(Joining *joining, HalfRange *range) {
    Range *row = &range->row;
    row->start_ns = trace_time(joining->trace, range->start_ns);
    row->end_ns = trace_time(joining->trace, range->end_ns);
    if (row->name != ABSENT && row->start_ns != ABSENT && row->end_ns >= row->start_ns &&
        trace_covers(joining->trace, range->start_ns, range->end_ns))
        range_order_add(joining->order, *row);
    tdelete(range, &joining->open, compare_ids);
    joining->open_count--;
    free(range);
}

static void take_half(Joining *joining, const SpoolRecord *record, char *name) {
    HalfRange *range = find_range(joining, record->id);
    joining->overflowed |= !range;
    if (!range)
        return;
    joining->open_count += !range->halves;
    if (record->kind == SPOOL_RANGE_END) {
        range->end_ns = record->start_ns;
    } else if (trace_covers(joining->trace, record->start_ns, record->start_ns)) {
        range->start_ns = record->start_ns;
        range->row.thread = record->place;
        range->row.is_operator = trim_nvtx_name(name) || record->name == SPOOL_OPERATOR;
        range->row.name = analysis_name(joining->analysis, name, joining->analysis->results.names.count < MAX_NAMES);
        joining->overflowed |= range->row.name == ABSENT;
    }
    if (++range->halves == 2)
        close_range(joining, range);
}

static void write_rows(Analysis *analysis, int32_t case_row, RangeOrder *order) {
    range_order_rewind(order);
    for (const Range *range; (range = range_order_peek(order)); range_order_pop(order)) {
        RangeRow row = {case_row, case_row, RANGE_KIND, range->name, range->thread, range->start_ns, range->end_ns};
        if (range->is_operator)
            strncpy(row.kind, OPERATOR_KIND, TAG_BYTES);
        analysis_add_row(analysis, TABLE_RANGES, &row);
    }
    range_order_rewind(order);
}

void ranges_store(Analysis *analysis, const Trace *trace, int32_t case_row, RangeOrder *order, Strings *notes) {
    if (!trace->has_ranges)
        return;
    Joining joining = {analysis, trace, order};
    AUTO(spool_reader_close) SpoolReader reader;
    Error ignored = {0}; /* the first pass has said what is wrong with the spool */
    bool opened = spool_reader_open(&reader, trace->path, MAX_NAME_BYTES, &ignored);
    for (SpoolRecord record; opened && !interrupted() && spool_reader_next(&reader, &record, &ignored);)
        if (record.kind == SPOOL_RANGE_BEGIN || record.kind == SPOOL_RANGE_END)
            take_half(&joining, &record, reader.text);
    tdestroy(joining.open, free);
    write_rows(analysis, case_row, order);
    if (order->error)
        PUSH(*notes, text_format("its ranges are left out, since they cannot be sorted under %s: %s",
                                 temporary_folder(), strerror(order->error)));
    if (joining.overflowed)
        PUSH(*notes,
             text_format("some ranges are not stored, since they have over %d names or so many are open at once",
                         MAX_NAMES));
}
