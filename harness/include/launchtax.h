/* The interface between a workload and the harness.
 *
 * A workload describes its work once, as a plan: independent lanes, each an ordered list of steps. It names no stream.
 * The harness runs that plan under every strategy, checks the result and times it. CUDA C++ includes launchtax.cuh.
 *
 * A job keeps its first error. After one, allocations return NULL and added steps are ignored, so a builder need only
 * test the pointers that it reads or writes itself. The job owns all memory allocated through it.
 *
 * Later releases only add to this interface, so source keeps compiling, though it must be compiled again. Zero in a new
 * field keeps the old behaviour. So give every struct an initialiser, which zeroes whatever it leaves out. */
#ifndef LAUNCHTAX_H
#define LAUNCHTAX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with each release that changes this file. Every program calls one of these two functions, so an object file
 * that was compiled against another version does not link. */
#define LT_API_VERSION 3
#define lt_register lt_register_in_api_3
#define lt_open lt_open_in_api_3

/* Notes the GPUs that nvcc compiles this file for, so that a worker can name them when its kernels do not run. */
#if defined(__CUDA_ARCH_LIST__) && !defined(__CUDA_ARCH__)
#define LT_QUOTED(...) #__VA_ARGS__
#define LT_EXPANDED(...) LT_QUOTED(__VA_ARGS__)
__attribute__((used, section("lt_targets"))) static const char *lt_built_for = LT_EXPANDED(__CUDA_ARCH_LIST__);
#endif

#define LT_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct lt_job lt_job;          /* one variant of a workload, at one set of parameter values */
typedef struct lt_stamp lt_stamp;      /* where a kernel may note the GPU clock: see launchtax_stamp.cuh */
typedef struct CUstream_st *lt_stream; /* a cudaStream_t */

/* Declaring a workload. Each array ends with a zeroed element. Names hold letters, digits, `-`, `_` and `.`. */

typedef struct {
    const char *name;
    const char *description;
    long initial, min, max;
    const char *choices; /* "fp32,bf16": the value is then a position in this list, and min and max are unused */
    bool optional;       /* appears in a key only when off its initial value, so that older keys stay as they are */
} lt_parameter;

enum {
    LT_HOST = 1 << 0,     /* runs on the CPU: its plan holds only calls, and its one strategy is `direct` */
    LT_PDL = 1 << 1,      /* has consecutive kernels that declare LT_KERNEL_WAITS, so the PDL strategies apply */
    LT_ONE_LANE = 1 << 2, /* has one lane whatever the parameters say, so `streams` never applies */
    LT_PROBE = 1 << 3,    /* has no plan: it calls CUDA itself through lt_set_probe, and its strategy is `direct` */
    LT_ONCE = 1 << 4,     /* a probe too slow to repeat: it runs once in a process, with no warm-up */
    LT_FUSED = 1 << 5,    /* does in one kernel what the baseline does in many. The name "fused" implies it */
    LT_BATCHED = 1 << 6,  /* a library's batched form of the baseline's calls. The name "BASELINE-batched" implies it */
    LT_THREAD_SAFE = 1 << 7,  /* the calls of different lanes may be made at once, so `threads` applies to them */
    LT_LENT_STREAMS = 1 << 8, /* a probe that uses no stream but those of lt_lend_stream */
    LT_GRAPH_NODES = 1 << 9,  /* a probe whose items are the nodes of a graph, which each round replays */
};

typedef struct {
    const char *name;
    const char *description;
    unsigned traits;
    void (*build)(lt_job *job);
} lt_variant;

/* Names a builder that is compiled only where there is a CUDA toolkit. */
#ifdef LT_WITHOUT_CUDA
#define LT_IF_CUDA(builder) NULL
#else
#define LT_IF_CUDA(builder) (builder)
#endif

/* Each suite includes those before it. */
typedef enum { LT_QUICK, LT_DEFAULT, LT_FULL } lt_suite;

