/* Version 1 of the C API. If this stops compiling or linking, so do its callers: change the header, not this file. */
#include <launchtax_stamp.cuh>

#define AT(type, field, offset) (offsetof(type, field) == (offset))
_Static_assert(sizeof(lt_parameter) == 88 && AT(lt_parameter, name, 0) && AT(lt_parameter, description, 8) &&
                   AT(lt_parameter, initial, 16) && AT(lt_parameter, min, 24) && AT(lt_parameter, max, 32) &&
                   AT(lt_parameter, choices, 40) && AT(lt_parameter, optional, 48),
               "lt_parameter");
_Static_assert(sizeof(lt_variant) == 64 && AT(lt_variant, name, 0) && AT(lt_variant, description, 8) &&
                   AT(lt_variant, traits, 16) && AT(lt_variant, build, 24),
               "lt_variant");
_Static_assert(sizeof(lt_sweep) == 64 && AT(lt_sweep, suite, 0) && AT(lt_sweep, variants, 8) &&
                   AT(lt_sweep, strategies, 16) && AT(lt_sweep, values, 24),
               "lt_sweep");
_Static_assert(sizeof(lt_workload) == 136 && AT(lt_workload, name, 0) && AT(lt_workload, description, 8) &&
                   AT(lt_workload, item, 16) && AT(lt_workload, baseline, 24) && AT(lt_workload, size_parameter, 32) &&
                   AT(lt_workload, lanes_parameter, 40) && AT(lt_workload, parameters, 48) &&
                   AT(lt_workload, variants, 56) && AT(lt_workload, sweeps, 64),
               "lt_workload");
_Static_assert(sizeof(lt_gpu_facts) == 48 && AT(lt_gpu_facts, architecture, 0) && AT(lt_gpu_facts, sm_count, 4) &&
                   AT(lt_gpu_facts, l2_bytes, 8),
               "lt_gpu_facts");
_Static_assert(sizeof(lt_kernel) == 64 && AT(lt_kernel, function, 0) && AT(lt_kernel, blocks, 8) &&
                   AT(lt_kernel, threads, 12) && AT(lt_kernel, shared_bytes, 16) && AT(lt_kernel, flags, 24) &&
                   AT(lt_kernel, min_architecture, 28),
               "lt_kernel");
_Static_assert(LT_HOST == 1 && LT_PDL == 2 && LT_ONE_LANE == 4 && LT_PROBE == 8 && LT_ONCE == 16, "constants");
_Static_assert(LT_QUICK == 0 && LT_DEFAULT == 1 && LT_FULL == 2, "constants");
_Static_assert(LT_KERNEL_WAITS == 1 && LT_KERNEL_COOPERATIVE == 2, "constants");
_Static_assert(LT_TIMED_CALLS == 64, "constants");
_Static_assert(sizeof(lt_stamp) == 16 && AT(lt_stamp, end_ns, 8), "lt_stamp");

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
