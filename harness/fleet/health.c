#include "fleet/health.h"

#include "render/page.h"

enum { MOST_LINES = 20, MOST_HOSTS = 4 };

void tally_add(Tally *tally, const char *text, const FolderRun *run) {
    if (!*text)
        return;
    size_t at = 0;
    while (at < tally->count && !text_equal(tally->items[at].text, text))
        at++;
    if (at == tally->count)
        PUSH(*tally, (TallyEntry){.text = phrase("%s", text)});
    tally->items[at].gpus++;
    strings_intern(&tally->items[at].hosts, run_host(run));
}

static int commonest_first(const void *a, const void *b) {
    const TallyEntry *x = a, *y = b;
    return x->gpus != y->gpus ? ORDER(y->gpus, x->gpus) : strcmp(x->text, y->text);
}

void tally_take_lines(Tally *tally, const char *prefix, Strings *lines) {
    SORT(*tally, commonest_first);
    FOR_EACH (entry, *tally) {
        AUTO_FREE char *hosts = entry->hosts.count > MOST_HOSTS ? text_format("%zu nodes", entry->hosts.count)
                                                                : strings_join(&entry->hosts, ", ");
        if (entry - tally->items < MOST_LINES)
            PUSH(*lines, text_format("%s%s (%zu GPU%s on %s)", prefix, entry->text, entry->gpus,
                                     entry->gpus == 1 ? "" : "s", hosts));
        strings_free(&entry->hosts);
    }
    if (tally->count > MOST_LINES)
        PUSH(*lines, text_format("%sand %zu more", prefix, tally->count - MOST_LINES));
    free(tally->items);
    *tally = (Tally){0};
}

/* Boyer and Moore's vote: the value that most runs have, if there is one. */
static const char *likely_majority(const RunList *runs, const char *name) {
    const char *leader = "";
    size_t lead = 0;
    FOR_EACH (run, *runs) {
        const char *value = facts_get(&(*run)->machine, name);
        leader = lead ? leader : value;
        lead = text_equal(value, leader) ? lead + 1 : lead - 1;
    }
    return leader;
}

Facts usual_facts(const RunList *runs) {
    static const char *const own[] = {"host", "gpu_uuid", "gpu_bus_id", "numa_node", "CUDA_VISIBLE_DEVICES"};
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        strings_add(&names, own[i]);
    FOR_EACH (run, *runs)
        FOR_EACH (fact, (*run)->machine)
            strings_intern(&names, fact->name);
    Facts usual = {0};
    for (size_t i = COUNT_OF(own); i < names.count; i++) {
        const char *value = likely_majority(runs, names.items[i]);
        size_t agreeing = 0;
        FOR_EACH (run, *runs)
            agreeing += text_equal(facts_get(&(*run)->machine, names.items[i]), value);
        if (3 * agreeing >= 2 * runs->count)
            facts_set(&usual, names.items[i], value);
    }
    return usual;
}

const char *unusual_facts(const FolderRun *run, const Facts *usual) {
    Strings list = {0};
    FOR_EACH (fact, *usual) {
        const char *value = facts_get(&run->machine, fact->name);
        if (!text_equal(value, fact->value))
            PUSH(list, text_format("%s %s, not %s", fact->name, *value ? value : "unset",
                                   *fact->value ? fact->value : "unset"));
    }
    return joined_text(&list, "; ");
}

static void add_short_nodes(const RunList *runs, Strings *lines) {
    AUTO_FREE RunList firsts = {0};
    AUTO_FREE Numbers counts = {0}, sorted = {0};
    FOR_EACH (run, *runs) {
        if (run == runs->items || !text_equal(run_host(run[-1]), run_host(*run))) {
            PUSH(firsts, *run);
            PUSH(counts, 0);
        }
        ++*LAST(counts);
    }
    FOR_EACH (count, counts)
        PUSH(sorted, *count);
    numbers_sort(&sorted);
    for (size_t i = 0; i < counts.count; i++)
        if (counts.items[i] < sorted.items[sorted.count / 2])
            PUSH(*lines, text_format("SHORT: %s has files for %.0f of the usual %.0f GPUs", run_host(firsts.items[i]),
                                     counts.items[i], sorted.items[sorted.count / 2]));
}

/* Empty if there are none. */
static const char *cases_in_state(const FolderRun *run, MetricState state) {
    const CaseFigure *first = NULL;
    size_t count = 0;
    FOR_EACH (figure, run->figures)
        if (figure->state == state && count++ == 0)
            first = figure;
    return first ? describe_faults(count, first->key, first->reason) : "";
}

void print_fleet_health(const RunList *runs, FILE *out) {
    AUTO(facts_free) Facts usual = usual_facts(runs);
    Tally unusual = {0}, warnings = {0}, skipped = {0}, failed = {0};
    AUTO_STRINGS Strings lines = {0};
    FOR_EACH (run, *runs) {
        tally_add(&unusual, unusual_facts(*run, &usual), *run);
        FOR_EACH (warning, (*run)->warnings)
            tally_add(&warnings, *warning, *run);
        tally_add(&skipped, cases_in_state(*run, METRIC_SKIPPED), *run);
        tally_add(&failed, cases_in_state(*run, METRIC_FAILED), *run);
    }
    tally_take_lines(&unusual, "unusual: ", &lines);
    tally_take_lines(&warnings, "note: ", &lines);
    tally_take_lines(&skipped, "skipped: ", &lines);
    add_short_nodes(runs, &lines);
    tally_take_lines(&failed, "FAILED: ", &lines);
    FOR_EACH (line, lines)
        print_line(out, "%s", *line);
    FOR_EACH (run, *runs)
        if (*cases_in_state(*run, METRIC_WRONG))
            print_line(out, "WRONG: %s: %s", run_name(*run), cases_in_state(*run, METRIC_WRONG));
}

const char *describe_faults(size_t count, const char *key, const char *reason) {
    return count == 1 ? phrase("%s: %s", key, reason) : phrase("%zu cases, first %s: %s", count, key, reason);
}
