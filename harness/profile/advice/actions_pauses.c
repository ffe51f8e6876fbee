/* The actions against host code that leaves the GPU idle, in every step or in some. */
#include "profile/advice/adviser.h"

#include <math.h>

enum { MOST_GROUPS = 50 };

typedef enum { CAUSE_NONE, CAUSE_HOST_CODE, CAUSE_LOADER, CAUSE_INPUT, CAUSE_PLANNING, CAUSE_COMPILER } Cause;

/* Idle time before an operation or a wait, in the mean step. */
typedef struct {
    int32_t name; /* of what follows */
    Site site;
    const FrameRow *before; /* the stack of what precedes */
    double count, ns, each_ns;
    bool at_edge, before_kernels;
} Pause;

/* The pauses that have one cause and one place. */
typedef struct {
    Cause cause;
    const char *place; /* NULL if only the name of what follows marks it */
    const char *name;  /* of what follows the first */
    bool in_library;   /* host code that the user cannot shorten */
    double count, ns;
} Stall;

typedef ARRAY(Stall) Stalls;

/* The kernel of cuDNN's that starts with this name, or NULL. A new plan may first clear its workspace with a fill. */
static const char *cudnn_kernel(const Adviser *adviser, int32_t name) {
    char *const *names = adviser->results->names.items;
    if (!text_equal(names[name], spool_operation_name(SPOOL_FILL)))
        return strstr(names[name], "cudnn") ? names[name] : NULL;
    for (size_t i = 1; i < adviser->step.count; i++)
        if (adviser->step.items[i - 1].name == name && strstr(row_name(adviser, i), "cudnn"))
            return row_name(adviser, i);
    FOR_EACH (row, adviser->results->pauses)
        if (row->case_row == adviser->case_row && row->before == name && strstr(names[row->after], "cudnn"))
            return names[row->after];
    return NULL;
}

/* The pause is within the very call that launches cuDNN's kernel; or, without a stack, away from the step's edges. */
static bool is_planning(const Adviser *adviser, const Pause *pause) {
    return pause->each_ns >= LISTED_PAUSE_NS && cudnn_kernel(adviser, pause->name) &&
           (pause->site.pause ? pause->site.pause == pause->site.call : !pause->at_edge);
}

static Cause cause_of(const Adviser *adviser, const Pause *pause, double long_ns) {
    bool uploads = spool_is_upload(adviser->results->names.items[pause->name]);
    if (owner_of_stack(adviser, LOADER_FILES, pause->site.pause))
        return CAUSE_LOADER;
    if (pause->each_ns < LISTED_PAUSE_NS && !(pause->at_edge && pause->each_ns > long_ns))
        return CAUSE_NONE;
    return owner_of_stack(adviser, COMPILER_FILES, pause->site.pause) ? CAUSE_COMPILER
           : is_planning(adviser, pause)                              ? CAUSE_PLANNING
           : owner_of_frame(adviser, MACHINERY_FILES, library_frame(adviser->results, pause->site.pause)) ? CAUSE_NONE
           : pause->at_edge && uploads && pause->before_kernels                                           ? CAUSE_INPUT
                                                                : CAUSE_HOST_CODE;
}

static const char *place_of_pause(Adviser *adviser, const Pause *pause, Cause cause) {
    Site site = pause->site;
    const FrameRow *users = innermost(adviser->results, site.pause, USERS_FRAME);
    if (site.pause) /* the line within a loader or a compiler is one of many, and of no help */
        return stack_phrase(adviser, users && (cause == CAUSE_LOADER || cause == CAUSE_COMPILER) ? users : site.pause);
    if (site.call && pause->before && pause->before != site.call && cause != CAUSE_PLANNING)
        return phrase("between %s and %s", stack_phrase(adviser, pause->before), stack_phrase(adviser, site.call));
    if (site.call)
        return stack_phrase(adviser, site.call);
    FOR_EACH (row, adviser->results->pauses)
        if (row->case_row == adviser->case_row && row->in_steps && row->after == pause->name &&
            (*row->range || *row->op))
            return phrase("%s%s%s", row->range, *row->range && *row->op ? " > " : "", row->op);
    return NULL;
}

