/* Shows result files, for `run` and `report` alike. */
#pragma once

#include "store/results.h"

typedef struct {
    bool all_tables; /* by size and by topic, however many cases there are */
    bool all_cases;
    bool in_detail;           /* of a profile */
    bool page_only;           /* of a run: nothing is printed */
    const char *chart_folder; /* for the page and its charts; NULL makes none */
    Strings other_formats;    /* of the charts, beside SVG */
    bool borrowed;            /* it stands in for a run that this machine cannot make, and is labelled so */
} Presentation;

bool present_file(const char *path, const Presentation *how, Error *error);

/* Writes one page of them all. */
bool present_side_by_side(const Strings *paths, const Presentation *how, Error *error);

/* Where a file's page and charts go unless the user says: beside it, under its name. */
const char *chart_folder_for(const char *path);

/* Takes out the host's name and the GPU's UUID, and makes them HOST and UUID wherever else a run may have put them. */
void forget_which_machine(Results *results);
