/* Empty kernels leave nothing to check, so the last of each lane stores a mark. A lane runs in order, so the mark shows
 * that the wait covered all of it. */
#include "empty.h"
#include "empty/plan.h"

typedef struct {
    long lanes;
    unsigned *marks;
} Line;

static void check(lt_job *job, void *context) {
    const Line *line = context;
    for (long lane = 0; lane < line->lanes; lane++) {
        unsigned mark = 0;
        if (lt_download(job, &mark, &line->marks[lane], sizeof mark) && mark != EMPTY_MARK)
            lt_wrong(job, "the last kernel of lane %ld did not run", lane);
    }
}

void empty_build(lt_job *job) {
    long launches = lt_value(job, "launches"), lanes = lt_value(job, "lanes");
    if (lanes > launches)
        lt_skip(job, "%ld launches cannot fill %ld lanes", launches, lanes);
    Line *line = lt_state(job, sizeof *line);
    unsigned *marks = lt_device_output(job, (size_t)lanes * sizeof *marks);
    if (!lt_ok(job))
        return;
    *line = (Line){lanes, marks};
    for (long lane = 0; lane < lanes; lane++) {
        lt_begin_lane(job);
        for (long i = lane + lanes; i < launches; i += lanes)
            lt_add_kernel(job, empty_launch(), NULL, 0);
        unsigned *mark = &marks[lane];
        lt_add_kernel(job, mark_launch(), &mark, sizeof mark);
    }
    lt_set_items(job, launches);
    lt_set_check(job, check, line);
}
