/* The actions against calls that make the host wait for the GPU, or that block a capture. */
#include "profile/advice/action_rules.h"

#include "profile/model/tracer_cost.h"
#include "trace/calls.h"

#include <math.h>

typedef enum { FOR_UPLOAD, FOR_RESULT, FOR_MEMORY, FOR_NOTHING, WITHOUT_STREAM, FOR_POOL, PURPOSES } Purpose;

typedef struct {
    RowList rows;
    double ns;
    bool blocks;
} Waits;

static double trimming_ns(const Adviser *adviser, size_t wait) {
    return sample_value(adviser->results, adviser->case_row, phrase(CUDA_CALL_METRIC "%s", row_name(adviser, wait)));
}

/* A wait that follows a copy is that copy's. */
static Purpose purpose_of(const Adviser *adviser, size_t row) {
    const TypicalRow *rows = adviser->step.items;
    if (is_blocker(&rows[row]))
        return WITHOUT_STREAM;
    if (call_kind(row_name(adviser, row)) == CALL_ALLOCATE)
        return FOR_MEMORY;
    if (is_worthwhile(adviser, trimming_ns(adviser, row)))
        return FOR_POOL;
    while (row > 0 && !is_operation(&rows[row]))
        row--;
    const char *name = row_name(adviser, row);
    return spool_is_upload(name)                                                       ? FOR_UPLOAD
           : text_equal(name, SPOOL_PAGEABLE_COPY) || text_equal(name, SPOOL_DOWNLOAD) ? FOR_RESULT
                                                                                       : FOR_NOTHING;
}

typedef struct {
    const char *title, *remedy;
} Words;

static Words words_for(const Adviser *adviser, Purpose purpose, bool is_pageable) {
    static const Words plain[PURPOSES] = {
        [FOR_UPLOAD] = {"Pin the memory that is uploaded",
                        "Allocate it with cudaMallocHost, copy with cudaMemcpyAsync, and do not wait for the copy."},
        [FOR_RESULT] =
            {"Stop reading a result in every step",
             "Decide on the GPU, or copy into pinned memory with cudaMemcpyAsync and look at it a step later."},
        [FOR_MEMORY] = {"Allocate once, outside the loop",
                        "Keep the buffers from step to step, or use cudaMallocAsync and cudaFreeAsync."},
        [FOR_NOTHING] = {"Take the waits out of the step",
                         "Work in one stream keeps its order without them. Wait only where the host needs a result."},
        [WITHOUT_STREAM] = {"Move the copies and fills into the step's stream",
                            "Use cudaMemcpyAsync and cudaMemsetAsync, with that stream."},
        [FOR_POOL] = {"Let the memory pool keep its memory",
                      "Raise its cudaMemPoolAttrReleaseThreshold with cudaMemPoolSetAttribute."}};
    static const Words pytorch[PURPOSES] = {
        [FOR_UPLOAD] = {"Pin the memory that is uploaded",
                        "Give the DataLoader pin_memory=True, or call pin_memory() on the tensor, and copy with "
                        "non_blocking=True. Make a constant on the GPU once, outside the loop."},
        [FOR_RESULT] =
            {"Move the .item() out of the loop",
             "An .item(), a .cpu(), an `if` on a tensor and an index by a mask all wait. Keep the value on the "
             "GPU, choose with torch.where, and read it every so many steps."},
        [FOR_MEMORY] = {"Let PyTorch keep its memory",
                        "Do not call torch.cuda.empty_cache() in the loop, and keep the tensors' sizes the same."},
        [FOR_NOTHING] = {
            "Take the waits out of the step",
            "Remove torch.cuda.synchronize() and the like. PyTorch waits by itself where a result is read."}};
    Words words = adviser->framework == PYTORCH && pytorch[purpose].title ? pytorch[purpose] : plain[purpose];
    if (purpose == FOR_UPLOAD && !is_pageable)
        return (Words){"Stop waiting for the upload",
                       adviser->framework == PYTORCH ? "Copy with non_blocking=True."
                                                     : "Copy with cudaMemcpyAsync, in the stream that uses the data."};
    return words;
}

