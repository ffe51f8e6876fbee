/* results_save builds the file in memory and then writes it in one piece. HDF5 so never meets a full disk, after which
 * it cannot close a file. A stream has to take that risk, and abandons its file at the first failure. */
#include "store/writer.h"

#include "common/homes.h"
#include "store/attributes.h"
#include "store/layout.h"

#include <errno.h>

/* Streams are long, and a profile's user is waiting. */
enum { DEFLATE_LEVEL = 6, STREAM_DEFLATE_LEVEL = 1 };

static bool write_attribute(hid_t owner, const char *name, hid_t type, const void *value) {
    AUTO_CLOSE hid_t space = H5Screate(H5S_SCALAR),
                     attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(attribute, type, value) >= 0;
}

static bool write_facts(hid_t owner, const Facts *facts) {
    bool ok = true;
    FOR_EACH (fact, *facts) {
        AUTO_FREE char *value = without_homes(fact->value);
        AUTO_CLOSE hid_t type = text_type_create(strlen(value));
        ok = ok && write_attribute(owner, fact->name, type, value);
    }
    return ok;
}

static Layout fit_layout(const Table *table, Rows rows) {
    size_t widths[MAX_COLUMNS] = {0};
    for (size_t i = 0; table->columns[i].name; i++) {
        for (size_t row = 0; table->columns[i].type == COLUMN_TEXT && row < rows.count; row++) {
            AUTO_FREE char *text = without_homes(row_text(rows.items + row * table->row_bytes, &table->columns[i]));
            widths[i] = strlen(text) > widths[i] ? strlen(text) : widths[i];
        }
    }
    return layout_create(table, widths);
}

/* An empty table has a chunk too, and so must be able to grow. Without one, h5repack fails to compress it. */
static hid_t create_dataset(hid_t file, const Layout *layout, hsize_t rows, bool grows) {
    hsize_t chunk = grows || rows > layout->block_rows ? layout->block_rows : rows + !rows,
            most = rows ? rows : H5S_UNLIMITED;
    AUTO_CLOSE hid_t space = H5Screate_simple(1, &rows, &most), settings = H5Pcreate(H5P_DATASET_CREATE);
    if (H5Pset_chunk(settings, 1, &chunk) < 0 || H5Pset_shuffle(settings) < 0 ||
        H5Pset_deflate(settings, grows ? STREAM_DEFLATE_LEVEL : DEFLATE_LEVEL) < 0 || H5Pset_fletcher32(settings) < 0)
        return H5I_INVALID_HID;
    return H5Dcreate2(file, layout->table->name, layout->type, space, H5P_DEFAULT, settings, H5P_DEFAULT);
}

static bool write_table(hid_t file, const Table *table, Rows rows) {
    Layout layout = fit_layout(table, rows);
    AUTO_CLOSE hid_t dataset = create_dataset(file, &layout, rows.count, false);
    AUTO_FREE char *packed = allocate(layout.block_rows, layout.row_bytes);
    bool ok = dataset >= 0;
    for (size_t first = 0; ok && first < rows.count; first += layout.block_rows) {
        size_t count = rows.count - first < layout.block_rows ? rows.count - first : layout.block_rows;
        layout_pack(&layout, rows.items + first * table->row_bytes, count, packed);
        ok = layout_write(&layout, dataset, first, count, packed);
    }
    hdf5_close(&layout.type);
    return ok;
}

