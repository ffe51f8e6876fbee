/* The calls that make the host wait for the GPU or that block a capture, and the actions against them. */
#include "profile/advice/adviser.h"

#include "profile/model/tracer_cost.h"
#include "trace/calls.h"

#include <math.h>

static double trimming_ns(const Adviser *adviser, size_t wait) {
    return sample_value(adviser->results, adviser->case_row, phrase(CUDA_CALL_METRIC "%s", row_name(adviser, wait)));
}

/* A wait that follows a copy is that copy's. */
static Topic topic_of(const Adviser *adviser, size_t row) {
    const TypicalRow *rows = adviser->step.items;
    if (is_blocker(&rows[row]))
        return TOPIC_STREAM;
    if (call_kind(row_name(adviser, row)) == CALL_ALLOCATE)
        return TOPIC_ALLOCATE;
    if (is_worthwhile(adviser, trimming_ns(adviser, row)))
        return TOPIC_POOL;
    while (row > 0 && !is_operation(&rows[row]))
        row--;
    const char *name = row_name(adviser, row);
    return spool_is_upload(name)                                                       ? TOPIC_UPLOAD
           : text_equal(name, SPOOL_PAGEABLE_COPY) || text_equal(name, SPOOL_DOWNLOAD) ? TOPIC_READ
                                                                                       : TOPIC_WAITS;
}

/* The frames between the wait and the user's code decide. Of native code, only a shared library's count. */
static bool is_librarys(const Adviser *adviser, size_t row) {
    for (const FrameRow *frame = adviser->sites[row].call; frame && !text_equal(frame->kind, USERS_FRAME);
         frame = caller_of(adviser->results, frame))
        if (text_equal(frame->kind, LIBRARYS_FRAME) &&
            (frame->line > 0 ? !owner_of_frame(adviser, THIN_FILES, frame) : text_starts(frame->file, "lib")))
            return true;
    return false;
}

/* An allocator asks CUDA again for what the user has made it free. Its other calls are nobody's to change, and it has
 * ways to make them within a capture. */
static bool is_allocators_own(const Adviser *adviser, size_t row) {
    if (!adviser->has_allocator || topic_of(adviser, row) != TOPIC_ALLOCATE)
        return false;
    for (size_t i = 0; i < adviser->step.count; i++)
        if (is_wait(&adviser->step.items[i]) && strstr(row_name(adviser, i), "Free") && !is_librarys(adviser, i))
            return false;
    return true;
}

/* A wait of a library's has a remedy only if the library has a switch for it. */
static Advice advice_for(const Adviser *adviser, size_t row) {
    if (!is_librarys(adviser, row) || (adviser->has_allocator && topic_of(adviser, row) == TOPIC_ALLOCATE))
        return advice_on(adviser, topic_of(adviser, row), (Where){0}, NULL);
    const Framework *owner =
        owner_of_frame(adviser, SWITCHED_FILES, library_frame(adviser->results, adviser->sites[row].call));
    return (Advice){TOPIC_SWITCH, owner ? &owner->remedies[TOPIC_SWITCH] : NULL};
}

/* The waits that have one remedy. */
typedef struct {
    Advice advice;
    RowList rows;
    double ns, staging_ns; /* the second in the calls of their uploads from pageable memory, which pinning ends */
} Waits;

typedef ARRAY(Waits) WaitGroups;

static void groups_free(WaitGroups *groups) {
    FOR_EACH (group, *groups)
        free(group->rows.items);
    free(groups->items);
}

static void add_wait(const Adviser *adviser, WaitGroups *groups, size_t row) {
    if (is_allocators_own(adviser, row))
        return;
    Advice advice = advice_for(adviser, row);
    size_t at = 0;
    while (at < groups->count && groups->items[at].advice.remedy != advice.remedy)
        at++;
    if (at == groups->count)
        PUSH(*groups, (Waits){advice});
    PUSH(groups->items[at].rows, row);
    if (row && text_equal(row_name(adviser, row - 1), SPOOL_PAGEABLE_UPLOAD))
        groups->items[at].staging_ns += (double)adviser->step.items[row - 1].call_ns;
    groups->items[at].ns += is_wait(&adviser->step.items[row]) ? (double)adviser->step.items[row].duration_ns : 0;
}

