#include "worker/inspect.h"

#include "build_config.h"
#include "common/files.h"
#include "common/text.h"
#include "worker/affinity.h"
#include "worker/events.h"
#include "worker/monitor.h"

#include <glob.h>

TargetFit targets_fit(const char *targets, int architecture) {
    TargetFit fit = TARGET_NONE;
    AUTO_STRINGS Strings items = strings_split(targets, "; ");
    FOR_EACH (item, items) {
        char *rest = NULL;
        long major = strtol(*item, &rest, 10), minor = *rest ? strtol(rest + 1, &rest, 10) : 0;
        long built = major * 10 + minor;
        bool same_family = major == architecture / 10;
        /* An `a` target runs on its own architecture alone, and an `f` one within its family, as PTX too. */
        if (built > architecture || (*rest == 'a' && built != architecture) || (*rest == 'f' && !same_family))
            continue;
        if (same_family)
            fit = TARGET_NATIVE;
        else if (fit == TARGET_NONE && strstr(rest, "+PTX"))
            fit = TARGET_PTX;
    }
    return fit;
}

/* The ends of the section in which launchtax.h leaves a list such as "800,860" for each file that nvcc compiled. */
extern const char *const first_targets[] __asm__("__start_lt_targets") __attribute__((weak));
extern const char *const end_of_targets[] __asm__("__stop_lt_targets") __attribute__((weak));

void add_foreign_targets(Error *error, const Gpu *gpu) {
    for (const char *const *list = first_targets; list != end_of_targets; list++) {
        AUTO_STRINGS Strings targets = strings_split(*list, ", ");
        FOR_EACH (target, targets)
            text_replace(target, text_format("%.1f", strtod(*target, NULL) / 100));
        AUTO_FREE char *built = strings_join(&targets, ";");
        if (targets_fit(built, gpu->architecture) == TARGET_NATIVE)
            continue;
        Error first = *error;
        *error = (Error){0};
        error_set(error, first.status,
                  "%s; the %s has compute capability %.1f, and kernels of this worker were built "
                  "for %s, so give nvcc -arch=sm_%d",
                  first.message, gpu->name, gpu->architecture / 10.0, built, gpu->architecture);
        return;
    }
}

static bool file_starts_with(const char *folder, const char *name, const char *prefix) {
    AUTO_FREE char *path = text_format("%s/%s", folder, name), *line = file_first_line(path);
    return line && strncmp(line, prefix, strlen(prefix)) == 0;
}

bool hardware_present(const char *root) {
    AUTO_FREE char *pattern = text_format("%s/sys/bus/pci/devices/*", root);
    glob_t devices = {0};
    bool present = false;
    if (glob(pattern, 0, NULL, &devices) == 0)
        for (size_t i = 0; i < devices.gl_pathc && !present; i++)
            present = file_starts_with(devices.gl_pathv[i], "vendor", "0x10de") &&
                      file_starts_with(devices.gl_pathv[i], "class", "0x03");
    globfree(&devices);
    /* On Jetson and under WSL2, the GPU is on no PCI bus. scripts/has-gpu looks for the same signs. */
    text_replace(&pattern, text_format("%s/{dev/{nvidia[0-9]*,nvgpu,nvhost-gpu},usr/lib/wsl/lib/libcuda.so.1}", root));
    present = present || glob(pattern, GLOB_BRACE, NULL, &devices) == 0;
    globfree(&devices);
    return present;
}

static bool hidden_on_purpose(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && (!*visible || text_equal(visible, "-1"));
}

static json_t *version_text(int version) {
    return version ? json_sprintf("%d.%d", version / 1000, version % 1000 / 10) : json_string("none");
}

