/* The plain CUDA programs of set one. timing.cuh says how to run them. */
#include "timing.cuh"

#include <algorithm>

/* Maxwell's equations on a plane, with a source in the middle and absorbing edges. */
namespace fdtd {
constexpr int N = 384;

__global__ void update_magnetic(float *hx, float *hy, const float *ez) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * N + x;
    if (x < N - 1 && y < N - 1) {
        hx[i] -= 0.5f * (ez[i + N] - ez[i]);
        hy[i] += 0.5f * (ez[i + 1] - ez[i]);
    }
}

__global__ void update_electric(float *ez, const float *hx, const float *hy) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * N + x;
    if (x > 0 && y > 0 && x < N - 1 && y < N - 1)
        ez[i] += 0.5f * (hy[i] - hy[i - 1] - hx[i] + hx[i - N]);
}

__global__ void absorb(float *edge, int along, int inwards) {
    for (int depth = 0; depth < 8; depth++)
        edge[int(threadIdx.x) * along + depth * inwards] *= 0.84f + 0.02f * depth;
}

__global__ void excite(float *ez, int *clock) {
    ez[N / 2 * N + N / 2] += sinf(0.15f * ++*clock);
}

__global__ void add_energy(float *energy, const float *ez) {
    float sum = 0;
    for (int y = 0; y < N; y++)
        sum += ez[y * N + threadIdx.x] * ez[y * N + threadIdx.x];
    atomicAdd(energy, sum);
}

struct Solver : Program {
    float *ez = zeros<float>(N * N), *hx = zeros<float>(N * N), *hy = zeros<float>(N * N), *energy = zeros<float>(1);
    int *clock = zeros<int>(1);

    void launch() override {
        dim3 block(32, 8), grid(N / 32, N / 8);
        update_magnetic<<<grid, block, 0, stream>>>(hx, hy, ez);
        update_electric<<<grid, block, 0, stream>>>(ez, hx, hy);
        absorb<<<1, N, 0, stream>>>(ez, 1, N);
        absorb<<<1, N, 0, stream>>>(ez + (N - 1) * N, 1, -N);
        absorb<<<1, N, 0, stream>>>(ez, N, 1);
        absorb<<<1, N, 0, stream>>>(ez + N - 1, N, -1);
        excite<<<1, 1, 0, stream>>>(ez, clock);
    }
    void step(long number, const Issue &issue) override {
        issue();
        if (number % 250 == 0) {
            CHECK(cudaMemsetAsync(energy, 0, sizeof *energy, stream));
            add_energy<<<1, N, 0, stream>>>(energy, ez);
            fprintf(stderr, "step %ld: energy %g\n", number, download(energy, 1)[0]);
        }
    }
    std::vector<float> result() override {
        return download(ez, N * N);
    }
};
} // namespace fdtd

/* Finds the edges in each frame of a grey video, and counts them. */
namespace edges {
constexpr int WIDTH = 320, HEIGHT = 240, PIXELS = WIDTH * HEIGHT, FRAMES = 16, THREADS = 256;

__device__ float near(const float *image, int right, int down) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    return image[min(max(i / WIDTH + down, 0), HEIGHT - 1) * WIDTH + min(max(i % WIDTH + right, 0), WIDTH - 1)];
}

__global__ void to_float(float *to, const unsigned char *from) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i] / 255.0f;
}

__global__ void blur(float *to, const float *from, int right, int down) {
    float sum = 0;
    for (int tap = -2; tap <= 2; tap++)
        sum += (3 - abs(tap)) * near(from, tap * right, tap * down);
    to[blockIdx.x * blockDim.x + threadIdx.x] = sum / 9;
}

__global__ void grade(float *to, const float *from) {
    float slope = hypotf(near(from, 1, 0) - near(from, -1, 0), near(from, 0, 1) - near(from, 0, -1));
    to[blockIdx.x * blockDim.x + threadIdx.x] = slope > 0.2f ? 1 : slope > 0.12f ? 0.5f : 0;
}

__global__ void grow(float *to, const float *from) {
    float best = fmaxf(fmaxf(near(from, 1, 0), near(from, -1, 0)), fmaxf(near(from, 0, 1), near(from, 0, -1)));
    to[blockIdx.x * blockDim.x + threadIdx.x] = near(from, 0, 0) > 0 && best == 1 ? 1 : near(from, 0, 0);
}

