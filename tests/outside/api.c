/* The C API of release 1.1.0. If this stops compiling or linking, so do its callers: change the header, not this file.
 */
#include <launchtax_stamp.cuh>

/* Programs give these fields by position. */
const lt_parameter parameter = {"name", "description", 1L, 0L, 2L, "a,b", true};
const lt_variant variant = {"name", "description",
                            LT_HOST | LT_PDL | LT_ONE_LANE | LT_PROBE | LT_ONCE | LT_FUSED | LT_BATCHED |
                                LT_THREAD_SAFE | LT_LENT_STREAMS | LT_GRAPH_NODES,
                            lt_begin_lane};
const lt_sweep sweep = {LT_FULL, "variants", "strategies", "values", true};
const lt_workload workload = {"name",     "description", "item", "baseline",       "size", "lanes",
                              &parameter, &variant,      &sweep, LT_BARE_LAUNCHES, "axis", "topic"};
const lt_kernel kernel = {&workload, 1U, 1U, 0, LT_KERNEL_WAITS | LT_KERNEL_COOPERATIVE, 80};
const lt_launch launch = {&workload, {1, 1, 1}, {1, 1, 1}, 0, LT_KERNEL_STRIDES | LT_KERNEL_STAMPED, {1, 1, 1}, 90};
const lt_argument argument = LT_ARGUMENT(launch);
const lt_gpu_facts facts = {.architecture = 90, .sm_count = 132, .l2_bytes = LT_TIMED_CALLS};

#define KEPT(result, name, ...) result (*const kept_##name)(__VA_ARGS__) = name
KEPT(void, lt_register, const lt_workload *workload);
KEPT(long, lt_value, lt_job *job, const char *parameter);
KEPT(bool, lt_ok, const lt_job *job);
KEPT(const char *, lt_error, const lt_job *job);
KEPT(void, lt_fail, lt_job *job, const char *format, ...);
KEPT(void, lt_skip, lt_job *job, const char *format, ...);
KEPT(void, lt_wrong, lt_job *job, const char *format, ...);
KEPT(void, lt_require_architecture, lt_job *job, int architecture, const char *feature);
KEPT(lt_gpu_facts, lt_gpu, const lt_job *job);
KEPT(void, lt_label, lt_job *job, const char *format, ...);
KEPT(void *, lt_state, lt_job *job, size_t bytes);
KEPT(void *, lt_host_input, lt_job *job, size_t bytes);
KEPT(void *, lt_host_output, lt_job *job, size_t bytes);
KEPT(void *, lt_pageable_output, lt_job *job, size_t bytes);
KEPT(void *, lt_device_input, lt_job *job, const void *contents, size_t bytes);
KEPT(void *, lt_device_output, lt_job *job, size_t bytes);
KEPT(bool, lt_download, lt_job *job, void *host, const void *device, size_t bytes);
KEPT(void, lt_defer, lt_job *job, void (*release)(void *resource), void *resource);
KEPT(void, lt_once_per_run, lt_job *job, const char *name, void *out, size_t bytes,
     void (*compute)(lt_job *job, void *out, const void *context), const void *context);
KEPT(const char *, lt_run_folder, const lt_job *job);
KEPT(bool, lt_can_launch, lt_job *job, lt_kernel kernel);
KEPT(void, lt_begin_lane, lt_job *job);
KEPT(void, lt_add_kernel, lt_job *job, lt_kernel kernel, const void *argument, size_t argument_bytes);
KEPT(void, lt_add_copy, lt_job *job, void *to, const void *from, size_t bytes);
KEPT(void, lt_add_fill, lt_job *job, void *device, uint8_t value, size_t bytes);
KEPT(void, lt_add_call, lt_job *job, const char *(*call)(void *, lt_stream), void *context);
KEPT(void, lt_begin_loop, lt_job *job, const unsigned *done, long max_passes);
KEPT(void, lt_set_items, lt_job *job, long items);
KEPT(void, lt_set_check, lt_job *job, void (*check)(lt_job *job, void *context), void *context);
KEPT(void, lt_sample, lt_job *job, const char *metric, double value, const char *unit);
KEPT(double, lt_time_call, lt_job *job, const char *(*call)(void *, lt_stream), void *context);
KEPT(void, lt_set_probe, lt_job *job, void (*probe)(lt_job *job, void *context), void *context);
KEPT(void, lt_round, lt_job *job, int64_t host_ns, int64_t total_ns);
KEPT(int64_t, lt_now_ns, void);
KEPT(int64_t, lt_clock_offset_ns, lt_job *job, int64_t *error_ns);
KEPT(void *, lt_device_random, lt_job *job, lt_type type, size_t count, double low, double high, uint64_t seed);
KEPT(void, lt_add_launch, lt_job *job, lt_launch launch, const lt_argument *arguments, size_t count);
KEPT(void, lt_check_against_baseline, lt_job *job, const void *output, lt_type type, size_t count, double tolerance);
KEPT(lt_stream, lt_lend_stream, lt_job *job, size_t index);
KEPT(void, lt_run_once, lt_job *job);
KEPT(int, lt_gpu_count, char *why, size_t why_bytes);
KEPT(lt_job *, lt_open, int gpu);
KEPT(bool, lt_run, lt_job *job);
KEPT(void, lt_close, lt_job *job);

/* No machine has this GPU. */
int main(void) {
    lt_job *job = lt_open(1 << 20);
    bool refused = !lt_run(job) && lt_error(job);
    lt_close(job);
    return !refused;
}