/* Without its waits the host runs ahead, until either it or the GPU sets the pace. */
static double gain_of(const Adviser *adviser, double waiting_ns, double all_waiting_ns) {
    double busy_ns = adviser->prediction ? adviser->prediction->graph_ns.centre
                                         : mean_value(adviser->results, adviser->case_row, "step_busy");
    double longest_ns = adviser->step_ns; /* since the gain is a bound, only the tracer's least cost comes off */
    if (!(sample_value(adviser->results, adviser->case_row, "step_untraced") > 0))
        longest_ns = fmax(longest_ns, mean_value(adviser->results, adviser->case_row, "step") -
                                          tracer_step_ns(adviser->results, adviser->case_row, INFINITY));
    return all_waiting_ns > 0 ? fmin(all_waiting_ns, longest_ns - busy_ns) * waiting_ns / all_waiting_ns : 0;
}

/* A library's own loop, such as that of generate(), has waits that its user cannot move. */
static bool is_users_to_move(const Adviser *adviser, size_t row) {
    const FrameRow *stack = adviser->sites[row].call;
    return !library_frame(adviser->results, stack) || !frame_within(adviser->results, stack, GENERATE_FILE);
}

void advise_on_waits(Adviser *adviser) {
    static const ActionId ids[PURPOSES] = {ACTION_PIN,          ACTION_STOP_READING, ACTION_ALLOCATE_ONCE,
                                           ACTION_REMOVE_WAITS, ACTION_OWN_STREAM,   ACTION_KEEP_POOL};
    static const char *const purposes[PURPOSES] = {
        "for a copy to the GPU", "for a copy to the host", "to allocate or free", "with nothing copied before",
        [FOR_POOL] = "in which cudaMallocAsync's pool gives back what it must then take again"};
    Waits waits[PURPOSES] = {0};
    KernelSpan span = kernel_span(adviser->step);
    bool is_pageable = false;
    double all_ns = 0;
    for (size_t i = 0; i < adviser->step.count; i++) {
        const TypicalRow *row = &adviser->step.items[i];
        is_pageable |= text_equal(row_name(adviser, i), SPOOL_PAGEABLE_UPLOAD);
        if (is_operation(row) || !is_users_to_move(adviser, i))
            continue;
        Waits *group = &waits[purpose_of(adviser, i)];
        PUSH(group->rows, i);
        group->ns += is_wait(row) ? (double)row->duration_ns : 0;
        all_ns += is_wait(row) ? (double)row->duration_ns : 0;
        group->blocks |= i > span.first && i < span.last;
    }
    for (Purpose purpose = 0; purpose < PURPOSES; purpose++) {
        AUTO_FREE RowList rows = waits[purpose].rows;
        if (!rows.count)
            continue;
        Words words = words_for(adviser, purpose, is_pageable);
        double count = (double)rows.count;
        advise(
            adviser,
            (Action){ids[purpose],
                     .ns = purpose == FOR_POOL ? mean_value(adviser->results, adviser->case_row, "step_cuda")
                                               : gain_of(adviser, waits[purpose].ns, all_ns),
                     .is_bound = true, .for_capture = adviser->captures && waits[purpose].blocks},
            words.title, where_rows(adviser, rows),
            purpose == WITHOUT_STREAM
                ? phrase("A step has %s without a stream, which no capture allows.",
                         count_phrase(count, "copy or fill", "copies or fills"))
                : phrase("A step has %s %s, of %s in all, and the host launches nothing meanwhile.",
                         count_phrase(count, "wait", "waits"),
                         purpose == FOR_UPLOAD && is_pageable ? "for a copy from pageable memory" : purposes[purpose],
                         time_phrase(waits[purpose].ns)),
            words.remedy);
    }
}
