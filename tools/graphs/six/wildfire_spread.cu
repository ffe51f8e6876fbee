// Burns a landscape under one wind after another. The wind is a kernel's argument, so each scenario updates the graph.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <cub/block/block_reduce.cuh>
#include <numeric>

static void check(cudaError_t status, int line = __builtin_LINE()) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "line %d: %s\n", line, cudaGetErrorString(status));
        exit(1);
    }
}

constexpr int SIDE = 512, CELLS = SIDE * SIDE, REACH = 9, MINUTES = 400, REPORT_EVERY = 10;
constexpr float ABSORBED = 12, DRYING = 0.2f, LATENT = 0.3f, COOLING = 0.2f, BURN_RATE = 0.2f, RELEASED = 4;

struct Land {
    float *fuel, *moisture, *heat, *burn, *flux, *steam, *rows;
};

// Every kernel has a block for each row.
__device__ int here() {
    return blockIdx.x * SIDE + threadIdx.x;
}

__device__ float flammability(float heat, float moisture) {
    return BURN_RATE * expf(-1 / fmaxf(heat, 0.02f)) * fmaxf(0, 1 - moisture / 0.4f);
}

__global__ void ignite(Land land) {
    float x = threadIdx.x, y = blockIdx.x;
    land.fuel[here()] = 0.8f + 0.2f * sinf(0.05f * x) * cosf(0.03f * y);
    land.moisture[here()] = 0.15f + 0.1f * sinf(0.02f * (x + y));
    land.heat[here()] = hypotf(x - SIDE / 2, y - SIDE / 2) < 6.5f ? 3 : 0;
    land.burn[here()] = 0;
}

__global__ void radiate(Land land, float2 wind) {
    int column = threadIdx.x, row = blockIdx.x;
    float flux = 0;
    for (int y = max(row - REACH, 0); y <= min(row + REACH, SIDE - 1); y++)
        for (int x = max(column - REACH, 0); x <= min(column + REACH, SIDE - 1); x++) {
            float east = x - column + wind.x, south = y - row + wind.y;
            flux += __expf((east * east + south * south) * (-1.0f / 12)) * land.burn[y * SIDE + x];
        }
    land.flux[here()] = flux / 37.7f;
}

__global__ void add_scaled(float *values, float factor, const float *term) {
    values[here()] += factor * term[here()];
}

__global__ void product(float *out, const float *left, const float *right) {
    out[here()] = left[here()] * right[here()];
}

__global__ void kindle(float *burn, const float *heat, const float *moisture) {
    burn[here()] = flammability(heat[here()], moisture[here()]);
}

__global__ void combust_cell(Land land) {
    float heat = land.heat[here()] + ABSORBED * land.flux[here()], steam = heat * land.moisture[here()];
    float moisture = land.moisture[here()] - DRYING * steam, fuel = land.fuel[here()];
    heat = (heat - LATENT * steam) * (1 - COOLING);
    float burn = flammability(heat, moisture) * fuel;
    land.moisture[here()] = moisture;
    land.burn[here()] = burn;
    land.fuel[here()] = fuel - burn;
    land.heat[here()] = heat + RELEASED * burn;
}

__global__ void survey(Land land) {
    float burning = cub::BlockReduce<float, SIDE>().Sum(land.burn[here()]);
    if (threadIdx.x == 0)
        land.rows[blockIdx.x] = burning;
}

static void combust(const Land &land, cudaStream_t stream) {
    add_scaled<<<SIDE, SIDE, 0, stream>>>(land.heat, ABSORBED, land.flux);
    product<<<SIDE, SIDE, 0, stream>>>(land.steam, land.heat, land.moisture);
    add_scaled<<<SIDE, SIDE, 0, stream>>>(land.moisture, -DRYING, land.steam);
    add_scaled<<<SIDE, SIDE, 0, stream>>>(land.heat, -LATENT, land.steam);
    add_scaled<<<SIDE, SIDE, 0, stream>>>(land.heat, -COOLING, land.heat);
    kindle<<<SIDE, SIDE, 0, stream>>>(land.burn, land.heat, land.moisture);
    product<<<SIDE, SIDE, 0, stream>>>(land.burn, land.burn, land.fuel);
    add_scaled<<<SIDE, SIDE, 0, stream>>>(land.fuel, -1, land.burn);
    add_scaled<<<SIDE, SIDE, 0, stream>>>(land.heat, RELEASED, land.burn);
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const bool one_kernel = argc > 1 && std::strcmp(argv[1], "fused") == 0;
    const int steps = (eager ? 46 : 26) * MINUTES;
    Land land;
    float *rows;
    for (float **field : {&land.fuel, &land.moisture, &land.heat, &land.burn, &land.flux, &land.steam, &land.rows})
        check(cudaMalloc(field, CELLS * sizeof(float)));
    check(cudaMallocHost(&rows, SIDE * sizeof(float)));
    cudaStream_t stream, side;
    cudaEvent_t forked, joined;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    check(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
    check(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));

    auto minute = [&](float2 wind) {
        check(cudaEventRecord(forked, stream));
        check(cudaStreamWaitEvent(side, forked));
        survey<<<SIDE, SIDE, 0, side>>>(land);
        check(cudaMemcpyAsync(rows, land.rows, SIDE * sizeof(float), cudaMemcpyDeviceToHost, side));
        check(cudaEventRecord(joined, side));
        radiate<<<SIDE, SIDE, 0, stream>>>(land, wind);
        check(cudaStreamWaitEvent(stream, joined));
        if (one_kernel)
            combust_cell<<<SIDE, SIDE, 0, stream>>>(land);
        else
            combust(land, stream);
    };
    cudaGraphExec_t executable = nullptr;
    auto record = [&](float2 wind) {
        cudaGraph_t graph;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        minute(wind);
        check(cudaStreamEndCapture(stream, &graph));
        cudaGraphExecUpdateResultInfo outcome;
        if (executable)
            check(cudaGraphExecUpdate(executable, graph, &outcome));
        else
            check(cudaGraphInstantiate(&executable, graph, 0));
        check(cudaGraphDestroy(graph));
    };
    auto mean_burn = [&](int minutes) {
        double total = 0;
        float2 wind = {};
        for (int now = 0; now < minutes; now++) {
            if (now % MINUTES == 0) {
                float bearing = 2.4f * (now / MINUTES);
                wind = make_float2(1.8f * cosf(bearing), 1.8f * sinf(bearing));
                ignite<<<SIDE, SIDE, 0, stream>>>(land);
                if (!eager)
                    record(wind);
            }
            if (eager)
                minute(wind);
            else
                check(cudaGraphLaunch(executable, stream));
            if ((now + 1) % REPORT_EVERY == 0) {
                check(cudaStreamSynchronize(stream));
                total += std::accumulate(rows, rows + SIDE, 0.0);
            }
        }
        check(cudaGetLastError());
        return total * REPORT_EVERY / minutes;
    };
    mean_burn(REPORT_EVERY);
    auto start = std::chrono::steady_clock::now();
    const double burn = mean_burn(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("result %.6f\n", burn * MINUTES / CELLS);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
}
