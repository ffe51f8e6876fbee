/* `launchtax doctor`: checks that this build suits this machine. */
#include "analysis/timing.h"
#include "cli/choice.h"
#include "cli/commands.h"
#include "render/gnuplot.h"
#include "run/interpreter.h"
#include "run/nvidia_libraries.h"
#include "run/python_worker.h"
#include "run/run.h"
#include "trace/foreign.h"

static const Help help = {
    "doctor",
    "",
    "Checks the driver, toolkit, built targets, each GPU, CUPTI, cuBLAS, Python and gnuplot, and says what to do "
    "about\n"
    "each mismatch. It runs and traces one case to do so. The exit status is 3 if something would make `run` fail.",
    "  launchtax doctor\n"
    "  launchtax doctor --python .venv/bin/python\n",
};

typedef enum { FINE, WARNING, PROBLEM } Finding;

__attribute__((format(printf, 4, 5))) static void report(Status *status, Finding finding, const char *topic,
                                                         const char *format, ...) {
    static const char *const labels[] = {[FINE] = "ok", [WARNING] = "warning", [PROBLEM] = "PROBLEM"};
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_formatv(format, arguments);
    va_end(arguments);
    print_line(stdout, "%-8s %-12s %s", labels[finding], topic, text);
    if (finding == PROBLEM)
        *status = STATUS_UNMEASURED;
}

static void examine_software(const Machine *machine, Status *status) {
    const char *toolkit = facts_get(&machine->facts, "toolkit"), *driver = facts_get(&machine->facts, "driver_cuda");
    if (text_equal(toolkit, "none")) {
        report(status, WARNING, "toolkit", "built without CUDA; put nvcc on PATH or set CUDA_HOME, then run `make`");
        return;
    }
    report(status, FINE, "toolkit", "CUDA %s", toolkit);
    report(status, FINE, "targets", "%s", facts_get(&machine->facts, "built_architectures"));
    if (text_equal(driver, "none"))
        report(status, WARNING, "driver", "none; install NVIDIA's, or in a container pass --gpus all");
    else if (strverscmp(driver, toolkit) < 0)
        report(status, WARNING, "driver",
               "supports CUDA %s, less than the toolkit, so it cannot compile this build's PTX", driver);
    else
        report(status, FINE, "driver", "supports CUDA %s", driver);
}

static void examine_python(const char *python, Status *status) {
    AUTO(interpreter_free) Interpreter found = interpreter_ask(python);
    if (found.version && strverscmp(found.version, "3.10") >= 0)
        report(status, FINE, "Python", "%s, at %s", found.version, found.executable);
    else
        report(status, WARNING, "Python",
               "%s %s; for workloads in Python, install 3.10 or later, or name one with --python", python,
               found.version ? phrase("is %s", found.version) : "does not run");
}

static void examine_library(const NvidiaLibrary *library, const char *loss, const char *python, const Machine *machine,
                            Status *status) {
    const char *path = nvidia_library_provide(library, python, NULL),
               *driver = facts_get(&machine->facts, "driver_cuda");
    const char *version = path ? nvidia_library_version(library, path) : NULL;
    const char *remedy = phrase("run `pip install '%s'`, or set CUDA_HOME to a toolkit that has it",
                                nvidia_library_requirement(library, driver));
    if (!path)
        report(status, WARNING, library->title, "none was found, so %s; %s", loss, remedy);
    else if (text_starts(version, "13") && text_starts(driver, "12."))
        report(status, WARNING, library->title, "%s, at %s, needs driver 580; %s", version, path, remedy);
    else
        report(status, FINE, library->title, "%s, at %s", version, path);
}

static void examine_libraries(const Worker *worker, const Machine *machine, Status *status) {
    const char *python = python_of(worker);
    examine_python(python, status);
    if (text_equal(facts_get(&machine->facts, "toolkit"), "none"))
        return;
    examine_library(&cupti_library, "only a program that loads its own can be traced", python, machine, status);
    examine_library(&cublas_library, "its cases are skipped", python, machine, status);
}

/* The catalog with only its first GPU case. */
static json_t *first_gpu_case(const json_t *catalog) {
    json_t *one = json_array();
    for (size_t i = 0; i < json_array_size(catalog) && !json_array_size(one); i++)
        if (json_object_get(json_array_get(catalog, i), "key") &&
            !text_equal(json_field_text(json_array_get(catalog, i), "strategy"), "direct"))
            json_array_append(one, json_array_get(catalog, i));
    return one;
}

static bool recorded_all(const SummaryRow *row) {
    return row && row->planned > 0 && row->found == row->planned && !row->unfinished;
}

