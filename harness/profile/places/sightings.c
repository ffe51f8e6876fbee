#include "profile/places/sightings.h"

#include "analysis/sites.h"
#include "profile/loops/typical_step.h"

#include <sys/param.h>

enum { MOST_ROWS = 400000, MOST_COMPARISONS = 400000000, MOST_OTHER_WAITS = 100 };

/* Outside a step, so many rows in a line must agree with the typical step's to be taken for them. */
enum { LEAST_RUN = 8 };

/* A pause that was seen stands for one that was timed if their lengths are within this factor. */
enum { SAME_PAUSE = 4 };

/* Where the steps with stacks are timed too, there is no verdict if those took more of their time than this. */
static const double MOST_COST_SHARE = 0.03;

static void add_site(Sightings *sightings, const char *kind, int64_t item, uint32_t frame, uint32_t pause_frame,
                     int64_t cost_ns) {
    SiteRow row = {sightings->case_row, sightings->case_row, "", item, (int32_t)frame, (int32_t)pause_frame, cost_ns};
    snprintf(row.kind, TAG_BYTES, "%s", kind);
    PUSH(sightings->sites, row);
}

/* The host's time since the last call that has a row, and the stack that holds the largest part of it. */
typedef struct {
    int64_t from_ns, at_ns, largest_ns;
    uint32_t frame;
} HostTime;

static void add_part(HostTime *time, int64_t until_ns, uint32_t frame) {
    if (until_ns - time->at_ns > time->largest_ns) {
        time->largest_ns = until_ns - time->at_ns;
        time->frame = frame;
    }
    time->at_ns = MAX(time->at_ns, until_ns);
}

static void add_row(Sightings *sightings, Sighting row) {
    if (sightings->rows.count == MOST_ROWS) {
        sightings->rows.count = MOST_ROWS / 2;
        memcpy(sightings->rows.items, sightings->rows.items + MOST_ROWS / 2, MOST_ROWS / 2 * sizeof row);
    }
    PUSH(sightings->rows, row);
}

/* Gives what its stacks cost. */
static double add_piece(Sightings *sightings, const Piece *piece) {
    const Trace *trace = sightings->trace;
    AUTO_FREE TypicalRows rows = {0};
    HostTime time = {sightings->last_call_ns, sightings->last_call_ns};
    double cost_ns = 0;
    for (size_t first = 0, end = 0; first < piece->count; first = end, rows.count = 0) {
        const Event *call = &piece->events[first];
        for (end++; end < piece->count && piece->events[end].kind != SPOOL_CALL;)
            end++;
        const SpoolRecord *found = call->kind == SPOOL_CALL ? stacks_find(&trace->stacks, call->correlation) : NULL;
        SpoolRecord stack = found ? *found : (SpoolRecord){0};
        if (end - first > 1 && call[1].kind == SPOOL_KERNEL)
            stack.name = stacks_past_stub(&trace->stacks, stack.name, trace->spool.names.items[call[1].name]);
        if (found)
            add_site(sightings, SITE_CALL, call->correlation, stack.name, stack.place, (int64_t)stack.id);
        if (found && strstr(trace->spool.names.items[call->name], "GraphInstantiate"))
            node_stacks_note_instantiation(&sightings->nodes, &trace->stacks, stack.name);
        cost_ns += (double)stack.id;
        typical_rows(call, end - first, &rows);
        add_part(&time, call->call_start_ns, stack.place);
        add_part(&time, call->call_end_ns, stack.name);
        FOR_EACH (row, rows) {
            add_row(sightings, (Sighting){row->name, row->kind[0], piece->is_step, call->drains && is_wait(row),
                                          row->in_graph, stack.name, time.frame, time.at_ns - time.from_ns});
            time = (HostTime){time.at_ns, time.at_ns};
        }
    }
    return cost_ns;
}

bool sightings_add(Sightings *sightings, const Piece *piece, bool would_count) {
    if (piece->has_stacks && sightings->broken_off)
        add_row(sightings, (Sighting){ABSENT});
    double cost_ns = piece->has_stacks ? add_piece(sightings, piece) : 0;
    sightings->cost_ns += cost_ns;
    if (piece->count)
        sightings->broken_off = !piece->has_stacks;
    for (size_t i = piece->count; i-- > 0 && sightings->trace->stacks.calls.count;)
        if (piece->events[i].token)
            sightings->last_call_ns = MAX(sightings->last_call_ns, piece->events[i].end_ns);
    if (would_count && sightings->are_timed) {
        sightings->steps_cost_ns += cost_ns;
        sightings->steps_ns += (double)piece->stretch.total_ns;
    }
    bool left_out = piece->has_stacks && would_count && !sightings->are_timed;
    sightings->steps += left_out;
    return left_out;
}

