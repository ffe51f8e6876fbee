/* The forms that programs read: JUnit XML and JSON. */
#include "common/json.h"
#include "compare/verdicts.h"
#include "render/format.h"

#include <math.h>

static void write_xml_text(const char *text, FILE *out) {
    AUTO_FREE char *line = displayable(text);
    for (const char *c = line; *c; c++)
        fprintf(out, strchr("&<>\"", *c) ? "&#%d;" : "%c", *c);
}

static const char *junit_element(const Judgement *judgement) {
    if (judgement->status != STATUS_OK)
        return judgement->status == STATUS_WRONG ? "failure" : "error";
    return judgement->verdict == INCONCLUSIVE || judgement->verdict == NOT_COMPARABLE ? "skipped" : NULL;
}

static void write_test_case(const Judgement *judgement, FILE *out) {
    const char *message = judgement->detail;
    if (!isnan(judgement->change.centre))
        message = phrase("%s %s %s", phrase_of(format_change(judgement->change.centre)), verdict_interval(judgement),
                         message);
    const char *element = junit_element(judgement);
    fputs("    <testcase classname=\"launchtax\" name=\"", out);
    write_xml_text(judgement->key, out);
    fprintf(out, "\"><%s%s", element ? element : "system-out", element ? " message=\"" : ">");
    write_xml_text(phrase("%s: %s", verdict_names[judgement->verdict], message), out);
    fprintf(out, "%s</testcase>\n", element ? "\"/>" : "</system-out>");
}

void write_junit_verdicts(const Comparison *comparison, FILE *out) {
    size_t failures = 0, errors = 0, skipped = 0;
    FOR_EACH (judgement, comparison->cases) {
        failures += text_equal(junit_element(judgement), "failure");
        errors += text_equal(junit_element(judgement), "error");
        skipped += text_equal(junit_element(judgement), "skipped");
    }
    bool nothing_compared = comparison->status != STATUS_OK && failures + errors == 0;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"launchtax\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            comparison->cases.count + nothing_compared, failures, errors + nothing_compared, skipped);
    FOR_EACH (judgement, comparison->cases)
        write_test_case(judgement, out);
    if (nothing_compared)
        fputs("    <testcase classname=\"launchtax\" name=\"comparison\"><error message=\"no case was "
              "compared\"/></testcase>\n",
              out);
    AUTO_FREE char *warnings = strings_join(&comparison->warnings, "; ");
    fputs("    <system-err>", out);
    write_xml_text(warnings, out);
    fputs("</system-err>\n  </testsuite>\n</testsuites>\n", out);
}

static json_t *percent(double logarithm) {
    return json_figure(100 * expm1(logarithm));
}

static json_t *count_if_known(double count) {
    return count > 0 && count <= (double)MAX_COUNT ? json_integer(llround(count)) : json_null();
}

static json_t *describe_case(const Judgement *j) {
    return json_pack(
        "{s:o, s:s, s:o, s:o, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:s?, s:b, s:b, s:b, s:o}", "key",
        json_text(j->key), "verdict", verdict_names[j->verdict], j->counted ? "base_count" : "base_ns",
        json_figure(j->base_ns), j->counted ? "new_count" : "new_ns", json_figure(j->new_ns), "base_samples",
        (json_int_t)j->base_samples, "new_samples", (json_int_t)j->new_samples, "change_percent",
        percent(j->change.centre), "low_percent", percent(j->change.low), "high_percent", percent(j->change.high),
        "visible_percent", percent(j->detectable), "p_slower", json_figure(j->p_slower), "p_faster",
        json_figure(j->p_faster), "samples_to_settle",
        j->samples_to_settle ? json_integer(j->samples_to_settle) : json_null(), "base_launches",
        count_if_known(j->base_launches), "new_launches", count_if_known(j->new_launches), "part",
        *j->part ? j->part : NULL, "method_changed", j->method_changed, "in_doubt", j->in_doubt, "retested",
        j->retested, "remark", json_text(j->detail));
}

static json_t *list_of(const Strings *texts) {
    json_t *list = json_array();
    FOR_EACH (text, *texts)
        json_array_append_new(list, json_text(*text));
    return list;
}

void write_json_verdicts(const Comparison *comparison, FILE *out) {
    json_t *cases = json_array(), *counts = json_object();
    FOR_EACH (judgement, comparison->cases)
        json_array_append_new(cases, describe_case(judgement));
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(counts, verdict_names[verdict], json_integer((json_int_t)comparison->counts[verdict]));
    json_write(out,
               json_pack("{s:s, s:i, s:b, s:f, s:o, s:I, s:o, s:o, s:o}", "headline", verdict_headline(comparison),
                         "exit_status", comparison->status, "paired", comparison->rules->paired, "margin_percent",
                         comparison->rules->margin_percent, "counts", counts, "method_changes",
                         (json_int_t)comparison->method_changes, "differences", list_of(&comparison->differences),
                         "warnings", list_of(&comparison->warnings), "cases", cases),
               JSON_INDENT(1));
    fputc('\n', out);
}
