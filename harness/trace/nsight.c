/* Imports the SQLite export of Nsight Systems. An export has only the tables that it needs, and each release adds
 * columns, so every query is made from those that are there. */
#include "trace/foreign_events.h"
#include "trace/range_names.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

/* Nsight numbers the kinds of copy as CUPTI does, but not those of memory. */
enum { MEMORY_PAGEABLE = 0 };

/* An ID of a process or thread ends in 24 bits for the process, and 24 for the thread. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

enum { MAX_VALUE_BYTES = 16 << 20, MAX_WARNINGS = 3, PROGRESS_STEPS = 100000 };

#define CALLS "CUPTI_ACTIVITY_KIND_RUNTIME"
#define COPIES "CUPTI_ACTIVITY_KIND_MEMCPY"
#define KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"

typedef struct {
    Import *import;
    ForeignTrace *trace;
    sqlite3 *database;
    uint64_t calls, operations, whole_graphs, warnings;
    uint64_t process, device; /* of the first operation */
} Reader;

typedef void RowVisitor(Reader *reader, sqlite3_stmt *row);

static bool refuse(const Reader *reader) {
    const Import *import = reader->import;
    return import_goes_on(import) &&
           failure(import->error, STATUS_USAGE, "%s %s: %s", import->path,
                   sqlite3_errcode(reader->database) == SQLITE_ERROR     ? "is no export that launchtax knows"
                   : sqlite3_errcode(reader->database) == SQLITE_CORRUPT ? "is damaged"
                                                                         : "cannot be read",
                   sqlite3_errmsg(reader->database));
}

