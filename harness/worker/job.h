/* What a variant's builder makes: memory, a plan and a check. All strategies of that variant share it. */
#pragma once

#include "worker/case.h"
#include "worker/elements.h"
#include "worker/executor.h"

typedef struct {
    const char *metric, *unit;
    double value;
} Sample;

typedef ARRAY(Sample) Samples;
typedef ARRAY(RoundTime) Rounds;

typedef struct {
    void *resource;
    void (*release)(void *resource);
    size_t poison_bytes; /* non-zero for an output */
    bool on_device;
} Resource;

/* An output that is checked against the baseline variant's. */
typedef struct {
    Elements output;
    bool on_device;
    double tolerance;
    Elements reference; /* on the host */
} ComparedOutput;

struct lt_job {
    Case subject;
    const Gpu *gpu;           /* NULL in a CPU variant */
    const char *cache_folder; /* shared by the processes of a run; may be NULL */
    Error error;
    ARRAY(Resource) resources;
    Plan plan;
    bool lane_open;
    bool once;          /* its checked run is its only round */
    bool wants_streams; /* a probe asked for a second one too early, and its builder was stopped */
    long items;
    char *label; /* NULL if it has none */
    void (*check)(lt_job *job, void *context);
    void *check_context;
    ARRAY(ComparedOutput) compared;
    void (*probe)(lt_job *job, void *context);
    void *probe_context;
    Rounds rounds;   /* from the latest call of the probe */
    Samples samples; /* from the latest check, or call of the probe */
};

/* Always returns a job, whose `error` says whether it can run. */
lt_job *job_build(const Case *subject, const Gpu *gpu, const char *cache_folder);
void job_free(lt_job *job);

/* The same, without the reference that lt_check_against_baseline asks for. */
lt_job *job_build_alone(const Case *subject, const Gpu *gpu, const char *cache_folder);

/* NULL unless the bytes lie within one output. */
const Resource *job_output_holding(const lt_job *job, const void *start, size_t bytes);

bool job_fill_outputs(lt_job *job, uint8_t value, Error *error);
bool job_poison(lt_job *job, Error *error);
bool job_check(lt_job *job, Error *error);

/* Calls a CPU variant's steps, or a probe, and leaves the times in job->rounds. */
bool job_run_directly(lt_job *job, Error *error);

/* Builds the baseline anew, runs it in the plainest way, and keeps its outputs in `job`. `gpu` is NULL if there is
 * none. Both of these leave a failure in the job. */
void baseline_take_reference(lt_job *job, const Gpu *gpu);
void baseline_compare(lt_job *job); /* after a run of the job */
