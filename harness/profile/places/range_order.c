/* A merge sort: runs that fit in memory go to temporary files, and are merged as they are read. */
#include "profile/places/range_order.h"

#include "common/files.h"

#include <errno.h>

enum { RUN_RANGES = 1 << 18 };

/* Of two with the same times, a program's range is around an operator. */
static int compare_ranges(const void *a, const void *b) {
    const Range *x = a, *y = b;
    return x->start_ns != y->start_ns         ? ORDER(x->start_ns, y->start_ns)
           : x->end_ns != y->end_ns           ? ORDER(y->end_ns, x->end_ns)
           : x->is_operator != y->is_operator ? ORDER(x->is_operator, y->is_operator)
                                              : ORDER(x->id, y->id);
}

/* The last run stays in memory, so a short trace needs no file. */
static void end_run(RangeOrder *order, bool is_last) {
    SORT(order->latest, compare_ranges);
    size_t bytes = order->latest.count * sizeof(Range);
    int descriptor = is_last ? -1 : temporary_file();
    FILE *file = is_last ? fmemopen(order->latest.items, bytes, "r") : descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!file || (!is_last && (fwrite(order->latest.items, bytes, 1, file) != 1 || fflush(file) != 0)))
        order->error = errno;
    if (file)
        PUSH(order->runs, (RangeRun){file});
    order->latest.count = 0;
}

void range_order_add(RangeOrder *order, Range range) {
    PUSH(order->latest, range);
    if (order->latest.count == RUN_RANGES)
        end_run(order, false);
}

static void advance(RangeOrder *order, RangeRun *run) {
    run->has_next = fread(&run->next, sizeof run->next, 1, run->file) == 1;
    order->error = !order->error && ferror(run->file) ? EIO : order->error;
    order->earliest = NULL;
    FOR_EACH (other, order->runs)
        if (other->has_next && (!order->earliest || compare_ranges(&other->next, &order->earliest->next) < 0))
            order->earliest = other;
}

void range_order_rewind(RangeOrder *order) {
    if (order->latest.count)
        end_run(order, true);
    FOR_EACH (run, order->runs) {
        fseek(run->file, 0, SEEK_SET);
        advance(order, run);
    }
}

const Range *range_order_peek(const RangeOrder *order) {
    return order->earliest && !order->error ? &order->earliest->next : NULL;
}

void range_order_pop(RangeOrder *order) {
    advance(order, order->earliest);
}

void range_order_free(RangeOrder *order) {
    FOR_EACH (run, order->runs)
        fclose(run->file);
    free(order->runs.items);
    free(order->latest.items);
}
