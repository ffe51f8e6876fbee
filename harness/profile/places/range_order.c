/* A merge sort: runs that fit in memory go to a temporary file, and are merged as they are read. */
#include "profile/places/range_order.h"

#include "common/files.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

enum { RUN_RANGES = 1 << 18, BLOCK_RANGES = 1024 };

/* Of two with the same times, a program's range is around an operator. */
static int compare_ranges(const void *a, const void *b) {
    const Range *x = a, *y = b;
    return x->start_ns != y->start_ns         ? ORDER(x->start_ns, y->start_ns)
           : x->end_ns != y->end_ns           ? ORDER(y->end_ns, x->end_ns)
           : x->is_operator != y->is_operator ? ORDER(x->is_operator, y->is_operator)
                                              : ORDER(x->id, y->id);
}

static void write_run(RangeOrder *order) {
    Ranges *ranges = &order->unsorted;
    SORT(*ranges, compare_ranges);
    int descriptor = order->file ? -1 : temporary_file();
    if (descriptor >= 0)
        order->file = fdopen(descriptor, "w+");
    if (!order->file || fwrite(ranges->items, sizeof(Range), ranges->count, order->file) != ranges->count ||
        fflush(order->file) != 0)
        order->error = errno;
    size_t first = order->runs.count ? LAST(order->runs)->end : 0;
    PUSH(order->runs, (RangeRun){first, .end = first + ranges->count});
    ranges->count = 0;
}

void range_order_add(RangeOrder *order, Range range) {
    PUSH(order->unsorted, range);
    if (order->unsorted.count == RUN_RANGES)
        write_run(order);
}

static void read_block(RangeOrder *order, RangeRun *run) {
    if (!run->block.items)
        run->block.items = allocate(BLOCK_RANGES, sizeof(Range));
    run->taken = 0;
    run->block.count = MIN(run->end - run->next, BLOCK_RANGES);
    size_t bytes = run->block.count * sizeof(Range);
    if (!order->error &&
        pread(fileno(order->file), run->block.items, bytes, (off_t)(run->next * sizeof(Range))) != (ssize_t)bytes)
        order->error = EIO;
    run->next += run->block.count;
}

static const Range *head_of(const RangeRun *run) {
    return run && run->taken < run->block.count ? &run->block.items[run->taken] : NULL;
}

static void find_earliest(RangeOrder *order) {
    order->earliest = NULL;
    FOR_EACH (run, order->runs)
        if (!order->error && head_of(run) &&
            (!order->earliest || compare_ranges(head_of(run), head_of(order->earliest)) < 0))
            order->earliest = run;
}

/* The last run stays in memory, as one block, so a short trace needs no file. */
void range_order_rewind(RangeOrder *order) {
    if (order->unsorted.count) {
        SORT(order->unsorted, compare_ranges);
        PUSH(order->runs, (RangeRun){.block = order->unsorted});
        order->unsorted = (Ranges){0};
    }
    FOR_EACH (run, order->runs) {
        run->next = run->first;
        run->taken = 0;
        if (run->next < run->end)
            read_block(order, run);
    }
    find_earliest(order);
}

const Range *range_order_peek(const RangeOrder *order) {
    return head_of(order->earliest);
}

void range_order_pop(RangeOrder *order) {
    RangeRun *run = order->earliest;
    if (++run->taken == run->block.count && run->next < run->end)
        read_block(order, run);
    find_earliest(order);
}

void range_order_free(RangeOrder *order) {
    if (order->file)
        fclose(order->file);
    FOR_EACH (run, order->runs)
        free(run->block.items);
    free(order->runs.items);
    free(order->unsorted.items);
}
