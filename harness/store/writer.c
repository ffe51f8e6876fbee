/* The file is built in memory and then written in one piece. HDF5 so never meets a full disk, which it does not
 * survive, nor a file system without locks. */
#include "store/writer.h"

#include "store/layout.h"

static bool write_attribute(hid_t owner, const char *name, hid_t type, const void *value) {
    hid_t space = H5Screate(H5S_SCALAR), attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = H5Awrite(attribute, type, value) >= 0;
    hdf5_close(attribute);
    hdf5_close(space);
    return ok;
}

static bool write_facts(hid_t owner, const Facts *facts) {
    bool ok = true;
    FOR_EACH (fact, *facts) {
        hid_t type = text_type_create(strlen(fact->value));
        ok = ok && write_attribute(owner, fact->name, type, fact->value);
        hdf5_close(type);
    }
    return ok;
}

static Layout fit_layout(const Table *table, Rows rows) {
    size_t widths[MAX_COLUMNS] = {0};
    for (size_t i = 0; table->columns[i].name; i++) {
        for (size_t row = 0; table->columns[i].type == COLUMN_TEXT && row < rows.count; row++) {
            size_t length = strlen(row_text(rows.items + row * table->row_bytes, &table->columns[i]));
            widths[i] = length > widths[i] ? length : widths[i];
        }
    }
    return layout_create(table, widths);
}

static hid_t create_dataset(hid_t file, const Layout *layout, hsize_t rows) {
    hsize_t chunk = rows < layout->block_rows ? rows : layout->block_rows;
    hid_t space = H5Screate_simple(1, &rows, NULL), settings = H5Pcreate(H5P_DATASET_CREATE), dataset = H5I_INVALID_HID;
    if (rows == 0 || (H5Pset_chunk(settings, 1, &chunk) >= 0 && H5Pset_shuffle(settings) >= 0 &&
                      H5Pset_deflate(settings, 6) >= 0 && H5Pset_fletcher32(settings) >= 0))
        dataset = H5Dcreate2(file, layout->table->name, layout->type, space, H5P_DEFAULT, settings, H5P_DEFAULT);
    hdf5_close(settings);
    hdf5_close(space);
    return dataset;
}

static bool write_table(hid_t file, const Table *table, Rows rows) {
    Layout layout = fit_layout(table, rows);
    hid_t dataset = create_dataset(file, &layout, rows.count);
    char *packed = allocate(layout.block_rows, layout.row_bytes);
    bool ok = dataset >= 0;
    for (size_t first = 0; ok && first < rows.count; first += layout.block_rows) {
        size_t count = rows.count - first < layout.block_rows ? rows.count - first : layout.block_rows;
        layout_pack(&layout, rows.items + first * table->row_bytes, count, packed);
        ok = layout_transfer(&layout, dataset, first, count, packed, true);
    }
    free(packed);
    hdf5_close(dataset);
    hdf5_close(layout.type);
    return ok;
}

static bool write_contents(hid_t file, const Results *results) {
    const int32_t version = FORMAT_VERSION;
    hid_t machine = H5Gcreate2(file, "machine", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = write_attribute(file, "format_version", H5T_NATIVE_INT32, &version) && write_facts(file, &results->run) &&
              write_facts(machine, &results->machine);
    hdf5_close(machine);
    for (const Table *table = schema; ok && table < schema + TABLE_COUNT; table++)
        ok = write_table(file, table, table_rows(table, results));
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
    void *image = NULL;
    H5FD_file_image_callbacks_t callbacks = {new_image,     NULL,         grow_image, keep_image,
                                             share_context, keep_context, &image};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), file = H5I_INVALID_HID;
    /* The 1.10 format is the first with checksums on all of its metadata. */
    if (H5Pset_fapl_core(access, BLOCK_BYTES, false) >= 0 && H5Pset_file_image_callbacks(access, &callbacks) >= 0 &&
        H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110) >= 0)
        file = H5Fcreate("/dev/null/launchtax", H5F_ACC_TRUNC, H5P_DEFAULT, access); /* a name that no file has */
    bool ok = file >= 0 && write_contents(file, results) && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0;
    ssize_t size = ok ? H5Fget_file_image(file, NULL, 0) : -1;
    ok = file >= 0 && H5Fclose(file) >= 0 && size > 0;
    hdf5_close(access);
    ok = ok ? file_publish(path, image, (size_t)size, mode, error)
            : failure(error, STATUS_UNMEASURED, "HDF5 could not build %s", path);
    free(image);
    return ok;
}
