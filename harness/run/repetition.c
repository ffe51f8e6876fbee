/* Starts the workers of one repetition, and turns their events into rows. */
#include "analysis/summary.h"
#include "common/interrupt.h"
#include "run/python_worker.h"
#include "run/run_state.h"
#include "run/trace_join.h"
#include "run/worker_trace.h"

#include <sys/param.h>
#include <unistd.h>

/* One worker process. */
typedef struct {
    Run *run;
    const Worker *worker;
    Observer observer;
    int32_t process;
    ARRAY(TracedCase) cases; /* in the order of its arguments */
    bool *pending;           /* for each row of /cases: not yet heard of in this repetition */
    size_t reported;
    const TracedCase *current; /* the one that it was last seen at */
} Attempt;

static long element(const json_t *pair, size_t index) {
    return (long)json_integer_value(json_array_get(pair, index));
}

static void store_result(Attempt *attempt, TracedCase *c, const json_t *event) {
    Results *results = attempt->run->results;
    CaseRow *row = &results->cases.items[c->case_row];
    if (!json_array_size(json_object_get(event, "rounds")))
        return; /* this observer cannot watch it */
    row->steps = json_field_long(event, "steps");
    row->items = json_field_long(event, "items");
    row->launches = json_field_long(event, "launches");
    if (attempt->observer == OBSERVER_NONE && json_is_true(json_object_get(event, "one_stream_so_far")))
        row->traits |= TRAIT_ONE_STREAM_SO_FAR;
    const RunSettings *settings = attempt->run->settings;
    if (json_is_true(json_object_get(event, "once")) && settings->once_processes)
        attempt->run->states[c->case_row].wanted = MIN(settings->once_processes, settings->processes);
    text_replace(&row->label, text_copy(json_field_text(event, "label")));

    size_t index = 0;
    json_t *item = NULL;
    c->first_round = results->rounds.count;
    json_array_foreach (json_object_get(event, "rounds"), index, item)
        PUSH(results->rounds,
             (RoundRow){c->case_row, attempt->process, (int32_t)index, element(item, 0), element(item, 1)});
    c->summary_row = (long)results->summary.count;
    PUSH(results->summary,
         summarise_rounds(&results->rounds.items[c->first_round], results->rounds.count - c->first_round));
    attempt->run->states[c->case_row].processes += attempt->observer == OBSERVER_NONE;

    json_array_foreach (json_object_get(event, "samples"), index, item) {
        const char *metric = NULL, *unit = NULL;
        double value = 0;
        if (json_unpack(item, "[sFs]", &metric, &value, &unit) == 0)
            PUSH(results->samples,
                 (SampleRow){c->case_row, attempt->process, text_copy(metric), value, text_copy(unit)});
    }
    json_array_foreach (json_object_get(event, "operations"), index, item)
        PUSH(c->planned, (PlannedLaunch){(int32_t)element(item, 0), (int32_t)element(item, 1)});
}

static void mark_reported(Attempt *attempt, const TracedCase *c) {
    attempt->pending[c->case_row] = false;
    attempt->reported++;
}

/* A case that fails only under an observer keeps its untraced times, unless its result was wrong. */
static void store_failure(Attempt *attempt, const TracedCase *c, Status status, const char *reason) {
    Run *run = attempt->run;
    mark_reported(attempt, c);
    run_raise_status(run, status);
    if (attempt->observer != OBSERVER_NONE && status != STATUS_WRONG && run->states[c->case_row].processes > 0) {
        PUSH(run->results->notes, text_format("%s has no %s records: %s", run->results->cases.items[c->case_row].key,
                                              observer_name(attempt->observer), reason));
        return;
    }
    run->results->cases.items[c->case_row].wrong = status == STATUS_WRONG;
    run_settle_case(run, (size_t)c->case_row, status == STATUS_SKIPPED ? "skipped" : "failed",
                    phrase("%s%s", status == STATUS_WRONG ? WRONG_RESULT : "", reason));
}

