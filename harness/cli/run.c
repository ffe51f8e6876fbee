/* `launchtax run`: measures cases on each chosen GPU. */
#include "run/run.h"
#include "analysis/statistics.h"
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/present.h"
#include "cli/targets.h"
#include "common/batch.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "report/tables.h"
#include "run/nvidia_libraries.h"
#include "run/python_worker.h"

#include <unistd.h>

static const Help help = {
    "run",
    "[PATTERN...]",
    "Checks and times the cases in fresh processes, watches each launch in two more, writes an HDF5 file and prints a "
    "table.\n"
    "A pattern is a glob over case keys, or their leading parts. A whole key runs even if no suite has it.",
    "  launchtax run --quick --charts\n"
    "  launchtax run empty 'encoder/*/graph/*' -o graphs.h5\n"
    "  launchtax run matmul-chain --set n=48,96 --set type=bf16\n"
    "  launchtax run front-end --charts\n"
    "  launchtax run --worker bench.py\n"
    "  launchtax run --cuda-gpus 0,1,3 --require-gpu\n",
};

typedef struct {
    Choice choice;
    RunSettings settings;
    const char *output, *gpus, *reference;
    bool require_gpu, no_trace, charts;
} Request;

static void present(const char *path, const Presentation *how, Error *error) {
    batch_begin();
    present_file(path, how, error);
    batch_end(true);
}

static void show(const Request *request, const Target *target, Error *error) {
    const char *folder = request->charts && !interrupted() ? chart_folder_for(target->path) : NULL;
    if (folder || !request->settings.quiet)
        present(target->path, &(Presentation){.page_only = request->settings.quiet, .chart_folder = folder}, error);
    if (request->settings.quiet)
        return;
    print_line(stdout, "Results: %s", target->path);
    if (target->gpu < 0 && request->reference && error->status == STATUS_OK && !interrupted()) {
        if (folder)
            folder = phrase("%s-reference-charts", phrase_of(path_without_extension(target->path)));
        putchar('\n');
        present(request->reference, &(Presentation){.chart_folder = folder, .borrowed = true}, error);
    }
}

static Status run_target(const Request *request, const json_t *catalog, const Machine *machine, const Target *target) {
    RunSettings settings = request->settings;
    settings.path = target->path;
    Results results;
    Error error = {0}, showing = {0};
    Status status = run_cases(&settings, catalog, machine, target->gpu, &results, &error);
    bool started = results.processes.count || error.status == STATUS_OK;
    if (settings.quiet && status != STATUS_OK && started)
        print_notes(&results, stderr);
    results_free(&results);
    if (started)
        show(request, target, &showing);
    fflush(stdout);
    if (error.status != STATUS_OK || showing.status != STATUS_OK)
        print_line(stderr, "launchtax: %s", error.status != STATUS_OK ? error.message : showing.message);
    return status != STATUS_OK ? status : showing.status;
}

static bool has_cpu_case(const json_t *catalog) {
    for (size_t i = 0; i < json_array_size(catalog); i++) {
        const json_t *event = json_array_get(catalog, i);
        if (event_is(event, "case") && !json_is_true(json_object_get(event, "needs_gpu")))
            return true;
    }
    return false;
}

/* The baselines depend on which cuBLAS that is, so the run records it. */
static void provide_libraries(const Request *request, Machine *machine) {
    const char *python = python_of(&request->choice.worker);
    if (request->settings.trace)
        nvidia_library_provide(&cupti_library, python, NULL);
    bool is_built_in = text_equal(request->choice.worker.path, built_in_worker(request->choice.worker).path);
    const char *cublas = is_built_in ? nvidia_library_provide(&cublas_library, python, NULL) : NULL;
    if (cublas)
        facts_set(&machine->facts, "cublas", nvidia_library_version(&cublas_library, cublas));
}