/* With NULL for the column, whether it has the table. */
static bool has(const Reader *reader, const char *table, const char *column) {
    return sqlite3_table_column_metadata(reader->database, NULL, table, column, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

static const char *column_or_null(const Reader *reader, const char *table, const char *column) {
    return has(reader, table, column) ? column : "NULL";
}

__attribute__((format(printf, 3, 4))) static bool for_each_row(Reader *reader, RowVisitor *visit, const char *format,
                                                               ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *query = text_formatv(format, arguments);
    va_end(arguments);
    sqlite3_stmt *row = NULL;
    int status = sqlite3_prepare_v2(reader->database, query, -1, &row, NULL);
    while (row && import_goes_on(reader->import) && (status = sqlite3_step(row)) == SQLITE_ROW)
        visit(reader, row);
    bool ok = status == SQLITE_DONE || refuse(reader);
    sqlite3_finalize(row);
    return ok;
}

static uint64_t number_at(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

static int64_t time_at(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NO_TIME : sqlite3_column_int64(row, column);
}

static const char *text_at(sqlite3_stmt *row, int column) {
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

static void copy_text(char name[FOREIGN_NAME_BYTES], sqlite3_stmt *row, int column, const char *if_none) {
    const char *text = text_at(row, column);
    text = *text ? text : if_none;
    *(char *)mempcpy(name, text, strnlen(text, FOREIGN_NAME_BYTES - 1)) = '\0';
}

/* The columns that every query for events gives. An operation has two more, and its details may be several. */
enum { START, END, OWNER, CORRELATION, ID, CALL_NAME, RANGE_NAME = CORRELATION };
enum { STREAM = ID + 1, DEVICE, DETAIL };

static void take_call(Reader *reader, sqlite3_stmt *row) {
    char name[FOREIGN_NAME_BYTES];
    copy_text(name, row, CALL_NAME, "unknown call");
    reader->calls++;
    foreign_add_event(reader->import, number_at(row, OWNER) >> ID_BITS,
                      &(ForeignEvent){SPOOL_CALL, name, time_at(row, START), time_at(row, END),
                                      number_at(row, CORRELATION), number_at(row, OWNER) & ID_MASK,
                                      number_at(row, ID)});
}

static void take_operation(Reader *reader, sqlite3_stmt *row, SpoolKind kind, const char *name) {
    uint64_t process = number_at(row, OWNER) >> ID_BITS;
    if (!reader->operations++) {
        reader->process = process;
        reader->device = number_at(row, DEVICE);
    }
    foreign_add_event(reader->import, process,
                      &(ForeignEvent){kind, name, time_at(row, START), time_at(row, END), number_at(row, CORRELATION),
                                      number_at(row, STREAM), number_at(row, ID), number_at(row, DEVICE)});
}

static void take_kernel(Reader *reader, sqlite3_stmt *row) {
    char name[FOREIGN_NAME_BYTES];
    copy_text(name, row, DETAIL, "unknown kernel");
    take_operation(reader, row, SPOOL_KERNEL, name);
}

static void take_copy(Reader *reader, sqlite3_stmt *row) {
    take_operation(reader, row, SPOOL_COPY,
                   spool_copy_name(number_at(row, DETAIL), number_at(row, DETAIL + 1), number_at(row, DETAIL + 2)));
}

static void take_fill(Reader *reader, sqlite3_stmt *row) {
    take_operation(reader, row, SPOOL_FILL, "fill");
}

static void take_whole_graph(Reader *reader, sqlite3_stmt *row) {
    reader->whole_graphs++;
    AUTO_FREE char *name = text_format("graph %llu, as a whole", (unsigned long long)number_at(row, DETAIL));
    take_operation(reader, row, SPOOL_KERNEL, name);
}

static bool read_operations(Reader *reader, const char *table, RowVisitor *visit, const char *detail,
                            const char *rest) {
    const char *node = visit == take_whole_graph ? "1" : column_or_null(reader, table, "graphNodeId");
    return !has(reader, table, NULL) ||
           for_each_row(reader, visit,
                        "SELECT start, end, globalPid, correlationId, %s, streamId, deviceId, %s FROM %s %s", node,
                        detail, table, rest);
}

static bool read_events(Reader *reader) {
    AUTO_FREE char *copy = text_format("copyKind, %s IS %d, dstKind IS %d", column_or_null(reader, COPIES, "srcKind"),
                                       MEMORY_PAGEABLE, MEMORY_PAGEABLE);
    return (!has(reader, CALLS, NULL) ||
            for_each_row(reader, take_call,
                         "SELECT start, end, globalTid, correlationId, %s, value FROM " CALLS
                         " LEFT JOIN StringIds ON StringIds.id = nameId",
                         column_or_null(reader, CALLS, "returnValue"))) &&
           read_operations(reader, KERNELS, take_kernel, "value",
                           "LEFT JOIN StringIds ON StringIds.id = demangledName") &&
           read_operations(reader, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", take_whole_graph, "graphId", "") &&
           /* Kinds 11 to 13 are managed memory's page migrations, which nothing launched. */
           read_operations(reader, COPIES, take_copy, copy, "WHERE copyKind NOT BETWEEN 11 AND 13") &&
           read_operations(reader, "CUPTI_ACTIVITY_KIND_MEMSET", take_fill, "NULL", "");
}

static void take_range(Reader *reader, sqlite3_stmt *row) {
    char name[FOREIGN_NAME_BYTES];
    copy_text(name, row, RANGE_NAME, "");
    bool is_operator = trim_nvtx_name(name);
    foreign_add_range(import_find(reader->import, number_at(row, OWNER) >> ID_BITS), is_operator, name,
                      number_at(row, OWNER) & ID_MASK, time_at(row, START), time_at(row, END));
}

static bool read_ranges(Reader *reader) {
    return !has(reader, "NVTX_EVENTS", NULL) ||
           for_each_row(reader, take_range,
                        "SELECT start, end, globalTid, coalesce(text, value) FROM NVTX_EVENTS "
                        "LEFT JOIN StringIds ON StringIds.id = %s WHERE end IS NOT NULL",
                        column_or_null(reader, "NVTX_EVENTS", "textId"));
}

static bool check_contents(const Reader *reader) {
    const char *cause =
        reader->calls && reader->operations ? NULL
        : has(reader, "StringTable", NULL)  ? "is a database of nvprof, and not an export from " NSIGHT_TRACER
        : !has(reader, "StringIds", NULL)   ? "is an SQLite database, but not an export from " NSIGHT_TRACER
        : reader->operations                ? "has work on a GPU but no CUDA calls; export it with all its tables"
        : reader->calls ? "has CUDA calls but no work on a GPU: nothing was launched, or CUPTI could not record it"
                        : "is a CPU-only trace; record with `nsys profile --trace=cuda,nvtx`, on a GPU";
    return !cause || failure(reader->import->error, STATUS_USAGE, "%s %s", reader->import->path, cause);
}

static void take_gpu(Reader *reader, sqlite3_stmt *row) {
    ForeignGpu gpu = {0, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                      sqlite3_column_int64(row, 4)};
    snprintf(gpu.name, sizeof gpu.name, "%s", text_at(row, 0));
    foreign_add_gpu(reader->trace, &gpu);
}

/* The GPU of the first operation. A process numbers its GPUs in its own way, as under CUDA_VISIBLE_DEVICES. */
static bool read_gpu(Reader *reader) {
    const char *gpus = "TARGET_INFO_GPU";
    long long device = (long long)reader->device, process = (long long)(reader->process & ID_MASK);
    AUTO_FREE char *id =
        has(reader, "TARGET_INFO_CUDA_DEVICE", "gpuId")
            ? text_format("(SELECT gpuId FROM TARGET_INFO_CUDA_DEVICE WHERE cudaId = %lld AND pid = %lld)", device,
                          process)
            : text_copy("NULL");
    return !has(reader, gpus, "name") ||
           for_each_row(reader, take_gpu, "SELECT name, %s, %s, %s, %s FROM %s WHERE id = coalesce(%s, %lld) LIMIT 1",
                        column_or_null(reader, gpus, "computeMajor"), column_or_null(reader, gpus, "computeMinor"),
                        column_or_null(reader, gpus, "smCount"), column_or_null(reader, gpus, "totalMemory"), gpus, id,
                        device);
}

static void take_property(Reader *reader, sqlite3_stmt *row) {
    static const char *const facts[][2] = {
        {"Hostname", "host"}, {"CpuDescription", "cpu"}, {"CpuCores", "cpu_count"}, {"NvDriverVersion", "driver"}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (text_equal(text_at(row, 0), facts[i][0]))
            foreign_add_fact(reader->trace, facts[i][1], text_at(row, 1));
    if (text_equal(text_at(row, 0), "CudaDriverVersion"))
        foreign_add_cuda_version(reader->trace, "driver_cuda", sqlite3_column_int64(row, 1));
}

static void take_start(Reader *reader, sqlite3_stmt *row) {
    reader->trace->started_s = sqlite3_column_int64(row, 0) / 1000000000;
}

static void take_warning(Reader *reader, sqlite3_stmt *row) {
    AUTO_FREE char *note = text_format(NSIGHT_TRACER " warned: %.200s", text_at(row, 1));
    if (import_find(reader->import, number_at(row, 0) >> ID_BITS) && reader->warnings < MAX_WARNINGS &&
        strings_find(&reader->trace->notes, note) < 0) {
        reader->warnings++;
        strings_add(&reader->trace->notes, note);
    }
}

static bool describe(Reader *reader) {
    if (reader->whole_graphs)
        strings_add(&reader->trace->notes, "each graph was recorded as a whole, and counts as one operation; `nsys "
                                           "profile --cuda-graph-trace=node` records its kernels");
    return read_gpu(reader) &&
           (!has(reader, "TARGET_INFO_SYSTEM_ENV", "value") ||
            for_each_row(reader, take_property, "SELECT name, value FROM TARGET_INFO_SYSTEM_ENV")) &&
           (!has(reader, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs") ||
            for_each_row(reader, take_start, "SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME")) &&
           /* Severities 2 and 3 are warnings and errors. */
           (!has(reader, "DIAGNOSTIC_EVENT", "globalPid") ||
            for_each_row(reader, take_warning,
                         "SELECT globalPid, text FROM DIAGNOSTIC_EVENT WHERE severity IN (2, 3) AND "
                         "(text LIKE '%%CUDA%%' OR text LIKE '%%CUPTI%%')"));
}

static int must_stop(void *import) {
    return !import_goes_on(import);
}

static void take_nothing(Reader *reader, sqlite3_stmt *row) {
    (void)reader, (void)row;
}

static int keep_path(sqlite3_vfs *files, const char *path, int room, char *kept) {
    (void)files;
    return snprintf(kept, (size_t)room, "%s", path) < room ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int open_through_links(const char *path, int flags, int mode) {
    return open(path, flags & ~O_NOFOLLOW, mode);
}

/* SQLite's access to files without locks, changed so that it leaves links to the kernel. An unnamed file has only its
 * link under /proc, whose text leads nowhere. */
static const char *file_access(void) {
    static sqlite3_vfs files;
    if (!files.zName) {
        files = *sqlite3_vfs_find("unix-none");
        files.zName = "launchtax";
        files.xFullPathname = keep_path;
        files.xSetSystemCall(&files, "open", (sqlite3_syscall_ptr)open_through_links);
        sqlite3_vfs_register(&files, false);
    }
    return files.zName;
}

/* Only as an immutable one can a database in WAL mode be read with no log made beside it. A log that is there already
 * may hold rows. */
static char *uri_of(const char *given, bool in_wal_mode) {
    AUTO_FREE char *real = realpath(given, NULL);
    const char *path = real ? real : given;
    AUTO_FREE char *log = text_format("%s-wal", path), *escaped = allocate(strlen(path) + 1, strlen("%00"));
    for (size_t i = 0; path[i]; i++)
        sprintf(escaped + i * strlen("%00"), "%%%02x", (unsigned char)path[i]);
    return text_format("file:%s?immutable=%d", escaped, in_wal_mode && access(log, F_OK) != 0);
}

/* NULL if it is shorter than the page size and the number of pages in its header make it. */
static char *uri_if_whole(const char *path) {
    unsigned char header[100] = {0};
    struct stat info = {0};
    FILE *file = fopen(path, "re");
    bool read = file && fread(header, sizeof header, 1, file) == 1 && fstat(fileno(file), &info) == 0;
    if (file)
        fclose(file);
    int64_t page_bytes = header[16] << 8 | header[17] << 16, pages = 0; /* 1 stands for 65,536 */
    for (size_t i = 28; i < 32; i++)
        pages = pages << 8 | header[i];
    return read && info.st_size >= page_bytes * pages ? uri_of(path, header[19] == 2) : NULL;
}

/* The file is someone else's, and a view in it could be a query that never ends. */
static bool open_database(Reader *reader, const Input *input) {
    AUTO_FREE char *uri = uri_if_whole(input->path);
    if (!uri)
        return failure(input->error, STATUS_USAGE, "%s is cut off: it is shorter than its header says", input->name);
    if (sqlite3_open_v2(uri, &reader->database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI,
                        file_access()) != SQLITE_OK)
        return refuse(reader);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(reader->database, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_progress_handler(reader->database, PROGRESS_STEPS, must_stop, reader->import);
    /* With the first, a log's index stays in memory. A schema that cannot be read must not pass for an empty one. */
    return for_each_row(reader, take_nothing, "PRAGMA locking_mode = EXCLUSIVE") &&
           for_each_row(reader, take_nothing, "SELECT count(*) FROM sqlite_master");
}

bool nsight_import(Input *input, Import *import, ForeignTrace *trace) {
    Reader reader = {import, trace};
    trace->tracer = NSIGHT_TRACER;
    bool ok = input_unpack(input) && open_database(&reader, input) &&
              (!has(&reader, "StringIds", NULL) || read_events(&reader)) && check_contents(&reader) &&
              read_ranges(&reader) && describe(&reader);
    sqlite3_close(reader.database);
    return ok;
}
