/* Imports the JSON trace of PyTorch's profiler, from release 1.8 on. One trace is one process. */
#include "trace/foreign_events.h"
#include "trace/json_stream.h"
#include "trace/range_names.h"

#include <math.h>
#include <strings.h>
#include <sys/param.h>

enum { WORD_BYTES = 48, MAX_GPUS = 64 };

/* The element of traceEvents that is being read. Numbers are kept as text until they are needed. */
typedef struct {
    char phase[WORD_BYTES], category[WORD_BYTES], process[WORD_BYTES], thread[WORD_BYTES];
    char start[WORD_BYTES], duration[WORD_BYTES];
    char correlation[WORD_BYTES], stream[WORD_BYTES], device[WORD_BYTES], node[WORD_BYTES];
    char original_stream[WORD_BYTES]; /* where `stream` is only the lane that it is drawn in */
    char direction[WORD_BYTES], source[WORD_BYTES], target[WORD_BYTES]; /* of a copy */
    char index[WORD_BYTES]; /* only the releases that have it keep operators apart from the program's ranges */
} Element;

typedef struct {
    Import *import;
    ForeignTrace *trace;
    Element element;
    char name[FOREIGN_NAME_BYTES]; /* of the element */
    ForeignGpu gpu;                /* the one that is being read */
    ARRAY(ForeignGpu) gpus;
    char process[WORD_BYTES]; /* of the first call */
    int64_t device, rank, base_ns, first_call_ns;
    uint64_t calls, operations, operators, steps;
    bool has_events, has_fractions, has_stacks;
} Reader;

static void keep(char *into, size_t room, const char *text, size_t bytes) {
    bytes = MIN(bytes, room - 1);
    memcpy(into, text, bytes); /* NOLINT(clang-analyzer-core.NonNullParamChecker): it takes the reader for NULL */
    into[bytes] = '\0';
}

/* Old releases quote their numbers, and call a stream "stream 7". */
static int64_t integer_in(const char *text) {
    return strtoll(text + strcspn(text, "-0123456789"), NULL, 10);
}

/* A double would lose the nanoseconds of a time since 1970. */
static int64_t nanoseconds_of(const char *microseconds) {
    char *end = NULL;
    long double ns = strtold(microseconds, &end) * 1000;
    return end != microseconds && fabsl(ns) < 4e18L ? llroundl(ns) : NO_TIME;
}

static ForeignEvent timed_event(const Reader *reader) {
    int64_t start_ns = nanoseconds_of(reader->element.start), duration_ns = nanoseconds_of(reader->element.duration);
    return (ForeignEvent){.name = reader->name,
                          .start_ns = start_ns,
                          .end_ns = start_ns == NO_TIME || duration_ns < 0 ? NO_TIME : start_ns + duration_ns,
                          .correlation = (uint64_t)integer_in(reader->element.correlation),
                          .place = (uint64_t)integer_in(reader->element.thread)};
}

static void take_call(Reader *reader) {
    ForeignEvent call = timed_event(reader);
    call.kind = SPOOL_CALL;
    if (!reader->calls++) {
        memcpy(reader->process, reader->element.process, WORD_BYTES);
        reader->first_call_ns = call.start_ns;
    }
    if (!text_equal(reader->process, reader->element.process))
        error_set(reader->import->error, STATUS_USAGE,
                  "%s merges the traces of several processes, whose kernels cannot be told apart; give the file of one "
                  "rank",
                  reader->import->path);
    reader->trace->is_amd |= text_starts(call.name, "hip");
    foreign_add_event(reader->import, 0, &call);
}

static void take_operation(Reader *reader, SpoolKind kind, const char *name) {
    const Element *element = &reader->element;
    ForeignEvent operation = timed_event(reader);
    operation.kind = kind;
    operation.name = name;
    const char *stream = *element->original_stream ? element->original_stream : element->stream;
    operation.place = *stream ? (uint64_t)integer_in(stream) : operation.place;
    operation.id = strtoull(element->node, NULL, 10);
    operation.device = (uint64_t)integer_in(*element->device ? element->device : element->process);
    if (!reader->operations++)
        reader->device = (int64_t)operation.device;
    reader->has_fractions |= operation.start_ns % 1000 != 0 || operation.end_ns % 1000 != 0;
    foreign_add_event(reader->import, 0, &operation);
}

static void take_kernel(Reader *reader) {
    take_operation(reader, SPOOL_KERNEL, reader->name);
}

/* Kineto names it like "Memcpy DtoH (Device -> Pageable)", or on AMD's GPUs "CopyDeviceToHost". Cuspy gives the
 * three as arguments, with CUPTI's number for a direction that it has no word for. */
