#include "profile/source/record.h"

#include "common/clock.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "run/run.h"
#include "run/worker_trace.h"
#include "trace/spool.h"

#include <math.h>
#include <unistd.h>

/* After the window and its margin, for the collectors to finish before the program is stopped. */
enum { FINISHING_NS = 1000000000 };

bool record_is_possible(Error *error) {
    AUTO_FREE char *collector = collector_path();
    return access(collector, R_OK) == 0 ||
           failure(error, STATUS_UNMEASURED, "%s is missing; it takes a build with a CUDA toolkit that has CUPTI",
                   collector);
}

static ProgramEnd run_traced(const Recording *recording, const char *folder, bool waits_only) {
    const RecordSettings *settings = recording->settings;
    int64_t opens_ns = clock_now_ns() + llround(settings->delay_ns);
    long long from_ns = settings->delay_ns > 0 ? opens_ns : 0;
    long long until_ns = settings->duration_ns > 0 ? opens_ns + llround(settings->duration_ns) : 0;
    AUTO_FREE char *collector = collector_path();
    AUTO_STRINGS Strings environment = tracing_environment(collector, folder);
    PUSH(environment,
         text_format(SPOOL_REQUEST_VARIABLE "=%lld %lld %lld %d %d %d", (long long)settings->spool_mib << 20, from_ns,
                     until_ns, waits_only, settings->awaits_start, !waits_only && !settings->without_stacks));
    return program_run(&recording->program, &environment, until_ns ? until_ns + SPOOL_MARGIN_NS + FINISHING_NS : 0);
}

Recording record_trace(const RecordSettings *settings, const char *folder) {
    Recording recording = {settings, program_create(settings->arguments), lseek(STDIN_FILENO, 0, SEEK_CUR), time(NULL)};
    interrupt_install();
    recording.end = run_traced(&recording, folder, false);
    return recording;
}

ProgramEnd record_rerun(const Recording *recording, const char *folder) {
    lseek(STDIN_FILENO, recording->input_offset, SEEK_SET);
    folder_create(folder, &(Error){0});
    return run_traced(recording, folder, true);
}

/* Only the program's name is kept: arguments may hold secrets, and result files get passed around. */
void record_describe(const Recording *recording, Facts *run, Strings *notes) {
    const ProgramEnd *end = &recording->end;
    facts_set_date(run, "started", recording->started);
    facts_set(run, "command", phrase("launchtax profile -- %s", recording->settings->arguments[0]));
    facts_set(run, "outcome", end->signal ? "interrupted" : "complete");
    if (end->exit_status != 0 || end->stopped)
        PUSH(*notes, text_format("the program %s", end->description));
}

const char *record_why_empty(const Recording *recording, size_t spools) {
    if (!spools)
        return "never started CUDA, or did so without our environment variables, as under sudo, ssh or docker";
    if (recording->end.signal)
        return "was killed before any launch of its had reached the disk";
    if (recording->settings->awaits_start)
        return "launched nothing after cudaProfilerStart, which --await-start waits for";
    if (recording->settings->delay_ns > 0 || recording->settings->duration_ns > 0)
        return "launched nothing within --delay and --duration";
    return "started CUDA, but no launch was recorded";
}