static void on_event(const char *name, json_t *event, void *context) {
    Attempt *attempt = context;
    Results *results = attempt->run->results;
    if (text_equal(name, "process"))
        results->processes.items[attempt->process].core = (int32_t)json_field_long(event, "core");
    if (text_equal(name, "note"))
        strings_intern(&results->notes, json_field_text(event, "text"));
    if (text_equal(name, "facts"))
        add_event_facts(&results->machine, event);
    size_t index = (size_t)json_field_long(event, "case");
    if (!json_object_get(event, "case") || index >= attempt->cases.count)
        return;
    TracedCase *c = &attempt->cases.items[index];
    if (!attempt->pending[c->case_row])
        return;
    if (text_equal(name, "at")) {
        attempt->current = c;
        progress_update(&attempt->run->progress, (double)attempt->reported / (double)attempt->cases.count,
                        results->cases.items[c->case_row].workload);
    } else if (text_equal(name, "result")) {
        mark_reported(attempt, c);
        store_result(attempt, c, event);
    } else {
        Status status = text_equal(name, "skipped") ? STATUS_SKIPPED
                        : text_equal(name, "wrong") ? STATUS_WRONG
                                                    : STATUS_UNMEASURED;
        store_failure(attempt, c, status, json_field_text(event, "reason"));
    }
}

static ChildResult start_worker(Attempt *attempt, long repetition, Error *error) {
    const Run *run = attempt->run;
    const char *fixed =
        phrase("measure --gpu=%d --case-ms=%ld --patience=%ld --repetition=%ld --observer=%s --cache", run->gpu,
               run->settings->case_ms, run->settings->patience_ms, repetition, observer_name(attempt->observer));
    AUTO_STRINGS Strings arguments = strings_split(fixed, " "), environment = {0};
    strings_add(&arguments, run->scratch);
    if (worker_is_python(attempt->worker))
        PUSH(arguments, text_format("--core=%ld", run->core));
    if (worker_is_python(attempt->worker) && attempt->observer == OBSERVER_CUPTI)
        PUSH(arguments, text_format("--ranges=%s", ranges_library_path()));
    strings_add(&arguments, "--");
    FOR_EACH (c, attempt->cases)
        strings_add(&arguments, run->results->cases.items[c->case_row].key);
    if (attempt->observer == OBSERVER_CUPTI)
        environment = tracing_environment(phrase_of(collector_path()), run->scratch);
    return worker_run(attempt->worker, &arguments, &environment, on_event, attempt, error);
}

/* A death costs the case that the worker was at. If it got nowhere, a new one would not either. */
static void assign_blame(Attempt *attempt, const ChildResult *result, const Error *error) {
    const char *reason = error->status ? error->message : phrase("the worker %s", result->description);
    if (attempt->current && attempt->pending[attempt->current->case_row])
        store_failure(attempt, attempt->current, STATUS_UNMEASURED, reason);
    else if (attempt->reported == 0)
        FOR_EACH (c, attempt->cases)
            store_failure(attempt, c, STATUS_UNMEASURED, reason);
}

static void flag_shortfall(const Attempt *attempt, const SpoolReader *spool) {
    Results *results = attempt->run->results;
    int64_t planned = 0, found = 0, unfinished = 0;
    bool mismatch = false;
    FOR_EACH (row, results->summary) {
        if (row->process != attempt->process)
            continue;
        planned += row->planned;
        found += row->found;
        unfinished += row->unfinished;
        mismatch = mismatch || row->found != row->planned;
        const CaseRow *of = &results->cases.items[row->case_row];
        if (worker_is_python(attempt->worker) && !row->found) {
            PUSH(results->notes, text_format("the trace has no launch of %s", of->key));
            run_raise_status(attempt->run, STATUS_UNMEASURED);
        }
    }
    if (planned > 0 && found == 0)
        run_raise_status(attempt->run, STATUS_UNMEASURED);
    if (mismatch || unfinished || spool->dropped)
        PUSH(results->notes,
             text_format("the %s trace has %lld records for %lld launches, %lld of them unfinished, and %lld dropped%s",
                         observer_name(attempt->observer), (long long)found, (long long)planned, (long long)unfinished,
                         (long long)spool->dropped,
                         spool->complete ? "" : "; it was cut short by the worker's death or a full disk"));
}

static bool is_same_work(const CaseRow *one, const CaseRow *other) {
    return text_equal(one->workload, other->workload) && text_equal(one->variant, other->variant) &&
           text_equal(one->parameters, other->parameters);
}

/* A kernel in another stream runs once, during the capture, and what it wrote may let every replay pass its check.
 * This is only a note, since a library may also take a shorter path while it is captured. */
static void flag_shorter_graph(Results *results, const CaseRow *graph) {
    if (!(graph->traits & TRAIT_GRAPH) || graph->launches <= 0)
        return;
    FOR_EACH (eager, results->cases) {
        if (!is_same_work(eager, graph) || eager->launches <= graph->launches)
            continue;
        PUSH(results->notes,
             text_format("%s may leave work out: its round has %lld launches, and that of eager calls has %lld; a "
                         "capture takes only what goes to the framework's current stream",
                         graph->key, (long long)graph->launches, (long long)eager->launches));
        return;
    }
}

