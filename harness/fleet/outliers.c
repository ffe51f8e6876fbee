#include "fleet/outliers.h"

#include <math.h>

/* A normal spread is this many median absolute deviations. */
static const double SIGMAS_PER_MAD = 1.4826;

/* Normal noise passes this once in 1.7 million readings, and 512 GPUs give 76,000 in the default suite. */
static const double APART_SIGMAS = 5;

/* The median of n normal readings varies by this many sigmas over the root of n. */
static const double MEDIAN_ERROR = 1.2533;

/* With fewer GPUs, one of them moves its node's median. */
enum { LEAST_NODE = 3 };

/* Real noise has long tails, so over this many cases a few readings stand apart by chance, though not by this much. */
enum { MANY_CASES = 100 };
static const double MOST_BY_CHANCE = 0.2;

Standings standings_of(const RunList *runs) {
    Standings standings = {0};
    FOR_EACH (run, *runs)
        PUSH(standings, (Standing){.run = *run});
    return standings;
}

/* From the median distance to the centre, which outliers do not widen. Frees the deviations. */
static double take_sigma(Numbers *deviations) {
    FOR_EACH (deviation, *deviations)
        *deviation = fabs(*deviation);
    return SIGMAS_PER_MAD * take_median(deviations);
}

typedef struct {
    Reading *first;
    size_t gpus;
    double deviation;
} NodeReading;

/* The median of a node's GPUs is less noisy than each, so it shows smaller faults of the host. */
static void judge_nodes(Readings *readings, double margin, double gpu_sigma) {
    ARRAY(NodeReading) nodes = {0};
    FOR_EACH (reading, *readings) {
        if (!nodes.count || !text_equal(run_host(reading[-1].standing->run), run_host(reading->standing->run)))
            PUSH(nodes, (NodeReading){.first = reading});
        LAST(nodes)->gpus++;
    }
    Numbers deviations = {0};
    FOR_EACH (node, nodes) {
        Numbers own = {0};
        for (size_t i = 0; i < node->gpus; i++)
            PUSH(own, node->first[i].deviation);
        node->deviation = take_median(&own);
        PUSH(deviations, node->deviation);
    }
    double sigma = take_sigma(&deviations);
    FOR_EACH (node, nodes) {
        double least_sigma = gpu_sigma * MEDIAN_ERROR / sqrt((double)node->gpus);
        bool apart = nodes.count >= LEAST_FLEET && node->gpus >= LEAST_NODE &&
                     fabs(node->deviation) > fmax(margin, APART_SIGMAS * fmax(sigma, least_sigma));
        for (Reading *gpu = node->first; apart && gpu < node->first + node->gpus; gpu++)
            gpu->apart = gpu->apart || gpu->deviation / node->deviation > 0.5;
    }
    free(nodes.items);
}

void readings_judge(Readings *readings, double margin) {
    Numbers values = {0}, deviations = {0}, errors = {0};
    FOR_EACH (reading, *readings) {
        PUSH(values, reading->value.centre);
        if (!isnan(reading->value.low))
            PUSH(errors, (reading->value.high - reading->value.low) / 4);
    }
    double centre = take_median(&values);
    FOR_EACH (reading, *readings) {
        reading->deviation = reading->value.centre - centre;
        PUSH(deviations, reading->deviation);
    }
    /* A few GPUs can agree by chance more closely than each is known. */
    double sigma = fmax(take_sigma(&deviations), take_median(&errors));
    FOR_EACH (reading, *readings) {
        bool may_be_usual = reading->value.low <= centre && centre <= reading->value.high;
        reading->apart = readings->count >= LEAST_FLEET && !may_be_usual &&
                         fabs(reading->deviation) > fmax(margin, APART_SIGMAS * sigma);
    }
    judge_nodes(readings, margin, sigma);
}

void standing_note(const Reading *reading, const char *key) {
    Standing *standing = reading->standing;
    standing->cases++;
    if (fabs(reading->deviation) > fabs(standing->worst)) {
        standing->worst = reading->deviation;
        Estimate value = reading->value;
        double doubt = reading->deviation > 0 ? value.centre - value.low : value.high - value.centre;
        standing->surely = copysign(fmax(fabs(reading->deviation) - fmax(doubt, 0), 0), reading->deviation);
        standing->worst_key = key;
    }
}

bool likely_noise(const Standings *standings, const Standing *gpu, size_t cases) {
    if (cases < MANY_CASES || gpu->cases != 1 || fabs(expm1(gpu->surely)) >= MOST_BY_CHANCE)
        return false;
    FOR_EACH (other, *standings)
        if (other != gpu && other->worst > 0 && text_equal(other->worst_key, gpu->worst_key) &&
            text_equal(run_host(other->run), run_host(gpu->run)))
            return false;
    return true;
}

char *gpu_name(const FolderRun *run) {
    return text_equal(run_gpu(run), run_host(run)) ? text_copy(run_host(run))
                                                   : text_format("%s %s", run_host(run), run_gpu(run));
}

static void add_node(Outliers *outliers, const Standing *gpus, size_t count) {
    size_t apart = 0;
    const Standing *most = gpus;
    for (const Standing *gpu = gpus; gpu < gpus + count; gpu++) {
        apart += gpu->cases > 0;
        most = gpu->cases > most->cases ? gpu : most;
    }
    if (count > 1 && 2 * apart > count) {
        PUSH(*outliers, (Outlier){*most, text_format("%s, %zu of %zu GPUs", run_host(most->run), apart, count)});
        return;
    }
    for (const Standing *gpu = gpus; gpu < gpus + count; gpu++)
        if (gpu->cases)
            PUSH(*outliers, (Outlier){*gpu, gpu_name(gpu->run)});
}

static int most_cases_first(const void *a, const void *b) {
    const Standing *x = &((const Outlier *)a)->standing, *y = &((const Outlier *)b)->standing;
    return x->cases != y->cases ? ORDER(y->cases, x->cases) : ORDER(fabs(y->worst), fabs(x->worst));
}

Outliers outliers_among(const Standings *standings) {
    Outliers outliers = {0};
    const Standing *gpus = standings->items;
    for (size_t first = 0, end = 1; first < standings->count; first = end++) {
        while (end < standings->count && text_equal(run_host(gpus[end].run), run_host(gpus[first].run)))
            end++;
        add_node(&outliers, gpus + first, end - first);
    }
    SORT(outliers, most_cases_first);
    return outliers;
}

void outliers_free(Outliers *outliers) {
    FOR_EACH (outlier, *outliers)
        free(outlier->name);
    free(outliers->items);
}
