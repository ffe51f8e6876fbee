/* The test worker's workloads: `toy` and `odd`, which work, and `faulty`, each of whose variants goes wrong in its own
 * way. */
#include "stand_in/stand_in.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Each step folds its number into a lane's total, so that only all steps in their order give the right one. */
typedef struct {
    uint64_t *total;
    long first, count;
} Steps;

static uint64_t fold(uint64_t total, long first, long count) {
    for (long step = first; step < first + count; step++)
        total = (step ? total * 31 : 0) + (uint64_t)step + 7;
    return total;
}

static void run_steps(const void *argument, unsigned blocks) {
    const Steps *steps = argument;
    (void)blocks;
    *steps->total = fold(*steps->total, steps->first, steps->count);
}

static const StandInKernel fold_kernel = {"fold<\"a\", 'b'>", run_steps};

typedef struct {
    uint64_t *totals;
    long size, lanes;
} Toy;

static void check(lt_job *job, void *context) {
    const Toy *toy = context;
    for (long lane = 0; lane < toy->lanes; lane++)
        if (toy->totals[lane] != fold(0, 0, toy->size))
            lt_wrong(job, "lane %ld has the wrong total", lane);
    lt_sample(job, "error", 0, "relative");
}

static Toy *create(lt_job *job, long size, long lanes, bool on_host) {
    Toy *toy = lt_state(job, sizeof *toy);
    *toy = (Toy){(on_host ? lt_host_output : lt_device_output)(job, (size_t)lanes * sizeof(uint64_t)), size, lanes};
    lt_set_items(job, size * lanes);
    lt_set_check(job, check, toy);
    return toy;
}

static void add_steps(lt_job *job, const StandInKernel *kernel, unsigned flags, Steps steps) {
    lt_add_kernel(job, (lt_kernel){kernel, flags & LT_KERNEL_COOPERATIVE ? 100000 : 4, 32, 0, flags, 0}, &steps,
                  sizeof steps);
}

static void build_toy(lt_job *job, bool fused) {
    const Toy *toy = create(job, lt_value(job, "size"), lt_value(job, "lanes"), false);
    long per_launch = fused ? toy->size : 1;
    for (long lane = 0; lane < toy->lanes; lane++) {
        lt_begin_lane(job);
        for (long step = 0; step < toy->size; step += per_launch)
            add_steps(job, &fold_kernel, fused ? LT_KERNEL_COOPERATIVE : LT_KERNEL_WAITS,
                      (Steps){&toy->totals[lane], step, per_launch});
    }
}

static void build_split(lt_job *job) {
    build_toy(job, false);
}

static void build_fused(lt_job *job) {
    build_toy(job, true);
}

static const char *fold_on_host(void *context, lt_stream stream) {
    const Toy *toy = context;
    (void)stream;
    for (long lane = 0; lane < toy->lanes; lane++)
        toy->totals[lane] = fold(0, 0, toy->size);
    stand_in_spend(100000 * toy->size * toy->lanes);
    return NULL;
}

static void build_cpu(lt_job *job) {
    lt_add_call(job, fold_on_host, create(job, lt_value(job, "size"), lt_value(job, "lanes"), true));
}

static const lt_workload toy = {
    .name = "toy",
    .description = "folds numbers",
    .item = "step",
    .baseline = "split",
    .size_parameter = "size",
    .lanes_parameter = "lanes",
    .parameters = (const lt_parameter[]){{"size", "steps a lane", 10, 1, 1000}, {"lanes", "lanes", 1, 1, 8}, {0}},
    .variants = (const lt_variant[]){{"split", "a launch a step", LT_PDL, build_split},
                                     {"fused", "one launch", 0, build_fused},
                                     {"cpu", "no launch", LT_HOST, build_cpu},
                                     {0}},
    .sweeps = (const lt_sweep[]){{LT_QUICK, "split", "stream,graph", "size=10"},
                                 {LT_DEFAULT, "split,fused,cpu", NULL, "size=10,20 lanes=1,2"},
                                 {0}},
};

LT_REGISTER(toy)

static void run_faulty(const void *argument, unsigned blocks);
static const StandInKernel faulty_kernel = {"faulty", run_faulty};
enum { WRONG, FIRST_TIMES_ONLY, CRASH, HANG, FAULT, HUGE, UNCHECKED, STALL_LATER, CHATTY };

