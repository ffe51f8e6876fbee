/* What is shown of the kept profile. The snapshots began as the output of release 1.0.0. */
#include "support/support.h"

#define KEPT "tests/data/format-1/profile.h5"

TEST(the_printed_findings_are_as_they_were) {
    assert_snapshot(expect(0, "$LT report " KEPT " --no-charts"), "profile/findings.txt");
}

/* SVG varies with gnuplot's version. So a chart is held by its data, and by the words that its script begins with. */
TEST(the_page_is_as_it_was) {
    expect(0, "$LT report " KEPT " -o $T/page");
    assert_snapshot(expect(0, "cat $T/page/report.md"), "profile/report.md");
    assert_snapshot(expect(0, "sed -E '/^<style>/,/^<.style>/d; s/ src=\"data:[^\"]*\"//g' $T/page/report.html"),
                    "profile/report.html");
    assert_snapshot(
        expect(0, "cd $T/page; for f in *.dat; do echo \"==> $f\"; sed '/^#/d; /^$/q' ${f%%dat}gp; cat $f; done"),
        "profile/charts.txt");
}
