/* `launchtax compare`: judges two result files, or two folders of them. */
#include "cli/commands.h"
#include "cli/judging.h"
#include "common/files.h"
#include "compare/loading.h"
#include "compare/measurements.h"
#include "fleet/pairing.h"
#include "profile/from.h"

#include <unistd.h>

static const Help help = {
    "compare",
    "BASE NEW [PATTERN...]",
    "Judges each case of NEW against BASE: slower, faster, same, inconclusive or not comparable. Each is a result\n"
    "file, the JSON of Google Benchmark, nvbench, pytest-benchmark or hyperfine, or a folder of such JSON. Two\n"
    "folders of a fleet's result files are paired by GPU. The exit status is 1 for a slower or wrong case, and 3 if\n"
    "a case or GPU went missing, is likely slower, or has too few runs to tell. It needs no GPU.",
    "  launchtax compare old.h5 new.h5\n"
    "  launchtax compare old.h5 new.h5 encoder --margin 10 -o summary.md -o junit.xml\n"
    "  launchtax compare --paired base.json new.json --format json\n"
    "  launchtax compare before/ after/\n",
};

static Status compare_files(const Judging *judging, const char *base_path, const char *new_path, Error *error) {
    AUTO(measurements_free) Measurements base = {0}, new = {0};
    if (!measurements_load(base_path, profile_refresh, &base, error) ||
        !measurements_load(new_path, profile_refresh, &new, error))
        return judging_abort(judging, error);
    align_sides(&base, &new);
    return judging_report(judging, &base, &new, error);
}

static Status judge_fleet(const Judging *judging, const FleetPairing *pairing, const Strings *unreadable,
                          Error *error) {
    if (pairing->pairs.count)
        print_line(stderr, "GPUs in both folders: %zu. Their nodes: %zu. A pair of samples is %s, before and after.",
                   pairing->pairs.count, pairing->nodes, pairing->nodes > MAX_SAMPLES ? "a few nodes" : "a node");
    else
        print_line(stderr,
                   "No GPU is in both folders. To hold new nodes against old ones, report on one folder of all.");
    AUTO(comparison_free) Comparison comparison = compare_measurements(&pairing->base, &pairing->new, &judging->rules);
    add_gpu_verdicts(&comparison, pairing, unreadable);
    judging_write(judging, &comparison, error);
    return comparison.status;
}

static Status compare_folders(Judging *judging, const char *before_path, const char *after_path, Error *error) {
    AUTO(folder_free) Folder before = {0}, after = {0};
    judging->rules.paired = true;
    if (!folder_load(before_path, &before, error) || !folder_load(after_path, &after, error))
        return judging_abort(judging, error);
    FOR_EACH (problem, after.unreadable)
        strings_add(&before.unreadable, *problem);
    AUTO(fleet_pairing_free) FleetPairing pairing = fleet_pair(&before, &after, judging->rules.any_machine);
    if (!patterns_match_cases(&judging->rules.patterns, &pairing.base, &pairing.new, error))
        return judging_abort(judging, error);
    return judge_fleet(judging, &pairing, &before.unreadable, error);
}

static Status compare_paths(Judging *judging, const char *base, const char *new, Error *error) {
    if (is_json_folder(base) || is_json_folder(new) || !(path_is_folder(base) || path_is_folder(new)))
        return compare_files(judging, base, new, error);
    const char *other = path_is_folder(base) ? new : base;
    if (path_is_folder(other) || access(other, F_OK) != 0)
        return compare_folders(judging, base, new, error);
    error_set(error, STATUS_USAGE, "%s is no folder; compare takes two files or two folders", other);
    return judging_abort(judging, error);
}

Status command_compare(int argc, char **argv, Error *error) {
    AUTO(judging_free) Judging judging = {.rules.margin_percent = DEFAULT_MARGIN_PERCENT};
    const Option options[] = {
        {"paired", 0, NULL, "repetition i of each file ran next to the other's", .flag = &judging.rules.paired},
        JUDGING_OPTIONS(judging),
        {0},
    };
    AUTO_STRINGS Strings operands = {0};
    if (!options_parse(argc, argv, options, &help, &operands, error) ||
        !(operands.count >= 2 || failure(error, STATUS_USAGE, "compare needs two files or folders: BASE and NEW")) ||
        !judging_begin(&judging, &operands, error))
        return error->status;
    for (size_t i = 2; i < operands.count; i++)
        strings_add(&judging.rules.patterns, operands.items[i]);
    return compare_paths(&judging, operands.items[0], operands.items[1], error);
}
