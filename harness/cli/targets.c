#include "cli/targets.h"

#include "common/files.h"
#include "common/gpu_list.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool add_gpu(const Machine *machine, long ordinal, Targets *targets, Error *error) {
    if (*machine->gpus.items[ordinal].problem)
        return failure(error, STATUS_UNMEASURED, "GPU %ld cannot be used: %s", ordinal,
                       machine->gpus.items[ordinal].problem);
    FOR_EACH (target, *targets)
        if (target->gpu == ordinal)
            return true;
    PUSH(*targets, (Target){.gpu = (int)ordinal});
    return true;
}

static bool choose_gpus(const Machine *machine, const char *gpus, bool require_gpu, Targets *targets, Error *error) {
    if (machine->state == GPUS_UNUSABLE)
        return failure(error, STATUS_UNMEASURED, "the GPU cannot be used: %s", machine->reason);
    if (machine->state == GPUS_ABSENT) {
        PUSH(*targets, (Target){.gpu = -1});
        return (!require_gpu && !gpus) || failure(error, STATUS_UNMEASURED, "%s was given, and there is no GPU: %s",
                                                  gpus ? "--cuda-gpus" : "--require-gpu", machine->reason);
    }
    AUTO_FREE GpuList list = {0};
    bool ok = gpu_list_parse(gpus ? gpus : "0", (long)machine->gpus.count, &list, error);
    FOR_EACH (ordinal, list)
        ok = ok && add_gpu(machine, *ordinal, targets, error);
    return ok;
}

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

/* NULL unless `output` names a folder. */
static char *dated_path(const char *output, const char *host, const char *what) {
    bool slash = output[strlen(output) - 1] == '/';
    if (!slash && !path_is_folder(output))
        return NULL;
    char date[32];
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    AUTO_FREE char *stem = text_format("%s%s%s-%s-%s", output, slash ? "" : "/", date, host, what);
    char *path = text_format("%s.h5", stem);
    for (int copy = 2; exists(path); copy++)
        text_replace(&path, text_format("%s-%d.h5", stem, copy));
    return path;
}

static bool make_way_for(const char *path, Error *error) {
    if (exists(path))
        return failure(error, STATUS_USAGE, "%s exists, and results are never overwritten; choose another name", path);
    AUTO_FREE char *folder = path_parent(path);
    return folder_create(folder, error);
}

static char *choose_path(const char *output, const Machine *machine, int gpu, bool several) {
    AUTO_FREE char *device = gpu < 0 ? text_copy("cpu") : text_format("gpu%d", gpu),
                   *stem = path_without_extension(output);
    char *dated = dated_path(output, facts_get(&machine->facts, "host"), device);
    return dated ? dated : several ? text_format("%s-%s%s", stem, device, output + strlen(stem)) : text_copy(output);
}

/* The host and process keep apart the ranks of a job that starts launchtax once for each. */
bool profile_path_choose(const char *output, char **path, Error *error) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    AUTO_FREE char *process = text_format("profile-%d", (int)getpid());
    char *dated = dated_path(output, host, process);
    *path = dated ? dated : text_copy(output);
    return make_way_for(*path, error);
}

bool targets_choose(const Machine *machine, const char *gpus, bool require_gpu, const char *output, Targets *targets,
                    Error *error) {
    bool ok = choose_gpus(machine, gpus, require_gpu, targets, error);
    for (size_t i = 0; ok && i < targets->count; i++) {
        Target *target = &targets->items[i];
        target->path = phrase_of(choose_path(output ? output : "results/", machine, target->gpu, targets->count > 1));
        ok = make_way_for(target->path, error);
    }
    return ok;
}
