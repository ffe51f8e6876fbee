/* Turns the rows of /hazards into one hazard for each remedy, with its lines and its evidence. */
#include "profile/advice/adviser.h"

#include "profile/places/time_parts.h"

const char *const hazard_ids[HAZARD_KINDS] = {"value", "shape", "address", "sequence", "threads"};

static const Topic topics[SIGN_COUNT] = {[SIGN_REAL] = TOPIC_VALUE,
                                         [SIGN_WHOLE] = TOPIC_VALUE,
                                         [SIGN_SIZES] = TOPIC_BUCKETS,
                                         [SIGN_GROWS] = TOPIC_GROWING,
                                         [SIGN_SIZES_FROM_DATA] = TOPIC_PIECES,
                                         [SIGN_LAST_SIZES] = TOPIC_LAST_STEP,
                                         [SIGN_FORMS] = TOPIC_BUCKETS,
                                         [SIGN_WALKS] = TOPIC_ADDRESS,
                                         [SIGN_FRESH] = TOPIC_ADDRESS,
                                         [SIGN_ALTERNATES] = TOPIC_ADDRESS,
                                         [SIGN_UPLOAD] = TOPIC_ADDRESS,
                                         [SIGN_SEQUENCE] = TOPIC_PIECES,
                                         [SIGN_THREADS] = TOPIC_THREADS};

/* With as many digits as it takes to tell them apart. */
static const char *examples_of(const HazardRow *row, bool is_whole) {
    int digits = is_whole ? 17 : 4;
    while (digits < 17 && text_equal(phrase("%.*g", digits, row->first), phrase("%.*g", digits, row->second)))
        digits++;
    digits += digits > 4 && digits < 17;
    const char *two = phrase("%.*g, then %.*g", digits, row->first, digits, row->second);
    return row->last == row->second ? two : phrase("%s, and later %.*g", two, digits, row->last);
}

static const char *evidence_of(const HazardRow *row, HazardSign sign, const char *operation) {
    bool is_kernel = !text_starts(row->operation, SPOOL_DEVICE_COPY) &&
                     !text_equal(row->operation, spool_operation_name(SPOOL_FILL));
    const char *subject = is_kernel ? operation : phrase("a %s", operation);
    const char *argument = is_kernel ? phrase("argument %d of %s", row->argument, operation) : subject;
    const char *sizes = phrase("%s has %.0f %s in one step and %.0f in another", subject, row->first,
                               is_kernel ? "threads" : "bytes", row->second);
    long long count = row->count;
    switch (sign) {
    case SIGN_REAL:
    case SIGN_WHOLE:
        return phrase("A value changes: %s holds %s.", argument, examples_of(row, sign == SIGN_WHOLE));
    case SIGN_SIZES:
        return phrase("The steps have %lld shapes: %s.", count, sizes);
    case SIGN_GROWS:
        return phrase("A shape grows, through %lld sizes: %s.", count, sizes);
    case SIGN_SIZES_FROM_DATA:
        return phrase("The steps have %lld shapes, which follow a read of the data: %s.", count, sizes);
    case SIGN_LAST_SIZES:
        return phrase(
            "Only the end of the run has another shape, as a last batch or an evaluation after the loop does: %s.",
            sizes);
    case SIGN_FORMS:
        return phrase("The steps have %lld sets of kernels, as changing shapes give; only some launch %s.", count,
                      subject);
    case SIGN_WALKS:
        return phrase("An address in %s moves by %.0f bytes a step.", argument, row->first);
    case SIGN_FRESH:
        return phrase("An address in %s had %lld values, each an input of its own.", argument, count);
    case SIGN_ALTERNATES:
        return phrase("An address in %s changes from step to step.", argument);
    case SIGN_UPLOAD:
        return "The step uploads an input that is new each time.";
    case SIGN_SEQUENCE:
        return phrase("The kernels depend on the data: %lld of %.0f steps differ from the usual one, at no fixed "
                      "interval, from %s on.",
                      count, row->first, subject);
    default:
        return phrase("%lld threads run the step, and would share one graph's inputs and outputs.", count);
    }
}

