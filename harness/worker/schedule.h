/* Turns a plan into the list that the issue loop walks, with every decision made beforehand. */
#pragma once

#include "worker/cuda_check.h"
#include "worker/executor.h"

typedef struct {
    const Step *step;
    size_t queue;
    cudaLaunchConfig_t config; /* its stream serves every kind of step */
    void **arguments;          /* a part of its schedule's */
    lt_stamp *stamp;
    cudaLaunchAttribute attributes[2]; /* a cluster, and either PDL or cooperation */
} Launch;

typedef struct {
    Launch *launches; /* in the order of issue */
    size_t launch_count;
    void **arguments;      /* of all kernels, in that order */
    cudaStream_t *streams; /* one for each queue */
    size_t queue_count;
    StreamPool own_streams; /* empty where they are borrowed */
    size_t pdl_count;       /* launches that carry the PDL attribute */
    size_t loop_start;      /* the first launch that repeats, or launch_count */
    bool waits_for_device;  /* a call may have queued work in a stream of its own, which must be timed too */
    CallLog *log;           /* NULL unless calls are timed */
} Schedule;

/* Close it after a failure too. */
bool schedule_open(Schedule *schedule, const Plan *plan, const Strategy *strategy, const Gpu *gpu, Error *error);
void schedule_close(Schedule *schedule);

/* The launches from `first` up to `end`, sharing all that the whole owns. */
static inline Schedule schedule_part(const Schedule *whole, size_t first, size_t end) {
    Schedule part = *whole;
    part.launches += first;
    part.launch_count = part.loop_start = end - first;
    return part;
}

/* Fills in launch->config. It fails with the kernel's name if no GPU could launch it, and skips if this one cannot. */
bool kernel_launch_prepare(Launch *launch, bool pdl, size_t concurrent_lanes, const Gpu *gpu, Error *error);

/* Fails with the name of the first kernel that does not match. An old driver tells less, or nothing. */
bool signatures_match(const Plan *plan, const Gpu *gpu, Error *error);
