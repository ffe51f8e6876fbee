#include "profile/hazards/threads.h"

#include <math.h>

/* Of their kernels. Shapes change some, and a forward pass shares up to half with its backward pass. */
static const double LEAST_SHARED = 0.8;

void threads_add(ThreadMixes *threads, const Piece *piece) {
    for (const Event *event = piece->events; event < piece->events + piece->count; event++) {
        if (event->kind != SPOOL_KERNEL || event->call_start_ns == ABSENT)
            continue;
        size_t at = 0;
        while (at < threads->count && threads->items[at].id != event->thread)
            at++;
        if (at == MOST_FOLLOWED_THREADS)
            continue;
        if (at == threads->count)
            PUSH(*threads, (ThreadMix){event->thread});
        threads->items[at].kernels++;
        threads->items[at].bins[event->name % KERNEL_BINS]++;
    }
}

size_t threads_running_step(const ThreadMixes *threads) {
    const ThreadMix *busiest = threads->items;
    FOR_EACH (thread, *threads)
        busiest = thread->kernels > busiest->kernels ? thread : busiest;
    size_t count = 0;
    FOR_EACH (thread, *threads) {
        double shared = 0;
        for (size_t bin = 0; bin < KERNEL_BINS; bin++)
            shared += fmin(thread->bins[bin] / thread->kernels, busiest->bins[bin] / busiest->kernels);
        count += shared >= LEAST_SHARED;
    }
    return count;
}
