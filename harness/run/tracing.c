#include "run/tracing.h"

#include "common/files.h"
#include "trace/spool.h"

char *collector_path(void) {
    return path_beside_program("liblaunchtax-collector.so");
}

Strings tracing_environment(const char *library, const char *folder) {
    Strings environment = {0};
    PUSH(environment, text_format("CUDA_INJECTION64_PATH=%s", library));
    PUSH(environment, text_format("NVTX_INJECTION64_PATH=%s", library));
    PUSH(environment, text_format(SPOOL_FOLDER_VARIABLE "=%s", folder));
    return environment;
}