static Advice described(Adviser *adviser, const Waits *waits) {
    static const char *const purposes[TOPIC_COUNT] = {
        [TOPIC_UPLOAD] = "for a copy to the GPU",
        [TOPIC_READ] = "for a copy to the host",
        [TOPIC_ALLOCATE] = "to allocate or free",
        [TOPIC_WAITS] = "with nothing copied before",
        [TOPIC_POOL] = "in which a memory pool gives back what it must then take again",
        [TOPIC_SWITCH] = "within a library"};
    Advice advice = waits->advice;
    double count = (double)waits->rows.count;
    advice.where = where_rows(adviser, waits->rows);
    advice.evidence = advice.topic == TOPIC_STREAM
                          ? phrase("A step has %s without a stream, which no capture allows.",
                                   count_phrase(count, "copy or fill", "copies or fills"))
                          : phrase("A step has %s %s, of %s in all.", count_phrase(count, "wait", "waits"),
                                   purposes[advice.topic], time_phrase(waits->ns));
    return advice;
}

bool list_blockers(Adviser *adviser, const Capture *capture) {
    AUTO(groups_free) WaitGroups groups = {0};
    size_t first = adviser->step.count, last = 0;
    for (size_t i = 0; i < adviser->step.count; i++) {
        if (is_kernel(&adviser->step.items[i]) && !capture->stays[i]) {
            first = first < i ? first : i;
            last = i;
        }
    }
    for (size_t i = first; i < last; i++) {
        const FrameRow *frame = library_frame(adviser->results, adviser->sites[i].call);
        adviser->is_blocker[i] = !is_operation(&adviser->step.items[i]) && !capture->stays[i];
        if (adviser->is_blocker[i] && !owner_of_frame(adviser, YIELDING_FILES, frame))
            add_wait(adviser, &groups, i);
    }
    FOR_EACH (group, groups) {
        if (!group->advice.remedy)
            return false;
        PUSH(adviser->actions.blockers, described(adviser, group));
    }
    return true;
}

/* Without its waits the host runs ahead, until either it or the GPU sets the pace. */
static double overlap_ns(const Adviser *adviser, double waiting_ns, double all_waiting_ns) {
    double busy_ns = adviser->prediction ? adviser->prediction->graph_ns.centre -
                                               mean_value(adviser->results, adviser->case_row, "round_trips") *
                                                   costs_of(adviser->results).round_trip_ns
                                         : mean_value(adviser->results, adviser->case_row, "step_busy");
    double longest_ns = adviser->step_ns; /* since the gain is a bound, only the tracer's least cost comes off */
    if (!(sample_value(adviser->results, adviser->case_row, "step_untraced") > 0))
        longest_ns = fmax(longest_ns, mean_value(adviser->results, adviser->case_row, "step") -
                                          tracer_step_ns(adviser->results, adviser->case_row, INFINITY));
    return all_waiting_ns > 0 ? fmin(all_waiting_ns, longest_ns - busy_ns) * waiting_ns / all_waiting_ns : 0;
}

/* A switch also ends the library's work around its waits: its launches, and the pause that follows. */
static double switched_ns(const Adviser *adviser, const Waits *waits) {
    const TypicalRow *rows = adviser->step.items;
    const Framework *owner = owner_of_stack(adviser, SWITCHED_FILES, adviser->sites[waits->rows.items[0]].call);
    double ns = 0;
    for (size_t i = 0, before = adviser->step.count - 1; i < adviser->step.count; before = i++) {
        bool is_its_own =
            is_in_file(library_frame(adviser->results, adviser->sites[i].call), owner->signs[SWITCHED_FILES]);
        bool follows =
            is_in_file(library_frame(adviser->results, adviser->sites[before].call), owner->signs[SWITCHED_FILES]);
        ns += (double)((is_its_own ? rows[i].call_ns : 0) + (is_its_own || follows ? rows[i].pause_ns : 0));
    }
    return ns * adviser->step_ns / mean_value(adviser->results, adviser->case_row, "step");
}

void advise_on_waits(Adviser *adviser) {
    AUTO(groups_free) WaitGroups groups = {0};
    double all_ns = 0;
    for (size_t i = 0; i < adviser->step.count; i++) {
        all_ns += is_wait(&adviser->step.items[i]) ? (double)adviser->step.items[i].duration_ns : 0;
        if (is_wait(&adviser->step.items[i]) && !adviser->is_blocker[i])
            add_wait(adviser, &groups, i);
    }
    FOR_EACH (group, groups) {
        if (!group->advice.remedy)
            continue;
        Topic topic = group->advice.topic;
        double ns = topic == TOPIC_POOL ? mean_value(adviser->results, adviser->case_row, "step_cuda")
                                        : fmax(overlap_ns(adviser, group->ns, all_ns), group->staging_ns) +
                                              (topic == TOPIC_SWITCH ? switched_ns(adviser, group) : 0);
        advise(adviser, (Action){described(adviser, group), .ns = ns, .is_bound = true});
    }
}
