/* Opens a result file, loads its attributes and tables, and checks that they fit together. */
#include "store/reader.h"

#include "store/attributes.h"
#include "store/input.h"
#include "store/stored_rows.h"

#include <math.h>

enum { MAX_LOADED_ROWS = 4000000 };

static herr_t find_cause(unsigned depth, const H5E_error2_t *entry, void *cause) {
    (void)depth;
    if (entry->min_num == H5E_TRUNCATED)
        *(const char **)cause = "is truncated: it is shorter than its header says";
    else if (entry->desc && strstr(entry->desc, "already open for write"))
        *(const char **)cause = "is open for writing in another program; close it there, or use `h5clear -s` if "
                                "that program has ended";
    return 0;
}

static hid_t open_file(const char *path, Error *error) {
    AUTO(input_close) Input input;
    if (!input_open(&input, path, error) || !input_is_no_trace(&input) ||
        !(input.kind == INPUT_HDF5 ||
          failure(error, STATUS_USAGE, "%s is not a launchtax result file: it is not HDF5", path)) ||
        !input_unpack(&input))
        return H5I_INVALID_HID;
    AUTO_CLOSE hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* files are replaced, never changed, and NFS may have no locks */
    /* Only this driver opens an unnamed file, and only the default one keeps the cause of a failure. */
    AUTO_CLOSE hid_t through_stdio = H5Pcopy(access);
    H5Pset_fapl_stdio(through_stdio);
    hid_t file = H5Fopen(input.path, H5F_ACC_RDONLY, through_stdio);
    if (file < 0 && (file = H5Fopen(input.path, H5F_ACC_RDONLY, access)) < 0) {
        const char *cause = "is damaged: its HDF5 header cannot be read";
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_cause, &cause);
        error_set(error, STATUS_USAGE, "%s %s", path, cause);
    }
    return file;
}

static bool check_version(hid_t file, const char *path, Error *error) {
    htri_t versioned = H5Aexists(file, VERSION_ATTRIBUTE);
    if (versioned == 0)
        return failure(error, STATUS_USAGE, "%s is HDF5, but not a launchtax result file: it has no format_version",
                       path);
    AUTO_CLOSE hid_t attribute = H5Aopen(file, VERSION_ATTRIBUTE, H5P_DEFAULT);
    AUTO_FREE char *text = attribute_text(attribute);
    char *rest = NULL;
    double version = text ? floor(strtod(text, &rest)) : 0;
    if (!text || !(version >= 1) || *rest)
        return failure(error, STATUS_USAGE,
                       "%s is damaged, or not a launchtax result file: its format_version cannot be read", path);
    return version <= FORMAT_VERSION ||
           failure(error, STATUS_USAGE, "%s has format version %s, and this launchtax reads up to %d; update launchtax",
                   path, text, FORMAT_VERSION);
}

