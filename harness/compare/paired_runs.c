/* Starts the gate's commands, and reads what each run wrote. */
#include "compare/paired_runs.h"

#include "common/child.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "common/pattern.h"
#include "common/progress.h"
#include "compare/measurements.h"

#include <sys/inotify.h>
#include <unistd.h>

enum { KEPT_LINES = 20 };

static const char *const side_names[SIDES] = {"base", "new"};

static void keep_recent_line(char *line, void *context) {
    Strings *lines = context;
    if (lines->count == KEPT_LINES) {
        free(lines->items[0]);
        memmove(lines->items, lines->items + 1, --lines->count * sizeof *lines->items);
    }
    strings_add(lines, line);
}

/* Each {} becomes the variable that holds the path, so that the path itself is never parsed by the shell. */
static char *with_output(const char *command) {
    char *expanded = text_copy("");
    char quote = '\0';
    for (const char *c = command; *c; c++) {
        if (c[0] == '{' && c[1] == '}') {
            const char *around = quote == '\'' ? "'" : quote ? "\"" : "";
            text_replace(&expanded, text_format("%s%s\"$LAUNCHTAX_OUTPUT\"%s", expanded, around, around));
            c++;
            continue;
        }
        int length = *c == '\\' && c[1] && quote != '\'' ? 2 : 1;
        if ((*c == '\'' || *c == '"') && (!quote || quote == *c))
            quote = (char)(quote ? '\0' : *c);
        text_replace(&expanded, text_format("%s%.*s", expanded, length, c));
        c += length - 1;
    }
    return expanded;
}

static ChildResult run_command(const PairedRuns *runs, int side, long pair, const char *output, Strings *lines) {
    AUTO_STRINGS Strings arguments = strings_split("/bin/sh -c", " "), environment = {0};
    PUSH(arguments, with_output(runs->commands[side]));
    PUSH(environment, text_format("LAUNCHTAX_OUTPUT=%s", output));
    PUSH(environment, text_format("BENCHMARK_OUT=%s", output)); /* Google Benchmark's own name for it */
    PUSH(environment, text_format("LAUNCHTAX_PAIR=%ld", pair));
    return child_run(&(Child){.arguments = &arguments,
                              .environment = &environment,
                              .has_keeper = true,
                              .merge_errors = true,
                              .limit_is_total = true,
                              .limit_s = runs->timeout_s,
                              .on_line = keep_recent_line,
                              .context = lines});
}

static bool has_failed_case(const Measurements *measurements) {
    FOR_EACH (metric, measurements->metrics)
        if (metric->state >= METRIC_FAILED)
            return true;
    return false;
}

/* Openings are watched too, since inotify merges equal events that follow each other. -1 if it has no room. */
static int watch_writes(const char *folder) {
    int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    inotify_add_watch(events, folder, IN_OPEN | IN_CLOSE_WRITE);
    return events;
}

