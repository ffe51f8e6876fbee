/* A folder of result files, each reduced to a figure for each case. Histories and fleets are both made from one. */
#pragma once

#include "compare/measurements.h"
#include "render/gnuplot.h"

typedef struct {
    const char *key, *item; /* these and the other texts are phrases, which all runs share */
    MetricState state;
    const char *reason;
    Estimate time;                     /* as reports quote it; NaN if there is none */
    Observation judged;                /* as `compare` takes it, the median over the processes; NaN if there is none */
    Estimate time_range, judged_range; /* the same two, with the fastest and the slowest process as their ends */
    double parts[TRACER_COUNT][PART_COUNT]; /* NaN without a trace */
} CaseFigure;

typedef struct {
    const char *started;
    const char *hardware; /* the models of GPU and CPU */
    Facts machine;
    Strings warnings;
    ARRAY(CaseFigure) figures; /* sorted by key */
} FolderRun;

typedef struct {
    ARRAY(FolderRun) runs; /* by hardware, and then by start */
    Strings unreadable;    /* what is wrong with each file that was left out */
} Folder;

/* Reads the *.h5 files. A damaged one is no failure. Free the folder after a failure too. */
bool folder_load(const char *path, Folder *folder, Error *error);
void folder_free(Folder *folder);

const CaseFigure *figure_of(const FolderRun *run, const char *key); /* or NULL */

typedef ARRAY(const FolderRun *) RunList;

/* Adds the keys of the runs' cases that `keys` lacks. */
void runs_add_keys(const RunList *runs, Strings *keys);

const char *run_host(const FolderRun *run);
const char *run_gpu(const FolderRun *run);  /* its UUID, or the host's name where it has none */
const char *run_name(const FolderRun *run); /* "node7 GPU-..." */

/* Each GPU's latest run, in the order of their hosts. Free `items`. */
RunList latest_runs(const Folder *folder);

/* Whether the runs are of many GPUs at one time, and not of one machine, or one CI job, over time. */
bool folder_is_fleet(const Folder *folder);

/* The runs are of one kind of hardware. Draws if the canvas has a folder, under names that start with `prefix`. */
typedef void FolderReport(const RunList *runs, Canvas *canvas, const char *prefix, FILE *out);

FolderReport report_history; /* of runs in the order of their start */
FolderReport report_fleet;   /* of one run for each GPU, in the order of their hosts */