static bool write_contents(hid_t file, const Results *results, TableId end) {
    const int32_t version = FORMAT_VERSION;
    hid_t machine = H5Gcreate2(file, "machine", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = write_attribute(file, VERSION_ATTRIBUTE, H5T_NATIVE_INT32, &version) &&
              write_facts(file, &results->run) && write_facts(machine, &results->machine);
    hdf5_close(&machine);
    for (const Table *table = schema; ok && table < schema + end; table++) {
        Table stored = table_as_stored(table, results);
        if ((table != &schema[TABLE_TYPICAL] || is_profile(results)) && !table_is_absent(table, results))
            ok = write_table(file, &stored, table_rows(table, results));
    }
    return ok;
}

/* H5Fget_file_image gives a wrong superblock checksum in HDF5 1.10, so the closed file's own memory is kept. */
static void *grow_image(void *old, size_t size, H5FD_file_image_op_t operation, void *image) {
    (void)operation;
    return *(void **)image = allocated(realloc(old, size));
}

static void *new_image(size_t size, H5FD_file_image_op_t operation, void *image) {
    return grow_image(NULL, size, operation, image);
}

static herr_t keep_image(void *memory, H5FD_file_image_op_t operation, void *image) {
    (void)memory, (void)operation, (void)image;
    return 0;
}

static void *share_context(void *image) {
    return image;
}

static herr_t keep_context(void *image) {
    (void)image;
    return 0;
}

bool results_save(const Results *results, const char *path, FileMode mode, Error *error) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    AUTO_FREE void *image = NULL;
    H5FD_file_image_callbacks_t callbacks = {new_image,     NULL,         grow_image, keep_image,
                                             share_context, keep_context, &image};
    AUTO_CLOSE hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;
    /* The 1.10 format is the first with checksums on all of its metadata. */
    if (H5Pset_fapl_core(access, BLOCK_BYTES, false) >= 0 && H5Pset_file_image_callbacks(access, &callbacks) >= 0 &&
        H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110) >= 0)
        file = H5Fcreate("/dev/null/launchtax", H5F_ACC_TRUNC, H5P_DEFAULT, access); /* a name that no file has */
    bool ok = file >= 0 && write_contents(file, results, TABLE_COUNT) && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0;
    ssize_t size = ok ? H5Fget_file_image(file, NULL, 0) : -1;
    ok = file >= 0 && H5Fclose(file) >= 0 && size > 0;
    return ok ? file_publish(path, image, (size_t)size, mode, error)
              : failure(error, STATUS_UNMEASURED, "HDF5 could not build %s", path);
}

typedef struct {
    Layout layout;
    hid_t dataset;
    char *packed;
    hsize_t written, waiting;
} GrowingTable;

struct ResultStream {
    NewFile output;
    hid_t file;
    int failure; /* the errno of the first one */
    GrowingTable tables[TABLE_COUNT];
};

void results_forgo_cleanup(void) {
    H5dont_atexit();
}

static void check(ResultStream *stream, bool succeeded) {
    if (!succeeded && !stream->failure)
        stream->failure = errno ? errno : EIO;
}

ResultStream *stream_open(const char *path) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    ResultStream *stream = allocate(1, sizeof *stream);
    check(stream, new_file_open(&stream->output, path));
    AUTO_CLOSE hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_stdio(access); /* the usual driver insists on finding the name behind the alias */
    H5Pset_file_locking(access, false, true);
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    stream->file = H5Fcreate(stream->output.alias, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    check(stream, stream->file >= 0);
    for (TableId id = TABLE_ROUNDS; id < TABLE_COUNT; id++) {
        GrowingTable *table = &stream->tables[id];
        table->layout = fit_layout(&schema[id], (Rows){0});
        table->packed = allocate(table->layout.block_rows, table->layout.row_bytes);
        table->dataset = create_dataset(stream->file, &table->layout, 0, true);
        check(stream, table->dataset >= 0);
    }
    return stream;
}

static void write_waiting(ResultStream *stream, GrowingTable *table) {
    hsize_t rows = table->written + table->waiting;
    if (!stream->failure && table->waiting)
        check(stream, H5Dset_extent(table->dataset, &rows) >= 0 &&
                          layout_write(&table->layout, table->dataset, table->written, table->waiting, table->packed));
    table->written = rows;
    table->waiting = 0;
}

void stream_add(ResultStream *stream, TableId id, const void *row) {
    GrowingTable *table = &stream->tables[id];
    layout_pack(&table->layout, row, 1, table->packed + table->waiting * table->layout.row_bytes);
    if (++table->waiting == table->layout.block_rows)
        write_waiting(stream, table);
}

bool stream_close(ResultStream *stream, const Results *results, Error *error) {
    for (GrowingTable *table = stream->tables + TABLE_ROUNDS; table < stream->tables + TABLE_COUNT; table++) {
        write_waiting(stream, table);
        check(stream, !stream->failure && H5Dclose(table->dataset) >= 0);
        hdf5_close(&table->layout.type);
        free(table->packed);
    }
    check(stream, !stream->failure && (!results || write_contents(stream->file, results, TABLE_ROUNDS)) &&
                      H5Fclose(stream->file) >= 0 && (!results || new_file_publish(&stream->output, FILE_NEW)));
    bool ok = !results || !stream->failure ||
              failure(error, STATUS_UNMEASURED, "cannot write %s: %s", stream->output.path, strerror(stream->failure));
    new_file_close(&stream->output);
    free(stream);
    return ok;
}