/* Every combination of these lists is a case, unless the strategy cannot apply to it. */
typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): programs initialise it by position */
    lt_suite suite;
    const char *variants;   /* "cublas,split" */
    const char *strategies; /* "stream,graph", or NULL for all */
    const char *values;     /* "n=16,32 type=bf16"; a parameter left out keeps its initial value */
    bool headline;          /* the summary shows the workload at these values */
} lt_sweep;

/* What a workload is for. Reports give advice only on real work. */
typedef enum {
    LT_REAL_WORK,
    LT_BARE_LAUNCHES, /* its kernels do nothing, so its time is that of launching alone */
    LT_LAUNCH_PATH,   /* made to isolate one cost of launching or copying */
} lt_role;

typedef struct {
    const char *name;
    const char *description;
    const char *item;            /* what times are quoted for: "layer"; NULL for "item" */
    const char *baseline;        /* the variant that speed-ups are quoted against, under `stream`; NULL for the first */
    const char *size_parameter;  /* the x axis of the size chart, or NULL */
    const char *lanes_parameter; /* how many lanes the plan has, or NULL for one */
    const lt_parameter *parameters; /* 12 at most, or NULL */
    const lt_variant *variants;
    const lt_sweep *sweeps; /* NULL puts every variant in every suite, at the initial values */
    lt_role role;
    const char *size_axis; /* what the size counts, for the charts' axis: "rows of a matrix"; or NULL */
    const char *topic;     /* selects the sections that launchtax's report has about this very workload; or NULL */
} lt_workload;

/* Call it before main(). It keeps the pointer. A worker with a faulty declaration does nothing but name the fault. */
void lt_register(const lt_workload *workload);

/* Adds a workload to the worker that this file is linked into. */
#define LT_REGISTER(workload)                                            \
    __attribute__((constructor)) static void register_##workload(void) { \
        lt_register(&(workload));                                        \
    }

/* The job's state. */

long lt_value(lt_job *job, const char *parameter);
bool lt_ok(const lt_job *job);
const char *lt_error(const lt_job *job);                          /* NULL while it is ok */
void lt_fail(lt_job *job, const char *format, ...) LT_PRINTF(2);  /* it could not be measured */
void lt_skip(lt_job *job, const char *format, ...) LT_PRINTF(2);  /* this machine lacks something; no failure */
void lt_wrong(lt_job *job, const char *format, ...) LT_PRINTF(2); /* from a check: the result is wrong */

/* Skips the job on a GPU below this compute capability (80 for 8.0), naming the feature that needs it. */
void lt_require_architecture(lt_job *job, int architecture, const char *feature);

/* All zero in a CPU variant. */
typedef struct {
    int architecture, sm_count;
    size_t l2_bytes;
} lt_gpu_facts;

lt_gpu_facts lt_gpu(const lt_job *job);

/* Adds to what is shown and stored beside the job's times: which kernel was chosen, say, or that it is padded. */
void lt_label(lt_job *job, const char *format, ...) LT_PRINTF(2);

/* Memory. Outputs are filled with 0xff bytes before each checked run. Host memory is pinned in GPU variants.
 * A job that does not fit the GPU's free memory is skipped. */

void *lt_state(lt_job *job, size_t bytes); /* zeroed, for the workload's own use */
void *lt_host_input(lt_job *job, size_t bytes);
void *lt_host_output(lt_job *job, size_t bytes);
void *lt_pageable_output(lt_job *job, size_t bytes);                    /* never pinned */
void *lt_device_input(lt_job *job, const void *contents, size_t bytes); /* zeroed if `contents` is NULL */
void *lt_device_output(lt_job *job, size_t bytes);                      /* scratch memory too */
bool lt_download(lt_job *job, void *host, const void *device, size_t bytes);

/* The type of an array's elements. */
typedef enum { LT_FP32, LT_FP64, LT_FP16, LT_BF16, LT_INT8, LT_UINT8, LT_INT32, LT_UINT32 } lt_type;

