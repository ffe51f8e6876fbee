#include "worker/job.h"

#include "common/clock.h"
#include "worker/gpu.h"

lt_job *job_build_alone(const Case *subject, const Gpu *gpu, const char *cache_folder) {
    lt_job *job = allocate(1, sizeof *job);
    bool on_host = subject->variant->traits & LT_HOST;
    *job = (lt_job){.subject = *subject, .gpu = on_host ? NULL : gpu, .cache_folder = cache_folder, .items = 1};
    job->once = subject->variant->traits & LT_ONCE;
    job->plan.calls_are_thread_safe = subject->variant->traits & LT_THREAD_SAFE;
    if (!subject->variant->build || (!on_host && !gpu))
        lt_skip(job, "no GPU");
    else
        subject->variant->build(job);
    if (subject->variant->traits & LT_PROBE) {
        if (!job->probe)
            lt_fail(job, "the variant is declared a probe, and sets none");
    } else if (job->plan.steps.count == job->plan.loop.first_step) {
        lt_fail(job, "the %s has no steps", job->plan.loop.done ? "loop" : "plan");
    }
    if (!job->check && !job->compared.count)
        lt_fail(job, "the variant sets no check, and no time is taken without one");
    /* Its builder may have queued kernels that fill its inputs. */
    if (lt_ok(job) && job->gpu && !job->probe)
        gpu_finish(&job->error);
    return job;
}

lt_job *job_build(const Case *subject, const Gpu *gpu, const char *cache_folder) {
    lt_job *job = job_build_alone(subject, gpu, cache_folder);
    if (lt_ok(job) && job->compared.count)
        baseline_take_reference(job, gpu);
    return job;
}

void job_free(lt_job *job) {
    for (size_t i = job->resources.count; i-- > 0;)
        job->resources.items[i].release(job->resources.items[i].resource);
    free(job->resources.items);
    free(job->plan.steps.items);
    free(job->compared.items);
    free(job->rounds.items);
    free(job->samples.items);
    free(job->label);
    free(job);
}

/* The verdict is on one strategy, and the job goes on to serve the others. */
static bool take_verdict(lt_job *job, Error *error) {
    if (lt_ok(job))
        return true;
    *error = job->error;
    job->error = (Error){0};
    return false;
}

bool job_check(lt_job *job, Error *error) {
    job->samples.count = 0;
    if (job->check)
        job->check(job, job->check_context);
    if (lt_ok(job) && job->compared.count)
        baseline_compare(job);
    return take_verdict(job, error);
}

static void run_on_host(lt_job *job) {
    int64_t start = clock_now_ns();
    FOR_EACH (step, job->plan.steps) {
        const char *problem = step->call(step->context, NULL);
        if (problem) {
            lt_fail(job, "%s", problem);
            return;
        }
    }
    int64_t elapsed_ns = clock_now_ns() - start;
    PUSH(job->rounds, (RoundTime){elapsed_ns, elapsed_ns});
}

bool job_run_directly(lt_job *job, Error *error) {
    job->rounds.count = job->samples.count = 0;
    if (job->probe)
        job->probe(job, job->probe_context);
    else
        run_on_host(job);
    if (!job->rounds.count)
        lt_fail(job, "the probe reported no round");
    return take_verdict(job, error);
}

void lt_set_probe(lt_job *job, void (*probe)(lt_job *job, void *context), void *context) {
    job->probe = probe;
    job->probe_context = context;
}

lt_stream lt_lend_stream(lt_job *job, size_t index) {
    if (!job->gpu || !job->gpu->streams)
        lt_fail(job, "only a variant on the GPU can borrow a stream");
    if (lt_ok(job) && index > 0 && job->gpu->one_stream_so_far) {
        job->wants_streams = true;
        lt_skip(job, "it needs several streams");
    }
    return lt_ok(job) ? stream_pool_get(job->gpu->streams, index, &job->error) : NULL;
}

void lt_run_once(lt_job *job) {
    if (!strategy_has(job->subject.strategy, TRAIT_DIRECT))
        lt_fail(job, "only a probe or a CPU variant can run just once");
    job->once = true;
}

void lt_round(lt_job *job, int64_t host_ns, int64_t total_ns) {
    if (host_ns < 0 || total_ns <= 0)
        lt_fail(job, "the probe reported a round that took no time");
    PUSH(job->rounds, (RoundTime){host_ns, total_ns});
}

int64_t lt_now_ns(void) {
    return clock_now_ns();
}

int64_t lt_clock_offset_ns(lt_job *job, int64_t *error_ns) {
    ClockAlignment alignment = {0};
    if (lt_ok(job))
        gpu_align_clock(&alignment, &job->error);
    *error_ns = alignment.error_ns;
    return alignment.offset_ns;
}

long lt_value(lt_job *job, const char *parameter) {
    long index = workload_find_parameter(job->subject.workload, parameter, &job->error);
    return index < 0 ? 0 : job->subject.values[index];
}

bool lt_ok(const lt_job *job) {
    return job->error.status == STATUS_OK;
}

const char *lt_error(const lt_job *job) {
    return lt_ok(job) ? NULL : job->error.message;
}

#define SET_ERROR(job, status, format)                        \
    do {                                                      \
        va_list arguments;                                    \
        va_start(arguments, format);                          \
        error_setv(&(job)->error, status, format, arguments); \
        va_end(arguments);                                    \
    } while (0)

void lt_fail(lt_job *job, const char *format, ...) {
    SET_ERROR(job, STATUS_UNMEASURED, format);
}

void lt_skip(lt_job *job, const char *format, ...) {
    SET_ERROR(job, STATUS_SKIPPED, format);
}

void lt_wrong(lt_job *job, const char *format, ...) {
    SET_ERROR(job, STATUS_WRONG, format);
}

void lt_require_architecture(lt_job *job, int architecture, const char *feature) {
    if (job->gpu)
        gpu_require(job->gpu, architecture, feature, &job->error);
}

lt_gpu_facts lt_gpu(const lt_job *job) {
    return job->gpu ? (lt_gpu_facts){job->gpu->architecture, job->gpu->sm_count, job->gpu->l2_bytes}
                    : (lt_gpu_facts){0};
}

bool lt_can_launch(lt_job *job, lt_kernel kernel) {
    BuiltKernel built = {0};
    return job->gpu && job->gpu->architecture >= kernel.min_architecture &&
           kernel.shared_bytes <= job->gpu->block_shared_bytes &&
           gpu_describe_kernel(kernel.function, &built, &job->error) && built.architecture >= kernel.min_architecture &&
           built.static_shared_bytes <= job->gpu->block_shared_bytes - kernel.shared_bytes;
}

void lt_label(lt_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_formatv(format, arguments);
    va_end(arguments);
    text_replace(&job->label, job->label ? text_format("%s, %s", job->label, text) : text_copy(text));
}

void lt_set_items(lt_job *job, long items) {
    if (items < 1)
        lt_fail(job, "a round must do at least one item");
    job->items = items;
}

void lt_set_check(lt_job *job, void (*check)(lt_job *job, void *context), void *context) {
    job->check = check;
    job->check_context = context;
}

void lt_sample(lt_job *job, const char *metric, double value, const char *unit) {
    Sample sample = {text_copy(metric), text_copy(unit), value};
    lt_defer(job, free, (void *)sample.metric);
    lt_defer(job, free, (void *)sample.unit);
    PUSH(job->samples, sample);
}