/* Where a sighting fits the typical step best: the row, and how many in a line agree there. */
typedef struct {
    size_t row, run;
} Match;

static bool same_name(Step step, size_t row, const Sighting *seen) {
    return step.items[row].name == seen->name;
}

/* Walks along `length` rows of both. One kernel between two that agree may have changed its form. */
static void match_along(Step step, size_t row, const Sighting *seen, size_t length, Match *matches) {
    for (size_t i = 0, run = 0; i <= length; i++) {
        if (i < length && (same_name(step, row + i, seen + i) ||
                           (run && i + 1 < length && same_name(step, row + i + 1, seen + i + 1) &&
                            is_kernel(&step.items[row + i]) && seen[i].kind == 'k'))) {
            run++;
            continue;
        }
        for (size_t at = i - run; at < i; at++)
            if (run > matches[at].run)
                matches[at] = (Match){row + at, run};
        run = 0;
    }
}

static bool is_same_pause(int64_t seen_ns, int64_t timed_ns) {
    return seen_ns >= timed_ns / SAME_PAUSE && seen_ns / SAME_PAUSE <= timed_ns;
}

typedef struct {
    size_t run;
    uint32_t frame, pause_frame;
} Located;

/* Of the sightings that fit a row equally well, the latest is the furthest from warm-up. */
static void match_rows(const Sightings *sightings, Step step, bool eager_only, Located *located) {
    size_t count = MIN(sightings->rows.count, MOST_COMPARISONS / step.count);
    const Sighting *seen = sightings->rows.items + sightings->rows.count - count;
    AUTO_FREE Match *matches = allocate(count, sizeof *matches);
    for (size_t first = 0; first < count; first++)
        match_along(step, 0, seen + first, MIN(step.count, count - first), matches + first);
    for (size_t row = 1; row < step.count; row++)
        match_along(step, row, seen, MIN(step.count - row, count), matches);
    for (size_t i = 0; i < count; i++) {
        Located *best = &located[matches[i].row];
        const TypicalRow *row = &step.items[matches[i].row];
        if (!seen[i].frame || (eager_only && seen[i].in_graph) ||
            matches[i].run < (seen[i].in_step && !eager_only ? 1 : MIN(step.count, LEAST_RUN)))
            continue;
        if (matches[i].run >= best->run)
            *best = (Located){matches[i].run, seen[i].frame, best->pause_frame};
        if (seen[i].pause_frame && matches[i].run >= best->run && is_same_pause(seen[i].gap_ns, row->pause_ns))
            best->pause_frame = seen[i].pause_frame;
    }
}

/* A look may end within a long run of one kernel. The rest of that run is taken to come from the same line. */
static void extend_runs(Step step, Located *located) {
    for (size_t i = 1; i < step.count; i++)
        if (!located[i].frame && step.items[i].name == step.items[i - 1].name)
            located[i].frame = located[i - 1].frame;
    for (size_t i = step.count - 1; i-- > 0;)
        if (!located[i].frame && step.items[i].name == step.items[i + 1].name)
            located[i].frame = located[i + 1].frame;
}

/* Where no stack was taken as a node was made, the pass that warmed up for its graph may have launched the same. */
static void locate_nodes(Sightings *sightings, Step step, const Located *calls) {
    const Stacks *stacks = &sightings->trace->stacks;
    AUTO_FREE Located *eager = allocate(step.count, sizeof *eager);
    if (outside_graphs(step).graphs > 0)
        match_rows(sightings, step, true, eager);
    FOR_EACH (row, step) {
        const GraphNode *node =
            graphs_node(&sightings->trace->graphs, (uint64_t)row->graph << 32 | (uint64_t)row->node);
        const char *name = sightings->analysis->results.names.items[row->name];
        uint32_t made = node ? stacks_past_nodes_stub(stacks, node->frame, name) : 0;
        uint32_t frame = made ? node_stack(&sightings->nodes, stacks, made, calls[row - step.items].frame)
                              : eager[row - step.items].frame;
        if (row->in_graph && frame)
            add_site(sightings, SITE_NODE, row - step.items, frame, 0, 0);
    }
}

