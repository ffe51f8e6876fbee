/* What is shown of the kept profile. */
#include "support/pages.h"

#include "profile/show/diagnosis.h"
#include "profile/show/summary.h"

TEST(the_findings_are_as_they_were_and_the_page_has_them_all) {
    expect(0, "$LT profile --from tests/data/format-1/profile.h5 -o $T/p.h5");
    assert_snapshot(expect(0, "$LT report $T/p.h5 --details --no-charts"), "profile.txt");
    const char *page = expect(0, "$LT report $T/p.h5 -o $T/page >/dev/null; cat $T/page/report.md");
    const Results *results = load("p.h5");
    AUTO(findings_free) Findings findings = findings_of(results, 0, readable_name);
    assert_contains(page, verdict_sentence(&findings));
    FOR_EACH (action, findings.actions.list)
        assert_names(page, action->title, where_text(action->advice.where), action->advice.evidence, action->how);
    AUTO(diagnosis_free) Diagnosis diagnosis = diagnose(&findings);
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