static void add_hazard(Adviser *adviser, const HazardRow *row, HazardSign sign) {
    const Results *results = adviser->results;
    const FrameRow *stack = frame_at(results, row->frame), *read = frame_at(results, row->read_frame);
    const char *operation = phrase_of(adviser->name_form(row->operation));
    Hazard wanted = {.kind = hazard_signs[sign].kind};
    wanted.advice = advice_on(adviser, topics[sign], (Where){0}, evidence_of(row, sign, operation));
    wanted.in_optimiser = wanted.kind == HAZARD_VALUE && phase_of(results, stack) == ACTIVITY_OPTIMISER;
    size_t at = 0;
    while (at < adviser->actions.hazards.count &&
           (adviser->actions.hazards.items[at].kind != wanted.kind ||
            adviser->actions.hazards.items[at].in_optimiser != wanted.in_optimiser))
        at++;
    if (at == adviser->actions.hazards.count)
        PUSH(adviser->actions.hazards, wanted);
    adviser->actions.hazards.items[at].copies +=
        sign != SIGN_UPLOAD && !wanted.in_optimiser; /* an upload is made anyway */
    Where *where = &adviser->actions.hazards.items[at].advice.where;
    if (read && topics[sign] == TOPIC_PIECES)
        where_add(where, stack_phrase(adviser, read));
    if (sign == SIGN_THREADS)
        *where = place_of_launches(adviser);
    else if (stack || !where->places[0])
        where_add(where, stack ? stack_phrase(adviser, stack) : phrase("at %s", operation));
}

static bool has_loader(const Adviser *adviser) {
    for (size_t i = 0; i < adviser->step.count; i++)
        if (owner_of_stack(adviser, LOADER_FILES, adviser->sites[i].pause))
            return true;
    return false;
}

/* A framework makes its pageable inputs and its loader's batches anew, wherever they happen to lie. */
static void add_new_inputs(Adviser *adviser) {
    bool loads = has_loader(adviser);
    for (size_t i = 0; i < adviser->step.count; i++) {
        const FrameRow *stack = adviser->sites[i].call;
        if (loads ? spool_is_upload(row_name(adviser, i)) : text_equal(row_name(adviser, i), SPOOL_PAGEABLE_UPLOAD))
            add_hazard(adviser,
                       &(HazardRow){.operation = (char *)row_name(adviser, i),
                                    .frame = stack ? (int32_t)(stack - adviser->results->frames.items) : ABSENT,
                                    .read_frame = ABSENT},
                       SIGN_UPLOAD);
    }
}

static bool is_frameworks_own(const Adviser *adviser, const HazardRow *row, HazardSign sign) {
    const FrameRow *stack = frame_at(adviser->results, row->frame);
    return sign == SIGN_ALTERNATES
               ? adviser->has_allocator
               : hazard_signs[sign].kind == HAZARD_VALUE && owner_of_stack(adviser, REPLAYING_FILES, stack);
}

void list_hazards(Adviser *adviser) {
    if (adviser->prediction && adviser->prediction->is_graph)
        return;
    FOR_EACH (row, adviser->results->hazards) {
        HazardSign sign = sign_of_row(row);
        if (row->case_row == adviser->case_row && sign != SIGN_COUNT && !is_frameworks_own(adviser, row, sign))
            add_hazard(adviser, row, sign);
    }
    if (adviser->has_allocator)
        add_new_inputs(adviser);
    /* What the framework has no words for, its way of doing without launches does not freeze. */
    size_t kept = 0;
    FOR_EACH (hazard, adviser->actions.hazards)
        if (hazard->advice.remedy)
            adviser->actions.hazards.items[kept++] = *hazard;
    adviser->actions.hazards.count = kept;
}