static void take_copy(Reader *reader) {
    static const struct {
        const char *word;
        uint64_t kind;
    } directions[] = {{"HtoD", COPY_TO_DEVICE},         {"DtoH", COPY_TO_HOST},        {"HtoA", COPY_TO_ARRAY},
                      {"AtoH", COPY_ARRAY_TO_HOST},     {"HtoH", COPY_WITHIN_HOST},    {"PtoP", COPY_TO_PEER},
                      {"HostToDevice", COPY_TO_DEVICE}, {"DeviceToHost", COPY_TO_HOST}};
    const Element *element = &reader->element;
    uint64_t kind = (uint64_t)integer_in(element->direction);
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (strstr(reader->name, directions[i].word) || text_equal(element->direction, directions[i].word))
            kind = directions[i].kind;
    take_operation(reader, SPOOL_COPY,
                   spool_copy_name(kind,
                                   strstr(reader->name, "(Pageable") || strcasecmp(element->source, "pageable") == 0,
                                   strstr(reader->name, "Pageable)") || strcasecmp(element->target, "pageable") == 0));
}

static void take_fill(Reader *reader) {
    take_operation(reader, SPOOL_FILL, "fill");
}

static void add_range(Reader *reader, bool is_operator) {
    ForeignEvent range = timed_event(reader);
    foreign_add_range(import_process(reader->import, 0), is_operator, range.name, range.place, range.start_ns,
                      range.end_ns);
}

static void take_range(Reader *reader) {
    reader->steps += text_starts(reader->name, PYTORCH_STEP);
    add_range(reader, false);
}

static void take_operator(Reader *reader) {
    reader->operators++;
    if (text_starts(reader->name, PYTORCH_STEP) || (!*reader->element.index && !looks_like_operator(reader->name)))
        take_range(reader);
    else
        add_range(reader, true);
}

/* Under with_stack there is one for every call in Python. Those of modules say where a launch came from. */
static void take_python_function(Reader *reader) {
    reader->has_stacks = true;
    if (text_starts(reader->name, "nn.Module: "))
        add_range(reader, false);
}

static void take_element(Reader *reader) {
    /* The names with a capital are those of older releases. */
    static const struct {
        const char *category;
        void (*take)(Reader *reader);
    } categories[] = {{"cpu_op", take_operator},
                      {"Operator", take_operator},
                      {"cuda_runtime", take_call},
                      {"cuda_driver", take_call},
                      {"Runtime", take_call},
                      {"kernel", take_kernel},
                      {"Kernel", take_kernel},
                      {"gpu_memcpy", take_copy},
                      {"Memcpy", take_copy},
                      {"gpu_memset", take_fill},
                      {"Memset", take_fill},
                      {"user_annotation", take_range},
                      {"python_function", take_python_function}};
    reader->has_events |= *reader->element.phase != '\0';
    for (size_t i = 0; text_equal(reader->element.phase, "X") && i < COUNT_OF(categories); i++)
        if (text_equal(reader->element.category, categories[i].category))
            categories[i].take(reader);
    reader->element = (Element){0};
    reader->name[0] = '\0';
}

static char *field_of(Element *element, const char *key) {
    return text_equal(key, "ph")    ? element->phase
           : text_equal(key, "cat") ? element->category
           : text_equal(key, "pid") ? element->process
           : text_equal(key, "tid") ? element->thread
           : text_equal(key, "ts")  ? element->start
           : text_equal(key, "dur") ? element->duration
                                    : NULL;
}

static char *argument_of(Element *element, const char *key) {
    return text_equal(key, "correlation")       ? element->correlation
           : text_equal(key, "stream")          ? element->stream
           : text_equal(key, "device")          ? element->device
           : text_equal(key, "graph node id")   ? element->node
           : text_equal(key, "original_stream") ? element->original_stream
           : text_equal(key, "copy kind")       ? element->direction
           : text_equal(key, "src kind")        ? element->source
           : text_equal(key, "dst kind")        ? element->target
           : text_equal(key, "Ev Idx")          ? element->index
                                                : NULL;
}

static void take_gpu_value(ForeignGpu *gpu, const char *key, const char *value) {
    int64_t *number = text_equal(key, "id")               ? &gpu->id
                      : text_equal(key, "computeMajor")   ? &gpu->major
                      : text_equal(key, "computeMinor")   ? &gpu->minor
                      : text_equal(key, "numSms")         ? &gpu->sm_count
                      : text_equal(key, "totalGlobalMem") ? &gpu->memory_bytes
                                                          : NULL;
    if (number)
        *number = integer_in(value);
    else if (text_equal(key, "name"))
        keep(gpu->name, sizeof gpu->name, value, strlen(value));
}

