/* Tables as CSV and JSON. In both, `case` and `name` are spelled out, and `process` is followed by its observer, so
 * that rows of different tracers are not taken for one series. */
#include "common/json.h"
#include "export/export.h"

#include <math.h>
#include <unistd.h>

typedef struct {
    const Export *export;
    bool json, to_terminal;
    Strings keys, names, observers; /* already quoted */
    Table table;                    /* as stored */
    size_t written;
} Writer;

static char *json_literal(const char *text) {
    json_auto_t *string = json_text(text);
    AUTO_FREE char *literal = allocated(json_dumps(string, JSON_ENCODE_ANY));
    return printable(literal); /* as in json_write */
}

Strings json_literals(const Strings *texts) {
    Strings literals = {0};
    FOR_EACH (text, *texts)
        PUSH(literals, json_literal(*text));
    return literals;
}

/* A spreadsheet would run text that starts like a formula, so that gets an apostrophe. */
static char *csv_literal(const char *text) {
    char *literal = allocate(2 * strlen(text) + 4, 1), *end = literal;
    bool quoted = strpbrk(text, ",\"\r\n");
    end = stpcpy(stpcpy(end, quoted ? "\"" : ""), *text && strchr("=+-@\t\r", *text) ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            *end++ = '"';
        *end++ = *text;
    }
    stpcpy(end, quoted ? "\"" : "");
    return literal;
}

static char *literal(const Writer *writer, const char *text) {
    char *quoted = writer->json ? json_literal(text) : csv_literal(text);
    if (writer->to_terminal) /* CSV has no escapes, so only a reader of the screen gets any */
        text_replace(&quoted, printable(quoted));
    return quoted;
}

static bool is_process(const Column *column) {
    return column->type == COLUMN_ROW && column->target == TABLE_PROCESSES;
}

static void write_cell(const Writer *writer, const char *row, const Column *column) {
    FILE *out = writer->export->out;
    const void *cell = row + column->offset;
    if (column->type == COLUMN_TEXT || column->type == COLUMN_TAG) {
        AUTO_FREE char *text = literal(writer, column->type == COLUMN_TAG ? cell : row_text(row, column));
        fputs(text, out);
    } else if (is_process(column)) {
        int32_t process = *(const int32_t *)cell;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the reader has checked every row number */
        fprintf(out, "%d,%s%s", process, writer->json ? "\"observer\":" : "", writer->observers.items[process]);
    } else if (column->type == COLUMN_ROW) {
        fputs((column->target == TABLE_CASES ? writer->keys : writer->names).items[*(const int32_t *)cell], out);
    } else if (column->type != COLUMN_DOUBLE) {
        fprintf(out, "%lld", column->type == COLUMN_INT64 ? (long long)*(const int64_t *)cell : *(const int32_t *)cell);
    } else if (isfinite(*(const double *)cell)) {
        fprintf(out, "%.10g", *(const double *)cell);
    } else if (writer->json) {
        fputs("null", out);
    }
}

static void write_row(const void *row, void *context) {
    Writer *writer = context;
    FILE *out = writer->export->out;
    const Column *first = writer->table.columns;
    if (ferror(out) || (first->type == COLUMN_ROW && !writer->export->selected[*(const int32_t *)row]))
        return;
    if (writer->json)
        fputs(writer->written ? ",\n{" : "\n{", out);
    for (const Column *column = first; column->name; column++) {
        if (column != first)
            fputc(',', out);
        if (writer->json)
            fprintf(out, "\"%s\":", column->name);
        write_cell(writer, row, column);
    }
    fputc(writer->json ? '}' : '\n', out);
    writer->written++;
}

static bool write_table(Writer *writer, const Table *table) {
    const Export *export = writer->export;
    writer->table = table_as_stored(table, export->results);
    writer->written = 0;
    if (table != &figures_table)
        return results_scan(export->path, export->results, (TableId)(table - schema), write_row, writer, export->error);
    AUTO_FREE Rows rows = figures_rows(export->results);
    for (size_t i = 0; i < rows.count; i++)
        write_row(rows.items + i * table->row_bytes, writer);
    return true;
}

static Writer writer_create(const Export *export, bool json) {
    Writer writer = {export, json, isatty(fileno(export->out))};
    FOR_EACH (row, export->results->cases)
        PUSH(writer.keys, literal(&writer, row->key));
    FOR_EACH (name, export->results->names)
        PUSH(writer.names, literal(&writer, *name));
    FOR_EACH (process, export->results->processes)
        PUSH(writer.observers, literal(&writer, process->observer));
    return writer;
}

static void writer_free(Writer *writer) {
    strings_free(&writer->keys);
    strings_free(&writer->names);
    strings_free(&writer->observers);
}

static const Table *table_at(size_t index) {
    return index == 0 ? &figures_table : &schema[index - 1];
}

static const Table *find_table(const char *name, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; i <= TABLE_COUNT; i++)
        strings_add(&names, table_at(i)->name);
    long found = strings_choose(&names, name + (*name == '/'), "table", error);
    return found < 0 ? NULL : table_at((size_t)found);
}

void export_csv(const Export *export) {
    const Table *table = export->table                 ? find_table(export->table, export->error)
                         : is_profile(export->results) ? &schema[TABLE_SAMPLES]
                                                       : &figures_table;
    if (!table)
        return;
    Table stored = table_as_stored(table, export->results);
    for (const Column *column = stored.columns; column->name; column++)
        fprintf(export->out, "%s%s%c", column->name, is_process(column) ? ",observer" : "",
                column[1].name ? ',' : '\n');
    AUTO(writer_free) Writer writer = writer_create(export, false);
    write_table(&writer, table);
}

static void write_facts(FILE *out, const char *name, const Facts *facts) {
    json_t *object = json_object();
    FOR_EACH (fact, *facts)
        json_object_set_new(object, fact->name, json_text(fact->value));
    fprintf(out, ",\n\"%s\":", name);
    json_write(out, object, JSON_COMPACT);
}

void export_json(const Export *export) {
    const Table *only = export->table ? find_table(export->table, export->error) : NULL;
    if (export->table && !only)
        return;
    fprintf(export->out, "{\"format_version\":%d", FORMAT_VERSION);
    write_facts(export->out, "run", &export->results->run);
    write_facts(export->out, "machine", &export->results->machine);
    AUTO(writer_free) Writer writer = writer_create(export, true);
    for (size_t i = 0; i <= TABLE_COUNT; i++) {
        if (only ? only != table_at(i) : table_is_absent(table_at(i), export->results))
            continue;
        fprintf(export->out, ",\n\"%s\":[", table_at(i)->name);
        if (!write_table(&writer, table_at(i)))
            return;
        fputc(']', export->out);
    }
    fputs("}\n", export->out);
}