static void mark_first_process(lt_job *job, void *out, const void *context) {
    (void)job, (void)context;
    *(pid_t *)out = getpid();
}

static void run_faulty(const void *argument, unsigned blocks) {
    static int runs;
    const Steps *steps = argument;
    if (steps->first == CRASH)
        raise(SIGKILL);
    if (steps->first == HANG)
        sleep(100);
    if (steps->first == FAULT)
        stand_in_fault();
    if (steps->first != WRONG && (steps->first != FIRST_TIMES_ONLY || runs++ < 3))
        run_steps(&(Steps){steps->total, 0, 1}, blocks);
}

static void build_faulty(lt_job *job) {
    long how = lt_value(job, "how");
    if (how == STALL_LATER) {
        pid_t first = 0;
        lt_once_per_run(job, "first process", &first, sizeof first, mark_first_process, NULL);
        if (first != getpid() && fputs("stalling\n", stderr) >= 0)
            sleep(100);
    }
    if (how == CHATTY)
        printf("{\"event\":\"wrong\",\"case\":0}\nand half a line");
    if (how == HUGE)
        lt_device_output(job, 32 << 20);
    if (lt_ok(job))
        add_steps(job, &faulty_kernel, 0, (Steps){create(job, 1, 1, false)->totals, how, 1});
    if (how == UNCHECKED)
        lt_set_check(job, NULL, NULL);
}

static const lt_workload faulty = {
    .name = "faulty",
    .description = "goes wrong",
    .item = "step",
    .baseline = "one",
    .parameters =
        (const lt_parameter[]){{"how", "the fault",
                                .choices = "wrong,first-times-only,crash,hang,fault,huge,unchecked,stall-later,chatty"},
                               {0}},
    .variants = (const lt_variant[]){{"one", "one launch", 0, build_faulty}, {0}},
    .sweeps = (const lt_sweep[]){{0}},
};

LT_REGISTER(faulty)

/* Runs after `faulty`, to show that the cases behind a dead worker are still measured. */
static const lt_workload later = {
    .name = "later",
    .description = "the toy again",
    .item = "step",
    .baseline = "split",
    .parameters = (const lt_parameter[]){{"size", "steps a lane", 10, 1, 1000}, {"lanes", "lanes", 1, 1, 8}, {0}},
    .variants = (const lt_variant[]){{"split", "a launch a step", 0, build_split}, {0}},
    .sweeps = (const lt_sweep[]){{0}},
};

LT_REGISTER(later)

/* The loop's body is two steps, and the second ends it after `size` passes. */
typedef struct {
    uint64_t *total;
    unsigned *next, *done;
    long size, slip; /* each round takes `slip` passes more than the one before */
} Counting;

static void start_counting(const void *argument, unsigned blocks) {
    Counting *counting = *(Counting *const *)argument;
    (void)blocks;
    *counting->next = *counting->done = 0;
    counting->size += counting->slip;
}

static void fold_next(const void *argument, unsigned blocks) {
    const Counting *counting = *(Counting *const *)argument;
    run_steps(&(Steps){counting->total, *counting->next, 1}, blocks);
}

static void count_pass(const void *argument, unsigned blocks) {
    const Counting *counting = *(Counting *const *)argument;
    (void)blocks;
    *counting->done = ++*counting->next == counting->size;
}

static void build_loop(lt_job *job) {
    static const StandInKernel kernels[] = {{"start", start_counting}, {"fold", fold_next}, {"count", count_pass}};
    long size = lt_value(job, "size");
    Counting *counting = lt_state(job, sizeof *counting);
    unsigned *words = lt_device_output(job, 2 * sizeof *words);
    *counting = (Counting){create(job, size, 1, false)->totals, words, words + 1, size, lt_value(job, "slip")};
    for (unsigned i = 0; i < 3; i++) {
        if (i == 1)
            lt_begin_loop(job, counting->done, 100);
        lt_add_kernel(job, (lt_kernel){&kernels[i], 2 + i, 32, 0, LT_KERNEL_WAITS, 0}, &counting, sizeof(void *));
    }
}

static void build_copying(lt_job *job) {
    const Toy *state = create(job, 2, 1, false);
    uint64_t *spare = lt_device_output(job, sizeof *spare);
    add_steps(job, &fold_kernel, 0, (Steps){spare, 0, 1});
    lt_add_copy(job, state->totals, spare, sizeof *spare);
    add_steps(job, &fold_kernel, 0, (Steps){state->totals, 1, 1});
}

