#include "cli/commands.h"
#include "cli/judging.h"

static const Help help = {
    "compare",
    "BASE NEW [PATTERN...]",
    "Judges each case of NEW against BASE: slower, faster, same, inconclusive or not comparable. Either file may be a\n"
    "result file or Google Benchmark JSON. The exit status is 1 for a slower or wrong case, and 3 if a case went "
    "missing or\n"
    "there are too few runs to tell. It needs no GPU.",
    "  launchtax compare old.h5 new.h5\n"
    "  launchtax compare old.h5 new.h5 encoder --margin 10 -o summary.md -o junit.xml\n"
    "  launchtax compare --paired base.json new.json --format json\n",
};

Status command_compare(int argc, char **argv, Error *error) {
    Judging judging = {.rules.margin_percent = DEFAULT_MARGIN_PERCENT};
    const Option options[] = {
        {"paired", 0, NULL, "repetition i of each file ran next to the other's", .flag = &judging.rules.paired},
        JUDGING_OPTIONS(judging),
        {0},
    };
    Strings operands = {0};
    Measurements base = {0}, new = {0};
    Status status = STATUS_OK;
    if (options_parse(argc, argv, options, &help, &operands, error) &&
        (operands.count >= 2 || failure(error, STATUS_USAGE, "compare needs two files: BASE and NEW")) &&
        judging_check(&judging, &operands, error) && measurements_load(operands.items[0], &base, error) &&
        measurements_load(operands.items[1], &new, error)) {
        for (size_t i = 2; i < operands.count; i++)
            strings_add(&judging.rules.patterns, operands.items[i]);
        status = judging_report(&judging, &base, &new, error);
    }
    measurements_free(&new);
    measurements_free(&base);
    strings_free(&operands);
    judging_free(&judging);
    return status;
}
