#include "profile/hazards/series.h"

#include <search.h>

/* A few steps in a row show how a number moves, and the steps far from them whether it goes on. */
enum { MOST_IN_A_ROW = 5, MOST_SAMPLES = 40 };

void slots_number(const Piece *piece, uint32_t *counts, Slot *slots) {
    for (size_t i = 0; i < piece->count; i++)
        slots[i] = (Slot){piece->events[i].name, piece->events[i].own ? ++counts[piece->events[i].name] : 0};
    for (size_t i = 0; i < piece->count; i++)
        counts[piece->events[i].name] = 0;
}

static int compare_slots(const void *a, const void *b) {
    const Slot *x = a, *y = b;
    return x->name != y->name ? ORDER(x->name, y->name) : ORDER(x->nth, y->nth);
}

static int compare_series(const void *a, const void *b) {
    return compare_slots(a, b) ? compare_slots(a, b) : ORDER(((const Series *)a)->frame, ((const Series *)b)->frame);
}

static bool is_wanted(const Series *series, int64_t step) {
    size_t count = series->samples.count;
    if (count < MOST_IN_A_ROW)
        return true;
    const Sample *earliest = &series->samples.items[count - MOST_IN_A_ROW];
    bool is_full_row = LAST(series->samples)->step - earliest->step < MOST_IN_A_ROW;
    return count < MOST_SAMPLES && !(is_full_row && step - earliest->step < earliest->step / 2 + MOST_SAMPLES);
}

static int compare_halves(const void *a, const void *b) {
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void keep_sample(SeriesSet *set, Series *series, const Trace *trace, const Event *event, int64_t step) {
    Sample sample = {step, event->call_start_ns};
    if (!is_wanted(series, step) ||
        !stacks_read_arguments(&trace->stacks, trace->spool.file, event->correlation, &sample.arguments))
        return;
    for (size_t word = 0; word < sample.arguments.words; word++)
        if (sample.arguments.on_gpu[word])
            set_add(&set->halves, &(uint32_t){(uint32_t)sample.arguments.values[word]}, sizeof(uint32_t),
                    compare_halves);
    const Arguments *first = series->samples.count ? &series->samples.items->arguments : &sample.arguments;
    if (first->words == sample.arguments.words && first->count == sample.arguments.count)
        PUSH(series->samples, sample);
    else
        free(sample.arguments.values);
}

/* The first step sets things up, so its arguments say nothing of the others. */
void series_add(SeriesSet *set, const Trace *trace, const Piece *piece, const Slot *slots, int64_t step) {
    for (size_t i = 0; i < piece->count; i++) {
        const Event *event = &piece->events[i];
        const SpoolRecord *stack =
            event->own && !event->in_graph ? stacks_find(&trace->stacks, event->correlation) : NULL;
        if (!stack || (event->kind == SPOOL_CALL && !event->drains))
            continue;
        uint32_t frame = stacks_past_stub(&trace->stacks, stack->name, trace->spool.names.items[event->name]);
        Series wanted = {slots[i], frame, .is_kernel = event->kind == SPOOL_KERNEL};
        Series *latest = set_add(&set->frames, &wanted, sizeof wanted, compare_slots);
        latest->has_several_lines |= latest->position && frame && latest->frame && latest->frame != frame;
        latest->frame = frame;
        latest->position = step ? i + 1 : 0;
        if (event->kind == SPOOL_CALL || !step)
            continue;
        Series *series = set_add(&set->known, &wanted, sizeof wanted, compare_series);
        if (!series->position)
            PUSH(set->all, series);
        series->position = i + 1;
        keep_sample(set, series, trace, event, step);
    }
}

uint32_t series_frame(const SeriesSet *set, Slot slot) {
    const Series *series = set_find(&set->frames, &slot, compare_slots);
    return series ? series->frame : 0;
}

bool series_has_several_lines(const SeriesSet *set, Slot slot) {
    const Series *series = set_find(&set->frames, &slot, compare_slots);
    return series && series->has_several_lines;
}

bool series_has_half_address(const SeriesSet *set, uint32_t bits) {
    return set_find(&set->halves, &bits, compare_halves);
}

void series_cut(SeriesSet *set, int64_t last_step) {
    FOR_EACH (series, set->all)
        while ((*series)->samples.count && LAST((*series)->samples)->step > last_step)
            free((*series)->samples.items[--(*series)->samples.count].arguments.values);
}

static int compare_positions(const void *a, const void *b) {
    const Series *x = *(Series *const *)a, *y = *(Series *const *)b;
    return x->position != y->position ? ORDER(x->position, y->position) : compare_series(x, y);
}

void series_sort(SeriesSet *set) {
    SORT(set->all, compare_positions);
}

void series_free(SeriesSet *set) {
    FOR_EACH (series, set->all) {
        FOR_EACH (sample, (*series)->samples)
            free(sample->arguments.values);
        free((*series)->samples.items);
    }
    free((void *)set->all.items);
    tdestroy(set->known, free);
    tdestroy(set->frames, free);
    tdestroy(set->halves, free);
}

static double stride_at(const Series *series, const double *numbers, size_t i) {
    return (numbers[i] - numbers[i - 1]) / (double)(series->samples.items[i].step - series->samples.items[i - 1].step);
}

/* It may start again now and then, as an index does. Three numbers that take turns move twice by one stride. */
double steady_stride(const Series *series, const double *numbers) {
    size_t count = series->samples.count;
    for (size_t i = 1; i < count; i++) {
        size_t moves = 0;
        int64_t steps = 0;
        for (size_t j = 1; j < count; j++) {
            bool agrees = stride_at(series, numbers, j) == stride_at(series, numbers, i);
            moves += agrees;
            steps += agrees ? series->samples.items[j].step - series->samples.items[j - 1].step : 0;
        }
        if (stride_at(series, numbers, i) != 0 && moves > 1 && steps > 2 && (double)moves > MOST * (double)(count - 1))
            return stride_at(series, numbers, i);
    }
    return 0;
}
