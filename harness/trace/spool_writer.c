#include "trace/spool_writer.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *text;
    uint32_t number;
    char storage[];
} Name;

bool spool_open(SpoolWriter *writer, const char *folder, uint32_t cupti_version) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, SPOOL_PATH_FORMAT, folder, (int)getpid());
    *writer = (SpoolWriter){.file = fopen(path, "we")};
    spool_write(writer, (SpoolRecord){.kind = SPOOL_HEADER, .name = SPOOL_VERSION, .id = cupti_version}, NULL);
    return writer->file != NULL;
}

void spool_write(SpoolWriter *writer, SpoolRecord record, const char *text) {
    if (!writer->file || ferror(writer->file))
        return;
    record.text_bytes = text ? (uint16_t)strnlen(text, SPOOL_MAX_TEXT) : 0;
    fwrite(&record, sizeof record, 1, writer->file);
    if (text)
        fwrite(text, 1, record.text_bytes, writer->file);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Name *)a)->text, ((const Name *)b)->text);
}

uint32_t spool_name(SpoolWriter *writer, const char *text) {
    Name **known = tfind(&(Name){.text = text}, &writer->names, compare_names);
    if (known)
        return (*known)->number;
    /* The traced program must go on when memory is short: the name is then written again next time. */
    size_t bytes = strlen(text) + 1;
    Name *name = malloc(sizeof *name + bytes);
    if (name) {
        name->text = memcpy(name->storage, text, bytes);
        name->number = writer->name_count;
        if (!tsearch(name, &writer->names, compare_names))
            free(name);
    }
    spool_write(writer, (SpoolRecord){.kind = SPOOL_NAME}, text);
    return writer->name_count++;
}

void spool_close(SpoolWriter *writer, uint64_t dropped) {
    spool_write(writer, (SpoolRecord){.kind = SPOOL_FOOTER, .id = dropped}, NULL);
    if (writer->file)
        fclose(writer->file);
    tdestroy(writer->names, free);
    *writer = (SpoolWriter){0};
}