/* How often the file was opened anew after it had been written, and written again. Ends the watch. */
static size_t count_rewrites(int events, const char *name) {
    _Alignas(struct inotify_event) char bytes[4096];
    size_t writes = 0;
    bool opened = false;
    for (ssize_t size; (size = read(events, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            if (event->len && text_equal(event->name, name)) {
                writes += opened && event->mask & IN_CLOSE_WRITE;
                opened = event->mask & IN_OPEN;
            }
            at += sizeof *event + event->len;
        }
    }
    close(events);
    return writes ? writes - 1 : 0;
}

/* A command may exit with a failure that its results explain: the comparison then names the case. */
static bool run_side(const PairedRuns *runs, int side, long pair, const char *scratch, Measurements *one,
                     Error *error) {
    AUTO_FREE char *output = text_format("%s/%s-%ld", scratch, side_names[side], pair);
    AUTO_STRINGS Strings lines = {0};
    int events = watch_writes(scratch);
    ChildResult result = run_command(runs, side, pair, output, &lines);
    size_t rewrites = count_rewrites(events, basename(output));
    bool written = access(output, F_OK) == 0;
    Error reading = {0};
    bool read = result.end == CHILD_EXITED && written && measurements_load(output, runs->refresh, one, &reading);
    /* Every Google Benchmark program in the command finds the same path in its environment. */
    if (rewrites && one->from_google_benchmark)
        strings_add(&one->warnings,
                    "the results were written more than once, and only the last are judged; for several programs, "
                    "use `mkdir {}` and give each --benchmark_out={}/NAME.json");
    if (!child_succeeded(&result) && !(read && has_failed_case(one)))
        error_set(error, STATUS_UNMEASURED, "in pair %ld, the %s command %s", pair + 1, side_names[side],
                  result.description);
    else if (!written)
        error_set(error, STATUS_USAGE,
                  "the %s command wrote no results; it must write them to {} or $LAUNCHTAX_OUTPUT, "
                  "as with hyperfine's --export-json {}, pytest's --benchmark-json={} or nvbench's --json {}",
                  side_names[side]);
    else if (!read)
        error_set(error, STATUS_UNMEASURED, "the %s command wrote no usable results: %s", side_names[side],
                  reading.message);
    FOR_EACH (line, lines)
        if (error->status != STATUS_OK)
            print_line(stderr, "%s| %s", side_names[side], *line);
    folder_remove(output);
    return error->status == STATUS_OK;
}

static bool run_pair(const PairedRuns *runs, long pair, int first, const char *scratch, Measurements sides[SIDES],
                     Error *error) {
    Measurements ones[SIDES] = {0};
    bool ok = true;
    for (int turn = first; ok && turn < first + SIDES; turn++)
        ok = run_side(runs, turn % SIDES, pair, scratch, &ones[turn % SIDES], error);
    if (ok)
        align_sides(&ones[BASE], &ones[NEW]);
    for (int side = 0; side < SIDES; side++) {
        if (ok)
            measurements_add_pair(&sides[side], &ones[side], pair);
        measurements_free(&ones[side]);
    }
    if (ok)
        runs->after_pair(sides, runs->context);
    return ok;
}

/* The first pair shows the cases, and so whether the rest would be run in vain. */
static bool worth_going_on(const PairedRuns *runs, const Measurements sides[SIDES], Error *error) {
    size_t cases = 0;
    FOR_EACH (metric, sides[BASE].metrics)
        cases += metric->observations.count && !metric->counted && key_selected(&runs->rules->patterns, metric->key);
    if (patterns_match_cases(&runs->rules->patterns, &sides[BASE], &sides[NEW], error) && cases &&
        runs->rules->first_pairs < least_samples(cases, true))
        error_set(error, STATUS_UNMEASURED, "too few runs: with %zu cases it takes %d pairs", cases,
                  least_samples(cases, true));
    return error->status == STATUS_OK;
}

static bool any_in_doubt(const PairedRuns *runs, const Measurements sides[SIDES]) {
    AUTO(comparison_free) Comparison comparison = compare_measurements(&sides[BASE], &sides[NEW], runs->rules);
    return comparison.doubts;
}

bool run_pairs(const PairedRuns *runs, Measurements sides[SIDES], Error *error) {
    AUTO_FREE char *scratch = folder_create_private(error);
    if (!scratch)
        return false;
    interrupt_install();
    unsigned short coin[3] = {0x330e, (unsigned short)runs->seed, (unsigned short)(runs->seed >> 16)};
    long first_pairs = runs->rules->first_pairs, pairs = first_pairs;
    Progress progress = progress_start("pair", runs->quiet ? 0 : pairs);
    bool ok = true;
    for (long pair = 0; ok && pair < pairs; pair++) {
        int first = erand48(coin) < 0.5 ? BASE : NEW;
        progress_next_step(&progress, first == BASE ? "base, then new" : "new, then base");
        ok = run_pair(runs, pair, first, scratch, sides, error) && (pair > 0 || worth_going_on(runs, sides, error));
        if (ok && pair + 1 == first_pairs && any_in_doubt(runs, sides)) {
            pairs += fresh_pairs(first_pairs);
            progress = progress_start("in doubt, so fresh pair", runs->quiet ? 0 : pairs - first_pairs);
        }
    }
    progress_finish(&progress);
    folder_remove(scratch);
    return ok;
}