/* Names are compared in their short form, so that the terminal and the page list the same actions. One change ends all
 * of cuDNN's planning, wherever it shows. */
static bool is_same_stall(const Stall *a, const Stall *b) {
    if (a->cause != b->cause || a->cause == CAUSE_PLANNING)
        return a->cause == b->cause;
    if (a->place || b->place)
        return text_equal(a->place, b->place);
    AUTO_FREE char *a_name = readable_name(a->name), *b_name = readable_name(b->name);
    return text_equal(a_name, b_name);
}

/* The host was seen in a library that also makes the calls, or else went from one of a library's calls to another
 * within one line of the user's. A library that the user's line calls for other work is the user's to call less. */
static bool is_between_librarys_calls(const Adviser *adviser, const Pause *pause) {
    const Results *results = adviser->results;
    const FrameRow *call = pause->site.call, *before = pause->site.pause ? pause->site.pause : pause->before;
    if (adviser->library_graphs && !pause->site.pause) /* it may as well have been in that library's loop */
        return true;
    return call && library_frame(results, call) && library_frame(results, before) && call->line > 0 &&
           innermost(results, call, USERS_FRAME) == innermost(results, before, USERS_FRAME) &&
           !owner_of_frame(adviser, THIN_FILES, library_frame(results, call));
}

static void add_pause(Adviser *adviser, Stalls *stalls, const Pause *pause, Cause cause) {
    if (cause == CAUSE_NONE || stalls->count == MOST_GROUPS)
        return;
    Stall stall = {cause, place_of_pause(adviser, pause, cause),
                   cause == CAUSE_PLANNING ? cudnn_kernel(adviser, pause->name)
                                           : adviser->results->names.items[pause->name],
                   (cause == CAUSE_HOST_CODE || cause == CAUSE_INPUT) && is_between_librarys_calls(adviser, pause)};
    size_t at = 0;
    while (at < stalls->count && !is_same_stall(&stalls->items[at], &stall))
        at++;
    if (at == stalls->count)
        PUSH(*stalls, stall);
    stalls->items[at].count += pause->count;
    stalls->items[at].ns += pause->ns;
}

static Pause typical_pause(const Adviser *adviser, size_t row, KernelSpan span) {
    const TypicalRow *rows = adviser->step.items;
    double ns = (double)rows[row].pause_ns - adviser->claimed_ns[row];
    return (Pause){rows[row].name,
                   adviser->sites[row],
                   adviser->sites[row ? row - 1 : adviser->step.count - 1].call,
                   1,
                   ns,
                   ns,
                   is_at_edge(adviser->step, &rows[row], adviser->results->names.items),
                   row < span.first};
}

/* A group of the run's long pauses, less those of them that the typical step has. */
static Pause further_pause(const Adviser *adviser, const PauseRow *group, KernelSpan span) {
    const Results *results = adviser->results;
    const TypicalRow *rows = adviser->step.items;
    double steps = fmax(summary_of(results, adviser->case_row)->rounds, 1), idle_ns = 0;
    double count = (double)group->count / steps, ns = (double)group->total_ns / steps;
    Pause pause = {group->after};
    bool is_typical = false;
    int32_t before = ABSENT;
    FOR_EACH (row, adviser->step)
        before = is_operation(row) ? row->name : before;
    for (size_t i = 0; i < adviser->step.count; i++) {
        idle_ns += (double)rows[i].pause_ns;
        if (!is_operation(&rows[i]))
            continue;
        bool has_it = rows[i].name == group->after && before == group->before && idle_ns >= LISTED_PAUSE_NS;
        if (has_it || (rows[i].name == group->after && !pause.count))
            pause = typical_pause(adviser, i, span);
        is_typical |= has_it;
        count -= has_it;
        ns -= has_it ? idle_ns : 0;
        before = rows[i].name;
        idle_ns = 0;
    }
    Site resumed = find_site(results, adviser->case_row, SITE_RESUMED, group - results->pauses.items);
    if (resumed.call && !is_typical) {
        pause.site = resumed;
        pause.before = find_site(results, adviser->case_row, SITE_STOPPED, group - results->pauses.items).call;
    }
    pause.count = count;
    pause.ns = fabs(ns) * steps > LEAST_SHARE * (double)group->total_ns ? ns : 0;
    pause.each_ns = (double)group->total_ns / fmax((double)group->count, 1);
    return pause;
}

