#include "profile/hazards/recycling.h"

#include <search.h>
#include <sys/param.h>

static int compare_by_address(const void *a, const void *b) {
    const Use *x = a, *y = b;
    return x->address != y->address ? ORDER(x->address, y->address) : ORDER(x->step, y->step);
}

static int compare_by_step(const void *a, const void *b) {
    const Use *x = a, *y = b;
    return x->step != y->step ? ORDER(x->step, y->step) : ORDER(x->address, y->address);
}

static Use *find(const Uses *uses, const Sample *sample, size_t word, __compar_fn_t compare) {
    Use wanted = {sample->arguments.values[word], sample->step};
    bool may_be_there = uses->count && sample->arguments.on_gpu[word];
    return may_be_there ? bsearch(&wanted, uses->items, uses->count, sizeof wanted, compare) : NULL;
}

Use *use_of(const Uses *uses, const Sample *sample, size_t word) {
    return find(uses, sample, word, compare_by_address);
}

/* Every address of each step, once, by step. */
static Uses list_uses(const SeriesSet *set) {
    Uses uses = {0};
    void *known = NULL;
    FOR_EACH (series, set->all) {
        FOR_EACH (sample, (*series)->samples) {
            for (size_t word = 0; word < sample->arguments.words; word++) {
                Use use = {sample->arguments.values[word], sample->step};
                if (!sample->arguments.on_gpu[word] || set_find(&known, &use, compare_by_step))
                    continue;
                set_add(&known, &use, sizeof use, compare_by_step);
                PUSH(uses, use);
            }
        }
    }
    tdestroy(known, free);
    SORT(uses, compare_by_step);
    return uses;
}

static bool moves(Operand operand) {
    uint64_t first = 0;
    FOR_EACH (sample, operand.series->samples) {
        uint64_t address = sample->arguments.on_gpu[operand.word] ? sample->arguments.values[operand.word] : first;
        first = first ? first : address;
        if (address != first)
            return true;
    }
    return false;
}

/* No launch says how large an operand is. It ends by the next address of its step, and just there if the least such
 * distance comes twice. */
static uint64_t known_bytes(const Uses *uses, Operand operand) {
    uint64_t least = UINT64_MAX;
    bool repeats = false;
    FOR_EACH (sample, operand.series->samples) {
        const Use *use = find(uses, sample, operand.word, compare_by_step);
        if (!use || use == LAST(*uses) || use[1].step != use->step)
            continue;
        uint64_t bytes = use[1].address - use->address;
        repeats = bytes > least ? repeats : bytes == least;
        least = MIN(least, bytes);
    }
    return repeats ? least : 1;
}

static void add_operand(const Uses *uses, Operand operand) {
    uint64_t bytes = known_bytes(uses, operand);
    FOR_EACH (sample, operand.series->samples) {
        Use *use = find(uses, sample, operand.word, compare_by_step);
        if (!use)
            continue;
        use->operand = use->bytes ? use->operand : operand;
        use->bytes = MAX(use->bytes, bytes);
    }
}

static bool is_elsewhere(const Use *use, int64_t step) {
    FOR_EACH (sample, use->operand.series->samples)
        if (sample->step == step && sample->arguments.on_gpu[use->operand.word])
            return sample->arguments.values[use->operand.word] != use->address;
    return false;
}

/* A step may read the input of the one before it, and an input may come again. */
static bool share_memory(const Use *lower, const Use *upper) {
    return llabs(lower->step - upper->step) > 1 &&
           (lower->address != upper->address || is_elsewhere(lower, upper->step) || is_elsewhere(upper, lower->step));
}

Uses uses_find(const SeriesSet *set) {
    Uses uses = list_uses(set);
    FOR_EACH (series, set->all)
        for (size_t word = 0; (*series)->samples.count && word < (*series)->samples.items->arguments.words; word++)
            if (moves((Operand){*series, word}))
                add_operand(&uses, (Operand){*series, word});
    size_t kept = 0;
    FOR_EACH (use, uses)
        if (use->bytes)
            uses.items[kept++] = *use;
    uses.count = kept;
    SORT(uses, compare_by_address);
    FOR_EACH (lower, uses)
        for (Use *upper = lower + 1; upper <= LAST(uses) && upper->address < lower->address + lower->bytes; upper++)
            if (share_memory(lower, upper))
                lower->is_recycled = upper->is_recycled = true;
    return uses;
}
