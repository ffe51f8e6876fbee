#include "trace/json_stream.h"

#include "common/memory.h"
#include "trace/raw_names.h"

#include <sys/param.h>
#include <yajl/yajl_parse.h>

/* yajl keeps a value until it ends, and a byte for each level. */
enum { MAX_VALUE_MIB = 16, MAX_DEPTH = 1000 };

/* A name is looked at once this much of what follows its start is in the buffer. */
enum { LONGEST_RAW_NAME = 1 << 16, BUFFER_BYTES = 4 * LONGEST_RAW_NAME };

typedef struct {
    const Input *input;
    const JsonVisitor *visitor;
    yajl_handle parser;
    JsonPlace place;
    size_t read_bytes, pending_bytes; /* in all, and since the last value */
} Stream;

static int on_number(void *context, const char *text, size_t bytes) {
    Stream *stream = context;
    stream->pending_bytes = 0;
    if (stream->place.depth <= JSON_LEVELS)
        stream->visitor->value(stream->visitor->context, &stream->place, text, bytes);
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t bytes) {
    return on_number(context, (const char *)text, bytes);
}

static int on_key(void *context, const unsigned char *text, size_t bytes) {
    JsonPlace *place = &((Stream *)context)->place;
    if (place->depth <= JSON_LEVELS) {
        bytes = MIN(bytes, JSON_KEY_BYTES - 1);
        ((char *)memcpy(place->keys[place->depth - 1], text, bytes))[bytes] = '\0';
    }
    return true;
}

static int on_start(void *context) {
    Stream *stream = context;
    if (stream->place.depth < JSON_LEVELS)
        stream->place.keys[stream->place.depth][0] = '\0';
    return ++stream->place.depth <= MAX_DEPTH ||
           failure(stream->input->error, STATUS_USAGE, "%s is no trace: its JSON has more than %d levels",
                   stream->input->name, MAX_DEPTH);
}

static int on_list_end(void *context) {
    ((Stream *)context)->place.depth--;
    return true;
}

static int on_object_end(void *context) {
    Stream *stream = context;
    if (--stream->place.depth <= JSON_LEVELS)
        stream->visitor->object_end(stream->visitor->context, &stream->place);
    return true;
}

static bool refuse_syntax(const Stream *stream) {
    unsigned char *cause = allocated(yajl_get_error(stream->parser, false, NULL, 0));
    error_set(stream->input->error, STATUS_USAGE, "%s is not valid JSON near byte %zu: %.*s", stream->input->name,
              stream->read_bytes + yajl_get_bytes_consumed(stream->parser), (int)strcspn((char *)cause, "\n"), cause);
    yajl_free_error(stream->parser, cause);
    return false;
}

static bool parse(Stream *stream, const char *text, const char *end) {
    size_t bytes = (size_t)(end - text);
    stream->pending_bytes += bytes;
    if (yajl_parse(stream->parser, (const unsigned char *)text, bytes) != yajl_status_ok)
        return refuse_syntax(stream);
    stream->read_bytes += bytes;
    return stream->pending_bytes <= (size_t)MAX_VALUE_MIB << 20 ||
           failure(stream->input->error, STATUS_USAGE, "%s is no trace: it has a value of more than %d MiB",
                   stream->input->name, MAX_VALUE_MIB);
}

static void parse_raw_name(Stream *stream, const char *name, const char *end) {
    AUTO_FREE char *escaped = raw_name_escaped(name, end);
    if (parse(stream, escaped, strchr(escaped, '\0')))
        stream->read_bytes -= strlen(escaped) - (size_t)(end - name);
}

/* Parses as far as `limit`, or to the end of a name that opens before it. Gives where it stopped. */
static const char *parse_until(Stream *stream, const char *text, const char *limit, const char *end) {
    for (const char *opening; (opening = strstr(text, NAME_OPENING)) && opening < limit;) {
        const char *name = opening + strlen(NAME_OPENING), *name_end = raw_name_end(name, end);
        if (!parse(stream, text, name))
            return end;
        if (name_end)
            parse_raw_name(stream, name, name_end);
        text = name_end ? name_end : name;
    }
    parse(stream, text, MAX(text, limit));
    return MAX(text, limit);
}

static bool parse_input(Stream *stream) {
    AUTO_FREE char *buffer = allocate(BUFFER_BYTES + 1, 1);
    for (size_t count = 0, added = 1; added;) {
        count += added = input_read(stream->input, buffer + count, BUFFER_BYTES - count);
        buffer[count] = '\0';
        const char *end = buffer + count;
        const char *rest = parse_until(stream, buffer, added ? end - MIN(count, LONGEST_RAW_NAME) : end, end);
        count = (size_t)(end - rest);
        memmove(buffer, rest, count);
    }
    return stream->input->error->status == STATUS_OK;
}

bool json_stream(const Input *input, const JsonVisitor *visitor) {
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_start,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_start,
                                             .yajl_end_array = on_list_end};
    Stream stream = {input, visitor};
    stream.parser = allocated(yajl_alloc(&callbacks, NULL, &stream));
    yajl_config(stream.parser, yajl_dont_validate_strings, 1); /* tracers write names in any encoding */
    bool ok = parse_input(&stream) &&
              (yajl_complete_parse(stream.parser) == yajl_status_ok ||
               failure(input->error, STATUS_USAGE, "%s is cut off: its JSON stops after %zu bytes, before its end",
                       input->name, stream.read_bytes));
    yajl_free(stream.parser);
    return ok;
}
