#include "cli/output.h"

#include "store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

bool output_allowed(const char *path, const Strings *inputs, Error *error) {
    struct stat target, input;
    if (!path || text_equal(path, "-"))
        return true;
    if (stat(path, &target) != 0) {
        AUTO_FREE char *folder = path_parent(path);
        return folder_create(folder, error);
    }
    if (S_ISDIR(target.st_mode))
        return failure(error, STATUS_USAGE, "%s is a folder; name a file in it", path);
    bool precious = S_ISREG(target.st_mode) && file_is_hdf5(path);
    FOR_EACH (name, *inputs)
        precious =
            precious || (stat(*name, &input) == 0 && input.st_dev == target.st_dev && input.st_ino == target.st_ino);
    return !precious ||
           failure(error, STATUS_USAGE, "%s holds results, which are never overwritten; choose another name", path);
}

/* NULL for what is written in place: a pipe, a device, or a name for an open file, such as /dev/stdout. */
static char *file_to_replace(const char *path) {
    struct stat info;
    if (lstat(path, &info) != 0 || S_ISREG(info.st_mode))
        return text_copy(path);
    bool is_open_file = strncmp(path, "/dev/", strlen("/dev/")) == 0 || strncmp(path, "/proc/", strlen("/proc/")) == 0;
    return !is_open_file && stat(path, &info) == 0 && S_ISREG(info.st_mode) ? realpath(path, NULL) : NULL;
}

bool output_open(Output *output, const char *path, Error *error) {
    *output = (Output){stdout, path};
    if (!path || text_equal(path, "-"))
        return true;
    AUTO_FREE char *target = file_to_replace(path);
    output->file = !target ? fopen(path, "we")
                   : new_file_open(&output->whole, target)
                       ? fdopen(fcntl(output->whole.descriptor, F_DUPFD_CLOEXEC, 0), "w")
                       : NULL;
    if (output->file)
        return true;
    error_set(error, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
    new_file_close(&output->whole);
    return false;
}

bool output_close(Output *output, Error *error) {
    if (output->file == stdout)
        return error->status == STATUS_OK;
    int cause = file_flush(output->file);
    cause = fclose(output->file) != 0 && !cause ? errno : cause;
    if (!cause && output->whole.path && error->status == STATUS_OK && !new_file_publish(&output->whole, FILE_SCRATCH))
        cause = errno;
    if (cause)
        error_set(error, STATUS_UNMEASURED, "cannot write %s: %s", output->path, strerror(cause));
    new_file_close(&output->whole);
    return error->status == STATUS_OK;
}
