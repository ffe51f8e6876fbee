#include "store/input.h"

#include "common/files.h"
#include "common/interrupt.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 17, START_BYTES = 4096 };

/* Past its first 32 MiB, an input must be worth reading on. gzip packs a trace about 15 times, and one byte that is
 * repeated 220 to 1,030 times. */
enum { TRUSTED_BYTES = 32 << 20, MAX_PACKING = 150 };

#define UTF8_MARK "\xef\xbb\xbf" /* which Windows tools put first */
#define DESCRIPTOR_PATH "/proc/self/fd/%d"

typedef struct {
    char bytes[START_BYTES]; /* ends in a zero */
    int count;
} Start;

static bool cannot_read(const Input *input) {
    return failure(input->error, STATUS_USAGE, "cannot read %s: %s", input->name, strerror(errno));
}

static bool cannot_copy(const Input *input) {
    return failure(input->error, STATUS_UNMEASURED, "cannot copy %s into %s: %s; set TMPDIR to a folder with room",
                   input->name, temporary_folder(), strerror(errno));
}

static bool goes_on(const Input *input) {
    if (interrupted())
        error_set(input->error, STATUS_UNMEASURED, "interrupted while reading %s", input->name);
    return input->error->status == STATUS_OK;
}

static bool append(const Input *input, int copy, const char *bytes, size_t count) {
    for (ssize_t written; count; bytes += written, count -= (size_t)written)
        if ((written = write(copy, bytes, count)) < 0)
            return cannot_copy(input);
    return true;
}

static Start start_of(gzFile stream) {
    Start start = {0};
    start.count = gzread(stream, start.bytes, START_BYTES - 1);
    return start;
}

static InputKind kind_of(const char *path, const Start *start) {
    const char *text = start->bytes;
    char first = text[strspn(text, UTF8_MARK " \t\r\n")];
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (text_starts(text, "\x89HDF") || H5Fis_hdf5(path) > 0) /* a block of the user's own may come first */
        return INPUT_HDF5;
    if (first != '{' && first != '[')
        return text_equal(text, "SQLite format 3") ? INPUT_SQLITE : INPUT_UNKNOWN;
    return strstr(text, "\"traceEvents\"") || strstr(text, "\"deviceProperties\"") ||
                   strstr(text, "\"distributedInfo\"")
               ? INPUT_JSON_TRACE
               : INPUT_JSON;
}

static bool starts_as_known(int descriptor) {
    AUTO_FREE char *path = text_format(DESCRIPTOR_PATH, descriptor);
    gzFile stream = gzopen(path, "re");
    Start start = start_of(stream);
    gzclose(stream);
    return kind_of(path, &start) != INPUT_UNKNOWN;
}

/* It gives up on what no reader would take, which may have no end. It waits in poll(), which a signal does end. */
static bool copy_pipe(const Input *input, int source, int copy) {
    AUTO_FREE char *block = allocate(BLOCK_BYTES, 1);
    for (size_t copied = 0; goes_on(input);) {
        if (poll(&(struct pollfd){source, POLLIN}, 1, -1) < 0)
            continue;
        ssize_t bytes = read(source, block, BLOCK_BYTES);
        if (bytes <= 0)
            return bytes == 0 || cannot_read(input);
        if (!append(input, copy, block, (size_t)bytes))
            return false;
        bool was_trusted = copied < TRUSTED_BYTES;
        copied += (size_t)bytes;
        if (was_trusted && copied >= TRUSTED_BYTES && !starts_as_known(copy))
            return true;
    }
    return false;
}

/* The copies last as long as the program. */
static bool find_copy_of_pipe(Input *input) {
    static Strings names, paths;
    if (strings_find(&names, input->name) < 0) {
        int source =
            text_equal(input->name, "-") ? dup(STDIN_FILENO) : open(input->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (source < 0)
            return cannot_read(input);
        int copy = temporary_file();
        bool copied = copy < 0 ? cannot_copy(input) : copy_pipe(input, source, copy);
        close(source);
        if (!copied) {
            close(copy);
            return false;
        }
        strings_add(&names, input->name);
        PUSH(paths, text_format(DESCRIPTOR_PATH, copy));
    }
    input->path = text_copy(paths.items[strings_find(&names, input->name)]);
    return true;
}

static bool find_path(Input *input) {
    struct stat info;
    bool is_standard = text_equal(input->name, "-");
    if ((is_standard ? fstat(STDIN_FILENO, &info) : stat(input->name, &info)) != 0)
        return cannot_read(input);
    if (S_ISDIR(info.st_mode) || S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode))
        return failure(input->error, STATUS_USAGE, "%s is a %s, and not a file or a pipe", input->name,
                       S_ISDIR(info.st_mode) ? "folder" : "terminal or device");
    if (is_standard || !S_ISREG(info.st_mode))
        return find_copy_of_pipe(input);
    input->path = text_copy(input->name);
    return true;
}

/* After a read that gave nothing. */
static bool ended_well(const Input *input) {
    int code = Z_OK;
    gzerror(input->stream, &code);
    return code == Z_ERRNO
               ? cannot_read(input)
               : code == Z_OK || failure(input->error, STATUS_USAGE, "%s is %s", input->name,
                                         code == Z_BUF_ERROR ? "cut off: its gzip stream stops before its end"
                                                             : "damaged: its gzip stream cannot be unpacked");
}

