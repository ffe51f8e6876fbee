/* Checks a variant's outputs against the baseline variant's, as lt_check_against_baseline asks. */
#include "worker/job.h"

#include <math.h>

void lt_check_against_baseline(lt_job *job, const void *output, lt_type type, size_t count, double tolerance) {
    if (!lt_ok(job) || !element_type(type, count, "lt_check_against_baseline", &job->error))
        return;
    Elements elements = {output, type, count};
    const Resource *holder = job_output_holding(job, output, elements_bytes(elements));
    if (!job->subject.workload->baseline || (job->subject.variant->traits & LT_PROBE))
        lt_fail(job, "lt_check_against_baseline is for a variant with a plan, in a workload with a baseline");
    else if (!(tolerance >= 0 && tolerance < 1))
        lt_fail(job, "the tolerance is %g, and must be from 0 and below 1, or an output of zeros would pass",
                tolerance);
    else if (!holder)
        lt_fail(job,
                "the %zu bytes to check against the baseline do not lie within one output; only outputs are poisoned",
                elements_bytes(elements));
    else
        PUSH(job->compared, (ComparedOutput){elements, holder->on_device, tolerance});
}

/* Copies the output as it now is to the host. */
static Elements fetch(lt_job *job, const ComparedOutput *compared, void *host) {
    size_t bytes = elements_bytes(compared->output);
    if (compared->on_device)
        lt_download(job, host, compared->output.values, bytes);
    else if (host)
        memcpy(host, compared->output.values, bytes);
    return (Elements){host, compared->output.type, compared->output.count};
}

/* Poison is a number like any other in an array of integers. Two runs from different fills show what neither wrote. */
static bool is_unwritten(Elements from_zeros, Elements from_poison, size_t position) {
    return element_is_poison(from_poison, position) && element_at(from_zeros, position) == 0;
}

static void judge_reference(lt_job *baseline, const ComparedOutput *compared, Elements first, Elements second) {
    size_t number = (size_t)(compared - baseline->compared.items) + 1;
    for (size_t i = 0; lt_ok(baseline) && i < second.count; i++) {
        if (is_unwritten(first, second, i))
            lt_wrong(baseline, "element %zu of its output %zu is never written, or comes from memory that is not", i,
                     number);
        else if (!isfinite(element_at(second, i)))
            lt_wrong(baseline, "element %zu of its output %zu is %g", i, number, fabs(element_at(second, i)));
    }
    Difference difference = lt_ok(baseline) ? elements_compare(first, second, compared->tolerance) : (Difference){0};
    if (difference.count)
        lt_wrong(baseline,
                 "element %zu of its output %zu is %.9g in one run and %.9g in the next; every round must start afresh",
                 difference.worst, number, element_at(first, difference.worst), element_at(second, difference.worst));
}

/* Opening an executor runs a new plan once. */
static bool run_once(lt_job *baseline, Executor **executor, uint8_t fill) {
    Error *error = &baseline->error;
    if (!lt_ok(baseline) || !job_fill_outputs(baseline, fill, error))
        return false;
    if (!baseline->gpu) {
        Error failed = {0};
        return job_run_directly(baseline, &failed) || failure(error, failed.status, "%s", failed.message);
    }
    if (*executor)
        return executor_run(*executor, &(RoundTime){0}, error);
    *executor = executor_open(&baseline->plan, baseline->subject.strategy, baseline->gpu, error);
    return *executor != NULL;
}

static void run_baseline(lt_job *baseline, lt_job *job) {
    Executor *executor = NULL;
    if (run_once(baseline, &executor, 0))
        FOR_EACH (own, baseline->compared)
            own->reference = fetch(baseline, own, lt_state(baseline, elements_bytes(own->output)));
    run_once(baseline, &executor, POISON);
    for (size_t i = 0; lt_ok(baseline) && i < job->compared.count; i++) {
        const ComparedOutput *own = &baseline->compared.items[i];
        void *kept = lt_state(job, elements_bytes(own->output));
        if (!kept)
            break;
        job->compared.items[i].reference = fetch(baseline, own, kept);
        judge_reference(baseline, own, own->reference, job->compared.items[i].reference);
    }
    if (lt_ok(baseline) && baseline->check)
        baseline->check(baseline, baseline->check_context);
    executor_close(executor);
}

