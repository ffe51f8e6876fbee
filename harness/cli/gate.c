/* `launchtax gate`: runs two commands in pairs, and judges them. */
#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/output.h"
#include "compare/formats.h"
#include "compare/paired_runs.h"
#include "profile/from.h"

#include <unistd.h>

enum { DEFAULT_PAIRS = 20, LEAST_PAIRS = 5, DEFAULT_COMMAND_LIMIT_S = 600 };

static const Help help = {
    "gate",
    "--base CMD --new CMD [PATTERN...]",
    "Runs two shell commands in pairs, a seeded coin choosing which goes first, and judges each case. If one looks\n"
    "slower but might by chance, twice as many fresh pairs settle it.\n"
    "Each must write a result file, or the JSON of Google Benchmark, nvbench, pytest-benchmark or hyperfine, to {}.\n"
    "That path is also in $LAUNCHTAX_OUTPUT and $BENCHMARK_OUT. $LAUNCHTAX_PAIR counts from 0. One run of a command\n"
    "is one sample.",
    "  launchtax gate --base 'old/bench' --new 'new/bench' -o summary.md\n"
    "  launchtax gate --base 'old/nvbench --json {}' --new 'new/nvbench --json {}'\n"
    "  launchtax gate --base 'cd old && pytest --benchmark-json={}' --new 'cd new && pytest --benchmark-json={}'\n"
    "  launchtax gate --base 'hyperfine -N --export-json {} old/app' --new 'hyperfine -N --export-json {} new/app'\n"
    "  launchtax gate --base 'launchtax run empty --processes 1 --patience 160 -o {}' \\\n"
    "    --new 'CUDA_MODULE_LOADING=EAGER launchtax run empty --processes 1 --patience 160 -o {}'\n",
};

/* Where --keep saves the samples. */
typedef struct {
    Strings paths; /* one for each side, or none */
    Error error;   /* of the latest saving */
} Keeping;

static bool can_keep(const Strings *paths, Error *error) {
    FOR_EACH (path, *paths) {
        Output trial;
        if (access(*path, F_OK) == 0)
            return failure(error, STATUS_USAGE, "%s exists, and results are never overwritten; choose another folder",
                           *path);
        if (!output_allowed(*path, &(Strings){0}, error) || !output_open(&trial, *path, error))
            return false;
        output_close(&trial, &(Error){STATUS_SKIPPED}); /* which discards it */
    }
    return true;
}

/* After every pair, so that a gate that is killed loses only the pair that it was in. */
static void keep_samples(const Measurements sides[SIDES], void *context) {
    Keeping *keeping = context;
    keeping->error = (Error){0};
    for (size_t side = 0; side < keeping->paths.count; side++) {
        Output output;
        if (output_open(&output, keeping->paths.items[side], &keeping->error)) {
            json_write(output.file, gbench_document(&sides[side], ""), JSON_INDENT(1));
            output_close(&output, &keeping->error);
        }
    }
}

static Status run_gate(const Judging *judging, PairedRuns runs, const char *keep_folder, Error *error) {
    Keeping keeping = {0};
    if (keep_folder) {
        PUSH(keeping.paths, text_format("%s/base.json", keep_folder));
        PUSH(keeping.paths, text_format("%s/new.json", keep_folder));
    }
    runs.rules = &judging->rules;
    runs.refresh = profile_refresh;
    runs.after_pair = keep_samples;
    runs.context = &keeping;
    Measurements sides[SIDES] = {0};
    Status status = STATUS_OK;
    if (judging_begin(judging, &keeping.paths, error)) {
        if (can_keep(&keeping.paths, error) && run_pairs(&runs, sides, error))
            status = judging_report(judging, &sides[BASE], &sides[NEW], error);
        else
            judging_abort(judging, error);
    }
    error_set(error, keeping.error.status, "%s", keeping.error.message);
    for (int side = 0; side < SIDES; side++)
        measurements_free(&sides[side]);
    strings_free(&keeping.paths);
    return status;
}

Status command_gate(int argc, char **argv, Error *error) {
    AUTO(judging_free)
    Judging judging = {
        .rules = {.margin_percent = DEFAULT_MARGIN_PERCENT, .paired = true, .first_pairs = DEFAULT_PAIRS}};
    PairedRuns runs = {.seed = 1, .timeout_s = DEFAULT_COMMAND_LIMIT_S};
    const char *keep = NULL;
    const Option options[] = {
        {"base", 0, "CMD", "measures the old state", .text = &runs.commands[BASE]},
        {"new", 0, "CMD", "measures the new state", .text = &runs.commands[NEW]},
        {"pairs", 0, "N", "how many in the first stage (default: 20)", .number = &judging.rules.first_pairs,
         .min = LEAST_PAIRS, .max = MAX_SAMPLES},
        {"seed", 0, "N", "of the coin (default: 1)", .number = &runs.seed, .min = 0, .max = UINT32_MAX},
        {"timeout", 0, "SECONDS", "for one run of a command (default: 600)", .number = &runs.timeout_s, .min = 1,
         .max = 86400},
        {"keep", 0, "DIR", "save the samples there, as base.json and new.json", .text = &keep},
        {"quiet", 'q', NULL, "print no progress", .flag = &runs.quiet},
        JUDGING_OPTIONS(judging),
        {0},
    };
    if (!options_parse(argc, argv, options, &help, &judging.rules.patterns, error) ||
        !((runs.commands[BASE] && runs.commands[NEW]) ||
          failure(error, STATUS_USAGE, "gate needs both --base and --new")))
        return error->status;
    return run_gate(&judging, runs, keep, error);
}