static void locate_step(Sightings *sightings, Step step, bool *is_listed) {
    AUTO_FREE Located *located = allocate(step.count, sizeof *located);
    match_rows(sightings, step, false, located);
    extend_runs(step, located);
    for (size_t i = 0; i < step.count; i++) {
        if (located[i].frame)
            add_site(sightings, SITE_STEP, (int64_t)i, located[i].frame, located[i].pause_frame, 0);
        is_listed[located[i].frame] = true;
    }
    locate_nodes(sightings, step, located);
}

static void locate_other_waits(Sightings *sightings, bool has_step, bool *is_listed) {
    size_t count = 0;
    FOR_EACH (seen, sightings->rows) {
        if (!seen->drains || !seen->frame || is_listed[seen->frame] || (has_step && !seen->in_step) ||
            count++ >= MOST_OTHER_WAITS)
            continue;
        add_site(sightings, SITE_WAIT, seen->name, seen->frame, 0, 0);
        is_listed[seen->frame] = true;
    }
}

/* By the latest sighting of a pause of about that length, between operations of those names. */
static void locate_pause(Sightings *sightings, const PauseRow *pause, int64_t row) {
    const Sighting *before = NULL, *longest = NULL, *found[3] = {0};
    int64_t gap_ns = 0;
    FOR_EACH (seen, sightings->rows) {
        gap_ns += seen->gap_ns;
        longest = !longest || seen->gap_ns > longest->gap_ns ? seen : longest;
        if (seen->kind == 'w' || seen->kind == 'b')
            continue;
        if (before && before->name == pause->before && seen->name == pause->after && seen->frame &&
            is_same_pause(gap_ns, pause->total_ns / MAX(pause->count, 1)))
            memcpy((void *)found, (const Sighting *[]){before, longest, seen}, sizeof found);
        before = seen;
        longest = NULL;
        gap_ns = 0;
    }
    if (!found[0])
        return;
    add_site(sightings, SITE_STOPPED, row, found[0]->frame, 0, 0);
    add_site(sightings, SITE_RESUMED, row, found[2]->frame, found[1]->pause_frame, 0);
}

void sightings_store(Sightings *sightings) {
    Results *results = &sightings->analysis->results;
    const Stacks *stacks = &sightings->trace->stacks;
    if (!sightings->sites.count)
        return;
    FOR_EACH (seen, sightings->rows)
        if (seen->name != ABSENT)
            seen->name = analysis_name(sightings->analysis, sightings->trace->spool.names.items[seen->name], false);
    AUTO_FREE bool *is_listed = allocate(stacks->frames.count + 1, sizeof *is_listed);
    Step step = step_of_case(results, sightings->case_row);
    bool has_step = sample_value(results, sightings->case_row, "step") > 0 && step.count;
    if (has_step)
        locate_step(sightings, step, is_listed);
    locate_other_waits(sightings, has_step, is_listed);
    FOR_EACH (pause, results->pauses)
        if (pause->case_row == sightings->case_row)
            locate_pause(sightings, pause, pause - results->pauses.items);
    int32_t first = (int32_t)results->frames.count;
    stacks_store_frames(stacks, results, sightings->case_row);
    node_stacks_store(&sightings->nodes, results, first);
    FOR_EACH (site, sightings->sites) {
        site->frame = site->frame ? first + site->frame - 1 : ABSENT;
        site->pause_frame = site->pause_frame ? first + site->pause_frame - 1 : ABSENT;
        PUSH(results->sites, *site);
    }
    add_sample(results, sightings->case_row, "stacks", sightings->cost_ns, "ns");
    add_sample(results, sightings->case_row, "steps_with_stacks", (double)sightings->steps, "");
    if (sightings->steps_cost_ns > MOST_COST_SHARE * sightings->steps_ns)
        withhold_verdict(results, sightings->case_row, REASON_STACKS);
}

void sightings_free(Sightings *sightings) {
    free(sightings->rows.items);
    free(sightings->sites.items);
    node_stacks_free(&sightings->nodes);
}
