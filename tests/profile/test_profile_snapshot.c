/* What is shown of the kept profile. */
#include "support/pages.h"

#include "profile/show/diagnosis.h"

TEST(the_findings_are_as_they_were_and_the_page_has_them_all) {
    expect(0, "cp tests/data/format-1/profile.h5 $T/p.h5");
    assert_snapshot(expect(0, "$LT report $T/p.h5 --no-charts"), "profile.txt");
    const char *page = expect(0, "$LT report $T/p.h5 -o $T/page >/dev/null; cat $T/page/report.md");
    const Results *results = load("p.h5");
    AUTO(diagnosis_free) Diagnosis diagnosis = diagnose(results, 0, readable_name);
    FOR_EACH (statement, diagnosis) {
        assert_contains(page, statement->text);
        FOR_EACH (row, statement->table)
            FOR_EACH (cell, *row)
                assert_contains(page, cell->text);
    }
    assert_noted(results, page, "NVIDIA H200");
    assert_twins("page");
    assert_worded("the charts of the kept profile", chart_index("page"));
}