/* An input that the GPU fills with `count` values, drawn evenly from `low` to `high` and rounded to
 * the type. Both bounds can occur. A value depends only on them, its position and the seed, so every variant gets the
 * same on every GPU. Give each input a seed of its own. */
void *lt_device_random(lt_job *job, lt_type type, size_t count, double low, double high, uint64_t seed);

/* Calls release(resource) when the job ends, latest first. */
void lt_defer(lt_job *job, void (*release)(void *resource), void *resource);

/* Fills `out` by compute(out, context) the first time that a run asks for `name`, and from a file after that. For slow
 * inputs and references. The name must spell out everything that the bytes depend on. */
void lt_once_per_run(lt_job *job, const char *name, void *out, size_t bytes,
                     void (*compute)(lt_job *job, void *out, const void *context), const void *context);

/* A private folder that the processes of a run share, and that is removed after it. */
const char *lt_run_folder(const lt_job *job);

/* The plan. Steps join the latest lane. */

enum {
    /* Waits for its predecessor (cudaGridDependencySynchronize) before touching what that writes or reads. */
    LT_KERNEL_WAITS = 1 << 0,
    /* Synchronises its grid, so all its blocks must fit the lane's share of the GPU. The case is skipped otherwise. */
    LT_KERNEL_COOPERATIVE = 1 << 1,
    /* A cooperative kernel that strides over its work, so that `grid.x` may be lowered until it fits.
     */
    LT_KERNEL_STRIDES = 1 << 2,
    /* Its first parameter is an `lt_stamp *`, which the harness passes. See launchtax_stamp.cuh. */
    LT_KERNEL_STAMPED = 1 << 3,
    /* Its blocks stay until the work is done, and any number of them can do it. `grid.x` is lowered to what the GPU
     * holds at once, or to half of that where lanes run side by side. */
    LT_KERNEL_PERSISTENT = 1 << 4,
};

/* The launch of any `__global__` function. */

typedef struct {
    unsigned x, y, z;
} lt_dim3;

typedef struct {
    const void *function;
    lt_dim3 grid, block;
    size_t shared_bytes; /* dynamic; the harness opts in to more than 48 KiB */
    unsigned flags;
    lt_dim3 cluster;      /* in blocks; all zero for none, or for that of the kernel's __cluster_dims__ */
    int min_architecture; /* 80 if it needs compute capability 8.0; the job is skipped where it is built for less */
} lt_launch;

typedef struct {
    const void *value;
    size_t bytes;
} lt_argument;

#define LT_ARGUMENT(variable) \
    { &(variable), sizeof(variable) }

/* Copies the arguments, which leave out the stamp. If their number or sizes are not the kernel's, the case fails with
 * the kernel's name before anything is launched. Only drivers from 550 (CUDA 12.4) can tell the sizes. */
void lt_add_launch(lt_job *job, lt_launch launch, const lt_argument *arguments, size_t count);

/* The launch of a `__global__ void kernel(lt_stamp *stamp)` or `kernel(lt_stamp *stamp, Argument argument)` on a grid
 * of one dimension. LT_KERNEL_STAMPED and LT_KERNEL_STRIDES go without saying. */
typedef struct {
    const void *function;
    unsigned blocks, threads;
    size_t shared_bytes;
    unsigned flags;
    int min_architecture;
} lt_kernel;

/* Whether this GPU and this build meet its `min_architecture` and `shared_bytes`; for choosing among kernels. */
bool lt_can_launch(lt_job *job, lt_kernel kernel);

/* Queues work in `stream` without waiting or allocating. Returns NULL, or the name of the error. Work in other streams
 * is timed too, but a graph holds only what events have forked from `stream` and joined to it again. */
typedef const char *(*lt_call)(void *context, lt_stream stream);

