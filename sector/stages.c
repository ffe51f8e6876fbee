#include "stages.h"

#include "common/clock.h"
#include "common/text.h"

int64_t stages_note(Stages *stages, Stage stage, int64_t since_ns) {
    int64_t now_ns = clock_now_ns();
    pthread_mutex_lock(&stages->lock);
    if (!stages->of[stage].to_ns || since_ns < stages->of[stage].from_ns)
        stages->of[stage].from_ns = since_ns;
    if (now_ns > stages->of[stage].to_ns)
        stages->of[stage].to_ns = now_ns;
    stages->of[stage].sum_ns += now_ns - since_ns;
    pthread_mutex_unlock(&stages->lock);
    return now_ns;
}

static double seconds(int64_t ns) {
    return (double)ns / NS_PER_S;
}

void stages_print(const Stages *stages) {
    static const char *const names[STAGE_COUNT] = {"reading", "driver",  "context",  "pages",  "encoding",
                                                   "copies",  "closing", "assembly", "writing"};
    print_line(stdout, "%-8s %8s %8s %16s", "stage", "from, s", "to, s", "all encoders, s");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (!stages->of[stage].to_ns)
            continue;
        /* These two take turns in each encoder's thread, so only their sums tell them apart. */
        AUTO_FREE char *sum = stage == ENCODING || stage == COPIES
                                  ? text_format(" %16.3f", seconds(stages->of[stage].sum_ns))
                                  : text_copy("");
        print_line(stdout, "%-8s %8.3f %8.3f%s", names[stage], seconds(stages->of[stage].from_ns - stages->origin_ns),
                   seconds(stages->of[stage].to_ns - stages->origin_ns), sum);
    }
}
