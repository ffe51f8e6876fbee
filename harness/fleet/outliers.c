#include "fleet/outliers.h"

#include <math.h>

void scores_add_gpu(GpuScores *scores, const FolderRun *run) {
    const GpuScore *last = scores->count ? LAST(*scores) : NULL;
    size_t node = last ? last->node + !text_equal(run_host(last->run), run_host(run)) : 0;
    PUSH(*scores, (GpuScore){run, node});
}

void scores_count_outlier(GpuScores *scores, const Reading *reading, const char *key) {
    GpuScore *score = &scores->items[reading->gpu];
    score->cases++;
    if (fabs(reading->deviation) > fabs(score->worst)) {
        score->worst = reading->deviation;
        score->worst_key = key;
    }
}

static void add_node(Outliers *outliers, const GpuScore *gpus, size_t count) {
    size_t outlying = 0;
    const GpuScore *most = gpus;
    for (const GpuScore *gpu = gpus; gpu < gpus + count; gpu++) {
        outlying += gpu->cases > 0;
        most = gpu->cases > most->cases ? gpu : most;
    }
    if (count > 1 && 2 * outlying > count) {
        PUSH(*outliers, (Outlier){*most, phrase("%s, %zu of %zu GPUs", run_host(most->run), outlying, count)});
        return;
    }
    for (const GpuScore *gpu = gpus; gpu < gpus + count; gpu++)
        if (gpu->cases)
            PUSH(*outliers, (Outlier){*gpu, run_name(gpu->run)});
}

static int most_cases_first(const void *a, const void *b) {
    const GpuScore *x = &((const Outlier *)a)->score, *y = &((const Outlier *)b)->score;
    return x->cases != y->cases ? ORDER(y->cases, x->cases) : ORDER(fabs(y->worst), fabs(x->worst));
}

Outliers outliers_among(const GpuScores *scores) {
    Outliers outliers = {0};
    const GpuScore *gpus = scores->items;
    for (size_t first = 0, end = 1; first < scores->count; first = end++) {
        while (end < scores->count && gpus[end].node == gpus[first].node)
            end++;
        add_node(&outliers, gpus + first, end - first);
    }
    SORT(outliers, most_cases_first);
    return outliers;
}
