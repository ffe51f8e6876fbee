// Scores the newest papers against a reading list by personalised PageRank, with two queries in flight.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

static void check(cudaError_t status, int line = __builtin_LINE()) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "line %d: %s\n", line, cudaGetErrorString(status));
        std::exit(1);
    }
}

constexpr int PAPERS = 65536, THREADS = 256, LANES = 8, SWEEPS = 12, READ = 16, NEWEST = 1024, SHOWN = 10;
constexpr size_t RANK_BYTES = PAPERS * sizeof(float), READ_BYTES = READ * sizeof(int),
                 NEW_BYTES = NEWEST * sizeof(float);
constexpr float DAMPING = 0.85f;

// Papers are numbered from the newest.
struct Library {
    int *first_citer, *citers, *references, *reading;
    float *restart, *rank, *share;
};

struct Slot {
    int *reading;
    float *scores;
    cudaEvent_t done;
    cudaGraphExec_t executable;
};

__global__ void mark_read(Library library) {
    atomicAdd(&library.restart[library.reading[threadIdx.x]], 1.0f / READ);
}

__global__ void share_out(Library library, const float *rank) {
    int paper = blockIdx.x * THREADS + threadIdx.x;
    library.share[paper] = rank[paper] / max(library.references[paper], 1);
}

__global__ void collect(Library library) {
    int paper = (blockIdx.x * THREADS + threadIdx.x) / LANES, lane = threadIdx.x % LANES;
    float total = 0;
    for (int link = library.first_citer[paper] + lane; link < library.first_citer[paper + 1]; link += LANES)
        total += library.share[library.citers[link]];
    for (int half = LANES / 2; half > 0; half /= 2)
        total += __shfl_down_sync(0xffffffff, total, half, LANES);
    if (lane == 0)
        library.rank[paper] = DAMPING * total + (1 - DAMPING) * library.restart[paper];
}

static void rank_papers(const Library &library, cudaStream_t stream) {
    mark_read<<<1, READ, 0, stream>>>(library);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        share_out<<<PAPERS / THREADS, THREADS, 0, stream>>>(library, sweep == 0 ? library.restart : library.rank);
        collect<<<PAPERS * LANES / THREADS, THREADS, 0, stream>>>(library);
    }
}

// The second slot's graph is a clone of the first's, with other buffers on the host.
static void build_graphs(const Library &library, Slot *slots, cudaStream_t stream) {
    cudaGraph_t ranking, query, twin;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    rank_papers(library, stream);
    check(cudaStreamEndCapture(stream, &ranking));

    cudaGraphNode_t inputs[2], child, output, node;
    cudaMemsetParams clear = {library.restart, 0, 0, sizeof(float), PAPERS, 1};
    check(cudaGraphCreate(&query, 0));
    check(cudaGraphAddMemsetNode(&inputs[0], query, nullptr, 0, &clear));
    check(cudaGraphAddMemcpyNode1D(&inputs[1], query, nullptr, 0, library.reading, slots[0].reading, READ_BYTES,
                                   cudaMemcpyHostToDevice));
    check(cudaGraphAddChildGraphNode(&child, query, inputs, 2, ranking));
    check(cudaGraphAddMemcpyNode1D(&output, query, &child, 1, slots[0].scores, library.rank, NEW_BYTES,
                                   cudaMemcpyDeviceToHost));
    check(cudaGraphClone(&twin, query));
    check(cudaGraphNodeFindInClone(&node, inputs[1], twin));
    check(cudaGraphMemcpyNodeSetParams1D(node, library.reading, slots[1].reading, READ_BYTES, cudaMemcpyHostToDevice));
    check(cudaGraphNodeFindInClone(&node, output, twin));
    check(cudaGraphMemcpyNodeSetParams1D(node, slots[1].scores, library.rank, NEW_BYTES, cudaMemcpyDeviceToHost));
    check(cudaGraphInstantiate(&slots[0].executable, query, 0));
    check(cudaGraphInstantiate(&slots[1].executable, twin, 0));
    for (cudaGraph_t graph : {ranking, query, twin})
        check(cudaGraphDestroy(graph));
}

static int *upload(const std::vector<int> &values) {
    int *copy;
    check(cudaMalloc(&copy, values.size() * sizeof(int)));
    check(cudaMemcpy(copy, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice));
    return copy;
}

static Library make_library(std::mt19937 &random) {
    std::vector<int> first_citer = {0}, citers, references(PAPERS);
    for (int paper = 0; paper < PAPERS; paper++) {
        for (int count = 4 + random() % 25; count > 0; count--) {
            citers.push_back(random() % PAPERS);
            references[citers.back()]++;
        }
        first_citer.push_back(citers.size());
    }
    Library library = {upload(first_citer), upload(citers), upload(references)};
    for (float **column : {&library.restart, &library.rank, &library.share})
        check(cudaMalloc(column, RANK_BYTES));
    check(cudaMalloc(&library.reading, READ_BYTES));
    check(cudaDeviceSynchronize());
    return library;
}

static double relevance(Slot &slot) {
    check(cudaEventSynchronize(slot.done));
    std::partial_sort(slot.scores, slot.scores + SHOWN, slot.scores + NEWEST, std::greater<float>());
    return std::accumulate(slot.scores, slot.scores + SHOWN, 0.0);
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const int steps = eager ? 9500 : 5800;
    std::mt19937 random(0);
    const Library library = make_library(random);
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    Slot slots[2] = {};
    for (Slot &slot : slots) {
        check(cudaMallocHost(&slot.reading, READ_BYTES));
        check(cudaMallocHost(&slot.scores, NEW_BYTES));
        check(cudaEventCreateWithFlags(&slot.done, cudaEventDisableTiming));
    }
    if (!eager)
        build_graphs(library, slots, stream);

    auto serve = [&](int queries) {
        double total = 0;
        for (int query = 0; query < queries; query++) {
            Slot &slot = slots[query % 2];
            std::generate_n(slot.reading, READ, [&] { return int(random() % PAPERS); });
            if (eager) {
                check(cudaMemsetAsync(library.restart, 0, RANK_BYTES, stream));
                check(cudaMemcpyAsync(library.reading, slot.reading, READ_BYTES, cudaMemcpyHostToDevice, stream));
                rank_papers(library, stream);
                check(cudaMemcpyAsync(slot.scores, library.rank, NEW_BYTES, cudaMemcpyDeviceToHost, stream));
            } else {
                check(cudaGraphLaunch(slot.executable, stream));
            }
            check(cudaEventRecord(slot.done, stream));
            if (query > 0)
                total += relevance(slots[(query - 1) % 2]);
        }
        check(cudaGetLastError());
        return (total + relevance(slots[(queries - 1) % 2])) / queries;
    };
    serve(10);
    auto start = std::chrono::steady_clock::now();
    const double quality = serve(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("result %.6f\n", 1000 * quality);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
}
