#include "fleet/pairing.h"

#include <math.h>

const FolderRun *run_of_same_gpu(const RunList *runs, const FolderRun *run) {
    const char *gpu = run_gpu(run);
    FOR_EACH (other, *runs)
        if (text_equal(run_gpu(*other), gpu))
            return *other;
    return NULL;
}

const CaseFigure *judged_figure(const FolderRun *run, const char *key) {
    const CaseFigure *figure = run ? figure_of(run, key) : NULL;
    return figure && figure->state == METRIC_MEASURED && figure->judged.ns > 0 ? figure : NULL;
}

static void pair_gpus(FleetPairing *pairing, bool any_machine) {
    FOR_EACH (after, pairing->after) {
        const FolderRun *before = run_of_same_gpu(&pairing->before, *after);
        if (!before || (!any_machine && !text_equal(before->hardware, (*after)->hardware)))
            continue;
        pairing->nodes += !pairing->pairs.count || !text_equal(run_host(LAST(pairing->pairs)->after), run_host(*after));
        PUSH(pairing->pairs, (GpuPair){before, *after, (long)pairing->nodes - 1});
    }
    long nodes_a_sample = ((long)pairing->nodes + MAX_SAMPLES - 1) / MAX_SAMPLES;
    FOR_EACH (pair, pairing->pairs)
        pair->sample /= nodes_a_sample;
}

typedef ARRAY(CaseFigure) Figures; /* shallow copies */

/* Geometric means, so that the ratio of two samples is the mean of their GPUs' ratios. */
static void add_sample(Metric *metric, Figures *figures, long sample) {
    double ns = 0, host_ns = 0, count = (double)figures->count;
    bool one_stream = false;
    FOR_EACH (figure, *figures) {
        ns += log(figure->judged.ns);
        one_stream |= figure->judged.one_stream;
        host_ns += log(figure->judged.host_ns);
        for (Tracer tracer = 0; tracer < TRACER_COUNT; tracer++)
            for (Part part = 0; part < PART_COUNT; part++)
                if (!isnan(figure->parts[tracer][part]))
                    PUSH(metric->parts[tracer][part], figure->parts[tracer][part]);
    }
    if (figures->count)
        PUSH(metric->observations,
             (Observation){sample, exp(ns / count), exp(host_ns / count), figures->items[0].judged.launches,
                           figures->items[0].judged.items, one_stream});
    figures->count = 0;
}

/* The GPUs that are judged together. */
typedef struct {
    const char *hardware; /* NULL for all */
    RunList before, after;
} Model;

/* No GPU has the case on both sides. The verdict then turns on whether this side measured it at all, or why not. */
static void add_unpaired(Measurements *side, const RunList *runs, const char *key, const char *name, long sample) {
    AUTO_FREE Figures measured = {0};
    FOR_EACH (run, *runs)
        if (judged_figure(*run, key))
            PUSH(measured, *judged_figure(*run, key));
    if (measured.count)
        add_sample(measurements_add(side, name), &measured, sample);
    for (size_t i = 0; !measured.items && i < runs->count; i++) {
        const CaseFigure *figure = figure_of(runs->items[i], key);
        if (figure)
            metric_mark(measurements_add(side, name), figure->state, figure->reason);
    }
}

static void add_case(FleetPairing *pairing, const Model *model, const char *key) {
    AUTO_FREE char *name = model->hardware ? text_format("%s/%s", key, model->hardware) : text_copy(key);
    AUTO_FREE Figures before = {0}, after = {0};
    FOR_EACH (pair, pairing->pairs) {
        const CaseFigure *was = judged_figure(pair->before, key), *is = judged_figure(pair->after, key);
        if (was && is && (!model->hardware || text_equal(pair->after->hardware, model->hardware))) {
            PUSH(before, *was);
            PUSH(after, *is);
            /* So that a node's two samples differ in method if any of its GPUs did. */
            LAST(before)->judged.one_stream = false;
            LAST(after)->judged.one_stream = was->judged.one_stream != is->judged.one_stream;
        }
        if (before.count && (pair == LAST(pairing->pairs) || pair[1].sample != pair->sample)) {
            add_sample(measurements_add(&pairing->base, name), &before, pair->sample);
            add_sample(measurements_add(&pairing->new, name), &after, pair->sample);
        }
    }
    if (!before.items) {
        add_unpaired(&pairing->base, &model->before, key, name, 0);
        add_unpaired(&pairing->new, &model->after, key, name, 1);
    }
}

static void add_model(FleetPairing *pairing, const char *hardware) {
    Model model = {hardware};
    FOR_EACH (pair, pairing->pairs) {
        if (text_equal(pair->after->hardware, hardware)) {
            PUSH(model.before, pair->before);
            PUSH(model.after, pair->after);
        }
    }
    FOR_EACH (key, pairing->keys)
        add_case(pairing, &model, *key);
    free(model.after.items);
    free(model.before.items);
}

FleetPairing fleet_pair(const Folder *before, const Folder *after, bool any_machine) {
    FleetPairing pairing = {latest_runs(before), latest_runs(after), .base.from_launchtax = true,
                            .new.from_launchtax = true};
    pair_gpus(&pairing, any_machine);
    runs_add_keys(&pairing.before, &pairing.keys);
    runs_add_keys(&pairing.after, &pairing.keys);
    AUTO_STRINGS Strings models = {0};
    FOR_EACH (pair, pairing.pairs)
        strings_intern(&models, pair->after->hardware);
    if (models.count > 1) {
        FOR_EACH (hardware, models)
            add_model(&pairing, *hardware);
    } else {
        FOR_EACH (key, pairing.keys)
            add_case(&pairing, &(Model){NULL, pairing.before, pairing.after}, *key);
    }
    return pairing;
}

void fleet_pairing_free(FleetPairing *pairing) {
    measurements_free(&pairing->new);
    measurements_free(&pairing->base);
    strings_free(&pairing->keys);
    free(pairing->pairs.items);
    free(pairing->after.items);
    free(pairing->before.items);
}
