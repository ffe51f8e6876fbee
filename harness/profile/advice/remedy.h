/* The words of the advice. Each has been followed on a pair of programs, before and after it, in examples/advice/. */
#pragma once

/* What the rules may have to say. A framework has words for some of these, and nothing is said without words. */
typedef enum {
    TOPIC_CAPTURE,
    TOPIC_PIECES,
    TOPIC_MODEL, /* graph only the model, where a library owns the loop */
    TOPIC_GENERATE,
    TOPIC_CACHE,
    /* What goes wrong with graphs that are there already. */
    TOPIC_REBUILD,
    TOPIC_JOIN,
    TOPIC_BREAKS, /* the same, where a compiler made the graphs */
    TOPIC_FALLBACK,
    TOPIC_COPIES,
    /* Hazards. */
    TOPIC_VALUE,
    TOPIC_BUCKETS,
    TOPIC_GROWING,
    TOPIC_LAST_STEP,
    TOPIC_ADDRESS,
    TOPIC_THREADS,
    /* What else a capture may need. */
    TOPIC_CAPTURABLE,
    TOPIC_EAGER_OPTIMISER,
    TOPIC_INNER_GRAPHS,
    /* Waits. */
    TOPIC_UPLOAD,
    TOPIC_READ,
    TOPIC_ALLOCATE,
    TOPIC_WAITS,
    TOPIC_STREAM,
    TOPIC_POOL,
    TOPIC_SWITCH, /* a library's own, for waits of its own */
    /* Pauses. */
    TOPIC_LOADER,
    TOPIC_FEED,
    TOPIC_HOST_CODE,
    TOPIC_PLANS,
    TOPIC_ATTENTION,
    TOPIC_COMPILING,
    TOPIC_FUSE,
    TOPIC_COUNT
} Topic;

typedef struct {
    const char *pair;  /* examples/advice/PAIR_before.* and PAIR_after.* */
    const char *title; /* without a full stop */
    const char *how;
} Remedy;
