// Revalues a book of options at each message of a text feed. The spot price is a kernel's argument, so that node of the
// graph is updated before every launch.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#define CHECK(call)                                                                              \
    do {                                                                                         \
        cudaError_t status = (call);                                                             \
        if (status != cudaSuccess) {                                                             \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            std::exit(1);                                                                        \
        }                                                                                        \
    } while (0)

constexpr int DESKS = 32, OPTIONS_A_DESK = 1024, OPTIONS = DESKS * OPTIONS_A_DESK;
constexpr int QUOTED_STRIKES = 32, QUOTED_EXPIRIES = 12, QUOTES = QUOTED_STRIKES * QUOTED_EXPIRIES;
constexpr int THREADS = 256, BLOCKS = OPTIONS / THREADS, MESSAGES = 250;
constexpr float RATE = 0.03f, MONEYNESS_STEP = 0.03f, EXPIRY_STEP = 0.17f;

struct Book {
    float *strike, *years, *side, *holding; // a call's side is 1, and a put's -1
    float *quotes, *forward, *variance, *deviation, *upper, *lower, *value, *desk_values;
    float *host_quotes, *host_desk_values;
};

__device__ int option_index() {
    return blockIdx.x * THREADS + threadIdx.x;
}

// Smooths the quoted volatilities with a Gaussian window around each option's moneyness and expiry.
__global__ void read_surface(Book book, float spot) {
    __shared__ float quotes[QUOTES];
    for (int quote = threadIdx.x; quote < QUOTES; quote += THREADS)
        quotes[quote] = book.quotes[quote];
    __syncthreads();
    int option = option_index();
    float years = book.years[option], forward = spot * expf(RATE * years);
    float column = logf(book.strike[option] / forward) / MONEYNESS_STEP + QUOTED_STRIKES / 2;
    float row = years / EXPIRY_STEP - 1, total = 0, weights = 1e-20f;
    for (int quote = 0; quote < QUOTES; quote++) {
        float across = column - quote % QUOTED_STRIKES, along = row - quote / QUOTED_STRIKES;
        float weight = __expf(-0.5f * (across * across + along * along));
        total += weight * quotes[quote];
        weights += weight;
    }
    float volatility = total / weights;
    book.forward[option] = forward;
    book.variance[option] = volatility * volatility * years;
}

__global__ void square_root(float *out, const float *in) {
    out[option_index()] = sqrtf(in[option_index()]);
}

__global__ void log_ratio(float *out, const float *above, const float *below) {
    int option = option_index();
    out[option] = logf(above[option] / below[option]);
}

__global__ void add_multiple(float *out, const float *base, float factor, const float *term) {
    int option = option_index();
    out[option] = base[option] + factor * term[option];
}

__global__ void divide_by(float *values, const float *divisors) {
    values[option_index()] /= divisors[option_index()];
}

__global__ void multiply_by(float *values, const float *factors) {
    values[option_index()] *= factors[option_index()];
}

__global__ void normal_probability(float *values, const float *side) {
    int option = option_index();
    values[option] = normcdff(side[option] * values[option]);
}

__global__ void discount(float *values, const float *years) {
    int option = option_index();
    values[option] *= expf(-RATE * years[option]);
}

__global__ void price_at_once(Book book) {
    int option = option_index();
    float forward = book.forward[option], strike = book.strike[option], side = book.side[option];
    float variance = book.variance[option], deviation = sqrtf(variance);
    float upper = (logf(forward / strike) + 0.5f * variance) / deviation, lower = upper - deviation;
    float value = side * (normcdff(side * upper) * forward - normcdff(side * lower) * strike);
    book.value[option] = value * expf(-RATE * book.years[option]) * book.holding[option];
}

// A block for each desk.
__global__ void sum_desks(float *desk_values, const float *value) {
    __shared__ float partial[THREADS];
    float total = 0;
    for (int option = threadIdx.x; option < OPTIONS_A_DESK; option += THREADS)
        total += value[blockIdx.x * OPTIONS_A_DESK + option];
    partial[threadIdx.x] = total;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        desk_values[blockIdx.x] = partial[0];
}

// Black's formula, in which upper and lower start as d1 and d2.
static void price(const Book &book, cudaStream_t stream) {
    square_root<<<BLOCKS, THREADS, 0, stream>>>(book.deviation, book.variance);
    log_ratio<<<BLOCKS, THREADS, 0, stream>>>(book.upper, book.forward, book.strike);
    add_multiple<<<BLOCKS, THREADS, 0, stream>>>(book.upper, book.upper, 0.5f, book.variance);
    divide_by<<<BLOCKS, THREADS, 0, stream>>>(book.upper, book.deviation);
    add_multiple<<<BLOCKS, THREADS, 0, stream>>>(book.lower, book.upper, -1, book.deviation);
    normal_probability<<<BLOCKS, THREADS, 0, stream>>>(book.upper, book.side);
    normal_probability<<<BLOCKS, THREADS, 0, stream>>>(book.lower, book.side);
    multiply_by<<<BLOCKS, THREADS, 0, stream>>>(book.upper, book.forward);
    multiply_by<<<BLOCKS, THREADS, 0, stream>>>(book.lower, book.strike);
    add_multiple<<<BLOCKS, THREADS, 0, stream>>>(book.value, book.upper, -1, book.lower);
    multiply_by<<<BLOCKS, THREADS, 0, stream>>>(book.value, book.side);
    discount<<<BLOCKS, THREADS, 0, stream>>>(book.value, book.years);
    multiply_by<<<BLOCKS, THREADS, 0, stream>>>(book.value, book.holding);
}

