/* A stand-in for libnvidia-ml.so.1, whose GPU is hot and shared when STAND_IN_BUSY is set. */
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int nvmlInitWithFlags(unsigned flags) {
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, void **device) {
    *device = device;
    return 0;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size) {
    const char *driver = getenv("STAND_IN_DRIVER");
    return snprintf(version, size, "%s", driver ? driver : "1.0") < 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons) {
    *reasons = getenv("STAND_IN_BUSY") ? 0x20 : 0x1;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *processes) {
    *count = getenv("STAND_IN_BUSY") != NULL;
    return *count ? 7 : 0;
}
