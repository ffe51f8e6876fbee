#include "profile/events/stacks.h"

#include "analysis/sites.h"
#include "profile/stored.h"
#include "render/kernel_names.h"

#include <sys/param.h>
#include <unistd.h>

/* No stack takes longer. */
static const uint64_t MOST_COST_NS = UINT64_C(1) << 38;

static uint32_t known_frame(const Stacks *stacks, uint64_t number) {
    return number <= stacks->frames.count ? (uint32_t)number : 0;
}

void stacks_take(Stacks *stacks, const SpoolRecord *record, const char *text, FILE *spool) {
    SpoolRecord checked = *record;
    if (record->kind == SPOOL_FRAME && stacks->frames.count < SPOOL_MAX_FRAMES) {
        checked.id = known_frame(stacks, record->id);
        checked.name %= SPOOL_FRAME_KINDS;
        checked.place = MIN(record->place, INT32_MAX - 1);
        PUSH(stacks->frames, (SpooledFrame){checked, text_copy(text)});
    } else if (record->kind == SPOOL_STACK && stacks->calls.count < SPOOL_MAX_STACKS) {
        checked.name = known_frame(stacks, record->name);
        checked.place = known_frame(stacks, record->place);
        checked.id = MIN(record->id, MOST_COST_NS);
        PUSH(stacks->calls, checked);
    } else if (record->kind == SPOOL_ARGUMENTS && stacks->arguments.count < SPOOL_MAX_STACKS &&
               record->text_bytes == spool_argument_bytes(record->name, record->place)) {
        checked.id = (uint64_t)ftell(spool) - record->text_bytes;
        PUSH(stacks->arguments, checked);
    }
}

ORDER_BY(compare_calls, SpoolRecord, correlation)

void stacks_sort(Stacks *stacks) {
    SORT(stacks->calls, compare_calls);
    SORT(stacks->arguments, compare_calls);
}

static const SpoolRecord *find_in(const SpoolRecord *records, size_t count, uint32_t correlation) {
    return count ? bsearch(&(SpoolRecord){.correlation = correlation}, records, count, sizeof *records, compare_calls)
                 : NULL;
}

const SpoolRecord *stacks_find(const Stacks *stacks, uint32_t correlation) {
    return find_in(stacks->calls.items, stacks->calls.count, correlation);
}

bool stacks_read_arguments(const Stacks *stacks, FILE *spool, uint32_t correlation, Arguments *arguments) {
    const SpoolRecord *record = find_in(stacks->arguments.items, stacks->arguments.count, correlation);
    if (!record)
        return false;
    uint64_t *values = allocate(record->text_bytes, 1);
    const SpoolArgument *list = (const SpoolArgument *)(values + record->place);
    *arguments = (Arguments){values, list, (const uint8_t *)(list + record->name), record->place, record->name};
    bool is_sound = pread(fileno(spool), values, record->text_bytes, (off_t)record->id) == record->text_bytes;
    for (size_t i = 0; i < arguments->count; i++)
        is_sound =
            is_sound && list[i].size && (size_t)list[i].offset + list[i].size <= arguments->words * sizeof *values;
    if (!is_sound)
        free(values);
    return is_sound;
}

uint32_t stacks_past_stub(const Stacks *stacks, uint32_t frame, const char *kernel) {
    const SpooledFrame *inner = frame ? &stacks->frames.items[frame - 1] : NULL;
    const char *end = inner && !inner->record.place && inner->record.id ? strrchr(inner->text, '\n') : NULL;
    return end && text_equal(end + 1, kernel) ? (uint32_t)inner->record.id : frame;
}

uint32_t stacks_past_nodes_stub(const Stacks *stacks, uint32_t frame, const char *kernel) {
    uint32_t caller = stacks_past_stub(stacks, frame, kernel);
    AUTO_FREE char *stored = whole_name(kernel);
    return caller != frame ? caller : stacks_past_stub(stacks, frame, stored);
}

void stacks_free(Stacks *stacks) {
    FOR_EACH (frame, stacks->frames)
        free(frame->text);
    free(stacks->frames.items);
    free(stacks->calls.items);
    free(stacks->arguments.items);
}

void stacks_store_frames(const Stacks *stacks, Results *results, int32_t case_row) {
    int32_t first = (int32_t)results->frames.count;
    FOR_EACH (frame, stacks->frames) {
        const char *end = strrchr(frame->text, '\n'), *function = end ? end + 1 : "";
        FrameRow row = {case_row,
                        case_row,
                        "",
                        frame->record.id ? first + (int32_t)frame->record.id - 1 : ABSENT,
                        text_format("%.*s", end ? (int)(end - frame->text) : 0, frame->text),
                        (int32_t)frame->record.place,
                        text_starts(function, "_Z") ? whole_name(function) : text_copy(function)};
        snprintf(row.kind, TAG_BYTES, "%s", frame_kinds[frame->record.name]);
        PUSH(results->frames, row);
    }
}