/* As one operand of a shell command. */
static char *shell_word(const char *path) {
    AUTO_FREE char *operand = text_format("%s%s", *path == '-' && path[1] ? "./" : "", path);
    if (!operand[strspn(operand, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,/:@")])
        return text_copy(operand);
    char *word = allocate(4 * strlen(operand) + 3, 1), *end = stpcpy(word, "'");
    for (const char *letter = operand; *letter; letter++)
        end = *letter == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, letter, 1);
    *end = '\'';
    return word;
}

static bool needs_no_converter(const Input *input, const Start *start) {
    static const char *const converters[][3] = {{"\x28\xb5\x2f\xfd", "packed by zstd", "zstd -dc"},
                                                {"P*M\x18", "packed by pzstd", "zstd -dc"},
                                                {"\xfd\x37zXZ", "packed by xz", "xz -dc"},
                                                {"BZh", "packed by bzip2", "bzip2 -dc"},
                                                {"PK\3\4", "a ZIP archive", "unzip -p"},
                                                {"\xff\xfe", "text in UTF-16", "iconv -f UTF-16 -t UTF-8"}};
    AUTO_FREE char *word = shell_word(input->name);
    for (size_t i = 0; i < COUNT_OF(converters); i++)
        if (text_starts(start->bytes, converters[i][0]))
            return failure(input->error, STATUS_USAGE, "%s is %s; give what `%s %s` writes, in a file or a pipe",
                           input->name, converters[i][1], converters[i][2], word);
    /* This format is NVIDIA's own, and has changed before, so its name counts as well. */
    const char *extension = strrchr(input->name, '.');
    if (!text_starts(start->bytes, "NVIDIA Tegra Profiler Report") && !text_equal(extension, ".nsys-rep") &&
        !text_equal(extension, ".qdrep"))
        return true;
    AUTO_FREE char *stem = input_stem(input->name), *path = text_format("%s.sqlite", stem), *export = shell_word(path);
    return failure(input->error, STATUS_USAGE,
                   "%s is a report that only Nsight Systems can read. Export it with `nsys export --type sqlite "
                   "--output %s %s`, and then run `launchtax profile --from %s`",
                   input->name, export, word, export);
}

bool input_open(Input *input, const char *name, Error *error) {
    *input = (Input){name, error, .unpacked = -1};
    struct stat info;
    if (!find_path(input))
        return false;
    input->stream = gzopen(input->path, "re");
    if (!input->stream || stat(input->path, &info) != 0)
        return cannot_read(input);
    input->bytes = (size_t)info.st_size;
    Start start = start_of(input->stream);
    if (start.count <= 0)
        return ended_well(input) && failure(error, STATUS_USAGE, "%s is empty", name);
    input->kind = kind_of(input->path, &start);
    gzrewind(input->stream);
    if (text_starts(start.bytes, UTF8_MARK))
        gzseek(input->stream, sizeof UTF8_MARK - 1, SEEK_SET);
    return input->kind != INPUT_UNKNOWN || needs_no_converter(input, &start);
}

void input_close(Input *input) {
    gzclose(input->stream);
    if (input->unpacked >= 0)
        close(input->unpacked);
    free(input->path);
}

size_t input_read(const Input *input, void *block, size_t room) {
    int bytes = goes_on(input) ? gzread(input->stream, block, (unsigned)MIN(room, BLOCK_BYTES)) : 0;
    if (bytes <= 0)
        ended_well(input);
    else if (gztell(input->stream) > MAX(TRUSTED_BYTES, MAX_PACKING * gzoffset(input->stream)))
        error_set(input->error, STATUS_USAGE,
                  "%s unpacks to more than %d times its size, which is the limit; if it is sound, unpack it first",
                  input->name, MAX_PACKING);
    return input->error->status == STATUS_OK ? (size_t)bytes : 0;
}

bool input_unpack(Input *input) {
    if (gzdirect(input->stream))
        return true;
    input->unpacked = temporary_file();
    if (input->unpacked < 0)
        return cannot_copy(input);
    text_replace(&input->path, text_format(DESCRIPTOR_PATH, input->unpacked));
    AUTO_FREE char *block = allocate(BLOCK_BYTES, 1);
    for (size_t bytes; (bytes = input_read(input, block, BLOCK_BYTES));)
        append(input, input->unpacked, block, bytes);
    return input->error->status == STATUS_OK;
}

bool input_is_no_trace(const Input *input) {
    AUTO_FREE char *word = shell_word(input->name);
    return (input->kind != INPUT_JSON_TRACE && input->kind != INPUT_SQLITE) ||
           failure(
               input->error, STATUS_USAGE,
               "%s looks like %s, and is no result file; `launchtax profile --from %s` makes one of it", input->name,
               input->kind == INPUT_SQLITE ? "an export from Nsight Systems" : "a trace from PyTorch's profiler", word);
}

char *input_stem(const char *name) {
    return text_equal(name, "-") || text_equal(name, "/dev/stdin") ? text_copy("stdin")
           : text_starts(name, "/dev/fd/") || text_starts(name, "/proc/self/fd/")
               ? text_format("pipe-%s", basename(name))
               : path_without_extension(name);
}
