/* What is amiss in a fleet, other than its times. The runs are in the order of their hosts. */
#pragma once

#include "fleet/folder.h"

/* Counts how many GPUs share a message, so that a report says it once. */
typedef struct {
    const char *text;
    size_t gpus;
    Strings hosts;
} TallyEntry;

typedef ARRAY(TallyEntry) Tally;

void tally_add(Tally *tally, const char *text, const FolderRun *run); /* unless the text is empty */

/* Adds "PREFIX TEXT (3 GPUs on a, b)" to `lines` for the commonest messages, counts the rest, and frees the tally. */
void tally_take_lines(Tally *tally, const char *prefix, Strings *lines);

/* The facts on which two thirds of the GPUs agree. */
Facts usual_facts(const RunList *runs);
const char *unusual_facts(const FolderRun *run, const Facts *usual); /* "pcie_width 8, not 16" */

/* Failed and skipped cases, nodes that are short of GPUs, unusual settings, and the runs' own warnings. */
void print_fleet_health(const RunList *runs, FILE *out);

const char *describe_faults(size_t count, const char *first_key, const char *first_reason);
