#include "profile/hazards/variants.h"

#include <search.h>
#include <sys/param.h>

/* These bound the memory. */
enum { MOST_VARIANTS = 100000, MOST_KEPT = 1000, MOST_ITEMS = 1000000 };

/* Fewer steps that differ are events, such as a checkpoint, and no branch. */
enum { LEAST_ODD_STEPS = 3 };

ORDER_BY(compare_hashes, Variant, hash)

static int compare_items(const void *a, const void *b) {
    const Item *x = a, *y = b;
    return x->slot.name != y->slot.name ? ORDER(x->slot.name, y->slot.name) : ORDER(x->size, y->size);
}

static int compare_fully(const void *a, const void *b) {
    return compare_items(a, b) ? compare_items(a, b) : ORDER(((const Item *)a)->position, ((const Item *)b)->position);
}

static bool is_item(const Trace *trace, const Event *event) {
    return event->own && event->kind != SPOOL_CALL && !trace->facts.items[event->name].downloads;
}

static void list_items(Variant *variant, const Trace *trace, const Piece *piece, const Slot *slots) {
    Slot read = {0};
    bool has_kernel = false, has_download = false;
    for (size_t i = 0; i < piece->count; i++) {
        const Event *event = &piece->events[i];
        has_kernel |= event->kind == SPOOL_KERNEL;
        has_download |= has_kernel && event->own && event->token & TOKEN_DOWNLOADS;
        if (has_download && event->own && (event->drains || event->is_read)) {
            read = slots[i];
            has_download = false;
        }
        if (is_item(trace, event))
            PUSH(variant->items, (Item){slots[i], read, event->size, i, event->kind == SPOOL_COPY});
    }
    variant->last_read = read;
    SORT(variant->items, compare_fully);
}

