/* Builds HDF5's types for rows and text, and moves rows into them. */
#include "store/layout.h"

#include "common/homes.h"

hid_t text_type_create(size_t width) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, width ? width : 1);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/* It keeps the stored character set and kind of length, since HDF5 converts neither. */
hid_t text_type_for_reading(hid_t stored) {
    hid_t type = text_type_create(H5Tis_variable_str(stored) > 0 ? H5T_VARIABLE : H5Tget_size(stored));
    H5Tset_cset(type, H5Tget_cset(stored));
    return type;
}

char *text_take(const void *cell, size_t width, bool variable) {
    char *theirs = NULL;
    if (variable)
        memcpy(&theirs, cell, sizeof theirs);
    AUTO_FREE char *text = variable ? text_copy(theirs ? theirs : "") : allocated(strndup(cell, width));
    if (theirs)
        H5free_memory(theirs);
    return without_homes(text); /* older releases stored them */
}

static herr_t keep_description(unsigned depth, const H5E_error2_t *entry, void *cause) {
    if (depth == 0 && entry->desc)
        text_replace(cause, text_copy(entry->desc));
    return 0;
}

char *hdf5_cause(void) {
    char *cause = text_copy("HDF5 gives no cause");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_description, &cause);
    return cause;
}

void hdf5_close(const hid_t *id) {
    if (*id >= 0)
        H5Idec_ref(*id);
}

static hid_t column_type_create(ColumnType type, size_t text_width) {
    switch (type) {
    case COLUMN_TEXT:
        return text_type_create(text_width);
    case COLUMN_TAG:
        return text_type_create(TAG_BYTES);
    case COLUMN_DOUBLE:
        return H5Tcopy(H5T_NATIVE_DOUBLE);
    case COLUMN_INT64:
        return H5Tcopy(H5T_NATIVE_INT64);
    default:
        return H5Tcopy(H5T_NATIVE_INT32);
    }
}

Layout layout_begin(const Table *table) {
    return (Layout){.table = table, .block_rows = 1, .type = H5Tcreate(H5T_COMPOUND, 1)};
}

void layout_add(Layout *layout, size_t column, hid_t type) {
    layout->offsets[column] = layout->row_bytes;
    layout->widths[column] = H5Tget_size(type);
    layout->row_bytes += layout->widths[column];
    layout->block_rows = layout->row_bytes && layout->row_bytes < BLOCK_BYTES ? BLOCK_BYTES / layout->row_bytes : 1;
    H5Tset_size(layout->type, layout->row_bytes);
    H5Tinsert(layout->type, layout->table->columns[column].name, layout->offsets[column], type);
}

Layout layout_create(const Table *table, const size_t *text_widths) {
    Layout layout = layout_begin(table);
    for (size_t i = 0; table->columns[i].name; i++) {
        AUTO_CLOSE hid_t member = column_type_create(table->columns[i].type, text_widths[i]);
        layout_add(&layout, i, member);
    }
    return layout;
}

void layout_pack(const Layout *layout, const char *rows, size_t count, char *packed) {
    for (; count-- > 0; rows += layout->table->row_bytes, packed += layout->row_bytes) {
        for (size_t i = 0; layout->table->columns[i].name; i++) {
            const Column *column = &layout->table->columns[i];
            AUTO_FREE char *text = column->type == COLUMN_TEXT ? without_homes(row_text(rows, column)) : NULL;
            if (text)
                strncpy(packed + layout->offsets[i], text, layout->widths[i]);
            else
                memcpy(packed + layout->offsets[i], rows + column->offset, layout->widths[i]);
        }
    }
}

hid_t rows_select(hid_t dataset, hsize_t first, hsize_t count) {
    hid_t space = H5Dget_space(dataset);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL);
    return space;
}

bool layout_write(const Layout *layout, hid_t dataset, hsize_t first, hsize_t count, const void *packed) {
    AUTO_CLOSE hid_t in_file = rows_select(dataset, first, count), in_memory = H5Screate_simple(1, &count, NULL);
    return H5Dwrite(dataset, layout->type, in_memory, in_file, H5P_DEFAULT, packed) >= 0;
}
