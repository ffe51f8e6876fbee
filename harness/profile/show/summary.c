#include "profile/show/summary.h"

#include "profile/show/inside.h"
#include "profile/show/tables.h"
#include "render/format.h"

#include <math.h>

const char *profile_title(const Results *results) {
    const char *program = facts_get(&results->run, "program"), *script = script_of(results);
    return script ? phrase("Profile of %s (%s)", script, basename(program)) : phrase("Profile of %s", program);
}

static const char *why_no_verdict(const Findings *findings) {
    const Results *results = findings->results;
    if (findings->reason == REASON_TRACER)
        return results->cases.items[findings->case_row].reason;
    if (findings->reason == REASON_UNEXPLAINED)
        return phrase("%s of a step is unexplained. If that stays, a graph would make it %sx as fast",
                      time_phrase(mean_value(results, findings->case_row, "step_unexplained")),
                      figure_text(findings->prediction.speedup.centre));
    return reasons[findings->reason].words;
}

static const char *prospect_clause(const Findings *findings) {
    const Prospect *prospect = &findings->prospect;
    if (prospect->is_estimated)
        return phrase("%s %s (%s to %s)",
                      prospect->is_graph ? "as a graph it would take" : "the actions below would bring it to",
                      time_phrase(prospect->ns.centre), time_phrase(prospect->ns.low), time_phrase(prospect->ns.high));
    return findings->actions.list.count
               ? phrase("the actions below might bring it to %s at best", time_phrase(prospect->best_ns))
               : "no known change is both right for it and worth making";
}

const char *verdict_sentence(const Findings *findings) {
    static const char *const pace_setters[] = {[GPU_BOUND] = "the GPU's work",
                                               [HOST_BOUND] = "the program's own host code",
                                               [INPUT_BOUND] = "the loader of its input"};
    const Prediction *p = &findings->prediction;
    const char *takes = phrase("a step takes %s%s", p->eager_ns.low < p->eager_ns.high ? "about " : "",
                               time_phrase(p->eager_ns.centre));
    switch (findings->verdict) {
    case NO_VERDICT:
        return phrase("No verdict: %s.", phrase_of(displayable(why_no_verdict(findings))));
    case IN_GRAPHS:
        return findings->inside.is_true || p->eager_ns.low == p->eager_ns.high
                   ? phrase("In a graph already: %s.", takes)
                   : "In a graph already, which this trace makes look slower than it is.";
    case LAUNCH_BOUND:
    case PERHAPS_LAUNCH_BOUND:
        return phrase("%s: %s, and %s.", findings->verdict == LAUNCH_BOUND ? "Launch-bound" : "Perhaps launch-bound",
                      takes, prospect_clause(findings));
    default:
        return phrase("Not launch-bound: %s, and %s sets the pace.", takes, pace_setters[findings->verdict]);
    }
}

static void describe_speedup(const Findings *findings, Strings *sentences) {
    const Results *results = findings->results;
    const Prediction *p = &findings->prediction;
    bool can_rerun = sample_value(results, findings->case_row, "can_rerun") > 0 && !is_imported(results);
    const Prospect *prospect = &findings->prospect;
    const char *lead =
        is_launch_bound(findings) ? "That is" : phrase("Even so, %s. That is", prospect_clause(findings));
    if (prospect->is_estimated)
        PUSH(*sentences,
             text_format("%s %sx as fast, in a range of %sx to %sx%s.", lead, figure_text(prospect->speedup.centre),
                         figure_text(prospect->speedup.low), figure_text(prospect->speedup.high),
                         p->eager_ns.low == p->eager_ns.high ? ""
                         : can_rerun                         ? ", which --untraced-step or --rerun would narrow"
                                                             : ", which --untraced-step would narrow"));
    if (findings->verdict == PERHAPS_LAUNCH_BOUND && prospect->speedup.low >= WORTHWHILE)
        PUSH(*sentences, text_format("The verdict is that of a graph alone, which would give %sx to %sx.",
                                     figure_text(p->speedup.low), figure_text(p->speedup.high)));
    if (prospect->is_estimated && prospect->best_ns < (1 - LEAST_SHARE) * prospect->ns.centre)
        PUSH(*sentences, text_format("With the actions whose gain is only bounded, it might come to %s at best.",
                                     time_phrase(prospect->best_ns)));
    if (prospect->is_graph && p->host_ns.centre >= LEAST_SHARE * p->replay_ns.centre)
        PUSH(*sentences, text_format("The program's own host code leaves the GPU idle for %s a step, with a graph or "
                                     "without.",
                                     time_phrase(p->host_ns.centre)));
    if (costs_of(results).recorded)
        strings_add(sentences, "The launch costs were RECORDED ON ANOTHER MACHINE, an " RECORDED_COSTS_GPU
                               ", which widens the range; see --costs.");
}

static const char *mean_phrase(double count, const char *one, const char *many) {
    if (count > 0 && count < 0.001)
        return phrase("under 0.001 %s", many);
    return phrase("%.10g %s", rounded_count(count), rounded_count(count) == 1 ? one : many);
}