static Status run_request(Request *request, Error *error) {
    request->settings.worker = request->choice.worker;
    request->settings.trace = !request->no_trace;
    if (!request->settings.case_ms)
        request->settings.case_ms = request->choice.quick         ? QUICK_CASE_MS
                                    : request->settings.processes ? THOROUGH_CASE_MS
                                                                  : DEFAULT_CASE_MS;
    if (!request->settings.processes) {
        request->settings.processes = request->choice.quick ? QUICK_PROCESSES : DEFAULT_PROCESSES;
        request->settings.once_processes = ONCE_PROCESSES;
    }
    if (request->settings.patience_ms < 0)
        request->settings.patience_ms = request->choice.quick ? QUICK_PATIENCE_MS : DEFAULT_PATIENCE_MS;
    json_auto_t *catalog = choice_resolve(&request->choice, error);
    AUTO(machine_free) Machine machine = {0};
    AUTO_FREE Targets targets = {0};
    Status status = STATUS_OK;
    if (catalog && environment_is_sound(error) && machine_inspect(&request->choice.worker, &machine, error) &&
        targets_choose(&machine, request->gpus, request->require_gpu, request->output, &targets, error)) {
        if (machine.state == GPUS_ABSENT && !has_cpu_case(catalog))
            request->settings.processes = 0;
        if (machine.state == GPUS_ABSENT)
            print_line(stderr, "No GPU: %s. %s", machine.reason,
                       has_cpu_case(catalog) ? "Only the CPU cases are measured."
                                             : "Every chosen case needs one, so nothing is measured.");
        if (machine.state == GPUS_READY)
            provide_libraries(request, &machine);
        interrupt_install();
        for (size_t i = 0; i < targets.count && !interrupted(); i++) {
            if (i > 0 && !request->settings.quiet)
                putchar('\n');
            status = status_worse(status, run_target(request, catalog, &machine, &targets.items[i]));
        }
        if (interrupted() && status == STATUS_OK)
            error_set(error, STATUS_UNMEASURED, "interrupted");
    }
    return status;
}

Status command_run(int argc, char **argv, Error *error) {
    /* The record of a run leaves out where the program lies. */
    const char *command = phrase("launchtax %s", phrase_of(strings_join(&(Strings){argv, (size_t)argc}, " ")));
    Request request = {.choice = choice_create(), .settings = {.patience_ms = -1, .command = command}};
    const Option options[] = {
        {"output", 'o', "FILE", "a new file, or a folder, for the results (default: results/)",
         .text = &request.output},
        CHOICE_OPTIONS(request.choice),
        {"cuda-gpus", 0, "LIST", "measure each of these GPUs in turn, as 0,1,3 or all (default: 0)",
         .text = &request.gpus},
        {"require-gpu", 0, NULL, "fail where there is no GPU", .flag = &request.require_gpu},
        {"processes", 0, "N", "untraced processes for each case (default: 12, or 7 with --quick)",
         .number = &request.settings.processes, .min = 1, .max = MAX_SAMPLES},
        {"case-ms", 0, "MS", "time to spend on each case in each process (default: 10, or 24 with --processes)",
         .number = &request.settings.case_ms, .min = 1, .max = 10000},
        {"patience", 0, "MS", "how long each case may wait for a quiet CPU core (default: 16)",
         .number = &request.settings.patience_ms, .min = 0, .max = 10000},
        {"no-trace", 0, NULL, "leave out the processes that stamps and CUPTI watch", .flag = &request.no_trace},
        {"timeout", 0, "SECONDS", "kill a worker that is silent for this long (default: 120)",
         .number = &request.choice.worker.timeout_s, .min = 1, .max = 86400},
        {"charts", 0, NULL, "draw the charts beside the file", .flag = &request.charts},
        {"reference", 0, "FILE", "with no GPU, show this recorded run too", .text = &request.reference},
        {"quiet", 'q', NULL, "print only what goes wrong", .flag = &request.settings.quiet},
        {0},
    };
    Status status = STATUS_OK;
    if (options_parse(argc, argv, options, &help, &request.choice.selection.patterns, error))
        status = run_request(&request, error);
    choice_free(&request.choice);
    return status;
}
