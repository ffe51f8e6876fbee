/* The main() of every worker. launchtax starts it; run it by hand only to put cases under a debugger or sanitizer. */
#include "build_config.h"
#include "common/files.h"
#include "worker/events.h"
#include "worker/inspect.h"
#include "worker/measure.h"
#include "worker/sweep.h"

#include <getopt.h>

static const char usage[] =
    "usage: WORKER list [--suite 0|1|2] [--set VALUES] [KEY...]\n"
    "       WORKER inspect\n"
    "       WORKER measure [--gpu N] [--case-ms N] [--patience N] [--repetition N] [--cache DIR]\n"
    "                      [--observer none|cupti|stamps] KEY...\n"
    "Without --case-ms, `measure` only checks each case.";

typedef struct {
    long suite;
    const char *overrides;
    MeasureOptions measure;
    Cases cases;
} Request;

static bool parse_observer(const char *name, Observer *observer, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (Observer each = 0; each < OBSERVER_COUNT; each++)
        strings_add(&names, observer_name(each));
    long found = strings_choose(&names, name, "observer", error);
    *observer = found < 0 ? OBSERVER_NONE : (Observer)found;
    return found >= 0;
}

static bool parse_request(int argc, char **argv, Request *request, Error *error) {
    static const struct option options[] = {{"suite", required_argument},
                                            {"gpu", required_argument},
                                            {"case-ms", required_argument},
                                            {"patience", required_argument},
                                            {"repetition", required_argument},
                                            {"set", required_argument, NULL, 's'},
                                            {"observer", required_argument, NULL, 'o'},
                                            {"cache", required_argument, NULL, 'c'},
                                            {0}};
    MeasureOptions *how = &request->measure;
    long gpu = 0;
    long *numbers[] = {&request->suite, &gpu, &how->case_ms, &how->patience_ms, &how->repetition}; /* in their order */
    bool ok = true;
    for (int option, at = 0; ok && (option = getopt_long(argc, argv, "", options, &at)) != -1;) {
        if (option == 's')
            request->overrides = optarg;
        else if (option == 'c')
            how->cache = optarg;
        else if (option == 'o')
            ok = parse_observer(optarg, &how->observer, error);
        else
            ok = (option == 0 && text_to_long(optarg, numbers[at])) || failure(error, STATUS_USAGE, "%s", usage);
    }
    request->measure.gpu = (int)gpu;
    for (int i = optind; ok && i < argc; i++) {
        Case c;
        ok = case_parse(argv[i], &c, error);
        if (ok)
            PUSH(request->cases, c);
    }
    return ok;
}

/* Run by hand, it has no folder from launchtax. */
static Status measure(Request *request, Error *error) {
    AUTO_FREE char *own = request->measure.cache ? NULL : folder_create_private(error);
    if (own)
        request->measure.cache = own;
    Status status = request->measure.cache ? measure_cases(&request->cases, &request->measure, error) : error->status;
    if (own)
        folder_remove(own);
    return status;
}

int main(int argc, char **argv) {
    events_open();
    event_send("worker", json_pack("{s:s}", "release", BUILD_VERSION));
    Error error = {0};
    Request request = {.suite = LT_DEFAULT, .overrides = ""};
    Status status = STATUS_OK;
    bool ready = registry_is_sound(&error) && argc > 1 && parse_request(argc - 1, argv + 1, &request, &error);
    const char *command = ready ? argv[1] : "";
    if (text_equal(command, "list"))
        catalog_send((lt_suite)request.suite, request.overrides, &request.cases, &error);
    else if (text_equal(command, "inspect"))
        inspect_machine();
    else if (text_equal(command, "measure"))
        status = measure(&request, &error);
    else
        error_set(&error, STATUS_USAGE, "%s", usage);
    free(request.cases.items);
    if (error.status == STATUS_OK)
        return (int)status;
    status = error.status == STATUS_USAGE ? STATUS_USAGE : STATUS_UNMEASURED;
    event_send("error", json_pack("{s:i, s:o}", "status", status, "reason", json_text(error.message)));
    return (int)status;
}