static void take_top_value(Reader *reader, const char *key, const char *value) {
    if (text_equal(key, "baseTimeNanoseconds"))
        reader->base_ns = integer_in(value);
    else if (text_equal(key, "cuda_driver_version"))
        foreign_add_cuda_version(reader->trace, "driver_cuda", integer_in(value));
    else if (text_equal(key, "cuda_runtime_version"))
        foreign_add_cuda_version(reader->trace, "toolkit", integer_in(value));
    else if (text_equal(key, "cupti_version"))
        foreign_add_fact(reader->trace, "cupti", value);
    else if (text_equal(key, "host_name"))
        foreign_add_fact(reader->trace, "host", value);
}

/* How deep the elements lie, or 0 outside their list. The earliest traces are nothing but that list. */
static size_t element_depth(const JsonPlace *place) {
    return !place->depth ? 0 : !*place->keys[0] ? 1 : text_equal(place->keys[0], "traceEvents") ? 2 : 0;
}

static void take_value(void *context, const JsonPlace *place, const char *text, size_t bytes) {
    Reader *reader = context;
    size_t depth = element_depth(place);
    const char *key = place->depth ? place->keys[place->depth - 1] : "";
    if (depth) {
        bool is_field = place->depth == depth + 1;
        bool is_argument = place->depth == depth + 2 && text_equal(place->keys[depth], "args");
        char *word = is_field      ? field_of(&reader->element, key)
                     : is_argument ? argument_of(&reader->element, key)
                                   : NULL;
        if (is_field && text_equal(key, "name"))
            keep(reader->name, sizeof reader->name, text, bytes);
        else if (word)
            keep(word, WORD_BYTES, text, bytes);
        return;
    }
    char value[256];
    keep(value, sizeof value, text, bytes);
    if (place->depth == 1)
        take_top_value(reader, key, value);
    else if (place->depth == 2 && text_equal(place->keys[0], "distributedInfo") && text_equal(key, "rank"))
        reader->rank = integer_in(value);
    else if (place->depth == 3 && text_equal(place->keys[0], "deviceProperties"))
        take_gpu_value(&reader->gpu, key, value);
}

static void take_object(void *context, const JsonPlace *place) {
    Reader *reader = context;
    if (place->depth && place->depth == element_depth(place)) {
        take_element(reader);
    } else if (place->depth == 2 && text_equal(place->keys[0], "deviceProperties") && reader->gpus.count < MAX_GPUS) {
        PUSH(reader->gpus, reader->gpu);
        reader->gpu = (ForeignGpu){0};
    }
}

static bool check_contents(const Reader *reader) {
    const char *cause =
        reader->calls && reader->operations ? NULL
        : reader->operations                ? "has work on a GPU but no CUDA calls, so it is not " PYTORCH_TRACER
                               "'s trace of an NVIDIA GPU"
        : reader->calls      ? "has CUDA calls but no work on a GPU: nothing was launched, or CUPTI could not record it"
        : reader->operators  ? "is a CPU-only trace as far as CUDA goes; record on a GPU, with ProfilerActivity.CUDA"
        : reader->has_events ? "has neither CUDA calls nor operators: it is empty, or not a trace from torch.profiler"
                             : "is JSON, but no trace from " PYTORCH_TRACER ": it has no traceEvents";
    return !cause || failure(reader->import->error, STATUS_USAGE, "%s %s", reader->import->path, cause);
}

/* The GPU of the first operation. AMD numbers it differently in the two places, which matters only if they differ. */
static const ForeignGpu *gpu_in_use(const Reader *reader) {
    bool alike = true;
    FOR_EACH (gpu, reader->gpus) {
        if (gpu->id == reader->device)
            return gpu;
        alike = alike && text_equal(gpu->name, reader->gpus.items[0].name);
    }
    return alike ? reader->gpus.items : NULL;
}

static void describe(const Reader *reader) {
    ForeignTrace *trace = reader->trace;
    const ForeignGpu *gpu = gpu_in_use(reader);
    if (gpu)
        foreign_add_gpu(trace, gpu);
    trace->started_s = reader->base_ns / 1000000000 + reader->first_call_ns / 1000000000;
    trace->whole_microseconds = !reader->has_fractions;
    trace->step_name = reader->steps ? PYTORCH_STEPS : NULL;
    if (reader->has_stacks)
        strings_add(&trace->notes,
                    "it was recorded with Python's stacks, which slow the host far more than the rest of "
                    "the profiler does; a trace without with_stack is nearer the truth");
    if (reader->rank >= 0)
        spool_write(&import_find(reader->import, 0)->spool, (SpoolRecord){SPOOL_RANK, .id = (uint64_t)reader->rank},
                    NULL);
}

bool pytorch_import(const Input *input, Import *import, ForeignTrace *trace) {
    Reader reader = {import, trace, .rank = -1};
    trace->tracer = PYTORCH_TRACER;
    bool ok = json_stream(input, &(JsonVisitor){take_value, take_object, &reader}) && check_contents(&reader);
    if (ok)
        describe(&reader);
    free(reader.gpus.items);
    return ok;
}
