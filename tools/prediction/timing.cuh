/* Runs and times the CUDA programs of one set.
 *
 *   PROGRAM              lists them
 *   PROGRAM NAME STEPS   runs so many steps
 *   PROGRAM NAME time    prints the mean nanoseconds of an eager step, of its graph alone, and of a step around that
 * graph
 */
#pragma once
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#define CHECK(call) check(call, #call)

inline void check(cudaError_t result, const char *call) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(result));
        exit(3);
    }
}

template <class T> T *upload(const std::vector<T> &values) {
    T *copy;
    CHECK(cudaMalloc(&copy, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

template <class T> T *zeros(size_t count) {
    return upload(std::vector<T>(count));
}

template <class T> std::vector<T> download(const T *values, size_t count) {
    std::vector<T> copy(count);
    CHECK(cudaMemcpy(copy.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
}

template <class T> T *pinned(size_t count) {
    T *values;
    CHECK(cudaMallocHost(&values, count * sizeof(T)));
    return values;
}

using Issue = std::function<void()>;

struct Program {
    cudaStream_t stream;
    bool waits = false; /* in every step */

    Program() {
        CHECK(cudaStreamCreate(&stream));
    }
    virtual ~Program() = default;
    /* The part of a step that a graph can hold. */
    virtual void launch() = 0;
    /* A whole step, in which `issue` stands for launch() or for its graph. */
    virtual void step(long number, const Issue &issue) = 0;
    virtual std::vector<float> result() = 0;
};

struct Entry {
    const char *name;
    std::unique_ptr<Program> (*create)();
};

template <class P> std::unique_ptr<Program> create() {
    auto program = std::make_unique<P>();
    CHECK(cudaDeviceSynchronize());
    return program;
}

inline double mean_ns(long steps, const std::function<void(long)> &step) {
    auto start = std::chrono::steady_clock::now();
    for (long number = 0; number < steps; number++)
        step(number);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / steps;
}

inline double run(Program &program, const Issue &issue, long steps) {
    return mean_ns(steps, [&](long number) { program.step(number, issue); });
}

inline double run_eagerly(Program &program, long steps) {
    return run(
        program, [&] { program.launch(); }, steps);
}

inline Issue capture(Program &program) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(program.stream, cudaStreamCaptureModeGlobal));
    program.launch();
    CHECK(cudaStreamEndCapture(program.stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return [executable, &program] { CHECK(cudaGraphLaunch(executable, program.stream)); };
}

inline int time_both(const Entry &entry) {
    constexpr long CHECKED = 12, WARM_UP = 1000;
    auto eager = entry.create();
    std::vector<float> before = eager->result();
    run_eagerly(*eager, CHECKED);
    std::vector<float> wanted = eager->result();
    long steps = 1 + long(1e9 / run_eagerly(*eager, WARM_UP));
    double eager_ns = run_eagerly(*eager, steps);

    auto graphed = entry.create();
    Issue replay = capture(*graphed);
    run(*graphed, replay, CHECKED);
    if (wanted == before || graphed->result() != wanted) {
        fprintf(stderr, "the step does nothing, or its graph gives another result\n");
        return 1;
    }
    run(*graphed, replay, WARM_UP);
    double replayed_ns = run(*graphed, replay, steps);
    double graph_ns = mean_ns(WARM_UP, [&](long) {
        replay();
        if (graphed->waits)
            CHECK(cudaStreamSynchronize(graphed->stream));
    });
    printf("%.0f %.0f %.0f\n", eager_ns, graph_ns, replayed_ns);
    return 0;
}

inline int run_command(int argc, char **argv, const std::vector<Entry> &entries) {
    for (const Entry &entry : entries) {
        if (argc == 1)
            puts(entry.name);
        if (argc != 3 || strcmp(argv[1], entry.name) != 0)
            continue;
        if (strcmp(argv[2], "time") == 0)
            return time_both(entry);
        if (atol(argv[2]) > 0) {
            run_eagerly(*entry.create(), atol(argv[2]));
            return 0;
        }
    }
    if (argc > 1)
        fprintf(stderr, "usage: %s [NAME STEPS|time]\n", argv[0]);
    return argc > 1 ? 2 : 0;
}