/* SplitMix64's finaliser, so that a sum of these tells sets apart. */
static uint64_t mixed(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

void variants_add(Variants *variants, const Trace *trace, const Piece *piece, const Slot *slots, int64_t number) {
    Variant wanted = {0};
    uint64_t sum = 0;
    for (const Event *event = piece->events; event < piece->events + piece->count; event++) {
        wanted.hash += is_item(trace, event) ? mixed(mixed(event->name + 1) + event->size) : 0;
        sum += is_item(trace, event) ? event->size : 0;
    }
    variants->rises += variants->steps && sum > variants->last_sum;
    variants->falls += variants->steps && sum < variants->last_sum;
    variants->last_sum = sum;
    variants->steps++;
    variants->rest.items.count = 0;
    if (variants->count == MOST_VARIANTS)
        return;
    Variant *variant = set_add(&variants->known, &wanted, sizeof wanted, compare_hashes);
    int64_t gap = variants->steps - variant->last_step;
    if (!variant->steps++) {
        variants->count++;
        if (variants->kept.count < MOST_KEPT && variants->items < MOST_ITEMS) {
            list_items(variant, trace, piece, slots);
            variants->items += variant->items.count;
            PUSH(variants->kept, variant);
        }
    } else if (!variant->least_gap || gap <= variant->least_gap) {
        variant->least_gaps = gap == variant->least_gap ? variant->least_gaps + 1 : 1;
        variant->least_gap = gap;
    }
    variant->last_step = variants->steps;
    variant->last_number = number;
}

void variants_add_rest(Variants *variants, const Trace *trace, const Piece *piece, const Slot *slots) {
    if (!variants->rest.items.count)
        list_items(&variants->rest, trace, piece, slots);
}

/* It comes every so many steps, as a log does, which a program can keep apart from its graph. */
static bool is_regular(const Variant *variant) {
    return variant->least_gap > 1 && (double)variant->least_gaps > MOST * (double)(variant->steps - 1);
}

/* How a variant differs from the usual one. */
typedef struct {
    const Item *resized, *was; /* its first operation that has another size there, and that one; or NULL */
    const Item *first;         /* of those that only one of the two has */
    size_t count, repeats;     /* of those; and of those that the other has too, but less often */
} Difference;

static const Item *earlier(const Item *a, const Item *b) {
    return !a || (b && b->position < a->position) ? b : a;
}

static Difference difference_of(const Variant *usual, const Variant *other) {
    Difference difference = {0};
    const Item *x = usual->items.items, *y = other->items.items, *missing = NULL, *extra = NULL, *shared = NULL;
    for (size_t i = 0, j = 0; i < usual->items.count || j < other->items.count;) {
        int order = i == usual->items.count ? 1 : j == other->items.count ? -1 : compare_items(&x[i], &y[j]);
        missing = order < 0 ? &x[i] : missing;
        extra = order > 0 ? &y[j] : extra;
        difference.first = earlier(difference.first, order < 0 ? missing : order > 0 ? extra : NULL);
        const Item *surplus = order < 0 ? &x[i] : &y[j];
        difference.count += order != 0;
        difference.repeats += order != 0 && shared && compare_items(shared, surplus) == 0;
        shared = order == 0 ? surplus : shared;
        if (missing && extra && missing->slot.name == extra->slot.name && earlier(difference.resized, extra) == extra) {
            difference.resized = extra;
            difference.was = missing;
        }
        i += order <= 0;
        j += order >= 0;
    }
    return difference;
}

static Found found_at(HazardSign sign, const SeriesSet *set, const Item *item, const Item *fallback, int64_t count) {
    uint32_t frame = series_frame(set, item->slot);
    return (Found){sign, item->slot.name, frame ? frame : series_frame(set, fallback->slot),
                   series_frame(set, item->read), .count = count};
}

/* The same kernel from another line is other work, and not the same work in another shape. Nor is it where a part of
 * the step runs more or less often, and a few sizes follow from that. */
static bool is_other_shape(const SeriesSet *set, Difference difference) {
    return difference.resized->is_copy ||
           (!series_has_several_lines(set, difference.resized->slot) && 2 * difference.repeats <= difference.count);
}

/* What the variants other than the usual one add up to. */
typedef struct {
    Difference shape;
    const Item *branch;
    int64_t resized_steps, odd_steps, branch_steps, other_variants;
    bool only_forms_change, recurs; /* the second if another size comes twice, or before a usual step */
} Survey;

static Survey survey_variants(const Variants *variants, const SeriesSet *set, const Variant *usual) {
    Survey survey = {0};
    FOR_EACH (pointer, variants->kept) {
        const Variant *other = *pointer;
        Difference difference = difference_of(usual, other);
        if (difference.resized && !is_other_shape(set, difference))
            difference.resized = NULL;
        survey.resized_steps += difference.resized ? other->steps : 0;
        survey.recurs |= difference.resized && (other->steps > 1 || other->last_step < usual->last_step);
        survey.other_variants += other != usual && !difference.resized;
        if (difference.resized && earlier(survey.shape.resized, difference.resized) == difference.resized)
            survey.shape = difference;
        if (difference.resized || !difference.first || is_regular(other))
            continue;
        survey.odd_steps += other->steps;
        survey.only_forms_change |= other->items.count == usual->items.count && !variants->last_sum;
        survey.branch = other->steps > survey.branch_steps ? difference.first : survey.branch;
        survey.branch_steps = MAX(survey.branch_steps, other->steps);
    }
    return survey;
}

/* A last batch may change so many kernels that it is taken for no step, but it still has over half of their names. */
static Difference difference_of_rest(const Variants *variants, const SeriesSet *set, const Variant *usual) {
    const Item *x = usual->items.items, *y = variants->rest.items.items;
    size_t shared = 0;
    for (size_t i = 0, j = 0; i < usual->items.count && j < variants->rest.items.count;) {
        int order = ORDER(x[i].slot.name, y[j].slot.name);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    Difference difference = difference_of(usual, &variants->rest);
    bool is_step = 2 * shared > usual->items.count && difference.resized && is_other_shape(set, difference);
    return is_step ? difference : (Difference){0};
}

/* The bytes of a copy tell its shapes apart exactly, whereas a grid may serve several. */
static int64_t count_shapes(const Variants *variants, const Survey *survey, bool by_copy) {
    if (!by_copy)
        return (int64_t)variants->count - survey->other_variants;
    Slot slot = survey->shape.resized->slot;
    void *sizes = NULL;
    int64_t count = 0;
    FOR_EACH (variant, variants->kept) {
        FOR_EACH (item, (*variant)->items) {
            bool is_new =
                item->slot.name == slot.name && item->slot.nth == slot.nth && !set_find(&sizes, item, compare_items);
            count += is_new;
            if (is_new)
                set_add(&sizes, item, sizeof *item, compare_items);
        }
    }
    tdestroy(sizes, free);
    return MAX(count, 2);
}

/* A library picks its kernels by the shapes, so where mostly those change, other kernels are no further news. In a
 * trace without sizes, that is all that shows of them. */
void variants_judge(const Variants *variants, const Trace *trace, SeriesSet *set, Founds *founds) {
    if (!variants->kept.count)
        return;
    const Variant *usual = variants->kept.items[0];
    FOR_EACH (variant, variants->kept)
        usual = (*variant)->steps > usual->steps ? *variant : usual;
    Survey survey = survey_variants(variants, set, usual);
    const Item *resized = survey.shape.resized;
    bool branches = survey.branch && survey.odd_steps >= LEAST_ODD_STEPS;
    Difference last = resized ? survey.shape : difference_of_rest(variants, set, usual);
    if (last.resized && !survey.recurs && !branches && (double)usual->steps > MOST * (double)variants->steps &&
        trace_has_end(trace)) {
        PUSH(*founds, found_at(SIGN_LAST_SIZES, set, last.resized, last.was, MAX(survey.resized_steps, 1)));
        LAST(*founds)->examples[0] = (double)last.was->size;
        LAST(*founds)->examples[1] = (double)last.resized->size;
        series_cut(set, usual->last_number);
    } else if (resized && !(branches && survey.odd_steps > survey.resized_steps)) {
        bool grows = variants->rises > 1 && (double)variants->falls < (1 - MOST) * (double)variants->rises;
        HazardSign sign = grows ? SIGN_GROWS : resized->read.nth ? SIGN_SIZES_FROM_DATA : SIGN_SIZES;
        PUSH(*founds, found_at(sign, set, resized, survey.shape.was,
                               count_shapes(variants, &survey, resized->is_copy && !grows)));
        LAST(*founds)->examples[0] = (double)survey.shape.was->size;
        LAST(*founds)->examples[1] = (double)resized->size;
    } else if (branches) {
        PUSH(*founds, survey.only_forms_change
                          ? found_at(SIGN_FORMS, set, survey.branch, survey.branch, (int64_t)variants->count)
                          : found_at(SIGN_SEQUENCE, set, survey.branch, survey.branch, survey.odd_steps));
        LAST(*founds)->examples[0] = (double)variants->steps;
        if (!survey.branch->read.nth) /* then the step before may have decided */
            LAST(*founds)->read_frame = series_frame(set, usual->last_read);
    }
}

void variants_free(Variants *variants) {
    FOR_EACH (variant, variants->kept)
        free((*variant)->items.items);
    free((void *)variants->kept.items);
    free(variants->rest.items.items);
    tdestroy(variants->known, free);
}