const char *part_words(const TimePart *part) {
    static const char *const shares[SHARE_COUNT] = {"busy",         "in launch calls",    "in waits and copies",
                                                    "in host code", "in CUDA's own work", "for an unexplained reason"};
    static const char *const activities[ACTIVITY_COUNT] = {[ACTIVITY_INPUT] = "for its input",
                                                           [ACTIVITY_FORWARD] = "in the forward pass",
                                                           [ACTIVITY_BACKWARD] = "in the backward pass",
                                                           [ACTIVITY_OPTIMISER] = "in the optimiser",
                                                           [ACTIVITY_LOGGING] = "in logging",
                                                           [ACTIVITY_SLOW_STEPS] = "in the host code of slow steps",
                                                           [ACTIVITY_ALLOCATING] = "while CUDA allocates",
                                                           [ACTIVITY_LOADING] = "while CUDA loads code",
                                                           [ACTIVITY_BUILDING] = "while CUDA builds a graph",
                                                           [ACTIVITY_BETWEEN_NODES] = "between the nodes of a graph"};
    return part->activity ? activities[part->activity] : shares[part->share];
}

static void describe_idle_time(const Findings *findings, Strings *sentences) {
    enum { MOST_PARTS = 3 };
    AUTO_FREE TimeParts parts = time_parts(findings->results, findings->case_row);
    AUTO_STRINGS Strings largest = {0};
    FOR_EACH (part, parts)
        if (part->share != SHARE_BUSY && part->ns >= LEAST_SHARE * findings->step.mean_ns && largest.count < MOST_PARTS)
            PUSH(largest, text_format("%s %s%s%s", time_phrase(part->ns), part_words(part), *part->where ? ", at " : "",
                                      part->where));
    if (largest.count)
        PUSH(*sentences, displayable(phrase("The GPU is idle for %s.", phrase_of(strings_join(&largest, "; ")))));
}

Strings summary_sentences(const Findings *findings) {
    Strings sentences = {0};
    const StepFigures *step = &findings->step;
    if (findings->has_speedup)
        describe_speedup(findings, &sentences);
    if (!findings->has_step) {
        strings_add(&sentences, "Put an NVTX range around the step, and name it with --step.");
        return sentences;
    }
    PUSH(sentences,
         text_format(
             "Under the tracer%s, the mean of %s is %s, the median %s and the 95th percentile %s.",
             mean_value(findings->results, findings->case_row, REPLAY_COST_METRIC) > 0 ? ", less its cost to replays"
                                                                                       : "",
             count_phrase(summary_of(findings->results, findings->case_row)->rounds, "timed step", "timed steps"),
             time_phrase(step->mean_ns), time_phrase(step->median_ns), time_phrase(step->p95_ns)));
    PUSH(sentences, text_format("The mean step has %s, %s and %s, and keeps the GPU busy for %s.",
                                mean_phrase(step->launches, "launch", "launches"),
                                mean_phrase(step->operations, "GPU operation", "GPU operations"),
                                mean_phrase(step->waits, "wait", "waits"), time_phrase(step->busy_ns)));
    describe_idle_time(findings, &sentences);
    describe_graphs(findings, &sentences);
    if (findings->verdict != NO_VERDICT && !is_launch_bound(findings) && !findings->actions.list.count &&
        !findings->actions.runs.count)
        strings_add(&sentences,
                    "Nothing to do: the trace shows no launch, wait or pause whose removal would be worth it.");
    return sentences;
}

Grid loops_table(const Findings *findings, size_t most) {
    Grid grid = {0};
    size_t others = 0;
    FOR_EACH (loop, findings->loops) {
        long index = loop - findings->loops.items;
        bool is_step = (double)index == findings->step_loop;
        if (!is_step && others++ >= most)
            continue;
        const char *name = phrase("%ld%s", index + 1, is_step ? " (the step)" : "");
        for (int around = loop->parent; around >= 0; around = findings->loops.items[around].parent)
            name = phrase("· %s", name);
        if (!grid.count)
            grid_title_row(&grid, "loop|>operations|>passes|>share");
        grid_row(&grid);
        grid_text(&grid, name);
        grid_number(&grid, text_format("%.0f", loop->operations));
        grid_number(&grid, text_format("%.0f", loop_passes(findings, loop)));
        grid_number(&grid, text_format("%.0f%%", 100 * loop->share));
    }
    return grid;
}

const char *action_heading(const Findings *findings, const Action *action) {
    const char *setup = action->compiles ? phrase(", after some %s of compiling, which %.0f steps repay",
                                                  time_phrase(action->setup_ns), ceil(action->setup_ns / action->ns))
                                         : "";
    return phrase_of(displayable(phrase(
        "%td. %s. That gives back %s %s of a step's %s%s.", action - findings->actions.list.items + 1, action->title,
        action->is_bound ? "up to" : "about", time_phrase(action->ns), time_phrase(findings->actions.step_ns), setup)));
}

Needs needs_of(const Findings *findings) {
    const Action *capture = listed_capture(&findings->actions);
    Needs needs = {0};
    FOR_EACH (hazard, findings->actions.hazards) {
        const Advice *advice = &hazard->advice;
        const char *how =
            capture && advice->remedy == capture->advice.remedy ? "This action deals with that." : advice->remedy->how;
        if (capture || is_launch_bound(findings))
            PUSH(needs, (Need){"Hazard", phrase("%s. %s%s%s", where_text(advice->where), advice->evidence,
                                                capture ? " " : "", capture ? how : "")});
    }
    FOR_EACH (blocker, findings->actions.blockers)
        PUSH(needs,
             (Need){"First", phrase("%s. %s %s", where_text(blocker->where), blocker->evidence, blocker->remedy->how)});
    return needs;
}

const char *where_text(Where where) {
    const char *text = where.places[0] ? where.places[0] : "";
    for (size_t i = 1; i < MOST_PLACES && where.places[i]; i++)
        text = phrase("%s; %s", text, where.places[i]);
    return phrase("%s%s", text, where.has_more ? "; and more" : "");
}
