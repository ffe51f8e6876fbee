#include "trace/collector/origins.h"

#include "trace/collector/frames.h"
#include "trace/collector/looks.h"
#include "trace/collector/records.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A graph gets stacks if those of nodes have so far taken less than this part of the program's time. It then gets them
 * all, since half of its lines would mislead. */
enum { TIME_PART = 32 };

/* Of all living graphs, at four bytes each. */
enum { MOST_FRAMES = 1 << 22 };

typedef struct {
    uint32_t graph, count;
    uint32_t *frames; /* by the node's number in its graph */
} Origins;

/* CUPTI's callbacks take no context. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *graphs; /* a tsearch tree of Origins */
static size_t held_frames;
static _Atomic uint64_t spent_ns, unmarked_ns;

uint64_t node_id(CUgraphNode node) {
    uint64_t id = 0;
    return node && cupti.GetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

static int compare_graphs(const void *a, const void *b) {
    uint32_t x = ((const Origins *)a)->graph, y = ((const Origins *)b)->graph;
    return (x > y) - (x < y);
}

static Origins *find(uint32_t graph) {
    Origins **found = tfind(&(Origins){graph}, &graphs, compare_graphs);
    return found ? *found : NULL;
}

static Origins *add(uint32_t graph) {
    Origins *origins = malloc(sizeof *origins);
    if (origins)
        *origins = (Origins){graph};
    if (origins && tsearch(origins, &graphs, compare_graphs))
        return origins;
    free(origins);
    return NULL;
}

static bool make_room(Origins *origins, uint32_t number) {
    if (number < origins->count)
        return true;
    size_t count = 2 * (size_t)number + 1, more = count - origins->count;
    uint32_t *frames = held_frames + more <= MOST_FRAMES ? realloc(origins->frames, count * sizeof *frames) : NULL;
    if (!frames)
        return false;
    memset(frames + origins->count, 0, more * sizeof *frames);
    held_frames += more;
    origins->count = (uint32_t)count;
    origins->frames = frames;
    return true;
}

static void set_origin(uint64_t node, uint32_t frame) {
    pthread_mutex_lock(&lock);
    Origins *origins = find(graph_of(node));
    origins = origins || !frame ? origins : add(graph_of(node));
    if (origins && make_room(origins, (uint32_t)node))
        origins->frames[(uint32_t)node] = frame;
    pthread_mutex_unlock(&lock);
}

uint32_t origin_of(uint64_t node) {
    pthread_mutex_lock(&lock);
    const Origins *origins = find(graph_of(node));
    uint32_t frame = origins && (uint32_t)node < origins->count ? origins->frames[(uint32_t)node] : 0;
    pthread_mutex_unlock(&lock);
    return frame;
}

bool origins_has_graph(uint32_t graph) {
    pthread_mutex_lock(&lock);
    bool has = find(graph) != NULL;
    pthread_mutex_unlock(&lock);
    return has;
}

void origins_take(uint64_t node) {
    static _Atomic uint32_t refused;
    uint32_t graph = graph_of(node);
    if (!node || graph == refused)
        return;
    if (spent_ns > program_age_ns() / TIME_PART && !origins_has_graph(graph)) {
        refused = graph;
        return;
    }
    uint64_t start_ns = monotonic_now_ns();
    set_origin(node, looks_stack());
    uint64_t ns = monotonic_now_ns() - start_ns;
    spent_ns += ns;
    unmarked_ns += ns;
}

void origins_copy(uint64_t from, uint64_t to) {
    set_origin(to, origin_of(from));
}

void origins_forget(uint32_t graph) {
    pthread_mutex_lock(&lock);
    Origins *origins = find(graph);
    if (origins) {
        tdelete(origins, &graphs, compare_graphs);
        held_frames -= origins->count;
        free(origins->frames);
        free(origins);
    }
    pthread_mutex_unlock(&lock);
}

void origins_mark_call(uint32_t correlation) {
    uint64_t ns = atomic_exchange(&unmarked_ns, 0);
    if (ns)
        records_add_bytes((SpoolRecord){SPOOL_STACK, .name = looks_stack(), .correlation = correlation, .id = ns},
                          NULL);
}
