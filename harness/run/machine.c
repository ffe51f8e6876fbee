#include "run/machine.h"

#include "build_config.h"
#include "common/files.h"
#include "run/python_worker.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

bool environment_is_sound(Error *error) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && *blocking && !text_equal(blocking, "0"))
        return failure(
            error, STATUS_UNMEASURED,
            "CUDA_LAUNCH_BLOCKING=%s makes every launch wait, so all strategies would measure the same; unset it",
            blocking);
    return true;
}

static void clear_injections(Strings *warnings) {
    static const char *const names[] = {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            PUSH(*warnings, text_format("%s was set, and was cleared for the workers", names[i]));
        unsetenv(names[i]);
    }
}

/* The variables that steer CUDA at run time. Others that start alike may be a CI system's secrets. */
static void add_cuda_variables(Facts *facts) {
    static const char *const secret_words[] = {"TOKEN", "SECRET", "PASSWORD", "KEY"};
    for (char **variable = environ; *variable; variable++) {
        char *copy = text_copy(*variable), *value = copy, *name = strsep(&value, "=");
        bool wanted = value && (strncmp(name, "CUDA_", 5) == 0 || strncmp(name, "CUBLAS", 6) == 0) &&
                      !strstr(name, "_HOME") && !strstr(name, "_PATH") && !text_equal(name, "CUDA_ARCH_LIST");
        for (size_t i = 0; i < COUNT_OF(secret_words); i++)
            wanted = wanted && !strstr(name, secret_words[i]);
        if (wanted)
            facts_set(facts, name, value);
        free(copy);
    }
}

static void add_host_facts(Facts *facts) {
    struct utsname system;
    if (uname(&system) == 0) {
        facts_set(facts, "host", system.nodename);
        facts_set(facts, "kernel", system.release);
    }
    AUTO_FREE char *cpu = cpu_name("/proc/cpuinfo");
    facts_set(facts, "cpu", cpu);
    AUTO_FREE char *governor = file_first_line("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    facts_set(facts, "governor", governor ? governor : "unknown");
    facts_set(facts, "cpu_count", phrase("%ld", sysconf(_SC_NPROCESSORS_ONLN)));
    const char *pipes = getenv("CUDA_MPS_PIPE_DIRECTORY");
    facts_set(facts, "mps", access(phrase("%s/control", pipes ? pipes : "/tmp/nvidia-mps"), F_OK) == 0 ? "on" : "off");
    facts_set(facts, "commit", BUILD_COMMIT);
    add_cuda_variables(facts);
}

void add_event_facts(Facts *facts, const json_t *event) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(event, "facts"), name, value)
        if (json_is_string(value))
            facts_set(facts, name, json_string_value(value));
}

static void add_gpu(Machine *machine, const json_t *event) {
    MachineGpu gpu = {.problem = phrase("%s", json_field_text(event, "problem")),
                      .core = json_field_long(event, "core")};
    add_event_facts(&gpu.facts, event);
    const json_t *warnings = json_object_get(event, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            strings_add(&gpu.warnings, json_string_value(json_array_get(warnings, i)));
    PUSH(machine->gpus, gpu);
}

bool machine_inspect(const Worker *worker, Machine *machine, Error *error) {
    *machine = (Machine){.state = GPUS_UNUSABLE, .reason = "the worker did not say"};
    clear_injections(&machine->warnings);
    add_host_facts(&machine->facts);
    AUTO_STRINGS Strings arguments = strings_split("inspect", " ");
    Worker inspector = worker_is_python(worker) ? built_in_worker(*worker) : *worker;
    json_auto_t *events = worker_ask(&inspector, &arguments, error);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (event_is(event, "gpu"))
            add_gpu(machine, event);
        if (!event_is(event, "machine"))
            continue;
        const char *state = json_field_text(event, "state");
        machine->state = text_equal(state, "ready")    ? GPUS_READY
                         : text_equal(state, "absent") ? GPUS_ABSENT
                                                       : GPUS_UNUSABLE;
        machine->reason = phrase("%s", json_field_text(event, "reason"));
        add_event_facts(&machine->facts, event);
    }
    if (text_equal(facts_get(&machine->facts, "core_kind"), "efficiency"))
        strings_add(&machine->warnings, "only efficiency cores are allowed, which slows launch calls; see taskset");
    return events != NULL;
}

void machine_describe(const Machine *machine, long gpu, Facts *facts) {
    facts_set(facts, "gpu", "none");
    FOR_EACH (fact, machine->facts)
        facts_set(facts, fact->name, fact->value);
    if ((size_t)gpu < machine->gpus.count)
        FOR_EACH (fact, machine->gpus.items[gpu].facts)
            facts_set(facts, fact->name, fact->value);
}

void machine_free(Machine *machine) {
    FOR_EACH (gpu, machine->gpus) {
        facts_free(&gpu->facts);
        strings_free(&gpu->warnings);
    }
    free(machine->gpus.items);
    facts_free(&machine->facts);
    strings_free(&machine->warnings);
}

int gpu_claim(const MachineGpu *gpu, Error *error) {
    /* An abstract socket name is a lock that works across users, leaves no file and dies with its owner. */
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "launchtax %s", facts_get(&gpu->facts, "gpu_uuid"));
    int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (lock >= 0 && bind(lock, (struct sockaddr *)&name, sizeof name) == 0)
        return lock;
    if (errno == EADDRINUSE)
        error_set(error, STATUS_UNMEASURED,
                  "another launchtax run is measuring the %s; wait for it, or choose another with --cuda-gpus",
                  facts_get(&gpu->facts, "gpu"));
    error_set(error, STATUS_UNMEASURED, "cannot lock the GPU: %s", strerror(errno));
    if (lock >= 0)
        close(lock);
    return -1;
}
