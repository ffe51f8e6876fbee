/* Simulates the defaults in four books of loans, month by month. Each book has a thread and a stream. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <curand_kernel.h>
#include <numeric>
#include <thread>
#include <vector>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int BOOKS = 4, SCENARIOS = 128, LOANS = 256, MONTHS = 360;

struct Book {
    float *balances, *economy, *losses;
    curandStatePhilox4_32_10_t *random;
    float threshold;
};

__global__ void lend(Book book, int seed) {
    int loan = blockIdx.x * LOANS + threadIdx.x;
    curand_init(seed, loan, 0, &book.random[loan]);
    book.balances[loan] = 100 + threadIdx.x;
    if (threadIdx.x == 0)
        book.economy[blockIdx.x] = book.losses[blockIdx.x] = 0;
}

__global__ void move_economy(Book book) {
    int scenario = threadIdx.x;
    book.economy[scenario] = 0.95f * book.economy[scenario] + 0.31f * curand_normal(&book.random[scenario * LOANS]);
}

__global__ void write_off(Book book) {
    int loan = blockIdx.x * LOANS + threadIdx.x;
    if (0.4f * book.economy[blockIdx.x] + 0.92f * curand_normal(&book.random[loan]) < book.threshold) {
        atomicAdd(&book.losses[blockIdx.x], 0.45f * book.balances[loan]);
        book.balances[loan] = 0;
    }
}

__global__ void repay(Book book) {
    book.balances[blockIdx.x * LOANS + threadIdx.x] *= 0.993f;
}

[[gnu::noinline]] void simulate_month(const Book &book, cudaStream_t stream) { // hazard: threads
    move_economy<<<1, SCENARIOS, 0, stream>>>(book);
    write_off<<<SCENARIOS, LOANS, 0, stream>>>(book);
    repay<<<SCENARIOS, LOANS, 0, stream>>>(book);
    check(cudaGetLastError());
}

[[gnu::noinline]] void simulate_book(int grade, float *mean_loss) { // hazard: threads
    Book book;
    cudaStream_t stream;
    book.threshold = -3.4f + 0.2f * grade;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc(&book.balances, SCENARIOS * LOANS * sizeof *book.balances));
    check(cudaMalloc(&book.random, SCENARIOS * LOANS * sizeof *book.random));
    check(cudaMalloc(&book.economy, SCENARIOS * sizeof *book.economy));
    check(cudaMalloc(&book.losses, SCENARIOS * sizeof *book.losses));
    lend<<<SCENARIOS, LOANS, 0, stream>>>(book, grade);
    for (int month = 0; month < MONTHS; month++)
        simulate_month(book, stream);
    float losses[SCENARIOS];
    check(cudaMemcpyAsync(losses, book.losses, sizeof losses, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    *mean_loss = std::accumulate(losses, losses + SCENARIOS, 0.0f) / SCENARIOS;
}

int main() {
    check(cudaSetDevice(0));
    float mean_losses[BOOKS];
    std::vector<std::thread> workers;
    for (int grade = 0; grade < BOOKS; grade++)
        workers.emplace_back(simulate_book, grade, &mean_losses[grade]);
    for (int grade = 0; grade < BOOKS; grade++) {
        workers[grade].join();
        printf("book %c loses %.0f on average\n", 'A' + grade, mean_losses[grade]);
    }
}
