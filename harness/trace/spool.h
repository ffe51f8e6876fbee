/* The file that the collector writes and the command reads: a sequence of SpoolRecord, each followed by `text_bytes`
 * of text. It lives only for the length of a run, in the byte order of the machine. */
#pragma once

#include <stdint.h>

/* The collector writes FOLDER/PID.spool, a file for each process, since children inherit the variables. */
#define SPOOL_FOLDER_VARIABLE "LAUNCHTAX_SPOOL"
#define SPOOL_PATH_FORMAT "%s/%d.spool"

/* The NVTX range around a round: the case's position among the worker's arguments, and the round. */
#define SPOOL_ROUND_PREFIX "launchtax round "
#define SPOOL_ROUND_FORMAT SPOOL_ROUND_PREFIX "%zu %zu"

enum { SPOOL_VERSION = 1, SPOOL_MAX_TEXT = 65535 };

typedef enum {
    SPOOL_HEADER = 1, /* first. name: SPOOL_VERSION, id: CUPTI's version */
    SPOOL_NAME,       /* text: the name that has the next number, counting from 0 */
    SPOOL_CALL,       /* an API call. place: its thread */
    SPOOL_KERNEL,     /* place: its stream, id: its graph node or 0; likewise for the next two */
    SPOOL_COPY,
    SPOOL_FILL,
    SPOOL_RANGE_BEGIN, /* text: its name, id: the same in its end, place: its thread */
    SPOOL_RANGE_END,
    SPOOL_PROBLEM, /* text: why tracing does not work */
    SPOOL_FOOTER,  /* last. id: how many records CUPTI dropped */
} SpoolKind;

typedef struct {
    uint16_t kind;
    uint16_t text_bytes;
    uint32_t name;
    uint32_t correlation;
    uint32_t place;
    uint64_t id;
    uint64_t start_ns, end_ns;
} SpoolRecord;
