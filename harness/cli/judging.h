/* What `compare` and `gate` share: the rules, and where the verdicts go. */
#pragma once

#include "common/options.h"
#include "compare/judge.h"

typedef struct {
    Rules rules;
    const char *format;
    Strings outputs;
} Judging;

/* clang-format off */
#define JUDGING_OPTIONS(judging) \
    {"margin", 0, "PERCENT", "the change that counts (default: 5)", .real = &(judging).rules.margin_percent, \
     .min = 0.1, .max = 1000}, \
    {"strict", 0, NULL, "fail on an inconclusive case too", .flag = &(judging).rules.strict}, \
    {"any-machine", 0, NULL, "compare across different GPUs or CPUs", .flag = &(judging).rules.any_machine}, \
    {"format", 0, "FORMAT", "text, markdown, junit or json", .text = &(judging).format}, \
    {"output", 'o', "FILE", "also write this, in the form of its ending: .txt, .md, .xml or .json; repeatable", \
     .texts = &(judging).outputs}
/* clang-format on */

/* Writes NO VERDICT to the output files, which finds an unwritable one before any time is spent, and leaves no earlier
 * pass standing however this command ends. It refuses an output that is one of `inputs`. */
bool judging_begin(const Judging *judging, const Strings *inputs, Error *error);

/* Compares, writes every form asked for, and returns the exit status. */
Status judging_report(const Judging *judging, const Measurements *base, const Measurements *new, Error *error);

/* Its last step, for a caller that adds to the comparison. */
void judging_write(const Judging *judging, const Comparison *comparison, Error *error);

/* Replaces the output files by ones that say why there is no verdict, and returns the exit status. */
Status judging_abort(const Judging *judging, const Error *cause);

void judging_free(Judging *judging);