static bool outputs_correspond(lt_job *job, const lt_job *baseline) {
    const char *name = job->subject.variant->name, *baseline_name = baseline->subject.variant->name;
    if (job->compared.count != baseline->compared.count)
        lt_fail(job,
                "'%s' gives lt_check_against_baseline %zu outputs and the baseline '%s' gives it %zu; both must name "
                "the same",
                name, job->compared.count, baseline_name, baseline->compared.count);
    for (size_t i = 0; lt_ok(job) && i < job->compared.count; i++)
        if (job->compared.items[i].output.count != baseline->compared.items[i].output.count)
            lt_fail(job, "output %zu has %zu elements in '%s' and %zu in the baseline '%s'", i + 1,
                    job->compared.items[i].output.count, name, baseline->compared.items[i].output.count, baseline_name);
    return lt_ok(job);
}

/* A wrong baseline does not make another variant wrong, but leaves it without a check, and so without a time. */
static void pass_on_failure(lt_job *job, const lt_job *baseline) {
    const Error *cause = &baseline->error;
    const char *name = baseline->subject.variant->name;
    job->wants_streams = baseline->wants_streams;
    if (job->subject.variant == baseline->subject.variant)
        error_set(&job->error, cause->status, "the baseline '%s': %s", name, cause->message);
    else
        error_set(&job->error, cause->status == STATUS_SKIPPED ? STATUS_SKIPPED : STATUS_UNMEASURED,
                  "'%s' cannot be checked against the baseline '%s': %s", job->subject.variant->name, name,
                  cause->message);
}

void baseline_take_reference(lt_job *job, const Gpu *gpu) {
    Case subject = job->subject;
    subject.variant = workload_find_variant(subject.workload, subject.workload->baseline, &job->error);
    subject.strategy = strategy_find(subject.variant->traits & (LT_HOST | LT_PROBE) ? "direct" : "sync", &job->error);
    lt_job *baseline = job_build_alone(&subject, gpu, job->cache_folder);
    if (lt_ok(baseline) && outputs_correspond(job, baseline))
        run_baseline(baseline, job);
    if (!lt_ok(baseline))
        pass_on_failure(job, baseline);
    job_free(baseline);
}

static void report_difference(lt_job *job, const ComparedOutput *compared, Elements found, Difference difference) {
    const char *name = job->subject.variant->name, *baseline = job->subject.workload->baseline;
    AUTO_FREE char *other =
        text_equal(name, baseline) ? text_copy("its own reference run") : text_format("the baseline '%s'", baseline);
    double is = element_at(found, difference.worst);
    AUTO_FREE char *value =
        element_is_poison(found, difference.worst) ? text_copy("unwritten") : text_format("%.9g", is);
    lt_wrong(job,
             "'%s' differs from %s by more than %g in %zu of the %zu elements of output %zu; element %zu is %s, and "
             "should be %.9g",
             name, other, compared->tolerance, difference.count, found.count,
             (size_t)(compared - job->compared.items) + 1, difference.worst, value,
             element_at(compared->reference, difference.worst));
}

void baseline_compare(lt_job *job) {
    double worst = 0;
    FOR_EACH (compared, job->compared) {
        AUTO_FREE void *host = allocate(elements_bytes(compared->output), 1);
        Elements found = fetch(job, compared, host);
        if (!lt_ok(job))
            return;
        Difference difference = elements_compare(found, compared->reference, compared->tolerance);
        if (difference.count)
            report_difference(job, compared, found, difference);
        worst = fmax(worst, difference.error);
    }
    /* The variant's own check knows better what its error is. */
    FOR_EACH (sample, job->samples)
        if (text_equal(sample->metric, "error"))
            return;
    lt_sample(job, "error", worst, "relative");
}
