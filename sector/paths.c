/* Reads the input files, and makes the new ones. */
#include "paths.h"

#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *input_open(const char *path, size_t limit, size_t *size, Error *error) {
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    if (!file) {
        error_set(error, STATUS_USAGE, "cannot read %s: %s", path,
                  access(path, R_OK) ? strerror(errno) : "not a regular file");
        return NULL;
    }
    *size = (size_t)info.st_size;
    if (*size <= limit)
        return file;
    error_set(error, STATUS_USAGE, "%s is too long: it has %zu bytes, and the most is %zu", path, *size, limit);
    fclose(file);
    return NULL;
}

uint8_t *read_file(const char *path, size_t limit, size_t *size, Error *error) {
    FILE *file = input_open(path, limit, size, error);
    if (!file)
        return NULL;
    uint8_t *bytes = allocate(*size, 1);
    if (fread(bytes, 1, *size, file) != *size)
        error_set(error, STATUS_USAGE, "cannot read all of %s", path);
    fclose(file);
    return bytes;
}

bool is_free(const char *path, Error *error) {
    if (!*basename(path))
        return failure(error, STATUS_USAGE, "%s names a folder; add a name for the file", path);
    if (lstat(path, &(struct stat){0}) == 0)
        return failure(error, STATUS_USAGE, "%s exists, and is never overwritten; choose another name", path);
    AUTO_FREE char *folder = path_parent(path);
    return folder_create(folder, error) && file_can_be_made(path, error);
}

static struct stat folder_of(const char *path) {
    AUTO_FREE char *folder = path_parent(path);
    struct stat info = {0};
    stat(folder, &info);
    return info;
}

bool same_path(const char *a, const char *b) {
    struct stat x = folder_of(a), y = folder_of(b);
    return text_equal(basename(a), basename(b)) && x.st_ino == y.st_ino && x.st_dev == y.st_dev;
}

static bool cannot_write(const Draft *draft, int cause, Error *error) {
    return failure(error, STATUS_UNMEASURED, "cannot write %s: %s", draft->file.path, strerror(cause));
}

bool draft_open(Draft *draft, const char *path, size_t size, Error *error) {
    *draft = (Draft){.size = size};
    int cause = new_file_open(&draft->file, path) ? posix_fallocate(draft->file.descriptor, 0, (off_t)size) : errno;
    if (cause)
        return cannot_write(draft, cause, error);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, draft->file.descriptor, 0);
    draft->bytes = bytes == MAP_FAILED ? NULL : bytes;
    return draft->bytes || cannot_write(draft, errno, error);
}

bool draft_send(const Draft *draft, size_t at, const uint8_t *bytes, size_t count, Error *error) {
    if (!file_write_at(draft->file.descriptor, at, bytes, count))
        return cannot_write(draft, errno, error);
    sync_file_range(draft->file.descriptor, (off_t)at, (off_t)count, SYNC_FILE_RANGE_WRITE);
    return true;
}

bool draft_flush(const Draft *draft, Error *error) {
    return msync(draft->bytes, draft->size, MS_SYNC) == 0 || cannot_write(draft, errno, error);
}

bool draft_publish(const Draft *draft, Error *error) {
    return new_file_publish(&draft->file, FILE_NEW) || cannot_write(draft, errno, error);
}

void draft_close(Draft *draft) {
    if (draft->bytes)
        munmap(draft->bytes, draft->size);
    new_file_close(&draft->file);
}