/* Without one of these, unlike machines would pass for the same, or a profile for a run. */
static bool says_what_was_measured(const char *name) {
    static const char *const names[] = {"gpu", "gpu_uuid", "cpu", "host", "program"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static bool load_facts(hid_t file, const char *path, Results *results, Strings *unreadable, Error *error) {
    if (H5Lexists(file, "machine", H5P_DEFAULT) == 0)
        return failure(error, STATUS_USAGE, "%s is not whole: the group /machine is missing", path);
    if (!attributes_read(file, "/", &results->run, unreadable) ||
        !attributes_read(file, "/machine", &results->machine, unreadable))
        return failure(error, STATUS_USAGE, "%s is damaged: its attributes cannot be read", path);
    FOR_EACH (name, *unreadable)
        if (says_what_was_measured(*name))
            return failure(error, STATUS_USAGE, "%s: the attribute '%s' is neither text nor numbers", path, *name);
    return true;
}

static bool references_valid(const StoredRows *stored, const Results *loaded, const char *rows, size_t count,
                             Error *error) {
    const Table *table = &stored->table;
    for (const Column *column = table->columns; column->name; column++) {
        size_t limit = table_rows(&schema[column->target], loaded).count;
        for (size_t i = 0; column->type == COLUMN_ROW && i < count; i++) {
            int32_t row = 0;
            memcpy(&row, rows + i * table->row_bytes + column->offset, sizeof row);
            if (row < 0 || (size_t)row >= limit)
                return failure(error, STATUS_USAGE, "%s is damaged: /%s refers to row %d of /%s, which has %zu",
                               stored->path, table->name, row, schema[column->target].name, limit);
        }
    }
    return true;
}

static bool read_block(const StoredRows *stored, const Results *loaded, hsize_t first, char *rows, size_t *count,
                       Error *error) {
    return stored_rows_read(stored, first, rows, count, error) && references_valid(stored, loaded, rows, *count, error);
}

static bool is_left_out(const Table *table, const Results *loaded) {
    return (table == &schema[TABLE_TYPICAL] && !is_profile(loaded)) || table_is_absent(table, loaded);
}

static bool load_table(hid_t file, const char *path, const Table *table, Results *results, Error *error) {
    if (table_needs_rows(table) ? H5Lexists(file, table->name, H5P_DEFAULT) <= 0 : is_left_out(table, results))
        return true;
    AUTO(stored_rows_close) StoredRows stored;
    bool ok = stored_rows_open(&stored, file, path, table_as_stored(table, results), error);
    if (ok && stored.count > MAX_LOADED_ROWS)
        ok = failure(error, STATUS_USAGE, "%s is too large: /%s has more than %d rows", path, table->name,
                     MAX_LOADED_ROWS);
    Rows rows = {.items = allocate(ok ? (size_t)stored.count : 0, table->row_bytes)};
    for (size_t count = 0; ok && rows.count < stored.count; rows.count += count)
        ok = read_block(&stored, results, rows.count, rows.items + rows.count * table->row_bytes, &count, error);
    rows.capacity = rows.count;
    table_set_rows(table, results, rows);
    return ok;
}

static bool has_added_columns(hid_t file) {
    AUTO_CLOSE hid_t dataset = H5Dopen2(file, schema[TABLE_WORKLOADS].name, H5P_DEFAULT), type = H5Dget_type(dataset);
    return H5Tget_member_index(type, "role") >= 0;
}

bool results_load(const char *path, Results *results, Error *error) {
    *results = (Results){0};
    AUTO_CLOSE hid_t file = open_file(path, error);
    AUTO_STRINGS Strings unreadable = {0};
    if (file < 0 || !check_version(file, path, error) || !load_facts(file, path, results, &unreadable, error))
        return false;
    results->first_columns_only = !has_added_columns(file);
    results->has_ranges = H5Lexists(file, schema[TABLE_RANGES].name, H5P_DEFAULT) > 0;
    for (TableId table = 0; table < TABLE_ROUNDS; table++)
        if (!load_table(file, path, &schema[table], results, error))
            return false;
    FOR_EACH (name, unreadable)
        PUSH(results->notes,
             text_format("the attribute '%s' is left out: it is no text or short list of numbers", *name));
    if (!*facts_get(&results->machine, "gpu") && !is_profile(results))
        strings_intern(&results->notes, "the file does not name its GPU: /machine has no attribute 'gpu'");
    results_backfill(results);
    return true;
}

bool results_scan(const char *path, const Results *loaded, TableId table, void (*visit)(const void *row, void *context),
                  void *context, Error *error) {
    if (is_left_out(&schema[table], loaded))
        return true;
    AUTO_CLOSE hid_t file = open_file(path, error);
    if (file < 0)
        return false;
    AUTO(stored_rows_close) StoredRows stored;
    bool ok = stored_rows_open(&stored, file, path, table_as_stored(&schema[table], loaded), error);
    AUTO_FREE char *rows = allocate(stored.layout.block_rows, schema[table].row_bytes);
    size_t count = 0;
    for (hsize_t first = 0; ok && first < stored.count; first += count) {
        ok = read_block(&stored, loaded, first, rows, &count, error);
        for (size_t i = 0; ok && i < count; i++)
            visit(rows + i * schema[table].row_bytes, context);
        rows_release_text(&stored.table, rows, count);
    }
    return ok;
}

bool file_is_hdf5(const char *path) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return H5Fis_hdf5(path) > 0;
}