/* The other strategies have waited for such work, but a capture never saw it. */
static void refuse_graphs_like(Run *run, const CaseRow *straying) {
    FOR_EACH (row, run->results->cases) {
        if (!(row->traits & TRAIT_GRAPH) || !case_ok(row) || !is_same_work(row, straying))
            continue;
        run_raise_status(run, STATUS_UNMEASURED);
        run_settle_case(run, (size_t)(row - run->results->cases.items), "failed",
                        "a call queues work outside the stream that it is given, and a graph leaves that work out");
    }
}

static void collect_trace(const Attempt *attempt, int pid) {
    Results *results = attempt->run->results;
    const char *path = phrase(SPOOL_PATH_FORMAT, attempt->run->scratch, pid);
    AUTO(worker_trace_free) WorkerTrace trace;
    Error error = {0};
    bool ok = worker_trace_load(path, &trace, &error);
    unlink(path);
    bool in_python = worker_is_python(attempt->worker);
    /* A framework may bring a CUPTI of its own, which must not stand for the one that watched the cases in C. */
    if (trace.spool.cupti_version && !(in_python && *facts_get(&results->machine, "cupti")))
        facts_set(&results->machine, "cupti", phrase("%u", trace.spool.cupti_version));
    if (ok) {
        trace_join(&trace, attempt->cases.items, attempt->cases.count, attempt->process, results);
        flag_shortfall(attempt, &trace.spool);
        FOR_EACH (c, attempt->cases) {
            if (c->strays)
                refuse_graphs_like(attempt->run, &results->cases.items[c->case_row]);
            if (in_python)
                flag_shorter_graph(results, &results->cases.items[c->case_row]);
        }
    } else {
        strings_intern(&results->notes, phrase("tracing failed (--no-trace goes without): %s", error.message));
        run_raise_status(attempt->run, STATUS_UNMEASURED);
    }
}

static void run_attempt(Attempt *attempt, long repetition) {
    Results *results = attempt->run->results;
    attempt->process = (int32_t)results->processes.count;
    PUSH(results->processes, (ProcessRow){text_copy(observer_name(attempt->observer)), (int32_t)repetition, ABSENT,
                                          ABSENT, ABSENT, text_copy("ok")});
    Error error = {0};
    ChildResult result = start_worker(attempt, repetition, &error);
    /* A worker that has reported a wrong or failed case exits with that status, having done nothing wrong itself. */
    if (result.end != CHILD_EXITED || error.status || (result.exit_status && !attempt->run->status))
        text_replace(&results->processes.items[attempt->process].outcome, text_copy(result.description));
    if (result.end == CHILD_INTERRUPTED)
        return;
    if (attempt->reported < attempt->cases.count)
        assign_blame(attempt, &result, &error);
    /* The worker writes the stamps itself, so one that measured nothing has told why already. */
    bool measured = results->summary.count && LAST(results->summary)->process == attempt->process;
    if (attempt->observer == OBSERVER_CUPTI || (attempt->observer == OBSERVER_STAMPS && measured))
        collect_trace(attempt, result.pid);
}

/* Python's kernels take no stamps. */
static bool is_due(const Run *run, size_t case_row, Observer observer) {
    const CaseState *state = &run->states[case_row];
    if (state->settled || (observer == OBSERVER_STAMPS && worker_is_python(&state->worker)))
        return false;
    return observer == OBSERVER_NONE ? state->processes < state->wanted
                                     : !case_is_direct(&run->results->cases.items[case_row]);
}

void run_repetition(Run *run, long repetition, Observer observer) {
    size_t count = run->results->cases.count;
    AUTO_FREE bool *pending = allocate(count, sizeof *pending);
    for (size_t i = 0; i < count; i++)
        pending[i] = is_due(run, i, observer);
    for (bool more = true; more && !interrupted();) {
        Attempt attempt = {.run = run, .observer = observer, .pending = pending};
        for (size_t i = 0; i < count; i++) {
            if (pending[i] && !attempt.worker)
                attempt.worker = &run->states[i].worker;
            if (pending[i] && text_equal(run->states[i].worker.path, attempt.worker->path))
                PUSH(attempt.cases, (TracedCase){.case_row = (int32_t)i, .summary_row = -1});
        }
        more = attempt.cases.count > 0;
        if (more)
            run_attempt(&attempt, repetition);
        FOR_EACH (c, attempt.cases)
            free(c->planned.items);
        free(attempt.cases.items);
    }
}
