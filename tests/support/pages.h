/* For tests of a page in a folder under $T. */
#pragma once

#include "support/words.h"

/* A line for each chart: its title, and the count and sum of its data. SVG varies with gnuplot's version. */
static inline const char *chart_index(const char *folder) {
    return expect(0,
                  "cd $T/%s; export LC_ALL=C; for f in *.dat; do "
                  "echo \"${f%%.dat}: $(sed -nE 's/^titles.[0-9]+. = //p' ${f%%dat}gp | paste -sd ' ')\" "
                  "$(awk '!/^#/ { for (i = 1; i <= NF; i++) if ($i ~ /^-?[0-9]/) { n++; sum += $i } } "
                  "END { printf \"%%d numbers, %%.6g in all\", n, sum }' $f); done",
                  folder);
}

/* The HTML has every word of the Markdown, and the same figures in the same order. */
static inline void assert_twins(const char *folder) {
    assert_string_equal(
        expect(0,
               "cd $T/%s; export LC_ALL=C; sed -E '/^!\\[/d; s/ \\[Data\\]\\(.*//; s/<[^>]*>//g' report.md >$T/md; "
               "sed -E '/^<style>/,/^<.style>/d; s/ src=\"data:[^\"]*\"//g; s/<[^>]*>/ /g' report.html >$T/html; "
               "words() { grep -oE '[a-zA-Z]+' $1 | sort -u; }; figures() { grep -oE '[0-9]+[.][0-9]+' $1; }; "
               "comm -23 <(words $T/md) <(words $T/html); diff <(figures $T/md) <(figures $T/html)",
               folder),
        "");
}