static void report(const Book &book, cudaStream_t stream) {
    sum_desks<<<DESKS, THREADS, 0, stream>>>(book.desk_values, book.value);
    CHECK(cudaMemcpyAsync(book.host_desk_values, book.desk_values, DESKS * sizeof(float), cudaMemcpyDeviceToHost,
                          stream));
}

static void revalue(const Book &book, float spot, bool at_once, cudaStream_t stream) {
    read_surface<<<BLOCKS, THREADS, 0, stream>>>(book, spot);
    if (at_once)
        price_at_once<<<BLOCKS, THREADS, 0, stream>>>(book);
    else
        price(book, stream);
    report(book, stream);
}

class Revaluation {
  public:
    void record(const Book &book, bool at_once, cudaStream_t stream) {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        revalue(book, 100, at_once, stream);
        CHECK(cudaStreamEndCapture(stream, &graph));
        size_t roots = 1;
        CHECK(cudaGraphGetRootNodes(graph, &surface_node, &roots));
        CHECK(cudaGraphInstantiate(&executable, graph, 0));
    }

    void launch(Book book, float spot, cudaStream_t stream) const {
        void *arguments[] = {&book, &spot};
        cudaKernelNodeParams parameters = {};
        parameters.func = reinterpret_cast<void *>(read_surface);
        parameters.gridDim = dim3(BLOCKS);
        parameters.blockDim = dim3(THREADS);
        parameters.kernelParams = arguments;
        CHECK(cudaGraphExecKernelNodeSetParams(executable, surface_node, &parameters));
        CHECK(cudaGraphLaunch(executable, stream));
    }

    void release() const {
        CHECK(cudaGraphExecDestroy(executable));
        CHECK(cudaGraphDestroy(graph));
    }

  private:
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t surface_node = nullptr;
    cudaGraphExec_t executable = nullptr;
};

template <typename Draw> static float *column_of(Draw draw) {
    std::vector<float> values(OPTIONS);
    for (float &value : values)
        value = draw();
    float *column;
    CHECK(cudaMalloc(&column, OPTIONS * sizeof(float)));
    CHECK(cudaMemcpy(column, values.data(), OPTIONS * sizeof(float), cudaMemcpyHostToDevice));
    return column;
}

static Book make_book(std::mt19937 &random) {
    std::uniform_real_distribution<float> unit(0, 1);
    Book book;
    book.strike = column_of([&] { return 75 + 55 * unit(random); });
    book.years = column_of([&] { return 0.1f + 1.9f * unit(random); });
    book.side = column_of([&] { return unit(random) < 0.5f ? 1.0f : -1.0f; });
    book.holding = column_of([&] { return std::round(40 * unit(random)) - 10; });
    for (float **column : {&book.forward, &book.variance, &book.deviation, &book.upper, &book.lower, &book.value})
        CHECK(cudaMalloc(column, OPTIONS * sizeof(float)));
    CHECK(cudaMalloc(&book.quotes, QUOTES * sizeof(float)));
    CHECK(cudaMalloc(&book.desk_values, DESKS * sizeof(float)));
    CHECK(cudaMallocHost(&book.host_quotes, QUOTES * sizeof(float)));
    CHECK(cudaMallocHost(&book.host_desk_values, DESKS * sizeof(float)));
    return book;
}

// A message is the spot price, and then a bid and an offer of volatility for each point of the surface.
static std::vector<std::string> record_feed(std::mt19937 &random) {
    std::normal_distribution<float> noise(0, 1);
    std::vector<std::string> feed;
    float spot = 100;
    for (int index = 0; index < MESSAGES; index++) {
        spot *= 1 + 0.001f * noise(random);
        std::string message = std::to_string(spot);
        for (int quote = 0; quote < QUOTES; quote++) {
            float moneyness = MONEYNESS_STEP * (quote % QUOTED_STRIKES - QUOTED_STRIKES / 2);
            float middle = 0.2f - 0.1f * moneyness + 0.3f * moneyness * moneyness + 0.002f * noise(random);
            message += ' ' + std::to_string(middle - 0.004f) + ' ' + std::to_string(middle + 0.004f);
        }
        feed.push_back(message);
    }
    return feed;
}

// Returns the spot price.
static float parse(const std::string &message, float *quotes) {
    char *rest;
    float spot = std::strtof(message.c_str(), &rest);
    for (int quote = 0; quote < QUOTES; quote++) {
        float bid = std::strtof(rest, &rest);
        float offer = std::strtof(rest, &rest);
        quotes[quote] = (bid + offer) / 2;
    }
    return spot;
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const bool at_once = argc > 1 && std::strcmp(argv[1], "fused") == 0;
    const int steps = eager ? 200 : 12000;
    std::mt19937 random(0);
    const Book book = make_book(random);
    const std::vector<std::string> feed = record_feed(random);
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    Revaluation revaluation;
    if (!eager)
        revaluation.record(book, at_once, stream);

    auto mean_value = [&](int ticks) {
        double total = 0;
        for (int tick = 0; tick < ticks; tick++) {
            float spot = parse(feed[tick % MESSAGES], book.host_quotes);
            CHECK(
                cudaMemcpyAsync(book.quotes, book.host_quotes, QUOTES * sizeof(float), cudaMemcpyHostToDevice, stream));
            if (eager)
                revalue(book, spot, at_once, stream);
            else
                revaluation.launch(book, spot, stream);
            CHECK(cudaStreamSynchronize(stream));
            total += std::accumulate(book.host_desk_values, book.host_desk_values + DESKS, 0.0);
        }
        CHECK(cudaGetLastError());
        return total / ticks;
    };
    mean_value(10);
    auto start = std::chrono::steady_clock::now();
    const double value = mean_value(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    if (!eager)
        revaluation.release();
    std::printf("result %.6f\n", value / OPTIONS);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
