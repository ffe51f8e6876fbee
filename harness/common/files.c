/* Makes files that appear whole, and folders, and takes paths apart. */
#include "common/files.h"

#include "common/batch.h"
#include "common/interrupt.h"
#include "common/sweeper.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

char *file_first_line(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, file) < 0)
        text_replace(&line, NULL);
    else
        line[strcspn(line, "\n")] = '\0';
    fclose(file);
    return line;
}

/* A file system such as NFS has no files without a name. */
bool new_file_open(NewFile *file, const char *path) {
    AUTO_FREE char *folder = path_parent(path);
    *file = (NewFile){text_copy(path), text_format("%s.%d.partial", path, (int)getpid()), .descriptor = -1};
    if (unlink(file->partial) != 0 && errno != ENOENT) /* which also refuses a name that is too long */
        return false;
    sweeper_order(SWEEP_TEMPORARY, file->partial);
    file->descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        file->descriptor = open(file->partial, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    snprintf(file->alias, sizeof file->alias, "/proc/self/fd/%d", file->descriptor);
    return file->descriptor >= 0;
}

/* NFS has hard links but no RENAME_NOREPLACE; FAT has the reverse. */
static int rename_if_absent(const char *from, const char *to) {
    return link(from, to) == 0 ? 0 : errno == EEXIST ? -1 : renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
}

/* NFS reports a failed write only when the file is synced or closed. Only a file with a name can replace another. */
bool new_file_publish(const NewFile *file, FileMode mode) {
    errno = ECANCELED;
    return !batch_is_spoilt() && (mode == FILE_SCRATCH ? close(dup(file->descriptor)) : fsync(file->descriptor)) == 0 &&
           (access(file->partial, F_OK) == 0 ||
            linkat(AT_FDCWD, file->alias, AT_FDCWD, file->partial, AT_SYMLINK_FOLLOW) == 0) &&
           batch_make(mode == FILE_NEW ? rename_if_absent : rename, file->partial, file->path);
}

void new_file_close(NewFile *file) {
    if (file->path && file->descriptor >= 0) {
        close(file->descriptor);
        unlink(file->partial);
    }
    free(file->path);
    free(file->partial);
}

bool file_can_be_made(const char *path, Error *error) {
    AUTO(new_file_close) NewFile trial;
    return new_file_open(&trial, path) || failure(error, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
}

bool file_write_at(int descriptor, size_t at, const void *bytes, size_t size) {
    ssize_t written = 0;
    for (size_t done = 0; done < size && written >= 0; done += (size_t)written)
        written = pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(at + done));
    return written >= 0;
}

bool file_publish(const char *path, const void *bytes, size_t size, FileMode mode, Error *error) {
    AUTO(new_file_close) NewFile file;
    if (new_file_open(&file, path) && file_write_at(file.descriptor, 0, bytes, size) && new_file_publish(&file, mode))
        return true;
    batch_spoil();
    return failure(error, STATUS_UNMEASURED, "cannot write %s: %s", path,
                   errno == ECANCELED && interrupted() ? "interrupted" : strerror(errno));
}

/* The errno of an earlier failure is long gone, so one more byte is sent after it to learn the cause. */
int file_flush(FILE *file) {
    bool failed = ferror(file);
    errno = EIO;
    if (failed)
        fputc('\n', file);
    return fflush(file) != 0 || failed ? errno : 0;
}

bool path_is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static int make_folder(const char *unused, const char *path) {
    (void)unused;
    return mkdir(path, 0777);
}

bool folder_create(const char *path, Error *error) {
    AUTO_FREE char *prefix = text_format("%s/", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int cause = path_is_folder(prefix) || batch_make(make_folder, NULL, prefix) ? 0
                    : errno == EEXIST                                               ? ENOTDIR
                                                                                    : errno;
        if (cause && !path_is_folder(prefix))
            return failure(error, cause == ENOSPC || cause == EDQUOT ? STATUS_UNMEASURED : STATUS_USAGE,
                           "cannot create the folder %s: %s", prefix, strerror(cause));
        *slash = '/';
    }
    return true;
}

const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

/* NFS has no files without a name, but lets an open one lose it. */
int temporary_file(void) {
    AUTO_FREE char *path = text_format("%s/launchtax-XXXXXX", temporary_folder());
    int descriptor = open(temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0 && (descriptor = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    return descriptor;
}

char *folder_create_private(Error *error) {
    char *path = text_format("%s/launchtax-XXXXXX", temporary_folder());
    if (mkdtemp(path)) {
        sweeper_order(SWEEP_TEMPORARY, path);
        return path;
    }
    error_set(error, STATUS_UNMEASURED, "cannot create a folder in %s: %s; set TMPDIR to a writable one",
              temporary_folder(), strerror(errno));
    free(path);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)info, (void)type, (void)position;
    return remove(path);
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *path_parent(const char *path) {
    AUTO_FREE char *copy = text_copy(path);
    return text_copy(dirname(copy));
}

char *path_without_extension(const char *path) {
    char *stem = text_copy(path), *slash = strrchr(stem, '/');
    char *name = slash ? slash + 1 : stem, *dot = strrchr(name, '.');
    if (dot && dot != name)
        *dot = '\0';
    return stem;
}

char *path_beside_program(const char *name) {
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *folder = path_parent(program ? program : ".");
    return text_format("%s/%s", folder, name);
}
