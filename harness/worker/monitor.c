#include "worker/monitor.h"

#include <dlfcn.h>
#include <stdio.h>

/* Values from nvml.h. */
enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7, NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2 };
enum { NVML_POWER_CAP = 0x4, NVML_HARDWARE_SLOWDOWN = 0x8 | 0x80, NVML_THERMAL = 0x20 | 0x40 };
enum { NOT_CALLED = -1 };

/* Calls the named function, whose parameter types are given in brackets. */
#define NVML(monitor, name, types, ...)                                                            \
    ((monitor)->library && dlsym((monitor)->library, name)                                         \
         ? (__extension__(int(*) types) dlsym((monitor)->library, name))(__VA_ARGS__) /* NOLINT */ \
         : NOT_CALLED)

Monitor monitor_open(const Gpu *gpu) {
    Monitor monitor = {.library = dlopen("libnvidia-ml.so.1", RTLD_NOW)};
    if (NVML(&monitor, "nvmlInitWithFlags", (unsigned), 0) != NVML_SUCCESS)
        return (Monitor){0};
    if (NVML(&monitor, "nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **), gpu->bus_id, &monitor.device) !=
        NVML_SUCCESS)
        return (Monitor){0};
    return monitor;
}

static long query(const Monitor *monitor, const char *name) {
    unsigned value = 0;
    return NVML(monitor, name, (void *, unsigned *), monitor->device, &value) == NVML_SUCCESS ? (long)value : -1;
}

static long query_clock(const Monitor *monitor, const char *name, int clock) {
    unsigned mhz = 0;
    return NVML(monitor, name, (void *, int, unsigned *), monitor->device, clock, &mhz) == NVML_SUCCESS ? (long)mhz
                                                                                                        : -1;
}

long monitor_index(const Monitor *monitor) {
    return query(monitor, "nvmlDeviceGetIndex");
}

long monitor_sm_clock_mhz(const Monitor *monitor) {
    return query_clock(monitor, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM);
}

const char *monitor_throttling(const Monitor *monitor) {
    unsigned long long reasons = 0;
    if (NVML(monitor, "nvmlDeviceGetCurrentClocksThrottleReasons", (void *, unsigned long long *), monitor->device,
             &reasons) != NVML_SUCCESS)
        return NULL;
    if (reasons & NVML_THERMAL)
        return "heat";
    if (reasons & NVML_HARDWARE_SLOWDOWN)
        return "a hardware slow-down";
    return reasons & NVML_POWER_CAP ? "its power limit" : NULL;
}

static void add_number(json_t *facts, const char *name, long value) {
    if (value >= 0)
        json_object_set_new(facts, name, json_sprintf("%ld", value));
}

void monitor_describe(const Monitor *monitor, json_t *facts, json_t *warnings) {
    char driver[96];
    if (NVML(monitor, "nvmlSystemGetDriverVersion", (char *, unsigned), driver, sizeof driver) == NVML_SUCCESS)
        json_object_set_new(facts, "driver", json_string(driver));
    add_number(facts, "sm_clock_max_mhz", query_clock(monitor, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_SM));
    add_number(facts, "memory_clock_max_mhz", query_clock(monitor, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_MEMORY));
    add_number(facts, "power_limit_mw", query(monitor, "nvmlDeviceGetEnforcedPowerLimit"));
    add_number(facts, "persistence_mode", query(monitor, "nvmlDeviceGetPersistenceMode"));
    add_number(facts, "compute_mode", query(monitor, "nvmlDeviceGetComputeMode"));
    add_number(facts, "pcie_generation", query(monitor, "nvmlDeviceGetMaxPcieLinkGeneration"));
    add_number(facts, "pcie_width", query(monitor, "nvmlDeviceGetCurrPcieLinkWidth"));

    unsigned mig = 0, pending = 0, users = 0;
    if (NVML(monitor, "nvmlDeviceGetMigMode", (void *, unsigned *, unsigned *), monitor->device, &mig, &pending) ==
        NVML_SUCCESS)
        json_object_set_new(facts, "mig", json_string(mig ? "on" : "off"));
    if (query(monitor, "nvmlDeviceGetDisplayActive") > 0)
        json_array_append_new(warnings, json_string("this GPU drives a display, which adds noise"));
    if (NVML(monitor, "nvmlDeviceGetComputeRunningProcesses_v3", (void *, unsigned *, void *), monitor->device, &users,
             NULL) == NVML_INSUFFICIENT_SIZE)
        json_array_append_new(warnings, json_string("another process is using this GPU, so times may be too long"));
}