/* A pause of the typical step may lie between other names than its group's, and must not count twice. So the groups add
 * no more than the mean step's further idle time, and what they take off comes first. */
static void add_further_pauses(Adviser *adviser, Stalls *stalls, double long_ns) {
    const Results *results = adviser->results;
    long row = adviser->case_row;
    double room_ns = mean_value(results, row, "step") - mean_value(results, row, "step_busy") -
                     (sample_value(results, row, "step") - sample_value(results, row, "step_busy"));
    for (int sign = -1; sign <= 1; sign += 2) {
        FOR_EACH (group, results->pauses) {
            if (group->case_row != row || !group->in_steps || group->queued)
                continue;
            Pause pause = further_pause(adviser, group, kernel_span(adviser->step));
            Cause cause = cause_of(adviser, &pause, long_ns);
            if (sign * pause.ns <= 0 ||
                (*group->call && cause == CAUSE_HOST_CODE)) /* a call into CUDA is not host code */
                continue;
            pause.ns = fmin(pause.ns, fmax(room_ns, 0));
            room_ns -= pause.ns;
            add_pause(adviser, stalls, &pause, cause);
        }
    }
}

static const struct {
    Topic topic;
    const char *when;
} causes[] = {
    [CAUSE_HOST_CODE] = {TOPIC_HOST_CODE, "while the host runs code that launches nothing"},
    [CAUSE_LOADER] = {TOPIC_LOADER, "while the host waits for its loader's next batch"},
    [CAUSE_INPUT] = {TOPIC_FEED, "in host code, just before the step's input is uploaded"},
    [CAUSE_PLANNING] = {TOPIC_PLANS,
                        "just before cuDNN's kernel starts. cuDNN takes that long for a shape that is new to it"},
    [CAUSE_COMPILER] = {TOPIC_COMPILING, "while the host is in a compiler"}};

static void advise_on_stall(Adviser *adviser, const Stall *stall) {
    Cause cause = stall->cause;
    const char *pauses = stall->count >= 1.5 ? phrase(", in %.0f pauses,", stall->count)
                         : stall->count > 0 && stall->count < 0.9
                             ? phrase(", from pauses of %s in some steps,", time_phrase(stall->ns / stall->count))
                             : "";
    Where where =
        where_at(stall->place ? stall->place : phrase("before %s", phrase_of(adviser->name_form(stall->name))));
    const char *evidence =
        phrase("In the mean step the GPU is idle for %s%s %s.", time_phrase(stall->ns), pauses, causes[cause].when);
    Advice advice = advice_on(adviser, TOPIC_ATTENTION, where, evidence);
    if (cause != CAUSE_PLANNING || !advice.remedy || !strstr(stall->name, "sdpa"))
        advice = advice_on(adviser, causes[cause].topic, where, evidence);
    adviser->actions.feeding_ns += cause == CAUSE_LOADER || cause == CAUSE_INPUT ? stall->ns : 0;
    if (!stall->in_library)
        advise(adviser,
               (Action){advice, .ns = stall->ns, .is_bound = cause != CAUSE_PLANNING && cause != CAUSE_COMPILER});
}

void advise_on_pauses(Adviser *adviser) {
    double long_ns = long_pause_ns(adviser->step);
    AUTO_FREE Stalls stalls = {0};
    KernelSpan span = kernel_span(adviser->step);
    for (size_t i = 0; i < adviser->step.count; i++) {
        Pause pause = typical_pause(adviser, i, span);
        add_pause(adviser, &stalls, &pause, cause_of(adviser, &pause, long_ns));
    }
    add_further_pauses(adviser, &stalls, long_ns);
    FOR_EACH (stall, stalls)
        advise_on_stall(adviser, stall);
}