static void judge_targets(const Gpu *gpu, bool old_driver, json_t *warnings, Error *problem) {
    int major = gpu->architecture / 10, minor = gpu->architecture % 10;
    TargetFit fit = targets_fit(BUILD_TARGETS, gpu->architecture);
    if (fit == TARGET_NONE || (fit == TARGET_PTX && old_driver))
        error_set(problem, STATUS_UNMEASURED,
                  "the %s has compute capability %d.%d, but this build is for %s%s; rebuild with "
                  "`make CUDA_ARCH_LIST=%d.%d`%s",
                  gpu->name, major, minor, BUILD_TARGETS,
                  fit == TARGET_PTX ? ", and the driver is too old to compile its PTX" : "", major, minor,
                  gpu->architecture < 75 ? " and a CUDA 12 toolkit" : "");
    else if (fit == TARGET_PTX)
        json_array_append_new(warnings, json_sprintf("this build (%s) has no native code for the %s, so the driver "
                                                     "compiles older PTX; rebuild with `make CUDA_ARCH_LIST=%d.%d`",
                                                     BUILD_TARGETS, gpu->name, major, minor));
}

static void judge_driver(const Gpu *gpu, json_t *warnings) {
    if (gpu->driver < DRIVER_WITH_EDGE_DATA)
        json_array_append_new(
            warnings, json_sprintf("a driver before 545 (CUDA 12.3) gives stamped kernels no names and has no loops in "
                                   "graphs%s",
                                   gpu->architecture >= 90
                                       ? "; it has no PDL in graphs either, and cannot confirm that `pdl` took effect"
                                       : ""));
}

static void inspect_gpu(int ordinal, bool old_driver) {
    Gpu gpu = {0};
    Error problem = {0};
    int core = -1;
    json_t *facts = json_object(), *warnings = json_array();
    if (gpu_describe(ordinal, &gpu, &problem)) {
        AUTO_FREE char *path = text_format("/sys/bus/pci/devices/%s/numa_node", gpu.bus_id),
                       *node = file_first_line(path);
        json_object_update_new(facts,
                               json_pack("{s:o, s:s, s:s, s:o, s:o, s:o, s:s}", "gpu", json_text(gpu.name), "gpu_uuid",
                                         gpu.uuid, "gpu_bus_id", gpu.bus_id, "compute_capability",
                                         json_sprintf("%d.%d", gpu.architecture / 10, gpu.architecture % 10),
                                         "sm_count", json_sprintf("%d", gpu.sm_count), "gpu_memory_mib",
                                         json_sprintf("%zu", gpu.memory_bytes >> 20), "numa_node", node ? node : "-1"));
        Monitor monitor = monitor_open(&gpu);
        monitor_describe(&monitor, facts, warnings);
        long index = monitor_index(&monitor);
        core = affinity_choose(gpu.bus_id, index < 0 ? ordinal : index).core;
        judge_driver(&gpu, warnings);
        judge_targets(&gpu, old_driver, warnings, &problem);
    }
    event_send("gpu", json_pack("{s:o, s:o, s:i, s:o}", "facts", facts, "warnings", warnings, "core", core, "problem",
                                json_text(problem.message)));
}

void inspect_machine(void) {
    int driver = 0, toolkit = 0;
    gpu_versions(&driver, &toolkit);
    Error error = {0};
    int count = gpu_count(&error);
    const char *state = count ? "ready" : error.status == STATUS_SKIPPED ? "absent" : "unusable";
    AUTO_FREE char *reason = text_copy(error.message);
    if (!count && hidden_on_purpose()) {
        state = "absent";
        text_replace(&reason, text_copy("CUDA_VISIBLE_DEVICES hides every GPU"));
    } else if (error.status == STATUS_SKIPPED && hardware_present("")) {
        state = "unusable";
        text_replace(&reason, text_format("this machine has an NVIDIA GPU, but %s; %s, or set CUDA_VISIBLE_DEVICES= "
                                          "to go on without it",
                                          error.message,
                                          toolkit ? "get nvidia-smi to list it (in a container, pass --gpus all)"
                                                  : "run `make bench`, which builds for it"));
    } else if (!toolkit) {
        text_replace(&reason, text_format("none was found, and %s", error.message));
    }
    event_send("machine", json_pack("{s:s, s:o, s:{s:o, s:o, s:s, s:s, s:s}}", "state", state, "reason",
                                    json_text(reason), "facts", "driver_cuda", version_text(driver), "toolkit",
                                    version_text(toolkit), "built_architectures", BUILD_TARGETS, "core_kind",
                                    affinity_choose(NULL, 0).kind, "method", "one-stream-first"));
    for (int ordinal = 0; ordinal < count; ordinal++)
        inspect_gpu(ordinal, driver < toolkit);
}
