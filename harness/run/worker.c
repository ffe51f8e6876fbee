#include "run/worker.h"

#include "build_config.h"
#include "run/python_worker.h"

bool event_is(const json_t *event, const char *name) {
    return text_equal(json_field_text(event, "event"), name);
}

typedef struct {
    EventHandler handler;
    void *context;
    Error *error;
} Listener;

static void dispatch(char *line, void *context) {
    const Listener *listener = context;
    json_auto_t *event = json_loads(line, 0, NULL);
    if (event_is(event, "error"))
        error_set(listener->error, json_field_long(event, "status") == STATUS_USAGE ? STATUS_USAGE : STATUS_UNMEASURED,
                  "%s", json_field_text(event, "reason"));
    else if (event)
        listener->handler(json_field_text(event, "event"), event, listener->context);
}

ChildResult worker_run(const Worker *worker, const Strings *arguments, const Strings *environment, EventHandler handler,
                       void *context, Error *error) {
    AUTO_STRINGS Strings command = {0};
    if (worker_is_python(worker))
        command = python_worker_command(worker);
    else
        PUSH(command, text_format("%s%s", strchr(worker->path, '/') ? "" : "./", worker->path));
    FOR_EACH (argument, *arguments)
        strings_add(&command, *argument);
    Listener listener = {handler, context, error};
    return child_run(&(Child){.arguments = &command,
                              .environment = environment,
                              .limit_s = worker->timeout_s,
                              .on_line = dispatch,
                              .context = &listener});
}

static void collect(const char *name, json_t *event, void *events) {
    (void)name;
    json_array_append(events, event);
}

json_t *worker_ask(const Worker *worker, const Strings *arguments, Error *error) {
    json_auto_t *events = json_array();
    Error reported = {0};
    ChildResult result = worker_run(worker, arguments, NULL, collect, events, &reported);
    const json_t *first = json_array_get(events, 0);
    if ((first || reported.status) && !text_equal(json_field_text(first, "release"), BUILD_VERSION))
        error_set(error, STATUS_USAGE,
                  "the worker %s was built with another release of launchtax; rebuild it from source with this one, "
                  "which is " BUILD_VERSION,
                  worker->path);
    error_set(error, reported.status, "%s", reported.message);
    if (result.end == CHILD_NOT_STARTED && worker_is_python(worker))
        error_set(error, STATUS_USAGE, "%s %s; name a Python with --python", python_of(worker), result.description);
    else if (!child_succeeded(&result))
        error_set(error, result.end == CHILD_NOT_STARTED ? STATUS_USAGE : STATUS_UNMEASURED, "the worker %s %s",
                  worker->path, result.description);
    else if (json_array_size(events) == 0 && worker_is_python(worker))
        error_set(error, STATUS_USAGE, "%s gave no answer for %s; name a Python with --python", python_of(worker),
                  worker->path);
    else if (json_array_size(events) == 0)
        error_set(error, STATUS_USAGE, "%s is no launchtax worker: it gave no answer", worker->path);
    return error->status == STATUS_OK ? json_incref(events) : NULL;
}
