/* Measures the false alarms and the power of the fleet's outlier rule, which docs/results.md sums up.
 * With 200 fleets, a true rate of 5% shows as 2 to 8%, and a measured 0 means less than 1.5%. The smaller fleets and
 * suites are parts of the largest, so the figures in a row are not independent.
 *
 *   fleet-rates FIRST_SEED FLEETS */
#include "support/simulated_fleet.h"

#include <stdio.h>

enum { CASES = 150, SIZES = 6, CASE_COUNTS = 3, FAULTS = 3, PERCENTS = 3 };

static const FleetShape sizes[SIZES] = {{1, 4, CASES},  {1, 8, CASES},  {4, 8, CASES},
                                        {16, 1, CASES}, {16, 8, CASES}, {64, 8, CASES}};
static const size_t case_counts[CASE_COUNTS] = {1, 10, CASES};
static const char *const fault_names[FAULTS] = {"One GPU, one case", "One GPU, all cases", "One node, all cases"};
static const double percents[PERCENTS] = {10, 20, 50};
static const char *const command_names[COMMAND_COUNT] = {"report", "compare"};

/* Counts of fleets. */
typedef struct {
    long alarms[COMMAND_COUNT][SIZES][CASE_COUNTS];
    long found[COMMAND_COUNT][FAULTS][SIZES][PERCENTS];
} Counts;

/* Power is of interest where healthy GPUs are alike. */
static bool has_power_table(FleetNoise noise) {
    return noise <= NOISE_RECORDED_OFFSETS;
}

static void count_fleet(FleetNoise noise, uint64_t seed, Counts *counts) {
    SimulatedFleet fleet = simulate_fleet(noise, sizes[SIZES - 1], seed);
    for (FleetCommand command = 0; command < COMMAND_COUNT; command++) {
        for (size_t size = 0; size < SIZES; size++) {
            FleetShape shape = sizes[size];
            for (size_t i = 0; i < CASE_COUNTS; i++)
                counts->alarms[command][size][i] +=
                    raises_false_alarm(&fleet, (FleetShape){shape.nodes, shape.gpus, case_counts[i]}, command);
            for (size_t i = 0; has_power_table(noise) && i < PERCENTS; i++) {
                FleetFault faults[FAULTS] = {
                    {1, 1, percents[i]}, {1, CASES, percents[i]}, {shape.gpus, CASES, percents[i]}};
                for (size_t fault = 0; fault < FAULTS; fault++)
                    counts->found[command][fault][size][i] += finds_fault(&fleet, shape, command, faults[fault]);
            }
        }
    }
    free(fleet.readings);
}

static void print_heading(const char *title) {
    printf("| %s |", title);
    for (size_t size = 0; size < SIZES; size++)
        printf(" %zu x %zu |", sizes[size].nodes, sizes[size].gpus);
    printf("\n| --- |");
    for (size_t size = 0; size < SIZES; size++)
        printf(" --: |");
    printf("\n");
}

static void print_cell(const long counts[3], long fleets, int decimals) {
    for (int i = 0; i < 3; i++)
        printf(" %.*f %s", decimals, 100.0 * (double)counts[i] / (double)fleets, i < 2 ? "/" : "|");
}

static void print_tables(const Counts counts[NOISE_COUNT], FleetCommand command, long fleets) {
    printf("\n%s: percent of healthy fleets with an outlier, with 1 / 10 / 150 cases\n\n", command_names[command]);
    print_heading("Noise");
    for (FleetNoise noise = 0; noise < NOISE_COUNT; noise++) {
        printf("| %s |", fleet_noise_names[noise]);
        for (size_t size = 0; size < SIZES; size++)
            print_cell(counts[noise].alarms[command][size], fleets, 1);
        printf("\n");
    }
    for (FleetNoise noise = 0; has_power_table(noise); noise++) {
        printf("\n%s, %s: percent of faults found, of 10 / 20 / 50%%\n\n", command_names[command],
               fleet_noise_names[noise]);
        print_heading("Fault");
        for (size_t fault = 0; fault < FAULTS; fault++) {
            printf("| %s |", fault_names[fault]);
            for (size_t size = 0; size < SIZES; size++)
                print_cell(counts[noise].found[command][fault][size], fleets, 0);
            printf("\n");
        }
    }
}

int main(int argc, char **argv) {
    long first = argc == 3 ? strtol(argv[1], NULL, 10) : 0, fleets = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (fleets < 1) {
        fputs("usage: fleet-rates FIRST_SEED FLEETS\n", stderr);
        return 2;
    }
    static Counts counts[NOISE_COUNT];
    for (FleetNoise noise = 0; noise < NOISE_COUNT; noise++) {
        fprintf(stderr, "Simulating %ld fleets: %s\n", fleets, fleet_noise_names[noise]);
        for (long seed = first; seed < first + fleets; seed++)
            count_fleet(noise, (uint64_t)seed, &counts[noise]);
    }
    for (FleetCommand command = 0; command < COMMAND_COUNT; command++)
        print_tables(counts, command, fleets);
    return 0;
}
