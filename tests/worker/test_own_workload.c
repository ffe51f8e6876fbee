/* Workloads that users write: built outside the checkout against the installed library, and run through --worker. */
#include "support/on_gpu.h"
#include "support/outside.h"
#include "support/words.h"

#include "analysis/timing.h"

#define EXAMPLES "--worker $BUILD/tests/example-worker --case-ms 1 --patience 0 "

static void assert_all_ok(const char *name, size_t count) {
    const Results *results = load(name);
    assert_int_equal(results->cases.count, count);
    FOR_EACH (row, results->cases)
        assert_true(case_ok(row));
}

TEST(the_library_exports_only_public_names_so_a_users_own_do_not_clash) {
    install();
    assert_string_equal(
        expect(0, "nm -g --defined-only $T/prefix/lib/liblaunchtax.a | awk 'NF == 3 && $3 !~ /^lt_/ { print $3 }'"),
        "main\n");
    expect(0, OUTSIDE "cc $S/clashing.c -o seven " LINKED
                      " && CUDA_VISIBLE_DEVICES= launchtax run --worker seven --quick -o seven.h5");
    assert_all_ok("seven.h5", 1);
}

TEST(a_faulty_declaration_is_named) {
    install();
    static const Mistake faults[] = {
        {"s|\"seven\"|\"se/ven\"|", {"'se/ven'"}},
        {"/name = /d"},
        {"s|baseline = \"cpu\"|baseline = \"gpu\"|", {"'seven'", "'gpu'", "cpu"}},
        {"s|.item = |.lanes_parameter = |", {"lanes_parameter", "'store'"}},
        {"s|1, 1, 1}|1}|", {"'n'", "1", "0"}},
        {"s|1, 1, 1}|2, .choices = \"a,b\"}|", {"'n'", "2", "1"}},
        {"s|1, 1, 1}|&, {\"N\"}|", {"'N'"}},
        {"/variants = /d", {"'seven'"}},
        {"s|QUICK, \"cpu\"|&, \"graphs\"|", {"'graphs'", "sync"}},
        {"s|.item = |.role = 7, &|", {"lt_role"}},
        {"/LT_REGISTER/d"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_told(&faults[i], expect(2,
                                       OUTSIDE "sed '%s' $S/clashing.c >faulty.c; cc faulty.c -o faulty " LINKED
                                               " && launchtax run --worker faulty",
                                       faults[i].input));
}

/* By the command at the top of each, for the targets of this build. */
static void build_examples(void) {
    install();
    expect(0, WITH_NVCC OUTSIDE "cp prefix/share/launchtax/*.cu .; "
                                "for file in *.cu; do sed -n \"1{s|^// ||; s|-arch=native|$arch|; p}\" $file; done | "
                                "xargs -d '\\n' -n 1 -P 0 bash -c");
}

TEST(the_documented_workloads_build_with_nvcc) {
    skip_without_stand_in();
    expect(
        0,
        "diff <(cat examples/workload/{heat,existing}.cu) <(sed -n '/^```cuda/,/^```$/{/^```/!p}' docs/workloads.md)");
    build_examples();
    assert_int_equal(count_of(expect(0, OUTSIDE "launchtax list --worker count-worker"), "count/split/"), 21);
    assert_int_equal(count_of(expect(0, OUTSIDE "launchtax list --worker heat-worker"), "heat/"), 3 * (7 + 5));
    assert_string_equal(expect(0, OUTSIDE "launchtax list --worker existing-worker 2>/dev/null"),
                        "sums/existing/sync/\nsums/existing/stream/\nsums/existing/graph/\n");
}

TEST(on_the_stand_in_they_get_every_strategy_a_trace_and_charts) {
    skip_without_stand_in();
    expect(0, "$LT run " EXAMPLES "count sums --set steps=10,20 --processes 1 --charts -o $T/both.h5");
    assert_all_ok("both.h5", 2 * 7 + 3);
    assert_contains(expect(0, "cat $T/both-charts/count-strategies*.svg"), "graph-pdl");
    const Results *results = load("both.h5");
    const CaseRow *existing = &results->cases.items[case_row(results, "sums/existing/graph/")];
    assert_int_equal(existing->steps, 1);
    assert_int_equal(existing->launches, 101);
}

TEST(on_the_stand_in_the_heat_solver_passes_under_every_strategy_and_is_traced_by_cupti) {
    skip_without_stand_in();
    const char *text = expect(0, "$LT run " EXAMPLES "heat --set 'side=35 steps=3' --processes 1 -o $T/heat.h5");
    assert_noted(load("heat.h5"), text, "CUPTI", "heat/split", "one_step");
    assert_all_ok("heat.h5", 7 + 5);
    const Results *results = load("heat.h5");
    for (long i = 0; i < (long)results->cases.count; i++) {
        const SummaryRow *traced = traced_summary(results, i);
        assert_true(traced->found > 0 && traced->found == traced->planned && !observed_summary(results, i, "stamps"));
    }
}

/* The first call is right, so the others fail for their arguments alone. */
TEST(the_compiler_refuses_arguments_that_a_kernel_does_not_take) {
    skip_without_stand_in();
    static const char *const calls[] = {"plain, {1, 1}, floats, 2); lt_add(job, stamped, {dim3(2, 2), 8}, 0, 2.5",
                                        "plain, {1, 1}, floats",
                                        "plain, {1, 1}, floats, 2, 2",
                                        "plain, {1, 1}, integers, 2",
                                        "plain, {1, 1}, (const float *)floats, 2",
                                        "stamped, {1, 1}, integers, 2"};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_contains(expect(i > 0,
                               "echo 'void plain(float *, double), stamped(lt_stamp *, float *, double); "
                               "void build(lt_job *job, float *floats, int *integers) { lt_add(job, %s); }' | "
                               "c++ $(grep -oE -- '-isystem [^ ]+' $BUILD/generated/host.flags) "
                               "-include harness/include/launchtax.cuh -Wall -Werror -fsyntax-only -x c++ -",
                               calls[i]),
                        i ? "error" : "");
}

#define GATED "$BUILD/launchtax run " EXAMPLES "sums --processes 1 --no-trace -q -o {}"

TEST(on_the_stand_in_they_are_gated) {
    skip_without_stand_in();
    const char *text = expect(1, "$LT gate --pairs 8 --base '" GATED "' --new 'STAND_IN_LAUNCH_NS=4800 " GATED "'");
    assert_line(text, "REGRESSION", "2", "1");
}

static bool lacks_pdl(const CaseRow *row) {
    return text_equal(row->status, "skipped") && (row->traits & TRAIT_PDL) && strstr(row->reason, "PDL");
}

TEST(on_a_gpu_they_are_checked_traced_and_drawn) {
    skip_without_gpu();
    build_examples();
    assert_contains(expect(0, OUTSIDE "launchtax run --worker count-worker --processes 2 --charts -o count.h5"),
                    "addition");
    const Results *results = load("count.h5");
    FOR_EACH (row, results->cases)
        assert_true(case_ok(row) || lacks_pdl(row));
    expect(0, OUTSIDE "launchtax run --worker existing-worker --processes 2 -o existing.h5");
    assert_all_ok("existing.h5", 3);
    expect(0, OUTSIDE "launchtax run --worker heat-worker --set side=100 --processes 1 -o heat.h5");
    results = load("heat.h5");
    FOR_EACH (row, results->cases)
        assert_true(case_ok(row) || lacks_pdl(row));
}