void lt_begin_lane(lt_job *job);
void lt_add_kernel(lt_job *job, lt_kernel kernel, const void *argument, size_t argument_bytes); /* copies it */
void lt_add_copy(lt_job *job, void *to, const void *from, size_t bytes);
void lt_add_fill(lt_job *job, void *device, uint8_t value, size_t bytes);
void lt_add_call(lt_job *job, lt_call call, void *context);

/* The steps after this call repeat until one of them leaves *done, on the device, other than zero. The host reads it
 * after each pass, or a graph `while` node does. The plan must have one lane, with a step before the loop that starts
 * the work afresh, and must take the same number of passes every time. More than `max_passes` is an error. */
void lt_begin_loop(lt_job *job, const unsigned *done, long max_passes);

/* How many of the workload's items one round of the plan does. */
void lt_set_items(lt_job *job, long items);

/* Every job needs a check, of either kind or both. This one runs after the plan has finished, and calls lt_wrong on a
 * wrong result. */
void lt_set_check(lt_job *job, void (*check)(lt_job *job, void *context), void *context);

/* Checks `count` elements of an output against those that the baseline variant gives at the same
 * parameter values. Each may be off by `tolerance` (from 0, below 1) times the larger of the baseline's value and the
 * mean magnitude of all its values. One that is not finite, on either side, fails.
 *
 * Every variant that is to be compared calls it, the baseline too, once for each output and in the same order. The
 * types may differ. The harness gets the reference by building the baseline again, in memory of its own, and running it
 * under `sync`, or `direct` on the CPU. So for the baseline itself this shows that no strategy changes its result, and
 * only lt_set_check can show that the result is right. */
void lt_check_against_baseline(lt_job *job, const void *output, lt_type type, size_t count, double tolerance);

/* From a check or a probe: stores a figure beside the case's times, as the median of the values that a process gave
 * it. Reports show the one called "error". */
void lt_sample(lt_job *job, const char *metric, double value, const char *unit);

/* Nanoseconds that one call takes inside a graph, or a negative number if it fails. For choosing among a library's
 * algorithms by trial. The graph holds LT_TIMED_CALLS of them. */
enum { LT_TIMED_CALLS = 64 };
double lt_time_call(lt_job *job, lt_call call, void *context);

/* Probes, which measure the launch path itself. The harness calls the probe again and again, in turns as it runs a
 * plan, and then the check. Each call reports one or more rounds, and leaves the GPU idle. */

void lt_set_probe(lt_job *job, void (*probe)(lt_job *job, void *context), void *context);
void lt_round(lt_job *job, int64_t host_ns, int64_t total_ns);
int64_t lt_now_ns(void); /* the clock that times rounds */

/* For a builder that calls CUDA itself: one of the streams that plans run in. Using several slows a
 * process's graphs for good, so a probe with LT_LENT_STREAMS that asks only for index 0 is measured before that
 * happens. */
lt_stream lt_lend_stream(lt_job *job, size_t index);

/* For the builder of a probe or CPU variant: does what LT_ONCE does, at these values only. */
void lt_run_once(lt_job *job);

/* What to add to lt_gpu_now_ns() to get lt_now_ns(), give or take *error_ns. The clocks drift apart by microseconds a
 * second, so ask close to the event. */
int64_t lt_clock_offset_ns(lt_job *job, int64_t *error_ns);

/* Running a plan for its result, outside any benchmark. Open a job on a GPU, allocate and add steps as a builder does,
 * and run it as often as needed, all on one thread. Each run takes the lanes in turn, and sleeps until they finish. */

/* Without a GPU it writes why, and gives 0 if the machine has none and -1 if its driver fails. */
int lt_gpu_count(char *why, size_t why_bytes);

lt_job *lt_open(int gpu); /* never NULL; a failure shows in lt_error */
bool lt_run(lt_job *job);
void lt_close(lt_job *job);

#ifdef __cplusplus
}
#endif
#endif