static void build_unstamped(lt_job *job) {
    static const StandInKernel kernel = {"unstamped", run_steps, .unstamped = true};
    add_steps(job, &kernel, 0, (Steps){create(job, 1, 1, false)->totals, 0, 1});
}

/* Its workload has no lanes_parameter. */
static void build_two_lanes(lt_job *job) {
    const Toy *state = create(job, 1, 2, false);
    for (int lane = 0; lane < 2; lane++) {
        lt_begin_lane(job);
        add_steps(job, &fold_kernel, 0, (Steps){&state->totals[lane], 0, 1});
    }
}

/* As a library with a stream of its own would. */
static void build_secretive(lt_job *job) {
    stand_in_use_another_stream();
    add_steps(job, &fold_kernel, 0, (Steps){create(job, 1, 1, false)->totals, 0, 1});
}

/* Its nth call takes n microseconds a round, and says so. */
static void probe(lt_job *job, void *context) {
    static long calls;
    calls++;
    fold_on_host(context, NULL);
    for (int i = 0; i < 3; i++)
        lt_round(job, 1, 1000 * calls);
    lt_sample(job, "calls", (double)calls, "count");
}

static void build_probe(lt_job *job) {
    lt_set_probe(job, probe, create(job, lt_value(job, "size"), 1, false));
}

static void build_borrower(lt_job *job) {
    if (lt_lend_stream(job, (size_t)lt_value(job, "size") - 1))
        build_probe(job);
}

static const lt_workload odd = {
    .name = "odd",
    .description = "plans and probes of other shapes",
    .item = "step",
    .baseline = "loop",
    .parameters = (const lt_parameter[]){{"size", "steps", 10, 1, 1000}, {"slip", "passes", 0, -1, 1}, {0}},
    .variants = (const lt_variant[]){{"loop", "repeats", LT_PDL, build_loop},
                                     {"copying", "has a copy between its kernels", 0, build_copying},
                                     {"unstamped", "takes no stamps", 0, build_unstamped},
                                     {"two-lanes", "declares only one", 0, build_two_lanes},
                                     {"secretive", "uses a second stream unseen", 0, build_secretive},
                                     {"borrower", "borrows `size` streams", LT_PROBE | LT_LENT_STREAMS, build_borrower},
                                     {"probe", "has no plan", LT_PROBE, build_probe},
                                     {"once", "has no plan, and no second try", LT_PROBE | LT_ONCE, build_probe},
                                     {0}},
    .sweeps = (const lt_sweep[]){{0}},
};

LT_REGISTER(odd)

/* Each lane's call does its work in the stream that it is given, and `strays` more kernels in one of its own. */
typedef struct {
    Steps steps, spare;
    uint64_t unchecked;
    cudaStream_t own;
    long strays;
} Straying;

static const char *call_and_stray(void *context, lt_stream stream) {
    Straying *call = context;
    lt_stamp *none = NULL;
    for (long i = 0; i <= call->strays; i++)
        cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim.x = 1, .stream = i ? call->own : stream}, &fold_kernel,
                            (void *[]){&none, i ? &call->spare : &call->steps});
    return NULL;
}

static void destroy_stream(void *stream) {
    cudaStreamDestroy(stream);
}

static void build_straying(lt_job *job) {
    const Toy *state = create(job, 1, lt_value(job, "lanes"), false);
    for (long lane = 0; lane < state->lanes; lane++) {
        Straying *call = lt_state(job, sizeof *call);
        *call = (Straying){{&state->totals[lane], 0, 1}, {&call->unchecked, 0, 1}, .strays = lt_value(job, "strays")};
        cudaStreamCreateWithFlags(&call->own, cudaStreamNonBlocking);
        lt_defer(job, destroy_stream, call->own);
        lt_begin_lane(job);
        lt_add_call(job, call_and_stray, call);
    }
}

static const lt_workload stray = {
    .name = "stray",
    .lanes_parameter = "lanes",
    .parameters = (const lt_parameter[]){{"lanes", "lanes", 1, 1, 8}, {"strays", "kernels", 0, 0, 100}, {0}},
    .variants = (const lt_variant[]){{"call", "uses a stream of its own too", LT_THREAD_SAFE, build_straying}, {0}},
    .sweeps = (const lt_sweep[]){{0}},
};

LT_REGISTER(stray)