__global__ void count_strong(int *count, const float *image) {
    int strong = __syncthreads_count(near(image, 0, 0) == 1);
    if (threadIdx.x == 0)
        atomicAdd(count, strong);
}

struct Detector : Program {
    std::vector<unsigned char> video = std::vector<unsigned char>(FRAMES * PIXELS);
    unsigned char *staged = pinned<unsigned char>(PIXELS), *frame = zeros<unsigned char>(PIXELS);
    float *a = zeros<float>(PIXELS), *b = zeros<float>(PIXELS);
    int *count = zeros<int>(1), *counted = pinned<int>(1), most = 0;

    Detector() {
        waits = true;
        std::generate(video.begin(), video.end(), std::mt19937(1));
    }
    void launch() override {
        constexpr int BLOCKS = PIXELS / THREADS;
        CHECK(cudaMemcpyAsync(frame, staged, PIXELS, cudaMemcpyHostToDevice, stream));
        to_float<<<BLOCKS, THREADS, 0, stream>>>(a, frame);
        blur<<<BLOCKS, THREADS, 0, stream>>>(b, a, 1, 0);
        blur<<<BLOCKS, THREADS, 0, stream>>>(a, b, 0, 1);
        grade<<<BLOCKS, THREADS, 0, stream>>>(b, a);
        for (int pass = 0; pass < 6; pass++) {
            grow<<<BLOCKS, THREADS, 0, stream>>>(a, b);
            grow<<<BLOCKS, THREADS, 0, stream>>>(b, a);
        }
        CHECK(cudaMemsetAsync(count, 0, sizeof *count, stream));
        count_strong<<<BLOCKS, THREADS, 0, stream>>>(count, b);
        CHECK(cudaMemcpyAsync(counted, count, sizeof *count, cudaMemcpyDeviceToHost, stream));
    }
    void step(long number, const Issue &issue) override {
        memcpy(staged, &video[number % FRAMES * PIXELS], PIXELS);
        issue();
        CHECK(cudaStreamSynchronize(stream));
        most = std::max(most, *counted);
    }
    std::vector<float> result() override {
        std::vector<float> image = download(b, PIXELS);
        image.push_back(float(most));
        return image;
    }
};
} // namespace edges

/* Power iteration over a million pages. */
namespace pagerank {
constexpr int PAGES = 1 << 20, LINKS = 12, THREADS = 256;

__global__ void share(float *shares, const float *ranks, const int *degrees) {
    int page = blockIdx.x * blockDim.x + threadIdx.x;
    shares[page] = ranks[page] / max(degrees[page], 1);
}

__global__ void gather(float *ranks, float *change, const float *shares, const int *sources) {
    int page = blockIdx.x * blockDim.x + threadIdx.x;
    float rank = 0.15f / PAGES;
    for (int link = 0; link < LINKS; link++)
        rank += 0.85f * shares[sources[link * PAGES + page]];
    float moved = fabsf(rank - ranks[page]);
    ranks[page] = rank;
    for (int distance = 16; distance > 0; distance /= 2)
        moved += __shfl_down_sync(~0u, moved, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(change, moved);
}

struct Ranker : Program {
    float *ranks = upload(std::vector<float>(PAGES, 1.0f / PAGES));
    float *shares = zeros<float>(PAGES), *change = zeros<float>(1);
    int *sources, *degrees;

    Ranker() {
        std::mt19937 random(1);
        std::vector<int> from(PAGES * LINKS), outgoing(PAGES);
        for (int &page : from)
            outgoing[page = random() % PAGES]++;
        sources = upload(from);
        degrees = upload(outgoing);
    }
    void launch() override {
        CHECK(cudaMemsetAsync(change, 0, sizeof *change, stream));
        share<<<PAGES / THREADS, THREADS, 0, stream>>>(shares, ranks, degrees);
        gather<<<PAGES / THREADS, THREADS, 0, stream>>>(ranks, change, shares, sources);
    }
    void step(long number, const Issue &issue) override {
        issue();
        if (number % 64 == 63)
            fprintf(stderr, "iteration %ld: change %g\n", number, download(change, 1)[0]);
    }
    std::vector<float> result() override {
        return download(ranks, PAGES);
    }
};
} // namespace pagerank

int main(int argc, char **argv) {
    return run_command(argc, argv,
                       {{"fdtd", create<fdtd::Solver>},
                        {"edge-detector", create<edges::Detector>},
                        {"pagerank", create<pagerank::Ranker>}});
}
