// nvcc count.cu -o count-worker -arch=native $(pkg-config --cflags --libs launchtax)
#include <launchtax.cuh>

__global__ void add_one(lt_stamp *stamp, int *total) {
    LT_STAMP(stamp);
#if __CUDA_ARCH__ >= 900 // only the PDL strategies need these
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
    *total += 1;
}

static void check(lt_job *job, void *totals) {
    for (int lane = 0, found; lane < lt_value(job, "lanes"); lane++)
        if (lt_download(job, &found, (int *)totals + lane, sizeof found) && found != lt_value(job, "steps"))
            lt_wrong(job, "lane %d counted to %d", lane, found);
}

static void build(lt_job *job) {
    long steps = lt_value(job, "steps"), lanes = lt_value(job, "lanes");
    int *totals = (int *)lt_device_output(job, lanes * sizeof(int));
    for (int *total = totals; totals && total < totals + lanes; total++) {
        lt_begin_lane(job);
        lt_add_fill(job, total, 0, sizeof *total);
        for (long step = 0; step < steps; step++)
            lt_add(job, add_one, {1, 1, 0, LT_KERNEL_WAITS}, total);
    }
    lt_set_items(job, steps * lanes);
    lt_set_check(job, check, totals);
}

static lt_parameter parameters[] = {{"steps", "in each lane", 100, 1, 10000}, {"lanes", "counters", 2, 1, 32}, {}};
static lt_variant variants[] = {{"split", "a kernel for each addition", LT_PDL, build}, {}};
static lt_sweep sweeps[] = {{LT_QUICK, "split", nullptr, "steps=10,100,1000"}, {}};
static lt_workload count = {.name = "count",
                            .item = "addition",
                            .size_parameter = "steps",
                            .lanes_parameter = "lanes",
                            .parameters = parameters,
                            .variants = variants,
                            .sweeps = sweeps};
LT_REGISTER(count)