static void try_gpu(const Worker *worker, const json_t *catalog, const Machine *machine, int gpu, Status *status) {
    RunSettings settings = {
        .worker = *worker, .processes = 1, .case_ms = 1, .trace = true, .quiet = true, .command = ""};
    json_auto_t *one = first_gpu_case(catalog);
    AUTO(results_free) Results results;
    Error error = {0};
    Status outcome = run_cases(&settings, one, machine, gpu, &results, &error);
    const CaseRow *tried = results.cases.count ? results.cases.items : NULL;
    if (error.status != STATUS_OK)
        report(status, PROBLEM, "launch", "%s", error.message);
    else if (tried && !case_ok(tried))
        report(status, outcome ? PROBLEM : WARNING, "launch", "%s: %s", tried->key, tried->reason);
    else if (tried)
        report(status, FINE, "launch", "%s gives the right result", tried->key);
    const SummaryRow *stamped = observed_summary(&results, 0, "stamps"), *traced = traced_summary(&results, 0);
    if (recorded_all(stamped))
        report(status, FINE, "stamps", "all %lld launches noted the GPU's clock", (long long)stamped->found);
    if (recorded_all(traced))
        report(status, FINE, "CUPTI", "version %s recorded all %lld launches", facts_get(&results.machine, "cupti"),
               (long long)traced->found);
    FOR_EACH (note, results.notes) {
        bool known = strings_find(&machine->warnings, *note) >= 0 ||
                     strings_find(&machine->gpus.items[gpu].warnings, *note) >= 0;
        if (!known)
            report(status, outcome ? PROBLEM : WARNING,
                   !outcome                  ? "launch"
                   : strstr(*note, "stamps") ? "stamps"
                                             : "CUPTI",
                   "%s", *note);
    }
}

static void examine_gpus(const Worker *worker, const json_t *catalog, const Machine *machine, Status *status) {
    if (machine->state != GPUS_READY)
        report(status, machine->state == GPUS_ABSENT ? WARNING : PROBLEM, "GPU", "%s%s", machine->reason,
               machine->state == GPUS_ABSENT ? ", so only the CPU cases can run" : "");
    for (size_t i = 0; i < machine->gpus.count; i++) {
        const MachineGpu *gpu = &machine->gpus.items[i];
        AUTO_FREE char *topic = text_format("GPU %zu", i);
        const char *driver = facts_get(&gpu->facts, "driver");
        if (*gpu->problem)
            report(status, PROBLEM, topic, "%s", gpu->problem);
        else
            report(status, FINE, topic, "%s, compute capability %s, %s SMs, %s MiB, driver %s",
                   facts_get(&gpu->facts, "gpu"), facts_get(&gpu->facts, "compute_capability"),
                   facts_get(&gpu->facts, "sm_count"), facts_get(&gpu->facts, "gpu_memory_mib"),
                   *driver ? driver : "unknown");
        FOR_EACH (warning, gpu->warnings)
            report(status, WARNING, topic, "%s", *warning);
        if (!*gpu->problem)
            try_gpu(worker, catalog, machine, (int)i, status);
    }
}

static void examine(Choice *choice, Status *status, Error *error) {
    AUTO(machine_free) Machine machine = {0};
    json_auto_t *catalog = choice_resolve(choice, error);
    if (catalog && machine_inspect(&choice->worker, &machine, error)) {
        Error problem = {0};
        if (!environment_is_sound(&problem))
            report(status, PROBLEM, "environment", "%s", problem.message);
        FOR_EACH (warning, machine.warnings)
            report(status, WARNING, "environment", "%s", *warning);
        examine_software(&machine, status);
        examine_libraries(&choice->worker, &machine, status);
        examine_gpus(&choice->worker, catalog, &machine, status);
        problem = (Error){0};
        AUTO_FREE char *version = gnuplot_run("--version", NULL, &problem);
        report(status, version ? FINE : WARNING, "charts", "%s", version ? version : problem.message);
        report(status, FINE, "importers", "%s", phrase_of(foreign_libraries())); /* as loaded, and not as built */
    }
}

Status command_doctor(int argc, char **argv, Error *error) {
    AUTO(choice_free) Choice choice = choice_create();
    const Option options[] = {PYTHON_OPTION(choice), WORKER_OPTION(choice), {0}};
    AUTO_STRINGS Strings operands = {0};
    Status status = STATUS_OK;
    if (options_parse(argc, argv, options, &help, &operands, error) &&
        (!operands.count ||
         failure(error, STATUS_USAGE, "doctor takes no argument, and '%s' is one", operands.items[0])))
        examine(&choice, &status, error);
    return status;
}
