/* Steps that are easy to profile wrongly. `awkward-steps MODE` runs 50 steps of 20 kernels and a wait, with what MODE
 * names in their middle. Built with -rdc=true, it also has the mode `nested`. */
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;
using Action = std::function<void()>;

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(3);
    }
}

__global__ void opening() {}
__global__ void brief() {}

/* Over 1 ms at any GPU's clock rate. */
__global__ void slow() {
    for (long long start = clock64(); clock64() - start < 4000000;)
        continue;
}

#ifdef __CUDACC_RDC__
__global__ void parent() {
    slow<<<1, 32>>>();
}
#endif

static void occupy_host(void *) {
    std::this_thread::sleep_for(milliseconds(1));
}

static void call_back(cudaStream_t, cudaError_t, void *) {
    occupy_host(nullptr);
}

static void poll(const std::function<cudaError_t()> &query) {
    Clock::time_point deadline = Clock::now() + milliseconds(5000);
    cudaError_t result;
    while ((result = query()) == cudaErrorNotReady && Clock::now() < deadline)
        continue;
    check(result);
}

struct Loop {
    cudaStream_t stream;
    cudaGraphExec_t graph = nullptr;
    Action middle = [] {}, wait = [this] { check(cudaStreamSynchronize(stream)); };

    Loop() {
        check(cudaStreamCreate(&stream));
    }

    void launch() const {
        opening<<<1, 32, 0, stream>>>();
        for (int i = 1; i < 20; i++) {
            if (i == 10)
                middle();
            brief<<<1, 32, 0, stream>>>();
        }
    }

    void capture() {
        cudaGraph_t captured;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch();
        check(cudaStreamEndCapture(stream, &captured));
        check(cudaGraphInstantiate(&graph, captured, 0));
    }

    void run(int steps = 50) const {
        for (int step = 0; step < steps; step++) {
            if (graph)
                check(cudaGraphLaunch(graph, stream));
            else
                launch();
            wait();
        }
    }

    void run_for(milliseconds time) const {
        for (Clock::time_point end = Clock::now() + time; Clock::now() < end;)
            run(1);
    }
};

int main(int argc, char **argv) {
    std::string mode = argc == 2 ? argv[1] : "";
    if (mode == "worker") {
        if (fork())
            return wait(nullptr) < 0;
        mode = "_exit";
    }
    Loop loop;
    cudaEvent_t event;
    char *bytes;
    check(cudaEventCreate(&event));
    check(cudaMalloc(&bytes, 128));
    Action poll_stream = [&] {
        slow<<<1, 32, 0, loop.stream>>>();
        poll([&] { return cudaStreamQuery(loop.stream); });
    };
    Action poll_event = [&] {
        slow<<<1, 32, 0, loop.stream>>>();
        check(cudaEventRecord(event, loop.stream));
        poll([&] { return cudaEventQuery(event); });
    };
    std::map<std::string, Action> middles = {
        {"plain", [] {}},
        {"host-function", [&] { check(cudaLaunchHostFunc(loop.stream, occupy_host, nullptr)); }},
        {"callback", [&] { check(cudaStreamAddCallback(loop.stream, call_back, nullptr, 0)); }},
        {"poll-stream", poll_stream},
        {"poll-event", poll_event},
        {"legacy-fill", [&] { check(cudaMemset(bytes, 0, 64)); }},
        {"legacy-copy", [&] { check(cudaMemcpy(bytes + 64, bytes, 64, cudaMemcpyDeviceToDevice)); }},
#ifdef __CUDACC_RDC__
        {"nested", [&] { parent<<<1, 1, 0, loop.stream>>>(); }},
#endif
    };
    if (middles.count(mode)) {
        loop.middle = middles[mode];
        loop.run();
    } else if (mode == "poll-at-end") {
        loop.wait = poll_stream;
        loop.run();
    } else if (mode == "_exit") {
        loop.run();
        _exit(0);
    } else if (mode == "threads") {
        std::thread threads[4];
        for (std::thread &thread : threads)
            thread = std::thread([] { Loop().run(); });
        for (std::thread &thread : threads)
            thread.join();
    } else if (mode == "two-stretches" || mode == "graph-stretches") {
        if (mode == "graph-stretches")
            loop.capture();
        for (int i = 0; i < 2; i++) {
            loop.run_for(milliseconds(1000));
            check(cudaProfilerStart());
            loop.run(25);
            check(cudaProfilerStop());
        }
    } else {
        fprintf(stderr, "no mode is called '%s'\n", mode.c_str());
        return 2;
    }
    check(cudaGetLastError());
    return 0;
}
